/* Leaves calls out: those that the user does not want, and the middle of a job whose file is full.

   Between a pause and its resumption stands only what later records rest on: the calls that make and free handles, and
   the last that opened or closed each epoch. */
#include "shim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_BACKLOG = 4096, KEYS = 1 << 14, PERIOD = 0 };

bool is_paused;
word steps;
int calls_in_flight;

static bool is_pause_wanted;
static word period_start, period_end;   /* in milliseconds; an end of 0 is none */
static word pause_start, squeezed;      /* positions: of the last pause, and up to which it has been squeezed */
static struct mark {
    word position, steps;
} head, middle; /* where the first steps end, and where the latest begin that will survive the next cut */

void read_period(void) {
    const char *period = getenv(PERIOD_VARIABLE);
    if (period) sscanf(period, "%ld:%ld", &period_start, &period_end);
}

static int traits_of(const struct slot *slot) { return slot->kind == KIND_CALL ? calls[slot->call]->traits : 0; }

/* A window, with the target of a lock or the kind of epoch. */
static uint64_t epoch_of(const struct slot *slot) {
    const struct call *call = calls[slot->call];
    int count = 0, target = call->effect.target;
    while (call->inputs[count].source != FROM_NOTHING) count++;
    word part = call->traits & FENCES ? -1 : target == NONE ? -2 : slot->words[target];
    return ((slot->words[count - 1] * 0x9e3779b97f4a7c15u + part) * 0x9e3779b97f4a7c15u) | 1;
}

static bool is_new(uint64_t *keys, uint64_t key) {
    for (int tries = 0, index = key >> 50; tries < 16; tries++, index = (index + 1) % KEYS) {
        if (keys[index] == key) return false;
        if (!keys[index]) return keys[index] = key;
    }
    return true;
}

/* Sets `kept[i]` to the number of slots that stay among the first i. */
static void choose(struct slot *start, word count, uint32_t *kept) {
    static uint64_t keys[KEYS];
    memset(keys, 0, sizeof keys);
    for (word index = count, length = 1; index-- > 0; length++) {
        const struct slot *slot = start + index;
        if (slot->kind == KIND_MORE) continue;
        bool stays = slot->kind == KIND_SITE || slot->kind == KIND_SIGHT || slot->kind == KIND_EXCEPTION ||
                     traits_of(slot) & LASTS || (traits_of(slot) & SETS_EPOCH && is_new(keys, epoch_of(slot))) ||
                     (slot->kind == KIND_RETURN && calls[slot->call]->traits & LASTS);
        for (; length; length--) kept[index + length] = stays;
    }
    for (word index = 0; index < count; index++) {
        struct slot *slot = start + index;
        if (slot->kind == KIND_REPEAT || (slot->kind == KIND_RETURN && kept[index + 1])) {
            word back = slot->words[PERIOD], distance = back <= index ? kept[index] - kept[index - back] : 0;
            kept[index + 1] = (slot->words[PERIOD] = distance) > 0;
        }
        kept[index + 1] += kept[index];
    }
}

/* Leaves of the slots from `start` to `end` only what later records rest on. Returns the new end. */
static word squeeze(word start, word end) {
    uint32_t *kept = calloc(end - start + 1, sizeof *kept);
    if (!kept) return stop_records(STOP_NO_MEMORY), start;
    choose(slots + start, end - start, kept);
    for (word index = 0; index < end - start; index++)
        if (kept[index + 1] > kept[index]) slots[start + kept[index]] = slots[start + index];
    end = start + kept[end - start];
    free(kept);
    return end;
}

/* While slots move, the file ends before them. */
static void squeeze_pause(void) {
    word end = slots_in_use();
    shorten_records(pause_start, pause_start, pause_start);
    shorten_records(squeezed = squeeze(pause_start, end), pause_start, end);
    forget_repeats();
}

static void cut_middle(void) {
    word end = slots_in_use(), latest = end - middle.position;
    shorten_records(head.position, head.position, head.position);
    word lasting = squeeze(head.position, middle.position) - head.position, resumed = head.position + lasting + 2;
    if (resumed > middle.position) return stop_records(STOP_SIZE_LIMIT);
    memmove(slots + head.position + 1, slots + head.position, lasting * sizeof *slots);
    slots[head.position] = (struct slot){KIND_PAUSE, .words = {PAUSE_SIZE_LIMIT, head.steps}};
    slots[resumed - 1] = (struct slot){KIND_RESUME, .words = {middle.steps}};
    memmove(slots + resumed, slots + middle.position, latest * sizeof *slots);
    shorten_records(resumed + latest, head.position, end);
    middle = (struct mark){resumed + latest, steps};
    if (middle.position > capacity - capacity / 8) middle.position = capacity; /* too much lasts: let it run full */
    forget_repeats();
}

/* The first three eighths of the file stay, and at least a quarter holds the latest steps. */
static void keep_within_size(void) {
    word used = slots_in_use();
    struct mark *next = !head.position ? &head : !middle.position ? &middle : NULL;
    if (next && used > (next == &head ? 3 : 5) * (capacity / 8)) {
        *next = (struct mark){used, steps};
        forget_repeats();
    } else if (!next && used > capacity - capacity / 16 && middle.position < capacity) {
        cut_middle();
    }
}

static void switch_pause(enum pause reason) {
    if (is_paused && !calls_in_flight) squeeze_pause();
    append_slot(is_paused ? KIND_RESUME : KIND_PAUSE, is_paused ? steps : reason, is_paused ? 0 : steps);
    is_paused = !is_paused;
    pause_start = squeezed = slots_in_use();
    forget_repeats();
}

/* No record of this thread may still grow. `is_alone` if no call is under way around the one that has just ended. */
void follow_schedule(bool is_alone) {
    word now = period_start || period_end ? milliseconds_passed() : 0;
    bool is_outside = now < period_start || (period_end && now >= period_end);
    bool switches = (is_pause_wanted || is_outside) != is_paused;
    if (!recording || !is_alone || !(switches || is_paused || slots_in_use() > 3 * (capacity / 8))) return;
    lock_records();
    if ((is_pause_wanted || is_outside) != is_paused)
        switch_pause(is_pause_wanted ? PAUSE_PCONTROL : PAUSE_PERIOD);
    else if (!is_paused && thread_count == 1)
        keep_within_size();
    else if (is_paused && !calls_in_flight && slots_in_use() - squeezed > LONGEST_BACKLOG + squeezed - pause_start)
        squeeze_pause();
    unlock_records();
}

static void request_pause(bool is_wanted) {
    is_pause_wanted = is_wanted;
    if (!recording || depth) return;
    depth++;
    series_entry = NULL;
    close_ranges();
    follow_schedule(true);
    depth--;
}

/* The standard gives the levels 0 and 1 this meaning. Other tools may take further arguments. */
#define PCONTROL(name) \
    EXPORTED int name(word level, word a, word b, word c, word d, word e) { \
        static int (*real)(int, ...); \
        if (!real) real = find_function(#name); \
        if ((uint32_t)level <= 1) request_pause(!(int)level); \
        return real ? real(level, a, b, c, d, e) : 0; \
    }
PCONTROL(MPI_Pcontrol) PCONTROL(PMPI_Pcontrol)
