/* Records one call, makes it, and records what it returned. */
#include "shim.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int function(word, word, word, word, word, word, word, word, word, word, word, word, word);
typedef int operation(word, word, word, word, word, word, word, word, word);

static PER_THREAD const struct call *enclosing;
static PER_THREAD int lifecycle_depth; /* MPI starts sessions of its own, while a layered library starts the program's MPI */
static PER_THREAD word progress; /* counts this thread's calls, except for tests that found nothing */
static PER_THREAD word loop_start; /* past the start of the last call that no loop may lose */

EXPORTED const bool rmacheck_takes_static_calls = true; /* see instrument/static.py */

static uint32_t node_comm; /* the low half of its handle, until the program has asked how large it is */

static int width_of(const struct field *field) { return field->width == HANDLE ? handle_width : field->width; }

static word item(word array, int index, int width) {
    return !array ? 0 : width == 4 ? ((const int32_t *)array)[index] : ((const word *)array)[index];
}

static void put_array(word array, int length, int width) {
    if (length < 0 || (length && !array)) length = NONE;
    put(length);
    for (int index = 0; index < length; index++) put(item(array, index, width));
}

static int completed_count(const struct call *call, const word *arguments) {
    if (call->outcount != NONE) return item(arguments[call->outcount], 0, 4);
    return call->statuses != NONE ? (int)arguments[call->count] : 1;
}

static void put_fields(const struct field *field, const struct call *call, const word *arguments) {
    for (; field->source != FROM_NOTHING; field++) {
        word value = arguments[field->argument];
        int width = width_of(field), size;
        switch (field->source) {
        case FROM_VALUE: put(width == 4 ? (int32_t)value : value); break;
        case FROM_WATCHED: watch(value), put(value); break;
        case FROM_POINTEE: put(item(value, 0, width)); break;
        case FROM_STRING: put(value ? (word)strlen((const char *)value) : NONE); break;
        case FROM_IS_SYMMETRIC: put(is_symmetric(value)); break;
        case FROM_ARRAY: put_array(value, (int)arguments[field->length], width); break;
        case FROM_INDICES: put_array(value, completed_count(call, arguments), width); break;
        case FROM_STATUSES: put_statuses(value, completed_count(call, arguments)); break;
        case FROM_INFO: put_info(value); break;
        case FROM_GROUP: put_group(value); break;
        case FROM_COMMUNICATOR: put_communicator(item(value, 0, width)); break;
        case FROM_SEGMENTS: put_segments(item(value, 0, width)); break;
        case FROM_SEND_ARRAY:
        case FROM_RECEIVE_ARRAY: {
            const word *sendbuf = field->source == FROM_SEND_ARRAY ? &arguments[call->sendbuf] : NULL;
            const word *root = call->root != NONE ? &arguments[call->root] : NULL;
            bool is_used = is_per_rank_argument_used(arguments[call->comm], root, sendbuf, &size);
            put_array(value, is_used ? size : NONE, width);
            break;
        }
        case FROM_NOTHING: break;
        }
    }
}

static int forward(struct entry *entry, const word *a) {
    if (!entry->real && !(entry->real = find_function(entry->name))) {
        fprintf(stderr, "rmacheck: the program's MPI has no %s, unlike the tracer's\n", entry->name);
        _exit(2);
    }
    if (entry->invoke) return entry->invoke(entry->real, a), 0;
    return ((function *)entry->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static struct site *site_of(void *caller, const word *arguments) {
    struct site *site = native_site(caller, arguments);
    if (site && site->is_mpi4py) return python_site();
    return site && !site->is_internal ? site : NULL;
}

/* Libraries free their windows in attribute callbacks, which MPI runs from inside a few calls. */
static bool is_programs_own(const struct call *call) {
    return !depth || (enclosing && enclosing->traits & RUNS_CALLBACKS && call != enclosing);
}

bool is_programs_turn(void) { return recording && !depth && !is_paused; }

static bool found_nothing(const struct call *call, const word *arguments) {
    int answer = call->flag != NONE ? call->flag : call->outcount;
    return answer != NONE && item(arguments[answer], 0, 4) == 0;
}

static bool ends_step(const struct call *call, const word *arguments) {
    bool is_fence = call->traits & FENCES;
    if (call->traits & OF_SYMMETRIC_MEMORY) return call->traits & MEETS;
    return call->traits & MEETS && spans_world(arguments[is_fence ? call->effect.win : call->comm], is_fence);
}

/* All records of this thread are final now. */
static void end_round(const struct call *call) {
    if (!recording) return;
    if (call->traits & ENDS_ROUND && depth == 1 && thread_count == 1) fold_repeats(loop_start);
    if (loop_start > slots_in_use()) loop_start = slots_in_use();
    follow_schedule(depth == 1);
    if (call->traits & (ENDS_ROUND | LASTS)) save_records(NULL, depth == 1);
}

static int record_and_forward(struct entry *entry, word *arguments, struct site *site, int error_number) {
    const struct call *call = entry->call;
    if (site->is_python && !(call->traits & REPEATABLE)) note_pending_exception();
    before_record();
    put_fields(call->inputs, call, arguments);
    /* A loop of tests that find nothing leaves one record for each site. */
    struct slot *record = site->idle_poll;
    word position = site->idle_position;
    if (record && site->idle_since == progress && record->call == call->code && draft_equals(record)) {
        discard_draft();
        record->state = STATE_ENTERED;
    } else if (!(record = commit(KIND_CALL, call->code, site->id, &position))) {
        return forward(entry, arguments);
    }
    site->idle_poll = NULL;
    uint32_t site_id = site->id; /* a callback's calls may push the site out of its table */

    int status = call->statuses != NONE ? call->statuses : call->status;
    int capacity = call->statuses != NONE ? (int)arguments[call->count] : 1;
    void *own_statuses = status == NONE ? NULL : statuses_in_place_of(arguments[status], capacity);
    if (own_statuses) arguments[status] = (word)own_statuses;

    const struct effect *effect = &call->effect;
    word freed = effect->change == CHANGE_FREES ? window_of(effect, arguments) : 0;

    if (!(call->traits & PACKABLE)) save_records(record, false);
    errno = error_number;
    enclosing = call;
    int error = forward(entry, arguments);
    enclosing = NULL;

    if (!error && found_nothing(call, arguments)) {
        record->state = STATE_IDLE;
        site->idle_poll = record, site->idle_position = position, site->idle_since = progress;
    } else {
        progress++;
        close_ranges();
        if (!error && effect->change) follow_effect(effect, arguments, freed ? &freed : NULL);
        /* Among threads, the moment of each return matters too. */
        if (recording && (error || call->outputs->source != FROM_NOTHING || thread_count > 1)) {
            put(position);
            error ? put_error(error) : put_fields(call->outputs, call, arguments);
            commit_return(call->code, site_id);
        }
        bool is_step = !error && ends_step(call, arguments);
        steps += is_step;
        record->state = error ? STATE_FAILED : STATE_RETURNED + is_step * ENDS_STEP;
        if (call->traits & PACKABLE && !error && !site->is_python) begin_series(entry, arguments, site, position);
        if (!(call->traits & REPEATABLE)) loop_start = position + 1;
        if (thread_count > 1) save_records(record, false);
        note_progress();
    }
    free(own_statuses);
    return error;
}

__attribute__((noinline)) static int intercept_in_full(struct entry *entry, word *arguments, void *caller) {
    const struct call *call = entry->call, *outer = enclosing;
    bool is_recorded = recording && is_programs_own(call), is_in_pause = is_recorded && is_paused;
    word earlier_progress = progress;
    int error_number = errno;
    if (is_recorded) series_entry = NULL;
    depth++;
    bool is_lifecycle = call->traits & (STARTS_MPI | ENDS_MPI), is_outermost = is_lifecycle && !lifecycle_depth++;
    enclosing = NULL;
    bool is_left_out = is_in_pause && !(call->traits & (LASTS | SETS_EPOCH));
    struct site *site = is_recorded && !is_left_out ? site_of(caller, arguments) : NULL;
    /* A callback that ends in a jump seems to call from within the library, which itself uses the PMPI names. */
    if (!site && is_recorded && !is_left_out && outer && entry->name[0] != 'P') site = native_site(caller, arguments);
    /* A profiling library stands between MPI_Finalize and PMPI_Finalize, and the callbacks come after both. */
    if (!site && outer == call) enclosing = call;
    if (call->traits & ENDS_MPI && call->traits & OF_SESSION && is_outermost) end_session(arguments[0]);
    if (is_in_pause) lock_records(), calls_in_flight++, unlock_records();
    int error = site ? record_and_forward(entry, arguments, site, error_number) : forward(entry, arguments);
    if (is_in_pause) lock_records(), calls_in_flight--, unlock_records();
    enclosing = NULL;
    if (call->traits & LASTS) forget_handles();
    if (is_left_out && !error) {
        /* The library's own collectives, as in its file I/O, are no steps. */
        if (ends_step(call, arguments) && (site = native_site(caller, arguments)) && !site->is_internal) steps++;
        progress++, note_progress();
    }
    if (progress != earlier_progress && !series_entry) end_round(call);
    if (call->traits & STARTS_MPI && !error && is_outermost) {
        start_recording(call->traits & OF_SESSION ? (const word *)arguments[2] : NULL, call->traits & OF_SYMMETRIC_MEMORY);
        if (recording) site_of(caller, arguments); /* the first Python site sets up the interpreter's hooks */
        end_round(call);
    }
    enum change change = call->effect.change;
    bool exposes = change == CHANGE_EXPOSES || change == CHANGE_ALLOCATES || change == CHANGE_SHARES;
    if (exposes && !recording && depth == 1 && !is_in_mpi(caller)) note_unrecorded_window();
    if (call->traits & FINDS_NODE && site && !error) node_comm = item(arguments[4], 0, handle_width);
    if (call->traits & ASKS_FOR_SIZE && site) node_comm = 0;
    if (call->traits & ENDS_MPI && is_outermost && !is_in_use(!(call->traits & OF_SESSION), call->traits & OF_SYMMETRIC_MEMORY))
        close_records();
    if (!recording) close_ranges();
    enclosing = outer;
    lifecycle_depth -= is_lifecycle;
    depth--;
    return error;
}

static bool names_node(const struct call *call, const word *arguments) {
    for (const struct field *field = call->inputs; node_comm && field->source != FROM_NOTHING; field++)
        if ((uint32_t)arguments[field->argument] == node_comm) return true;
    return false;
}

int intercept(struct entry *entry, word *arguments, void *caller) {
    if (depth && !enclosing && entry->call->traits & REPEATABLE) return forward(entry, arguments); /* MPI's own call */
    if (entry->call->traits & ASKS_FOR_SIZE && (depth || !names_node(entry->call, arguments))) return forward(entry, arguments);
    bool may_pack = entry == series_entry && is_programs_turn() && thread_count == 1;
    struct slot *slot = may_pack ? extend_series(entry, arguments, caller) : NULL;
    if (!slot) return intercept_in_full(entry, arguments, caller);
    depth++;
    const word *a = arguments; /* the model of the series has found the function */
    int error = ((operation *)entry->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
    progress++;
    if (error)
        series_entry = NULL;
    else if (coverage)
        follow_effect(&entry->call->effect, arguments, NULL);
    slot->state = error ? STATE_FAILED : STATE_RETURNED;
    depth--;
    return error;
}
