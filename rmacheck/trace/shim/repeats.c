/* Keeps one pass of a loop whose passes leave the same records, and counts the others.

   It is asked whenever a round of calls has ended. The records since then, and those of the last few rounds, each name
   the position at which they were last seen; the distance to that is tried as a period. */
#include "shim.h"

#include <string.h>

enum { LEAST_SAVING = 256, KEPT_ROUNDS = 3, PLACES = 1 << 16, FEW = 1 << 10 };
enum { PERIOD, TIMES };

static word first;              /* no loop begins before this */
static word round_start;
static uint64_t context;        /* a hash from which each round has been shifted out after seven more */
static uint32_t seen_at[PLACES];
static uint32_t due[FEW];       /* a repeat, by the position at which one more pass after it would end */
static word obstacles[FEW];     /* by period: the last slot that was found to stand in its way */

void forget_repeats(void) { first = round_start = slots_in_use(); }

static uint64_t hash_of(word start, word end) {
    uint64_t hash = 0;
    for (const struct slot *slot = slots + start; slot < slots + end; slot++) {
        const word *words = slot->words;
        uint64_t sum = slot->site + words[0] * 3 + words[1] * 129 + words[2] * 1025 + words[3] * 16385 +
                       words[4] * 262145 + words[5] * 4194305 + words[6] * 67108865;
        hash = (hash ^ sum) * 0x9e3779b97f4a7c15u;
    }
    return hash ^ hash >> 32;
}

static bool differs(word position, word period) { return memcmp(slots + position, slots + position - period, sizeof *slots); }

/* Whether the last slots are so many passes of one loop. Most that are not are told apart by one look or two. */
static bool has_passes(word end, word period, word passes) {
    word start = end - passes * period, *obstacle = &obstacles[period % FEW];
    if (start < first || differs(start + period, period)) return false;
    if (*obstacle >= start + period && *obstacle < end && differs(*obstacle, period)) return false;
    for (word position = end - 1; position > start + period; position--)
        if (differs(position, period)) return *obstacle = position, false;
    return true;
}

/* A pass holds whole records, and the whole of each loop within it. */
static bool is_whole_pass(word start, word period) {
    enum kind kind = slots[start].kind;
    if (kind == KIND_MORE || kind == KIND_SERIES || kind == KIND_RETURN) return false;
    for (word index = 0; index < period; index++)
        if (slots[start + index].kind == KIND_REPEAT && slots[start + index].words[PERIOD] > index) return false;
    return true;
}

/* The file is shortened first, so that a kill leaves the records of an earlier moment. */
static bool count_pass(word end) {
    word position = due[end % FEW], period = end - position - 1;
    struct slot *repeat = slots + position;
    if (position < first || period <= 0 || repeat->kind != KIND_REPEAT || repeat->words[PERIOD] != period) return false;
    if (memcmp(repeat + 1, repeat - period, period * sizeof *slots)) return false;
    shorten_records(position + 1, position, end);
    repeat->words[TIMES]++;
    return true;
}

/* How often a rank has spun on a flag is of no interest, and would keep the steps around that from being alike. */
static bool drop_round(word end, word period, word loop_start) {
    if (end - (KEPT_ROUNDS + 1) * period < loop_start || !has_passes(end, period, KEPT_ROUNDS + 1)) return false;
    if (!is_whole_pass(end - period, period)) return false;
    shorten_records(end - period, end - period, end);
    return true;
}

static bool begin_repeat(word end, word period) {
    word passes = 1 + (LEAST_SAVING + period - 1) / period, position = end - (passes - 1) * period;
    if (!has_passes(end, period, passes) || !is_whole_pass(end - period, period)) return false;
    shorten_records(position, position, end);
    append_slot(KIND_REPEAT, period, passes);
    due[(position + 1 + period) % FEW] = position;
    return true;
}

/* No call from `loop_start` on is counted by another rank. */
void fold_repeats(word loop_start) {
    lock_records();
    word end = slots_in_use();
    if (thread_count == 1 && end <= UINT32_MAX) {
        uint64_t round = hash_of(round_start, end);
        context = context << 8 ^ round;
        uint32_t *places[] = {&seen_at[round % PLACES], &seen_at[context * 0x9e3779b97f4a7c15u >> 48]};
        bool is_folded = count_pass(end);
        for (int index = 0; index < LENGTH(places) && !is_folded; index++) {
            word period = end - *places[index];
            is_folded = period > 0 && 2 * period <= end && (drop_round(end, period, loop_start) || begin_repeat(end, period));
        }
        *places[0] = *places[1] = round_start = slots_in_use();
    }
    unlock_records();
}
