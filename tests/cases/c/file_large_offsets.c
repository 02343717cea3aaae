/* Offsets and pointers are right beyond 2 and 4 GiB. The file is sparse. */
#include "file_forms.h"
#include <sys/mman.h>

#define GIB (1LL << 30)

static MPI_Datatype doubles(MPI_Offset bytes)
{
    MPI_Datatype type;
    MPI_Type_contiguous(bytes / 8, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

/* The view repeats a piece of 5 GiB and a hole of 1 GiB. */
static void check_place(MPI_File file, MPI_Offset at)
{
    MPI_Offset found, mine = at + me, byte = 64 + 8 * mine + 8 * mine / (5 * GIB) * GIB;
    MPI_File_get_byte_offset(file, mine, &found);
    EXPECT(found == byte, "element %lld is at byte %lld, not %lld", mine, found, byte);

    for (enum form form = 0; form < FORMS; form++) {
        double value = mine + form, stored = 0, back = 0;
        transfer(file, WRITE, form, mine, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
        transfer(file, READ, form, mine, &back, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
        int fd = open("sparse", O_RDONLY);
        EXPECT(pread(fd, &stored, 8, byte) == 8 && stored == value && back == value,
               "form %d misses byte %lld", form, byte);
        close(fd);
    }

    MPI_Barrier(WORLD);
    MPI_File_seek(file, -at, MPI_SEEK_END);
    MPI_File_seek(file, at, MPI_SEEK_CUR);
    MPI_File_get_position(file, &found);
    EXPECT(found == at + ranks, "the end is at %lld, not %lld", found, at + ranks);
    MPI_File_seek_shared(file, -at, MPI_SEEK_END);
    MPI_File_seek_shared(file, at, MPI_SEEK_CUR);
    MPI_File_get_position_shared(file, &found);
    EXPECT(found == at + ranks, "the shared end is at %lld, not %lld", found, at + ranks);
}

/* Reading an empty file moves the pointer, at no cost. */
static void check_long_steps(MPI_File file)
{
    void *untouched = mmap(NULL, 3 * GIB, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    MPI_Datatype step = doubles(3 * GIB);
    for (enum form form = SHARED; form < FORMS; form++) {
        MPI_Offset found;
        transfer(file, READ, form, 0, untouched, 1, step, MPI_STATUS_IGNORE);
        MPI_File_get_position_shared(file, &found);
        EXPECT(found == 3 * GIB * ranks, "form %d moves the pointer to %lld", form, found);
    }
}

int main(void)
{
    start();
    MPI_File file = scratch_file("sparse", MPI_INFO_NULL);
    check_long_steps(file);
    MPI_File_set_view(file, 64, MPI_DOUBLE, resized(doubles(5 * GIB), 6 * GIB), "native",
                      MPI_INFO_NULL);
    MPI_Offset places[] = {2 * GIB / 8 - 1, 4 * GIB / 8 - 1, 5 * GIB / 8 - 1, 9 * GIB / 8, 5 * GIB};
    for (int i = 0; i < 5; i++)
        check_place(file, places[i]);
    MPI_Offset size;
    MPI_File_seek(file, GIB << 26, MPI_SEEK_SET);
    EXPECT(!MPI_File_get_size(file, &size), "a distant pointer hides the size");
    MPI_File_close(&file);
    return finish();
}
