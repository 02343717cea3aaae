/* Each start of a persistent send must carry what the buffer holds at that moment, in every mode,
 * and a buffered one must give its space back. */
#include "check.h"

enum { MOST = 1 << 16, TURNS = 4 };
static int out[2 * MOST], in[TURNS][MOST];
static char space[TURNS * (MOST * sizeof(int) + MPI_BSEND_OVERHEAD)];

typedef int init_t(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* With `late`, no receive is posted until every start has completed. */
static void restart(init_t *init, int count, int stride, int shift, int late)
{
    int to = (me + shift) % ranks, from = (me + ranks - shift) % ranks, size;
    MPI_Request send, receives[TURNS];
    MPI_Datatype type;
    void *detached;
    MPI_Buffer_attach(space, TURNS * (count * sizeof(int) + MPI_BSEND_OVERHEAD));
    MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    init(out, 1, type, to, 0, WORLD, &send);
    MPI_Type_free(&type);
    for (int round = 0; round < 3; round++) {
        for (int turn = 0; turn < TURNS; turn++)
            MPI_Recv_init(in[turn], count, MPI_INT, from, 0, WORLD, receives + turn);
        if (!late)
            MPI_Startall(TURNS, receives);
        MPI_Barrier(WORLD);
        for (int turn = 0; turn < TURNS; turn++) {
            for (int i = 0; i < count; i++)
                out[i * stride] = 100 * i + 10 * round + turn;
            turn % 2 ? MPI_Start(&send) : MPI_Startall(1, &send);
            MPI_Wait(&send, MPI_STATUS_IGNORE);
        }
        if (late)
            MPI_Startall(TURNS, receives);
        MPI_Waitall(TURNS, receives, MPI_STATUSES_IGNORE);
        for (int turn = 0; turn < TURNS; turn++) {
            MPI_Request_free(receives + turn);
            for (int i = 0; i < count; i++)
                EXPECT(in[turn][i] == 100 * i + 10 * round + turn,
                       "round %d, turn %d: element %d of %d is %d", round, turn, i, count,
                       in[turn][i]);
        }
        MPI_Barrier(WORLD);
    }
    MPI_Request_free(&send);
    MPI_Buffer_detach(&detached, &size);
}

int main(void)
{
    start();
    init_t *inits[] = {MPI_Bsend_init, MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init};
    int counts[] = {0, 1, 250, 1100, 9000, MOST};
    for (int size = 0; size < 6; size++)
        for (int stride = 1; stride <= 2; stride++)
            for (int shift = 0; shift < 2; shift++) {
                for (int mode = 0; mode < 4; mode++)
                    restart(inits[mode], counts[size], stride, shift, 0);
                restart(MPI_Bsend_init, counts[size], stride, shift, 1);
            }
    return finish();
}
