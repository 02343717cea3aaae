/* Each predefined operation gives what C gives, on each type, at every length and alignment. */
#include "check.h"
#include "forms.h"
#include "operations.h"
#include <math.h>

enum { LONGEST = 150, BYTES = 32 * (LONGEST + 8) };

static _Alignas(64) char in[BYTES], inout[BYTES], want[BYTES];

static void apply_all(const struct kind *kind, enum op op, char *from, char *to, int count)
{
    for (int i = 0; i < count; i++)
        kind->apply(op, from + i * kind->extent, to + i * kind->extent);
}

static void reduce_locally(const struct kind *kind, enum op op, int count)
{
    char *from = in + below(4) * kind->extent, *to = inout + below(4) * kind->extent;
    draw_all(kind, from, count + 1);
    draw_all(kind, to, count + 1);
    memcpy(want, to, (count + 1) * kind->extent);
    apply_all(kind, op, from, want, count);
    MPI_Reduce_local(from, to, count, kind->type, handle_of(op));
    int at = difference(kind, to, want, count + 1);
    EXPECT(at < 0, "local %s of %s, at %d of %d", op_names[op], kind->name, at, count);
}

static void reduce_over_ranks(const struct kind *kind, enum op op, int count)
{
    static _Alignas(64) char theirs[BYTES];
    for (int rank = 0; rank < ranks; rank++) {
        draw_all(kind, rank ? theirs : want, count);
        if (rank == me)
            memcpy(in, rank ? theirs : want, count * kind->extent);
        apply_all(kind, op, theirs, want, rank ? count : 0);
    }
    int everywhere = below(2), root = below(ranks);
    form = below(FORMS);
    if (everywhere)
        COLLECTIVE(Allreduce, Iallreduce, in, inout, count, kind->type, handle_of(op), WORLD);
    else
        COLLECTIVE(Reduce, Ireduce, in, inout, count, kind->type, handle_of(op), root, WORLD);
    end_calls();
    int at = everywhere || me == root ? difference(kind, inout, want, count) : -1;
    EXPECT(at < 0, "%s %s of %s, at %d of %d", form_names[form], op_names[op], kind->name, at,
           count);
}

/* MPI leaves open which of two unordered values wins, but it cannot depend on the index. */
#define COMPARE_UNORDERED(T, type, op, a, b)                                              \
    do {                                                                                  \
        T from[31], to[31];                                                               \
        for (int i = 0; i < 31; i++)                                                      \
            from[i] = a, to[i] = b;                                                       \
        MPI_Reduce_local(from, to, 31, type, op);                                         \
        EXPECT(!memcmp(to, to + 1, 30 * sizeof(T)), #op " of " #a " and " #b " varies");  \
    } while (0)

int main(void)
{
    start();
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
        for (enum op op = kind->first; op <= kind->last; op++) {
            for (int count = 0; count < LONGEST; count += 1 + count / 20)
                reduce_locally(kind, op, count);
            reduce_over_ranks(kind, op, 1);
            reduce_over_ranks(kind, op, LONGEST - 3);
        }
#ifdef __x86_64__
    COMPARE_UNORDERED(float, MPI_FLOAT, MPI_MAX, NAN, 1);
    COMPARE_UNORDERED(double, MPI_DOUBLE, MPI_MIN, 1, NAN);
    COMPARE_UNORDERED(double, MPI_DOUBLE, MPI_MAX, 0.0, -0.0);
#endif
    return finish();
}
