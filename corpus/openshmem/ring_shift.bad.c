// ranks: 2
// modes: scan memory
// Each PE puts its number into the inbox of the next, and then looks into its own.
// shmem_sync_all makes the PEs wait for each other, but completes no put. A trace of calls alone does not hold the load.
#include <shmem.h>

static int inbox = -1;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();

    shmem_int_p(&inbox, me, (me + 1) % pes); // expect: window-race
    shmem_sync_all();
    int wrong = inbox != (me + pes - 1) % pes; // expect: window-race

    shmem_finalize();
    return wrong;
}
