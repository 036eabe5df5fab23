// PE 0 puts a result with OpenSHMEM, and announces it with an MPI barrier.
#include <mpi.h>
#include <shmem.h>

static int result;

int main(int argc, char **argv)
{
    int is_initialized;
    shmem_init();
    MPI_Initialized(&is_initialized);
    if (!is_initialized) MPI_Init(&argc, &argv);

    if (shmem_my_pe() == 0) shmem_int_p(&result, 42, 1);
    shmem_quiet();
    MPI_Barrier(MPI_COMM_WORLD);
    int wrong = shmem_my_pe() == 1 && result != 42;

    if (!is_initialized) MPI_Finalize();
    shmem_finalize();
    return wrong;
}
