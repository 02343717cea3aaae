/* A long message is right wherever its fragments end, when one side has blocks whose distance is
 * not a whole number of elements. */
#include "check.h"

enum { BYTES = 258000 };

static unsigned char plain[BYTES], spread[3 * BYTES], want[3 * BYTES], got[3 * BYTES];

static void exchange(MPI_Datatype element, int length, int gap)
{
    int size, peer = (me + 1) % ranks, from = (me + ranks - 1) % ranks;
    MPI_Type_size(element, &size);
    int block = length * size, second = block + gap, extent = second + block;
    int count = BYTES / (2 * block), bytes = count * 2 * block;
    MPI_Datatype blocks, type;
    MPI_Type_create_hindexed_block(2, length, (MPI_Aint[]){0, second}, element, &blocks);
    MPI_Type_create_resized(blocks, 0, extent, &type);
    MPI_Type_commit(&type);

    memset(want, 0, sizeof want), memset(spread, 0, sizeof spread);
    for (int i = 0; i < 2 * count; i++)
        memcpy(want + i / 2 * extent + i % 2 * second, plain + i * block, block);
    MPI_Sendrecv(plain, bytes / size, element, peer, 0, spread, count, type, from, 0, WORLD,
                 MPI_STATUS_IGNORE);
    EXPECT(!memcmp(spread, want, sizeof want), "receiving %dx%d bytes, gap %d", length, size, gap);
    MPI_Sendrecv(want, count, type, peer, 0, got, bytes / size, element, from, 0, WORLD,
                 MPI_STATUS_IGNORE);
    EXPECT(!memcmp(got, plain, bytes), "sending %dx%d bytes, gap %d", length, size, gap);
    MPI_Type_free(&type);
    MPI_Type_free(&blocks);
}

int main(void)
{
    start();
    for (int i = 0; i < BYTES; i++)
        plain[i] = i % 251 + 1;
    for (int length = 1; length <= 9; length++) {
        exchange(MPI_INT, length, 2);
        exchange(MPI_DOUBLE, length, 4);
        exchange(MPI_C_DOUBLE_COMPLEX, length, 8);
        exchange(MPI_LONG_DOUBLE, length, 16);
        exchange(MPI_C_LONG_DOUBLE_COMPLEX, length, 16);
    }
    return finish();
}
