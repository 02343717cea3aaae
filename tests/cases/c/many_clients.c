/* Every other rank connects to rank 0's port at once, several times. Each is served in turn. */
#include "check.h"

enum { VISITS = 4 };

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm link;
    int number, total = 0;
    start();
    if (me == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    for (int turn = 0; turn < VISITS * (me ? 1 : ranks - 1); turn++) {
        if (me)
            MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link);
        else
            MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link);
        MPI_Sendrecv(&me, 1, MPI_INT, 0, 0, &number, 1, MPI_INT, 0, 0, link, MPI_STATUS_IGNORE);
        total += number;
        MPI_Comm_disconnect(&link);
    }
    EXPECT(total == (me ? 0 : VISITS * ranks * (ranks - 1) / 2), "the visitors sum to %d", total);
    return finish();
}
