/* With kinds.py, makes every kind of record. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

static int *exposed;
static MPI_Win win;

static void *fetch(void *unused) {
    MPI_Get(&exposed[12], 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    return NULL;
}

int main(int argc, char **argv) {
    int provided, *values = calloc(8, sizeof *values);
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &win);
    MPI_Win_lock_all(0, win);
    MPI_Win handle = win;
    for (int index = 0; index < 8; index++)
        MPI_Put(&values[index], 1, MPI_INT, 0, index % 7, 1, MPI_INT, handle); /* expect: window-race */
    MPI_Win_flush(0, win);
    free(values);

    pthread_create(&thread, NULL, fetch, NULL);
    exposed[12] = 1; /* expect: origin-race */
    pthread_join(thread, NULL);
    exposed[12] = 2;
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
