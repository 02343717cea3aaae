/* Any legal name can be opened. Each handle has a shared pointer of its own, and the files that
 * serve it neither stay behind nor replace the user's. */
#include "file_forms.h"
#include <dirent.h>
#include <limits.h>

static int entries_in(const char *directory)
{
    int count = -2;
    MPI_Barrier(WORLD);
    DIR *listing = opendir(directory);
    while (readdir(listing))
        count++;
    closedir(listing);
    MPI_Barrier(WORLD);
    return count;
}

static void append_ranks(MPI_File file)
{
    char digit = '0' + me;
    EXPECT(!MPI_File_write_ordered(file, &digit, 1, MPI_CHAR, MPI_STATUS_IGNORE), "cannot write");
}

static void check_name(const char *directory, int length)
{
    char path[PATH_MAX];
    sprintf(path, "%s/%0*d", directory, length, 0);
    int before = entries_in(directory);
    MPI_File file = scratch_file(path, MPI_INFO_NULL);
    append_ranks(file);
    EXPECT(file_holds(path, "01234567", ranks), "a path of %zu has wrong data", strlen(path));
    int here = open(".", O_RDONLY);
    EXPECT(!chdir("/") && !MPI_File_close(&file) && !fchdir(here), "cannot close from elsewhere");
    close(here);
    EXPECT(entries_in(directory) == before, "a path of %zu leaves files", strlen(path));
}

static void check_long_names(const char *start)
{
    char directory[PATH_MAX];
    strcpy(directory, start);
    mkdir(directory, 0700);
    check_name(directory, NAME_MAX);
    for (int left; (left = PATH_MAX - 4 - (int) strlen(directory)) > 0;) {
        sprintf(directory + strlen(directory), "/%0*d", left > 201 ? 100 : left, 1);
        mkdir(directory, 0700);
    }
    check_name(directory, 1);
}

static void check_namesakes(void)
{
    const char *neighbours[] = {"a/out.locktest.0", "a/out.data.0", "a/out.metadata.1"};
    mkdir("a", 0700);
    mkdir("b", 0700);
    for (int i = 0; i < 3; i++)
        fill_file(neighbours[i], "mine", 4);
    MPI_File a = scratch_file("a/out", MPI_INFO_NULL), b = scratch_file("b/out", MPI_INFO_NULL);
    MPI_File again = open_file(WORLD, "a/out", MPI_MODE_RDWR, MPI_INFO_NULL);
    append_ranks(a);
    append_ranks(b);
    append_ranks(again);
    EXPECT(file_holds("a/out", "01234567", ranks), "two handles share a pointer");
    EXPECT(file_holds("b/out", "01234567", ranks), "two files share a pointer");
    MPI_File_close(&again);
    MPI_File_close(&a);
    MPI_File_close(&b);
    for (int i = 0; i < 3; i++)
        EXPECT(file_holds(neighbours[i], "mine", 4), "%s is lost", neighbours[i]);
    EXPECT(entries_in("a") == 3 && entries_in("b") == 0, "files stay behind");
}

static void check_read_only_directory(void)
{
    char got = 0;
    mkdir("closed", 0700);
    fill_file("closed/in", "01234567", 8);
    chmod("closed", 0500);
    MPI_File file = open_file(WORLD, "closed/in", MPI_MODE_RDONLY, MPI_INFO_NULL);
    MPI_File_read_at_all(file, me, &got, 1, MPI_CHAR, MPI_STATUS_IGNORE);
    EXPECT(got == '0' + me && !MPI_File_close(&file), "cannot read in a read-only directory");
    chmod("closed", 0700);
}

int main(void)
{
    start();
    char absolute[PATH_MAX];
    check_namesakes();
    check_read_only_directory();
    check_long_names(strcat(getcwd(absolute, PATH_MAX - 16), "/absolute"));
    check_long_names("relative");
    return finish();
}
