/* The calls that gcc makes for OpenMP's constructs. */
#include "runtime.h"

typedef void body(void *data);

/* libgomp reads and writes the first words of the data that it is given, so each stand-in begins with those. */
enum { LEADING_WORDS = 3 };

struct region {
    word leading[LEADING_WORDS];
    body *run;
    void *data;
};

static void run_member(struct region *region) {
    note(STEP_ENTER, (word)region);
    region->run(region->data);
    note(STEP_LEAVE, 0);
}

#define FORKS(name, leading_words) \
    WRAP(word, name, WORDS) { \
        if (!rmacheck_hooks) return REAL(name)(ALL); \
        struct region region = {.run = (body *)a, .data = (void *)b}; \
        for (int index = 0; index < leading_words; index++) region.leading[index] = ((word *)b)[index]; \
        rmacheck_hooks->step(STEP_FORK, (word)&region, (unsigned)c == 1 ? WORK_SERIAL : 0); \
        a = (word)run_member, b = (word)&region; \
        word result = REAL(name)(ALL); \
        note(STEP_MERGE, (word)&region); \
        return result; \
    }

/* Entry points differ between versions of libgomp, and a program calls only those of its own. */
#define OPTIONAL(type, name) __attribute__((weak)) type REAL(name)(WORDS);

FORKS(GOMP_parallel, 0) FORKS(GOMP_parallel_sections, 0) FORKS(GOMP_parallel_loop_static, 0)
OPTIONAL(word, GOMP_parallel_reductions) FORKS(GOMP_parallel_reductions, 1)

#define BARRIER(name) AROUND(word, name, note(STEP_ARRIVE, 0), note(STEP_DEPART, 0))
BARRIER(GOMP_barrier) BARRIER(GOMP_loop_end) BARRIER(GOMP_sections_end)
BARRIER(GOMP_barrier_cancel) BARRIER(GOMP_loop_end_cancel) BARRIER(GOMP_sections_end_cancel)

/* These hand the thread a section or a chunk of iterations, or say that none is left. */
#define DEALS(type, name) OPTIONAL(type, name) AROUND(type, name, , note(result ? STEP_PIECE : STEP_PIECE_END, 0))
#define TEAM_FOR(schedule) OPTIONAL(word, GOMP_parallel_loop_##schedule) FORKS(GOMP_parallel_loop_##schedule, 0)
#define ANY_THREAD(schedule) \
    TEAM_FOR(schedule) \
    DEALS(bool, GOMP_loop_##schedule##_start) DEALS(bool, GOMP_loop_##schedule##_next) \
    DEALS(bool, GOMP_loop_ull_##schedule##_start) DEALS(bool, GOMP_loop_ull_##schedule##_next)

DEALS(unsigned, GOMP_sections_start) DEALS(unsigned, GOMP_sections2_start) DEALS(unsigned, GOMP_sections_next)
ANY_THREAD(dynamic) ANY_THREAD(guided) ANY_THREAD(nonmonotonic_dynamic) ANY_THREAD(nonmonotonic_guided)
TEAM_FOR(runtime) TEAM_FOR(nonmonotonic_runtime) TEAM_FOR(maybe_nonmonotonic_runtime)

#define AWAITS_TURN(name) AROUND(word, name, , note(STEP_OBSERVE, KEY_OF_ORDERED))
#define ENDS_TURN(name) AROUND(word, name, note(STEP_SIGNAL, KEY_OF_ORDERED), )
AWAITS_TURN(GOMP_ordered_start) AWAITS_TURN(GOMP_doacross_wait) AWAITS_TURN(GOMP_doacross_ull_wait)
ENDS_TURN(GOMP_ordered_end) ENDS_TURN(GOMP_doacross_post) ENDS_TURN(GOMP_doacross_ull_post)

AROUND(word, GOMP_critical_start, , rmacheck_locked(KEY_OF_CRITICAL))
AROUND(word, GOMP_critical_end, rmacheck_unlocking(KEY_OF_CRITICAL), )
AROUND(word, GOMP_critical_name_start, , rmacheck_locked(a))
AROUND(word, GOMP_critical_name_end, rmacheck_unlocking(a), )
AROUND(word, GOMP_atomic_start, , note(STEP_OBSERVE, KEY_OF_FENCES))
AROUND(word, GOMP_atomic_end, note(STEP_SIGNAL, KEY_OF_FENCES), )

AROUND(word, GOMP_taskwait, , note(STEP_TASK_WAIT, 0))
OPTIONAL(word, GOMP_taskwait_depend) AROUND(word, GOMP_taskwait_depend, , note(STEP_TASK_WAIT, 0))
AROUND(word, GOMP_taskgroup_end, , note(STEP_GROUP_WAIT, 0))

enum { FLAG_DEPEND = 1 << 3, FLAG_IF = 1 << 10, FLAG_NOGROUP = 1 << 11, FLAG_DETACH = 1 << 13 };

/* Precedes the program's own data in the copy that libgomp makes for each task. */
struct task {
    word leading[LEADING_WORDS];
    int changed_words; /* of the leading ones: an event's handle, or the bounds of a loop */
    word name, size, offset;
    body *run;
    void (*copy)(void *target, void *source);
    void *data;
};

void *__real_memcpy(void *, const void *, size_t);
int omp_in_final(void);

static void copy_task(struct task *target, struct task *source) {
    *target = *source;
    target->data = (char *)target + source->offset;
    if (source->copy)
        source->copy(target->data, source->data);
    else if (source->size)
        REAL(memcpy)(target->data, source->data, source->size);
}

static void run_task(struct task *task) {
    word *data = (word *)((char *)task + task->offset);
    for (int index = 0; index < task->changed_words; index++) data[index] = task->leading[index];
    note(STEP_TASK_BEGIN, task->name);
    task->run(data);
    note(STEP_TASK_END, 0);
}

/* Replaces the five arguments with which all calls that make tasks begin. */
static void stand_in(struct task *task, int work, word *run, word *data, word *copy, word *size, word *alignment) {
    task->run = (body *)*run, task->data = (void *)*data, task->copy = (void *)*copy, task->size = *size;
    if (*data) REAL(memcpy)(task->leading, task->data, *size < sizeof task->leading ? *size : sizeof task->leading);
    if (*alignment < _Alignof(struct task)) *alignment = _Alignof(struct task);
    task->offset = (sizeof *task + *alignment - 1) / *alignment * *alignment;
    task->name = name_task(rmacheck_hooks->step(STEP_TASK, 0, work | (omp_in_final() ? WORK_SERIAL : 0)));
    *run = (word)run_task, *data = (word)task, *copy = (word)copy_task, *size += task->offset;
}

WRAP(void, GOMP_task, WORDS) {
    struct task task = {.changed_words = g & FLAG_DETACH && b && d};
    int work = ((uint8_t)f ? 0 : WORK_SERIAL) | (g & FLAG_DEPEND ? WORK_DEPENDENT : 0);
    if (rmacheck_hooks) stand_in(&task, work, &a, &b, &c, &d, &e);
    REAL(GOMP_task)(ALL);
}

#define TASK_LOOP(name) \
    WRAP(void, name, WORDS, word step) { \
        struct task task = {.changed_words = 2}; \
        if (rmacheck_hooks) stand_in(&task, f & FLAG_IF ? 0 : WORK_SERIAL, &a, &b, &c, &d, &e); \
        REAL(name)(ALL, step); \
        if (!(f & FLAG_NOGROUP)) note(STEP_GROUP_WAIT, 0); \
    }
TASK_LOOP(GOMP_taskloop) TASK_LOOP(GOMP_taskloop_ull)
