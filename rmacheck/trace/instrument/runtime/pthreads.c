/* The synchronization of POSIX threads. */
#include "runtime.h"

static PER_THREAD int held;

/* An object in a window may be shared with other processes. */
static void observe(word object) { note(STEP_SHARED, object), note(STEP_OBSERVE, object); }
static void publish(word object) { note(STEP_SIGNAL, object), note(STEP_SHARED, object); }

void rmacheck_locked(word mutex) {
    if (!held++) rmacheck_has_stored = false;
    observe(mutex);
    note(STEP_LOCK, mutex);
}

/* A mutex only excludes, unless its holder has stored something: that may tell the next holder to go ahead. */
void rmacheck_unlocking(word mutex) {
    note(STEP_UNLOCK, mutex);
    if (rmacheck_has_stored || !held) note(STEP_SIGNAL, mutex);
    if (held) held--;
    note(STEP_SHARED, mutex);
}

WRAP(int, pthread_create, word *thread, void *attributes, void *routine, void *argument) {
    word *name = rmacheck_hooks ? rmacheck_hooks->step(STEP_CREATE, 0, 0) : NULL;
    int error = REAL(pthread_create)(thread, attributes, routine, argument);
    if (name && !error) *name = *thread;
    return error;
}

#define ON_SUCCESS(name, statement) AROUND(int, name, , if (!result) statement)
#define JOINS(name) ON_SUCCESS(name, note(STEP_JOIN, a))
#define LOCKS(name) ON_SUCCESS(name, rmacheck_locked(a))
#define OBSERVES(name) ON_SUCCESS(name, observe(a))
#define UNLOCKS(name) AROUND(int, name, rmacheck_unlocking(a), )
#define SIGNALS(name) AROUND(int, name, publish(a), )
#define WAITS(name) AROUND(int, name, rmacheck_unlocking(b), (observe(a), rmacheck_locked(b)))

JOINS(pthread_join) JOINS(pthread_tryjoin_np) JOINS(pthread_timedjoin_np)
LOCKS(pthread_mutex_lock) LOCKS(pthread_mutex_trylock) LOCKS(pthread_mutex_timedlock) UNLOCKS(pthread_mutex_unlock)
LOCKS(pthread_spin_lock) LOCKS(pthread_spin_trylock) UNLOCKS(pthread_spin_unlock)
OBSERVES(pthread_rwlock_rdlock) OBSERVES(pthread_rwlock_tryrdlock) OBSERVES(pthread_rwlock_timedrdlock)
OBSERVES(pthread_rwlock_wrlock) OBSERVES(pthread_rwlock_trywrlock) OBSERVES(pthread_rwlock_timedwrlock)
SIGNALS(pthread_rwlock_unlock)
WAITS(pthread_cond_wait) WAITS(pthread_cond_timedwait) SIGNALS(pthread_cond_signal) SIGNALS(pthread_cond_broadcast)
OBSERVES(sem_wait) OBSERVES(sem_trywait) OBSERVES(sem_timedwait) SIGNALS(sem_post)
AROUND(int, pthread_barrier_wait, publish(a), observe(a))

/* Older C libraries lack these, and programs for them do not call them. */
#pragma weak __real_pthread_cond_clockwait
#pragma weak __real_pthread_mutex_clocklock
WAITS(pthread_cond_clockwait) LOCKS(pthread_mutex_clocklock)

static PER_THREAD struct once {
    word control;
    void (*routine)(void);
} current;

static void run_once(void) {
    struct once once = current;
    once.routine();
    note(STEP_SIGNAL, once.control);
}

WRAP(int, pthread_once, word control, void (*routine)(void)) {
    current = (struct once){control, routine};
    int error = REAL(pthread_once)(control, run_once);
    note(STEP_OBSERVE, control);
    return error;
}
