/* One thread fetches a value and another reads it: without order, and under each construct that gives some. */
#include <omp.h>

#include "job.h"

#define CASE(name) \
    int name##_value; \
    __attribute__((noinline)) void name(int *value)
#define RUN(name) name(&name##_value)

__attribute__((noinline)) void use(int value) { __asm__ volatile("" : : "r"(value)); }

/* The races are on window memory: any other buffer is watched only from its first operation on. */
void master(int *value) {
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        GET(value);
        use(*value); // expect: origin-race
    }
}

CASE(barrier) {
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        GET(value);
#pragma omp barrier
        use(*value);
    }
    *value = 1;
}

CASE(single) {
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        GET(value);
        use(*value);
#pragma omp barrier
#pragma omp single nowait
        GET(value);
        use(*value); // expect: origin-race
    }
}

CASE(loops) {
    static int row[4];
#pragma omp parallel num_threads(2)
    {
#pragma omp for
        for (int index = 0; index < 4; index++) GET(&row[index]);
#pragma omp for schedule(dynamic)
        for (int index = 0; index < 4; index++) use(row[3 - index]);
#pragma omp for nowait
        for (int index = 0; index < 4; index++) GET(&row[index]);
#pragma omp for
        for (int index = 0; index < 4; index++) use(row[3 - index]); // expect: origin-race
    }
}

CASE(private_buffers) {
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int index = 0; index < 8; index++) {
        int own;
        GET(&own);
        use(own);
    }
}

CASE(exclusion) {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        GET(value), use(*value);
#pragma omp barrier
        omp_set_lock(&lock);
        GET(value), use(*value);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

CASE(ordered) {
#pragma omp parallel for num_threads(2) ordered schedule(static, 1)
    for (int index = 0; index < 4; index++) {
#pragma omp ordered
        GET(value), use(*value);
    }
}

CASE(flag) {
    int is_ready = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        GET(value);
#pragma omp atomic write seq_cst
        is_ready = 1;
    } else {
        for (int seen = 0; !seen;) {
#pragma omp atomic read seq_cst
            seen = is_ready;
        }
        use(*value);
    }
}

CASE(tasks) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        GET(value);
#pragma omp taskwait
        use(*value);
#pragma omp taskgroup
        {
#pragma omp task
            GET(value);
        }
#pragma omp task depend(out : *value)
        GET(value);
#pragma omp task depend(in : *value)
        use(*value);
    }
}

/* Whichever threads run them, these two are concurrent. */
void unordered_tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        GET(&exposed[100]);
#pragma omp task
        use(exposed[100]); // expect: origin-race
    }
}

int main(void) {
    begin_job();
    unordered_tasks();
    master(&exposed[101]), RUN(barrier), RUN(single), RUN(loops), RUN(private_buffers);
    RUN(exclusion), RUN(ordered), RUN(flag), RUN(tasks);
    end_job();
    return 0;
}
