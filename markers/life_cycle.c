#include "markers/life_cycle.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "backends/counters/descriptors.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/settings/tags.h"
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
#include "markers/handover.h"
#include "markers/instance.h"
#include "markers/names.h"
#include "markers/record_file.h"
#include "markers/record_identity.h"
#include "markers/tally.h"
#include "markers/thread_life.h"

/* A shell's child, `env` or `taskset` is only the way to the next program. */
enum { MOST_NS_BEFORE_EXEC = 10000000 };

static bool starting, configured, enabled, outlasts_destructors;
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

static void note_fork(void)
{
    if (!has_no_clock)
        handover_note_fork();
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
    handover_receive();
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
    if (!objects_include_program()) {
        log_warn(INSTANCE_IN_OTHER_NAMESPACE);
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
    settings_warn_of_faults();
    settings_warn_of_paths();
    tags_warn_of_fault();
    counting_configure(&process.plan, &process.selection);
    log_mute(process.run.same_settings_as_ancestor);
    TELL_FEATURES(configure);
    log_mute(false);
    fork_add_handlers(note_fork, NULL, restart_in_forked_child);
    return true;
}

static void leave_parent_behind(void)
{
    helper_processes_reserve_for_caller(false);
    unseen_filters_check();
    process.forks++;
    process.run.first = process.is_in_exit = false;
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

    if (!forked && handover_makes_first())
        process.header->flags |= RECORD_IS_FIRST;
    const bool on_main = thread_id() == process.pid;
    handover_settle(forked, on_main);
    record_describe_plan(process.header, &process.plan);
    record_describe_groups(&process.selection);
    process_calibrate();
    log_debug("process %d (%s) is in run %s, and counts %u events in %u sets", process.pid,
              program_invocation_short_name, process.run.id, process.plan.list.count,
              process.plan.set_count);
    if (process.run.first && record_file_publish() && !setting(SETTING_RUN_ID) &&
        process.header->rank <= 0)
        log_notice("results go to %s; see them with: perfrt report", process.run.out);
    if (process.header->flags & RECORD_IS_FIRST)
        record_file_publish();
    TELL_FEATURES(process_begins, forked);
    thread_adopt(runtime_is_preload && on_main);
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

static enum process_outcome choose_outcome(bool has_successor)
{
    if (record_file_is_wanted() || handover_cpu_ns_since() >= RUN_LEAST_CPU_NS_FOR_A_FILE)
        return OUTCOME_SAVED;
    return has_successor && handover_was_within(MOST_NS_BEFORE_EXEC) ? OUTCOME_CONTINUED
                                                                     : OUTCOME_SHORT;
}

static bool features_want_totals(void)
{
    for (const struct feature *const *feature = features; *feature; feature++)
        if ((*feature)->wants_totals && (*feature)->wants_totals())
            return true;
    return false;
}

static void complete_record(enum record_state state, enum process_outcome outcome)
{
    TELL_FEATURES(record_ends, state);
    /* A process that has had other threads has a file. */
    if (outcome == OUTCOME_SAVED)
        threads_read_all();
    else
        threads_read_known();
    if (state == RECORD_EXITED)
        handover_close_account();
    process_calibrate();
    process.header->end_ticks = ticks_now();
    process.header->state = state;
}

static bool may_finish(void)
{
    return configured && process_is_running() && !has_no_clock && ticks_are_readable();
}

static void finish(enum record_state state, int status, struct handover *next)
{
    KEEP_ERRNO;
    LOCKED;
    unseen_filters_check();
    helper_processes_reserve_for_caller(true);
    if (status != STATUS_UNKNOWN) {
        process.header->wait_status = W_EXITCODE(status, 0);
        process.header->flags |= RECORD_HAS_STATUS;
    }
    TELL_FEATURES(process_ends);
    const enum process_outcome outcome = choose_outcome(next != NULL);
    if (outcome == OUTCOME_SAVED || (outcome == OUTCOME_SHORT && features_want_totals()))
        complete_record(state, outcome);
    if (outcome == OUTCOME_CONTINUED) {
        *next = *handover_baseline();
    } else if (next) {
        handover_prepare(next);
    }
    if (outcome == OUTCOME_SAVED) {
        record_file_publish();
        record_file_save();
    }
    if (next)
        TELL_FEATURES(process_hands_over, next, outcome == OUTCOME_CONTINUED);
    TELL_FEATURES(process_has_ended, state, outcome);
}

void process_exit(int status)
{
    if (may_finish())
        finish(RECORD_EXITED, status, NULL);
}

bool process_replace(struct handover *next)
{
    if (may_finish()) {
        finish(RECORD_REPLACED, STATUS_UNKNOWN, next);
        return next != NULL;
    }
    const int32_t pid = next && enabled && !has_no_clock ? process_id() : -1;
    return pid > 0 && pid != process.pid && handover_from_creation(next);
}

void process_resume(void)
{
    if (!process_is_running())
        return;
    LOCKED;
    helper_processes_reserve_for_caller(false);
    process.header->state = RECORD_RUNNING;
    process.header->end_ticks = 0;
    process.header->flags &= ~(uint32_t)(RECORD_HAS_STATUS | RECORD_HAS_ACCOUNT);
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

static void finish_at_exit(int status)
{
    /* Another thread's first marker may be starting the runtime, or be about to. */
    helper_processes_reserve_for_caller(true);
    if (__atomic_load_n(&starting, __ATOMIC_SEQ_CST) &&
        !__atomic_load_n(&fork_local()->process_started, __ATOMIC_ACQUIRE)) {
        lock_take();
        lock_release();
    }
    process.is_in_exit = true;
    process_exit(status);
}

static void finish_with_status(int status, void *unused)
{
    (void)unused;
    finish_at_exit(status & 0xff);
}

/* glibc runs the libraries' destructors from a handler that it registers after their constructors,
 * and so before this one. musl has no on_exit(), but runs a preload's destructor last. */
void process_outlast_destructors(int (*on_exit)(void (*)(int, void *), void *))
{
    outlasts_destructors = on_exit && on_exit(finish_with_status, NULL) == 0;
}

/* The lowest priority runs last, after the destructors of a program that is linked statically. */
static __attribute__((destructor(101))) void finish_in_destructor(void)
{
    if (!outlasts_destructors)
        finish_at_exit(STATUS_UNKNOWN);
}
