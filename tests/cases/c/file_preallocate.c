/* Preallocating keeps the data and the pointer, under any view, and never shortens the file. */
#include "file_forms.h"

int main(void)
{
    start();
    static char bytes[30000];
    for (int i = 0; i < 10000; i++)
        bytes[i] = 1 + below(255);
    MPI_Datatype views[] = {MPI_INT, resized(MPI_INT, 12)};
    MPI_Offset sizes[] = {0, 5000, 10000, 30000}, position;
    for (int view = 0; view < 2; view++)
        for (int i = 0; i < 4; i++) {
            fill_file("grown", bytes, 10000);
            MPI_File file = scratch_file("grown", MPI_INFO_NULL);
            MPI_File_set_view(file, 8 * view, MPI_INT, views[view], "native", MPI_INFO_NULL);
            MPI_File_seek(file, 7, MPI_SEEK_SET);
            EXPECT(!MPI_File_preallocate(file, sizes[i]), "cannot preallocate %lld", sizes[i]);
            EXPECT(file_holds("grown", bytes, sizes[i] > 10000 ? sizes[i] : 10000),
                   "preallocating %lld changes the data", sizes[i]);
            MPI_File_get_position(file, &position);
            EXPECT(position == 7, "the pointer moves to %lld", position);
            MPI_File_close(&file);
        }
    return finish();
}
