/* Corners of the datatype calls that random types rarely or never reach. Argument: [CORNER]. */
#include "check.h"

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

static void to_self(const void *from, int sent, MPI_Datatype as, void *to, int room,
                    MPI_Datatype into, MPI_Status *status)
{
    MPI_Sendrecv(from, sent, as, me, 0, to, room, into, me, 0, WORLD, status);
}

static void backwards(void)
{
    char got[4] = "";
    MPI_Datatype type;
    MPI_Type_vector(3, 1, -1, MPI_CHAR, &type);
    to_self(&"abcde"[2], 1, committed(type), got, 3, MPI_CHAR, MPI_STATUS_IGNORE);
    EXPECT(!strcmp(got, "cba"), "a reversed string is %s", got);
}

static void shifted(void)
{
    int from[4] = {1, 2, 3, 4}, got[2] = {0};
    MPI_Datatype third, type;
    MPI_Type_create_indexed_block(1, 1, (int[]){2}, MPI_INT, &third);
    MPI_Type_create_resized(third, 0, sizeof(int), &type);
    to_self(from, 2, committed(type), got, 2, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(got[0] == 3 && got[1] == 4, "shifted data is %d %d", got[0], got[1]);
}

static void empty_member(void)
{
    int from[8] = {0, 1, 2, 3, 4, 5, 6, 7}, got[2] = {0};
    MPI_Aint lb, extent;
    MPI_Datatype empty, type;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 12}, (MPI_Datatype[]){MPI_INT, empty},
                           &type);
    MPI_Type_get_extent(type, &lb, &extent);
    to_self(from, 2, committed(type), got, 2, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(got[1] == extent / 4, "the second copy is int %d, with extent %ld", got[1], extent);
    MPI_Type_vector(2, 1, 3, empty, &type);
    MPI_Type_get_true_extent(type, &lb, &extent);
    EXPECT(lb == 0 && extent == 0, "no data lies at %ld+%ld", lb, extent);
}

static void pairs(void)
{
    struct { double value; int at; } from[2] = {{0}}, to[2];
    int elements, count;
    MPI_Status status;
    to_self(from, 2, MPI_DOUBLE_INT, to, 2, MPI_DOUBLE_INT, &status);
    MPI_Get_elements(&status, MPI_DOUBLE_INT, &elements);
    MPI_Status_set_elements(&status, MPI_2INT, 6);
    MPI_Get_count(&status, MPI_2INT, &count);
    EXPECT(elements == 4 && count == 3, "%d elements in 2 pairs, %d pairs in 6", elements, count);
}

static void wide(void)
{
    MPI_Count size, elements, some = 5000000000;
    MPI_Aint position = 0;
    MPI_Datatype type;
    MPI_Status status;
    int one = 0;
    MPI_Type_create_hvector(1 << 17, 1 << 16, 1 << 16, MPI_CHAR, &type);
    MPI_Type_size_x(type, &size);
    EXPECT(size == 1ll << 33, "8 GiB are %lld bytes", size);
    MPI_Type_vector(1 << 17, 1 << 16, 1 << 16, MPI_CHAR, &type);
    MPI_Status_set_elements_x(&status, MPI_CHAR, some);
    MPI_Get_elements_x(&status, committed(type), &elements);
    EXPECT(elements == some, "%lld elements, not %lld", elements, some);
    MPI_Unpack_external("external32", "\0\0\0\1", 1l << 32, &position, &one, 1, MPI_INT);
    EXPECT(one == 1, "the start of a large buffer holds %d", one);
}

/* Three values go from every other place into `external` bytes each, and back. */
#define ROUND_TRIP(T, type, external, first_byte, ...)                                            \
    do {                                                                                          \
        T from[6] = {__VA_ARGS__}, to[6] = {0};                                                   \
        unsigned char packed[3 * external];                                                       \
        MPI_Aint size, end = 0, position = 0;                                                     \
        MPI_Datatype spaced;                                                                      \
        MPI_Type_vector(3, 1, 2, type, &spaced);                                                  \
        MPI_Pack_external_size("external32", 1, committed(spaced), &size);                        \
        MPI_Pack_external("external32", from, 1, spaced, packed, sizeof packed, &end);            \
        MPI_Unpack_external("external32", packed, end, &position, to, 1, spaced);                 \
        EXPECT(size == sizeof packed && end == size && packed[0] == first_byte, "packed " #type); \
        for (int i = 0; i < 6; i++)                                                               \
            EXPECT(to[i] == from[i], "unpacked " #type);                                          \
    } while (0)

static void external32(void)
{
    ROUND_TRIP(long, MPI_LONG, 4, 0xFF, -2, 0, 7, 0, -2000000000);
    ROUND_TRIP(unsigned long, MPI_UNSIGNED_LONG, 4, 0xEE, 4000000000, 0, 7, 0, 1);
    ROUND_TRIP(MPI_Offset, MPI_OFFSET, 8, 0xFF, -2, 0, 1ll << 40, 0, 1);
    ROUND_TRIP(MPI_Aint, MPI_AINT, 8, 0xFF, -2, 0, 1ll << 40, 0, 1);
    ROUND_TRIP(_Bool, MPI_C_BOOL, 1, 1, 1, 0, 0, 0, 1);
    ROUND_TRIP(long double, MPI_LONG_DOUBLE, 16, 0xC0, -2, 0, 1 / 3.0L, 0, 1e300);
    ROUND_TRIP(long double _Complex, MPI_C_LONG_DOUBLE_COMPLEX, 32, 0xC0, -2 + 3.0iL, 0,
               1.0iL / 3, 0, 5);
}

static void sizes(void)
{
    const int classes[] = {MPI_TYPECLASS_INTEGER, MPI_TYPECLASS_REAL, MPI_TYPECLASS_COMPLEX};
    for (int i = 0; i < 3; i++) {
        int size;
        MPI_Datatype type;
        MPI_Type_match_size(classes[i], 8, &type);
        MPI_Type_size(type, &size);
        EXPECT(size == 8, "class %d has a type of %d bytes", i, size);
    }
}

static void packed(void)
{
    int from[2] = {1, 2}, room[3] = {0};
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int fits = MPI_Gather(from, 2, MPI_INT, room, 12, MPI_PACKED, 0, MPI_COMM_SELF);
    int cut = MPI_Gather(from, 2, MPI_INT, room, 4, MPI_PACKED, 0, MPI_COMM_SELF);
    EXPECT(!fits && class_of(cut) == MPI_ERR_TRUNCATE, "gathering gives %d and %d", fits, cut);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

/* The library is built without Fortran. */
static void missing(void)
{
    int pair[2];
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int code = MPI_Bcast(pair, 1, MPI_2INTEGER, 0, MPI_COMM_SELF);
    EXPECT(class_of(code) == MPI_ERR_TYPE, "broadcasting MPI_2INTEGER gives %d", code);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

#define CORNER(name) if (argc < 2 || !strcmp(argv[1], #name)) name()

int main(int argc, char **argv)
{
    start();
    CORNER(backwards);
    CORNER(shifted);
    CORNER(empty_member);
    CORNER(pairs);
    CORNER(wide);
    CORNER(external32);
    CORNER(sizes);
    CORNER(packed);
    CORNER(missing);
    return finish();
}
