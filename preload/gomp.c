/* The calls by which gcc's code starts a parallel region. libgomp has no tool interface, so each
 * member of the team runs its body through run_member().
 *
 * They are exported for the same reason as those of preload/mpi.c. Without a real runtime, a body
 * runs on one thread. */
#include <string.h>

#include "markers/life_cycle.h"
#include "markers/trails.h"
#include "preload/gomp_runtime.h"
#include "preload/ompt.h"
#include "preload/openmp_logbook.h"
#include "preload/openmp_site.h"
#include "preload/openmp_waits.h"
#include "preload/team.h"

static void run_measured(const struct gomp_call *call)
{
    const struct gomp_runtime *runtime = call->runtime;
    const uint32_t number = (uint32_t)runtime->thread_number();
    if (!number && runtime->reports_itself && !ompt_is_active())
        logbooks_miss_waits("the OpenMP runtime reports to another tool, or to none");
    logbook_begin_member(call->logbook, call->site, (uint32_t)call->trail, number,
                         number ? 0 : (uint32_t)runtime->team_size());
    call->body(call->data);
    logbook_end_member(call->logbook, number);
}

static void run_member(void *shared)
{
    const struct gomp_call *call = shared;
    const struct gomp_runtime *runtime = call->runtime;
    const uint32_t joined = call->team.stride
                                ? team_join(call->team, (uint32_t)runtime->thread_number(),
                                            (uint32_t)runtime->team_size())
                                : 0;
    if (call->site)
        run_measured(call);
    else
        call->body(call->data);
    if (call->team.stride)
        team_leave(joined);
}

/* A logbook has one call at a time. */
static bool is_callers(struct openmp_site *site, struct logbook *logbook)
{
    struct logbook *caller = __atomic_load_n(&site->caller, __ATOMIC_RELAXED);
    return caller == logbook ||
           (!caller && __atomic_compare_exchange_n(&site->caller, &caller, logbook, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

/* What to hand the team in place of `call`, or null if the runtime should get the original. */
static struct gomp_call *prepare(struct gomp_call *call, unsigned threads)
{
    if (!process_ready())
        return NULL;
    if (assignments.pinning)
        call->team = team_plan(call->runtime->reports_itself ? OPENMP_LLVM : OPENMP_GNU,
                               threads ? threads : (uint32_t)call->runtime->default_team_size());
    if (openmp_regions_wanted)
        openmp_waits_prepare(call->runtime, call->body);
    struct openmp_site *site = openmp_site_at(call->body);
    call->site = site;
    call->trail = site ? trail_to(site->region) : 0;
    if (!site && !call->team.stride)
        return NULL;
    if (call->runtime->reports_itself)
        ompt_skip_next_region();
    call->logbook = site ? logbook_fork() : NULL;
    if (!call->logbook || !is_callers(site, call->logbook))
        return call;
    if (memcmp(&site->call, call, sizeof *call) != 0)
        site->call = *call;
    return &site->call;
}

static void release(struct gomp_call *const *handed)
{
    if (*handed && (*handed)->site) {
        openmp_waits_prepare((*handed)->runtime, (*handed)->body);
        logbook_join((*handed)->logbook);
    }
}

/* A program without a runtime can only have found the hook by probing for it. */
#define WITHOUT_RUNTIME_void                                                                       \
    body(data);                                                                                    \
    return
#define WITHOUT_RUNTIME_unsigned                                                                   \
    body(data);                                                                                    \
    return 1
#define FIRST_WORD_void NULL
#define FIRST_WORD_unsigned *(void **)data

#define DEFINE_HOOK(result, name, parameters, arguments)                                           \
    EXPORT result name(gomp_body *body, void *data, unsigned threads GOMP_UNPACK parameters);      \
    result name(gomp_body *body, void *data, unsigned threads GOMP_UNPACK parameters)              \
    {                                                                                              \
        const struct gomp_runtime *runtime = gomp_runtime_of(body);                                \
        if (!runtime || !runtime->name) {                                                          \
            WITHOUT_RUNTIME_##result;                                                              \
        }                                                                                          \
        struct gomp_call call = {FIRST_WORD_##result, body, data, runtime, NULL, {0}, 0, NULL};    \
        struct gomp_call *const handed __attribute__((cleanup(release))) =                         \
            prepare(&call, threads);                                                               \
        if (!handed)                                                                               \
            return runtime->name(body, data, threads GOMP_UNPACK arguments);                       \
        return runtime->name(run_member, handed, threads GOMP_UNPACK arguments);                   \
    }

GOMP_ENTRIES(DEFINE_HOOK)

static void run_league_team(void *shared)
{
    const struct gomp_call *call = shared;
    trail_enter((uint32_t)call->trail, call->site->region);
    call->body(call->data);
    perfrt_leave(call->site->region);
}

/* Each team of a league has one thread until it meets a parallel construct, so none is placed. */
EXPORT void GOMP_teams_reg(gomp_body *body, void *data, unsigned teams, unsigned limit,
                           unsigned flags);

void GOMP_teams_reg(gomp_body *body, void *data, unsigned teams, unsigned limit, unsigned flags)
{
    const struct gomp_runtime *runtime = gomp_runtime_of(body);
    struct gomp_call call = {
        .body = body, .data = data, .site = process_ready() ? openmp_site_at(body) : NULL};
    call.trail = call.site ? trail_to(call.site->region) : 0;
    if (runtime && runtime->league)
        runtime->league(call.site ? run_league_team : body, call.site ? &call : data, teams, limit,
                        flags);
    else
        body(data);
}
