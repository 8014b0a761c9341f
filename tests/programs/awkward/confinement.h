/* Programs that give up rights or resources. Where the system refuses, they say so and go on. */
#pragma once

#include "support.h"

static void carry_on(const char *what, int result)
{
    run_threads(2);
    const pid_t pid = fork();
    tick(NULL);
    if (pid == 0) {
        run_threads(2);
        exit(7);
    }
    CHECK(exit_code(pid) == 7);
    dismiss();
    say("%s: %d", what, result);
}

static void drop_privileges(void)
{
    gather(2);
    carry_on("setuid", setgroups(0, NULL) || setgid(65534) || setuid(65534));
}

static void change_root(void)
{
    char dir[] = "root.XXXXXX";
    CHECK(mkdtemp(dir) != NULL);
    const pid_t pid = fork();
    if (pid == 0) {
        join(start(tick, NULL)); /* glibc loads what it needs while it can */
        gather(2);
        carry_on("chroot", chroot(dir) || chdir("/"));
        exit(0);
    }
    CHECK(exit_code(pid) == 0);
    CHECK(rmdir(dir) == 0);
}

static void pid_namespace(void)
{
    const int result = unshare(CLONE_NEWUSER | CLONE_NEWPID);
    const pid_t pid = fork();
    if (pid == 0) {
        gather(2);
        carry_on("is init", result == 0 && getpid() == 1);
        exit(0);
    }
    CHECK(exit_code(pid) == 0);
}

static void count_after_disabling(int (*by_prctl)(int, ...), long (*by_syscall)(long, ...))
{
    for (int i = 0; i < 2; i++) {
        say("%ld", i ? by_syscall(SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0)
                     : by_prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0));
        tick(NULL);
        BEGIN("asleep");
        usleep(20000);
        END("asleep");
        BEGIN("busy");
        for (const clock_t from = clock(); clock() - from < CLOCKS_PER_SEC / 100;)
            ;
        END("busy");
    }
}

static void events_disabled(void)
{
    count_after_disabling(prctl, syscall);
}

/* As in a program that has the marker library only in a plug-in. */
static void events_disabled_raw(void)
{
    void *libc = dlopen("libc.so.6", RTLD_LAZY);
    count_after_disabling(dlsym(libc, "prctl"), dlsym(libc, "syscall"));
}

static int filter_perf(uint32_t action)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {COUNT(filter), filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static void seccomp_later(void)
{
    gather(2);
    carry_on("filter", filter_perf(SECCOMP_RET_KILL_PROCESS));
}

/* As systemd starts a service. */
static void seccomp_inherited(void)
{
    if (!stage) {
        say("filter: %d", filter_perf(SECCOMP_RET_KILL_PROCESS));
        exec_self("seccomp-inherited", "child");
    }
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    carry_on("alive", 1);
}

/* A harmless filter from a container engine, and then the program's own. */
static void seccomp_stacked(void)
{
    if (!stage) {
        say("filter: %d", filter_perf(SECCOMP_RET_ALLOW));
        exec_self("seccomp-stacked", "child");
    }
    gather(2);
    carry_on("filter", filter_perf(SECCOMP_RET_TRAP));
}

static void lock_memory(void)
{
    const int result = mlockall(MCL_FUTURE);
    gather(4);
    dismiss();
    say("mlockall: %d", result);
}

/* Threads reuse the stacks of earlier ones, so the program itself needs no new memory. */
static void memory_limits(void)
{
    gather(40);
    dismiss();
    set_limit(RLIMIT_DATA, 4096);
    set_limit(RLIMIT_AS, 4096);
    for (int i = 0; i < 20; i++) {
        gather(20);
        dismiss();
    }
    const pid_t pid = fork();
    tick(NULL);
    if (pid == 0)
        _exit(7);
    say("child %d", exit_code(pid));
}
