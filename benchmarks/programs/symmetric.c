/* Each PE puts single words to the next, 100 between two barriers.

   Arguments: the number of steps, and `varied` or `alike` for their places. Prints the loop's seconds. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PUTS = 100 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
    int steps = atoi(argv[1]), is_varied = strcmp(argv[2], "varied") == 0;
    shmem_init();
    int next = (shmem_my_pe() + 1) % shmem_n_pes();
    long *table = shmem_calloc(PUTS, sizeof *table);

    double start = now();
    for (int step = 0; step < steps; step++) {
        int shift = is_varied * (rand() % PUTS);
        for (int index = 0; index < PUTS; index++) shmem_long_p(&table[(37 * index + shift) % PUTS], step, next);
        shmem_barrier_all();
    }
    if (shmem_my_pe() == 0) printf("%f\n", now() - start);

    shmem_free(table);
    shmem_finalize();
    return 0;
}
