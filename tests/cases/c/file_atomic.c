/* In atomic mode, the bytes that several ranks write at once all come from one of them. */
#include "file_forms.h"

enum { PIECES = 60, PIECE = 16, COMMON = PIECES * PIECE };

int main(void)
{
    start();
    int data[COMMON + PIECE * 8];
    MPI_Datatype piece;
    MPI_Type_contiguous(PIECE, MPI_INT, &piece);
    MPI_File file = scratch_file("contested", hint("cb_buffer_size", "1000"));
    MPI_File_set_atomicity(file, 1);
    for (int external = 0; external < 2; external++) {
        MPI_File_set_view(file, 0, MPI_INT, resized(piece, 8 * PIECE),
                          external ? "external32" : "native", MPI_INFO_NULL);
        for (enum form form = 0; form < SHARED; form++) {
            for (int i = 0; i < COMMON + me; i++)
                data[i] = 10 * form + me;
            transfer(file, WRITE, form, 0, data, COMMON + me, MPI_INT, MPI_STATUS_IGNORE);
            MPI_Barrier(WORLD);
            MPI_File_read_at(file, 0, data, COMMON, MPI_INT, MPI_STATUS_IGNORE);
            for (int i = 0; i < COMMON; i++)
                EXPECT(data[i] == data[0] && data[i] / 10 == (int) form, "form %d mixes", form);
            MPI_Barrier(WORLD);
        }
    }
    MPI_File_close(&file);
    return finish();
}
