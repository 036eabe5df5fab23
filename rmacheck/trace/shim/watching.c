/* Knows which memory is worth recording accesses to: windows, and the buffers of operations in flight.

   The answer may be yes for a neighbour, or for an address four gigabytes away. That costs a needless record. */
#include "shim.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_PAGE = 4096, LEAST_SLACK = 16, MOST_GRAVES = 16 };

struct span {
    uint32_t win; /* the low half of a handle tells windows apart, whatever its type */
    int target;
    word start, size;
    word slack; /* after memory that MPI allocated: the bytes in which an overrun is looked for */
};

struct spans {
    struct span *items;
    size_t length, capacity;
};

uint8_t *coverage;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct spans windows, buffers;
static struct spans reserves; /* from MPI_Alloc_mem, whose first stores may come before their window */
static struct spans graves;   /* the memory of freed windows, while nothing else is mapped there */

static size_t cell_count(word start, word size) {
    size_t count = ((uint64_t)start % CELL_BYTES + size + CELL_BYTES - 1) / CELL_BYTES;
    return size <= 0 ? 0 : count < CELLS_OF_COVERAGE ? count : CELLS_OF_COVERAGE;
}

/* A count that has reached its limit stays there. Returns whether any changed. */
static bool cover(const struct span *span, int step) {
    typedef uint8_t cells __attribute__((vector_size(16), aligned(1), may_alias));
    cells changed = {0};
    size_t count = coverage ? cell_count(span->start, span->size + span->slack) : 0;
    for (size_t done = 0; done < count;) {
        size_t cell = (cell_of(span->start) + done) % CELLS_OF_COVERAGE;
        if (count - done >= sizeof(cells) && cell + sizeof(cells) <= CELLS_OF_COVERAGE) {
            cells *counts = (cells *)&coverage[cell], is_open = (cells)(*counts != UINT8_MAX);
            *counts += is_open & (uint8_t)step, changed |= is_open;
            done += sizeof(cells);
        } else {
            if (coverage[cell] != UINT8_MAX) coverage[cell] += step, changed[0] = 1;
            done++;
        }
    }
    return memcmp(&changed, &(cells){0}, sizeof changed) != 0;
}

static void add(struct spans *spans, struct span span) {
    if (!cover(&span, 1) && spans == &buffers) return;
    if (spans->length == spans->capacity) {
        size_t capacity = 2 * spans->capacity + 16;
        struct span *items = realloc(spans->items, capacity * sizeof *items);
        if (!items) return; /* it stays covered for good */
        spans->items = items, spans->capacity = capacity;
    }
    spans->items[spans->length++] = span;
}

static void drop(struct spans *spans, uint32_t win, const word *target, const word *start) {
    size_t kept = 0;
    for (struct span *span = spans->items; span < spans->items + spans->length; span++) {
        if (span->win == win && (!target || span->target == (int)*target) && (!start || span->start == *start))
            cover(span, -1);
        else
            spans->items[kept++] = *span;
    }
    spans->length = kept;
}

bool start_watching(void) {
    pthread_mutex_lock(&lock);
    if (!coverage && (coverage = calloc(CELLS_OF_COVERAGE, 1))) {
        graves.length = 0;
        for (size_t index = 0; index < windows.length; index++) cover(&windows.items[index], 1);
    }
    pthread_mutex_unlock(&lock);
    return coverage;
}

EXPORTED bool rmacheck_is_watched(word start, word size) {
    size_t count = coverage && recording ? cell_count(start, size) : 0;
    for (size_t index = 0; index < count; index++)
        if (coverage[(cell_of(start) + index) % CELLS_OF_COVERAGE]) return true;
    return false;
}

static bool any_overlaps(const struct spans *spans, word start, word size) {
    for (const struct span *span = spans->items; span < spans->items + spans->length; span++)
        if (span->start < start + size && start < span->start + span->size) return true;
    return false;
}

/* For whole arrays, which may have far more cells than there are spans. */
bool is_watched_at_length(word start, word size) {
    if (cell_count(start, size) <= windows.length + buffers.length + reserves.length + 16)
        return rmacheck_is_watched(start, size);
    pthread_mutex_lock(&lock);
    bool is_watched = recording && (any_overlaps(&windows, start, size) || any_overlaps(&buffers, start, size) ||
                                    any_overlaps(&reserves, start, size) || any_overlaps(&graves, start, size));
    pthread_mutex_unlock(&lock);
    return is_watched;
}

bool is_in_a_window(word address) {
    if (!coverage || !rmacheck_is_watched(address, 1)) return false;
    pthread_mutex_lock(&lock);
    bool is_inside = any_overlaps(&windows, address, 1);
    pthread_mutex_unlock(&lock);
    return is_inside;
}

static word reach_from(const struct spans *spans, word address, word reach) {
    for (const struct span *span = spans->items; span < spans->items + spans->length; span++)
        if (span->start <= address && span->start + span->size - address > reach) reach = span->start + span->size - address;
    return reach;
}

/* How many bytes of a window or buffer begin at this address. */
word watched_from(word address) {
    pthread_mutex_lock(&lock);
    word reach = reach_from(&windows, address, reach_from(&buffers, address, reach_from(&reserves, address, 0)));
    pthread_mutex_unlock(&lock);
    return reach;
}

static void add_buffers(const struct effect *effect, const word *arguments, uint32_t win) {
    bool ignores_origin = effect->op != NONE && is_no_op(arguments[effect->op]);
    for (int index = ignores_origin; index < LENGTH(effect->buffers); index++) {
        const struct operand *buffer = &effect->buffers[index];
        if (buffer->address == NONE) continue;
        word count = buffer->count == NONE ? 1 : arguments[buffer->count];
        struct span span = {win, arguments[effect->target], arguments[buffer->address]};
        span.size = count * buffer->item_size;
        if (!effect->is_large && buffer->type != NONE) count = (int)count;
        if (buffer->type == NONE || measure_buffer(count, arguments[buffer->type], &span.start, &span.size))
            add(&buffers, span);
    }
}

static void add_segment(word start, word size, word win) { add(&windows, (struct span){win, NONE, start, size}); }

void watch_statics(word start, word size) {
    pthread_mutex_lock(&lock);
    add_segment(start, size, 0);
    pthread_mutex_unlock(&lock);
}

/* Another rank's copy reaches as far as this rank's own. */
static void add_copy(word start, word own) {
    word size = reach_from(&windows, own, 0);
    if (start && reach_from(&windows, start, 0) < size) add_segment(start, size, 0);
}

static void add_allocated(word start, word size, word win, word slack) {
    if (size) watch(start);
    add(&windows, (struct span){win, NONE, start, size, slack < LEAST_SLACK ? LEAST_SLACK : slack});
}

static void add_shared_segment(word start, word size, word win) {
    add_allocated(start, size, win, start ? -(start + size) & (LEAST_PAGE - 1) : LEAST_PAGE);
}

static bool is_unmapped(word address) {
    unsigned char is_resident;
    int error = errno;
    bool is_gone = mincore((void *)(address & -sysconf(_SC_PAGESIZE)), 1, &is_resident) && errno == ENOMEM;
    errno = error;
    return is_gone;
}

static void remove_at(struct spans *spans, struct span *span) {
    cover(span, -1);
    memmove(span, span + 1, (spans->items + --spans->length - span) * sizeof *span);
}

static void bury(uint32_t win) {
    for (const struct span *span = windows.items; span < windows.items + windows.length; span++) {
        if (span->win != win || !span->slack || !span->size || !is_unmapped(span->start)) continue;
        if (graves.length == MOST_GRAVES) remove_at(&graves, graves.items);
        add(&graves, *span);
    }
}

bool has_graves(void) { return graves.length; }

/* MODE_UNMAPPED for an access to the memory of a freed window, unless the address is in use again. */
int mode_of_place(word address) {
    int mode = 0;
    if (!graves.length) return 0;
    pthread_mutex_lock(&lock);
    for (struct span *span = graves.items + graves.length; !mode && span-- > graves.items;) {
        if (address < span->start || address >= span->start + span->size) continue;
        if (is_unmapped(address))
            mode = MODE_UNMAPPED;
        else
            remove_at(&graves, span);
    }
    pthread_mutex_unlock(&lock);
    return mode;
}

/* Whether MPI has allocated a window's memory at this address, be it freed by now. */
bool belongs_to_window(word address) {
    bool belongs = false;
    pthread_mutex_lock(&lock);
    for (const struct span *span = windows.items; span < windows.items + windows.length; span++)
        belongs |= span->slack && span->size && span->start == address;
    pthread_mutex_unlock(&lock);
    return belongs || mode_of_place(address);
}

static void return_reserve(word start) {
    for (struct span *span = reserves.items + reserves.length; reserves.length && span-- > reserves.items;)
        if (span->start == start) return remove_at(&reserves, span);
}

word window_of(const struct effect *effect, const word *arguments) {
    word given = effect->win == NONE ? 0 : arguments[effect->win];
    if (!effect->win_width || !given) return given;
    return effect->win_width == 8 || handle_width == 8 ? *(const word *)given : *(const int32_t *)given;
}

__attribute__((noinline)) static void apply(const struct effect *effect, const word *arguments, word win) {
    const word *base = effect->base == NONE ? NULL : &arguments[effect->base];
    pthread_mutex_lock(&lock);
    switch (effect->change) {
    case CHANGE_EXPOSES: add_segment(*base, arguments[effect->size], win); break;
    case CHANGE_ALLOCATES: add_allocated(*(const word *)*base, arguments[effect->size], win, 0); break;
    case CHANGE_RESERVES:
        add(&reserves, (struct span){0, NONE, *(const word *)*base, arguments[effect->size], LEAST_SLACK});
        break;
    case CHANGE_RETURNS: return_reserve(*base); break;
    case CHANGE_SHARES: for_each_segment(win, add_shared_segment); break;
    case CHANGE_FREES: bury(win), drop(&buffers, win, NULL, NULL); /* falls through */
    case CHANGE_DETACHES: drop(&windows, win, NULL, base); break;
    case CHANGE_POINTS: add_copy(*(const word *)*base, arguments[effect->size]); break;
    case CHANGE_STARTS:
        if (!effect->is_blocking || thread_count > 1) add_buffers(effect, arguments, win);
        break;
    case CHANGE_COMPLETES: /* another thread's later access may still be concurrent */
        if (thread_count == 1) drop(&buffers, win, effect->target == NONE ? NULL : &arguments[effect->target], NULL);
        break;
    case CHANGE_NOTHING: break;
    }
    switch_python_hooks(windows.length || buffers.length || reserves.length || graves.length);
    pthread_mutex_unlock(&lock);
}

/* `freed` is the handle that the call has overwritten. Windows are listed in any case, for code that is loaded later. */
void follow_effect(const struct effect *effect, const word *arguments, const word *freed) {
    if (coverage || effect->change < CHANGE_STARTS)
        apply(effect, arguments, freed ? *freed : window_of(effect, arguments));
}
