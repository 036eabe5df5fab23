#include <mpi.h>

typedef struct window *foMPI_Win;
enum { foMPI_LOCK_SHARED = 1, foMPI_SUM = 0 };
int foMPI_Win_allocate(MPI_Aint, int, MPI_Info, MPI_Comm, void *, foMPI_Win *);
int foMPI_Win_lock(int, int, int, foMPI_Win);
int foMPI_Fetch_and_op(void *, void *, MPI_Datatype, int, MPI_Aint, int, foMPI_Win);
int foMPI_Win_unlock(int, foMPI_Win);
int foMPI_Win_free(foMPI_Win *);
int barrier_of_library(void);

int main(int argc, char **argv) {
    int *base, one = 1, old;
    foMPI_Win win;
    MPI_Init(&argc, &argv);
    foMPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    foMPI_Win_lock(foMPI_LOCK_SHARED, 0, 0, win);
    foMPI_Fetch_and_op(&one, &old, MPI_INT, 0, 0, foMPI_SUM, win);
    foMPI_Win_unlock(0, win);
    barrier_of_library(); /* mark: wrapped */
    foMPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
