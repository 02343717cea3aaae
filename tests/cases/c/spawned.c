/* spawned STORY: a parent spawns a child. What each story expects is for its script to check. */
#include "check.h"
#include <signal.h>

static const char *story;

static int is(const char *name)
{
    return !strcmp(story, name);
}

static void wait_for_ever(MPI_Comm link)
{
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, link, MPI_STATUS_IGNORE);
}

static void part(MPI_Comm link)
{
    MPI_Comm merged;
    if (is("five_stay_merged"))
        MPI_Intercomm_merge(link, 0, &merged);
    else if (!is("five_stay_connected"))
        MPI_Comm_disconnect(&link);
}

static void child(MPI_Comm link)
{
    if (is("child_dies") || is("child_dies_unheard"))
        raise(SIGKILL);
    if (is("parent_aborts"))
        wait_for_ever(link);
    part(link);
    if (is("child_dies_later"))
        raise(SIGKILL);
    if (is("child_is_slow"))
        usleep(500000);
    puts("the child is done");
}

static void parent(char **argv)
{
    MPI_Comm link;
    int arrived;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_spawn(is("child_is_no_mpi_program") ? "true" : argv[0], argv + 1, 1,
                              MPI_INFO_NULL, 0, WORLD, &link, MPI_ERRCODES_IGNORE);
    int expected = is("child_is_no_mpi_program") ? MPI_ERR_SPAWN : MPI_SUCCESS;
    EXPECT(class_of(code) == expected, "the spawn gives %d", code);
    if (code != MPI_SUCCESS)
        return;
    if (is("parent_aborts"))
        MPI_Abort(WORLD, 3);
    if (is("child_dies"))
        wait_for_ever(link);
    if (is("child_dies_unheard")) {
        usleep(500000);
        MPI_Comm_set_errhandler(link, MPI_ERRORS_ARE_FATAL);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, link);
    }
    part(link);
    for (int nap = 0; is("child_dies_later") && nap < 50; nap++) {
        usleep(10000);
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &arrived, MPI_STATUS_IGNORE);
    }
    puts("the parent is done");
}

int main(int argc, char **argv)
{
    MPI_Comm link;
    story = argv[1];
    start();
    MPI_Comm_get_parent(&link);
    if (link != MPI_COMM_NULL)
        child(link);
    else
        for (int turn = 0; turn < (strncmp(story, "five", 4) ? 1 : 5); turn++)
            parent(argv);
    return finish();
}
