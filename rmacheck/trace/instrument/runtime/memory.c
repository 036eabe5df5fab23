/* The hooks that the compiler calls before each load and store, and the C library's functions that do either. */
#include "runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUOTED(name) #name
#define NAME_OF(macro) QUOTED(macro)

const struct hooks *rmacheck_hooks;
PER_THREAD bool rmacheck_has_stored;

/* assembler.py has the program read these too. */
const uint8_t *rmacheck_coverage;
PER_THREAD struct cursor *rmacheck_cursors;
_Static_assert(CURSORS == 1024 && sizeof(struct cursor) == 40 && offsetof(struct cursor, run) == 8 &&
               offsetof(struct range, end) == 8, "assembler.py knows this layout");

__attribute__((constructor)) void __tsan_init(void) {
    static bool has_looked;
    if (has_looked) return;
    has_looked = true;
    const struct hooks *(*connect)(void) = dlsym(RTLD_DEFAULT, NAME_OF(CONNECT));
    if (!connect) dlerror();
    if (connect) rmacheck_hooks = connect();
    rmacheck_coverage = rmacheck_hooks ? rmacheck_hooks->coverage : calloc(CELLS_OF_COVERAGE, 1);
}

__attribute__((noinline, cold)) static void record(void *caller, word address, word size, int mode) {
    rmacheck_cursors = rmacheck_hooks->access(caller, address, size, mode);
}

/* Nearly every access is unwatched, or follows the one that its instruction made before. */
__attribute__((always_inline)) static inline void touch(void *caller, word address, word size, int mode) {
    if (mode & MODE_STORE) rmacheck_has_stored = true;
    if (!rmacheck_coverage || !rmacheck_coverage[cell_of(address)]) return;
    struct cursor *cursors = rmacheck_cursors, *cursor = cursors + cursor_of((word)caller);
    if (__builtin_expect(cursors && cursor->key == (word)caller && cursor->run->end == address, true))
        cursor->run->end = address + size;
    else
        record(caller, address, size, mode);
}

/* Threads use volatile variables as flags, whatever the standards say. */
#define HOOKS(prefix, size) \
    void prefix##read##size(word address) { touch(CALLER, address, size, 0); } \
    void prefix##write##size(word address) { touch(CALLER, address, size, MODE_STORE); } \
    void prefix##volatile_read##size(word address) { \
        note(STEP_OBSERVE, address); \
        touch(CALLER, address, size, MODE_VOLATILE); \
    } \
    void prefix##volatile_write##size(word address) { \
        touch(CALLER, address, size, MODE_STORE | MODE_VOLATILE); \
        note(STEP_SIGNAL, address); \
    }
#define SIZE(size) HOOKS(__tsan_, size) HOOKS(__tsan_unaligned_, size)
SIZE(1) SIZE(2) SIZE(4) SIZE(8) SIZE(16)

void __tsan_read_range(void *address, word size) { note_access(CALLER, address, size, 0); }
void __tsan_write_range(void *address, word size) { note_access(CALLER, address, size, MODE_STORE); }
void __tsan_vptr_read(word address) { touch(CALLER, address, sizeof(void *), 0); }
void __tsan_vptr_update(word address, void *table) { touch(CALLER, address, sizeof table, MODE_STORE); }
void __tsan_func_entry(void *caller) {}
void __tsan_func_exit(void) {}
void __tsan_ignore_thread_begin(void) {}
void __tsan_ignore_thread_end(void) {}

#define NOTE_RANGE(address, size, mode) note_access(CALLER, address, size, mode | BY_PATH)

#define COPY(name) \
    WRAP(void *, name, void *target, const void *source, size_t size) { \
        NOTE_RANGE(source, size, 0); \
        NOTE_RANGE(target, size, MODE_STORE); \
        return REAL(name)(target, source, size); \
    } \
    __typeof__(__wrap_##name) __tsan_##name __attribute__((alias("__wrap_" #name)));
COPY(memcpy) COPY(memmove)

WRAP(void *, memset, void *target, int byte, size_t size) {
    NOTE_RANGE(target, size, MODE_STORE);
    return REAL(memset)(target, byte, size);
}
__typeof__(__wrap_memset) __tsan_memset __attribute__((alias("__wrap_memset")));

WRAP(int, memcmp, const void *one, const void *other, size_t size) {
    NOTE_RANGE(one, size, 0);
    NOTE_RANGE(other, size, 0);
    return REAL(memcmp)(one, other, size);
}

WRAP(char *, strcpy, char *target, const char *source) {
    size_t size = strlen(source) + 1;
    NOTE_RANGE(source, size, 0);
    NOTE_RANGE(target, size, MODE_STORE);
    return REAL(strcpy)(target, source);
}

WRAP(char *, strncpy, char *target, const char *source, size_t size) {
    NOTE_RANGE(source, strnlen(source, size), 0);
    NOTE_RANGE(target, size, MODE_STORE);
    return REAL(strncpy)(target, source, size);
}

#define TRANSFER(name, mode) \
    WRAP(size_t, name, void *items, size_t size, size_t count, FILE *file) { \
        size_t done = REAL(name)(items, size, count, file); \
        NOTE_RANGE(items, done * size, mode); \
        return done; \
    }
TRANSFER(fread, MODE_STORE) TRANSFER(fwrite, 0)
