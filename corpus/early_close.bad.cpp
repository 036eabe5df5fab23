// ranks: 2
// modes: scan trace
// A class owns a window, which can be closed before the object dies.
// The destructor frees the window again.
#include <mpi.h>

class Inbox {
public:
    explicit Inbox(MPI_Comm comm) { MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, comm, &value_, &win_); }
    Inbox(const Inbox&) = delete;
    ~Inbox() {
        MPI_Win_free(&win_);  // expect: invalid-window
    }

    int exchange(int value, int peer) {
        MPI_Win_fence(0, win_);
        MPI_Put(&value, 1, MPI_INT, peer, 0, 1, MPI_INT, win_);
        MPI_Win_fence(0, win_);
        return *value_;
    }

    void close() { MPI_Win_free(&win_); }

private:
    int* value_ = nullptr;
    MPI_Win win_ = MPI_WIN_NULL;
};

int main(int argc, char** argv) {
    int rank, size, received;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    {
        Inbox inbox(MPI_COMM_WORLD);
        received = inbox.exchange(rank, (rank + 1) % size);
        inbox.close();
    }
    MPI_Finalize();
    return received != (rank + size - 1) % size;
}
