/* Stands in for the headers of the C library, POSIX and OpenMP. What it lacks is declared when a file misses it. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define CHAR_BIT 8
#define CHAR_MAX __SCHAR_MAX__
#define SHRT_MAX __SHRT_MAX__
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX __UINT32_MAX__
#define LONG_MAX __LONG_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX __UINT64_MAX__
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX __UINT64_MAX__
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define M_PI 3.14159265358979323846
#define RAND_MAX INT_MAX
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define EOF (-1)
#define BUFSIZ 8192
#define PATH_MAX 4096
#define CLOCKS_PER_SEC 1000000L
#define no_argument 0
#define required_argument 1
#define optional_argument 2

#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "ld"
#define PRIi64 "li"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define PRIdPTR "ld"
#define PRIuPTR "lu"
#define PRIxPTR "lx"

typedef __builtin_va_list va_list;
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end

#define PTHREAD_MUTEX_INITIALIZER {0}
#define PTHREAD_COND_INITIALIZER {0}

__RMACHECK_BEGIN_C

typedef struct _IO_FILE FILE;
typedef long ssize_t, off_t, time_t, clock_t;
typedef int pid_t;
typedef unsigned long pthread_t;
/* With their true sizes, since they may lie in a shared window. */
typedef struct { long __state[5]; } pthread_mutex_t;
typedef struct { long __state[6]; } pthread_cond_t;
typedef struct { long __state[4]; } pthread_barrier_t;
typedef struct { long __state[7]; } pthread_attr_t;
typedef struct { int __state; } omp_lock_t;
struct timeval { long tv_sec, tv_usec; };
struct timespec { long tv_sec, tv_nsec; };
struct option { const char *name; int has_arg, *flag, val; };

extern FILE *stdin, *stdout, *stderr;
extern char *optarg;
extern int errno, optind, opterr, optopt;

void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *aligned_alloc(size_t, size_t);
void *alloca(size_t), free(void *), exit(int), abort(void);
int posix_memalign(void **, size_t, size_t);

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
size_t strlen(const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strcat(char *, const char *);
char *strdup(const char *), *strchr(const char *, int), *strstr(const char *, const char *), *getenv(const char *);

int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), sscanf(const char *, const char *, ...);
int puts(const char *), fflush(FILE *), fclose(FILE *);
FILE *fopen(const char *, const char *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);

int atoi(const char *), abs(int), rand(void);
long lrand48(void), mrand48(void), random(void);
double drand48(void);
long atol(const char *), labs(long), strtol(const char *, char **, int);
long long atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double atof(const char *), fabs(double), sqrt(double), pow(double, double), floor(double), ceil(double);
double exp(double), log(double), log2(double), round(double), sin(double), cos(double), tan(double);

int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *), pthread_join(pthread_t, void **);
int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_unlock(pthread_mutex_t *);
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void);
void omp_set_num_threads(int), omp_set_lock(omp_lock_t *), omp_unset_lock(omp_lock_t *);
double omp_get_wtime(void);

__RMACHECK_END_C
