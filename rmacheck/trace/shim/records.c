/* Appends records to this process's mapped file, which outlives any way of dying. */
#include "shim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_GROWTH = 1 << 16, LARGEST_GROWTH = 1 << 23 };

struct header {
    char magic[8];
    uint32_t version;
    int32_t rank, size, launcher_size;
    uint8_t stop, is_abridged;
    int16_t exit_status;
    uint32_t ticks;
    uint64_t slots, job, started, ended;
};
_Static_assert(sizeof(struct header) == sizeof(struct slot), "the header is slot 0");

bool recording;
PER_THREAD int depth;
struct slot *slots;
word capacity;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file = -1;
static struct header *header;
static size_t usable_bytes;
static bool is_mapped = true; /* if not, the slots are plain memory, of which those before `saved` are in the file */
static word saved;

static pthread_key_t draft_key;
static PER_THREAD struct {
    word *words;
    size_t length, capacity;
} draft;

static uint64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

word milliseconds_passed(void) {
    word passed = now(CLOCK_REALTIME_COARSE) - header->started;
    return passed > 0 ? passed / 1000000 : 0;
}

void note_progress(void) {
    if (header) header->ticks = milliseconds_passed() / (1000 / TICKS_PER_SECOND);
}

static bool write_slots(word first, word end) {
    char *next = (char *)(slots + first), *stop = (char *)(slots + end);
    for (ssize_t done; next < stop; next += done > 0 ? done : 0)
        if ((done = pwrite(file, next, stop - next, next - (char *)slots)) <= 0 && errno != EINTR) return false;
    return true;
}

static void write_out(void) {
    if (is_mapped || !header) return;
    if (!write_slots(saved, header->slots)) header->stop = STOP_DISK_FULL, recording = false;
    write_slots(0, 1);
}

void save_records(const struct slot *changed, bool are_final) {
    if (is_mapped || !header) return;
    pthread_mutex_lock(&lock);
    if (changed && changed - slots < saved) write_slots(changed - slots, changed - slots + 1);
    write_out();
    if (are_final) saved = header->slots;
    pthread_mutex_unlock(&lock);
}

void stop_records(enum stop reason) {
    if (recording) header->stop = reason, write_out();
    recording = false;
}

/* Blocks are claimed before they are mapped: on a full disk, a store to a hole would kill the rank with SIGBUS. */
static enum stop grow(size_t needed) {
    size_t limit = capacity * sizeof *slots, page = sysconf(_SC_PAGESIZE);
    if (needed > limit) return STOP_SIZE_LIMIT;
    size_t growth = needed < FIRST_GROWTH ? FIRST_GROWTH : needed < LARGEST_GROWTH ? needed : LARGEST_GROWTH;
    size_t start = usable_bytes - usable_bytes % page, end = needed + growth < limit ? needed + growth : limit;
    char *place = (char *)slots + start;
    if (is_mapped) {
        int error;
        while ((error = posix_fallocate(file, usable_bytes, end - usable_bytes)) == EINTR) continue;
        if (error) return STOP_DISK_FULL;
        is_mapped = mmap(place, end - start, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, start) != MAP_FAILED;
        if (!is_mapped && usable_bytes) return is_mapped = true, STOP_NO_MEMORY;
    }
    /* Some network file systems refuse shared mappings. */
    if (!is_mapped && mprotect(place, end - start, PROT_READ | PROT_WRITE)) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED; /* the refusal may have taken the reservation with it */
        if (usable_bytes || mmap(place, end, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) return STOP_NO_MEMORY;
    }
    usable_bytes = end;
    return STOP_NONE;
}

/* Records never move while they are in use, so the addresses for all of them are taken at once. */
static bool reserve(size_t limit) {
    for (; limit >= sizeof *slots; limit /= 2) {
        slots = mmap(NULL, limit, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        capacity = limit / sizeof *slots;
        if (slots != MAP_FAILED) return true;
    }
    return false;
}

static void leave_to_parent(void) {
    recording = false;
    header = NULL;
}

static void note_exit(int status, void *unused) {
    if (header) header->exit_status = status & 0xff, write_out();
}

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[NSIG];

/* A faulting instruction runs again, and then meets the earlier handler just as it would have. */
static void note_crash(int number, siginfo_t *info, void *context) {
    int error = errno;
    if (header) header->exit_status = -1 - number, write_out();
    sigaction(number, &earlier_actions[number], NULL);
    if (info->si_code <= 0) raise(number);
    errno = error;
}

static void watch_for_crashes(void) {
    struct sigaction action = {.sa_sigaction = note_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int index = 0; index < LENGTH(crashes); index++) sigaction(crashes[index], &action, &earlier_actions[crashes[index]]);
}

static void free_draft(void *words) {
    draft.words = NULL, draft.capacity = 0;
    free(words);
}

static int create_file(const char *folder, int rank, char path[PATH_MAX]) {
    int created, serial = 0; /* one command may start several jobs */
    do {
        snprintf(path, PATH_MAX, "%s/rank-%d.%d.records", folder, rank, serial++);
        created = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (created < 0 && errno == EEXIST);
    return created;
}

/* Leaves a file that holds only the program's name, and why it is not recorded. */
void note_unrecorded(int rank, enum stop reason) {
    enum { COUNT = 5 }; /* slots, which hold any file's name */
    const char *folder = getenv(FOLDER_VARIABLE);
    if (!folder) return;
    struct {
        struct header header;
        struct slot name[COUNT];
    } note = {{MAGIC, VERSION, rank, rank + 1, .stop = reason, .exit_status = -1, .slots = 1 + COUNT}, {{KIND_COMMAND}}};
    word text[COUNT * SLOT_WORDS] = {strnlen(program_invocation_short_name, NAME_MAX)};
    memcpy(text + 1, program_invocation_short_name, text[0]);
    for (int index = 0; index < COUNT; index++) memcpy(note.name[index].words, text + index * SLOT_WORDS, sizeof note.name->words);
    char path[PATH_MAX];
    int created = create_file(folder, rank, path);
    if (created >= 0) write(created, &note, sizeof note), close(created);
}

/* For a window that is made while MPI is not initialized. */
void note_unrecorded_window(void) {
    static bool is_noted;
    if (is_noted || (file >= 0 && !(header && header->ended))) return;
    is_noted = true;
    note_unrecorded(0, STOP_NO_INIT);
}

void open_records(struct identity identity) {
    const char *folder = getenv(FOLDER_VARIABLE), *bytes = getenv(LIMIT_VARIABLE);
    if (header && header->ended) header->ended = 0, recording = !header->stop; /* a session after the last */
    if (!folder || !bytes || file >= 0) return;
    struct rlimit allowed;
    size_t limit = strtoull(bytes, NULL, 10);
    if (getrlimit(RLIMIT_FSIZE, &allowed) == 0 && allowed.rlim_cur < limit) limit = allowed.rlim_cur;

    char path[PATH_MAX];
    file = create_file(folder, identity.rank, path);
    if (file < 0 || !reserve(limit) || grow(sizeof *header) != STOP_NONE) {
        const char *reason = file < 0 ? strerror(errno) : "no space";
        fprintf(stderr, "rmacheck: rank %d runs untraced: cannot write %s: %s\n", identity.rank, path, reason);
        return;
    }
    header = (struct header *)slots;
    *header = (struct header){MAGIC, VERSION, identity.rank, identity.size, identity.launcher_size,
                              .exit_status = -1, .slots = 1, .job = identity.job, .started = now(CLOCK_REALTIME)};
    pthread_key_create(&draft_key, free_draft);
    pthread_atfork(NULL, NULL, leave_to_parent);
    on_exit(note_exit, NULL);
    watch_for_crashes();
    recording = true;
}

void close_records(void) {
    if (!header) return;
    pthread_mutex_lock(&lock);
    recording = false;
    header->ended = now(CLOCK_REALTIME);
    if (thread_count > 1) saved = 0; /* the ranges of other threads may have grown */
    write_out();
    if (ftruncate(file, header->slots * sizeof *slots) == 0) usable_bytes = header->slots * sizeof *slots;
    pthread_mutex_unlock(&lock);
}

void put(word value) {
    if (draft.length == draft.capacity) {
        size_t capacity = 2 * draft.capacity + 64;
        word *words = realloc(draft.words, capacity * sizeof *words);
        if (!words) {
            stop_records(STOP_NO_MEMORY);
            return;
        }
        draft.words = words, draft.capacity = capacity;
        pthread_setspecific(draft_key, words);
    }
    draft.words[draft.length++] = value;
}

void put_text(const char *text) {
    size_t length = strlen(text);
    put(length);
    for (size_t done = 0; done < length; done += sizeof(word)) {
        word piece = 0;
        memcpy(&piece, text + done, length - done < sizeof piece ? length - done : sizeof piece);
        put(piece);
    }
}

/* An array's length precedes its items, so a difference shows before the end of a shorter record is passed. */
bool draft_equals(const struct slot *record) {
    for (size_t index = 0; index < draft.length; index++)
        if (record[index / SLOT_WORDS].words[index % SLOT_WORDS] != draft.words[index]) return false;
    return true;
}

void discard_draft(void) { draft.length = 0; }

word slots_in_use(void) { return header->slots; }

/* Needs the lock. */
static struct slot *append(struct slot head, const word *words, size_t length) {
    size_t count = length ? (length + SLOT_WORDS - 1) / SLOT_WORDS : 1;
    size_t needed = (header->slots + count) * sizeof head;
    enum stop stop = recording && needed > usable_bytes ? grow(needed) : STOP_NONE;
    if (stop != STOP_NONE) stop_records(stop);
    if (!recording) return NULL;
    struct slot *record = slots + header->slots, *slot = record;
    record->kind = head.kind, record->call = head.call, record->site = head.site;
    for (; length >= SLOT_WORDS; length -= SLOT_WORDS, words += SLOT_WORDS) memcpy(slot++->words, words, sizeof slot->words);
    if (length) memcpy(slot->words, words, length * sizeof *words);
    /* Counted last, so that a kill leaves no half of a record. */
    __atomic_store_n(&header->slots, header->slots + count, __ATOMIC_RELEASE);
    return record;
}

struct slot *commit(enum kind kind, int call, uint32_t site, word *position) {
    struct slot *record = NULL;
    if (recording) {
        pthread_mutex_lock(&lock);
        if (position) *position = header->slots;
        record = append((struct slot){kind, .call = call, .site = site}, draft.words, draft.length);
        pthread_mutex_unlock(&lock);
    }
    discard_draft();
    return record;
}

/* The draft begins with the position of the call, which becomes a distance so that the passes of a loop are alike. */
struct slot *commit_return(int call, uint32_t site) {
    pthread_mutex_lock(&lock);
    if (draft.length) draft.words[0] = header->slots - draft.words[0];
    struct slot *record = append((struct slot){KIND_RETURN, .call = call, .site = site}, draft.words, draft.length);
    pthread_mutex_unlock(&lock);
    discard_draft();
    return record;
}

/* Appends one full slot, unless another record has taken its position. */
struct slot *commit_at(word position, enum kind kind, int call, uint32_t site, const void *words) {
    pthread_mutex_lock(&lock);
    struct slot head = {kind, .call = call, .site = site};
    struct slot *record = header->slots == position ? append(head, words, SLOT_WORDS) : NULL;
    pthread_mutex_unlock(&lock);
    return record;
}

void lock_records(void) { pthread_mutex_lock(&lock); }

void unlock_records(void) { pthread_mutex_unlock(&lock); }

/* Those before `unchanged` are as they were. Slots from `end` up to `used_until` are cleared for new records. */
void shorten_records(word end, word unchanged, word used_until) {
    header->is_abridged = true;
    __atomic_store_n(&header->slots, end, __ATOMIC_SEQ_CST);
    memset(slots + end, 0, (used_until - end) * sizeof *slots);
    if (unchanged < saved) saved = unchanged;
}

void append_slot(enum kind kind, word first, word second) {
    header->is_abridged = true;
    append((struct slot){kind}, (word[]){first, second}, 2);
}
