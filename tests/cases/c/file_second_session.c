/* Converted and nonblocking file access works in one session after another. */
#include "file_forms.h"

int main(void)
{
    for (int turn = 1; turn <= 3; turn++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        MPI_Request request;
        int back = 0;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://SELF", &group);
        MPI_Comm_create_from_group(group, "files", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_File file = open_file(comm, "again", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL);
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
        MPI_File_iwrite_at(file, 0, &turn, 1, MPI_INT, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, &back, 1, MPI_INT, MPI_STATUS_IGNORE);
        EXPECT(back == turn, "session %d reads %d", turn, back);
        MPI_File_close(&file);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    return wrong != 0;
}
