/* The hooks that stand in place of atomic operations. Each is done in the strongest memory order. */
#include "runtime.h"

enum { ORDER_BITS = 0xffff }; /* all clear in a relaxed operation */

/* A relaxed update of memory that RMA uses is arithmetic, as in `omp atomic`, and a loop has millions. */
static bool is_arithmetic(const volatile void *address, int order) {
    return !(order & ORDER_BITS) && rmacheck_hooks && rmacheck_hooks->coverage[cell_of((word)address)];
}

static void before_write(void *caller, volatile void *address, word size, int mode, int order) {
    if (mode & MODE_UPDATE && is_arithmetic(address, order))
        return note_access(caller, address, size, mode | MODE_STORE | MODE_ATOMIC | ORDERS_NOTHING);
    note_access(caller, address, size, mode | MODE_STORE | MODE_ATOMIC);
    if (order & ORDER_BITS) note(STEP_FENCE, 0);
    note(STEP_SIGNAL, (word)address);
}

static void after_read(const volatile void *address, int order) {
    note(STEP_OBSERVE, (word)address);
    if (order & ORDER_BITS) note(STEP_FENCE, 0);
}

/* Only these older built-ins handle 16 bytes without a library. */
#define SWAP __sync_val_compare_and_swap

#define UPDATE(bits, type, name, updated) \
    type __tsan_atomic##bits##_##name(volatile type *address, type value, int order) { \
        before_write(CALLER, address, sizeof value, MODE_UPDATE, order); \
        type old = *address; \
        for (type found; (found = SWAP(address, old, (type)(updated))) != old;) old = found; \
        after_read(address, order); \
        return old; \
    }

#define COMPARE(bits, type, name) \
    int __tsan_atomic##bits##_##name(volatile type *address, type *expected, type value, int order, int failure) { \
        before_write(CALLER, address, sizeof value, MODE_UPDATE, order); \
        type old = *expected, found = SWAP(address, old, value); \
        after_read(address, order); \
        if (found != old) *expected = found; \
        return found == old; \
    }

#define ATOMICS(bits, type, load) \
    type __tsan_atomic##bits##_load(volatile type *address, int order) { \
        type value = load; \
        note(STEP_OBSERVE, (word)address); \
        note_access(CALLER, address, sizeof value, MODE_ATOMIC); \
        if (order & ORDER_BITS) note(STEP_FENCE, 0); \
        return value; \
    } \
    void __tsan_atomic##bits##_store(volatile type *address, type value, int order) { \
        before_write(CALLER, address, sizeof value, 0, order); \
        for (type old = *address, found; (found = SWAP(address, old, value)) != old;) old = found; \
    } \
    type __tsan_atomic##bits##_compare_exchange_val(volatile type *address, type old, type value, int order, int failure) { \
        before_write(CALLER, address, sizeof value, MODE_UPDATE, order); \
        type found = SWAP(address, old, value); \
        after_read(address, order); \
        return found; \
    } \
    COMPARE(bits, type, compare_exchange_strong) \
    COMPARE(bits, type, compare_exchange_weak) \
    UPDATE(bits, type, exchange, value) \
    UPDATE(bits, type, fetch_add, old + value) \
    UPDATE(bits, type, fetch_sub, old - value) \
    UPDATE(bits, type, fetch_and, old & value) \
    UPDATE(bits, type, fetch_or, old | value) \
    UPDATE(bits, type, fetch_xor, old ^ value) \
    UPDATE(bits, type, fetch_nand, ~(old & value))

ATOMICS(8, uint8_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
ATOMICS(16, uint16_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
ATOMICS(32, uint32_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
ATOMICS(64, uint64_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
ATOMICS(128, unsigned __int128, SWAP(address, 0, 0))

/* Between two threads' fences there may be a plain variable that serves as a flag. */
void __tsan_atomic_thread_fence(int order) {
    note(STEP_FENCE, 0);
    note(STEP_SIGNAL, KEY_OF_FENCES);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    note(STEP_OBSERVE, KEY_OF_FENCES);
}

void __tsan_atomic_signal_fence(int order) {}
