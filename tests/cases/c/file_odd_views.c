/* Collective calls work with views that overlap themselves, which is legal for reading, and with
 * empty views. */
#include "file_forms.h"

enum { WINDOWS = 20, WINDOW = 5, INTS = 64 };

/* The view is a window that slides by one int. */
static void check_windows(MPI_File file, MPI_Datatype view)
{
    int got[WINDOWS * WINDOW];
    EXPECT(!MPI_File_set_view(file, 4 * me, MPI_INT, view, "native", MPI_INFO_NULL), "is refused");
    for (enum form form = 0; form < SHARED; form++) {
        memset(got, -1, sizeof got);
        transfer(file, READ, form, 3, got, WINDOWS * WINDOW, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 3; i < 3 + WINDOWS * WINDOW; i++)
            EXPECT(got[i - 3] == me + i / WINDOW + i % WINDOW, "form %d permutes data", form);
    }
}

int main(void)
{
    start();
    int values[INTS], got[3], count;
    for (int i = 0; i < INTS; i++)
        values[i] = i;
    fill_file("in", values, sizeof values);
    MPI_Datatype window, empty;
    MPI_Status status;
    MPI_Type_contiguous(WINDOW, MPI_INT, &window);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);

    MPI_File file = open_file(WORLD, "in", MPI_MODE_RDONLY, hint("cb_buffer_size", "50"));
    check_windows(file, resized(window, 4));
    MPI_Type_create_hvector(WINDOWS + 1, 1, 4, window, &window);
    MPI_Type_commit(&window);
    check_windows(file, window);

    MPI_File_set_view(file, 0, MPI_INT, me ? empty : MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_all(file, got, 3, MPI_INT, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT(count == (me ? 0 : 3), "counts %d", count);
    MPI_File_close(&file);
    return finish();
}
