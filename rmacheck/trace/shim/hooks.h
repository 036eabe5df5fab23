/* What an instrumented program and the shim share. Programs outlive the shim that they were built for, so a change
   here needs another number in the name of the entry point. */
#ifndef RMACHECK_HOOKS_H
#define RMACHECK_HOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format.h" /* generated from format.py */

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define CONNECT rmacheck_connect_2

/* Every argument of every call is an integer or a pointer, which 64-bit Linux passes in one register or stack slot.
   Forwarded as whole words, they arrive intact even in an MPI with other handle types than ours. */
typedef intptr_t word;
_Static_assert(sizeof(word) == 8, "tracing needs a 64-bit platform");

enum { CELL_BYTES = 64, CELLS_OF_COVERAGE = 1 << 26, CURSORS = 1024 };

/* The words of an access record. They grow in place until the thread does something that orders it. */
struct range {
    word start, end, count, stride, mode;
};

/* The ranges that one instruction is adding to. */
struct cursor {
    word key;
    struct range *run;   /* neighbouring bytes */
    struct range *block; /* earlier runs of one length, at equal distances */
    struct range *slab;  /* earlier blocks of one shape, side by side, as the columns of a matrix are */
    struct cursor *next; /* among those in use */
};

static inline size_t cell_of(word address) { return (uint64_t)address / CELL_BYTES % CELLS_OF_COVERAGE; }
static inline size_t cursor_of(word key) { return (uint64_t)key / 4 % CURSORS; }

struct hooks {
    const uint8_t *coverage; /* by cell: 0 if no byte there is watched */
    /* Returns this thread's cursors, or null. */
    struct cursor *(*access)(void *caller, word address, word size, int mode);
    /* Returns the key in the step's record, which may still be changed, or null if no record was made. */
    word *(*step)(enum step step, word key, int work);
};

/* Added to the mode of a copy or the like. One such call in a header serves many lines, so each path gets its ranges. */
enum { BY_PATH = 1 << 16 };
/* Added to the mode of an atomic store that sets no flag. */
enum { ORDERS_NOTHING = 1 << 17 };

/* Keys that are no addresses. */
enum { KEY_OF_FENCES = 1, KEY_OF_ORDERED, KEY_OF_CRITICAL };

/* A task is named by the place of its record, which no other has. */
static inline word name_task(word *key) { return key ? *key = (word)key : 0; }

const struct hooks *CONNECT(void);

#endif
