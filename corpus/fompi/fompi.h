// A stand-in for the part of foMPI's API that the corpus uses. foMPI itself needs Cray hardware.
#ifndef FOMPI_STAND_IN_H
#define FOMPI_STAND_IN_H

#include <mpi.h>

typedef struct fompi_window *foMPI_Win;
typedef struct fompi_request *foMPI_Request;

int foMPI_Init(int *argc, char ***argv);
int foMPI_Finalize(void);

int foMPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, foMPI_Win *win);
int foMPI_Win_free(foMPI_Win *win);

int foMPI_Win_lock_all(int assertion, foMPI_Win win);
int foMPI_Win_unlock_all(foMPI_Win win);
int foMPI_Win_flush(int rank, foMPI_Win win);

int foMPI_Get(void *origin, int origin_count, MPI_Datatype origin_type, int target, MPI_Aint target_disp,
              int target_count, MPI_Datatype target_type, foMPI_Win win);
int foMPI_Put_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int target, MPI_Aint target_disp,
                     int target_count, MPI_Datatype target_type, foMPI_Win win, int tag);

int foMPI_Notify_init(foMPI_Win win, int source, int tag, int count, foMPI_Request *request);
int foMPI_Start(foMPI_Request *request);
int foMPI_Wait(foMPI_Request *request, MPI_Status *status);
int foMPI_Request_free(foMPI_Request *request);

#endif
