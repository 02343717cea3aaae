/* MPI_Comm_create_group must keep apart from the program's messages, even those with its tag. */
#include "check.h"

int main(void)
{
    start();
    int mine = 1000, got = 0, size, to = (me + 1) % ranks, from = (me + ranks - 1) % ranks;
    MPI_Request requests[2];
    MPI_Group all;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &all);
    MPI_Irecv(&got, 1, MPI_INT, from, MPI_ANY_TAG, WORLD, requests);
    MPI_Comm_create_group(WORLD, all, 7, &comm);
    MPI_Isend(&mine, 1, MPI_INT, to, 7, WORLD, requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_size(comm, &size);
    EXPECT(got == mine && size == ranks, "got %d, and %d ranks", got, size);
    return finish();
}
