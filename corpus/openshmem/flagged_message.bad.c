// ranks: 2
// modes: scan memory
// PE 0 sends a message to PE 1, and then raises a flag there.
// Without a fence, the flag may arrive first. A trace of calls alone does not hold the load.
#include <shmem.h>

int main(void)
{
    shmem_init();
    double *message = shmem_calloc(4, sizeof *message), text[4] = {1, 2, 3, 4};
    int *is_there = shmem_calloc(1, sizeof *is_there), wrong = 0;
    shmem_barrier_all();

    if (shmem_my_pe() == 0) {
        shmem_put(message, text, 4, 1); // expect: window-race
        shmem_atomic_set(is_there, 1, 1);
    } else if (shmem_my_pe() == 1) {
        shmem_wait_until(is_there, SHMEM_CMP_EQ, 1);
        wrong = message[3] != 4; // expect: window-race
    }

    shmem_free(is_there);
    shmem_free(message);
    shmem_finalize();
    return wrong;
}
