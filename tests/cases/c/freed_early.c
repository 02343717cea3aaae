/* A collective request works after its datatype, operation and communicator are freed. */
#include "check.h"

enum { ITEMS = 50 };

static void add_first(void *from, void *to, int *items, MPI_Datatype *type)
{
    for (int i = 0; i < *items; i++)
        ((int *) to)[2 * i] += ((int *) from)[2 * i];
}

static void do_nothing(void *from, void *to, int *items, MPI_Datatype *type) {}

static void reduce(MPI_Comm comm, int senders, int persistent)
{
    int in[2 * ITEMS], out[2 * ITEMS];
    MPI_Datatype type;
    MPI_Request request;
    MPI_Op op;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add_first, 1, &op);
    for (int i = 0; i < 2 * ITEMS; i++)
        in[i] = i, out[i] = -1;
    if (persistent)
        MPI_Allreduce_init(in, out, ITEMS, type, op, comm, MPI_INFO_NULL, &request);
    else
        MPI_Iallreduce(in, out, ITEMS, type, op, comm, &request);
    MPI_Type_free(&type), MPI_Op_free(&op), MPI_Comm_free(&comm);

    /* These take over whatever memory was released. */
    MPI_Type_contiguous(0, MPI_CHAR, &type);
    MPI_Op_create(do_nothing, 1, &op);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    for (int round = 0; round <= persistent; round++) {
        if (persistent)
            MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * ITEMS; i++)
            EXPECT(out[i] == (i % 2 ? -1 : i * senders), "number %d is %d", i, out[i]);
    }
    if (persistent)
        MPI_Request_free(&request);
    MPI_Type_free(&type), MPI_Op_free(&op), MPI_Comm_free(&comm);
}

int main(void)
{
    start();
    for (int persistent = 0; persistent < 2; persistent++) {
        MPI_Comm comm, group;
        MPI_Comm_dup(WORLD, &comm);
        reduce(comm, ranks, persistent);
        MPI_Comm_split(WORLD, me % 2, me, &group);
        MPI_Intercomm_create(group, 0, WORLD, !(me % 2), 0, &comm);
        MPI_Comm_free(&group);
        reduce(comm, (ranks + me % 2) / 2, persistent);
    }
    return finish();
}
