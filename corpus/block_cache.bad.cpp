// ranks: 2
// modes: scan trace
// Ranks update a block in a cache on rank 0, under a mutex that is made of atomics.
// The mutex is released while the block's write-back is complete only at the origin.
#include <mpi.h>

#include <vector>

constexpr int kHome = 0, kBlockLength = 4;

class WindowMutex {
public:
    WindowMutex(MPI_Win win, MPI_Aint word) : win_(win), word_(word) {}

    void acquire() {
        const int open = 0, taken = 1;
        int seen;
        do {
            MPI_Compare_and_swap(&taken, &open, &seen, MPI_INT, kHome, word_, win_);
            MPI_Win_flush(kHome, win_);
        } while (seen != open);
    }

    void release() {
        const int open = 0;
        MPI_Accumulate(&open, 1, MPI_INT, kHome, word_, 1, MPI_INT, MPI_REPLACE, win_);
        MPI_Win_flush(kHome, win_);
    }

private:
    MPI_Win win_;
    MPI_Aint word_;
};

// The window holds the mutex's word, then the block.
class BlockCache {
public:
    explicit BlockCache(MPI_Comm comm) {
        int* words;
        MPI_Win_allocate((1 + kBlockLength) * sizeof(int), sizeof(int), MPI_INFO_NULL, comm, &words, &win_);
        for (int i = 0; i <= kBlockLength; ++i) words[i] = 0;
        MPI_Win_lock_all(0, win_);
        MPI_Win_sync(win_);
        MPI_Barrier(comm);
    }
    BlockCache(const BlockCache&) = delete;
    ~BlockCache() {
        MPI_Win_unlock_all(win_);
        MPI_Win_free(&win_);
    }

    void load(std::vector<int>& block) {
        MPI_Get(block.data(), kBlockLength, MPI_INT, kHome, 1, kBlockLength, MPI_INT, win_);
        MPI_Win_flush_local(kHome, win_);
    }

    void add(int amount) {
        std::vector<int> block(kBlockLength);
        WindowMutex mutex(win_, 0);
        mutex.acquire();
        load(block);
        for (int i = 0; i < kBlockLength; ++i) block[i] += amount;
        MPI_Put(block.data(), kBlockLength, MPI_INT, kHome, 1, kBlockLength, MPI_INT, win_);  // expect: window-race
        MPI_Win_flush_local(kHome, win_);
        mutex.release();
    }

private:
    MPI_Win win_;
};

int main(int argc, char** argv) {
    int size;
    std::vector<int> block(kBlockLength);
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    {
        BlockCache cache(MPI_COMM_WORLD);
        cache.add(10);
        MPI_Barrier(MPI_COMM_WORLD);
        cache.load(block);
    }
    MPI_Finalize();
    return block[kBlockLength - 1] != 10 * size;
}
