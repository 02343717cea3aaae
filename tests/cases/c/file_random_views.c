/* Random views, memory types, hints and forms of access must agree with a plain model of the file:
 * in the bytes written and read, in counts at the end of the file, and in positions.
 * Arguments: the number of rounds, and a seed. */
#include "file_forms.h"

enum { MAX_RANKS = 8, MAX_SLOTS = 48, MAX_ITEM = 6, MAX_BYTES = 1 << 20, UNTOUCHED = 0xee };

/* All sizes are in elements, but for `displacement`. */
struct access {
    int displacement, slots, slot[MAX_SLOTS]; /* the part of each tile that is in the view */
    int item, member[MAX_ITEM], item_extent;  /* the memory type */
    int first, count;
};

static struct {
    int number, external, size, file_size, tile;
    MPI_Datatype element;
    struct access of[MAX_RANKS];
} now;

static unsigned char model[MAX_BYTES], memory[MAX_BYTES], expected[MAX_BYTES];

static void shuffle(int *values, int count)
{
    for (int i = 1; i < count; i++) {
        int j = below(i + 1), kept = values[i];
        values[i] = values[j];
        values[j] = kept;
    }
}

static void choose_round(int one_view)
{
    MPI_Datatype elements[] = {MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_LONG};
    now.element = elements[below(5)];
    now.external = below(3) == 0;
    MPI_Type_size(now.element, &now.size);
    now.file_size = now.external && now.element == MPI_LONG ? 4 : now.size;

    int displacement = below(2) * below(5000), used = 1 + below(MAX_SLOTS), owner = 0;
    now.tile = used + (below(6) ? 0 : below(700));
    memset(now.of, 0, sizeof now.of);
    for (int slot = 0; slot < used; slot++) {
        if (below(3) == 0)
            owner = below(one_view ? 2 : ranks + 1);
        if (owner < (one_view ? 1 : ranks))
            now.of[owner].slot[now.of[owner].slots++] = slot;
    }
    for (int rank = 0, next = below(20); rank < ranks; rank++) {
        struct access *a = &now.of[rank];
        if (one_view && rank)
            *a = now.of[0];
        a->displacement = displacement;
        a->item = 1 + below(MAX_ITEM);
        a->item_extent = 0;
        for (int i = 0, gaps = below(2); i < a->item; i++) {
            a->item_extent += gaps * below(3);
            a->member[i] = a->item_extent++;
        }
        if (below(3) == 0)
            shuffle(a->member, a->item);
        a->first = one_view ? next : (int) below(20);
        a->count = below(6) ? below(3 * a->slots + 1) : 0;
        next += a->count * a->item;
    }
}

static MPI_Datatype type_of(const int *places, int count, int extent, int element_size)
{
    MPI_Datatype type;
    MPI_Type_create_indexed_block(count, 1, places, now.element, &type);
    MPI_Datatype whole = resized(type, (MPI_Aint) extent * element_size);
    MPI_Type_free(&type);
    return whole;
}

static int byte_in_file(const struct access *a, int element)
{
    return a->displacement
           + (element / a->slots * now.tile + a->slot[element % a->slots]) * now.file_size;
}

static int byte_in_memory(const struct access *a, int element)
{
    return (element / a->item * a->item_extent + a->member[element % a->item]) * now.size;
}

/* Converts in either direction. Values are positive, and fit the file's size. */
static void copy_element(unsigned char *to, int to_size, const unsigned char *from)
{
    memset(to, 0, to_size);
    for (int i = 0; i < now.file_size; i++)
        to[i] = from[now.external ? now.file_size - 1 - i : i];
}

static void check_count(MPI_Status *status, int elements, const char *verb, int form)
{
    int found;
    MPI_Get_elements(status, now.element, &found);
    EXPECT(found == elements, "round %d: form %d %s %d elements, not %d", now.number, form, verb,
           found, elements);
}

/* Returns the new length of the file. */
static int check_write(MPI_File file, enum form form, MPI_Datatype type, int length)
{
    const struct access *mine = &now.of[me];
    for (const struct access *a = now.of; a < now.of + ranks; a++)
        for (int i = 0; i < a->count * a->item; i++) {
            unsigned char value[8] = {0};
            int at = byte_in_file(a, a->first + i);
            for (int byte = 0; byte < now.file_size; byte++)
                value[byte] = 1 + below(127);
            copy_element(model + at, now.file_size, value);
            if (a == mine)
                memcpy(memory + byte_in_memory(a, i), value, now.size);
            if (length < at + now.file_size)
                length = at + now.file_size;
        }
    MPI_Status status;
    int rc = transfer(file, WRITE, form, mine->first, memory, mine->count, type, &status);
    EXPECT(!rc, "round %d: writing by form %d gives error %d", now.number, form, rc);
    check_count(&status, mine->count * mine->item, "writes", form);
    EXPECT(file_holds("random", model, length), "round %d: form %d writes wrongly", now.number,
           form);
    return length;
}

static void check_read(MPI_File file, enum form form, MPI_Datatype type, int length)
{
    const struct access *a = &now.of[me];
    int present = 0, span = (a->count + 1) * a->item_extent * now.size;
    memset(memory, UNTOUCHED, span);
    memset(expected, UNTOUCHED, span);
    for (; present < a->count * a->item && byte_in_file(a, a->first + present) < length; present++)
        copy_element(expected + byte_in_memory(a, present), now.size,
                     model + byte_in_file(a, a->first + present));
    MPI_Status status;
    int rc = transfer(file, READ, form, a->first, memory, a->count, type, &status);
    EXPECT(!rc, "round %d: reading by form %d gives error %d", now.number, form, rc);
    check_count(&status, present, "reads", form);
    EXPECT(!memcmp(memory, expected, span), "round %d: form %d reads wrongly", now.number, form);
}

static void check_positions(MPI_File file, enum form form, int length)
{
    const struct access *a = &now.of[me];
    MPI_Offset found, end = 0;
    if (!a->slots)
        return;
    if (form < SHARED && form % 2 == 0) {
        MPI_File_get_position(file, &found);
        EXPECT(found == a->first + a->count * a->item, "round %d: wrong position", now.number);
    }
    MPI_File_get_byte_offset(file, a->first, &found);
    EXPECT(found == byte_in_file(a, a->first), "round %d: wrong byte offset", now.number);
    while (byte_in_file(a, end) < length)
        end++;
    MPI_File_seek(file, 1, MPI_SEEK_END);
    MPI_File_get_position(file, &found);
    EXPECT(found == end + 1, "round %d: the end is at %lld, not %lld", now.number, found - 1, end);
    if (form >= SHARED) {
        MPI_File_seek_shared(file, 1, MPI_SEEK_END);
        MPI_File_get_position_shared(file, &found);
        EXPECT(found == end + 1, "round %d: the shared end is at %lld", now.number, found - 1);
    }
}

static MPI_File open_with_hints(MPI_Comm comm)
{
    char buffer_size[16], aggregators[16];
    sprintf(buffer_size, "%d", below(2) ? 200 + (int) below(2000) : 1 << 20);
    sprintf(aggregators, "%d", 1 + (int) below(ranks));
    MPI_Info info = hint("cb_buffer_size", buffer_size);
    if (below(2))
        MPI_Info_set(info, "cb_nodes", aggregators);
    MPI_File file = open_file(comm, "random", MPI_MODE_RDWR | MPI_MODE_CREATE, info);
    MPI_Info_free(&info);
    MPI_File_set_atomicity(file, below(10) == 0);
    return file;
}

/* The blocking collectives have by far the most code. */
static enum form choose_form(int one_view)
{
    if (below(2))
        return one_view ? ORDERED : ALL + below(2);
    return one_view ? SHARED + below(FORMS - SHARED) : below(SHARED);
}

int main(int argc, char **argv)
{
    start();
    seed = atoi(argv[2]);
    MPI_Comm grid;
    int sides[2] = {0, 0};
    MPI_Dims_create(ranks, 2, sides);
    MPI_Cart_create(WORLD, 2, sides, (int[]) {0, 0}, 0, &grid);

    MPI_File file = MPI_FILE_NULL;
    for (now.number = 0; now.number < atoi(argv[1]); now.number++) {
        if (now.number % 4 == 0) {
            if (file != MPI_FILE_NULL)
                MPI_File_close(&file);
            file = open_with_hints(below(3) ? WORLD : grid);
        }
        int one_view = below(4) == 0;
        choose_round(one_view);
        const struct access *a = &now.of[me];
        MPI_Datatype view = type_of(a->slot, a->slots, now.tile, now.file_size);
        MPI_Datatype type = type_of(a->member, a->item, a->item_extent, now.size);
        int rc = MPI_File_set_view(file, a->displacement, now.element, view,
                                   now.external ? "external32" : "native", MPI_INFO_NULL);
        EXPECT(!rc, "round %d: the view gives error %d", now.number, rc);

        int length = below(2) * below(8000);
        memset(model, 0, sizeof model);
        memset(model, 1 + below(127), length);
        fill_file("random", model, length);
        enum form form = choose_form(one_view);
        length = check_write(file, form, type, length);
        check_positions(file, form, length);

        if (below(2) && length > a->displacement) {
            length = a->displacement + below(length - a->displacement) / 8 * 8;
            fill_file("random", model, length);
        }
        check_read(file, choose_form(one_view), type, length);
        MPI_Type_free(&view);
        MPI_Type_free(&type);
    }
    MPI_File_close(&file);
    return finish();
}
