/* The routines of OpenMP that programs call by name, in C and in Fortran. */
#include "runtime.h"

#define ROUTINES(end) \
    AROUND(word, omp_set_lock##end, , rmacheck_locked(a)) \
    AROUND(word, omp_set_nest_lock##end, , rmacheck_locked(a)) \
    AROUND(int, omp_test_lock##end, , if (result) rmacheck_locked(a)) \
    AROUND(int, omp_test_nest_lock##end, , if (result) rmacheck_locked(a)) \
    AROUND(word, omp_unset_lock##end, rmacheck_unlocking(a), ) \
    AROUND(word, omp_unset_nest_lock##end, rmacheck_unlocking(a), ) \
    AROUND(int, omp_get_thread_num##end, note(STEP_NUMBERED, 0), ) \
    __attribute__((weak)) word __real_omp_fulfill_event##end(WORDS); /* since OpenMP 5 */ \
    AROUND(word, omp_fulfill_event##end, note(STEP_BROADCAST, 0), )

ROUTINES()
ROUTINES(_)
