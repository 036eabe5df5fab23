/* Follows the teams and tasks of clang's OpenMP runtime through the standard's tool interface, which libgomp lacks.

   The numbers are those of the standard's omp-tools.h, which gcc does not install. */
#include "shim.h"

enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END, ON_TASK_CREATE, ON_TASK_SCHEDULE, ON_IMPLICIT_TASK, ON_SYNC_REGION = 23 };
enum { SCOPE_BEGIN = 1 };
enum { TASK_INITIAL = 1, TASK_EXPLICIT = 4, TASK_UNDEFERRED = 1 << 27 };
enum { TASK_COMPLETE = 1, TASK_YIELD, TASK_CANCEL, TASK_DETACH, TASK_SWITCH = 7, TASKWAIT_COMPLETE };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP, SYNC_REDUCTION };
enum { WAITING = 1 }; /* a spare bit in the name of a task that is on no thread's stack */

static void begin_parallel(word *task, void *frame, word *team, unsigned size) {
    thread_step(STEP_FORK, (word)team, size == 1 ? WORK_SERIAL : 0);
    *team = (word)team; /* the runtime moves this word, so its first address is the name */
}

static void end_parallel(word *team) { thread_step(STEP_MERGE, *team, 0); }

static void pass_implicit_task(int scope, word *team, word *task, unsigned size, unsigned index, int flags) {
    if (flags & TASK_INITIAL) return;
    if (scope == SCOPE_BEGIN)
        thread_step(STEP_ENTER, *team, 0);
    else
        thread_step(STEP_LEAVE, 0, 0);
}

static void pass_sync_region(int kind, int scope) {
    if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP) {
        if (scope != SCOPE_BEGIN) thread_step(kind == SYNC_TASKWAIT ? STEP_TASK_WAIT : STEP_GROUP_WAIT, 0, 0);
    } else if (kind != SYNC_REDUCTION) {
        thread_step(scope == SCOPE_BEGIN ? STEP_ARRIVE : STEP_DEPART, 0, 0);
    }
}

static void create_task(word *parent, void *frame, word *task, int flags, int has_dependences) {
    int work = (flags & TASK_UNDEFERRED ? WORK_SERIAL : 0) | (has_dependences ? WORK_DEPENDENT : 0);
    if (flags & TASK_EXPLICIT) *task = name_task(thread_step(STEP_TASK, 0, work)) | WAITING;
}

static void schedule_task(word *prior, int status, word *next) {
    if (status == TASKWAIT_COMPLETE) thread_step(STEP_TASK_WAIT, 0, 0);
    if (status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH) thread_step(STEP_TASK_END, 0, 0);
    if ((status != TASK_SWITCH && status != TASK_YIELD) || !next) return;
    if (*next & WAITING) {
        thread_step(STEP_TASK_BEGIN, *next &= ~WAITING, 0);
    } else if (*prior) { /* an untied task steps aside, and may go on in another thread */
        thread_step(STEP_TASK_PAUSE, 0, 0);
        *prior |= WAITING;
    }
}

static int initialize(void *(*lookup)(const char *name)) {
    int (*set_callback)(int event, void *callback) = lookup("ompt_set_callback");
    set_callback(ON_PARALLEL_BEGIN, begin_parallel);
    set_callback(ON_PARALLEL_END, end_parallel);
    set_callback(ON_IMPLICIT_TASK, pass_implicit_task);
    set_callback(ON_SYNC_REGION, pass_sync_region);
    set_callback(ON_TASK_CREATE, create_task);
    set_callback(ON_TASK_SCHEDULE, schedule_task);
    return true;
}

static void finalize(void) {}

EXPORTED void *ompt_start_tool(unsigned version, const char *runtime) {
    static struct {
        void *initialize, *finalize;
        word data;
    } tool = {initialize, finalize};
    return sees_threads() ? &tool : NULL;
}
