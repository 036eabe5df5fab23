/* A right program, which meets the limit that its argument names. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>

static MPI_Win win;
static int values[2];

static void put(int slot) { MPI_Put(&values[slot], 1, MPI_INT, 0, slot, 1, MPI_INT, win); }
static void *work(void *unused) { return put(0), NULL; }

int main(int argc, char **argv) {
    int rank, provided, *cells;
    pthread_t thread;
    MPI_Comm other;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(16, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (!strcmp(argv[1], "intercommunicator")) MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &other);
    MPI_Win_fence(0, win);
    if (rank == 1 && !strcmp(argv[1], "thread")) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    } else if (rank == 1 && !strcmp(argv[1], "depend")) {
#pragma omp parallel num_threads(2)
#pragma omp single
        for (int slot = 0; slot < 2; slot++) {
#pragma omp task depend(inout : values)
            put(slot);
        }
    } else if (rank == 1 && !strcmp(argv[1], "tasks")) {
#pragma omp parallel num_threads(2)
#pragma omp master
        for (int slot = 0; slot < 3; slot++) {
#pragma omp task
            MPI_Put(values, 1, MPI_INT, 0, slot, 1, MPI_INT, win);
        }
    } else if (rank == 1) {
        put(0);
    }
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
