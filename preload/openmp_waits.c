#include "preload/openmp_waits.h"

#include <dlfcn.h>
#include <string.h>

#include "base/system/lock.h"
#include "preload/gomp_doacross.h"
#include "preload/gomp_tasks.h"
#include "preload/openmp_logbook.h"

typedef uintptr_t word;

typedef word short_call(word a, word b, word c);

enum shape { SHORT, TASK, TASKLOOP, TARGET, DOACROSS };

static const struct function {
    char name[44];
    uint8_t kind, shape;
    bool is_unreported; /* by a runtime that has OMPT */
    char attempt[20];   /* does the same if that takes no waiting, and says whether it has */
} functions[] = {
#define WAIT(text, what)                                                                           \
    {                                                                                              \
        .name = #text, .kind = (what)                                                              \
    }
#define UNREPORTED(text, how)                                                                      \
    {                                                                                              \
#text, WAIT_ORDERED, how, .is_unreported = true                                            \
    }
#define LOCK(text)                                                                                 \
    {                                                                                              \
        "omp_set_" #text, WAIT_LOCK, .attempt = "omp_test_" #text                                  \
    }
    WAIT(GOMP_barrier, WAIT_BARRIER),
    WAIT(GOMP_barrier_cancel, WAIT_BARRIER),
    WAIT(GOMP_loop_end, WAIT_BARRIER),
    WAIT(GOMP_loop_end_cancel, WAIT_BARRIER),
    WAIT(GOMP_sections_end, WAIT_BARRIER),
    WAIT(GOMP_sections_end_cancel, WAIT_BARRIER),
    WAIT(GOMP_single_copy_start, WAIT_BARRIER),
    WAIT(GOMP_single_copy_end, WAIT_BARRIER),
    WAIT(GOMP_workshare_task_reduction_unregister, WAIT_BARRIER),
    WAIT(GOMP_taskwait, WAIT_TASKS),
    WAIT(GOMP_taskwait_depend, WAIT_TASKS),
    WAIT(GOMP_taskgroup_end, WAIT_TASKS),
    WAIT(GOMP_critical_start, WAIT_CRITICAL),
    WAIT(GOMP_critical_name_start, WAIT_CRITICAL),
    WAIT(GOMP_atomic_start, WAIT_CRITICAL),
    WAIT(GOMP_ordered_start, WAIT_ORDERED),
    LOCK(lock),
    LOCK(lock_),
    LOCK(nest_lock),
    LOCK(nest_lock_),
    /* An iteration that skips its ordered region waits for its turn in these. */
    UNREPORTED(GOMP_loop_ordered_static_next, SHORT),
    UNREPORTED(GOMP_loop_ordered_dynamic_next, SHORT),
    UNREPORTED(GOMP_loop_ordered_guided_next, SHORT),
    UNREPORTED(GOMP_loop_ordered_runtime_next, SHORT),
    UNREPORTED(GOMP_loop_ull_ordered_static_next, SHORT),
    UNREPORTED(GOMP_loop_ull_ordered_dynamic_next, SHORT),
    UNREPORTED(GOMP_loop_ull_ordered_guided_next, SHORT),
    UNREPORTED(GOMP_loop_ull_ordered_runtime_next, SHORT),
    UNREPORTED(__kmpc_dispatch_fini_4, SHORT),
    UNREPORTED(__kmpc_dispatch_fini_4u, SHORT),
    UNREPORTED(__kmpc_dispatch_fini_8, SHORT),
    UNREPORTED(__kmpc_dispatch_fini_8u, SHORT),
    UNREPORTED(__kmpc_doacross_wait, SHORT),
    UNREPORTED(GOMP_doacross_wait, DOACROSS),
    UNREPORTED(GOMP_doacross_ull_wait, DOACROSS),
    {"GOMP_task", .shape = TASK},
    {"GOMP_taskloop", .shape = TASKLOOP},
    {"GOMP_taskloop_ull", .shape = TASKLOOP},
    {"GOMP_target_ext", .shape = TARGET},
};

/* A wrapper has no other way to know its target than to be the only one for it. */
enum { SHORT_WRAPPERS = 128, OTHER_WRAPPERS = 16 };
static struct binding {
    const struct function *function;
    void *target;
    int (*attempt)(word lock);
} bindings[SHORT_WRAPPERS + TARGET * OTHER_WRAPPERS] SELDOM_TOUCHED;

static uint32_t first_binding(enum shape shape)
{
    return shape == SHORT ? 0 : SHORT_WRAPPERS + (shape - 1) * OTHER_WRAPPERS;
}

static NOINLINE word call_and_wait(word a, word b, word c, const struct binding *binding)
{
    if (binding->attempt && binding->attempt(a))
        return 0;
    if (binding->function->kind == WAIT_CRITICAL && !locks_have_rivals)
        return ((short_call *)binding->target)(a, b, c);
    const enum activity before = member_start_wait(binding->function->kind);
    const word result = ((short_call *)binding->target)(a, b, c);
    member_resume(before);
    return result;
}

/* The thread's own, as a further argument would have each wrapper copy all those on the stack. */
static THREAD_LOCAL const struct binding *chosen;

static NOINLINE void task(GOMP_TASK_PARAMETERS)
{
    gomp_task_through(chosen->target, GOMP_TASK_ARGUMENTS);
}

static NOINLINE void taskloop(GOMP_TASKLOOP_PARAMETERS)
{
    gomp_taskloop_through(chosen->target, GOMP_TASKLOOP_ARGUMENTS);
}

static NOINLINE void target(GOMP_TARGET_PARAMETERS)
{
    gomp_target_through(chosen->target, GOMP_TARGET_ARGUMENTS);
}

/* clang-format off */
#define SIXTEEN(X, p)                                                                              \
    X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7)                                \
    X(p##8) X(p##9) X(p##a) X(p##b) X(p##c) X(p##d) X(p##e) X(p##f)
#define EACH_SHORT(X)                                                                              \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3)                                \
    SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7)
/* clang-format on */

#define DEFINE_SHORT(n)                                                                            \
    static word short_##n(word a, word b, word c)                                                  \
    {                                                                                              \
        return call_and_wait(a, b, c, &bindings[n]);                                               \
    }
#define DEFINE_OTHER(n, shape, name, parameters, arguments)                                        \
    static void name##_##n(parameters)                                                             \
    {                                                                                              \
        chosen = &bindings[first_binding(shape) + (n)];                                            \
        name(arguments);                                                                           \
    }
#define DEFINE_OTHERS(n)                                                                           \
    DEFINE_OTHER(n, TASK, task, GOMP_TASK_PARAMETERS, GOMP_TASK_ARGUMENTS)                         \
    DEFINE_OTHER(n, TASKLOOP, taskloop, GOMP_TASKLOOP_PARAMETERS, GOMP_TASKLOOP_ARGUMENTS)         \
    DEFINE_OTHER(n, TARGET, target, GOMP_TARGET_PARAMETERS, GOMP_TARGET_ARGUMENTS)
EACH_SHORT(DEFINE_SHORT)
SIXTEEN(DEFINE_OTHERS, 0x)

/* A table would have every process relocate it. */
static void *wrapper_numbered(enum shape shape, uint32_t number)
{
#define SHORT_CASE(n)                                                                              \
    case n:                                                                                        \
        return short_##n;
#define OTHER_CASE(n)                                                                              \
    case n:                                                                                        \
        return shape == TASK       ? (void *)task_##n                                              \
               : shape == TASKLOOP ? (void *)taskloop_##n                                          \
                                   : (void *)target_##n;
    if (shape != SHORT)
        switch (number) {
            SIXTEEN(OTHER_CASE, 0x)
        default:
            return NULL;
        }
    switch (number) {
        EACH_SHORT(SHORT_CASE)
    default:
        return NULL;
    }
}

static void *find(const char *name)
{
    if (strncmp(name, "GOMP_", 5) != 0 && strncmp(name, "omp_set_", 8) != 0 &&
        strncmp(name, "__kmpc_d", 8) != 0)
        return NULL;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!strcmp(name, functions[i].name))
            return (void *)&functions[i];
    return NULL;
}

static bool reports_itself(const struct function *function, const void *target)
{
    return !function->is_unreported && symbols_find_within("__kmpc_fork_call", target);
}

struct attempt_search {
    const struct function *function;
    void *target, *attempt;
};

/* Only the current version's: a lock of OpenMP 2.5 has another layout. Another library that defines
 * the function, such as a race detector, must see every call. */
static int find_attempt(object *loaded, size_t size, void *context)
{
    (void)size;
    struct attempt_search *search = context;
    if (!object_holds(loaded, search->target))
        return 0;
    if (symbols_entry_in(loaded, "GOMP_barrier") &&
        symbols_function_in(loaded, search->function->name, "OMP_3.0") == search->target)
        search->attempt = symbols_function_in(loaded, search->function->attempt, "OMP_3.0");
    return 1;
}

static void *bound_wrapper(const struct function *function, void *target)
{
    struct attempt_search search = {function, target, NULL};
    if (function->attempt[0])
        dl_iterate_phdr(find_attempt, &search);
    const uint32_t first = first_binding(function->shape);
    for (uint32_t i = first; i < first_binding(function->shape + 1); i++) {
        struct binding *binding = &bindings[i];
        if (!binding->function)
            *binding = (struct binding){function, target, search.attempt};
        if (binding->function == function && binding->target == target &&
            binding->attempt == search.attempt)
            return wrapper_numbered(function->shape, i - first);
    }
    return NULL;
}

static void *wrapper(void *found, void *target, const object *importer, const struct import *import)
{
    (void)import;
    const struct function *function = found;
    if (reports_itself(function, target) ||
        (object_holds(importer, target) && symbols_entry_in(importer, "__kmpc_fork_call")))
        return NULL;
    void *stand_in = function->shape == DOACROSS ? gomp_doacross_stand_in(target)
                                                 : bound_wrapper(function, target);
    if (!stand_in)
        logbooks_miss_waits("the process has loaded too many copies of libgomp");
    return stand_in;
}

static void missed(void *function)
{
    (void)function;
    logbooks_miss_waits("some calls into the OpenMP runtime could not be redirected; set "
                        "LD_BIND_NOW=1");
}

uint32_t openmp_waits_doubts;

/* A team that clang's code starts settles nothing. */
static void is_ambiguous(void *found)
{
    const struct function *function = found;
    if (function->is_unreported && symbols_find("__kmpc_fork_call", NULL))
        missed(found);
    openmp_waits_doubt();
}

const struct redirection openmp_waits = {
    .find = find, .wrapper = wrapper, .missed = missed, .is_ambiguous = is_ambiguous};

static bool is_ours(const void *code)
{
    return objects_path_of(code) == objects_path_of(bindings);
}

struct settlement {
    const void *body, *entry; /* of the team's construct, and of its runtime */
    const object *runtime, *importer;
    bool is_any_global, needs_other;
};

static int find_other_runtime(object *loaded, size_t size, void *context)
{
    (void)size;
    struct settlement *team = context;
    team->needs_other = !object_holds(loaded, team->entry) &&
                        symbols_is_needed_by(loaded, team->importer) &&
                        symbols_entry_in(loaded, "GOMP_barrier");
    return team->needs_other;
}

/* The construct's own object must wait in the runtime that starts its team, and so may one that is
 * linked with no other. Where the loader's choice is still open, nothing is written. */
static void settle_import(const struct import *import, void *context)
{
    struct settlement *team = context;
    const object *importer = team->importer;
    void *function = find(import->name);
    if (!function || !*import->entry || !objects_path_of(import->entry) ||
        symbols_entry_in(importer, "GOMP_barrier"))
        return;
    const bool leads = object_holds(importer, team->body);
    if (is_ours(*import->entry)) {
        if (!leads)
            return;
    } else if (!object_holds(importer, *import->entry)) {
        if (!reports_itself(function, *import->entry))
            missed(function);
        return;
    } else if (!leads) {
        dl_iterate_phdr(find_other_runtime, team);
        if (team->needs_other && !team->is_any_global)
            return;
        if (team->needs_other || !symbols_is_needed_by(team->runtime, importer)) {
            missed(function);
            return;
        }
    }
    void *target =
        symbols_function_in(team->runtime, import->name, symbols_version_of(importer, import));
    void *stand_in = target ? wrapper(function, target, importer, import) : NULL;
    if (!target || !imports_write(importer, import->entry, stand_in ? stand_in : target))
        missed(function);
}

static int settle_object(object *loaded, size_t size, void *context)
{
    (void)size;
    ((struct settlement *)context)->importer = loaded;
    symbols_each_reference(loaded, settle_import, context);
    return 0;
}

static int settle_with_runtime(object *loaded, size_t size, void *context)
{
    (void)size;
    struct settlement *team = context;
    if (!object_holds(loaded, team->entry))
        return 0;
    LOCKED;
    team->runtime = loaded;
    dl_iterate_phdr(settle_object, team);
    return 1;
}

void openmp_waits_settle(const struct gomp_runtime *runtime, const void *body)
{
    KEEP_ERRNO;
    const uint32_t doubts = __atomic_load_n(&openmp_waits_doubts, __ATOMIC_RELAXED);
    struct settlement team = {body, runtime->GOMP_parallel,
                              .is_any_global = dlsym(RTLD_NEXT, "GOMP_barrier")};
    dlerror();
    dl_iterate_phdr(settle_with_runtime, &team);
    /* Pairs with the load in openmp_waits_prepare(). */
    __atomic_store_n((uint32_t *)&runtime->settled_doubts, doubts, __ATOMIC_RELEASE);
}

static void check_import(const char *name, void **entry, void *importer)
{
    const struct function *function = find(name);
    const void *target = *entry;
    if (!function || !target || is_ours(target))
        return;
    /* One that is not bound yet tells nothing of its runtime. */
    const void *runtime = object_holds(importer, target) ? symbols_find(name, NULL) : target;
    if (runtime && !reports_itself(function, runtime))
        logbooks_miss_waits("the loading of a library with OpenMP went unnoticed; add it to "
                            "LD_PRELOAD");
}

void openmp_waits_check(const object *loaded)
{
    symbols_each_import(loaded, check_import, (void *)loaded);
}
