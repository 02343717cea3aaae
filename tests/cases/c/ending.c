/* ending HOW: uses MPI, and ends by `finalize`, `exit`, `abort` or `kill`. First it prints the
 * files that it shares with other processes, or could. */
#include "check.h"
#include <signal.h>

int main(int argc, char **argv)
{
    char line[4096];
    start();
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "sm_segment"))
            fputs(strchr(line, '/'), stdout);
    fflush(stdout);
    if (!strcmp(argv[1], "exit"))
        exit(3);
    if (!strcmp(argv[1], "abort"))
        MPI_Abort(WORLD, 3);
    if (!strcmp(argv[1], "kill"))
        raise(SIGKILL);
    return finish();
}
