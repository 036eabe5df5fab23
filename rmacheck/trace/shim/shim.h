/* What the parts of the shim share. It names no MPI type, so the generated wrappers need no mpi.h. */
#ifndef RMACHECK_SHIM_H
#define RMACHECK_SHIM_H

#define _GNU_SOURCE
#include "hooks.h"

#define EXPORTED __attribute__((visibility("default")))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* records.c: the mapped file */

struct slot {
    uint8_t kind, state;
    uint16_t call;
    uint32_t site;
    word words[SLOT_WORDS];
};

struct identity {
    int rank, size, launcher_size;
    uint64_t job;
};

extern bool recording;
extern PER_THREAD int depth; /* above 0 inside the shim or MPI, where calls are not the program's own */
extern struct slot *slots;   /* the header is the first */
extern word capacity;        /* in slots */

void open_records(struct identity identity);
void note_unrecorded(int rank, enum stop reason);
void note_unrecorded_window(void);
void stop_records(enum stop reason);
void close_records(void);
void note_progress(void);
word milliseconds_passed(void);
void save_records(const struct slot *changed, bool are_final);

/* Each thread drafts one record at a time. */
void put(word value);
void put_text(const char *text);
bool draft_equals(const struct slot *record);
void discard_draft(void);
struct slot *commit(enum kind kind, int call, uint32_t site, word *position);
struct slot *commit_return(int call, uint32_t site);
struct slot *commit_at(word position, enum kind kind, int call, uint32_t site, const void *words);
word slots_in_use(void);

/* For changing what is recorded. All between the first two need them. */
void lock_records(void);
void unlock_records(void);
void shorten_records(word end, word unchanged, word used_until);
void append_slot(enum kind kind, word first, word second);

/* repeats.c */

void fold_repeats(word loop_start);
void forget_repeats(void);

/* pauses.c */

extern bool is_paused;
extern word steps;          /* the blocking collectives and fences of all ranks so far */
extern int calls_in_flight; /* those that have a record in a pause */

void read_period(void);
void follow_schedule(bool is_alone);

/* sites.c: call paths */

struct frame {
    word code, offset;
};

struct site {
    struct site *next;
    word key;
    uint32_t id;
    bool is_internal; /* the MPI library calls itself, as its file I/O does with windows */
    bool is_mpi4py, is_python;
    struct slot *idle_poll; /* the last test from here that found nothing */
    word idle_position, idle_since;
    int length;
    struct frame frames[];
};

extern int thread_count;

int thread_number(void);
struct site *native_site(void *caller, const void *stack);
struct site *site_with(word key, const struct frame *frames, int length, bool *is_new);
void begin_site(enum language language);
void put_path(const char *path);
word stamp_of(const char *path);
void commit_site(struct site *site);

/* Whether a call from this instruction, at the stack depth of the site, is on its path. */
static inline bool is_taken(const struct site *site, void *caller) {
    if (site->frames[0].code != (word)caller) return false;
    for (int index = 0; index < site->length; index++) {
        const struct frame *frame = &site->frames[index];
        if (!frame->offset || *(const word *)frame->offset != frame->code) return false;
    }
    return true;
}

/* python.c */

struct site *python_site(void);
void note_pending_exception(void);

/* python_hooks.c */

void switch_python_hooks(bool is_on);

/* lifetimes.c */

void watch(word address);
bool unwatch(word start, word size);
void record_release(const struct site *site, word start, word size, enum cause cause, bool is_whole);

/* watching.c */

/* Where a call's arguments stand, or NONE. */
struct effect {
    enum change change;
    int8_t win, target, base, size, op;
    int8_t win_width; /* the least that the handle has, if it is passed by address */
    bool is_large;
    bool is_blocking; /* only another thread can meet its buffers */
    struct operand {
        int8_t address, count, type;
        int8_t item_size; /* in place of a type */
    } buffers[3];
};

extern uint8_t *coverage; /* by cell: how many watched spans reach into it */

bool start_watching(void);
void watch_statics(word start, word size);
EXPORTED bool rmacheck_is_watched(word start, word size);
bool is_watched_at_length(word start, word size);
bool is_in_a_window(word address);
word watched_from(word address);
bool belongs_to_window(word address);
bool has_graves(void);
int mode_of_place(word address);
word window_of(const struct effect *effect, const word *arguments);
void follow_effect(const struct effect *effect, const word *arguments, const word *freed);

/* accesses.c */

void announce_sight(void);
bool sees_threads(void);
void close_ranges(void);
void close_ranges_of_stores(void);
bool see_python(void);
void python_access(word address, word size, word count, word stride, int mode);

/* threads.c */

void before_record(void);
word *thread_step(enum step step, word key, int work);

/* library.c: the real MPI */

void *find_function(const char *name);
bool is_in_mpi(const void *address);
void start_recording(const word *session, bool is_symmetric);
void end_session(word session);
bool is_in_use(bool has_finalized, bool is_symmetric);
bool is_symmetric(word address);
bool spans_world(word handle, bool is_window);
void forget_handles(void);
void put_error(int code);
bool is_per_rank_argument_used(word comm, const word *root, const word *sendbuf, int *size);
void put_info(word info);
void put_group(word group);
void put_communicator(word comm);
void put_segments(word win);
void for_each_segment(word win, void (*visit)(word start, word size, word win));
bool measure_buffer(word count, word datatype, word *start, word *size);
bool is_no_op(word op);
void *statuses_in_place_of(word given, int count);
void put_statuses(word statuses, int count);
extern const int handle_width;

/* intercept.c: one call */

enum { MAX_ARGUMENTS = 13, NONE = -1, HANDLE = 0 };

struct field {
    enum source source;
    int8_t argument;
    int8_t width;  /* of the value or of each item, in bytes; or HANDLE */
    int8_t length; /* the argument that holds an array's length */
};

enum trait {
    STARTS_MPI = 1, ENDS_MPI = 2, RUNS_CALLBACKS = 4, REPEATABLE = 8, ENDS_ROUND = 16, PACKABLE = 32,
    FINDS_NODE = 64, ASKS_FOR_SIZE = 128, OF_SESSION = 256, MEETS = 512, FENCES = 4096,
    OF_SYMMETRIC_MEMORY = 8192,
    LASTS = 1024,      /* later records rest on it */
    SETS_EPOCH = 2048  /* they rest on the last of its kind */
};

struct call {
    const struct field *inputs, *outputs; /* each ends with FROM_NOTHING */
    int code, traits;
    int8_t flag, outcount, count, status, statuses, comm, root, sendbuf; /* where these arguments stand, or NONE */
    struct effect effect;
};

struct entry {
    const char *name;
    const struct call *call;
    void *real;
    void (*invoke)(void *real, const word *arguments); /* for a call that takes or returns other things than words */
};

extern const struct call *const calls[]; /* by code */
extern const char asks_if_symmetric[];   /* the name of that function; empty if no call on symmetric memory is wrapped */

bool is_programs_turn(void);
int intercept(struct entry *entry, word *arguments, void *caller);

/* series.c */

extern PER_THREAD const struct entry *series_entry; /* of the thread's last call, if the next may be packed */

void begin_series(const struct entry *entry, const word *arguments, const struct site *site, word position);
struct slot *extend_series(const struct entry *entry, const word *arguments, void *caller);

#endif
