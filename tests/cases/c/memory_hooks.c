/* Open MPI's memory hooks, which UCX and libfabric share, must hear of memory that is given back,
 * and so must UCX, in every session. */
#include "check.h"
#include <sys/mman.h>

/* Weak, because mpicc does not name their libraries. */
typedef void hook_t(void *start, size_t length, void *data, _Bool from_allocator);
typedef struct { char *start; size_t length; } ucx_range_t;
typedef void ucx_hook_t(int event, ucx_range_t *range, void *data);
__attribute__((weak)) int opal_mem_hooks_register_release(hook_t *hook, void *data);
__attribute__((weak)) int opal_mem_hooks_unregister_release(hook_t *hook);
__attribute__((weak)) signed char ucm_set_event_handler(int, int priority, ucx_hook_t *, void *);
__attribute__((weak)) void ucm_unset_event_handler(int events, ucx_hook_t *hook, void *data);

enum { LENGTH = 64 << 20, UCX_UNMAPPED = 1 << 17, BY_OPEN_MPI = 1, BY_UCX = 2 };
static volatile uintptr_t watched;
static volatile int heard;

static void hear(void *start, size_t length, void *data, _Bool from_allocator)
{
    heard |= watched - (uintptr_t)start < length ? BY_OPEN_MPI : 0;
}

static void hear_in_ucx(int event, ucx_range_t *range, void *data)
{
    heard |= watched - (uintptr_t)range->start < range->length ? BY_UCX : 0;
}

int main(void)
{
    for (int turn = 0; turn < 2; turn++) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        opal_mem_hooks_register_release(hear, NULL);
        ucm_set_event_handler(UCX_UNMAPPED, 0, hear_in_ucx, NULL);
        for (int how = 0; how < 2; how++) {
            void *memory = how ? malloc(LENGTH)
                               : mmap(NULL, LENGTH, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            watched = (uintptr_t)memory, heard = 0;
            if (how)
                free(memory);
            else
                munmap(memory, LENGTH);
            EXPECT(heard == (BY_OPEN_MPI | BY_UCX), "in session %d, %s is heard by %d", turn,
                   how ? "free" : "munmap", heard);
        }
        ucm_unset_event_handler(UCX_UNMAPPED, hear_in_ucx, NULL);
        opal_mem_hooks_unregister_release(hear);
        MPI_Session_finalize(&session);
    }
    return wrong != 0;
}
