/* Every collective gives what plain loops give, and touches nothing else: in each form, in place,
 * with gaps, empty blocks and an operation that does not commute, on each number of ranks and
 * between two groups. Arguments: [SEED [ROUNDS [CALL]]]. A failure names the seed of its round. */
#include "check.h"
#include "forms.h"

enum call {
    BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV,
    ALLTOALLW, REDUCE, ALLREDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, SCAN, EXSCAN, CALLS
};
static const char *const call_names[] = {
    "bcast", "gather", "gatherv", "scatter", "scatterv", "allgather", "allgatherv", "alltoall",
    "alltoallv", "alltoallw", "reduce", "allreduce", "reduce_scatter", "reduce_scatter_block",
    "scan", "exscan",
};

enum { MOST_RANKS = 16, LAYOUTS = 6, MARGIN = 16, UNTOUCHED = 0x5A5A5A5A };

/* An item is two words. These are their places, and the step to the next item, in words. */
static struct layout {
    int first, second, step;
    MPI_Datatype type;
} layouts[LAYOUTS] = {{0, 1, 2}, {0, 1, 2}, {3, 4, 2}, {2, -3, 7}, {1, 2, 3}, {0, 1, -3}};

/* The first layout is spoken of as twice as many plain words. */
struct buffer {
    const struct layout *layout;
    int scale, items, words, counts[MOST_RANKS], at[MOST_RANKS], bytes_at[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    int origin; /* Of the first item, in words. */
    unsigned *memory, *expected;
};

static MPI_Comm comm;
static MPI_Datatype empty;
static MPI_Op add_items, compose_items, op;
static enum call call;
static struct buffer out, in;
/* `peers` ranks send to this one. Across two groups, `side` tells which this one is in. */
static int rank, size, peers, across, side, root, root_side, in_place, count, restarts;
static unsigned salt;

static int scatters(void) { return call == SCATTER || call == SCATTERV; }
static int gathers(void) { return call == GATHER || call == GATHERV; }
static int transposes(void) { return call >= ALLTOALL && call <= ALLTOALLW; }
static int splits(void) { return call == REDUCE_SCATTER || call == REDUCE_SCATTER_BLOCK; }
static int is_root(void) { return side == root_side && rank == root; }
static int faces_root(void) { return !across || side != root_side; }
static int other_side(void) { return side ^ across; }
static int sent_blocks(void) { return splits() ? size : scatters() || transposes() ? peers : 1; }
static int collects(void) { return gathers() || (call >= ALLGATHER && call < REDUCE); }
static int received_blocks(void) { return collects() ? peers : 1; }

static unsigned *word(const struct buffer *buffer, unsigned *memory, int item, int half)
{
    const struct layout *layout = buffer->layout;
    return memory + buffer->origin + item * layout->step + (half ? layout->second : layout->first);
}

static unsigned value(int of_side, int sender, int block, int item, int half)
{
    return ((((of_side * 31 + sender) * 31 + block) * 1000003u + item) * 2 + half + restarts * 77) *
               2654435761u | 1;
}

/* An item stands for x -> ax + b. */
static void combine(int composing, unsigned a, unsigned b, unsigned *next_a, unsigned *next_b)
{
    *next_b = composing ? *next_a * b + *next_b : b + *next_b;
    *next_a = composing ? *next_a * a : a + *next_a;
}

static void combine_items(int composing, unsigned *from, unsigned *to, int items, MPI_Datatype type)
{
    const struct layout *layout = layouts;
    while (layout->type != type)
        layout++;
    for (; items--; from += layout->step, to += layout->step)
        combine(composing, from[layout->first], from[layout->second], to + layout->first,
                to + layout->second);
}

static void add(void *from, void *to, int *items, MPI_Datatype *type)
{
    combine_items(0, from, to, *items, *type);
}

static void compose(void *from, void *to, int *items, MPI_Datatype *type)
{
    combine_items(1, from, to, *items, *type);
}

/* How many items the rank `a` of the side `of_side` sends to the rank `b`. */
static int items(int of_side, int a, int b)
{
    if (across && splits()) /* Both groups split the same total. */
        return count * (of_side == side ? size : peers);
    if (call == GATHERV || call == ALLGATHERV)
        b = 0;
    else if (call == SCATTERV || call == REDUCE_SCATTER)
        a = 0;
    else if (call != ALLTOALLV && call != ALLTOALLW)
        return count;
    int symmetric = in_place && (call == ALLTOALLV || call == ALLTOALLW);
    unsigned pair = symmetric ? a + b : 5 * a + b + of_side;
    unsigned mixed = (pair + salt) * 2654435761u >> 16;
    return mixed % 4 ? count / (mixed % 4) + mixed / 4 % 2 : 0;
}

/* Gives the buffer `blocks` blocks of these lengths. Where the call can, it reverses them. */
static void lay_out(struct buffer *buffer, int layout, int blocks, const int *lengths)
{
    int spread = call == GATHERV || call == SCATTERV || call == ALLGATHERV || call == ALLTOALLV ||
                 call == ALLTOALLW;
    int next = 0;
    buffer->layout = layouts + layout;
    buffer->scale = layout ? 1 : 2;
    for (int i = 0; i < blocks; i++) {
        int block = spread && salt & 1 ? blocks - 1 - i : i;
        next += spread && blocks > 1 && salt & 2;
        buffer->counts[block] = lengths[block] * buffer->scale;
        buffer->at[block] = next * buffer->scale;
        buffer->bytes_at[block] = next * buffer->layout->step * (int) sizeof(unsigned);
        buffer->types[block] = buffer->layout->type;
        next += lengths[block];
    }
    buffer->items = next;
    buffer->words = next * abs(buffer->layout->step) + 2 * MARGIN;
    buffer->origin = buffer->layout->step < 0 ? buffer->words - MARGIN : MARGIN;
    buffer->memory = malloc(buffer->words * sizeof(unsigned));
    buffer->expected = malloc(buffer->words * sizeof(unsigned));
}

/* Writes into a block what `sender` has in its block `sent`. */
static void fill(struct buffer *buffer, unsigned *memory, int block, int of_side, int sender,
                 int sent)
{
    for (int i = 0; i < buffer->counts[block] / buffer->scale; i++)
        for (int half = 0; half < 2; half++)
            *word(buffer, memory, buffer->at[block] / buffer->scale + i, half) =
                value(of_side, sender, sent, i, half);
}

static void expect_reduction(void)
{
    int last = call == SCAN ? rank : call == EXSCAN ? rank - 1 : peers - 1;
    int length = splits() ? out.counts[rank] / out.scale : count;
    int first = splits() ? out.at[rank] / out.scale : 0;
    if (call == REDUCE && !is_root())
        return;
    for (int i = 0; i < length && last >= 0; i++) {
        unsigned a = value(other_side(), last, 0, first + i, 0);
        unsigned b = value(other_side(), last, 0, first + i, 1);
        for (int sender = last - 1; sender >= 0; sender--)
            combine(op == compose_items, value(other_side(), sender, 0, first + i, 0),
                    value(other_side(), sender, 0, first + i, 1), &a, &b);
        *word(&in, in.expected, i, 0) = a, *word(&in, in.expected, i, 1) = b;
    }
    /* What follows the result in place is left undefined. */
    if (in_place && splits())
        for (int i = length; i < out.items; i++)
            for (int half = 0; half < 2; half++)
                *word(&in, in.expected, i, half) = *word(&in, in.memory, i, half);
}

static void expect_blocks(void)
{
    if (call == BCAST || scatters()) {
        if (faces_root() && !(scatters() && in_place))
            fill(&in, in.expected, 0, root_side, root, call == BCAST ? 0 : rank);
    } else if (!gathers() || is_root())
        for (int peer = 0; peer < peers; peer++)
            fill(&in, in.expected, peer, other_side(), peer, transposes() ? rank : 0);
}

static void fill_inputs(void)
{
    memset(out.memory, UNTOUCHED & 0xFF, out.words * sizeof(unsigned));
    memset(in.memory, UNTOUCHED & 0xFF, in.words * sizeof(unsigned));
    if (call >= REDUCE) {
        struct buffer *input = in_place ? &in : &out;
        for (int i = 0; i < out.items; i++)
            for (int half = 0; half < 2; half++)
                *word(input, input->memory, i, half) = value(side, rank, 0, i, half);
    } else if (call == BCAST) {
        if (is_root())
            fill(&in, in.memory, 0, side, rank, 0);
    } else
        for (int block = 0; block < sent_blocks(); block++)
            if (in_place && !scatters())
                fill(&in, in.memory, transposes() ? block : rank, side, rank, block);
            else
                fill(&out, out.memory, block, side, rank, block);
    memcpy(out.expected, out.memory, out.words * sizeof(unsigned));
    memcpy(in.expected, in.memory, in.words * sizeof(unsigned));
}

/* Says "nothing" in the other way: as one of a type that is empty. */
static struct buffer respelt(struct buffer buffer, int blocks)
{
    int total = 0;
    if (call >= REDUCE || !(salt >> (2 + me % 16) & 1))
        return buffer;
    for (int block = 0; block < blocks; block++)
        total += buffer.counts[block];
    for (int block = 0; block < blocks; block++)
        if (call == ALLTOALLW ? !buffer.counts[block] : !total)
            buffer.counts[block] = 1, buffer.types[block] = empty;
    return buffer;
}

static void make_call(void)
{
    static struct buffer sent, got; /* A persistent request may keep their arrays. */
    sent = respelt(out, sent_blocks()), got = respelt(in, received_blocks());
    void *from = in_place && !scatters() ? MPI_IN_PLACE : out.memory + out.origin;
    void *to = in_place && scatters() ? MPI_IN_PLACE : in.memory + in.origin;
    MPI_Datatype s = sent.types[0], r = got.types[0];
    int at = faces_root() ? root : is_root() ? MPI_ROOT : MPI_PROC_NULL;
    int n = sent.counts[0], m = got.counts[0];
#define CASE(call, ...) case call: COLLECTIVE(__VA_ARGS__, comm); break
    switch (call) {
        CASE(BCAST, Bcast, Ibcast, to, m, r, at);
        CASE(GATHER, Gather, Igather, from, n, s, to, m, r, at);
        CASE(GATHERV, Gatherv, Igatherv, from, n, s, to, got.counts, got.at, r, at);
        CASE(SCATTER, Scatter, Iscatter, from, n, s, to, m, r, at);
        CASE(SCATTERV, Scatterv, Iscatterv, from, sent.counts, sent.at, s, to, m, r, at);
        CASE(ALLGATHER, Allgather, Iallgather, from, n, s, to, m, r);
        CASE(ALLGATHERV, Allgatherv, Iallgatherv, from, n, s, to, got.counts, got.at, r);
        CASE(ALLTOALL, Alltoall, Ialltoall, from, n, s, to, m, r);
        CASE(ALLTOALLV, Alltoallv, Ialltoallv, from, sent.counts, sent.at, s, to, got.counts,
             got.at, r);
        CASE(ALLTOALLW, Alltoallw, Ialltoallw, from, sent.counts, sent.bytes_at, sent.types, to,
             got.counts, got.bytes_at, got.types);
        CASE(REDUCE, Reduce, Ireduce, from, to, n, s, op, at);
        CASE(ALLREDUCE, Allreduce, Iallreduce, from, to, n, s, op);
        CASE(REDUCE_SCATTER, Reduce_scatter, Ireduce_scatter, from, to, sent.counts, s, op);
        CASE(REDUCE_SCATTER_BLOCK, Reduce_scatter_block, Ireduce_scatter_block, from, to, n, s,
             op);
        CASE(SCAN, Scan, Iscan, from, to, n, s, op);
        CASE(EXSCAN, Exscan, Iexscan, from, to, n, s, op);
    default:
        abort();
    }
}

/* Ranks may lay out the same items differently, except in a reduction. */
static void choose_buffers(void)
{
    int shared = below(LAYOUTS), mixed = call < REDUCE && below(2), lengths[MOST_RANKS];
    int out_layout = mixed ? (below(99) * (me + 1) >> 2) % LAYOUTS : shared;
    int in_layout = mixed ? (below(99) * (me + 1) >> 2) % LAYOUTS : shared, total = 0;
    op = below(2) ? add_items : compose_items;
    op = shared ? op : MPI_SUM;
    for (int block = 0; block < sent_blocks(); block++)
        total += lengths[block] = items(splits() ? other_side() : side, rank, block);
    lay_out(&out, out_layout, sent_blocks(), lengths);
    for (int block = 0; block < received_blocks(); block++)
        lengths[block] = in_place && splits() ? total : items(other_side(), block, rank);
    lay_out(&in, in_layout, received_blocks(), lengths);
}

static void play_round(uint64_t round, MPI_Comm comms[][MOST_RANKS], const char *only_call)
{
    seed = round * 0x9E3779B97F4A7C15u;
    int cut = below(ranks);
    call = below(CALLS), form = below(FORMS), salt = below(1 << 20);
    for (int i = 0; only_call && i < CALLS; i++)
        call = strcmp(only_call, call_names[i]) ? call : i;
    across = below(4) == 0 && cut > 0 && call < SCAN;
    cut = below(2) || across ? cut : 0;
    comm = comms[across][cut];
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    peers = across ? ranks - size : size;
    side = across && me >= cut, root_side = below(2) && across;
    root = below(1000) % (side == root_side ? size : peers);
    in_place = below(3) == 0 && !across && call != BCAST;
    in_place &= is_root() || !(gathers() || scatters() || call == REDUCE);
    count = below(12) ? below(2 << below(below(6) ? 9 : 17)) : 0;
    count /= across && splits() ? ranks : 1;
    choose_buffers();
    for (restarts = 0; restarts < (form == PERSISTENT ? 3 : 1); restarts++) {
        fill_inputs();
        make_call();
        call >= REDUCE ? expect_reduction() : expect_blocks();
        int undefined = call == EXSCAN && rank == 0 && !in_place;
        EXPECT((undefined || !memcmp(in.memory, in.expected, in.words * sizeof(unsigned))) &&
                   !memcmp(out.memory, out.expected, out.words * sizeof(unsigned)),
               "seed %llu: %s %s%s%s%s, start %d, %d items, layouts %d and %d, rank %d of %d",
               (unsigned long long) round, form_names[form], call_names[call],
               in_place ? " in place" : "", across ? " across groups" : "",
               call >= REDUCE && op == compose_items ? " in order" : "", restarts, count,
               (int) (out.layout - layouts), (int) (in.layout - layouts), rank, size);
    }
    end_calls();
    free(out.memory), free(out.expected), free(in.memory), free(in.expected);
}

int main(int argc, char **argv)
{
    start();
    uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    MPI_Comm comms[2][MOST_RANKS];
    layouts[0].type = MPI_UNSIGNED;
    for (struct layout *layout = layouts + 1; layout < layouts + LAYOUTS; layout++) {
        MPI_Datatype pair;
        MPI_Type_create_indexed_block(2, 1, (int[]){layout->first, layout->second}, MPI_UNSIGNED,
                                      &pair);
        MPI_Type_create_resized(pair, 0, layout->step * (int) sizeof(unsigned), &layout->type);
        MPI_Type_commit(&layout->type);
        MPI_Type_free(&pair);
    }
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Op_create(add, 1, &add_items);
    MPI_Op_create(compose, 0, &compose_items);
    for (int cut = 0; cut < ranks; cut++) {
        MPI_Comm_split(WORLD, me >= cut, me, &comms[0][cut]);
        if (cut > 0)
            MPI_Intercomm_create(comms[0][cut], 0, WORLD, me < cut ? cut : 0, 0, &comms[1][cut]);
    }
    for (int i = 0; i < (argc > 2 ? atoi(argv[2]) : 2000); i++)
        play_round(first + i, comms, argc > 3 ? argv[3] : NULL);
    return finish();
}
