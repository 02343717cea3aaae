/* Attached memory stays reachable while its owner attaches and detaches other memory. */
#include "check.h"

enum { REGIONS = 32, APART = 1 << 14, READS = 200 };

int main(void)
{
    start();
    char *memory = malloc(REGIONS * APART), *last = memory + (REGIONS - 1) * APART;
    char got[READS] = {0};
    int done = 0;
    MPI_Aint address;
    MPI_Request finished;
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    for (int i = 1; i < REGIONS; i++)
        MPI_Win_attach(window, memory + i * APART, 1);
    *last = 42;
    MPI_Get_address(last, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    MPI_Win_lock_all(0, window);
    for (int i = 0; i < READS && me > 0; i++) {
        usleep(100); /* So that a read begins at any point of the owner's loop. */
        MPI_Get(got + i, 1, MPI_CHAR, 0, address, 1, MPI_CHAR, window);
    }
    MPI_Win_unlock_all(window);
    for (int i = 0; i < READS && me > 0; i++)
        EXPECT(got[i] == 42, "read %d", got[i]);
    MPI_Ibarrier(WORLD, &finished);
    while (!done) {
        for (int i = 0; i < 1000; i++) {
            MPI_Win_attach(window, memory, 1);
            MPI_Win_detach(window, memory);
        }
        MPI_Test(&finished, &done, MPI_STATUS_IGNORE);
    }
    MPI_Win_free(&window);
    return finish();
}
