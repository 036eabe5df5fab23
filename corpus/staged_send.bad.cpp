// ranks: 2
// modes: scan trace
// A helper stages values in a vector and puts them on the next rank.
// The vector is local to the helper, so it is gone before the fence completes the put.
#include <mpi.h>

#include <vector>

constexpr int kLength = 8;

static void send_squares(int target, MPI_Win win) {
    std::vector<int> staged(kLength);
    for (int i = 0; i < kLength; ++i) staged[i] = i * i;
    MPI_Put(staged.data(), kLength, MPI_INT, target, 0, kLength, MPI_INT, win);  // expect: buffer-expired
}

int main(int argc, char** argv) {
    int rank, size, *squares;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(kLength * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &squares, &win);

    MPI_Win_fence(0, win);
    send_squares((rank + 1) % size, win);
    MPI_Win_fence(0, win);
    const bool wrong = squares[1] != 1 || squares[kLength - 1] != 49;

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
