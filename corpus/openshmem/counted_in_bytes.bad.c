// ranks: 2
// modes: scan trace
// Each PE copies four cells from the next.
// The count is given in bytes to a call that counts items.
#include <shmem.h>

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    int *cells = shmem_malloc(4 * sizeof *cells), copy[16];
    for (int index = 0; index < 4; index++) cells[index] = me;
    shmem_barrier_all();

    shmem_get32(copy, cells, 4 * sizeof *cells, next); // expect: out-of-bounds

    shmem_free(cells);
    shmem_finalize();
    return copy[3] != next;
}
