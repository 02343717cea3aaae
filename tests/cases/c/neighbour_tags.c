/* A neighbourhood collective must not take the program's own messages, whatever their tags. */
#include "check.h"

int main(void)
{
    start();
    int periodic = 1, left, right, mine = -5, got, ghosts[2];
    MPI_Request sends[4];
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &ranks, &periodic, 0, &ring);
    MPI_Cart_shift(ring, 0, 1, &left, &right);
    for (int tag = 0; tag < 4; tag++)
        MPI_Isend(&mine, 1, MPI_INT, right, tag, ring, sends + tag);
    MPI_Neighbor_allgather(&me, 1, MPI_INT, ghosts, 1, MPI_INT, ring);
    EXPECT(ghosts[0] == left && ghosts[1] == right, "ghosts %d and %d", ghosts[0], ghosts[1]);
    for (int tag = 0; tag < 4; tag++) {
        MPI_Recv(&got, 1, MPI_INT, left, tag, ring, MPI_STATUS_IGNORE);
        EXPECT(got == mine, "tag %d gives %d", tag, got);
    }
    MPI_Waitall(4, sends, MPI_STATUSES_IGNORE);
    return finish();
}
