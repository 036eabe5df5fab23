// ranks: 2
// modes: scan trace
// Values move one rank to the right, and each rank tests its exposure epoch while it could do other work.
// A successful test has already closed the epoch, so the wait that follows has no post.
#include <mpi.h>

static MPI_Group only(int rank)
{
    MPI_Group world, group;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &group);
    MPI_Group_free(&world);
    return group;
}

int main(int argc, char **argv)
{
    int rank, size, arrived = 0, *inbox;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &inbox, &win);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    int values[4] = {rank, rank, rank, rank};
    MPI_Group origins = only(left), targets = only(right);

    MPI_Win_post(origins, 0, win);
    MPI_Win_start(targets, 0, win);
    MPI_Put(values, 4, MPI_INT, right, 0, 4, MPI_INT, win);
    MPI_Win_complete(win);
    while (!arrived)
        MPI_Win_test(win, &arrived);
    MPI_Win_wait(win); // expect: pscw-mismatch
    int wrong = inbox[3] != left;

    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
