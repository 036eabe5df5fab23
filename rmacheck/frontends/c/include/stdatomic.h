#pragma once
#ifndef __cplusplus
#include <stddef.h>

typedef enum {
    memory_order_relaxed, memory_order_consume, memory_order_acquire,
    memory_order_release, memory_order_acq_rel, memory_order_seq_cst
} memory_order;
typedef _Atomic _Bool atomic_bool, atomic_flag;
typedef _Atomic char atomic_char;
typedef _Atomic int atomic_int;
typedef _Atomic unsigned atomic_uint;
typedef _Atomic long atomic_long, atomic_llong, atomic_intptr_t;
typedef _Atomic size_t atomic_ulong, atomic_ullong, atomic_size_t, atomic_uintptr_t;
#define ATOMIC_FLAG_INIT 0
#define ATOMIC_VAR_INIT(value) (value)
/* The functions need no declaration: one without source is taken to synchronize. */
#endif
