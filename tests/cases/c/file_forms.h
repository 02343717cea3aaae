/* Every way to read or write a file, behind one call. */
#include "check.h"
#include <fcntl.h>
#include <sys/stat.h>

enum form {
    PLAIN, AT, I_PLAIN, I_AT,
    ALL, AT_ALL, I_ALL, I_AT_ALL, SPLIT, SPLIT_AT,
    SHARED, I_SHARED, ORDERED, SPLIT_ORDERED,
    FORMS
};
enum direction { READ, WRITE };

static inline MPI_File open_file(MPI_Comm comm, const char *name, int mode, MPI_Info info)
{
    MPI_File file;
    int rc = MPI_File_open(comm, name, mode, info, &file);
    EXPECT(rc == MPI_SUCCESS, "opening %.60s gives error %d", name, rc);
    if (rc)
        MPI_Abort(WORLD, 1);
    return file;
}

static inline MPI_File scratch_file(const char *name, MPI_Info info)
{
    return open_file(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info);
}

static inline MPI_Info hint(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static inline MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Type_create_resized(type, 0, extent, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Puts bytes into a file without MPI, before any rank goes on. */
static inline void fill_file(const char *name, const void *bytes, size_t size)
{
    MPI_Barrier(WORLD);
    if (me == 0) {
        int fd = open(name, O_WRONLY | O_CREAT, 0600);
        EXPECT(write(fd, bytes, size) == (ssize_t) size && !ftruncate(fd, size), "cannot fill");
        close(fd);
    }
    MPI_Barrier(WORLD);
}

/* Whether a file has just these bytes, once all ranks have arrived. */
static inline int file_holds(const char *name, const void *bytes, size_t size)
{
    char *found = malloc(size + 1);
    MPI_Barrier(WORLD);
    int fd = open(name, O_RDONLY);
    int same = read(fd, found, size + 1) == (ssize_t) size && !memcmp(found, bytes, size);
    close(fd);
    free(found);
    MPI_Barrier(WORLD);
    return same;
}

#define EITHER(prefix, suffix, ...)                                       \
    (direction == WRITE ? MPI_File_##prefix##write##suffix(f, __VA_ARGS__) \
                        : MPI_File_##prefix##read##suffix(f, __VA_ARGS__))

/* All ranks call this. From SHARED on, they need one view, and ranges that follow one another. */
static inline int transfer(MPI_File f, enum direction direction, enum form form, MPI_Offset at,
                           void *buffer, int count, MPI_Datatype type, MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int rc = 0;
    if (form >= SHARED) {
        MPI_Bcast(&at, 1, MPI_OFFSET, 0, WORLD);
        MPI_File_seek_shared(f, at, MPI_SEEK_SET);
    } else if (form % 2 == 0) {
        MPI_File_seek(f, at, MPI_SEEK_SET);
    }
    switch (form) {
    case PLAIN: return EITHER(, , buffer, count, type, status);
    case AT: return EITHER(, _at, at, buffer, count, type, status);
    case ALL: return EITHER(, _all, buffer, count, type, status);
    case AT_ALL: return EITHER(, _at_all, at, buffer, count, type, status);
    case ORDERED: return EITHER(, _ordered, buffer, count, type, status);
    case I_PLAIN: rc = EITHER(i, , buffer, count, type, &request); break;
    case I_AT: rc = EITHER(i, _at, at, buffer, count, type, &request); break;
    case I_ALL: rc = EITHER(i, _all, buffer, count, type, &request); break;
    case I_AT_ALL: rc = EITHER(i, _at_all, at, buffer, count, type, &request); break;
    case SPLIT:
        rc = EITHER(, _all_begin, buffer, count, type);
        return rc ? rc : EITHER(, _all_end, buffer, status);
    case SPLIT_AT:
        rc = EITHER(, _at_all_begin, at, buffer, count, type);
        return rc ? rc : EITHER(, _at_all_end, buffer, status);
    case SPLIT_ORDERED:
        rc = EITHER(, _ordered_begin, buffer, count, type);
        return rc ? rc : EITHER(, _ordered_end, buffer, status);
    default:
        for (int turn = 0; turn < ranks; turn++) {
            if (turn == me)
                rc = form == SHARED ? EITHER(, _shared, buffer, count, type, status)
                                    : EITHER(i, _shared, buffer, count, type, &request);
            MPI_Barrier(WORLD);
        }
        if (form == SHARED)
            return rc;
    }
    return rc ? rc : MPI_Wait(&request, status);
}
