/* Records how an instrumented program's threads synchronize.

   Programs lock and spin far more often than they call MPI, so steps that would tell the reader nothing are left out. */
#include "shim.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { KEYS = 4096, REMEMBERED_KEYS = 32, MAX_LOCKS = 16 };

static word signal_counts[KEYS]; /* by a hash of the key */

static PER_THREAD word news; /* counts this thread's records, except for its signals and fences */
static PER_THREAD word news_at_fence = NONE, news_at_piece = NONE;
static PER_THREAD bool has_begun, is_numbered;
static PER_THREAD struct memo {
    word key, signals_seen, news_told;
} memos[REMEMBERED_KEYS];
static PER_THREAD struct {
    word keys[MAX_LOCKS];
    int count, recorded;
} locks;

static word *commit_step(enum step step, word key, int work) {
    if (is_paused) return NULL;
    put(thread_number()), put(step), put(key), put(work);
    struct slot *record = commit(KIND_THREAD, 0, 0, NULL);
    return record ? &record->words[2] : NULL;
}

static void begin(void) {
    if (!has_begun && thread_number()) commit_step(STEP_BEGIN, (word)pthread_self(), 0);
    has_begun = true;
}

/* A lock is recorded only if the thread makes another record while it holds it. */
void before_record(void) {
    if (!sees_threads()) return;
    begin();
    while (locks.recorded < locks.count) commit_step(STEP_LOCK, locks.keys[locks.recorded++], 0);
    news++;
}

static bool is_unlock_needed(word key) {
    int index = locks.count - 1;
    while (index >= 0 && locks.keys[index] != key) index--;
    if (index < 0) return false;
    bool was_recorded = index < locks.recorded;
    locks.recorded -= was_recorded;
    for (locks.count--; index < locks.count; index++) locks.keys[index] = locks.keys[index + 1];
    return was_recorded;
}

static size_t hash_of(word key) { return (uint64_t)key * 0x9e3779b97f4a7c15u >> 32; }

static void signal_or_observe(enum step step, word key) {
    word *signals = &signal_counts[hash_of(key) % KEYS], count = __atomic_load_n(signals, __ATOMIC_SEQ_CST);
    struct memo *memo = &memos[hash_of(key) % REMEMBERED_KEYS];
    if (memo->key != key) *memo = (struct memo){key, 0, NONE};
    if (step == STEP_SIGNAL ? memo->news_told == news : memo->signals_seen == count) return;
    begin();
    close_ranges();
    commit_step(step, key, 0);
    if (step == STEP_SIGNAL) {
        memo->news_told = news;
        if (__atomic_fetch_add(signals, 1, __ATOMIC_SEQ_CST) == memo->signals_seen) memo->signals_seen++;
    } else {
        memo->signals_seen = count;
        memo->news_told += memo->news_told == news; /* what came from a key is no news to it */
        news++;
    }
}

static word *take_step(enum step step, word key, int work) {
    switch (step) {
    case STEP_SIGNAL:
    case STEP_OBSERVE:
        if (thread_count > 1) signal_or_observe(step, key);
        return NULL;
    case STEP_FENCE: /* it leaves loads open, or a loop that polls would fill the file */
        if (news_at_fence != news) begin(), commit_step(step, 0, 0), close_ranges_of_stores();
        news_at_fence = news;
        return NULL;
    case STEP_LOCK:
        if (thread_count > 1 && locks.count < MAX_LOCKS) locks.keys[locks.count++] = key, close_ranges();
        return NULL;
    case STEP_UNLOCK:
        if (!is_unlock_needed(key)) return NULL;
        break;
    case STEP_SHARED:
        if (!is_in_a_window(key)) return NULL;
        break;
    case STEP_NUMBERED:
        if (is_numbered) return NULL;
        is_numbered = true;
        break;
    case STEP_PIECE:
        if (news_at_piece == news) return NULL;
        news_at_piece = news + 1;
        break;
    case STEP_CREATE:
    case STEP_FORK: __sync_val_compare_and_swap(&thread_count, 1, 2); break; /* from now on, it is not alone */
    default: break;
    }
    close_ranges();
    if (step != STEP_UNLOCK) memset(memos, 0, sizeof memos); /* it may now run work that has seen none of this */
    before_record();
    return commit_step(step, key, work);
}

word *thread_step(enum step step, word key, int work) {
    if (!recording || depth) return NULL;
    int error = errno;
    depth++;
    word *recorded_key = take_step(step, key, work);
    depth--;
    errno = error;
    return recorded_key;
}
