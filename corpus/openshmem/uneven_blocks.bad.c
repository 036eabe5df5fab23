// ranks: 2
// modes: scan trace
// Five cells are dealt out to the PEs.
// Each allocates only its own share, so the objects that follow lie at different offsets.
#include <shmem.h>

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes(), own = (5 + pes - 1 - me) / pes;

    double *cells = shmem_malloc(own * sizeof *cells); // expect: collective-mismatch
    for (int index = 0; index < own; index++) cells[index] = me;
    int wrong = own > 0 && cells[0] != me;

    shmem_free(cells);
    shmem_finalize();
    return wrong;
}
