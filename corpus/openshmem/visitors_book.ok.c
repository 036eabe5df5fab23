// Each PE leaves its number on PE 0, under a lock.
#include <shmem.h>

static long lock, latest = -1;

int main(void)
{
    shmem_init();

    shmem_set_lock(&lock);
    shmem_long_p(&latest, shmem_my_pe(), 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();

    int wrong = shmem_long_g(&latest, 0) < 0;
    shmem_finalize();
    return wrong;
}
