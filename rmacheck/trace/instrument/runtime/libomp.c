/* The constructs that clang's OpenMP runtime reports too late, or not at all, to the shim's tool interface. */
#include "runtime.h"

AROUND(word, __kmpc_critical, , rmacheck_locked(c))
AROUND(word, __kmpc_critical_with_hint, , rmacheck_locked(c))
AROUND(word, __kmpc_end_critical, rmacheck_unlocking(c), )
AROUND(word, __kmpc_ordered, , note(STEP_OBSERVE, KEY_OF_ORDERED))
AROUND(word, __kmpc_end_ordered, note(STEP_SIGNAL, KEY_OF_ORDERED), )
AROUND(word, __kmpc_doacross_wait, , note(STEP_OBSERVE, KEY_OF_ORDERED))
AROUND(word, __kmpc_doacross_post, note(STEP_SIGNAL, KEY_OF_ORDERED), )
AROUND(word, __kmpc_flush, (note(STEP_FENCE, 0), note(STEP_SIGNAL, KEY_OF_FENCES)), note(STEP_OBSERVE, KEY_OF_FENCES))
