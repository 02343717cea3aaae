/* MPI_Testall with real statuses must return success when all went well. A guard for an upgrade. */
#include "check.h"

int main(void)
{
    start();
    int got, done = 0, rc = 0;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(&got, 1, MPI_INT, me, 0, WORLD, requests);
    MPI_Isend(&me, 1, MPI_INT, me, 0, WORLD, requests + 1);
    while (!done && !rc)
        rc = MPI_Testall(2, requests, &done, statuses);
    EXPECT(rc == MPI_SUCCESS, "MPI_Testall returns %d", rc);
    return finish();
}
