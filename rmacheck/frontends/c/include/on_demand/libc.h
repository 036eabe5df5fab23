/* The rest of the C library, a name on each line. A file gets those that it misses, so none clashes with its own. */
typedef unsigned char u_char;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned u_int;
typedef unsigned long ulong;
typedef unsigned long u_long;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned u_int32_t;
typedef unsigned long u_int64_t;
#define UCHAR_MAX 255
#define USHRT_MAX 65535
#define SHRT_MIN (-32768)
#define LLONG_MIN (-__LONG_LONG_MAX__ - 1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define MAP_FAILED ((void *)-1)
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE 30
double cbrt(double);
double trunc(double);
double rint(double);
double log10(double);
double exp2(double);
double fmod(double, double);
double fmin(double, double);
double fmax(double, double);
float sqrtf(float);
float powf(float, float);
float fabsf(float);
float floorf(float);
float ceilf(float);
float roundf(float);
long lround(double);
long lrint(double);
long long llround(double);
long long llrint(double);
long long llabs(long long);
int getpagesize(void);
long sysconf(int);
int getopt(int, char *const *, const char *);
int getopt_long(int, char *const *, const char *, const struct option *, int *);
int getopt_long_only(int, char *const *, const char *, const struct option *, int *);
int scanf(const char *, ...);
int fscanf(FILE *, const char *, ...);
int fseek(FILE *, long, int);
int chdir(const char *);
int fseeko(FILE *, off_t, int);
void rewind(FILE *);
int fgetc(FILE *);
int getc(FILE *);
char *fgets(char *, int, FILE *);
int strcasecmp(const char *, const char *);
void bzero(void *, size_t);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *memalign(size_t, size_t);
void *valloc(size_t);
void *_mm_malloc(size_t, size_t);
void _mm_free(void *);
void *mmap(void *, size_t, int, int, int, off_t);
int munmap(void *, size_t);
time_t time(time_t *);
pid_t getpid(void);
ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
ssize_t pread(int, void *, size_t, off_t);
ssize_t pwrite(int, const void *, size_t, off_t);
