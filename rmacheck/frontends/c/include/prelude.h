/* Comes before every scanned file. */
#pragma once

#define _OPENMP 201511

/* CUDA and HIP are read as C++. */
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __forceinline__ inline
#define __launch_bounds__(...)

#ifdef __cplusplus
#define __RMACHECK_BEGIN_C extern "C" {
#define __RMACHECK_END_C }

/* Stands in for a type whose declaration is missing, so it converts to and from anything. */
struct __rmacheck_unknown {
    __rmacheck_unknown() = default;
    template <class... A> __rmacheck_unknown(A &&...);
    template <class T> operator T() const;
    long __contents;
};

struct __rmacheck_callback {
    template <class F> __rmacheck_callback(F);
};
#else
#define __RMACHECK_BEGIN_C
#define __RMACHECK_END_C

typedef enum __rmacheck_unknown : long { __rmacheck_unknown_value } __rmacheck_unknown;
typedef void *__rmacheck_callback;
#endif
