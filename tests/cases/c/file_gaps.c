/* A collective write of small pieces keeps the data between them, leaves new holes zero, and does
 * not depend on the mode or on hints. */
#include "file_forms.h"

enum { PIECES = 2000, MAX_RANKS = 8 };
static int model[PIECES * (MAX_RANKS + 1)];

static void check(int old_pieces, int mode, MPI_Info info)
{
    int mine[PIECES], period = ranks + 1;
    for (int i = 0; i < PIECES * period; i++)
        model[i] = i < old_pieces * period ? -i : 0;
    fill_file("gaps", model, 4 * old_pieces * period);
    for (int i = 0; i < PIECES * period; i++)
        if (i % period)
            model[i] = i;
    for (int i = 0; i < PIECES; i++)
        mine[i] = i * period + me + 1;

    MPI_File file = open_file(WORLD, "gaps", mode, info);
    MPI_File_set_view(file, 4 * (me + 1), MPI_INT, resized(MPI_INT, 4 * period), "internal", info);
    EXPECT(!MPI_File_write_all(file, mine, PIECES, MPI_INT, MPI_STATUS_IGNORE), "cannot write");
    MPI_File_close(&file);
    EXPECT(file_holds("gaps", model, 4 * PIECES * period), "wrong over %d old pieces", old_pieces);
}

int main(void)
{
    start();
    for (int old_pieces = 0; old_pieces <= PIECES; old_pieces += PIECES / 2) {
        check(old_pieces, MPI_MODE_RDWR, MPI_INFO_NULL);
        check(old_pieces, MPI_MODE_WRONLY, MPI_INFO_NULL);
    }
    const char *senseless[] = {"0", "-2", "many", "4294967296"};
    for (int i = 0; i < 4; i++) {
        check(1, MPI_MODE_RDWR, hint("cb_buffer_size", senseless[i]));
        check(1, MPI_MODE_RDWR, hint("cb_nodes", senseless[i]));
    }
    return finish();
}
