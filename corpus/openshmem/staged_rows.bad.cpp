// ranks: 2
// modes: scan trace
// Each PE sends two rows to the next through one staging buffer.
// The second row is fetched into the buffer while the first may still be leaving it.
#include <shmem.h>

long rows[2][4] = {{1, 1, 1, 1}, {2, 2, 2, 2}}, copies[2][4];

int main()
{
    shmem_init();
    const int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    long staging[4];

    for (int row = 0; row < 2; row++) {
        shmem_long_get(staging, rows[row], 4, me); // expect: origin-race
        shmem_long_put_nbi(copies[row], staging, 4, next); // expect: origin-race
    }
    shmem_barrier_all();

    const bool wrong = copies[0][0] != 1 || copies[1][3] != 2;
    shmem_finalize();
    return wrong;
}
