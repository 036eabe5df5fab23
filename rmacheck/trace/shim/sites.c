/* Gives each call path a number, and records the path when a thread first takes it.

   Unwinding costs microseconds, so it is done once. A path remembers where on the stack its return addresses lay;
   a later call from the same instruction and stack depth is on that path if they still lie there. */
#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

enum { BUCKETS = 1024, LONGEST_CHAIN = 64, MAX_FRAMES = 20 };

int thread_count;
static uint32_t site_count;
static pthread_key_t table_key;
static PER_THREAD struct site **table;
static PER_THREAD int thread = NONE;

static void free_chain(struct site *site) {
    for (struct site *next; site; site = next) {
        next = site->next;
        free(site);
    }
}

static void free_table(void *unused) {
    depth++;
    series_entry = NULL;
    for (int index = 0; index < BUCKETS; index++) free_chain(table[index]);
    free(table);
    table = NULL;
    depth--;
}

static void create_table_key(void) { pthread_key_create(&table_key, free_table); }

static struct site **bucket(word key) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!table && (table = calloc(BUCKETS, sizeof *table))) {
        pthread_once(&once, create_table_key);
        pthread_setspecific(table_key, table);
    }
    if (!table) stop_records(STOP_NO_MEMORY);
    return table ? &table[((uint64_t)key * 0x9e3779b97f4a7c15u >> 32) % BUCKETS] : NULL;
}

struct site *site_with(word key, const struct frame *frames, int length, bool *is_new) {
    struct site **head = bucket(key), *site;
    size_t size = length * sizeof *frames;
    *is_new = false;
    if (!head) return NULL;
    series_entry = NULL; /* its site may be freed below */
    int passed = 0;
    for (site = *head; site; site = site->next) {
        if (site->key == key && site->length == length && memcmp(site->frames, frames, size) == 0) return site;
        if (++passed == LONGEST_CHAIN) { /* recursion has paths without number */
            free_chain(site->next);
            site->next = NULL;
        }
    }
    if (!(site = malloc(sizeof *site + size))) {
        stop_records(STOP_NO_MEMORY);
        return NULL;
    }
    *site = (struct site){.next = *head, .key = key, .length = length};
    memcpy(site->frames, frames, size);
    *is_new = true;
    return *head = site;
}

int thread_number(void) {
    if (thread == NONE) thread = __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
    return thread;
}

void begin_site(enum language language) {
    put(thread_number());
    put(language);
}

void put_path(const char *path) {
    char *absolute = path[0] == '/' ? NULL : realpath(path, NULL);
    put_text(absolute ? absolute : path);
    free(absolute);
}

void commit_site(struct site *site) {
    site->id = __atomic_add_fetch(&site_count, 1, __ATOMIC_RELAXED);
    commit(KIND_SITE, 0, site->id, NULL);
}

/* In a native frame, `code` is a return address and `offset` the place on the stack that holds it, or 0. */
struct walk {
    word caller;
    const word *floor;
    int length;
    struct frame frames[MAX_FRAMES];
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    word address = _Unwind_GetIP(context);
    const word *top = (const word *)_Unwind_GetCFA(context), *floor = walk->floor ? walk->floor : top;
    walk->floor = top;
    if (!address || (!walk->length && address != walk->caller)) return _URC_NO_REASON;
    const word *place = top - 1;
    for (int tries = 512; tries && place >= floor && *place != address; tries--) place--;
    walk->frames[walk->length++] = (struct frame){address, place >= floor && *place == address ? (word)place : 0};
    return walk->length < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct link_map *module_of(word address) {
    Dl_info info;
    struct link_map *module;
    return dladdr1((void *)(address - 1), &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

word stamp_of(const char *path) {
    struct stat status;
    return stat(path, &status) ? 0 : status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec + status.st_size;
}

struct build_search {
    const struct link_map *module;
    word id;
};

static int find_build_id(struct dl_phdr_info *module, size_t size, void *argument) {
    struct build_search *search = argument;
    if (module->dlpi_addr != search->module->l_addr || strcmp(module->dlpi_name, search->module->l_name)) return 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type != PT_NOTE || part->p_align > 4) continue;
        const char *next = (const char *)(module->dlpi_addr + part->p_vaddr), *end = next + part->p_memsz;
        while (next + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)next;
            const char *content = (const char *)(note + 1) + (note->n_namesz + 3) / 4 * 4;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz >= sizeof(word) && !strcmp((char *)(note + 1), "GNU"))
                memcpy(&search->id, content, sizeof(word));
            next = content + (note->n_descsz + 3) / 4 * 4;
        }
    }
    return 1;
}

static word fingerprint_of(const struct link_map *module) {
    struct build_search search = {module};
    dl_iterate_phdr(find_build_id, &search);
    return search.id ?: stamp_of(module->l_name[0] ? module->l_name : "/proc/self/exe");
}

/* It may have been rebuilt since it started. */
static void put_program(void) {
    static const char mark[] = " (deleted)";
    char path[PATH_MAX] = "";
    word end = readlink("/proc/self/exe", path, sizeof path - 1) - (word)strlen(mark);
    if (end > 0 && strcmp(path + end, mark) == 0) path[end] = 0;
    put_text(path);
}

static void record_native(struct site *site) {
    struct link_map *modules[MAX_FRAMES];
    begin_site(LANGUAGE_NATIVE);
    put(site->length);
    for (int index = 0; index < site->length; index++) {
        struct link_map *module = modules[index] = module_of(site->frames[index].code);
        if (module && !module->l_name[0])
            put_program();
        else
            put_path(module ? module->l_name : "");
        put(module ? site->frames[index].code - module->l_addr : 0);
    }
    for (int index = 0; index < site->length; index++)
        put(modules[index] ? fingerprint_of(modules[index]) : 0), put(SIGHT_UNKNOWN);
    commit_site(site);
}

struct site *native_site(void *caller, const void *stack) {
    word key = (word)caller * 31 + (word)stack;
    struct site **head = bucket(key), *site;
    for (site = head ? *head : NULL; site; site = site->next) {
        bool is_here = site->key == key && site->length && site->frames[0].code == (word)caller;
        if (is_here && (site->is_mpi4py || site->is_internal || is_taken(site, caller))) return site;
    }

    struct walk walk = {.caller = (word)caller};
    _Unwind_Backtrace(add_frame, &walk);
    if (!walk.length) walk.frames[walk.length++].code = walk.caller;
    bool is_new;
    site = site_with(key, walk.frames, walk.length, &is_new);
    if (is_new) {
        struct link_map *module = module_of(walk.caller);
        site->is_mpi4py = module && strstr(module->l_name, "/mpi4py/MPI.");
        site->is_internal = is_in_mpi(caller);
        if (!site->is_mpi4py) record_native(site);
    }
    return site;
}
