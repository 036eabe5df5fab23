// All PEs add their share to a total on PE 0.
#include <shmem.h>
#include <stdlib.h>

int main(void)
{
    shmem_init();
    int *total = shmem_calloc(1, sizeof *total);
    shmem_barrier_all();

    shmem_int_atomic_add(total, 1, 0);
    shmem_barrier_all();
    int wrong = shmem_my_pe() == 0 && *total != shmem_n_pes();

    shmem_free(total);
    shmem_finalize();
    return wrong;
}
