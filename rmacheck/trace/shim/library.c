/* Finds the program's MPI library and asks it local questions.

   The shim is not linked to MPI, because launchers and shells load it too. */
#include "shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OMPI_OMIT_MPI1_COMPAT_DECLS 0 /* Fortran can still use MPI_LB and MPI_UB */
#include <mpi.h>

static void *find_variable(const char *name);

/* Open MPI's handles are the addresses of its variables. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)find_variable(#name))

#define ASK(name, ...) \
    ({ \
        static __typeof__(PMPI_##name) *real; \
        if (!real) real = find_function("PMPI_" #name); \
        real(__VA_ARGS__) == MPI_SUCCESS; \
    })

const int handle_width = sizeof(MPI_Comm);

static void *library_base, *symmetric_base;
static int is_initialized; /* a bit for MPI_Init, and one for a library of symmetric memory, until each is finalized */
static int world_size, own_rank;
static MPI_Group world, null_group;
static MPI_Comm null_comm;
static MPI_Info null_info;
static MPI_Datatype null_type;
static MPI_Op no_op;

struct search {
    int remaining;
    char path[PATH_MAX];
};

static int take_nth_module(struct dl_phdr_info *module, size_t size, void *argument) {
    struct search *search = argument;
    if (search->remaining--) return 0;
    snprintf(search->path, sizeof search->path, "%s", module->dlpi_name);
    return 1;
}

static void *base_of(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

void *find_function(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    /* Python loads MPI late and locally, out of the reach of RTLD_NEXT. */
    for (int index = 1; !found; index++) {
        struct search search = {index};
        if (!dl_iterate_phdr(take_nth_module, &search)) break;
        void *module = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!module) continue;
        found = dlsym(module, name);
        if (found && base_of(found) == base_of(&world)) found = NULL;
        dlclose(module);
    }
    /* A program that `rmacheck instrument` has linked with a static library exports that library's functions. */
    if (!found && (found = dlsym(RTLD_DEFAULT, name)) && base_of(found) == base_of(&world)) found = NULL;
    dlerror();
    return found;
}

/* The program's own copy comes first, if the linker made one. */
static void *find_variable(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    return found ? found : find_function(name);
}

bool is_in_mpi(const void *address) {
    Dl_info info;
    struct link_map *module;
    /* A library that is linked into the program cannot be told from it. */
    if (!dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) || !module->l_name[0]) return false;
    if (info.dli_fbase == symmetric_base) return true;
    return info.dli_fbase == library_base || strstr(info.dli_fname, "/mca_") || strstr(info.dli_fname, "/libmca_");
}

static const char *first_set(const char *first, const char *second, const char *third) {
    const char *value = getenv(first);
    if (!value) value = getenv(second);
    if (!value) value = getenv(third);
    return value ? value : "";
}

/* The first module is the program itself. */
static int put_statics(struct dl_phdr_info *module, size_t size, void *unused) {
    word start = 0, end = 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_W)) continue;
        if (!start) start = module->dlpi_addr + part->p_vaddr;
        end = module->dlpi_addr + part->p_vaddr + part->p_memsz;
    }
    put_text(STATIC_START), put(start), put_text(STATIC_END), put(end);
    watch_statics(start, end - start);
    return 1;
}

bool is_symmetric(word address) {
    static int (*ask)(word, int);
    static PER_THREAD word known_page = NONE; /* the library's answer takes longer than a put */
    if (address >> 12 == known_page || !(is_initialized & 2)) return true;
    if (!ask) ask = find_function(asks_if_symmetric);
    if (ask && !ask(address, own_rank)) return false;
    return known_page = address >> 12, true;
}

static void record_constants(void) {
#define CONSTANT(name) put_text(#name), put((word)MPI_##name);
#include "constants.h" /* generated from the table of constants */
    put_text(WATCHES_ALLOC_MEM), put(1);
    if (*asks_if_symmetric) dl_iterate_phdr(put_statics, NULL);
    commit(KIND_CONSTANTS, 0, 0, NULL);
}

/* It tells this job from the others that a script or a test driver starts. */
static void record_command(void) {
    char words[256];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, words, sizeof words - 1);
    if (file >= 0) close(file);
    if (length <= 0) return;
    words[length] = 0;
    for (char *next = words; next < words + length; next += strlen(next) + 1) put_text(next);
    commit(KIND_COMMAND, 0, 0, NULL);
}

#if MPI_VERSION >= 4
enum { MAX_SESSIONS = 64 };
static MPI_Session sessions[MAX_SESSIONS];
static int session_count;
static bool is_world_of_session;

static void begin_session(const word *session) {
    if (session_count < MAX_SESSIONS) sessions[session_count++] = *(const MPI_Session *)session;
}

/* No group of a session may outlive it. */
void end_session(word address) {
    if (is_world_of_session) (void)ASK(Group_free, &world), world = null_group, is_world_of_session = false;
    for (int index = 0; address && index < session_count; index++)
        if (sessions[index] == *(const MPI_Session *)address) sessions[index] = sessions[--session_count];
}

static void find_world_of_session(void) {
    is_world_of_session = session_count && ASK(Group_from_session_pset, sessions[0], "mpi://WORLD", &world);
}
#else
static const int session_count;
static void begin_session(const word *session) {}
void end_session(word address) {}
static void find_world_of_session(void) {}
#endif

static MPI_Group world_group(void) {
    if (world == null_group && !(is_initialized && ASK(Comm_group, MPI_COMM_WORLD, &world))) find_world_of_session();
    return world;
}

bool is_in_use(bool has_finalized, bool is_symmetric) {
    if (has_finalized && !(is_initialized &= ~(1 << is_symmetric))) end_session(0), world = null_group;
    return is_initialized || session_count;
}

/* Whether the program's MPI has the handles of the header that the shim was compiled with. */
static bool is_our_mpi(void) {
    int (*get_version)(int *, int *) = find_function("PMPI_Abi_get_version"), major = -1, minor;
    if (get_version) get_version(&major, &minor);
    Dl_info library;
    bool has_standard_abi = major >= 0 || (dladdr(library_base, &library) && strstr(library.dli_fname, "libmpi_abi"));
#if MPI_ABI_VERSION >= 1
    return has_standard_abi;
#elif defined OPEN_MPI
    return !has_standard_abi && find_variable("ompi_mpi_comm_world");
#else
    return !has_standard_abi && !find_variable("ompi_mpi_comm_world");
#endif
}

/* After MPI_Init, or after MPI_Session_init with the address of its session. */
void start_recording(const word *session, bool is_symmetric) {
    bool is_first = !library_base;
    library_base = base_of(find_function("PMPI_Init"));
    if (is_symmetric) symmetric_base = base_of(find_function(asks_if_symmetric));
    struct identity identity = {.size = 1};
    identity.launcher_size = atoi(first_set("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"));
    for (const char *name = first_set("PMIX_NAMESPACE", "PMI_JOBID", "SLURM_STEP_ID"); *name; name++)
        identity.job = identity.job * 1000003 + *name;
    if (!is_our_mpi()) {
        open_records(identity);
        stop_records(STOP_OTHER_MPI);
        return;
    }
    null_group = MPI_GROUP_NULL, null_comm = MPI_COMM_NULL, null_info = MPI_INFO_NULL;
    null_type = MPI_DATATYPE_NULL, no_op = MPI_NO_OP;
    if (is_first) world = null_group;
    if (session) begin_session(session); else is_initialized |= 1 << is_symmetric;
    if (!ASK(Group_rank, world_group(), &identity.rank) || !ASK(Group_size, world, &identity.size)) return;
    world_size = identity.size, own_rank = identity.rank;
    open_records(identity);
    if (recording && is_first) record_constants(), announce_sight(), read_period();
    if (recording && is_first && !identity.rank) record_command();
}

void put_error(int code) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int class, length;
    if (ASK(Error_class, code, &class)) (void)ASK(Error_string, class, text, &length);
    put_text(text);
}

bool is_per_rank_argument_used(word handle, const word *root, const word *sendbuf, int *size) {
    MPI_Comm comm = (MPI_Comm)handle;
    int is_inter, rank;
    if (!comm || comm == null_comm || (sendbuf && (void *)*sendbuf == MPI_IN_PLACE)) return false;
    if (!ASK(Comm_test_inter, comm, &is_inter) || is_inter || !ASK(Comm_size, comm, size)) return false;
    return !root || (ASK(Comm_rank, comm, &rank) && rank == (int)*root);
}

void put_info(word handle) {
    MPI_Info info = (MPI_Info)handle;
    int count = 0, is_set;
    if (info && info != null_info && !ASK(Info_get_nkeys, info, &count)) count = 0;
    put(count);
    for (int index = 0; index < count; index++) {
        char key[MPI_MAX_INFO_KEY + 1] = "", value[MPI_MAX_INFO_VAL + 1] = "";
        if (ASK(Info_get_nthkey, info, index, key)) (void)ASK(Info_get, info, key, MPI_MAX_INFO_VAL, value, &is_set);
        put_text(key), put_text(value);
    }
}

void put_group(word handle) {
    MPI_Group group = (MPI_Group)handle;
    int size, *ranks = NULL;
    if (group && group != null_group && ASK(Group_size, group, &size)) ranks = calloc(2 * size + 1, sizeof *ranks);
    for (int rank = 0; ranks && rank < size; rank++) ranks[rank] = rank;
    if (ranks && (!size || ASK(Group_translate_ranks, group, size, ranks, world_group(), ranks + size))) {
        put(size);
        for (int rank = 0; rank < size; rank++) put(ranks[size + rank]);
    } else {
        put(NONE);
    }
    free(ranks);
}

void put_communicator(word handle) {
    MPI_Comm comm = (MPI_Comm)handle;
    MPI_Group group;
    int is_inter;
    if (comm != null_comm && ASK(Comm_test_inter, comm, &is_inter) && !is_inter && ASK(Comm_group, comm, &group)) {
        put_group((word)group);
        (void)ASK(Group_free, &group);
    } else {
        put(NONE);
    }
}

static int size_of_window(MPI_Win win) {
    MPI_Group group;
    int count = 0;
    if (ASK(Win_get_group, win, &group)) (void)ASK(Group_size, group, &count), (void)ASK(Group_free, &group);
    return count;
}

static int generation = 1; /* of the meanings of handles */

void forget_handles(void) { generation++; }

bool spans_world(word handle, bool is_window) {
    static PER_THREAD struct { word handle; int generation; bool spans; } answers[2][4], *answer;
    if (handle_width == 4) handle = (int32_t)handle;
    answer = &answers[is_window][(uint64_t)handle * 0x9e3779b97f4a7c15u >> 62];
    if (answer->handle != handle || answer->generation != generation) {
        int is_inter, size = is_window ? size_of_window((MPI_Win)handle) : 0;
        if (!is_window && ASK(Comm_test_inter, (MPI_Comm)handle, &is_inter) && !is_inter)
            (void)ASK(Comm_size, (MPI_Comm)handle, &size);
        answer->handle = handle, answer->generation = generation, answer->spans = size == world_size;
    }
    return answer->spans;
}

void for_each_segment(word win, void (*visit)(word start, word size, word win)) {
    for (int rank = 0, count = size_of_window((MPI_Win)win), unit; rank < count; rank++) {
        MPI_Aint size = 0;
        void *base = NULL;
        (void)ASK(Win_shared_query, (MPI_Win)win, rank, &size, &unit, &base);
        visit((word)base, size, win);
    }
}

static void put_segment(word start, word size, word win) { put(start), put(size); }

void put_segments(word win) {
    put(2 * size_of_window((MPI_Win)win));
    for_each_segment(win, put_segment);
}

/* Moves `start` to the lowest byte of the data. Only for a buffer that MPI has accepted. */
bool measure_buffer(word count, word datatype, word *start, word *size) {
    MPI_Datatype type = (MPI_Datatype)datatype;
    MPI_Aint lower, extent, first, length;
    if (count <= 0 || !type || type == null_type || !ASK(Type_get_extent, type, &lower, &extent)) return false;
    if (!ASK(Type_get_true_extent, type, &first, &length)) return false;
    word reach = (count - 1) * extent;
    *start += first + (reach < 0 ? reach : 0), *size = length + labs(reach);
    return true;
}

bool is_no_op(word op) { return (MPI_Op)op == no_op; }

static bool is_ignored(word statuses) {
    return (MPI_Status *)statuses == MPI_STATUS_IGNORE || (MPI_Status *)statuses == MPI_STATUSES_IGNORE;
}

/* Only a status tells which message a wildcard matched. */
void *statuses_in_place_of(word given, int count) {
    return is_ignored(given) && count > 0 ? calloc(count, sizeof(MPI_Status)) : NULL;
}

void put_statuses(word statuses, int count) {
    if (is_ignored(statuses) || !statuses || count < 0) count = 0;
    put(3 * count);
    for (MPI_Status *status = (MPI_Status *)statuses; count--; status++) {
        int is_cancelled = 0;
        (void)ASK(Test_cancelled, status, &is_cancelled);
        put(status->MPI_SOURCE), put(status->MPI_TAG), put(is_cancelled);
    }
}
