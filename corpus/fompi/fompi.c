// The stand-in, on top of MPI. A notification is an empty message that follows a flush.
// Build it as a shared library: the tracer sees only calls that pass between binaries.
#include "fompi.h"

#include <stdlib.h>

struct fompi_window {
    MPI_Win data;
    MPI_Comm notifications;
};

struct fompi_request {
    MPI_Comm notifications;
    int source, tag, count;
    int awaited;
};

int foMPI_Init(int *argc, char ***argv) { return MPI_Init(argc, argv); }

int foMPI_Finalize(void) { return MPI_Finalize(); }

int foMPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, foMPI_Win *win)
{
    *win = malloc(sizeof **win);
    MPI_Comm_dup(comm, &(*win)->notifications);
    return MPI_Win_allocate(size, disp_unit, info, comm, baseptr, &(*win)->data);
}

int foMPI_Win_free(foMPI_Win *win)
{
    int error = MPI_Win_free(&(*win)->data);

    MPI_Comm_free(&(*win)->notifications);
    free(*win);
    *win = NULL;
    return error;
}

int foMPI_Win_lock_all(int assertion, foMPI_Win win)
{
    (void)assertion; // only a hint, and foMPI's bits are not every MPI's
    return MPI_Win_lock_all(0, win->data);
}

int foMPI_Win_unlock_all(foMPI_Win win) { return MPI_Win_unlock_all(win->data); }

int foMPI_Win_flush(int rank, foMPI_Win win) { return MPI_Win_flush(rank, win->data); }

int foMPI_Get(void *origin, int origin_count, MPI_Datatype origin_type, int target, MPI_Aint target_disp,
              int target_count, MPI_Datatype target_type, foMPI_Win win)
{
    return MPI_Get(origin, origin_count, origin_type, target, target_disp, target_count, target_type, win->data);
}

int foMPI_Put_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int target, MPI_Aint target_disp,
                     int target_count, MPI_Datatype target_type, foMPI_Win win, int tag)
{
    MPI_Put(origin, origin_count, origin_type, target, target_disp, target_count, target_type, win->data);
    MPI_Win_flush(target, win->data);
    return MPI_Send(NULL, 0, MPI_BYTE, target, tag, win->notifications);
}

int foMPI_Notify_init(foMPI_Win win, int source, int tag, int count, foMPI_Request *request)
{
    *request = malloc(sizeof **request);
    **request = (struct fompi_request){win->notifications, source, tag, count, 0};
    return MPI_SUCCESS;
}

int foMPI_Start(foMPI_Request *request)
{
    (*request)->awaited = (*request)->count;
    return MPI_SUCCESS;
}

int foMPI_Wait(foMPI_Request *request, MPI_Status *status)
{
    for (foMPI_Request it = *request; it->awaited > 0; it->awaited--)
        MPI_Recv(NULL, 0, MPI_BYTE, it->source, it->tag, it->notifications, status);
    return MPI_SUCCESS;
}

int foMPI_Request_free(foMPI_Request *request)
{
    free(*request);
    *request = NULL;
    return MPI_SUCCESS;
}
