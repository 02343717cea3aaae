/* Every write that loses data fails, through the file's own error handler, and the file works
 * afterwards. The argument is a directory with less than 64 KiB free. Without one, a limit on the
 * size of files stands in for it. */
#include "file_forms.h"
#include <signal.h>
#include <sys/resource.h>

enum { ROOM = 50000, INTS = 40000 };
static int data[INTS], handled, due_class;

static void count_error(MPI_File *file, int *code, ...)
{
    handled++;
}

static void check_forms(MPI_File file, const char *datarep, MPI_Datatype view)
{
    MPI_File_set_view(file, 0, MPI_INT, view, datarep, MPI_INFO_NULL);
    for (enum form form = 0; form < FORMS; form++) {
        MPI_Status status;
        handled = 0;
        int rc = transfer(file, WRITE, form, me * INTS, data, INTS, MPI_INT, &status);
        EXPECT(class_of(rc) == due_class, "form %d, %s, gives error %d", form, datarep, rc);
        EXPECT(handled == 1, "form %d calls the handler %d times", form, handled);

        MPI_Barrier(WORLD);
        MPI_File_set_size(file, 0);
        rc = transfer(file, WRITE, form, me, data, 1, MPI_INT, &status);
        EXPECT(!rc, "form %d goes on failing", form);
        MPI_Barrier(WORLD);
    }
}

/* Calls for many requests find the handler too. They may leave some pending after an error. */
static void check_many(MPI_File file)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int failed = 0;
    handled = 0;
    for (int i = 0; i < 3; i++)
        MPI_File_iwrite_at(file, (3 * me + i) * INTS, data, INTS, MPI_INT, requests + i);
    while (MPI_Waitall(3, requests, statuses) != MPI_SUCCESS)
        for (int i = 0; i < 3; i++)
            failed += class_of(statuses[i].MPI_ERROR) == due_class;
    EXPECT(handled > 0 && failed == 3, "MPI_Waitall reports %d failures of 3", failed);
}

int main(int argc, char **argv)
{
    start();
    char name[4096];
    snprintf(name, sizeof name, "%s/full", argc > 1 ? argv[1] : ".");
    due_class = argc > 1 ? MPI_ERR_NO_SPACE : MPI_ERR_IO;
    MPI_Errhandler handler;
    MPI_File_create_errhandler(count_error, &handler);
    MPI_Datatype half, holes;
    MPI_Type_contiguous(1000, MPI_INT, &half);
    holes = resized(half, 8000);

    /* Aggregators write asynchronously when they have many cycles. */
    MPI_File files[] = {scratch_file(name, MPI_INFO_NULL),
                        scratch_file(name, hint("cb_buffer_size", "100000"))};
    if (argc == 1) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit) {ROOM, ROOM});
    }
    for (int i = 0; i < 2; i++) {
        MPI_File_set_errhandler(files[i], handler);
        check_forms(files[i], "native", i ? MPI_INT : holes);
        check_forms(files[i], "external32", i ? holes : MPI_INT);
    }
    check_many(files[0]);
    EXPECT(class_of(MPI_File_preallocate(files[0], sizeof data)) == due_class, "preallocates");
    for (int i = 0; i < 2; i++)
        MPI_File_close(&files[i]);
    return finish();
}
