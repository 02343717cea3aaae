/* Every read counts what the file had and leaves the rest of the buffer alone, on ranks that get
 * all, some and none of their data. A read that fails does so on every rank, and hangs none. */
#include "file_forms.h"

enum { EACH = 100, UNTOUCHED = -7 };

static void check(MPI_File file, enum form form, int stride, int present)
{
    int got[2 * EACH], count, due = present - me * EACH;
    due = due < 0 ? 0 : due > EACH ? EACH : due;
    MPI_Datatype type = resized(MPI_INT, stride * sizeof(int));
    MPI_Status status;
    for (int i = 0; i < 2 * EACH; i++)
        got[i] = UNTOUCHED;
    EXPECT(!transfer(file, READ, form, me * EACH, got, EACH, type, &status), "form %d fails", form);
    MPI_Get_count(&status, type, &count);
    EXPECT(count == due, "form %d counts %d of %d", form, count, due);
    for (int i = 0; i < 2 * EACH; i++) {
        int value = i % stride == 0 && i / stride < due ? me * EACH + i / stride : UNTOUCHED;
        EXPECT(got[i] == value, "form %d leaves %d at %d, not %d", form, got[i], i, value);
    }
    MPI_Type_free(&type);
}

int main(void)
{
    start();
    int values[EACH + 30], present = EACH + 30;
    for (int i = 0; i < present; i++)
        values[i] = i;
    MPI_Info info = hint("cb_buffer_size", "300");
    for (int external = 0; external < 2; external++) {
        MPI_File file = scratch_file("short", info);
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, external ? "external32" : "native", info);
        MPI_File_write_at_all(file, 0, values, me ? 0 : present, MPI_INT, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
        for (enum form form = 0; form < FORMS; form++)
            for (int stride = 1; stride <= 2; stride++)
                check(file, form, stride, present);
        MPI_File_close(&file);
    }

    /* A directory can be opened, but not read. */
    MPI_File file = open_file(WORLD, ".", MPI_MODE_RDONLY, info);
    for (enum form form = 0; form < FORMS; form++) {
        int rc = transfer(file, READ, form, 400 * me, values, 100, MPI_INT, MPI_STATUS_IGNORE);
        EXPECT(class_of(rc) == MPI_ERR_IO, "form %d gives %d for a failed read", form, rc);
    }
    MPI_File_close(&file);
    return finish();
}
