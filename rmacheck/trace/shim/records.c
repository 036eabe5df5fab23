/* Appends records to this process's mapped file, which outlives any way of dying. */
#include "shim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_GROWTH = 1 << 16, LARGEST_GROWTH = 1 << 23, KEPT_ROUNDS = 3, MAX_PERIODS = 8 };

struct header {
    char magic[8];
    uint32_t version;
    int32_t rank, size, launcher_size;
    uint16_t stop;
    int16_t exit_status;
    uint32_t folded;
    uint64_t slots, job, started, ended;
};
_Static_assert(sizeof(struct header) == sizeof(struct slot), "the header is slot 0");

bool recording;
PER_THREAD int depth;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file = -1;
static struct header *header;
static char *mapping; /* the newest; older ones stay, because a call's state is set after it returns */
static size_t mapping_start, mapping_end, limit;

static pthread_key_t draft_key;
static PER_THREAD struct {
    word *words;
    size_t length, capacity;
} draft;

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

void stop_records(enum stop reason) {
    if (recording) header->stop = reason;
    recording = false;
}

/* Blocks are claimed before they are mapped: on a full disk, a store to a hole would kill the rank with SIGBUS. */
static enum stop grow(size_t used, size_t needed) {
    if (needed > limit) return STOP_SIZE_LIMIT;
    size_t growth = used < FIRST_GROWTH ? FIRST_GROWTH : used < LARGEST_GROWTH ? used : LARGEST_GROWTH;
    size_t start = used - used % sysconf(_SC_PAGESIZE), end = needed + growth < limit ? needed + growth : limit;
    int error;
    while ((error = posix_fallocate(file, mapping_end, end - mapping_end)) == EINTR) continue;
    if (error) return STOP_DISK_FULL;
    char *fresh = mmap(NULL, end - start, PROT_READ | PROT_WRITE, MAP_SHARED, file, start);
    if (fresh == MAP_FAILED) return STOP_NO_MEMORY;
    mapping = fresh, mapping_start = start, mapping_end = end;
    return STOP_NONE;
}

static void leave_to_parent(void) {
    recording = false;
    header = NULL;
}

static void note_exit(int status, void *unused) {
    if (header) header->exit_status = status & 0xff;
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

/* A window that is made before MPI_Init or after MPI_Finalize leaves a file with only a header, which says so. */
void note_unrecorded_window(void) {
    static bool is_noted;
    const char *folder = getenv(FOLDER_VARIABLE);
    if (!folder || is_noted || (file >= 0 && !(header && header->ended))) return;
    is_noted = true;
    char path[PATH_MAX];
    struct header note = {MAGIC, VERSION, .size = 1, .stop = STOP_NO_INIT, .exit_status = -1, .slots = 1};
    int created = create_file(folder, 0, path);
    if (created >= 0) write(created, &note, sizeof note), close(created);
}

void open_records(struct identity identity) {
    const char *folder = getenv(FOLDER_VARIABLE), *bytes = getenv(LIMIT_VARIABLE);
    if (!folder || !bytes || file >= 0) return;
    struct rlimit allowed;
    limit = strtoull(bytes, NULL, 10);
    if (getrlimit(RLIMIT_FSIZE, &allowed) == 0 && allowed.rlim_cur < limit) limit = allowed.rlim_cur;

    char path[PATH_MAX];
    file = create_file(folder, identity.rank, path);
    if (file < 0 || grow(0, sizeof *header) != STOP_NONE) {
        const char *reason = file < 0 ? strerror(errno) : "no space";
        fprintf(stderr, "rmacheck: rank %d runs untraced: cannot write %s: %s\n", identity.rank, path, reason);
        return;
    }
    header = (struct header *)mapping;
    *header = (struct header){MAGIC, VERSION, identity.rank, identity.size, identity.launcher_size,
                              .exit_status = -1, .slots = 1, .job = identity.job, .started = now()};
    pthread_key_create(&draft_key, free_draft);
    pthread_atfork(NULL, NULL, leave_to_parent);
    on_exit(note_exit, NULL);
    recording = true;
}

void close_records(void) {
    if (!header) return;
    pthread_mutex_lock(&lock);
    recording = false;
    header->ended = now();
    if (ftruncate(file, header->slots * sizeof(struct slot)) == 0) mapping_end = 0;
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
    size_t used = header->slots * sizeof head, needed = used + count * sizeof head;
    enum stop stop = recording && needed > mapping_end ? grow(used, needed) : STOP_NONE;
    if (stop != STOP_NONE) stop_records(stop);
    if (!recording) return NULL;
    struct slot *record = (struct slot *)(mapping + (used - mapping_start)), *slot = record;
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

/* Appends one full slot, unless another record has taken its position. */
struct slot *commit_at(word position, enum kind kind, int call, uint32_t site, const void *words) {
    pthread_mutex_lock(&lock);
    struct slot head = {kind, .call = call, .site = site};
    struct slot *record = header->slots == position ? append(head, words, SLOT_WORDS) : NULL;
    pthread_mutex_unlock(&lock);
    return record;
}

/* Takes back the newest round of a loop if it equals those before it, from slot `first` on. A rank that spins on a
   flag would otherwise fill its file in a second. A round is a multiple of `period` slots; returns how many went. */
word fold_rounds(word first, word period) {
    word dropped = 0;
    pthread_mutex_lock(&lock);
    word used = header->slots, mapped = mapping_start / sizeof(struct slot);
    word available = used - (first > mapped ? first : mapped);
    struct slot *end = (struct slot *)mapping + (used - mapped);
    for (word round = period; recording && !dropped && round > 0 && round <= MAX_PERIODS * period; round += period) {
        if ((KEPT_ROUNDS + 1) * round > available) break;
        struct slot *oldest = end - (KEPT_ROUNDS + 1) * round;
        if (memcmp(oldest, oldest + round, KEPT_ROUNDS * round * sizeof *end) == 0) dropped = round;
    }
    if (dropped) {
        header->folded++;
        __atomic_store_n(&header->slots, used - dropped, __ATOMIC_SEQ_CST);
        memset(end - dropped, 0, dropped * sizeof *end);
    }
    pthread_mutex_unlock(&lock);
    return dropped;
}
