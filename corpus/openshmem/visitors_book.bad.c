// ranks: 2
// modes: scan trace
// Each PE leaves its number on PE 0, under a lock.
// The lock is released before the put is made.
#include <shmem.h>

static long lock, latest = -1;

int main(void)
{
    shmem_init();

    shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
    shmem_long_p(&latest, shmem_my_pe(), 0); // expect: window-race
    shmem_barrier_all();

    int wrong = shmem_long_g(&latest, 0) < 0;
    shmem_finalize();
    return wrong;
}
