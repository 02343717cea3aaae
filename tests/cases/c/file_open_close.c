/* An open that fails does so on every rank and deletes nothing. After a close, the name is free. */
#include "file_forms.h"

int main(void)
{
    start();
    MPI_File file;
    fill_file("precious", "data", 4);
    int mode = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE;
    int rc = MPI_File_open(WORLD, "precious", mode, MPI_INFO_NULL, &file);
    EXPECT(class_of(rc) == MPI_ERR_FILE_EXISTS, "an exclusive open gives %d", rc);
    EXPECT(file_holds("precious", "data", 4), "a failed open deletes the file");

    for (int i = 0; i < 20; i++) {
        file = scratch_file("reused", MPI_INFO_NULL);
        MPI_File_close(&file);
        if (me == i % ranks)
            close(creat("reused", 0600));
        EXPECT(file_holds("reused", "", 0), "closing the old file deletes the new one");
    }

    /* As when a directory is local to each node. */
    mkdir("elsewhere", 0700);
    EXPECT(me != 1 || !chdir("elsewhere"), "cannot change directory");
    rc = MPI_File_open(WORLD, "precious", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    EXPECT(class_of(rc) == MPI_ERR_NO_SUCH_FILE, "a file that one rank lacks gives %d", rc);
    return finish();
}
