/* A job on one machine listens only on loopback, also after it has spawned. The arguments are the
 * keys and values of the spawn's info; with any, only the messages are checked.
 * It reads the sockets of the whole network namespace, so it needs one of its own. */
#include "check.h"

static int count_public(const char *table, const char *loopback)
{
    char line[256], address[64];
    unsigned state;
    int count = 0;
    FILE *file = fopen(table, "r");

    while (file && fgets(line, sizeof line, file))
        if (sscanf(line, " %*d: %32[0-9A-F]:%*x %*s %x", address, &state) == 2 && state == 0x0A)
            count += strcmp(address, loopback) != 0;
    if (file)
        fclose(file);
    return count;
}

static void exchange_and_look(MPI_Comm all, int must_be_private)
{
    int rank, size, sent[16], got[16];

    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    for (int to = 0; to < size; to++)
        sent[to] = 100 * rank + to;
    MPI_Alltoall(sent, 1, MPI_INT, got, 1, MPI_INT, all);
    for (int from = 0; from < size; from++)
        EXPECT(got[from] == 100 * from + rank, "%d from %d", got[from], from);
    int count = count_public("/proc/net/tcp", "0100007F") +
                count_public("/proc/net/tcp6", "00000000000000000000000001000000");
    EXPECT(!must_be_private || count == 0, "%d sockets listen beyond loopback", count);
    MPI_Barrier(all);
}

int main(int argc, char **argv)
{
    MPI_Comm other, all;
    MPI_Info info;
    MPI_Win window;
    void *base;

    start();
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &window);
    exchange_and_look(WORLD, argc == 1);
    MPI_Win_free(&window);

    MPI_Comm_get_parent(&other);
    int is_child = other != MPI_COMM_NULL;
    if (!is_child) {
        MPI_Info_create(&info);
        MPI_Info_set(info, "PMIX_MAPBY", ":OVERSUBSCRIBE");
        for (int n = 1; n + 1 < argc; n += 2)
            MPI_Info_set(info, argv[n], argv[n + 1]);
        MPI_Comm_spawn(argv[0], argv + 1, 1, info, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Info_free(&info);
    }
    MPI_Intercomm_merge(other, is_child, &all);
    exchange_and_look(all, argc == 1);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
    return finish();
}
