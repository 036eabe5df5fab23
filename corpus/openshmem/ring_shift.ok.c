// Each PE puts its number into the inbox of the next, and then looks into its own.
#include <shmem.h>

static int inbox = -1;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();

    shmem_int_p(&inbox, me, (me + 1) % pes);
    shmem_barrier_all();
    int wrong = inbox != (me + pes - 1) % pes;

    shmem_finalize();
    return wrong;
}
