/* Messages must arrive in order, however many wait while their receiver is busy. */
#include "check.h"

enum { MESSAGES = 150000, LONG = 200 };
static int out[MESSAGES + LONG];
static MPI_Request requests[MESSAGES];

int main(void)
{
    start();
    if (me == 0) {
        for (int i = 0; i < MESSAGES; i++)
            out[i] = i;
        for (int i = 0; i < MESSAGES; i++)
            MPI_Isend(out + i, below(50) ? 1 : LONG, MPI_INT, 1, 0, WORLD, requests + i);
        fclose(fopen("sent", "w"));
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    } else if (me == 1) {
        while (access("sent", F_OK))
            usleep(1000);
        for (int i = 0, in[LONG]; i < MESSAGES; i++) {
            MPI_Recv(in, LONG, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            EXPECT(in[0] == i, "message %d came as number %d", in[0], i);
        }
    }
    return finish();
}
