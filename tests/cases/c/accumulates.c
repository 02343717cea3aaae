/* The accumulating calls apply each operation to each type as C does, return the old values and
 * change nothing else, in each flavour of window. Argument: [FLAVOUR]. */
#include "check.h"
#include "operations.h"

enum { LONGEST = 700, BYTES = 32 * (2 * LONGEST + 8), REPLACE = OPS, NO_OP };
enum call { ACCUMULATE, RACCUMULATE, GET_ACCUMULATE, RGET_ACCUMULATE, FETCH_AND_OP, CALLS };

static _Alignas(64) char given[BYTES], fetched[BYTES], want[BYTES], want_fetched[BYTES];
static char *memory;
static const char *flavour;
static MPI_Win window;
static MPI_Aint base; /* Of the target's memory, in the window. */
static int target;

/* `count` values, either side by side or in every other place. */
struct layout {
    int count, first, step;
    MPI_Datatype type;
};

static struct layout lay_out(const struct kind *kind, int count, int derived)
{
    struct layout layout = {count, 0, 1, kind->type};
    if (derived) {
        MPI_Datatype vector;
        layout.count = 1, layout.first = below(2), layout.step = 1 + below(2);
        MPI_Type_vector(count, 1, layout.step, kind->type, &vector);
        MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){layout.first * kind->extent}, vector,
                                       &layout.type);
        MPI_Type_free(&vector);
        MPI_Type_commit(&layout.type);
    }
    return layout;
}

/* Every rank starts from the same values, so each knows what it and its target must end with. */
static void accumulate(const struct kind *kind, int op, enum call call, int count)
{
    int size = kind->extent, first = below(4), values = 2 * count + 8;
    int derived = call == FETCH_AND_OP || below(2) ? 0 : below(8);
    int room = count + (call < GET_ACCUMULATE && below(4) == 0);
    struct layout from = lay_out(kind, count, derived & 1), to = lay_out(kind, room, derived & 2);
    struct layout back = lay_out(kind, count, derived & 4);
    MPI_Op handle = op == REPLACE ? MPI_REPLACE : op == NO_OP ? MPI_NO_OP : handle_of(op);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Aint at = base + first * size;

    draw_all(kind, given, values), draw_all(kind, fetched, values), draw_all(kind, want, values);
    memcpy(want_fetched, fetched, values * size);
    memcpy(memory, want, values * size);
    for (int i = 0; i < count; i++) {
        char *value = want + (first + to.first + i * to.step) * size;
        if (call >= GET_ACCUMULATE)
            memcpy(want_fetched + (back.first + i * back.step) * size, value, size);
        if (op == REPLACE)
            memcpy(value, given + (from.first + i * from.step) * size, size);
        else if (op != NO_OP)
            kind->apply(op, given + (from.first + i * from.step) * size, value);
    }
    MPI_Barrier(WORLD);
    MPI_Win_lock(below(2) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window);
#define GIVEN given, from.count, from.type
#define FETCHED fetched, back.count, back.type
#define TARGET target, at, to.count, to.type, handle, window
    if (call == ACCUMULATE)
        MPI_Accumulate(GIVEN, TARGET);
    else if (call == RACCUMULATE)
        MPI_Raccumulate(GIVEN, TARGET, &request);
    else if (call == GET_ACCUMULATE)
        MPI_Get_accumulate(GIVEN, FETCHED, TARGET);
    else if (call == RGET_ACCUMULATE)
        MPI_Rget_accumulate(GIVEN, FETCHED, TARGET, &request);
    else
        MPI_Fetch_and_op(given, fetched, kind->type, target, at, handle, window);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(target, window);
    MPI_Barrier(WORLD);

    int stored = difference(kind, memory, want, values);
    int returned = difference(kind, fetched, want_fetched, values);
    EXPECT(stored < 0 && returned < 0,
           "%s window, call %d, %s of %d %s, derived %d: stored wrongly at %d, returned at %d",
           flavour, call, op < OPS ? op_names[op] : op == NO_OP ? "no_op" : "replace", count,
           kind->name, derived, stored, returned);
    for (int i = 0; i < 3; i++)
        if (derived >> i & 1)
            MPI_Type_free((MPI_Datatype *[]){&from.type, &to.type, &back.type}[i]);
}

static void compare_and_swap(const struct kind *kind, int matching)
{
    int size = kind->extent, at = below(8) * size;
    draw_all(kind, given, 2), draw_all(kind, fetched, 2), draw_all(kind, want, 8);
    memcpy(memory, want, 8 * size);
    memcpy(given + size, matching ? want + at : given, size);
    memcpy(want_fetched, want + at, size), memcpy(want_fetched + size, fetched + size, size);
    if (matching)
        memcpy(want + at, given, size);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
    MPI_Compare_and_swap(given, given + size, fetched, kind->type, target, base + at, window);
    MPI_Win_unlock(target, window);
    MPI_Barrier(WORLD);
    EXPECT(!memcmp(memory, want, 8 * size) && !memcmp(fetched, want_fetched, 2 * size),
           "%s window, compare and swap of %s", flavour, kind->name);
}

static void open_window(void)
{
    static _Alignas(64) char own[BYTES];
    MPI_Aint addresses[ranks];
    memory = own, base = 0;
    if (!strcmp(flavour, "allocated"))
        MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    else if (!strcmp(flavour, "shared"))
        MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    else if (!strcmp(flavour, "created"))
        MPI_Win_create(own, BYTES, 1, MPI_INFO_NULL, WORLD, &window);
    else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
        MPI_Win_attach(window, own, BYTES);
        MPI_Get_address(own, &base);
        MPI_Allgather(&base, 1, MPI_AINT, addresses, 1, MPI_AINT, WORLD);
        base = addresses[target];
    }
}

int main(int argc, char **argv)
{
    start();
    target = (me + 1) % ranks;
    flavour = argc > 1 ? argv[1] : "created";
    open_window();
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++) {
        for (int op = 0; op <= NO_OP; op++)
            for (int round = 0; round < 6; round++) {
                enum call call = op == NO_OP ? GET_ACCUMULATE + below(3) : below(CALLS);
                int count = round < 2 ? 1 : round < 5 ? 2 + below(40) : 1 + below(LONGEST);
                if (op >= OPS || (op >= kind->first && op <= kind->last))
                    accumulate(kind, op, call, call == FETCH_AND_OP ? 1 : count);
            }
        for (int matching = 0; matching < 2 && kind->last >= BXOR && kind->last <= LXOR; matching++)
            compare_and_swap(kind, matching);
    }
    MPI_Win_free(&window);
    return finish();
}
