/* The shared pointer counts etypes of the view, through appends, seeks and changes of view. */
#include "file_forms.h"

static void put(MPI_File file, int value, int ordered)
{
    int rc = ordered ? MPI_File_write_ordered(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE)
                     : MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(!rc, "writing %d gives error %d", value, rc);
}

static void check_sequential(void)
{
    fill_file("log", "", 0);
    MPI_File file = open_file(WORLD, "log", MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL);
    for (int section = 1; section <= 3; section++) {
        MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, resized(MPI_INT, 4 * section),
                          "native", MPI_INFO_NULL);
        usleep(20000 * me);
        put(file, section, 0);
    }
    MPI_File_close(&file);
    EXPECT(file_holds("log", (int[]) {1, 1, 2, 0, 2, 0, 3, 0, 0, 3}, 40), "sections overlap");
}

static void check_append_and_seek(void)
{
    MPI_Offset position;
    fill_file("log", (int[]) {9}, 4);
    MPI_File file = open_file(WORLD, "log", MPI_MODE_RDWR | MPI_MODE_APPEND, MPI_INFO_NULL);
    put(file, 1 + me, 1);
    MPI_File_set_view(file, 8, MPI_INT, resized(MPI_INT, 8), "external32", MPI_INFO_NULL);
    MPI_Barrier(WORLD);
    MPI_File_seek_shared(file, 0, MPI_SEEK_END);
    usleep(20000 * me);
    put(file, 3 << 24, 0);
    MPI_File_seek_shared(file, 1, MPI_SEEK_CUR);
    EXPECT(MPI_File_seek_shared(file, -99, MPI_SEEK_CUR), "seeks to before the start");
    put(file, (4 + me) << 24, 1);
    MPI_File_get_position_shared(file, &position);
    EXPECT(position == 6, "the pointer is at %lld", position);
    MPI_File_close(&file);
    EXPECT(file_holds("log", (int[]) {9, 1, 2, 0, 3, 0, 3, 0, 0, 0, 4, 0, 5}, 52), "wrong places");
}

int main(void)
{
    start();
    check_sequential();
    check_append_and_seek();
    return finish();
}
