/* external32 converts records of mixed types at any length, has converted a read when it completes,
 * and measures types as they are in the file. */
#include "file_forms.h"

struct record {
    double weight;
    char tag;
};
enum { RECORDS = 250000 };
static struct record written[RECORDS], back[RECORDS];

static MPI_Datatype record_type(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]) {1, 1}, (MPI_Aint[]) {0, 8},
                           (MPI_Datatype[]) {MPI_DOUBLE, MPI_CHAR}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void check_back(int count, const char *how)
{
    for (int i = 0; i < RECORDS; i++)
        EXPECT(back[i].weight == (i < count ? written[i].weight : 0)
                   && back[i].tag == (i < count ? written[i].tag : 0),
               "record %d is wrong after %s", i, how);
    memset(back, 0, sizeof back);
}

static void check_extents(MPI_File file)
{
    MPI_Datatype vector, block;
    MPI_Aint extent;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &vector);
    MPI_Type_create_subarray(2, (int[]) {3, 4}, (int[]) {1, 2}, (int[]) {1, 1}, MPI_ORDER_C, vector,
                             &block);
    MPI_Type_commit(&block);
    MPI_File_get_type_extent(file, MPI_LONG, &extent);
    EXPECT(extent == 4, "a long takes %ld bytes", extent);
    MPI_File_get_type_extent(file, block, &extent);
    EXPECT(extent == 12 * 5 * 4, "the block takes %ld bytes", extent);
}

int main(void)
{
    start();
    for (int i = 0; i < RECORDS; i++)
        written[i] = (struct record) {i + 0.1, 'a' + i % 26};
    MPI_Datatype type = record_type(), freed_early = record_type();
    MPI_File file = scratch_file("records", MPI_INFO_NULL);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
    check_extents(file);

    MPI_File_write_at(file, 0, written, RECORDS, type, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, back, RECORDS, type, MPI_STATUS_IGNORE);
    check_back(RECORDS, "a read");

    MPI_Request request;
    MPI_File_iread_at(file, 0, back, RECORDS, freed_early, &request);
    MPI_Type_free(&freed_early);
    for (int done = 0; !done;)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    check_back(RECORDS, "MPI_Request_get_status");
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_File_set_size(file, 9 * (RECORDS / 2) + 5);
    MPI_File_read_at(file, 0, back, RECORDS, type, MPI_STATUS_IGNORE);
    check_back(RECORDS / 2, "a read that ends inside an element");
    MPI_File_close(&file);
    return finish();
}
