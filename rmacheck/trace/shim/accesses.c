/* Records the program's loads and stores, merging those of one instruction into ranges. */
#include "shim.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static int languages; /* as bits: whose accesses are reported */
static word closings; /* by any thread */
static pthread_key_t cursors_key;
static PER_THREAD struct cursor *cursors, *in_use;

static void announce(enum language language) {
    put(language);
    commit(KIND_SIGHT, 0, 0, NULL);
}

void announce_sight(void) {
    if (languages & 1 << LANGUAGE_NATIVE) announce(LANGUAGE_NATIVE);
    if (languages & 1 << LANGUAGE_PYTHON) announce(LANGUAGE_PYTHON);
}

static bool see(enum language language) {
    if (!start_watching()) return false;
    bool is_new = !(__atomic_fetch_or(&languages, 1 << language, __ATOMIC_RELAXED) & 1 << language);
    if (is_new && recording) announce(language);
    return true;
}

bool sees_threads(void) { return languages & 1 << LANGUAGE_NATIVE; }

static void close_cursors(void) {
    for (; in_use; in_use = in_use->next) in_use->key = 0;
}

void close_ranges(void) {
    close_cursors();
    if (languages & 1 << LANGUAGE_PYTHON) __atomic_add_fetch(&closings, 1, __ATOMIC_RELAXED);
}

static void close_plain_cursors(void) {
    for (struct cursor **link = &in_use; *link;) {
        if ((*link)->run->mode & (MODE_ATOMIC | MODE_VOLATILE))
            link = &(*link)->next;
        else
            (*link)->key = 0, *link = (*link)->next;
    }
}

void close_ranges_of_stores(void) {
    for (struct cursor *cursor = in_use; cursor; cursor = cursor->next)
        if (cursor->run->mode & MODE_STORE) return close_cursors();
}

/* The program's hooks keep their pointer to the table, so it goes only after all other destructors of the thread. */
static void free_cursors(void *table) {
    static PER_THREAD int round;
    if (++round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(cursors_key, table);
        return;
    }
    cursors = in_use = NULL;
    free(table);
}

static void create_cursors_key(void) { pthread_key_create(&cursors_key, free_cursors); }

static struct cursor *cursor_for(word key) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!cursors) {
        if (!(cursors = calloc(CURSORS, sizeof *cursors))) return stop_records(STOP_NO_MEMORY), NULL;
        pthread_once(&once, create_cursors_key);
        pthread_setspecific(cursors_key, cursors);
    }
    return &cursors[cursor_of(key)];
}

static struct range *commit_range(const struct site *site, struct range range) {
    if (!site || !site->id) return NULL;
    before_record();
    put(range.start), put(range.end), put(range.count), put(range.stride), put(range.mode);
    struct slot *record = commit(range.mode & MODE_UNSEEN ? KIND_UNSEEN : KIND_ACCESS, 0, site->id, NULL);
    return record ? (struct range *)record->words : NULL;
}

static bool extend(struct range *run, word start, word end) {
    if (start > run->end || end < run->start) return false;
    if (start == run->start && end == run->end) run->mode |= MODE_REPEATED;
    if (start < run->start) run->start = start;
    if (end > run->end) run->end = end;
    return true;
}

static bool absorb(struct range *block, const struct range *run) {
    word distance = run->start - block->start;
    if (run->end - run->start != block->end - block->start) return false;
    if (!distance) return true;
    if (block->count == 1) block->stride = distance;
    word index = distance / block->stride;
    if (distance % block->stride || index < 0 || index > block->count) return false;
    block->count += index == block->count;
    return true;
}

static bool widen(struct range *slab, const struct range *block) {
    if (block->count == 1 || block->count != slab->count || block->stride != slab->stride) return false;
    if (block->start > slab->end || block->end < slab->start) return false;
    if (block->start < slab->start) slab->start = block->start;
    if (block->end > slab->end) slab->end = block->end;
    return true;
}

/* Moves the run's bytes into the earlier records, so that its own can be used again. */
static bool vacate_run(struct cursor *cursor) {
    struct range *block = cursor->block;
    if (!block) return false;
    if (absorb(block, cursor->run)) return true;
    if (!cursor->slab || !widen(cursor->slab, block)) return false;
    *block = *cursor->run;
    return true;
}

/* Adds bytes to the cursor's records, if that takes no new one. */
static bool merge(struct cursor *cursor, word key, word start, word end, int mode) {
    struct range *run = cursor->run;
    if (cursor->key != key || (run->mode & ~MODE_REPEATED) != mode) return false;
    if (extend(run, start, end)) return true;
    if (!vacate_run(cursor)) return false;
    run->start = start, run->end = end, run->mode = mode;
    return true;
}

static void open_run(struct cursor *cursor, word key, struct range *run) {
    if (!run) return;
    if (!cursor->key) cursor->next = in_use, in_use = cursor;
    bool goes_on = cursor->key == key && !((cursor->run->mode ^ run->mode) & ~MODE_REPEATED);
    /* A lone run may be the first of the next block. */
    if (!goes_on || (cursor->block && cursor->block->count > 1)) cursor->slab = goes_on ? cursor->block : NULL;
    cursor->block = goes_on ? cursor->run : NULL;
    cursor->key = key, cursor->run = run;
}

/* No instruction has a negative address. */
static word key_of_site(const struct site *site, int mode) {
    return site ? -4 * (3 * (word)site->id + (mode & MODE_UNSEEN ? 2 : mode & MODE_STORE)) : 0;
}

static struct cursor *native_access(void *caller, word address, word size, int mode) {
    if (!is_programs_turn() || !rmacheck_is_watched(address, size)) return cursors;
    int error = errno;
    depth++;
    if (mode & MODE_UNSEEN && !(size = watched_from(address))) return depth--, cursors;
    struct site *site = mode & BY_PATH ? native_site(caller, &error) : NULL;
    word key = site ? key_of_site(site, mode) : (word)caller;
    bool sets_flag = mode & MODE_ATOMIC && mode & MODE_STORE && !(mode & ORDERS_NOTHING);
    mode = (mode & ~(BY_PATH | ORDERS_NOTHING)) | mode_of_place(address);
    struct cursor *cursor = cursor_for(key);
    /* Merging moves an access back in time. A flag must not be set before the data, nor the data read before the flag. */
    bool reads_flag = mode & (MODE_ATOMIC | MODE_VOLATILE) && !(mode & MODE_STORE);
    if (sets_flag && in_use && (in_use != cursor || in_use->next)) close_cursors();
    if (cursor && !merge(cursor, key, address, address + size, mode)) {
        if (reads_flag && cursor->key != key) close_plain_cursors();
        struct range range = {address, address + size, 1, 0, mode};
        open_run(cursor, key, commit_range(site ? site : native_site(caller, &error), range));
    }
    depth--;
    errno = error;
    return cursors;
}

EXPORTED const struct hooks *CONNECT(void) {
    static struct hooks hooks = {.access = native_access, .step = thread_step};
    if (!see(LANGUAGE_NATIVE)) return NULL;
    hooks.coverage = coverage;
    return &hooks;
}

bool see_python(void) { return see(LANGUAGE_PYTHON); }

/* An access by the running Python line: `size` bytes, `count` times at `stride`. `mode` has the bits of `enum mode`. */
void python_access(word address, word size, word count, word stride, int mode) {
    static PER_THREAD word closings_seen;
    word reach = (count - 1) * stride;
    if (size <= 0 || count <= 0 || !is_programs_turn()) return;
    if (!is_watched_at_length(reach < 0 ? address + reach : address, size + labs(reach))) return;
    depth++;
    /* Python's threads are ordered as they ran, so no range may grow past another thread's call. */
    if (closings_seen != closings) close_cursors(), closings_seen = closings;
    struct site *site = python_site();
    mode |= mode_of_place(address);
    struct range range = {address, address + size, count, stride, mode};
    word key = key_of_site(site, mode);
    struct cursor *cursor = key && count == 1 && !(mode & MODE_LOST) ? cursor_for(key) : NULL;
    if (!cursor)
        commit_range(site, range);
    else if (!merge(cursor, key, range.start, range.end, mode))
        open_run(cursor, key, commit_range(site, range));
    depth--;
}
