/* Making one collective call in its blocking, nonblocking or persistent form. */

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

static const char *const form_names[] = {"blocking", "nonblocking", "persistent"};
static enum form form;
static MPI_Request request = MPI_REQUEST_NULL;

/* A persistent request is made by the first call, and restarted until `end_calls`. */
#define COLLECTIVE(blocking, nonblocking, ...)                           \
    do {                                                                 \
        if (form == BLOCKING)                                            \
            MPI_##blocking(__VA_ARGS__);                                 \
        else if (form == NONBLOCKING)                                    \
            MPI_##nonblocking(__VA_ARGS__, &request);                    \
        else if (request == MPI_REQUEST_NULL)                            \
            MPI_##blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
        if (form == PERSISTENT)                                          \
            MPI_Start(&request);                                         \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                           \
    } while (0)

static inline void end_calls(void)
{
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
}
