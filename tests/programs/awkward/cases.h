/* Ordinary but awkward behaviour, which the runtime must leave unchanged.
 *
 *   awkward CASE            runs one case; a failed check prints "FAIL ..." and exits 99
 *   awkward --list          case names, one a line
 *   awkward --expect CASE   how the case ends: "exit N" or "signal N"
 *
 * Start it with only descriptors 0-2 open and with default signal dispositions. The includer
 * defines BEGIN(name) and END(name). */
#pragma once

#include "affinity.h"
#include "confinement.h"
#include "descriptors.h"
#include "endings.h"
#include "forks.h"
#include "interruptions.h"
#include "processes.h"
#include "threads.h"

static const struct {
    const char *name;
    void (*run)(void);
    int ending; /* exit status, or minus the terminating signal */
} cases[] = {
    {"churn", churn, 0},
    {"many-live", many_live, 0},
    {"nested-create", nested_create, 0},
    {"detached-at-exit", detached_at_exit, 0},
    {"main-pthread-exit", main_pthread_exit, 0},
    {"exit-in-thread", exit_in_thread, 5},
    {"cancel", cancel, 0},
    {"min-stack", min_stack, 0},
    {"c11-threads", c11_threads, 0},
    {"timer-thread", timer_thread, 0},
    {"threads-in-atexit", threads_in_atexit, 0},
    {"errno", errno_kept, 0},
    {"create-failure", create_failure, 0},
    {"affinity-attr", affinity_attr, 0},
    {"affinity-by-creator", affinity_by_creator, 0},
    {"affinity-main", affinity_main, 0},
    {"affinity-exec", affinity_exec, 0},
    {"pool-size", pool_size, 0},
    {"pool-size-late", pool_size_late, 0},
    {"fork-threaded", fork_threaded, 0},
    {"vfork", vfork_children, 0},
    {"posix-spawn", spawn_child, 0},
    {"system", shell_out, 0},
    {"exec-chain", exec_chain, 4},
    {"no-children", no_children, 0},
    {"unshare-user", unshare_user, 0},
    {"chdir", chdir_before_exit, 0},
    {"clearenv", clear_environment, 0},
    {"no-file-writes", no_file_writes, 0},
    {"lowest-fd", lowest_fd, 0},
    {"lowest-fd-race", lowest_fd_race, 0},
    {"close-fds", close_fds, 0},
    {"close-fds-raw", close_fds_raw, 0},
    {"fds-exhausted", fds_exhausted, 0},
    {"fds-across-exec", fds_across_exec, 0},
    {"closed-stderr", closed_stderr, 0},
    {"buffered-stdout", buffered_stdout, 0},
    {"own-handlers", own_handlers, 0},
    {"default-dispositions", default_dispositions, 0},
    {"sigwait", sigwait_all, 0},
    {"async-cancel", async_cancel, 0},
    {"small-contexts", small_contexts, 0},
    {"no-keys-left", no_keys_left, 0},
    {"dlerror", dlerror_kept, 0},
    {"threads-around-main", threads_around_main, 0},
    {"fork-storm", fork_storm, 0},
    {"fork-in-handler", fork_in_handler, 0},
    {"bare-fork-in-handler", bare_fork_in_handler, 0},
    {"raw-fork-in-open-handler", raw_fork_in_open_handler, 0},
    {"bare-forks", bare_forks, 0},
    {"daemon", daemonize, 0},
    {"forkpty", fork_with_terminal, 0},
    {"wordexp", expand_words, 0},
    {"environment", third_argument, 0},
    {"dup-over", dup_over, 0},
    {"lower-limit", lower_limit, 0},
    {"select-crowd", select_crowd, 0},
    {"drop-privileges", drop_privileges, 0},
    {"chroot", change_root, 0},
    {"pid-namespace", pid_namespace, 0},
    {"events-disabled", events_disabled, 0},
    {"events-disabled-raw", events_disabled_raw, 0},
    {"seccomp-later", seccomp_later, 0},
    {"seccomp-inherited", seccomp_inherited, 0},
    {"seccomp-stacked", seccomp_stacked, 0},
    {"mlockall", lock_memory, 0},
    {"memory-limits", memory_limits, 0},
    {"float-flags", float_flags, 0},
    {"exit-in-handler", exit_in_handler, 0},
    {"stderr-full", stderr_full, 0},
    {"stderr-broken", stderr_broken, 0},
    {"exit-status", end_exit, 42},
    {"underscore-exit", end_underscore_exit, 3},
    {"abort", end_abort, -SIGABRT},
    {"sigsegv", end_segv, -SIGSEGV},
    {"sigterm", end_term, -SIGTERM},
    {"sigkill", end_kill, -SIGKILL},
};

int main(int argc, char **argv, char **envp)
{
    environment_at_main = envp;
    errno_at_main = errno;
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (int i = 0; i < COUNT(cases); i++)
            puts(cases[i].name);
        return 0;
    }
    int expect = argc == 3 && strcmp(argv[1], "--expect") == 0;
    for (int i = 0; argc >= 2 && i < COUNT(cases); i++) {
        if (strcmp(argv[1 + expect], cases[i].name) != 0)
            continue;
        if (expect) {
            printf("%s %d\n", cases[i].ending < 0 ? "signal" : "exit", abs(cases[i].ending));
            return 0;
        }
        CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
        sem_init(&crowd.arrived, 0, 0);
        sem_init(&crowd.leave, 0, 0);
        stage = argv[2];
        BEGIN("case");
        cases[i].run();
        END("case");
        return 0;
    }
    fprintf(stderr, "usage: awkward CASE | --list | --expect CASE\n");
    return 2;
}
