/* The parts of C++ threads that libstdc++ keeps out of its headers. Their objects begin with the POSIX ones. */
#include "runtime.h"

#define START_THREAD _ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE
#define EXPANDED(macro, ...) macro(__VA_ARGS__)

EXPANDED(WRAP, void, START_THREAD, word *thread, void *state, void *dependency) {
    word *name = rmacheck_hooks ? rmacheck_hooks->step(STEP_CREATE, 0, 0) : NULL;
    EXPANDED(REAL, START_THREAD)(thread, state, dependency);
    if (name) *name = *thread;
}

WRAP(void, _ZNSt6thread4joinEv, word *thread) {
    word name = *thread;
    REAL(_ZNSt6thread4joinEv)(thread);
    note(STEP_JOIN, name);
}

AROUND(word, _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE, rmacheck_unlocking(*(word *)b),
       (note(STEP_OBSERVE, a), rmacheck_locked(*(word *)b)))
AROUND(word, _ZNSt18condition_variable10notify_oneEv, note(STEP_SIGNAL, a), )
AROUND(word, _ZNSt18condition_variable10notify_allEv, note(STEP_SIGNAL, a), )

/* The first use of a static variable. */
AROUND(int, __cxa_guard_acquire, , note(STEP_OBSERVE, a))
AROUND(word, __cxa_guard_release, note(STEP_SIGNAL, a), )
