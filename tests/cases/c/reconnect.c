/* A parent and two spawned children part, then connect through one port, talk and part, again and
 * again. The children find the port by a name, which is gone once it has been withdrawn. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Comm link;
    char port[MPI_MAX_PORT_NAME], found[MPI_MAX_PORT_NAME];
    start();
    MPI_Comm_get_parent(&link);
    int child = link != MPI_COMM_NULL;
    if (!child) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("meeting", MPI_INFO_NULL, port);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &link,
                       MPI_ERRCODES_IGNORE);
    }
    MPI_Comm_disconnect(&link);
    for (int turn = 0; turn < 10; turn++) {
        int sum;
        if (child) {
            MPI_Lookup_name("meeting", MPI_INFO_NULL, port);
            MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &link);
        } else {
            MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &link);
        }
        MPI_Allreduce(&turn, &sum, 1, MPI_INT, MPI_SUM, link);
        EXPECT(sum == (child ? 1 : 2) * turn, "turn %d sums to %d", turn, sum);
        MPI_Comm_disconnect(&link);
    }
    if (!child) {
        MPI_Unpublish_name("meeting", MPI_INFO_NULL, port);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        int code = MPI_Lookup_name("meeting", MPI_INFO_NULL, found);
        EXPECT(class_of(code) == MPI_ERR_NAME, "a withdrawn name gives %d", code);
    }
    return finish();
}
