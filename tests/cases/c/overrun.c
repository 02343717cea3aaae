/* A message that is too long for its receive must give MPI_ERR_TRUNCATE and write nothing outside
 * the buffer. Its sender must complete, and the next message must be intact. */
#include "check.h"

enum { MOST = 1 << 18, UNTOUCHED = -1 };
enum { POSTED, UNEXPECTED, MATCHED, TIMINGS };
static int out[MOST], in[2 * MOST];

static void overrun(int sent, int room, int stride, int shift, int timing)
{
    int to = (me + shift) % ranks, from = (me + ranks - shift) % ranks, outside = 0;
    /* No room at all is either no elements, or none of a type that has no size. */
    int count = room ? 1 : 0;
    MPI_Request send, receive;
    MPI_Message message;
    MPI_Datatype type;
    MPI_Type_vector(room || stride == 2 ? room : 1, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    memset(in, UNTOUCHED, 2 * sent * sizeof(int));
    if (timing == POSTED)
        MPI_Irecv(in, count, type, from, 0, WORLD, &receive);
    MPI_Barrier(WORLD);
    (below(2) ? MPI_Isend : MPI_Issend)(out, sent, MPI_INT, to, 0, WORLD, &send);
    if (timing == UNEXPECTED) {
        MPI_Probe(from, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(in, count, type, MPI_ANY_SOURCE, 0, WORLD, &receive);
    } else if (timing == MATCHED) {
        MPI_Mprobe(from, 0, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(in, count, type, &message, &receive);
    }
    int class = class_of(MPI_Wait(&receive, MPI_STATUS_IGNORE));
    EXPECT(class == MPI_ERR_TRUNCATE, "%d into %d gives class %d", sent, room, class);
    EXPECT(MPI_Wait(&send, MPI_STATUS_IGNORE) == MPI_SUCCESS, "the send of %d fails", sent);
    for (int i = 0; i < 2 * sent; i++)
        outside += (i % stride || i / stride >= room) && in[i] != UNTOUCHED;
    EXPECT(!outside, "%d into %d, stride %d: %d written outside", sent, room, stride, outside);
    MPI_Type_free(&type);

    int rc = MPI_Sendrecv(out, sent, MPI_INT, to, 1, in, sent, MPI_INT, from, 1, WORLD,
                          MPI_STATUS_IGNORE);
    EXPECT(!rc && !memcmp(in, out, sent * sizeof(int)), "the message after %d into %d", sent, room);
}

int main(void)
{
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < MOST; i++)
        out[i] = i;
    int sizes[] = {4, 700, 3000, 20000, MOST};
    for (int size = 0; size < 5; size++) {
        int sent = sizes[size], rooms[] = {0, 1, sent / 2, sent - 1};
        for (int room = 0; room < 4; room++)
            for (int stride = 1; stride <= 2; stride++)
                for (int timing = 0; timing < TIMINGS; timing++)
                    for (int shift = 0; shift < 2; shift++)
                        overrun(sent, rooms[room], stride, shift, timing);
    }
    return finish();
}
