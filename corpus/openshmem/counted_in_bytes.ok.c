// Each PE copies four cells from the next.
#include <shmem.h>

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    int *cells = shmem_malloc(4 * sizeof *cells), copy[16];
    for (int index = 0; index < 4; index++) cells[index] = me;
    shmem_barrier_all();

    shmem_getmem(copy, cells, 4 * sizeof *cells, next);

    shmem_free(cells);
    shmem_finalize();
    return copy[3] != next;
}
