/* Every predefined type that can be reduced, with plain C for each operation that it allows. */
#include <complex.h>
#include <stdbool.h>

#define LENGTH(array) ((int) (sizeof(array) / sizeof *(array)))

enum op { MAX, MIN, SUM, PROD, BAND, BOR, BXOR, LAND, LOR, LXOR, MAXLOC, MINLOC, OPS };

static const char *const op_names[OPS] = {"max",  "min",  "sum", "prod", "band",   "bor",
                                          "bxor", "land", "lor", "lxor", "maxloc", "minloc"};

static MPI_Op handle_of(enum op op)
{
    return (MPI_Op[]){MPI_MAX,  MPI_MIN,  MPI_SUM, MPI_PROD, MPI_BAND,   MPI_BOR,
                      MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_MAXLOC, MPI_MINLOC}[op];
}

struct kind {
    const char *name;
    MPI_Datatype type;
    enum op first, last;
    int extent;
    void (*draw)(void *value);
    void (*apply)(enum op op, const void *in, void *inout);
    bool (*equal)(const void *a, const void *b);
};

/* Integers use every bit. Other numbers are small, so that no order of operations rounds them. */
static uint64_t any_bits(void)
{
    uint64_t high = below(1ull << 32) << 32;
    return below(4) ? high | below(1ull << 32) : below(3) - 1;
}

static int small(void) { return (int) below(9) - 4; }

#define KIND(name, T, drawn, result, same)                                            \
    typedef T name##_value;                                                           \
    static void draw_##name(void *value) { *(name##_value *) value = drawn; }         \
    static void apply_##name(enum op op, const void *in, void *inout)                 \
    {                                                                                 \
        name##_value a = *(name##_value *) in, b = *(name##_value *) inout;           \
        *(name##_value *) inout = result;                                             \
    }                                                                                 \
    static bool equal_##name(const void *left, const void *right)                     \
    {                                                                                 \
        name##_value a = *(name##_value *) left, b = *(name##_value *) right;         \
        return same;                                                                  \
    }
#define ORDERED(otherwise) (op == MAX ? (a > b ? a : b) : op == MIN ? (a < b ? a : b) : otherwise)
#define LOGICAL (op == LAND ? a && b : op == LOR ? a || b : !a != !b)
#define BITWISE (op == BAND ? a & b : op == BOR ? a | b : op == BXOR ? a ^ b : LOGICAL)
#define WRAPPING (op == SUM ? (uint64_t) a + b : op == PROD ? (uint64_t) a * b : BITWISE)
#define INTEGER(name, T) KIND(name, T, any_bits(), ORDERED(WRAPPING), a == b)
#define REAL(name, T) KIND(name, T, small(), ORDERED(op == SUM ? a + b : a * b), a == b)
#define COMPLEX(name, T) KIND(name, T, small() + small() * I, op == SUM ? a + b : a * b, a == b)
#define PAIR(name, T)                                                                 \
    KIND(name, struct { T value; int at; }, ((name##_value){small(), small()}),       \
         (a.value == b.value ? a.at < b.at : (a.value > b.value) == (op == MAXLOC)) ? a : b, \
         a.value == b.value && a.at == b.at)

INTEGER(i8, int8_t) INTEGER(i16, int16_t) INTEGER(i32, int32_t) INTEGER(i64, int64_t)
INTEGER(u8, uint8_t) INTEGER(u16, uint16_t) INTEGER(u32, uint32_t) INTEGER(u64, uint64_t)
REAL(f32, float) REAL(f64, double) REAL(wide, long double)
COMPLEX(c32, float complex) COMPLEX(c64, double complex) COMPLEX(c_wide, long double complex)
PAIR(i16_at, short) PAIR(i32_at, int) PAIR(i64_at, long)
PAIR(f32_at, float) PAIR(f64_at, double) PAIR(wide_at, long double)
KIND(truth, bool, below(2), LOGICAL, a == b)

#define ROW(type, name, first, last) \
    {#type, MPI_##type, first, last, sizeof(name##_value), draw_##name, apply_##name, equal_##name}

static const struct kind kinds[] = {
    ROW(INT8_T, i8, MAX, LXOR),
    ROW(INT16_T, i16, MAX, LXOR),
    ROW(INT32_T, i32, MAX, LXOR),
    ROW(INT64_T, i64, MAX, LXOR),
    ROW(UINT8_T, u8, MAX, LXOR),
    ROW(UINT16_T, u16, MAX, LXOR),
    ROW(UINT32_T, u32, MAX, LXOR),
    ROW(UINT64_T, u64, MAX, LXOR),
    ROW(SIGNED_CHAR, i8, MAX, LXOR),
    ROW(SHORT, i16, MAX, LXOR),
    ROW(INT, i32, MAX, LXOR),
    ROW(LONG, i64, MAX, LXOR),
    ROW(LONG_LONG, i64, MAX, LXOR),
    ROW(UNSIGNED_CHAR, u8, MAX, LXOR),
    ROW(UNSIGNED_SHORT, u16, MAX, LXOR),
    ROW(UNSIGNED, u32, MAX, LXOR),
    ROW(UNSIGNED_LONG, u64, MAX, LXOR),
    ROW(UNSIGNED_LONG_LONG, u64, MAX, LXOR),
    ROW(AINT, i64, MAX, BXOR),
    ROW(OFFSET, i64, MAX, BXOR),
    ROW(COUNT, i64, MAX, BXOR),
    ROW(BYTE, u8, BAND, BXOR),
    ROW(C_BOOL, truth, LAND, LXOR),
    ROW(CXX_BOOL, truth, LAND, LXOR),
    ROW(FLOAT, f32, MAX, PROD),
    ROW(DOUBLE, f64, MAX, PROD),
    ROW(LONG_DOUBLE, wide, MAX, PROD),
    ROW(C_FLOAT_COMPLEX, c32, SUM, PROD),
    ROW(C_DOUBLE_COMPLEX, c64, SUM, PROD),
    ROW(C_LONG_DOUBLE_COMPLEX, c_wide, SUM, PROD),
    ROW(CXX_FLOAT_COMPLEX, c32, SUM, PROD),
    ROW(CXX_DOUBLE_COMPLEX, c64, SUM, PROD),
    ROW(CXX_LONG_DOUBLE_COMPLEX, c_wide, SUM, PROD),
    ROW(SHORT_INT, i16_at, MAXLOC, MINLOC),
    ROW(2INT, i32_at, MAXLOC, MINLOC),
    ROW(LONG_INT, i64_at, MAXLOC, MINLOC),
    ROW(FLOAT_INT, f32_at, MAXLOC, MINLOC),
    ROW(DOUBLE_INT, f64_at, MAXLOC, MINLOC),
    ROW(LONG_DOUBLE_INT, wide_at, MAXLOC, MINLOC),
};

static void draw_all(const struct kind *kind, char *values, int count)
{
    for (int i = 0; i < count; i++)
        kind->draw(values + i * kind->extent);
}

/* The index of the first difference, or -1. */
static int difference(const struct kind *kind, const char *a, const char *b, int count)
{
    for (int i = 0; i < count; i++)
        if (!kind->equal(a + i * kind->extent, b + i * kind->extent))
            return i;
    return -1;
}
