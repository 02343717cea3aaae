/* A bad argument is refused, changes nothing, and leaves the file usable on every rank. */
#include "file_forms.h"

int main(void)
{
    start();
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    fill_file("kept", "header", 6);
    MPI_File file = scratch_file("kept", MPI_INFO_NULL);
    MPI_File_set_view(file, 4, MPI_CHAR, resized(MPI_CHAR, 1), "native", MPI_INFO_NULL);

    enum form with_offset[] = {AT, I_AT, AT_ALL, I_AT_ALL, SPLIT_AT};
    for (int i = 0; i < 5; i++) {
        enum form form = with_offset[i];
        int rc = transfer(file, WRITE, form, -1, "x", me == 1, MPI_CHAR, MPI_STATUS_IGNORE);
        EXPECT(class_of(rc) == (me == 1 ? MPI_ERR_ARG : 0), "form %d gives %d", form, rc);
        rc = transfer(file, WRITE, form, 0, "x", 0, MPI_CHAR, MPI_STATUS_IGNORE);
        EXPECT(!rc, "form %d goes on failing", form);
    }
    EXPECT(file_holds("kept", "header", 6), "a negative offset overwrites the header");

    int rc = MPI_File_set_view(file, 0, empty, empty, "native", MPI_INFO_NULL);
    EXPECT(class_of(rc) == MPI_ERR_TYPE, "an empty etype gives %d", rc);
    MPI_File_close(&file);

    fill_file("kept", "header", 6);
    file = open_file(WORLD, "kept", MPI_MODE_RDONLY, MPI_INFO_NULL);
    for (enum form form = 0; form < FORMS; form++) {
        rc = transfer(file, WRITE, form, me, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
        EXPECT(class_of(rc) == MPI_ERR_READ_ONLY, "form %d gives %d when read-only", form, rc);
    }
    MPI_File_close(&file);
    return finish();
}
