/* Threads work inside the main thread's epoch, and exchange messages in opposite orders. */
#include <mpi.h>
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 8 };
static int rank, values[THREADS];
static MPI_Win win;

static void *work(void *argument) {
    int *value = argument, index = value - values, echo;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        MPI_Rput(value, 1, MPI_INT, 1 - rank, index, 1, MPI_INT, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_flush(1 - rank, win);
    }
    int tag = rank ? index : THREADS - 1 - index;
    MPI_Sendrecv(value, 1, MPI_INT, 1 - rank, tag, &echo, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

int main(int argc, char **argv) {
    int provided, *base;
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_lock_all(0, win);
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, work, &values[index]);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return provided != MPI_THREAD_MULTIPLE;
}
