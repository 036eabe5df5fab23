// Two PEs greet each other.
#include <shmem.h>

static int greeted;

int main(void)
{
    shmem_init();
    int other = 1 - shmem_my_pe();

    if (shmem_my_pe() < 2) {
        shmem_int_atomic_set(&greeted, 1, other);
        shmem_int_wait_until(&greeted, SHMEM_CMP_EQ, 1);
    }

    shmem_finalize();
    return 0;
}
