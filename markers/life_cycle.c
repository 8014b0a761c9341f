#include "markers/life_cycle.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "backends/counters/descriptors.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/checkers.h"
#include "base/system/clock.h"
#include "base/system/fork_local.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "base/system/unseen_filters.h"
#include "markers/counting.h"
#include "markers/feature.h"
#include "markers/instance.h"
#include "markers/names.h"
#include "markers/record_file.h"
#include "markers/record_identity.h"
#include "markers/tally.h"
#include "markers/thread_life.h"

/* A shell script starts thousands of commands that are not worth a file each. */
enum { LEAST_CPU_NS_FOR_A_FILE = 10000000 };

static bool starting, configured, enabled;
static uint64_t cpu_ns_at_start;
static THREAD_LOCAL bool has_no_clock;

static struct stat first_root;

/* After chroot(), the result directory's path would make a new one in the program's jail. */
static bool results_are_out_of_reach(void)
{
    struct stat root = {0};
    return sys(newfstatat, AT_FDCWD, "/", &root, 0) == 0 &&
           (root.st_dev != first_root.st_dev || root.st_ino != first_root.st_ino) &&
           sys(faccessat, AT_FDCWD, process.run.out, F_OK) < 0;
}

static void restart_in_forked_child(void)
{
    KEEP_ERRNO;
    /* A fork handler that ran earlier may have used a marker, and so done this already. */
    if (process.pid != process_id())
        fork_local_wipe();
    process_ready();
}

static bool is_under_race_detector(void)
{
    return valgrind_runs("helgrind") || valgrind_runs("drd");
}

static bool features_accept_process(void)
{
    for (const struct feature *const *feature = features; *feature; feature++)
        if ((*feature)->accepts_process && !(*feature)->accepts_process())
            return false;
    return true;
}

/* Everything that a forked child takes over as it is. */
static bool configure(void)
{
    /* A setuid program must not write files where its caller likes. */
    if (getauxval(AT_SECURE))
        return false;
    private_table_require();
    settings_load();
    struct problem log_problem, flag_problem;
    bool disabled = false;
    const bool log_is_valid = log_start(&log_problem);
    const bool flag_is_valid = setting_flag(SETTING_DISABLE, &disabled, &flag_problem);
    if (disabled)
        return false;
    if (is_under_race_detector()) {
        log_notice(
            "nothing is measured under Helgrind or DRD, which would report perfrt's locking");
        return false;
    }
    unseen_filters_check();
    if (!features_accept_process())
        return false;

    ticks_start();
    sys(newfstatat, AT_FDCWD, "/", &first_root, 0);
    run_join(&process.run, runtime_is_preload);
    process.constants = objects_program_constants();
    process.header = record_begin(&process.run);
    if (!process.header || !threads_configure()) {
        log_warn("cannot start: out of memory or of thread keys; nothing is measured");
        return false;
    }

    /* Every rank would say the same of the settings. What it says of pinning may differ. */
    log_mute(process.run.same_settings_as_ancestor || process.header->rank > 0);
    if (!log_is_valid)
        log_warn("%s", log_problem.text);
    if (!flag_is_valid)
        log_warn("%s", flag_problem.text);
    settings_warn_of_unknown();
    counting_configure(&process.plan, &process.selection);
    log_mute(process.run.same_settings_as_ancestor);
    TELL_FEATURES(configure);
    log_mute(false);
    fork_add_handlers(NULL, NULL, restart_in_forked_child);
    return true;
}

static void leave_parent_behind(void)
{
    helper_processes_reserve_for_caller(false);
    unseen_filters_check();
    process.forks++;
    process.run.first = false;
    descriptors_close_inherited();
    names_note_fork();
    threads_forget();
    tallies_forget();
    process.header = record_begin(&process.run);
    if (process.header && results_are_out_of_reach()) {
        log_warn_once("a process forked after chroot is not measured; mount %s in the new root",
                      process.run.out);
        process.header = NULL;
    }
}

static void start(void)
{
    const bool forked = configured;
    if (!configured)
        enabled = configure();
    else if (enabled)
        leave_parent_behind();
    configured = true;
    process.pid = process_id();
    if (!enabled || !process.header || process.pid < 0 || !ticks_are_readable()) {
        process.header = NULL;
        return;
    }

    record_describe_plan(process.header, &process.plan);
    record_describe_groups(&process.selection);
    process_calibrate();
    log_debug("process %d (%s) is in run %s, and counts %u events in %u sets", process.pid,
              program_invocation_short_name, process.run.id, process.plan.list.count,
              process.plan.set_count);
    if (process.run.first && record_file_publish() && !setting(SETTING_RUN_ID) &&
        process.header->rank <= 0)
        log_notice("results go to %s; see them with: perfrt report", process.run.out);
    if (setting(SETTING_TIMELINE)) /* the sampler finds a process by its record */
        record_file_publish();
    TELL_FEATURES(process_begins, forked);
    cpu_ns_at_start = process.run.first || forked ? 0 : clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    thread_adopt(runtime_is_preload && thread_id() == process.pid);
}

bool process_ready(void)
{
    bool *const started = &fork_local()->process_started;
    if (unlikely(lock_is_mine()))
        return false;
    if (unlikely(!__atomic_load_n(started, __ATOMIC_ACQUIRE))) {
        KEEP_ERRNO;
        __atomic_store_n(&starting, true, __ATOMIC_SEQ_CST);
        LOCKED;
        /* Without the preload, the first marker starts the runtime wherever it is. */
        if (!configured && !runtime_is_preload)
            run_on_own_stack(start);
        else if (!*started)
            start();
        /* Pairs with the load above. */
        __atomic_store_n(started, true, __ATOMIC_RELEASE);
    }
    return process.header != NULL;
}

bool process_is_running(void)
{
    if (!__atomic_load_n(&fork_local()->process_started, __ATOMIC_ACQUIRE) || !process.header ||
        lock_is_mine())
        return false;
    const int32_t pid = process_id();
    return pid == process.pid || pid < 0;
}

void process_finish(enum record_state state)
{
    if (!configured || !process_is_running() || has_no_clock || !ticks_are_readable())
        return;
    KEEP_ERRNO;
    LOCKED;
    unseen_filters_check();
    helper_processes_reserve_for_caller(true);
    TELL_FEATURES(process_ends);
    if (!record_file_is_wanted() &&
        clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns_at_start < LEAST_CPU_NS_FOR_A_FILE)
        return;
    TELL_FEATURES(record_ends, state);
    threads_read_all();
    process_calibrate();
    process.header->end_ticks = ticks_now();
    process.header->state = state;
    record_file_publish();
    record_file_save();
}

void process_resume(void)
{
    if (!process_is_running())
        return;
    LOCKED;
    helper_processes_reserve_for_caller(false);
    process.header->state = RECORD_RUNNING;
    process.header->end_ticks = 0;
    threads_mark_unread();
    record_file_resume();
    TELL_FEATURES(process_resumes);
}

void process_leave_thread_alone(void)
{
    thread_end_now();
    has_no_clock = true;
}

static __attribute__((constructor(101))) void prepare_at_load(void)
{
    log_note_stderr();
    /* Before there are threads, so that they find nothing left to write. */
    if (is_under_race_detector() && !other_instance())
        process_ready();
}

/* The lowest priority runs last, after the destructors of a program that is linked statically. */
static __attribute__((destructor(101))) void finish_at_exit(void)
{
    /* Another thread's first marker may be starting the runtime, or be about to. */
    helper_processes_reserve_for_caller(true);
    if (__atomic_load_n(&starting, __ATOMIC_SEQ_CST) &&
        !__atomic_load_n(&fork_local()->process_started, __ATOMIC_ACQUIRE)) {
        lock_take();
        lock_release();
    }
    process_finish(RECORD_EXITED);
}
