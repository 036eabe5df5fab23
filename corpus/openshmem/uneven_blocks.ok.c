// Five cells are dealt out to the PEs.
#include <shmem.h>

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes(), own = (5 + pes - 1 - me) / pes;

    double *cells = shmem_malloc((5 + pes - 1) / pes * sizeof *cells);
    for (int index = 0; index < own; index++) cells[index] = me;
    int wrong = own > 0 && cells[0] != me;

    shmem_free(cells);
    shmem_finalize();
    return wrong;
}
