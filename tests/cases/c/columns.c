/* Collectives are right when some ranks see a matrix by its columns, whose copies interleave, and
 * others see plain numbers. */
#include "check.h"

enum { ROWS = 3, COLUMNS = 2, CELLS = ROWS * COLUMNS, MOST_RANKS = 16, LONG_ROWS = 100003 };

static MPI_Datatype column;

static MPI_Datatype column_type(int rows, int columns)
{
    MPI_Datatype vector, type;
    MPI_Type_vector(rows, 1, columns, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, sizeof(int), &type);
    MPI_Type_commit(&type);
    return type;
}

/* Where the `i`th number of a message lies in a matrix. */
static int cell(int i, int rows, int columns) { return i % rows * columns + i / rows; }

static void expect_gathered(int *all, int senders, const char *call)
{
    for (int i = 0; i < senders * CELLS; i++)
        EXPECT(all[i] == i, "%s: number %d is %d", call, i, all[i]);
}

/* `root` is as the calls take it, and `senders` is 0 on a rank that receives nothing. */
static void gather_and_scatter(MPI_Comm comm, int root, int senders, int sends)
{
    int rank, matrix[CELLS], back[CELLS] = {0}, all[MOST_RANKS * CELLS] = {0};
    MPI_Comm_rank(comm, &rank);
    for (int i = 0; i < CELLS; i++)
        matrix[cell(i, ROWS, COLUMNS)] = rank * CELLS + i;
    MPI_Allgather(matrix, COLUMNS, column, all, CELLS, MPI_INT, comm);
    expect_gathered(all, senders, "allgather");
    memset(all, 0, sizeof all);
    MPI_Gather(matrix, COLUMNS, column, all, CELLS, MPI_INT, root, comm);
    expect_gathered(all, senders, "gather");
    for (int i = 0; i < MOST_RANKS * CELLS; i++)
        all[i] = i;
    MPI_Scatter(all, CELLS, MPI_INT, back, COLUMNS, column, root, comm);
    EXPECT(!sends || !memcmp(back, matrix, sizeof back), "scatter");
}

static void broadcast(void)
{
    static int numbers[3 * LONG_ROWS];
    int by_columns = me % 2;
    for (int i = 0; i < 3 * LONG_ROWS && me == 0; i++)
        numbers[i] = i;
    if (by_columns)
        MPI_Bcast(numbers, 3, column_type(LONG_ROWS, 3), 0, WORLD);
    else
        MPI_Bcast(numbers, 3 * LONG_ROWS, MPI_INT, 0, WORLD);
    for (int i = 0; i < 3 * LONG_ROWS; i++)
        EXPECT(numbers[by_columns ? cell(i, LONG_ROWS, 3) : i] == i, "broadcast: number %d", i);
}

int main(void)
{
    start();
    MPI_Comm group, groups;
    column = column_type(ROWS, COLUMNS);
    for (int root = 0; root < 2; root++)
        gather_and_scatter(WORLD, root, me == root ? ranks : 0, 1);
    MPI_Comm_split(WORLD, me > 0, me, &group);
    MPI_Intercomm_create(group, 0, WORLD, !me, 0, &groups);
    gather_and_scatter(groups, me ? 0 : MPI_ROOT, me ? 0 : ranks - 1, me);
    broadcast();
    return finish();
}
