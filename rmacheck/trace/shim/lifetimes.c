/* Records the end of heap blocks that an RMA call has named.

   Named addresses are bits in a table that wraps around every gigabyte. A collision costs one needless record or one
   missed release, never a wrong one. */
#include "shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

enum { GRANULE = 16, /* what allocators align to, so that no two blocks share a bit */ CELLS = 1 << 20 };
enum { CELLS_OF_GROUP = 64 };

static uint64_t watched[CELLS];
static bool is_used[CELLS / CELLS_OF_GROUP]; /* lets the release of a large block pass over most cells */
static bool is_watching;

static void (*real_free)(void *);
static void *(*real_realloc)(void *, size_t);
static size_t (*usable_size)(void *);

void watch(word address) {
    uint64_t granule = (uint64_t)address / GRANULE, *cell = &watched[granule / 64 % CELLS], bit = 1ull << granule % 64;
    if (*cell & bit) return;
    __atomic_fetch_or(cell, bit, __ATOMIC_RELAXED);
    is_watching = is_used[(cell - watched) / CELLS_OF_GROUP] = true;
}

bool unwatch(word start, word size) {
    if (!is_watching || size <= 0) return false;
    uint64_t first = (uint64_t)start / GRANULE, last = ((uint64_t)start + size - 1) / GRANULE;
    bool was_watched = false;
    for (uint64_t index = first / 64; index <= last / 64 && index - first / 64 <= CELLS; index++) {
        if (!is_used[index % CELLS / CELLS_OF_GROUP]) {
            index |= CELLS_OF_GROUP - 1;
            continue;
        }
        uint64_t *cell = &watched[index % CELLS], mask = ~0ull;
        if (index == first / 64) mask &= ~0ull << first % 64;
        if (index == last / 64) mask &= ~0ull >> (63 - last % 64);
        if (*cell & mask) {
            __atomic_fetch_and(cell, ~mask, __ATOMIC_RELAXED);
            was_watched = true;
        }
    }
    return was_watched;
}

void record_release(const struct site *site, word start, word size, enum cause cause, bool is_whole) {
    if (!site || !site->id || is_paused) return;
    close_ranges();
    before_record();
    put(start), put(size), put(cause), put(is_whole);
    commit(KIND_RELEASE, 0, site->id, NULL);
}

__attribute__((constructor)) static void find_allocator(void) {
    static PER_THREAD volatile bool is_searching; /* dlsym itself may free */
    if (is_searching) return;
    is_searching = true;
    real_realloc = dlsym(RTLD_NEXT, "realloc");
    real_free = dlsym(RTLD_NEXT, "free");
    /* One allocator cannot measure another's blocks. */
    void *measure = dlsym(RTLD_NEXT, "malloc_usable_size");
    Dl_info own, other;
    if (dladdr(real_free, &own) && dladdr(measure, &other) && own.dli_fbase == other.dli_fbase) usable_size = measure;
    is_searching = false;
}

static bool is_named(word address) {
    uint64_t granule = (uint64_t)address / GRANULE;
    return watched[granule / 64 % CELLS] >> granule % 64 & 1;
}

static void note_release(void *block, word size, enum cause cause, void *caller) {
    int error = errno;
    depth++;
    record_release(native_site(caller, &error), (word)block, size, cause, size != 0);
    depth--;
    errno = error;
}

static void release(void *block, enum cause cause, void *caller) {
    if (!block || !recording || !is_watching || !usable_size) return;
    /* The allocator cannot measure what MPI has mapped, and is about to end the process. */
    if (!depth && is_named((word)block) && belongs_to_window((word)block)) return note_release(block, 0, cause, caller);
    word size = usable_size(block);
    bool was_named = unwatch((word)block, size);
    /* Accesses to a block may have been recorded, and another thread may be given its memory next. */
    if (depth || !(was_named || (thread_count > 1 && sees_threads() && rmacheck_is_watched((word)block, size)))) return;
    note_release(block, size, cause, caller);
}

EXPORTED void free(void *block) {
    if (!real_free) find_allocator();
    release(block, CAUSE_FREED, __builtin_return_address(0));
    if (real_free) real_free(block);
}

EXPORTED void *realloc(void *block, size_t size) {
    if (!real_realloc) find_allocator();
    release(block, CAUSE_REALLOCATED, __builtin_return_address(0));
    return real_realloc(block, size);
}
