/* Sessions must work in turn, together, and around MPI_Init. The argument is a plan, a letter for
 * each step: `(` opens a session, `)` closes the newest and `]` the oldest, `I` and `F` are
 * MPI_Init and MPI_Finalize, and `i` and `f` make and free an info object. After each step that
 * changes them, all that are open are used. */
#include "check.h"

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    *(int *)inout += *(int *)in;
}

static void use_messages(MPI_Comm comm)
{
    int to = (me + 1) % ranks, from = (me + ranks - 1) % ranks, size;
    struct { double value; int index; } pair = {me, me}, got[3] = {0};
    static char space[1000];
    MPI_Request requests[4];
    void *detached;
    MPI_Buffer_attach(space, sizeof space);
    MPI_Irecv(got, 1, MPI_DOUBLE_INT, from, 0, comm, requests);
    MPI_Ibsend(&pair, 1, MPI_DOUBLE_INT, to, 0, comm, requests + 1);
    MPI_Precv_init(got + 1, 1, 1, MPI_DOUBLE_INT, from, 0, comm, MPI_INFO_NULL, requests + 2);
    MPI_Psend_init(&pair, 1, 1, MPI_DOUBLE_INT, to, 0, comm, MPI_INFO_NULL, requests + 3);
    MPI_Startall(2, requests + 2);
    MPI_Pready(0, requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(requests + 2), MPI_Request_free(requests + 3);
    MPI_Buffer_detach(&detached, &size);
    MPI_Isendrecv(&pair, 1, MPI_DOUBLE_INT, to, 0, got + 2, 1, MPI_DOUBLE_INT, from, 0, comm,
                  requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        EXPECT(got[i].value == from && got[i].index == from, "message %d has %g", i, got[i].value);
}

static void use_collectives(MPI_Comm comm)
{
    int ones[3] = {1, 1, 1}, periodic = 1, keyval, found, *attribute;
    MPI_Request request;
    MPI_Comm ring;
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    MPI_Cart_create(comm, 1, &ranks, &periodic, 0, &ring);
    MPI_Allreduce(MPI_IN_PLACE, ones, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allreduce(MPI_IN_PLACE, ones + 1, 1, MPI_INT, op, ring);
    MPI_Iallreduce(MPI_IN_PLACE, ones + 2, 1, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        EXPECT(ones[i] == ranks, "sum %d is %d", i, ones[i]);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(ring, keyval, ones);
    MPI_Comm_get_attr(ring, keyval, &attribute, &found);
    EXPECT(found && attribute == ones, "an attribute is lost");
    MPI_Comm_free(&ring);
    MPI_Comm_free_keyval(&keyval);
    MPI_Op_free(&op);
}

static void use_window_and_file(MPI_Comm comm)
{
    int to = (me + 1) % ranks, *cell, got = -1;
    MPI_Datatype type;
    MPI_File file;
    MPI_Win window;
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, comm, &cell, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&to, 1, type, to, 0, 1, type, window);
    MPI_Win_fence(0, window);
    EXPECT(*cell == me, "the window has %d", *cell);
    MPI_Win_free(&window);

    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    EXPECT(!MPI_File_open(comm, "file", mode, MPI_INFO_NULL, &file), "the file does not open");
    MPI_File_write_at_all(file, me * sizeof me, &me, 1, type, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_File_read_at(file, to * sizeof me, &got, 1, type, MPI_STATUS_IGNORE);
    EXPECT(got == to, "the file has %d", got);
    MPI_File_close(&file);
    MPI_Barrier(comm);
    MPI_Type_free(&type);
}

static void use(MPI_Comm comm)
{
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &ranks);
    const char *launched = getenv("OMPI_COMM_WORLD_SIZE");
    EXPECT(ranks == (launched ? atoi(launched) : 1), "%d ranks", ranks);
    use_messages(comm);
    use_collectives(comm);
    use_window_and_file(comm);
}

/* Rank 0 and the others make an intercommunicator, and swap their sizes. */
static void use_groups(MPI_Group all)
{
    int first = 0, one = 1, remote;
    MPI_Group sides[2];
    MPI_Comm inter;
    MPI_Group_incl(all, 1, &first, sides);
    MPI_Group_excl(all, 1, &first, sides + 1);
    MPI_Intercomm_create_from_groups(sides[me != 0], 0, sides[me == 0], 0, "sides", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &inter);
    MPI_Allreduce(&one, &remote, 1, MPI_INT, MPI_SUM, inter);
    EXPECT(remote == (me ? 1 : ranks - 1), "the other side has %d ranks", remote);
    MPI_Comm_free(&inter);
    MPI_Group_free(sides), MPI_Group_free(sides + 1);
}

int main(int argc, char **argv)
{
    MPI_Session sessions[16];
    MPI_Comm comms[16];
    MPI_Info info = MPI_INFO_NULL;
    int oldest = 0, end = 0, world = 0;
    for (const char *step = argv[1]; *step; step++) {
        if (*step == 'i' || *step == 'f') {
            *step == 'i' ? MPI_Info_create(&info) : MPI_Info_free(&info);
            continue;
        } else if (*step == 'I' || *step == 'F') {
            world = *step == 'I';
            world ? MPI_Init(NULL, NULL) : MPI_Finalize();
        } else if (*step == '(') {
            MPI_Group all;
            MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, sessions + end);
            MPI_Group_from_session_pset(sessions[end], "mpi://WORLD", &all);
            MPI_Comm_create_from_group(all, "all", info, MPI_ERRORS_ARE_FATAL, comms + end++);
            MPI_Group_rank(all, &me), MPI_Group_size(all, &ranks);
            if (ranks > 1)
                use_groups(all);
            MPI_Group_free(&all);
        } else {
            int closing = *step == ')' ? --end : oldest++;
            MPI_Comm_free(comms + closing);
            MPI_Session_finalize(sessions + closing);
        }
        for (int i = oldest; i < end; i++)
            use(comms[i]);
        if (world)
            use(WORLD);
    }
    return wrong != 0;
}
