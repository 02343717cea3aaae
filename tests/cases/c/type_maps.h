/* Random derived datatypes, each with its type map worked out by plain arithmetic.
 * The `shape` sequence decides a type's signature, and `below` where its elements lie. So one
 * shape laid out twice gives two types that match. */

#define LENGTH(array) ((int) (sizeof(array) / sizeof *(array)))

enum { MOST_BLOCKS = 40, MOST_ELEMENTS = 3000 };

struct element {
    MPI_Aint at;
    int size;
    int word; /* The unit in which external32 orders bytes; 0 if it changes more than order. */
};

struct map {
    MPI_Datatype type;
    MPI_Aint extent, size, first, end; /* `first` and `end` bound the data. */
    int length;
    struct element *elements;
    char name[600];
};

static uint64_t shape;
static int only_basic; /* An index, or -1 for a mixture. */

static int shape_below(int limit)
{
    shape = shape * 6364136223846793005u + 1442695040888963407u;
    return (shape >> 24) % limit;
}

static int between(int least, int most) { return least + (int) below(most - least + 1); }

static void add_element(struct map *map, struct element element)
{
    MPI_Aint end = element.at + element.size;
    if (map->length % 64 == 0)
        map->elements = realloc(map->elements, (map->length + 64) * sizeof element);
    if (map->length == 0 || element.at < map->first)
        map->first = element.at;
    if (map->length == 0 || end > map->end)
        map->end = end;
    map->elements[map->length++] = element;
    map->size += element.size;
}

static void add_block(struct map *map, const struct map *part, int copies, MPI_Aint at)
{
    for (int copy = 0; copy < copies; copy++)
        for (int i = 0; i < part->length; i++) {
            struct element element = part->elements[i];
            element.at += at + copy * part->extent;
            add_element(map, element);
        }
}

#define DESCRIBE(map, ...) \
    snprintf(strchr((map)->name, 0), sizeof(map)->name - strlen((map)->name), __VA_ARGS__)

static void free_map(struct map *map)
{
    int unused, combiner;
    MPI_Type_get_envelope(map->type, &unused, &unused, &unused, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&map->type);
    free(map->elements);
}

/* How much padding ends a type is the library's choice, so the extent is asked for. */
static struct map measured(struct map map)
{
    MPI_Aint lb, first, span;
    int size;
    MPI_Type_get_extent(map.type, &lb, &map.extent);
    MPI_Type_get_true_extent(map.type, &first, &span);
    MPI_Type_size(map.type, &size);
    EXPECT(size == map.size, "size %d, not %ld: %s", size, map.size, map.name);
    EXPECT(first == map.first && span == map.end - map.first, "data at %ld+%ld, not %ld+%ld: %s",
           first, span, map.first, map.end - map.first, map.name);
    return map;
}

static struct map around(struct map map, struct map *part)
{
    DESCRIBE(&map, " of %s", part->name);
    free_map(part);
    return measured(map);
}

enum { SINGLE_BASICS = 10, BASICS = 13 };

static struct map basic_map(int index)
{
    const struct {
        MPI_Datatype type;
        int size, word, int_at;
    } basics[BASICS] = {
        {MPI_CHAR, 1, 1},
        {MPI_SHORT, 2, 2},
        {MPI_INT, 4, 4},
        {MPI_UINT64_T, 8, 8},
        {MPI_FLOAT, 4, 4},
        {MPI_DOUBLE, 8, 8},
        {MPI_C_FLOAT_COMPLEX, 8, 4},
        {MPI_C_DOUBLE_COMPLEX, 16, 8},
        {MPI_LONG_DOUBLE, sizeof(long double), 0},
        {MPI_C_LONG_DOUBLE_COMPLEX, 2 * sizeof(long double), 0},
        {MPI_SHORT_INT, 2, 2, 4},
        {MPI_DOUBLE_INT, 8, 8, 8},
        {MPI_2INT, 4, 4, 4},
    };
    struct map map = {basics[index].type};
    int unused;
    add_element(&map, (struct element){0, basics[index].size, basics[index].word});
    if (basics[index].int_at)
        add_element(&map, (struct element){basics[index].int_at, 4, 4});
    MPI_Type_get_name(map.type, map.name, &unused);
    return measured(map);
}

static struct map resized_map(struct map part, MPI_Aint lb, MPI_Aint extent)
{
    struct map map = {0};
    MPI_Type_create_resized(part.type, lb, extent, &map.type);
    add_block(&map, &part, 1, 0);
    DESCRIBE(&map, "resized(%ld %ld)", lb, extent);
    map = around(map, &part);
    EXPECT(map.extent == extent, "extent %ld: %s", map.extent, map.name);
    return map;
}

static int gap(void) { return below(2) ? 0 : below(2) ? between(1, 3) * 4 : between(1, 19); }

static int factor_of(int n)
{
    int factor = between(1, n ? n : 3);
    while (n % factor)
        factor--;
    return factor;
}

/* Lays blocks of these widths one after another, in order or shuffled, mostly with gaps. */
static void place(int blocks, const MPI_Aint *widths, MPI_Aint *at)
{
    int order[MOST_BLOCKS], shuffled = below(3) == 0, even = below(3) ? -1 : gap();
    int overlapping = below(12) == 0; /* Allowed for a sender only. */
    MPI_Aint next = below(2) ? 0 : between(-24, 24);
    for (int i = 0; i < blocks; i++) {
        int other = shuffled ? (int) below(i + 1) : i;
        order[i] = i, order[i] = order[other], order[other] = i;
    }
    for (int i = 0; i < blocks; i++) {
        at[order[i]] = next;
        next += overlapping ? between(0, 2) * 4 : widths[order[i]] + (even < 0 ? gap() : even);
    }
}

static struct map vector_map(struct map part, int copies)
{
    struct map map = {0};
    int length = factor_of(copies), blocks = copies / length, sign = below(4) ? 1 : -1;
    MPI_Aint stride;
    if (below(2)) {
        int step = sign * (below(8) ? length + between(0, 2) : between(0, length));
        MPI_Type_vector(blocks, length, step, part.type, &map.type);
        stride = step * part.extent;
    } else {
        stride = sign * (length * part.extent + gap());
        MPI_Type_create_hvector(blocks, length, stride, part.type, &map.type);
    }
    for (int i = 0; i < blocks; i++)
        add_block(&map, &part, length, i * stride);
    DESCRIBE(&map, "vector(%dx%d by %ld)", blocks, length, stride);
    return around(map, &part);
}

static struct map indexed_map(struct map part, int copies)
{
    struct map map = {0};
    int equal = below(2), in_bytes = below(2), length = factor_of(copies);
    int blocks = equal ? copies / length : between(1, 5), lengths[MOST_BLOCKS], index[MOST_BLOCKS];
    MPI_Aint widths[MOST_BLOCKS] = {0}, at[MOST_BLOCKS];
    for (int i = 0, left = copies; i < blocks; left -= lengths[i++]) {
        lengths[i] = equal ? length : i == blocks - 1 ? left : between(0, left);
        widths[i] = lengths[i] * (in_bytes ? labs(part.extent) : 1);
    }
    place(blocks, widths, at);
    DESCRIBE(&map, "indexed(");
    for (int i = 0; i < blocks; i++) {
        index[i] = at[i];
        at[i] *= in_bytes ? 1 : part.extent;
        add_block(&map, &part, lengths[i], at[i]);
        DESCRIBE(&map, "%d@%ld ", lengths[i], at[i]);
    }
    DESCRIBE(&map, ")");
    if (equal && in_bytes)
        MPI_Type_create_hindexed_block(blocks, length, at, part.type, &map.type);
    else if (equal)
        MPI_Type_create_indexed_block(blocks, length, index, part.type, &map.type);
    else if (in_bytes)
        MPI_Type_create_hindexed(blocks, lengths, at, part.type, &map.type);
    else
        MPI_Type_indexed(blocks, lengths, index, part.type, &map.type);
    return around(map, &part);
}

/* Adds the cells of an array whose every coordinate is among the `chosen` bits. */
static struct map array_map(struct map map, struct map *part, int dims, const int *sizes,
                            const uint64_t *chosen, int order)
{
    MPI_Aint cells = 1, part_extent = part->extent;
    for (int d = 0; d < dims; d++) {
        cells *= sizes[d];
        DESCRIBE(&map, " %d:%#llx", sizes[d], (unsigned long long) chosen[d]);
    }
    for (MPI_Aint cell = 0; cell < cells; cell++) {
        int inside = 1;
        for (MPI_Aint i = 0, rest = cell; i < dims; i++) {
            int d = order == MPI_ORDER_C ? dims - 1 - i : i;
            inside &= chosen[d] >> rest % sizes[d] & 1;
            rest /= sizes[d];
        }
        add_block(&map, part, inside, cell * part_extent);
    }
    map = around(map, part);
    EXPECT(map.extent == cells * part_extent, "extent %ld: %s", map.extent, map.name);
    return map;
}

static struct map subarray_map(struct map part, int copies)
{
    struct map map = {.name = "subarray"};
    int dims = between(1, 3), order = below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[3], subsizes[3], starts[3];
    uint64_t chosen[3];
    for (int d = 0; d < dims; copies /= subsizes[d++]) {
        subsizes[d] = d == dims - 1 ? copies : factor_of(copies);
        starts[d] = below(2);
        sizes[d] = starts[d] + subsizes[d] + below(2);
        chosen[d] = (((uint64_t) 1 << subsizes[d]) - 1) << starts[d];
    }
    MPI_Type_create_subarray(dims, sizes, subsizes, starts, order, part.type, &map.type);
    return array_map(map, &part, dims, sizes, chosen, order);
}

static struct map darray_map(struct map part)
{
    struct map map = {.name = "darray"};
    if (part.size == 0) /* Open MPI refuses that. */
        return part;
    int dims = 1 + shape_below(3), order = below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[3], ways[3], arguments[3], grid[3], processes = 1, rank = 0;
    uint64_t chosen[3] = {0};
    for (int d = 0; d < dims; d++) {
        int way = shape_below(3), by_default = shape_below(2);
        ways[d] = (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}[way];
        sizes[d] = 1 + shape_below(dims == 3 ? 4 : 8);
        grid[d] = way ? 1 + shape_below(3) : 1;
        int place = shape_below(grid[d]), block = way == 2 ? 1 : (sizes[d] - 1) / grid[d] + 1;
        block += by_default ? 0 : shape_below(3);
        arguments[d] = by_default || !way ? MPI_DISTRIBUTE_DFLT_DARG : block;
        for (int i = 0; i < sizes[d]; i++)
            chosen[d] |= (uint64_t) (i / block % grid[d] == place) << i;
        processes *= grid[d];
        rank = rank * grid[d] + place;
    }
    MPI_Type_create_darray(processes, rank, dims, sizes, ways, arguments, grid, order, part.type,
                           &map.type);
    return array_map(map, &part, dims, sizes, chosen, order);
}

static struct map random_map(int depth);

static struct map struct_map(int depth)
{
    struct map map = {.name = "struct("}, parts[4];
    int blocks = 1 + shape_below(4), lengths[4];
    MPI_Aint widths[4] = {0}, at[4];
    MPI_Datatype types[4];
    for (int i = 0; i < blocks; i++) {
        parts[i] = random_map(shape_below(depth));
        types[i] = parts[i].type;
        lengths[i] = shape_below(2) ? 1 : shape_below(4);
        widths[i] = (lengths[i] - 1) * labs(parts[i].extent) + parts[i].end - parts[i].first;
        widths[i] *= lengths[i] > 0;
    }
    place(blocks, widths, at);
    for (int i = 0; i < blocks; i++) {
        at[i] -= parts[i].first;
        add_block(&map, parts + i, lengths[i], at[i]);
        DESCRIBE(&map, "%d@%ld %s; ", lengths[i], at[i], parts[i].name);
    }
    DESCRIBE(&map, ")");
    MPI_Type_create_struct(blocks, lengths, at, types, &map.type);
    for (int i = 0; i < blocks; i++)
        free_map(parts + i);
    return measured(map);
}

static struct map repeated_map(struct map part)
{
    int copies = shape_below(4) ? 1 + shape_below(8) : shape_below(MOST_BLOCKS), way = below(6);
    if (copies * part.length > MOST_ELEMENTS)
        copies = 1;
    if (way < 2)
        return vector_map(part, copies);
    if (way < 4)
        return indexed_map(part, copies);
    if (way == 4 && copies)
        return subarray_map(part, copies);
    struct map map = {0};
    if (copies == 1)
        MPI_Type_dup(part.type, &map.type);
    else
        MPI_Type_contiguous(copies, part.type, &map.type);
    add_block(&map, &part, copies, 0);
    DESCRIBE(&map, "contiguous(%d)", copies);
    return around(map, &part);
}

static struct map random_map(int depth)
{
    struct map map;
    int kind = shape_below(10);
    if (depth == 0)
        map = basic_map(only_basic < 0 ? shape_below(BASICS) : only_basic);
    else if (kind < 3)
        map = struct_map(depth);
    else if (kind == 3 && depth < 3)
        map = darray_map(random_map(depth - 1));
    else
        map = repeated_map(random_map(depth - 1));
    if (below(10) == 0 && map.length > 1) /* Copies interleave, as a matrix's columns do. */
        return resized_map(map, 0, map.elements[0].size);
    if (below(5) == 0) {
        MPI_Aint lb = below(2) ? map.first : between(-9, 9), extent = map.end - map.first + gap();
        return resized_map(map, lb, below(5) ? extent : -extent);
    }
    /* A part's own bounds can leave the whole with an extent too small for its data. */
    if (labs(map.extent) < map.end - map.first && below(4))
        return resized_map(map, map.first, map.end - map.first);
    return map;
}
