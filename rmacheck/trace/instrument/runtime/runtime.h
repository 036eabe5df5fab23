/* What the parts of the runtime share. It is linked into each instrumented program or library, and passes what it
   sees to the shim. Without a shim, it does only what the program asked for. */
#ifndef RMACHECK_RUNTIME_H
#define RMACHECK_RUNTIME_H

#define _GNU_SOURCE
#include "hooks.h"

#define CALLER __builtin_return_address(0)

/* The linker sends the program's calls of `name` to the body that follows, which reaches the original as `REAL`. */
#define WRAP(result, name, ...) \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)
#define REAL(name) __real_##name

/* For functions that take only integers and pointers: surplus words do no harm. */
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define ALL a, b, c, d, e, f, g, h, i, j

/* Wraps a function in two statements. The second can use `result`. */
#define AROUND(type, name, before, after) \
    WRAP(type, name, WORDS) { \
        before; \
        type result = REAL(name)(ALL); \
        after; \
        return result; \
    }

extern const struct hooks *rmacheck_hooks; /* null without a shim */
extern __attribute__((visibility("default"))) PER_THREAD bool rmacheck_has_stored; /* one for all libraries */

static inline void note_access(void *caller, const volatile void *address, word size, int mode) {
    if (mode & MODE_STORE) rmacheck_has_stored = true;
    if (rmacheck_hooks && size > 0) rmacheck_hooks->access(caller, (word)address, size, mode);
}

static inline void note(enum step step, word key) {
    if (rmacheck_hooks) rmacheck_hooks->step(step, key, 0);
}

void rmacheck_locked(word mutex);
void rmacheck_unlocking(word mutex);

#endif
