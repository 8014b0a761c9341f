#include "preload/libraries.h"

#include <sys/resource.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/helper_process.h"
#include "base/system/lock.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/handover.h"
#include "markers/life_cycle.h"
#include "markers/observer_link.h"
#include "preload/handles.h"
#include "preload/namespaces.h"
#include "preload/next.h"
#include "preload/openmp_offload.h"
#include "preload/openmp_site.h"
#include "preload/openmp_waits.h"
#include "preload/unseen_openmp.h"
#include "wrappers/annotations/tools.h"
#include "wrappers/functions.h"
#include "wrappers/io_calls.h"
#include "wrappers/mpi/jumps.h"
#include "wrappers/mpi/redirection.h"
#include "wrappers/mpi/sites.h"

static bool configured, wrapping, watches_openmp, wants_mpi, awaits_mpi;
static bool has_late_libraries; /* that came after OpenMP's runtime, or with it */

static void add(const struct redirection *family)
{
    if (!family)
        return;
    imports_add(family);
    wrapping = true;
}

/* Only once a runtime is loaded, so that other processes need not have their imports read. */
static void watch_openmp(void)
{
    if (!watches_openmp) {
        add(&openmp_waits);
        add(&openmp_offload);
    }
    watches_openmp = true;
}

/* Likewise, and before the program can copy an address or look one up. */
static void watch_mpi(bool is_late)
{
    if (awaits_mpi) {
        add(mpi_redirection_start(is_late));
        add(&mpi_jumps);
    }
    awaits_mpi = false;
}

static void configure(void)
{
    struct region_choice choice;
    struct problem problem;
    if (!region_choice_read(setting(SETTING_REGIONS), &choice, &problem))
        log_warn("%s", problem.text);
    openmp_regions_wanted = choice.openmp;
    const bool was_muted = log_mute(true);
    log_mute(was_muted || process.header->rank > 0);
    add(functions_start());
    wants_mpi = awaits_mpi = choice.mpi;
    if (wants_mpi && (!choice.is_default || symbols_find("PMPI_Comm_rank", NULL)))
        watch_mpi(false);
    add(choice.io ? io_calls_start() : NULL);
    add(annotation_tools_start(&choice));
    imports_start();
    namespaces_start();
    if (choice.openmp && symbols_find("GOMP_barrier", NULL))
        watch_openmp();
    handles_redirect();
    if (wrapping)
        imports_redirect();
    mpi_redirect_lookups();
    log_mute(was_muted);
    configured = true;
}

static int run_locked(object *first, size_t size, void *function)
{
    (void)first, (void)size;
    LOCKED;
    ((void (*)(void))function)();
    return 1;
}

/* The loader's lock comes before ours: a thread that holds it, in a callback of dl_iterate_phdr(),
 * may call a wrapped function. */
static void with_both_locks(void (*function)(void))
{
    KEEP_ERRNO;
    dl_iterate_phdr(run_locked, (void *)function);
}

static void redirect_mpi(bool is_late)
{
    const bool was_muted = log_mute(true);
    log_mute(was_muted || process.header->rank > 0);
    watch_mpi(is_late);
    imports_redirect();
    mpi_redirect_lookups();
    log_mute(was_muted);
}

static void redirect_new_mpi(void)
{
    redirect_mpi(false);
}

static void redirect_unnoticed_mpi(void)
{
    if (awaits_mpi)
        redirect_mpi(true);
}

bool libraries_wrap_mpi(void)
{
    if (wants_mpi)
        with_both_locks(redirect_unnoticed_mpi);
    return wants_mpi;
}

static bool wraps_calls_of_constructors(void)
{
    struct region_choice choice;
    struct problem unused;
    region_choice_read(environment_get(setting_name(SETTING_REGIONS)), &choice, &unused);
    return choice.io || choice.kokkos || choice.nvtx || environment_get(setting_name(SETTING_WRAP));
}

/* The start-up code of each library calls this, after relocation and before its constructors.
 * Hooking dlopen() instead would change whose RUNPATH is searched. */
EXPORT void __gmon_start__(void);
__attribute__((no_sanitize("address", "thread"))) void __gmon_start__(void)
{
    if (!configured)
        handover_note_loaded();
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    /* Instrumented code cannot run before the sanitizer has started. */
    if (!configured)
        return;
#endif
    const enum handles_concern concern = handles_concern(__builtin_return_address(0));
    const bool has_markers = concern == HANDLES_MARKERS, has_handles = concern != HANDLES_NOTHING;
    /* Libraries that start before this one may call a marker or a wrapped function. */
    if (!configured && (has_markers || wraps_calls_of_constructors()) && !lock_is_mine()) {
        next();
        process_ready();
    }
    if (!configured)
        return;
    observer_note_library();
    const bool brings_openmp = openmp_regions_wanted && !watches_openmp &&
                               symbols_find_within("GOMP_barrier", __builtin_return_address(0));
    const bool brings_mpi =
        wants_mpi && symbols_find_within("PMPI_Comm_rank", __builtin_return_address(0));
    if (!(wrapping || has_handles || brings_openmp || brings_mpi) ||
        !(lock_is_mine() || process_ready()))
        return;
    if (brings_openmp)
        with_both_locks(watch_openmp);
    if (brings_mpi)
        with_both_locks(redirect_new_mpi);
    if (has_handles)
        with_both_locks(handles_redirect);
    if (!wrapping)
        return;
    __atomic_add_fetch(&mpi_sites_loads, 1, __ATOMIC_RELAXED);
    with_both_locks(imports_redirect);
    if (!watches_openmp)
        return;
    has_late_libraries = true;
    unseen_openmp_check_bindings(__builtin_return_address(0));
}

static int64_t cpu_microseconds(int who)
{
    struct rusage usage = {0};
    sys(getrusage, who, &usage);
    if (who == RUSAGE_CHILDREN)
        helper_processes_leave_out(&usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
           usage.ru_stime.tv_usec;
}

/* A script is not expected to import what the programs that it starts do. */
static bool left_the_work_to_children(void)
{
    const int64_t start_up = 50000, children = cpu_microseconds(RUSAGE_CHILDREN);
    return children && cpu_microseconds(RUSAGE_SELF) < children + start_up;
}

static void warn_of_unmeasured(void)
{
    const bool was_muted = log_mute(process.header->rank > 0);
    if (wrapping)
        imports_warn_of_missed();
    if (namespaces_exist())
        namespaces_note_unseen(wants_mpi);
    if (has_late_libraries)
        unseen_openmp_check_bindings(NULL); /* those that were bound lazily */
    if (!left_the_work_to_children())
        functions_warn_of_unmatched();
    log_mute(was_muted);
}

static void report(enum record_state state)
{
    /* A forked child may have inherited the loader's lock held, and its parent will speak. */
    if (state != RECORD_EXITED || !(wrapping || namespaces_exist()) || process.forks)
        return;
    lock_release(); /* the caller holds it, once */
    with_both_locks(warn_of_unmeasured);
    lock_take();
}

const struct feature libraries_feature = {.configure = configure, .record_ends = report};
