/* Teams and regions of a runtime that has OMPT. A region ends where the last barrier begins, since
 * a worker's end events arrive only at the next construct. */
#include "preload/ompt.h"

#include <stdint.h>
#include <string.h>

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "base/system/environment.h"
#include "markers/life_cycle.h"
#include "markers/trails.h"
#include "preload/openmp_logbook.h"
#include "preload/openmp_site.h"
#include "preload/team.h"
#include "preload/unseen_openmp.h"

/* The parts of OpenMP 5.0's omp-tools.h that are used here; gcc does not ship the header. */
enum {
    CALLBACK_PARALLEL_BEGIN = 3,
    CALLBACK_TASK_CREATE = 5,
    CALLBACK_TASK_SCHEDULE = 6,
    CALLBACK_IMPLICIT_TASK = 7,
    CALLBACK_SYNC_REGION_WAIT = 16,
    CALLBACK_MUTEX_ACQUIRE = 26,
    CALLBACK_MUTEX_ACQUIRED = 27
};
enum { BARRIER = 1, BARRIER_IMPLICIT = 2, BARRIER_IMPLICIT_PARALLEL = 9 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6 };
enum { MUTEX_CRITICAL = 5, MUTEX_ATOMIC = 6, MUTEX_ORDERED = 7 };
enum { STATUS_YIELD = 2, STATUS_SWITCH = 7, STATUS_TASKWAIT_COMPLETE = 8 };
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, TASK_EXPLICIT = 4, TASK_TASKWAIT = 0x10 };
enum { PARALLEL_LEAGUE = 0x40000000, SET_ALWAYS = 5 };

struct role {
    bool is_explicit; /* false: it is an implicit task's */
    bool is_master, has_logbook, is_measured, has_joined;
    uint16_t joined;
};

typedef union {
    uint64_t value;
    struct logbook *logbook; /* of a parallel region; null if it is left alone */
    struct role role;
    struct {
        bool is_explicit;
        uint8_t interrupted; /* the activity to go back to */
        uint32_t runner;     /* stands for the thread; 0 unless it is running */
    } task;
} tool_data;

_Static_assert(2 * CPU_LIST_MAX <= UINT16_MAX && sizeof(tool_data) == 8, "they share one word");

/* A worker's own data must stay 0: LLVM's runtime keeps a copy where it later asserts that. */
static THREAD_LOCAL struct role as_worker;

static struct role *role_in(tool_data *implicit_task)
{
    return implicit_task->role.is_master ? &implicit_task->role : &as_worker;
}

typedef void *lookup_function(const char *name);
typedef int set_callback_function(int event, void *callback);

struct tool {
    int (*initialize)(lookup_function *lookup, int initial_device, tool_data *data);
    void (*finalize)(tool_data *data);
    tool_data data;
};

typedef struct tool *start_function(unsigned version, const char *runtime_version);
EXPORT start_function ompt_start_tool;

static const char *runtime_path;

bool ompt_is_active(void)
{
    return runtime_path;
}

bool ompt_runtime_holds(const void *code)
{
    return runtime_path && objects_path_of(code) == runtime_path;
}

static THREAD_LOCAL bool skips_next_region;

void ompt_skip_next_region(void)
{
    skips_next_region = true;
}

static struct logbook *plan_team(unsigned requested, int flags, const char *code)
{
    /* Each team of a league starts with a region of the runtime's own, for its master alone. */
    const bool is_team = code && !(flags & PARALLEL_LEAGUE) && !skips_next_region;
    skips_next_region = false;
    if ((flags & PARALLEL_LEAGUE) && requested > 1 && process_ready())
        unseen_openmp_note("LLVM's runtime does not tell what the threads of a teams construct do");
    if (!process_ready())
        return NULL;
    if (current_assignment && current_assignment->leads_helpers) {
        unseen_openmp_note("LLVM's runtime runs 'target nowait' on threads of its own; set "
                           "LIBOMP_USE_HIDDEN_HELPER_TASK=0");
        return NULL;
    }
    if (!is_team)
        return NULL;
    const struct team team = team_plan(OPENMP_LLVM, requested);
    /* `code` is a return address, which may belong to the next line already. */
    const struct openmp_site *site = openmp_site_forked_at(code - 1);
    const struct team_orders orders = {site, team, site ? trail_to(site->region) : 0};
    struct logbook *const logbook = site || team.stride ? logbook_fork() : NULL;
    if (logbook && memcmp(logbook_orders(logbook), &orders, sizeof orders) != 0)
        *logbook_orders(logbook) = orders;
    return logbook;
}

/* The runtime rewrites a region's data at each fork, so a worker would wait for its cache line.
 * While all regions have had the same logbook, it is here too. */
static _Alignas(128) struct {
    struct logbook *logbook;
    bool varies;
} usual;

static void on_parallel_begin(tool_data *task, const void *frame, tool_data *parallel,
                              unsigned requested, int flags, const char *code)
{
    (void)task, (void)frame;
    struct logbook *const logbook = parallel->logbook = plan_team(requested, flags, code);
    struct logbook *known = __atomic_load_n(&usual.logbook, __ATOMIC_RELAXED);
    if (!known && __atomic_compare_exchange_n(&usual.logbook, &known, logbook, false,
                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        known = logbook;
    if ((!logbook || logbook != known) && !__atomic_load_n(&usual.varies, __ATOMIC_RELAXED))
        __atomic_store_n(&usual.varies, true, __ATOMIC_RELAXED);
}

/* The fork orders this after the stores above. */
static struct logbook *logbook_of(const tool_data *parallel)
{
    if (unlikely(__atomic_load_n(&usual.varies, __ATOMIC_RELAXED)))
        return parallel->logbook;
    return __atomic_load_n(&usual.logbook, __ATOMIC_RELAXED);
}

static void begin_member(struct logbook *logbook, struct role *role, unsigned size, unsigned number)
{
    const struct team_orders *orders = logbook_orders(logbook);
    role->has_logbook = true;
    role->has_joined = orders->placement.stride != 0;
    if (role->has_joined)
        role->joined = (uint16_t)team_join(orders->placement, number, size);
    role->is_measured = orders->site != NULL;
    if (orders->site)
        logbook_begin_member(logbook, orders->site, (uint32_t)orders->trail, number, size);
}

/* The end of an untied task may be told to a thread that ran an earlier part. The one that ran the
 * last learns of it when it is back in its implicit task. */
static void return_to_implicit_task(void)
{
    member_resume(this_member.before_tasks);
    this_member.before_tasks = ACTIVITY_NONE;
}

/* A worker's end comes only when it is woken again. */
static void end_member(const struct role *role)
{
    if (!role->is_master) {
        if (member_works() && this_member.before_tasks == ACTIVITY_LAST_BARRIER)
            perfrt_leave(this_member.site->tasks_region);
        this_member.activity = ACTIVITY_NONE;
    } else if (role->has_logbook) {
        if (role->is_measured)
            return_to_implicit_task();
        if (role->is_measured && member_works())
            member_end(); /* a team of one has no barrier */
        logbook_join(logbook_open());
    }
    if (role->has_joined)
        team_leave(role->is_master ? role->joined : 0);
}

/* The initial task begins before the runtime has sized itself, so nothing is pinned there. */
static void on_implicit_task(int endpoint, tool_data *parallel, tool_data *member, unsigned size,
                             unsigned number, int flags)
{
    if ((flags & TASK_INITIAL) || !member)
        return;
    if (endpoint != SCOPE_BEGIN) {
        end_member(role_in(member));
        return;
    }
    member->value = 0;
    member->role.is_master = number == 0;
    if (number)
        as_worker = (struct role){0};
    struct logbook *const logbook = !parallel ? NULL
                                    : number  ? logbook_of(parallel)
                                              : parallel->logbook;
    if (logbook)
        begin_member(logbook, role_in(member), size, number);
}

/* Older runtimes give all implicit barriers one kind; the last one has no code address in a worker,
 * and the region's own in the master. */
static bool is_last_barrier(int kind, const char *code)
{
    return kind == BARRIER_IMPLICIT_PARALLEL || ((kind == BARRIER_IMPLICIT || kind == BARRIER) &&
                                                 (!code || code - 1 == this_member.site->code));
}

static void on_wait(int kind, int endpoint, tool_data *parallel, tool_data *task, const char *code)
{
    (void)parallel;
    if (endpoint != SCOPE_BEGIN) {
        if (this_member.before_tasks >= WAIT_BARRIER && task && !task->task.is_explicit)
            return_to_implicit_task();
        if (member_waits())
            member_turn_to(ACTIVITY_WORK);
    } else if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP) {
        member_start_wait(WAIT_TASKS);
    } else if (member_works() && is_last_barrier(kind, code) && task &&
               role_in(task)->is_measured) {
        logbook_end_member(logbook_open(), !task->role.is_master);
    } else {
        member_start_wait(WAIT_BARRIER);
    }
}

/* A wait for dependences is reported as a task that never runs. */
static void on_task_create(tool_data *parent, const void *frame, tool_data *task, int flags,
                           int has_dependences, const void *code)
{
    (void)parent, (void)frame, (void)has_dependences, (void)code;
    if (flags & TASK_TASKWAIT)
        member_start_wait(WAIT_TASKS);
    else if (flags & TASK_EXPLICIT)
        task->task.is_explicit = true;
}

static void on_task_schedule(tool_data *from, int status, tool_data *to)
{
    if (status == STATUS_TASKWAIT_COMPLETE && member_waits())
        member_turn_to(ACTIVITY_WORK);
    if (status == STATUS_TASKWAIT_COMPLETE || !from || !to || !this_member.activity)
        return;
    const uint32_t self = (uint32_t)((uintptr_t)&as_worker >> 4) | 1;
    const bool switches = status == STATUS_SWITCH || status == STATUS_YIELD;
    if (switches && to->task.is_explicit && !to->task.runner) {
        if (!from->task.is_explicit && this_member.before_tasks)
            return_to_implicit_task();
        to->task.runner = self;
        to->task.interrupted = (uint8_t)member_start_task();
        if (!from->task.is_explicit && to->task.interrupted != ACTIVITY_WORK)
            this_member.before_tasks = to->task.interrupted;
    } else if (from->task.is_explicit && from->task.runner == self) {
        /* It has ended, or is untied and will go on later. One that is cancelled never ran. */
        from->task.runner = 0;
        member_resume(from->task.interrupted);
        if (!to->task.is_explicit)
            this_member.before_tasks = ACTIVITY_NONE;
    }
}

/* An attempt that fails has no second event, so a wait is known only at its end. */
static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t id,
                             const void *code)
{
    (void)kind, (void)hint, (void)implementation, (void)id, (void)code;
    if (member_works() && locks_have_rivals)
        this_member.since = ticks_now();
}

static void on_mutex_acquired(int kind, uint64_t id, const void *code)
{
    (void)id, (void)code;
    if (member_works() && locks_have_rivals)
        member_add_wait(kind == MUTEX_ORDERED                            ? WAIT_ORDERED
                        : kind == MUTEX_CRITICAL || kind == MUTEX_ATOMIC ? WAIT_CRITICAL
                                                                         : WAIT_LOCK,
                        ticks_now() - this_member.since);
}

static void watch_waits(set_callback_function *set_callback)
{
    const int answers[] = {set_callback(CALLBACK_SYNC_REGION_WAIT, on_wait),
                           set_callback(CALLBACK_TASK_CREATE, on_task_create),
                           set_callback(CALLBACK_TASK_SCHEDULE, on_task_schedule),
                           set_callback(CALLBACK_MUTEX_ACQUIRE, on_mutex_acquire),
                           set_callback(CALLBACK_MUTEX_ACQUIRED, on_mutex_acquired)};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        if (answers[i] != SET_ALWAYS)
            logbooks_miss_waits("the OpenMP runtime does not report every wait");
}

static int initialize(lookup_function *lookup, int initial_device, tool_data *data)
{
    (void)initial_device, (void)data;
    set_callback_function *set_callback = lookup("ompt_set_callback");
    if (!set_callback)
        return 0;
    runtime_path = objects_path_of(lookup);
    set_callback(CALLBACK_PARALLEL_BEGIN, on_parallel_begin);
    set_callback(CALLBACK_IMPLICIT_TASK, on_implicit_task);
    if (openmp_regions_wanted)
        watch_waits(set_callback);
    return 1;
}

static void finalize(tool_data *data)
{
    (void)data;
}

/* Runtimes define the function themselves, only to pass the call on. */
static struct tool *start_linked_tool(unsigned version, const char *runtime_version)
{
    const void *after = &runtime_path;
    for (start_function *start; (start = symbols_find("ompt_start_tool", after)); after = start) {
        struct tool *tool =
            symbols_find_within("__kmpc_fork_call", start) ? NULL : start(version, runtime_version);
        if (tool)
            return tool;
    }
    return NULL;
}

/* A runtime takes one tool, and the user's comes first. Its threads are then placed in the order
 * of their creation, which is that of their numbers. */
struct tool *ompt_start_tool(unsigned version, const char *runtime_version)
{
    static struct tool ours = {initialize, finalize, {0}};
    struct tool *theirs = start_linked_tool(version, runtime_version);
    const char *libraries = environment_get("OMP_TOOL_LIBRARIES");
    /* Under ThreadSanitizer the runtime loads its race detector if no tool answers. */
    if (theirs || (libraries && libraries[0]) || symbols_find("__tsan_init", NULL)) {
        if (process_ready() && openmp_regions_wanted)
            log_warn("another OpenMP tool is in use, so parallel regions of clang's and Intel's "
                     "code are not measured; unload it, or set PERFRT_REGIONS=none");
        return theirs;
    }
    return process_ready() && (assignments.pinning || openmp_regions_wanted) ? &ours : NULL;
}
