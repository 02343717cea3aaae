/* A buffered send that does not fit must fail through its communicator's handler, and leave that
 * communicator and its request usable. */
#include "check.h"

enum { COUNT = 1 << 16 };
static int out[COUNT], in[COUNT];
static char space[sizeof out + MPI_BSEND_OVERHEAD];

int main(void)
{
    start();
    int to = (me + 1) % ranks, from = (me + ranks - 1) % ranks, size;
    MPI_Request persistent, once;
    MPI_Comm comm;
    void *detached;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Bsend_init(out, COUNT, MPI_INT, to, 0, comm, &persistent);
    for (int form = 0; form < 4; form++) {
        MPI_Buffer_attach(space, 1000);
        int rc = form == 0   ? MPI_Bsend(out, COUNT, MPI_INT, to, 0, comm)
                 : form == 1 ? MPI_Ibsend(out, COUNT, MPI_INT, to, 0, comm, &once)
                 : form == 2 ? MPI_Start(&persistent)
                             : MPI_Startall(1, &persistent);
        EXPECT(class_of(rc) == MPI_ERR_BUFFER, "form %d returns class %d", form, class_of(rc));
        MPI_Buffer_detach(&detached, &size);

        MPI_Buffer_attach(space, sizeof space);
        out[COUNT - 1] = form + 1;
        EXPECT(MPI_Start(&persistent) == MPI_SUCCESS, "no start after form %d", form);
        MPI_Wait(&persistent, MPI_STATUS_IGNORE);
        MPI_Recv(in, COUNT, MPI_INT, from, 0, comm, MPI_STATUS_IGNORE);
        EXPECT(in[COUNT - 1] == form + 1, "got %d after form %d", in[COUNT - 1], form);
        MPI_Buffer_detach(&detached, &size);
    }
    MPI_Request_free(&persistent);
    return finish();
}
