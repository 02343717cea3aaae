/* Threads must be able to share a partitioned request, while each also restarts persistent and
 * buffered sends of its own. With an argument, they do so in a session. */
#include "check.h"
#include <pthread.h>

enum { THREADS = 4, COUNT = 5000, TURNS = 20 };
static int out[THREADS][COUNT], in[THREADS][COUNT], to, from, turn, bad[THREADS];
static char space[4 * THREADS * (sizeof out[0] + MPI_BSEND_OVERHEAD)];
static MPI_Request shared[2];
static MPI_Comm comm;

static void *work(void *argument)
{
    int id = (int)(intptr_t)argument, copy[COUNT];
    MPI_Request own[2];
    for (int i = 0; i < COUNT; i++)
        out[id][i] = turn + id + i;
    MPI_Pready(id, shared[0]);
    (turn % 2 ? MPI_Send_init : MPI_Bsend_init)(out[id], COUNT, MPI_INT, to, id, comm, own);
    MPI_Recv_init(copy, COUNT, MPI_INT, from, id, comm, own + 1);
    MPI_Startall(2, own);
    MPI_Waitall(2, own, MPI_STATUSES_IGNORE);
    MPI_Request_free(own), MPI_Request_free(own + 1);
    for (int i = 0; i < 20; i++) {
        int echo;
        MPI_Request send;
        MPI_Isend(&i, 1, MPI_INT, to, id, comm, &send);
        MPI_Recv(&echo, 1, MPI_INT, from, id, comm, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        bad[id] += echo != i;
    }
    for (int arrived = 0; !arrived;)
        MPI_Parrived(shared[1], id, &arrived);
    bad[id] += memcmp(in[id], out[id], sizeof copy) || memcmp(copy, out[id], sizeof copy);
    return NULL;
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    MPI_Group all;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&all), MPI_Info_free(&info);
    return session;
}

int main(int argc, char **argv)
{
    int level, size;
    void *detached;
    pthread_t threads[THREADS];
    MPI_Session session = MPI_SESSION_NULL;
    if (argc > 1)
        session = open_session();
    else
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level), MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &ranks);
    to = (me + 1) % ranks, from = (me + ranks - 1) % ranks;
    MPI_Buffer_attach(space, sizeof space);
    MPI_Psend_init(out, THREADS, COUNT, MPI_INT, to, 0, comm, MPI_INFO_NULL, shared);
    MPI_Precv_init(in, THREADS, COUNT, MPI_INT, from, 0, comm, MPI_INFO_NULL, shared + 1);
    for (turn = 0; turn < TURNS; turn++) {
        MPI_Startall(2, shared);
        for (intptr_t id = 0; id < THREADS; id++)
            pthread_create(threads + id, NULL, work, (void *)id);
        for (int id = 0; id < THREADS; id++)
            pthread_join(threads[id], NULL);
        MPI_Waitall(2, shared, MPI_STATUSES_IGNORE);
    }
    for (int id = 0; id < THREADS; id++)
        EXPECT(!bad[id], "thread %d got wrong data %d times", id, bad[id]);
    MPI_Request_free(shared), MPI_Request_free(shared + 1);
    MPI_Buffer_detach(&detached, &size);
    MPI_Comm_free(&comm);
    argc > 1 ? MPI_Session_finalize(&session) : MPI_Finalize();
    return wrong != 0;
}
