/* Every neighbourhood collective, in every form, fills each block from the right neighbour: on
 * grids with periodic dimensions of one or two ranks, and on graphs that repeat an edge. */
#include "check.h"
#include "forms.h"

enum { SLOTS = 12, WIDTH = 3, UNTOUCHED = -1 };
enum call { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, CALLS };

/* Block `i` comes from block `slots[i]` of the rank `sources[i]`. */
struct neighbors {
    int degree, sources[SLOTS], slots[SLOTS];
};

static int value(int round, int rank, int slot, int i)
{
    return 10000 * round + 1000 * rank + 10 * slot + i;
}

static void exchange(MPI_Comm comm, const struct neighbors *from, enum call call, const char *name)
{
    int rank, out[SLOTS][WIDTH], in[SLOTS][WIDTH], sent[SLOTS], received[SLOTS], at[SLOTS];
    int varied = call == ALLTOALLV || call == ALLTOALLW, gathers = call < ALLTOALL;
    MPI_Aint bytes_at[SLOTS];
    MPI_Datatype types[SLOTS];
    MPI_Comm_rank(comm, &rank);
    for (int slot = 0; slot < SLOTS; slot++) {
        sent[slot] = varied ? 1 + slot % WIDTH : WIDTH;
        received[slot] = varied ? 1 + from->slots[slot] % WIDTH : WIDTH;
        at[slot] = slot * WIDTH, bytes_at[slot] = slot * sizeof *in, types[slot] = MPI_INT;
    }
    for (int round = 0; round < 2; round++) {
        for (int slot = 0; slot < SLOTS; slot++)
            for (int i = 0; i < WIDTH; i++)
                out[slot][i] = value(round, rank, slot, i), in[slot][i] = UNTOUCHED;
        if (call == ALLGATHER)
            COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, out, WIDTH, MPI_INT, in, WIDTH,
                       MPI_INT, comm);
        else if (call == ALLGATHERV)
            COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, out, WIDTH, MPI_INT, in,
                       received, at, MPI_INT, comm);
        else if (call == ALLTOALL)
            COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, out, WIDTH, MPI_INT, in, WIDTH,
                       MPI_INT, comm);
        else if (call == ALLTOALLV)
            COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, out, sent, at, MPI_INT, in,
                       received, at, MPI_INT, comm);
        else
            COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, out, sent, bytes_at, types, in,
                       received, bytes_at, types, comm);
        for (int slot = 0; slot < SLOTS; slot++)
            for (int i = 0; i < WIDTH; i++) {
                int source = slot < from->degree ? from->sources[slot] : MPI_PROC_NULL;
                int want = source == MPI_PROC_NULL || i >= received[slot]
                               ? UNTOUCHED
                               : value(round, source, gathers ? 0 : from->slots[slot], i);
                EXPECT(in[slot][i] == want, "%s, %s call %d: block %d has %d, not %d", name,
                       form_names[form], call, slot, in[slot][i], want);
            }
    }
    end_calls();
}

static void try_calls(MPI_Comm comm, const struct neighbors *from, const char *name)
{
    for (form = 0; form < FORMS; form++)
        for (enum call call = 0; call < CALLS; call++)
            exchange(comm, from, call, name);
    MPI_Comm_free(&comm);
}

static void try_grid(int *sizes, int periodic)
{
    struct neighbors from = {6};
    char name[64];
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 3, sizes, (int[]){periodic & 1, periodic >> 1 & 1, periodic >> 2}, 0,
                    &grid);
    for (int slot = 0; slot < 6; slot += 2) {
        MPI_Cart_shift(grid, slot / 2, 1, from.sources + slot, from.sources + slot + 1);
        from.slots[slot] = slot + 1, from.slots[slot + 1] = slot;
    }
    sprintf(name, "grid %dx%dx%d, periods %d", sizes[0], sizes[1], sizes[2], periodic);
    try_calls(grid, &from, name);
}

/* Each rank lists every rank twice, itself too. Repeated edges pair up in their order. */
static void try_graphs(void)
{
    struct neighbors from = {2 * ranks};
    int ends[SLOTS], edges[SLOTS * SLOTS], weights[SLOTS] = {0};
    MPI_Comm graph;
    for (int slot = 0; slot < from.degree; slot++)
        from.sources[slot] = slot % ranks, from.slots[slot] = slot / ranks * ranks + me;
    for (int rank = 0; rank < ranks; rank++) {
        ends[rank] = (rank + 1) * from.degree;
        memcpy(edges + rank * from.degree, from.sources, from.degree * sizeof *edges);
    }
    MPI_Graph_create(WORLD, ranks, ends, edges, 0, &graph);
    try_calls(graph, &from, "graph");
    MPI_Dist_graph_create_adjacent(WORLD, from.degree, from.sources, weights, from.degree,
                                   from.sources, weights, MPI_INFO_NULL, 0, &graph);
    try_calls(graph, &from, "distributed graph");
}

int main(void)
{
    start();
    for (int x = 1; x <= ranks; x++)
        for (int y = 1; x * y <= ranks; y++)
            for (int periodic = 0; periodic < 8 && ranks % (x * y) == 0; periodic++)
                try_grid((int[]){x, y, ranks / (x * y)}, periodic);
    try_graphs();
    return finish();
}
