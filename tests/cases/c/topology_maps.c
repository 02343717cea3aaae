/* A rank that a grid or graph has no place for is mapped to MPI_UNDEFINED. */
#include "check.h"

int main(void)
{
    start();
    int in_grid, in_graph, want = me ? MPI_UNDEFINED : 0;
    MPI_Cart_map(WORLD, 1, (int[]){1}, (int[]){0}, &in_grid);
    MPI_Graph_map(WORLD, 1, (int[]){0}, (int[]){0}, &in_graph);
    EXPECT(in_grid == want && in_graph == want, "mapped to %d and %d", in_grid, in_graph);
    MPI_Cart_map(WORLD, 2, (int[]){2, 0}, (int[]){0, 0}, &in_grid);
    EXPECT(in_grid == MPI_UNDEFINED, "mapped to %d in an empty grid", in_grid);
    return finish();
}
