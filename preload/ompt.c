#include "preload/ompt.h"

#include <stdint.h>

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "base/system/environment.h"
#include "markers/life_cycle.h"
#include "markers/trails.h"
#include "preload/openmp_site.h"
#include "preload/team.h"

/* The parts of OpenMP 5.0's omp-tools.h that are used here; gcc does not ship the header. */
enum {
    CALLBACK_PARALLEL_BEGIN = 3,
    CALLBACK_TASK_SCHEDULE = 6,
    CALLBACK_IMPLICIT_TASK = 7,
    CALLBACK_SYNC_REGION = 23
};
enum { BARRIER = 1, BARRIER_IMPLICIT = 2, BARRIER_IMPLICIT_PARALLEL = 9 };
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, PARALLEL_LEAGUE = 0x40000000 };

typedef union {
    uint64_t value;
    struct {
        uint64_t base : 14, stride : 15, site : OPENMP_SITE_BITS, trail : TRAIL_BITS;
    } region;
    struct {
        uint16_t joined, site; /* both 0 in an explicit task */
        uint32_t phase : 2, has_joined : 1, is_master : 1, trail : TRAIL_BITS;
    } task;
} tool_data;

_Static_assert(CPU_LIST_MAX <= 1 << 14 && sizeof(tool_data) == 8, "they share one word");

/* Of a member of a team. */
enum phase { PHASE_NONE, PHASE_BODY, PHASE_LAST_BARRIER, PHASE_LAST_TASKS };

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

bool ompt_runtime_holds(const void *code)
{
    return runtime_path && objects_path_of(code) == runtime_path;
}

static THREAD_LOCAL bool skips_next_region;

void ompt_skip_next_region(void)
{
    skips_next_region = true;
}

static void on_parallel_begin(tool_data *task, const void *frame, tool_data *parallel,
                              unsigned requested, int flags, const char *code)
{
    (void)task, (void)frame;
    /* Each team of a league starts with a region of the runtime's own, for its master alone. */
    const bool is_team = code && !(flags & PARALLEL_LEAGUE) && !skips_next_region;
    skips_next_region = false;
    parallel->value = 0;
    if (!is_team || !process_ready() || (current_assignment && current_assignment->leads_helpers))
        return;
    const struct team team = team_plan(OPENMP_LLVM, requested);
    /* `code` is a return address, which may belong to the next line already. */
    const struct openmp_site *site = openmp_site_forked_at(code - 1);
    parallel->region.base = (uint16_t)team.base;
    parallel->region.stride = (uint16_t)team.stride;
    parallel->region.site = site ? (uint16_t)site->number : 0;
    parallel->region.trail = site ? trail_to(site->region) : 0;
}

static void move_to(tool_data *member, enum phase phase)
{
    const struct openmp_site *site = openmp_site_numbered(member->task.site);
    if (!site)
        return;
    if (member->task.phase == PHASE_BODY || member->task.phase == PHASE_LAST_TASKS)
        perfrt_leave(member->task.phase == PHASE_BODY ? site->region : site->tasks_region);
    member->task.phase = (uint8_t)phase;
    if (phase == PHASE_BODY || phase == PHASE_LAST_TASKS)
        trail_enter(member->task.trail, phase == PHASE_BODY ? site->region : site->tasks_region);
}

static void begin_member(const tool_data *parallel, tool_data *member, unsigned size,
                         unsigned number)
{
    const struct team team = {parallel->region.base, parallel->region.stride};
    member->task.is_master = number == 0;
    member->task.has_joined = team.stride != 0;
    if (team.stride)
        member->task.joined = (uint16_t)team_join(team, number, size);
    member->task.site = parallel->region.site;
    member->task.trail = parallel->region.trail;
    move_to(member, PHASE_BODY);
}

/* The initial task begins before the runtime has sized itself, so nothing is pinned there. */
static void on_implicit_task(int endpoint, tool_data *parallel, tool_data *member, unsigned size,
                             unsigned number, int flags)
{
    if ((flags & TASK_INITIAL) || !member)
        return;
    if (endpoint == SCOPE_BEGIN) {
        member->value = 0;
        if (parallel)
            begin_member(parallel, member, size, number);
        return;
    }
    /* A worker's end comes only when it is woken again, and with a copy of its data. */
    if (member->task.is_master)
        move_to(member, PHASE_NONE);
    if (member->task.has_joined)
        team_leave(member->task.is_master ? member->task.joined : 0);
}

/* A member's work ends where the last barrier begins. Older runtimes give all implicit barriers one
 * kind; the last one has no code address in a worker, and the region's own in the master. */
static void on_sync_region(int kind, int endpoint, tool_data *parallel, tool_data *member,
                           const char *code)
{
    (void)parallel;
    if (endpoint != SCOPE_BEGIN || !member || member->task.phase != PHASE_BODY)
        return;
    if (kind == BARRIER_IMPLICIT_PARALLEL ||
        ((kind == BARRIER_IMPLICIT || kind == BARRIER) &&
         (!code || code - 1 == openmp_site_numbered(member->task.site)->code)))
        move_to(member, PHASE_LAST_BARRIER);
}

static void on_task_schedule(tool_data *from, int status, tool_data *to)
{
    (void)status;
    if (from && from->task.phase == PHASE_LAST_BARRIER && to)
        move_to(from, PHASE_LAST_TASKS);
    else if (to && to->task.phase == PHASE_LAST_TASKS)
        move_to(to, PHASE_LAST_BARRIER);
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
    if (openmp_regions_wanted) {
        set_callback(CALLBACK_SYNC_REGION, on_sync_region);
        set_callback(CALLBACK_TASK_SCHEDULE, on_task_schedule);
    }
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
