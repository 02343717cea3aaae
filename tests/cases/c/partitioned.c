/* Partitioned messages must arrive whole between any ranks of any communicator, however the two
 * sides divide and lay out their data, and must keep apart from all other messages. */
#include "check.h"

enum { TOTAL = 24 * 500, REQUESTS = 3, MOST_RANKS = 4 };

/* How one side sees its ints: `partitions` of elements that have `each` ints, `stride` apart. */
typedef struct {
    int partitions, each, stride, data[2 * TOTAL];
    MPI_Request request;
} side_t;

static side_t sends[MOST_RANKS * REQUESTS], receives[MOST_RANKS * REQUESTS];

static void init(side_t *side, const side_t *shape, int ints, int peer, int tag, MPI_Comm comm,
                 int sending)
{
    MPI_Datatype vector, type;
    side->partitions = shape->partitions, side->each = shape->each, side->stride = shape->stride;
    MPI_Type_vector(side->each, 1, side->stride, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, side->each * side->stride * sizeof(int), &type);
    MPI_Type_commit(&type);
    int count = ints / side->partitions / side->each;
    if (sending)
        MPI_Psend_init(side->data, side->partitions, count, type, peer, tag, comm, MPI_INFO_NULL,
                       &side->request);
    else
        MPI_Precv_init(side->data, side->partitions, count, type, peer, tag, comm, MPI_INFO_NULL,
                       &side->request);
    MPI_Type_free(&vector);
    MPI_Type_free(&type);
}

static void choose(side_t *shape, int ints)
{
    static const int divisors[] = {1, 2, 3, 4, 6, 8, 12, 24};
    shape->partitions = divisors[below(8)];
    do
        shape->each = divisors[below(8)];
    while (ints / shape->partitions % shape->each);
    shape->stride = 1 + below(2);
}

static void mark_ready(side_t *side, int how)
{
    int list[24];
    for (int i = 0; i < side->partitions; i++)
        list[i] = side->partitions - 1 - i;
    if (how == 0)
        MPI_Pready_range(0, side->partitions - 1, side->request);
    else if (how == 1)
        MPI_Pready_list(side->partitions, list, side->request);
    else
        for (int i = 0; i < side->partitions; i++)
            MPI_Pready(list[i], side->request);
}

static int value(int turn, int from, int request, int i)
{
    return ((i * 4 + turn) * MOST_RANKS + from) * REQUESTS + request;
}

/* Every rank sends to every peer. Two requests share a tag, and the third is made out of turn. */
static void exchange(MPI_Comm comm, int peers, int ints)
{
    static side_t from, to;
    int rank, n = peers * REQUESTS, stray;
    MPI_Request wildcard;
    MPI_Status status;
    MPI_Comm_rank(comm, &rank);
    MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
    choose(&from, ints), choose(&to, ints);
    for (int i = 0; i < n; i++) {
        int j = i - i % REQUESTS + (i + 2) % REQUESTS;
        init(sends + i, &from, ints, i / REQUESTS, i % REQUESTS / 2, comm, 1);
        init(receives + j, &to, ints, j / REQUESTS, j % REQUESTS / 2, comm, 0);
    }
    for (int turn = 0; turn < 3; turn++) {
        for (int i = 0; i < n; i++) {
            memset(receives[i].data, -1, 2 * ints * sizeof(int));
            MPI_Start(&receives[i].request);
            MPI_Startall(1, &sends[i].request);
            for (int k = 0; k < ints; k++)
                sends[i].data[k * from.stride] = value(turn, rank, i % REQUESTS, k);
            mark_ready(sends + i, turn);
        }
        for (int i = 0; i < n; i++) {
            for (int part = to.partitions - 1, length = ints / to.partitions; part >= 0; part--) {
                for (int arrived = 0; !arrived;)
                    MPI_Parrived(receives[i].request, part, &arrived);
                for (int k = part * length; k < (part + 1) * length; k++) {
                    int *at = receives[i].data + k * to.stride;
                    EXPECT(*at == value(turn, i / REQUESTS, i % REQUESTS, k) &&
                               (to.stride == 1 || at[1] == -1),
                           "%d partitions into %d: int %d is %d", from.partitions, to.partitions, k,
                           *at);
                }
            }
            int count;
            MPI_Wait(&receives[i].request, &status);
            MPI_Get_count(&status, MPI_INT, &count);
            EXPECT(count == ints && status.MPI_SOURCE == i / REQUESTS &&
                       status.MPI_TAG == i % REQUESTS / 2,
                   "%d ints from %d with tag %d", count, status.MPI_SOURCE, status.MPI_TAG);
        }
        for (int i = 0; i < n; i++)
            MPI_Wait(&sends[i].request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < n; i++)
        MPI_Request_free(&sends[i].request), MPI_Request_free(&receives[i].request);
    int cancelled;
    MPI_Cancel(&wildcard);
    MPI_Wait(&wildcard, &status);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT(cancelled, "an ordinary receive took a message");
}

/* In every round, neither side may finish or see a partition that has not been marked. */
static void not_early(void)
{
    int out[4] = {0}, in[4], flag;
    MPI_Request both[2];
    MPI_Psend_init(out, 4, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, both);
    MPI_Precv_init(in, 2, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, both + 1);
    for (int turn = 0; turn < 3; turn++) {
        MPI_Startall(2, both);
        MPI_Pready_range(0, 2, both[0]);
        for (flag = 0; !flag;)
            MPI_Parrived(both[1], 0, &flag);
        for (int i = 0; i < 20; i++) {
            MPI_Parrived(both[1], 1, &flag);
            EXPECT(!flag, "half a partition has arrived");
            MPI_Test(both + i % 2, &flag, MPI_STATUS_IGNORE);
            EXPECT(!flag, "request %d completed early", i % 2);
        }
        MPI_Pready(3, both[0]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(both), MPI_Request_free(both + 1);
}

static void with_nobody(void)
{
    int data[2], flag = 0;
    MPI_Request both[2];
    MPI_Status statuses[2];
    MPI_Psend_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, both);
    MPI_Precv_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, both + 1);
    MPI_Startall(2, both);
    MPI_Pready_range(0, 1, both[0]);
    MPI_Parrived(both[1], 1, &flag);
    MPI_Waitall(2, both, statuses);
    EXPECT(flag && statuses[1].MPI_SOURCE == MPI_PROC_NULL, "a receive from nobody");
    MPI_Request_free(both), MPI_Request_free(both + 1);
}

int main(void)
{
    start();
    int size, sizes[] = {0, 24, 24 * 30, TOTAL};
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, me == 0, -me, &half);
    MPI_Comm_size(half, &size);
    if (me != 0)
        exchange(half, size, 24);
    seed = 2;
    MPI_Intercomm_create(half, 0, WORLD, me ? 0 : ranks - 1, 0, &inter);
    exchange(inter, ranks - size, 24);
    for (int i = 0; i < 24; i++)
        exchange(WORLD, ranks, sizes[i % 4]);
    not_early();
    with_nobody();
    return finish();
}
