#pragma once

typedef unsigned long size_t;
typedef long ptrdiff_t;

#ifdef __cplusplus
#define NULL __null
#else
#define NULL ((void *)0)
typedef int wchar_t;
#endif
#define offsetof(type, member) __builtin_offsetof(type, member)
