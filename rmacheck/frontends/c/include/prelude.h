/* Comes before every scanned file. */
#pragma once

#define _OPENMP 201511

enum { __line__ = 1 }; /* stands for __LINE__ in a message, and is lowered as unknown */

/* In a template, libclang does not tell a function's own name from an error. */
#define __func__ ((const char *)__rmacheck_function)
#define __FUNCTION__ __func__
#define __PRETTY_FUNCTION__ __func__

/* CUDA and HIP are read as C++. */
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __forceinline__ inline
#define __launch_bounds__(...)

/* libclang does not tell one atomic built-in from another. */
#define __RMACHECK_ATOMIC(object, ...) ((__typeof__(*(object)))__rmacheck_atomic(object, __VA_ARGS__))
#define __atomic_load_n __RMACHECK_ATOMIC
#define __atomic_exchange_n __RMACHECK_ATOMIC
#define __atomic_fetch_add __RMACHECK_ATOMIC
#define __atomic_fetch_sub __RMACHECK_ATOMIC
#define __atomic_fetch_and __RMACHECK_ATOMIC
#define __atomic_fetch_or __RMACHECK_ATOMIC
#define __atomic_add_fetch __RMACHECK_ATOMIC
#define __atomic_sub_fetch __RMACHECK_ATOMIC
#define __atomic_load __rmacheck_atomic
#define __atomic_store __rmacheck_atomic
#define __atomic_store_n __rmacheck_atomic
#define __atomic_exchange __rmacheck_atomic
#define __atomic_compare_exchange __rmacheck_atomic
#define __atomic_compare_exchange_n __rmacheck_atomic
#define __atomic_test_and_set __rmacheck_atomic
#define __atomic_clear __rmacheck_atomic

#ifdef __cplusplus
#define __RMACHECK_BEGIN_C extern "C" {
#define __RMACHECK_END_C }

/* Stands in for a type whose declaration is missing, so it converts to and from anything. */
struct __rmacheck_unknown {
    __rmacheck_unknown() = default;
    template <class... A> __rmacheck_unknown(A &&...);
    template <class T> operator T() const;
    long __contents[12503]; /* over MADE_UP_NUMBER bytes */
};

/* For a missing template. Were it one type for all arguments at once, a class specialized for it could contain itself. */
template <class...> struct __rmacheck_instance { using type = __rmacheck_unknown; };

struct __rmacheck_callback {
    template <class F> __rmacheck_callback(F);
};
#else
#define __RMACHECK_BEGIN_C
#define __RMACHECK_END_C

typedef enum __rmacheck_unknown : long { __rmacheck_unknown_value } __rmacheck_unknown;
typedef void *__rmacheck_callback;
#endif

typedef __rmacheck_unknown $; /* short enough to be written over any type */

__RMACHECK_BEGIN_C
extern const char __rmacheck_function[];
long __rmacheck_atomic(const volatile void *, ...);
void __rmacheck_synchronize(const volatile void *);
__RMACHECK_END_C
