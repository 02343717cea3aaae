/* MPI_Request_get_status must give the empty status for a null request. */
#include "check.h"

int main(void)
{
    start();
    int done = 0;
    MPI_Status status = {.MPI_SOURCE = 7, .MPI_TAG = 7, .MPI_ERROR = 7};
    MPI_Request_get_status(MPI_REQUEST_NULL, &done, &status);
    EXPECT(done && status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG &&
               status.MPI_ERROR == MPI_SUCCESS,
           "source %d, tag %d, error %d", status.MPI_SOURCE, status.MPI_TAG, status.MPI_ERROR);
    return finish();
}
