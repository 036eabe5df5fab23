/* Just enough of foMPI's interface, with its handle types and constants, over MPI. */
#include <mpi.h>
#include <stdlib.h>

int foMPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win **win) {
    *win = malloc(sizeof **win);
    return MPI_Win_allocate(size, unit, info, comm, base, *win);
}

int foMPI_Win_lock(int type, int rank, int assertion, MPI_Win *win) {
    return MPI_Win_lock(type == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0, *win);
}

int foMPI_Fetch_and_op(void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint place, int op, MPI_Win *win) {
    return MPI_Fetch_and_op(origin, result, type, rank, place, MPI_SUM, *win);
}

int foMPI_Win_unlock(int rank, MPI_Win *win) { return MPI_Win_unlock(rank, *win); }

int foMPI_Win_free(MPI_Win **win) {
    int error = MPI_Win_free(*win);
    free(*win);
    *win = NULL;
    return error;
}

/* A wrapper of the library's own, beneath which the tracer sees plain MPI. */
int barrier_of_library(void) { return MPI_Barrier(MPI_COMM_WORLD); }
