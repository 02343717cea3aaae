/* One rank's piece of more than 2 GiB is written and read whole. */
#include "file_forms.h"

enum { COUNT = (1 << 28) + (1 << 23), STEP = 4099 };

int main(void)
{
    start();
    int count = me == 1 ? COUNT : 0, moved;
    double *data = calloc(count + 1, sizeof *data);
    MPI_Datatype piece;
    MPI_Type_contiguous(COUNT, MPI_DOUBLE, &piece);
    MPI_Type_commit(&piece);
    MPI_File file = scratch_file("huge", MPI_INFO_NULL);
    MPI_File_set_view(file, 0, MPI_DOUBLE, piece, "native", MPI_INFO_NULL);

    for (enum direction direction = WRITE, i = 0; i < 2; direction = READ, i++) {
        MPI_Status status;
        for (int at = 0; at < count; at += STEP)
            data[at] = direction == WRITE ? at : -1;
        EXPECT(!transfer(file, direction, AT_ALL, 0, data, count, MPI_DOUBLE, &status), "fails");
        MPI_Get_count(&status, MPI_DOUBLE, &moved);
        EXPECT(moved == count, "moves %d of %d", moved, count);
    }
    for (int at = 0; at < count; at += STEP)
        EXPECT(data[at] == at, "element %d is %f", at, data[at]);
    MPI_File_close(&file);
    return finish();
}
