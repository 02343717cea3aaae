/* Each PE writes its number into the next one's memory. */
#include <shmem.h>
#include <stdio.h>

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), count = shmem_n_pes();
    int *cell = shmem_malloc(sizeof *cell);
    shmem_int_p(cell, me, (me + 1) % count);
    shmem_barrier_all();
    printf("pe %d heard from %d\n", me, *cell);
    shmem_finalize();
    return 0;
}
