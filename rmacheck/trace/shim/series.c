/* Packs a run of operations from one call path that differ only in their origin, target and displacement.

   Such loops are where programs call MPI most often, and fresh pages of the file are most of what a record costs. */
#include "shim.h"

#include <errno.h>
#include <string.h>

/* Where Put, Get and Accumulate have their arguments. Only the last has a ninth. */
enum { ORIGIN, ORIGIN_COUNT, ORIGIN_TYPE, TARGET, DISPLACEMENT, TARGET_COUNT, TARGET_TYPE, EIGHTH, NINTH };
enum { SLOTS_OF_CALL = 2, SLOTS_TO_A_TICK = 16 };

struct packed {
    int32_t count, distance;
    struct deltas {
        int32_t origin, target, displacement;
    } calls[SERIES_LENGTH];
};
_Static_assert(sizeof(struct packed) == sizeof(word[SLOT_WORDS]), "a series fills its slot");

PER_THREAD const struct entry *series_entry;

static PER_THREAD struct {
    const struct site *site;
    const word *stack;
    word model[NINTH + 1];
    word start, end;   /* positions: of the model, and after the last slot */
    struct slot *slot; /* the last, if it has room */
} series;

void begin_series(const struct entry *entry, const word *arguments, const struct site *site, word position) {
    series_entry = entry;
    series.site = site, series.stack = arguments, series.slot = NULL;
    series.start = position, series.end = position + SLOTS_OF_CALL;
    memcpy(series.model, arguments, sizeof series.model);
}

static bool is_like_model(const word *given) {
#define CHANGE(index) (given[index] ^ series.model[index])
    word handles = CHANGE(ORIGIN_TYPE) | CHANGE(TARGET_TYPE) | CHANGE(EIGHTH) | CHANGE(NINTH);
    return !(int32_t)(CHANGE(ORIGIN_COUNT) | CHANGE(TARGET_COUNT) | handles) && (handle_width == 4 || !handles);
}

static struct slot *append(const struct entry *entry, struct deltas deltas) {
    struct slot *slot = series.slot;
    if (!slot) {
        struct packed packed = {1, series.end - series.start, {deltas}};
        int error = errno;
        if (series.end % SLOTS_TO_A_TICK == 0) note_progress();
        slot = commit_at(series.end++, KIND_SERIES, entry->call->code, series.site->id, &packed);
        errno = error;
        return series.slot = slot;
    }
    if (slots_in_use() != series.end) return NULL;
    struct packed *packed = (struct packed *)slot->words;
    int count = packed->count;
    packed->calls[count] = deltas;
    __atomic_store_n(&packed->count, count + 1, __ATOMIC_RELEASE);
    slot->state = STATE_ENTERED;
    if (count + 1 == SERIES_LENGTH) series.slot = NULL;
    return slot;
}

/* Returns the slot whose state stands for the call's, or null if the call needs a record of its own. */
struct slot *extend_series(const struct entry *entry, const word *arguments, void *caller) {
    word origin = arguments[ORIGIN] - series.model[ORIGIN];
    word target = (word)(int)arguments[TARGET] - (int)series.model[TARGET];
    word displacement = arguments[DISPLACEMENT] - series.model[DISPLACEMENT];
    struct deltas deltas = {origin, target, displacement};
    if (deltas.origin != origin || deltas.target != target || deltas.displacement != displacement) return NULL;
    if (arguments != series.stack || !is_like_model(arguments) || !is_taken(series.site, caller)) return NULL;
    watch(arguments[ORIGIN]);
    return append(entry, deltas);
}
