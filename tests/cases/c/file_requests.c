/* File requests may be many, empty, freed while active, used by several threads at once, and
 * pending while another file is synchronised. */
#include "file_forms.h"
#include <pthread.h>

enum { INTS = 5000, THREADS = 4 };
static int values[INTS], spaced[2 * INTS];

static void check_sync_and_empty_type(MPI_File file)
{
    MPI_Request request;
    MPI_Datatype empty;
    MPI_File other = scratch_file("other", MPI_INFO_NULL);
    MPI_File_iwrite_at(file, 0, values, 1, MPI_INT, &request);
    EXPECT(!MPI_File_sync(other), "a request on another file stops a sync");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    for (enum form form = 0; form < FORMS; form++)
        for (enum direction direction = READ; direction <= WRITE; direction++)
            EXPECT(!transfer(other, direction, form, 0, values, 3, empty, MPI_STATUS_IGNORE),
                   "form %d fails with an empty type", form);
    MPI_File_close(&other);
}

static void *write_and_read_back(void *handle)
{
    enum { AT_ONCE = 50 };
    int back[INTS / 5];
    MPI_Request requests[AT_ONCE];
    MPI_File file = *(MPI_File *) handle;
    for (int first = 0; first < INTS / 5; first += AT_ONCE) {
        for (int i = first; i < first + AT_ONCE; i++)
            MPI_File_iwrite_at(file, 4 * i, values + i, 1, MPI_INT, requests + i - first);
        MPI_Waitall(AT_ONCE, requests, MPI_STATUSES_IGNORE);
    }
    MPI_File_read_at(file, 0, back, INTS / 5, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(!memcmp(back, values, sizeof back), "a thread loses data");
    return NULL;
}

static void check_threads(void)
{
    pthread_t threads[THREADS];
    MPI_File files[THREADS];
    for (int i = 0; i < THREADS; i++)
        files[i] = scratch_file((char[]) {'a' + i, 0}, MPI_INFO_NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(threads + i, NULL, write_and_read_back, files + i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_File_close(files + i);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    ranks = 1;
    for (int i = 0; i < INTS; i++)
        values[i] = spaced[2 * i] = i + 1;
    MPI_File file = open_file(WORLD, "spaced", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL);
    check_sync_and_empty_type(file);

    /* More pieces than are posted at once. */
    MPI_Request request;
    MPI_File_set_view(file, 0, MPI_INT, resized(MPI_INT, 8), "native", MPI_INFO_NULL);
    MPI_File_iwrite(file, values, INTS, MPI_INT, &request);
    MPI_Request_free(&request);
    MPI_File_close(&file);
    EXPECT(file_holds("spaced", spaced, sizeof spaced - 4), "a freed request loses data");

    check_threads();
    return finish();
}
