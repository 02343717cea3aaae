/* Shared by the cases: count wrong results, and exit 0 only if no rank saw one.
 * All cases are also linked into one binary, so everything but `main` is static. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int me, ranks, wrong;

#define EXPECT(ok, ...)                       \
    do {                                      \
        if (!(ok) && wrong++ < 6) {           \
            printf("WRONG on rank %d: ", me); \
            printf(__VA_ARGS__);              \
            puts("");                         \
            fflush(stdout);                   \
        }                                     \
    } while (0)

static inline void start(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &me);
    MPI_Comm_size(WORLD, &ranks);
}

static inline int finish(void)
{
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Finalize();
    return wrong != 0;
}

static inline int class_of(int code)
{
    MPI_Error_class(code, &code);
    return code;
}

/* The same sequence on every rank and machine. */
static uint64_t seed = 1;
static inline uint64_t below(uint64_t limit)
{
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 24) % limit;
}
