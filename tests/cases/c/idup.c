/* MPI_Comm_idup must overlap with other collectives and other duplications, whichever rank is
 * ahead, on both kinds of communicator. */
#include "check.h"

enum { COPIES = 3 };

static void check_and_free(MPI_Comm *comm, int peers)
{
    int one = 1, sum;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, *comm);
    EXPECT(sum == peers, "a duplicate has %d peers", sum);
    MPI_Comm_free(comm);
}

static void beside_collectives(MPI_Comm comm, int peers, int eager_rank)
{
    int value = 1000, sums[COPIES], done;
    MPI_Request requests[2 * COPIES];
    MPI_Comm copies[COPIES];
    for (int i = 0; i < COPIES; i++) {
        MPI_Comm_idup(comm, copies + i, requests + i);
        for (int poll = 0; me == eager_rank && poll < 20; poll++)
            MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
        MPI_Iallreduce(&value, sums + i, 1, MPI_INT, MPI_SUM, comm, requests + COPIES + i);
    }
    MPI_Waitall(2 * COPIES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COPIES; i++) {
        EXPECT(sums[i] == value * peers, "sum %d is %d", i, sums[i]);
        check_and_free(copies + i, peers);
    }
}

/* Rank 0 begins to duplicate `first` early. The others do so only once `second` is done. */
static void out_of_turn(MPI_Comm first, MPI_Comm second)
{
    MPI_Request request;
    MPI_Comm copies[2];
    if (me == 0)
        MPI_Comm_idup(first, copies, &request);
    MPI_Comm_dup(second, copies + 1);
    if (me != 0)
        MPI_Comm_idup(first, copies, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_free(copies, ranks);
    check_and_free(copies + 1, ranks);
}

int main(void)
{
    start();
    MPI_Comm side, inter, other;
    MPI_Comm_split(WORLD, me == 0, me, &side);
    MPI_Intercomm_create(side, 0, WORLD, me == 0, 0, &inter);
    for (int rank = 0; rank < ranks; rank++) {
        beside_collectives(WORLD, ranks, rank);
        beside_collectives(inter, me ? 1 : ranks - 1, rank);
    }
    MPI_Comm_dup(WORLD, &other);
    out_of_turn(WORLD, other);
    out_of_turn(other, WORLD);
    return finish();
}
