/* An MPI_Isendrecv whose request is freed at once must still deliver its message. */
#include "check.h"

int main(void)
{
    start();
    int to = (me + 1) % ranks, from = (me + ranks - 1) % ranks;
    for (int turn = 0; turn < 3; turn++) {
        int got = -1;
        MPI_Request request;
        MPI_Isendrecv(&me, 1, MPI_INT, to, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Recv(&got, 1, MPI_INT, from, 0, WORLD, MPI_STATUS_IGNORE);
        EXPECT(got == from && request == MPI_REQUEST_NULL, "got %d", got);
    }
    return finish();
}
