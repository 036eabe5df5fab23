/* The window is freed by a callback of MPI_Finalize, which is a proper end too. */
#include <mpi.h>
#include <pthread.h>

static int free_window(MPI_Comm comm, int key, void *win, void *state) { return MPI_Win_free(win); }

int main(void) {
    struct { pthread_mutex_t mutex; int guarded, bare; } *shared;
    int rank, unit, key;
    MPI_Aint bytes;
    MPI_Comm node;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Win_allocate_shared(rank ? 0 : sizeof *shared, 1, MPI_INFO_NULL, node, &shared, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &shared);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_window, &key, 0);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &win);
    if (rank == 0) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutex_init(&shared->mutex, &attributes);
    }
    MPI_Win_fence(0, win);
    shared->bare = rank; // expect: window-race
    MPI_Win_fence(0, win);
    for (int pass = 0; pass < 3; pass++) {
        pthread_mutex_lock(&shared->mutex);
        shared->guarded++;
        pthread_mutex_unlock(&shared->mutex);
    }
    MPI_Win_fence(0, win);
    return MPI_Finalize();
}
