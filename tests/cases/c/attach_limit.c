/* A window that refuses one more region stays usable. */
#include "check.h"

enum { REGIONS = 200, APART = 1 << 17 };

int main(void)
{
    start();
    char *memory = malloc(REGIONS * APART);
    int attached = 0;
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    while (attached < REGIONS && !MPI_Win_attach(window, memory + attached * APART, 8))
        attached++;
    EXPECT(attached > 0 && attached < REGIONS, "%d regions do not meet the limit", attached);
    while (attached--)
        EXPECT(!MPI_Win_detach(window, memory + attached * APART), "region %d stays", attached);
    MPI_Win_free(&window);
    return finish();
}
