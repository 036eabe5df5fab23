// ranks: 2
// Each rank sends three packets to the next rank, through one staging vector.
#include <mpi.h>

#include <vector>

int main(int argc, char **argv)
{
    constexpr int kPackets = 3, kLength = 4;
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    std::vector<int> inbox(kPackets * kLength), packet(kLength);
    MPI_Win win;
    MPI_Win_create(inbox.data(), inbox.size() * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);

    const int next = (rank + 1) % size;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    for (int number = 0; number < kPackets; number++) {
        packet[0] = number;
        MPI_Put(packet.data(), kLength, MPI_INT, next, number * kLength, kLength, MPI_INT, win);
        MPI_Win_flush_local(next, win);
    }
    MPI_Win_unlock(next, win);

    MPI_Win_free(&win);
    MPI_Finalize();
    return inbox[2 * kLength] != 2;
}
