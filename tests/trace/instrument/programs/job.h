/* One rank and its own window: Gets read the first half, and Puts write the second. Each use of a macro is a site. */
#include <mpi.h>

static MPI_Win win;
static int *exposed;

#define START_GET(buffer, count) MPI_Get(buffer, count, MPI_INT, 0, 0, count, MPI_INT, win)
#define START_PUT(buffer, count) MPI_Put(buffer, count, MPI_INT, 0, 64, count, MPI_INT, win)
#define FINISH() MPI_Win_flush(0, win)
#define GET(buffer) (START_GET(buffer, 1), FINISH())

static void begin_job(void) {
    int provided;
    MPI_Init_thread(0, 0, MPI_THREAD_MULTIPLE, &provided);
    MPI_Win_allocate(128 * sizeof *exposed, sizeof *exposed, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &win);
    for (int index = 0; index < 64; index++) exposed[index] = 0;
    MPI_Win_lock_all(0, win);
}

static void end_job(void) {
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
}
