// ranks: 2
// modes: scan trace
// All PEs add their share to a total on PE 0.
// The total comes from calloc, so the others cannot find it.
#include <shmem.h>
#include <stdlib.h>

int main(void)
{
    shmem_init();
    int *total = calloc(1, sizeof *total);
    shmem_barrier_all();

    shmem_int_atomic_add(total, 1, 0); // expect: not-symmetric
    shmem_barrier_all();
    int wrong = shmem_my_pe() == 0 && *total != shmem_n_pes();

    free(total);
    shmem_finalize();
    return wrong;
}
