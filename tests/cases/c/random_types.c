/* Data moved between two random datatypes arrives where their type maps say, and no other byte
 * changes. Arguments: [SEED [ROUNDS [WAY]]]. A failure names the seed of its own round. */
#include "check.h"
#include "type_maps.h"

enum { ARENA = 4 << 20, MARGIN = 64 };

/* `copies` of a type in an arena: `used` bytes, in which the buffer's address is at `origin`. */
struct buffer {
    struct map map;
    int count, copies;
    MPI_Aint origin, used;
};

static unsigned char *source, *target, *expected, *stream, *packed, *noise;
static struct buffer from, to;
static MPI_Win windows[2]; /* Over the same memory, but of two flavours. */
static MPI_Aint bytes; /* In one message. */
static int left, right;

/* Every rank knows what every other sends. */
static const unsigned char *source_of(int rank) { return noise + 4099 * rank; }

/* Copies between the stream and the buffer's `block`th message in an arena. */
static void walk(const struct buffer *buffer, int block, unsigned char *arena, int into_arena)
{
    const struct map *map = &buffer->map;
    arena += buffer->origin + block * buffer->count * map->extent;
    for (MPI_Aint done = 0; done < bytes; arena += map->extent)
        for (int i = 0; i < map->length && done < bytes; done += map->elements[i++].size) {
            unsigned char *element = arena + map->elements[i].at;
            memcpy(into_arena ? element : stream + done, into_arena ? stream + done : element,
                   map->elements[i].size);
        }
}

static void expect_block(int rank, int sent_block, int received_block)
{
    walk(&from, sent_block, (unsigned char *) source_of(rank), 0);
    walk(&to, received_block, expected, 1);
}

static int overlaps(const struct buffer *buffer)
{
    const struct map *map = &buffer->map;
    MPI_Aint reach = map->extent ? (map->end - map->first) / labs(map->extent) + 1 : 2;
    memset(expected, 0, buffer->used);
    for (int copy = 0; copy < buffer->copies && copy < reach; copy++)
        for (int i = 0; i < map->length; i++) {
            unsigned char *at = expected + buffer->origin + map->elements[i].at;
            at += copy * map->extent;
            if (memchr(at, 1, map->elements[i].size))
                return 1;
            memset(at, 1, map->elements[i].size);
        }
    return 0;
}

static int fits(struct buffer *buffer, int count, int blocks)
{
    const struct map *map = &buffer->map;
    buffer->count = count;
    buffer->copies = count * blocks;
    MPI_Aint last = (count ? buffer->copies - 1 : 0) * map->extent;
    buffer->origin = MARGIN - map->first - (last < 0 ? last : 0);
    buffer->origin += below(4) ? -buffer->origin & 15 : between(0, 15);
    buffer->used = 2 * MARGIN + 16 + labs(last) + map->end - map->first;
    return buffer->used <= ARENA;
}

/* Two matching buffers of `blocks` messages. With `spare`, the receiver may offer more room. */
static void choose_buffers(int blocks, int spare)
{
    for (;; free_map(&from.map), free_map(&to.map)) {
        uint64_t same_shape = shape = below(1u << 31);
        int depth = between(0, 4), unrelated = only_basic >= 0 && below(2);
        from.map = random_map(depth);
        shape = unrelated ? shape : same_shape;
        to.map = random_map(unrelated ? between(0, 3) : depth);
        if (unrelated && !(from.map.size && to.map.size))
            continue;

        /* The sizes straddle each transport's eager, fragment and rendezvous limits. */
        int wanted = below(2 << between(6, below(3) ? 18 : 12)) / blocks;
        int count = from.map.size ? wanted / from.map.size + (below(8) > 0) : between(0, 3);
        while (unrelated && !spare && count * from.map.size % to.map.size)
            count++;
        bytes = count * from.map.size;
        int room = unrelated ? (bytes + to.map.size - 1) / to.map.size : count;
        if (bytes * blocks <= 1 << 20 && fits(&from, count, blocks) &&
            fits(&to, room + (spare && below(4) == 0), blocks) && !overlaps(&to))
            break;
    }
    MPI_Type_commit(&from.map.type);
    MPI_Type_commit(&to.map.type);
    memcpy(source, source_of(me), from.used);
    memset(target, 0xA5, to.used);
    memset(expected, 0xA5, to.used);
}

#define FROM source + from.origin, from.count, from.map.type
#define TO target + to.origin, to.count, to.map.type

static void exchange(int sender, int receiver)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int elements, late = below(2);
    if (!late)
        MPI_Irecv(TO, sender, 0, WORLD, requests);
    (below(4) ? MPI_Isend : MPI_Issend)(FROM, receiver, 0, WORLD, requests + 1);
    if (late) {
        MPI_Probe(sender, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(TO, sender, 0, WORLD, requests);
    }
    MPI_Waitall(2, requests, statuses);
    expect_block(sender, 0, 0);
    MPI_Get_elements(statuses, to.map.type, &elements);
    EXPECT(elements == from.count * from.map.length, "%d elements, not %d: %s", elements,
           from.count * from.map.length, to.map.name);
}

static void by_ring(void) { exchange(left, right); }

static void by_self(void) { exchange(me, me); }

static void by_pack(void)
{
    int end = 3, position = 3;
    MPI_Pack(FROM, packed, bytes + 3, &end, WORLD);
    MPI_Unpack(packed, end, &position, TO, WORLD);
    expect_block(me, 0, 0);
    EXPECT(end == bytes + 3 && position == end && !memcmp(packed + 3, stream, bytes),
           "packed wrongly: %s", from.map.name);
}

static void by_external32(void)
{
    MPI_Aint size, end = 0, position = 0, done = 0, misplaced = 0;
    const struct element *elements = from.map.elements;
    for (int i = 0; i < from.map.length; i++)
        if (!elements[i].word)
            return by_pack();
    MPI_Pack_external_size("external32", from.count, from.map.type, &size);
    MPI_Pack_external("external32", FROM, packed, bytes, &end);
    MPI_Unpack_external("external32", packed, end, &position, TO);
    expect_block(me, 0, 0);
    for (int i = 0; done < bytes; i = (i + 1) % from.map.length)
        for (int byte = 0; byte < elements[i].size; byte++, done++) {
            int reversed = byte ^ (elements[i].word - 1);
            misplaced += packed[done] != stream[done - byte + reversed];
        }
    EXPECT(size == bytes && end == bytes && position == bytes && !misplaced,
           "not big-endian: %s", from.map.name);
}

static void by_broadcast(void)
{
    int root = below(ranks);
    if (me == root)
        MPI_Bcast(FROM, root, WORLD);
    else
        MPI_Bcast(TO, root, WORLD), expect_block(root, 0, 0);
}

static void by_collective(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int root = below(ranks), blocking = below(2), call = below(4);
#define CALL(now, later, ...) \
    (blocking ? now(FROM, TO, __VA_ARGS__) : later(FROM, TO, __VA_ARGS__, &request))
    if (call == 0)
        CALL(MPI_Alltoall, MPI_Ialltoall, WORLD);
    else if (call == 1)
        CALL(MPI_Allgather, MPI_Iallgather, WORLD);
    else if (call == 2)
        CALL(MPI_Gather, MPI_Igather, root, WORLD);
    else
        CALL(MPI_Scatter, MPI_Iscatter, root, WORLD), expect_block(root, me, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int rank = 0; rank < ranks; rank++)
        if (call < 2 || (call == 2 && me == root))
            expect_block(rank, call == 0 ? me : 0, rank);
}

/* A displacement in a window cannot be negative, so the type is shifted instead. */
static void by_window(void)
{
    int call = below(only_basic > 0 ? 4 : 2), gets = call % 2;
    MPI_Win window = windows[below(2)];
    struct buffer *remote = gets ? &from : &to;
    MPI_Aint at = remote->origin + (gets ? 0 : ARENA);
    MPI_Datatype type = remote->map.type;
    int count = remote->count, shifted = at < 0 || below(4) == 0;
    if (shifted) {
        MPI_Type_create_hindexed(1, &count, &at, type, &type);
        MPI_Type_commit(&type);
        at = 0, count = 1;
    }
    MPI_Win_fence(0, window);
    if (call == 0)
        MPI_Put(FROM, right, at, count, type, window);
    else if (call == 1)
        MPI_Get(TO, left, at, count, type, window);
    else if (call == 2)
        MPI_Accumulate(FROM, right, at, count, type, MPI_REPLACE, window);
    else
        MPI_Get_accumulate(NULL, 0, MPI_INT, TO, left, at, count, type, MPI_NO_OP, window);
    if (shifted)
        MPI_Type_free(&type);
    MPI_Win_fence(0, window);
    expect_block(left, 0, 0);
}

static const struct {
    const char *name;
    void (*move)(void);
} ways[] = {
    {"ring", by_ring},           {"self", by_self},
    {"pack", by_pack},           {"external32", by_external32},
    {"broadcast", by_broadcast}, {"collective", by_collective},
    {"window", by_window},
};

static void play_round(uint64_t round, const char *only_way)
{
    seed = round * 0x9E3779B97F4A7C15u;
    int way = below(LENGTH(ways));
    for (int i = 0; only_way && i < LENGTH(ways); i++)
        way = strcmp(only_way, ways[i].name) ? way : i;
    void (*move)(void) = ways[way].move;
    only_basic = below(2) ? -1 : (int) below(SINGLE_BASICS);
    int spare = move == by_ring || move == by_self || move == by_window;
    choose_buffers(move == by_collective ? ranks : 1, spare);
    move();
    EXPECT(!memcmp(target, expected, to.used) && !memcmp(source, source_of(me), from.used),
           "seed %llu, by %s\n  from %d of %s\n  to %d of %s", (unsigned long long) round,
           ways[way].name, from.count, from.map.name, to.count, to.map.name);
    free_map(&from.map);
    free_map(&to.map);
}

int main(int argc, char **argv)
{
    start();
    uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    int rounds = argc > 2 ? atoi(argv[2]) : 1000;
    left = (me + ranks - 1) % ranks, right = (me + 1) % ranks;
    noise = malloc(ARENA + 4099 * ranks);
    for (int i = 0; i < ARENA + 4099 * ranks; i++)
        noise[i] = below(256);
    expected = malloc(ARENA), stream = malloc(ARENA), packed = malloc(ARENA);
    MPI_Win_allocate(2 * ARENA, 1, MPI_INFO_NULL, WORLD, &source, windows);
    MPI_Win_create(source, 2 * ARENA, 1, MPI_INFO_NULL, WORLD, windows + 1);
    target = source + ARENA;
    for (int i = 0; i < rounds; i++)
        play_round(first + i, argc > 3 ? argv[3] : NULL);
    MPI_Win_free(windows + 1);
    MPI_Win_free(windows);
    return finish();
}
