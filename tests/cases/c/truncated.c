/* Every form of receive, completed in every way, must report a truncation once, through its own
 * communicator's handler, and must report success when the next message fits. */
#include "check.h"

enum { IRECV, PERSISTENT, IMRECV, ISENDRECV, ISENDRECV_REPLACE, PARTITIONED };
enum { RECV = PARTITIONED + 1, MRECV, SENDRECV, SENDRECV_REPLACE, FORMS };
enum { WAIT, TEST, WAITANY, TESTANY, GET_STATUS, WAITALL, TESTALL, WAITSOME, TESTSOME, CALLS };
enum { LONG = 20000 };

static int out[LONG + 1], in[LONG + 1], to, from, raised, raised_class;
static MPI_Comm comm;

static void note(MPI_Comm *which, int *code, ...)
{
    raised++;
    raised_class = class_of(*code);
}

/* The request of interest is the second. Returns the class of its error. */
static int complete(int call, MPI_Request pair[2], int with_status)
{
    MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    MPI_Status *one = with_status ? statuses : MPI_STATUS_IGNORE;
    MPI_Status *all = with_status ? statuses : MPI_STATUSES_IGNORE;
    int rc = 0, done = 0, index[2];
    while (!done && !rc)
        switch (call) {
        case WAIT: rc = MPI_Wait(pair + 1, one), done = 1; break;
        case TEST: rc = MPI_Test(pair + 1, &done, one); break;
        case WAITANY: rc = MPI_Waitany(2, pair, index, one), done = 1; break;
        case TESTANY: rc = MPI_Testany(2, pair, index, &done, one); break;
        case GET_STATUS: rc = MPI_Request_get_status(pair[1], &done, one); break;
        case WAITALL: rc = MPI_Waitall(2, pair, all), done = 1; break;
        case TESTALL: rc = MPI_Testall(2, pair, &done, all); break;
        case WAITSOME: rc = MPI_Waitsome(2, pair, &done, index, all); break;
        case TESTSOME: rc = MPI_Testsome(2, pair, &done, index, all); break;
        }
    if (call == GET_STATUS) {
        int before = raised;
        EXPECT(MPI_Wait(pair + 1, one) == rc, "MPI_Wait differs from MPI_Request_get_status");
        raised = before;
    }
    if (call < WAITALL || !rc)
        return class_of(rc);
    EXPECT(class_of(rc) == MPI_ERR_IN_STATUS, "call %d returns class %d", call, class_of(rc));
    return with_status ? class_of(statuses[call < WAITSOME].MPI_ERROR) : raised_class;
}

static void receive(int form, int call, int with_status, int room)
{
    MPI_Request pair[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}, send, *request = pair + 1;
    MPI_Status status, *one = with_status ? &status : MPI_STATUS_IGNORE;
    MPI_Message message;
    if (form == PERSISTENT)
        MPI_Recv_init(in, room, MPI_INT, from, 0, comm, request);
    for (int turn = 0; turn < 3; turn++) {
        int too_long = turn != 1, class = 0;
        raised = 0;
        if (form == PARTITIONED) {
            MPI_Psend_init(out, 1, room + too_long, MPI_INT, to, 0, comm, MPI_INFO_NULL, &send);
            MPI_Precv_init(in, 1, room, MPI_INT, from, 0, comm, MPI_INFO_NULL, request);
            MPI_Start(&send);
            MPI_Pready(0, send);
        } else
            MPI_Isend(out, room + too_long, MPI_INT, to, 0, comm, &send);
        if (form == IMRECV || form == MRECV)
            MPI_Mprobe(from, 0, comm, &message, MPI_STATUS_IGNORE);
        static int echo[LONG];
        MPI_Request echoed = MPI_REQUEST_NULL;
        if (form == ISENDRECV || form == ISENDRECV_REPLACE || form >= SENDRECV)
            MPI_Irecv(echo, room, MPI_INT, from, 1, comm, &echoed);
        switch (form) {
        case IRECV: MPI_Irecv(in, room, MPI_INT, from, 0, comm, request); break;
        case PERSISTENT:
        case PARTITIONED: MPI_Start(request); break;
        case IMRECV: MPI_Imrecv(in, room, MPI_INT, &message, request); break;
        case ISENDRECV:
            MPI_Isendrecv(out, room, MPI_INT, to, 1, in, room, MPI_INT, from, 0, comm, request);
            break;
        case ISENDRECV_REPLACE:
            MPI_Isendrecv_replace(in, room, MPI_INT, to, 1, from, 0, comm, request);
            break;
        case RECV: class = MPI_Recv(in, room, MPI_INT, from, 0, comm, one); break;
        case MRECV: class = MPI_Mrecv(in, room, MPI_INT, &message, one); break;
        case SENDRECV:
            class = MPI_Sendrecv(out, room, MPI_INT, to, 1, in, room, MPI_INT, from, 0, comm, one);
            break;
        case SENDRECV_REPLACE:
            class = MPI_Sendrecv_replace(in, room, MPI_INT, to, 1, from, 0, comm, one);
            break;
        }
        class = form < RECV ? complete(call, pair, with_status) : class_of(class);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Wait(&echoed, MPI_STATUS_IGNORE);
        EXPECT(class == (too_long ? MPI_ERR_TRUNCATE : MPI_SUCCESS) && raised == too_long,
               "form %d, call %d, turn %d: class %d, raised %d times", form, call, turn, class,
               raised);
        EXPECT((*request != MPI_REQUEST_NULL) == (form == PERSISTENT || form == PARTITIONED),
               "form %d, call %d: only a persistent request must remain", form, call);
        if (form == PARTITIONED)
            MPI_Request_free(&send), MPI_Request_free(request);
    }
    if (form == PERSISTENT)
        MPI_Request_free(request);
}

/* MPI_Waitany must return each of several failed requests, and leave a pending one alone. */
static void several_failures(void)
{
    MPI_Request requests[4];
    int index, seen = 0;
    for (int i = 0; i < 4; i++)
        MPI_Irecv(in + i, 1, MPI_INT, me, i, comm, requests + i);
    for (int i = 1; i < 4; i++)
        MPI_Send(out, 2, MPI_INT, me, i, comm);
    for (int i = 1; i < 4; i++)
        if (class_of(MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE)
            seen |= 1 << index;
    MPI_Send(out, 1, MPI_INT, me, 0, comm);
    EXPECT(!MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE) && index == 0 && seen == 14,
           "MPI_Waitany returned the failures %#x, then request %d", seen, index);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Errhandler handler;
    MPI_Init_thread(NULL, NULL, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(WORLD, &me);
    MPI_Comm_size(WORLD, &ranks);
    to = (me + 1) % ranks, from = (me + ranks - 1) % ranks;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    for (int form = 0; form < FORMS; form++)
        for (int call = 0; call < (form < RECV ? CALLS : 1); call++)
            for (int with_status = 0; with_status < 2; with_status++) {
                receive(form, call, with_status, 2);
                receive(form, call, with_status, LONG);
            }
    several_failures();
    return finish();
}
