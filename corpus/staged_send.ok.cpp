// ranks: 2
// A helper stages values in a vector and puts them on the next rank.
#include <mpi.h>

#include <vector>

constexpr int kLength = 8;

static void send_squares(std::vector<int>& staged, int target, MPI_Win win) {
    for (int i = 0; i < kLength; ++i) staged[i] = i * i;
    MPI_Put(staged.data(), kLength, MPI_INT, target, 0, kLength, MPI_INT, win);
}

int main(int argc, char** argv) {
    int rank, size, *squares;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(kLength * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &squares, &win);

    std::vector<int> staged(kLength);
    MPI_Win_fence(0, win);
    send_squares(staged, (rank + 1) % size, win);
    MPI_Win_fence(0, win);
    const bool wrong = squares[1] != 1 || squares[kLength - 1] != 49;

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
