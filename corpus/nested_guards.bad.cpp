// ranks: 2
// modes: scan trace
// Each rank deposits an amount on rank 0 and reads the balance, with guard objects for its locks.
// The query takes a second lock on a rank that the deposit still holds.
#include <mpi.h>

constexpr int kBank = 0;

class Guard {
public:
    explicit Guard(MPI_Win win) : win_(win) {
        MPI_Win_lock(MPI_LOCK_SHARED, kBank, 0, win_);  // expect: sync-conflict
    }
    Guard(const Guard&) = delete;
    ~Guard() { MPI_Win_unlock(kBank, win_); }

private:
    MPI_Win win_;
};

static long balance(MPI_Win win) {
    long total = 0;
    Guard guard(win);
    MPI_Fetch_and_op(nullptr, &total, MPI_LONG, kBank, 0, MPI_NO_OP, win);
    MPI_Win_flush(kBank, win);
    return total;
}

static long deposit(long amount, MPI_Win win) {
    {
        Guard guard(win);
        MPI_Accumulate(&amount, 1, MPI_LONG, kBank, 0, 1, MPI_LONG, MPI_SUM, win);
        return balance(win);
    }
}

int main(int argc, char** argv) {
    long* account;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &account, &win);
    *account = 0;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    const bool wrong = deposit(25, win) < 25;

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
