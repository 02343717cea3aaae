/* Collective reads in a loop do not use more and more memory. */
#include "file_forms.h"
#include <malloc.h>

enum { PIECES = 3000, READS = 40 };

static long heap_in_use(void)
{
#if __GLIBC_PREREQ(2, 33)
    return mallinfo2().uordblks;
#else
    return mallinfo().uordblks;
#endif
}

int main(void)
{
    start();
    static int data[PIECES];
    MPI_File file = scratch_file("input", MPI_INFO_NULL);
    MPI_File_set_size(file, 8 * PIECES * ranks);
    MPI_File_set_view(file, 8 * me, MPI_INT, resized(MPI_INT, 8 * ranks), "native", MPI_INFO_NULL);
    long before = 0;
    for (int i = -5; i < READS; i++) {
        if (i == 0)
            before = heap_in_use();
        MPI_File_read_at_all(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE);
    }
    /* The message layer may grow its pools a little. */
    long growth = heap_in_use() - before;
    EXPECT(growth < 8 * PIECES * READS, "the heap grows by %ld bytes", growth);
    MPI_File_close(&file);
    return finish();
}
