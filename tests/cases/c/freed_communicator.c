/* Requests must outlive their communicator, and never take the messages of a later one. */
#include "check.h"

int main(void)
{
    start();
    int to = (me + 1) % ranks, from = (me + ranks - 1) % ranks;
    int out[2] = {1, 2}, in[2] = {0};
    MPI_Request old[2], new[2];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Recv_init(in, 1, MPI_INT, from, 0, comm, old);
    MPI_Send_init(out, 1, MPI_INT, to, 0, comm, old + 1);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(WORLD, &comm);

    MPI_Irecv(in + 1, 1, MPI_INT, from, 0, comm, new);
    MPI_Startall(2, old);
    MPI_Isend(out + 1, 1, MPI_INT, to, 0, comm, new + 1);
    MPI_Waitall(2, old, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, new, MPI_STATUSES_IGNORE);
    EXPECT(in[0] == 1 && in[1] == 2, "got %d and %d", in[0], in[1]);
    MPI_Request_free(old);
    MPI_Request_free(old + 1);
    return finish();
}
