/* Findings about where the sampled time went. Patterns are as for the shell, with spaces between.
 */
#include <fnmatch.h>
#include <string.h>

#include "tools/lib/program.h"
#include "tools/report/findings/findings.h"

enum sink {
    SINK_NONE,
    SINK_ALLOCATOR,
    SINK_LOCK,
    SINK_OPENMP,
    SINK_OPENMP_LOCK, /* what that turns out to be, if locks are notable in it */
    SINK_BLAS,
    SINK_INTERPRETER,
    SINKS,
    SINK_EXCUSED =
        SINKS, /* MPI polls and a tuned BLAS spins, and both lock and allocate for that */
};

#define C_LIBRARIES "libc.so* libc-2.* libpthread* ld-* libstdc++* libc++* libgcc_s* libgfortran*"
#define ALLOCATORS "libjemalloc* libtcmalloc* libmimalloc* libtbbmalloc* libsnmalloc* libhoard*"
#define OPENMP_LIBRARIES "libgomp* libomp* libiomp*"
#define MPI_LIBRARIES                                                                              \
    "libmpi* libopen-pal* libopen-rte* mca_* libuc[pst].* libfabric* libpsm* libpmix*"
#define TUNED_BLAS "lib*openblas* libmkl* libblis* lib*atlas* libarmpl* libsci_* libnvpl* libessl*"
#define BLAS_LIBRARIES "libblas.* libblas64.* libblas-* librefblas* libRblas*"

static const char ALLOCATING[] =
    "malloc free cfree calloc realloc memalign posix_memalign "
    "aligned_alloc int_malloc int_free* operator?new* operator?delete*";
static const char LOCKING[] =
    "pthread_mutex_*lock* pthread_spin_*lock pthread_rwlock_*lock* lll_lock_wa* mtx_*lock "
    "GOMP_critical_* GOMP_atomic_* gomp_mutex_lock_slow omp_*set_*lock gomp_*set_*lock* "
    "kmpc_*critical* kmpc_*set_*lock";
static const char BLAS_MATRIX_ROUTINES[] =
    "[sdcz]gem[mv] [sdcz]ger [cz]ger[cu] [sdcz][gsh]bmv [sdcz]symm [sd]symv [cz]hem[mv] [sdcz]syr "
    "[sdcz]syr[2k] [sdcz]syr2k [cz]her [cz]her[2k] [cz]her2k [sdcz]t[rbp][ms][mv] [sdcz][sh]pmv "
    "[sdcz][sh]pr [sdcz][sh]pr2";
static const char BLAS_OTHER_ROUTINES[] = "?axpy ?dot ?dot[cu] ?scal ??scal ?copy ?swap ?rot ??rot "
                                          "?nrm2 ??nrm2 ?asum ??asum i?amax ?cabs1 lsame";

/* A tuned BLAS has its time in kernels, which these routines only call. */
static const double LEAST_IN_ROUTINES = 0.9;

static bool is_among(const char *patterns, const char *name)
{
    for (const char *at = patterns; *at; at += *at == ' ') {
        char pattern[32];
        const size_t length = strcspn(at, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        at += length;
    }
    return false;
}

/* malloc of __GI___libc_malloc. */
static const char *public_name(const struct sampled_function *function)
{
    struct span name = span_of(function->bare_name);
    while (span_skip(&name, "_") || span_skip(&name, "GI_") || span_skip(&name, "libc_"))
        continue;
    return name.at;
}

struct library_role {
    enum sink sink;
    bool is_runtime; /* not the user's code */
    bool is_c_library;
};

static bool is_reference_blas(const struct profile *profile, uint32_t index)
{
    const struct sampled_library *library = &profile->libraries[index];
    if (!library->path || !is_among(BLAS_LIBRARIES, library->name) ||
        is_among("*/openblas*/libblas* */blis*/libblas* */atlas/libblas* */mkl/libblas*",
                 library->path))
        return false;
    double in_routines = 0;
    for (uint32_t f = 0; f < profile->function_count; f++) {
        const struct sampled_function *function = &profile->functions[f];
        if (function->library == index && (is_among(BLAS_MATRIX_ROUTINES, function->bare_name) ||
                                           is_among(BLAS_OTHER_ROUTINES, function->bare_name)))
            in_routines += function->self.time;
    }
    /* With what it calls, as the library may only pass calls on to another. */
    return in_routines > LEAST_IN_ROUTINES * library->total.time;
}

static struct library_role role_of_library(const struct profile *profile, uint32_t index)
{
    const struct sampled_library *library = &profile->libraries[index];
    const char *name = library->name;
    struct library_role role = {.is_c_library = is_among(C_LIBRARIES, name)};
    if (is_among(ALLOCATORS, name))
        role.sink = SINK_ALLOCATOR;
    else if (is_among(OPENMP_LIBRARIES, name))
        role.sink = SINK_OPENMP;
    else if (library->is_interpreter)
        role.sink = SINK_INTERPRETER;
    else if (is_reference_blas(profile, index))
        role.sink = SINK_BLAS;
    else if (is_among(MPI_LIBRARIES " " TUNED_BLAS " " BLAS_LIBRARIES, name))
        role.sink = SINK_EXCUSED;
    role.is_runtime = role.sink || role.is_c_library ||
                      is_among("liblapack* libcblas* libscalapack* libRlapack* libm.so*", name) ||
                      (library->path && strstr(library->path, "-packages/"));
    return role;
}

struct function_role {
    enum sink sink;
    bool is_users;
    bool passes_on; /* its time belongs to whatever called it */
};

/* Netlib's own source, compiled into a program. */
static bool is_netlib_routine(const struct sampled_function *function)
{
    if (!function->file || !is_among(BLAS_MATRIX_ROUTINES, function->bare_name))
        return false;
    SCOPED_STRING source = new_string("%s.f", function->bare_name);
    return !strcmp(path_file_name(function->file), source) &&
           function->self.time > LEAST_IN_ROUTINES * function->total.time;
}

/* A program may well have a free() or an mtx_lock() of its own, but none of the inner names of an
 * OpenMP runtime, which it may have linked statically. */
static bool is_locking(const char *name, struct library_role library)
{
    return !library.sink && is_among(LOCKING, name) &&
           (library.is_c_library || is_among("GOMP_* gomp_* kmpc_*", name));
}

static struct function_role role_of_function(const struct sampled_function *function,
                                             struct library_role library)
{
    if (!function_is_code(function))
        return (struct function_role){0};
    const char *name = public_name(function);
    struct function_role role = {library.sink, .passes_on = library.is_c_library};
    if (library.sink == SINK_EXCUSED || is_among("MPI_* PMPI_*", name))
        role.sink = SINK_EXCUSED;
    else if (library.is_c_library && is_among(ALLOCATING, name))
        role.sink = SINK_ALLOCATOR;
    else if (is_locking(name, library))
        role.sink = SINK_LOCK;
    else if (is_netlib_routine(function))
        role.sink = SINK_BLAS;
    role.is_users = !role.sink && !library.is_runtime &&
                    !is_among("std::* gnu_cxx::* gthread_* start", name) &&
                    !(function->file && is_among("/usr/include/* */include/c++/* *-packages/* "
                                                 "*/lib/python3*",
                                                 function->file));
    return role;
}

/* What a stack's innermost frame is doing, and for whom. */
struct errand {
    enum sink sink;
    uint32_t entry;  /* the function through which it got there */
    uint32_t caller; /* the user's, or PROFILE_NONE */
};

static struct errand errand_of(const struct stack_node *node, struct errand above,
                               const struct function_role roles[])
{
    if (node->function == PROFILE_NONE)
        return (struct errand){node->region && node->region_kind == REGION_MPI ? SINK_EXCUSED
                                                                               : SINK_NONE,
                               PROFILE_NONE, PROFILE_NONE};
    const struct function_role role = roles[node->function];
    /* OpenMP and the interpreter call the user's code; the others only call their own helpers. */
    const bool is_closed =
        above.sink && above.sink != SINK_OPENMP && above.sink != SINK_INTERPRETER;
    if (is_closed || (role.sink ? role.sink == above.sink : role.passes_on))
        return above;
    return (struct errand){role.sink, node->function,
                           role.is_users ? node->function : above.caller};
}

struct drain {
    struct cost cost;
    double *by_caller, *by_entry, *by_leaf; /* by function */
};

static void find_drains(const struct profile *profile, struct drain drains[SINKS])
{
    struct library_role *libraries = new_array(profile->library_count, sizeof *libraries);
    struct function_role *roles = new_array(profile->function_count, sizeof *roles);
    struct errand *errands = new_array(profile->node_count, sizeof *errands);
    for (uint32_t i = 0; i < profile->library_count; i++)
        libraries[i] = role_of_library(profile, i);
    for (uint32_t f = 0; f < profile->function_count; f++)
        roles[f] =
            role_of_function(&profile->functions[f], libraries[profile->functions[f].library]);
    for (uint32_t s = 0; s < SINKS; s++)
        drains[s] = (struct drain){.by_caller = new_array(profile->function_count, sizeof(double)),
                                   .by_entry = new_array(profile->function_count, sizeof(double)),
                                   .by_leaf = new_array(profile->function_count, sizeof(double))};
    for (uint32_t n = 0; n < profile->node_count; n++) {
        const struct stack_node *node = &profile->nodes[n];
        const struct errand errand = errands[n] =
            errand_of(node, errands[n ? node->parent : 0], roles);
        if (!node->self.samples || errand.sink == SINK_NONE || errand.sink == SINK_EXCUSED)
            continue;
        struct drain *drain = &drains[errand.sink];
        cost_add(&drain->cost, node->self);
        drain->by_entry[errand.entry] += node->self.time;
        drain->by_leaf[node->function] += node->self.time;
        if (errand.caller != PROFILE_NONE)
            drain->by_caller[errand.caller] += node->self.time;
    }
}

/* A stripped runtime has no name for where a lock spins, so that cannot be told from a barrier. */
static void find_openmp_locks(const struct profile *profile, struct drain drains[SINKS])
{
    struct drain all = drains[SINK_OPENMP];
    double *of_locks = drains[SINK_OPENMP_LOCK].by_entry, sum = 0;
    for (uint32_t f = 0; f < profile->function_count; f++)
        if (all.by_entry[f] > 0 && is_among(LOCKING, public_name(&profile->functions[f])))
            sum += of_locks[f] = all.by_entry[f];
    if (sum <= all.cost.time / 4)
        return;
    all.by_entry = of_locks;
    drains[SINK_OPENMP_LOCK] = all;
    drains[SINK_OPENMP].cost = (struct cost){0};
}

static uint32_t heaviest(const struct profile *profile, const double times[])
{
    uint32_t found = 0;
    for (uint32_t f = 1; f < profile->function_count; f++)
        found = times[f] > times[found] ? f : found;
    return found;
}

static const struct {
    const char *rule, *what, *remedy;
    double least_share;
    double least_time; /* of each thread: idle ones spin for up to 0.2 s before they sleep */
} RULES[SINKS] = {
    [SINK_ALLOCATOR] = {"allocator", "allocating and freeing memory",
                        "allocate outside the loop and reuse the memory, or keep small objects on "
                        "the stack or in one array",
                        0.2, 0.1},
    [SINK_LOCK] = {"locks", "taking and spinning on locks",
                   "let each thread work on data of its own, and lock once to combine the results; "
                   "in OpenMP, use a reduction",
                   0.2, 0.1},
    [SINK_OPENMP_LOCK] =
        {"locks", "OpenMP's critical sections, locks and other waits",
         "use a reduction, or let each thread work on data of its own and combine the results once",
         0.2, 0.1},
    [SINK_OPENMP] =
        {"openmp-wait", "waiting in OpenMP's runtime",
         "replace critical sections with reductions, share out the work evenly and in "
         "larger pieces, or use fewer threads; `perfrt run --regions openmp` times each "
         "construct",
         0.3, 0.3},
    [SINK_BLAS] = {"reference-blas", "the reference BLAS, which is not tuned",
                   "use OpenBLAS, BLIS or MKL: `apt install libopenblas0`, `conda install "
                   "'libblas=*=*openblas'`, or link with -lopenblas",
                   0.2, 0.1},
    [SINK_INTERPRETER] = {"python-names",
                          "the Python interpreter, which did not name its functions",
                          "run Python 3.12 or later with `-X perf` or PYTHONPERFSUPPORT=1, to see "
                          "which of them took the time; that makes calls slower",
                          0.5, 1},
};

static bool has_rule(const struct findings *findings, const char *rules)
{
    for (uint32_t i = 0; i < findings->count; i++)
        if (is_among(rules, findings->items[i].rule))
            return true;
    return false;
}

static char *describe(const struct profile *profile, enum sink sink, const struct drain *drain)
{
    const struct sampled_function *entry = &profile->functions[heaviest(profile, drain->by_entry)];
    const struct sampled_library *library = &profile->libraries[entry->library];
    const uint32_t caller = heaviest(profile, drain->by_caller);
    const double callers_share = drain->by_caller[caller] / drain->cost.time;
    char *text = new_string(
        "%.0f%% of the %sCPU time (%s) went to %s", 100 * drain->cost.time / profile->time,
        profile->is_partial ? "known " : "",
        quantity_text(cost_in_run(profile, drain->cost), QUANTITY_SECONDS).text, RULES[sink].what);
    if (sink == SINK_BLAS)
        string_append(&text, " ", "(%s in %s)", entry->name,
                      library->path ? library->path : library->name);
    else
        string_append(&text, " ", "(%s)",
                      entry->kind == FUNCTION_NAMED && sink != SINK_OPENMP &&
                              sink != SINK_INTERPRETER
                          ? public_name(entry)
                          : library->name);
    if (sink != SINK_INTERPRETER && callers_share >= 0.1)
        string_append(&text, ", ", "%.0f%% of that called from %s", 100 * callers_share,
                      profile->functions[caller].name);
    else if (sink == SINK_OPENMP)
        string_append(&text, ", ", "as at the ends of constructs or between them");
    return text;
}

void rule_profile(struct findings *findings, const struct profile *profile)
{
    if (profile->samples < FEW_SAMPLES / 2)
        return;
    SCOPED void *scratch = new_owner();
    struct drain drains[SINKS];
    OWNED_BY(scratch)
        find_drains(profile, drains);
    find_openmp_locks(profile, drains);
    for (enum sink sink = SINK_ALLOCATOR; sink < SINKS; sink++) {
        const struct drain *drain = &drains[sink];
        const struct sampled_function *leaf =
            &profile->functions[heaviest(profile, drain->by_leaf)];
        const double each = drain->cost.time / fmax(leaf->threads.count, 1);
        /* The share must hold also if chance was in its favour. */
        const double least =
            drain->cost.time * (1 - 2 / sqrt(fmax((double)drain->cost.samples, 1)));
        if (least < RULES[sink].least_share * profile->time || each < RULES[sink].least_time ||
            (sink == SINK_OPENMP &&
             has_rule(findings,
                      "shared-cpu thread-imbalance contention task-wait short-construct")))
            continue;
        const bool lacked_cpus =
            sink >= SINK_LOCK && sink <= SINK_OPENMP_LOCK && has_rule(findings, "preemption");
        char *remedy = new_string(
            "%s%s",
            lacked_cpus ? "first give each thread a CPU, as one without keeps the others "
                          "waiting; then "
                        : "",
            RULES[sink].remedy);
        *APPEND(findings->items, findings->count) =
            (struct finding){.rule = RULES[sink].rule,
                             .text = describe(profile, sink, drain),
                             .remedy = remedy,
                             .lost = sink == SINK_INTERPRETER ? 0 : each,
                             .remedy_in_summary = sink == SINK_INTERPRETER || sink == SINK_BLAS};
    }
}
