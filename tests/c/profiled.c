/* Sums the ranks, and counts the call through MPI's profiling interface. */
#include <mpi.h>
#include <stdio.h>

static int intercepted;

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    intercepted++;
    return PMPI_Allreduce(in, out, count, type, op, comm);
}

int main(void)
{
    int rank, sum;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d: sum %d, intercepted %d\n", rank, sum, intercepted);
    return MPI_Finalize();
}
