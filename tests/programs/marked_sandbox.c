/* Programs that install a seccomp filter which kills on whatever they do not need themselves. */
#include "scenario.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <perfrt.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "random.h"

extern char **environ;

static int (*call_prctl)(int, ...) = prctl;

/* Kills on the listed calls, or on all others. */
static void install(bool listed_kill, const long *calls, size_t count, bool all_threads)
{
    const uint32_t kill = SECCOMP_RET_KILL_PROCESS, allow = SECCOMP_RET_ALLOW;
    struct sock_filter steps[128] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *end = steps + 1;
    for (size_t i = 0; i < count; i++) {
        *end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)calls[i], 0, 1);
        *end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed_kill ? kill : allow);
    }
    *end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed_kill ? allow : kill);
    const struct sock_fprog program = {(unsigned short)(end - steps), steps};
    if (prctl(PR_GET_SECCOMP) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        _exit(CANNOT_RUN);
    CHECK(!(all_threads
                ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program)
                : call_prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)));
}

static void *mark(void *name)
{
    perfrt_begin(name);
    perfrt_end(name);
    return NULL;
}

static const long fewest[] = {SYS_read, SYS_write, SYS_exit_group};

static void strict(void)
{
    printf("buffered result");
    if (scenario_number)
        mark("before");
    install(false, fewest, COUNT_OF(fewest), false);
    for (int i = 0; i < 10; i++)
        mark("after");
}

static void strict_mode(void)
{
    mark("before");
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
        _exit(CANNOT_RUN);
    mark("after");
    syscall(SYS_exit, write(STDOUT_FILENO, "result", 6) != 6);
}

static void *mark_for_ever(void *unused)
{
    char name[32];
    for (uint32_t i = 0;; i++) {
        snprintf(name, sizeof name, "region %u", i % 5000);
        mark(name);
    }
    return unused;
}

/* The filter reaches the threads wherever they are. */
static void all_threads(void)
{
    printf("buffered result");
    for (int i = 0; i < 3; i++)
        start_thread(mark_for_ever, NULL);
    sleep_ms(scenario_number);
    install(false, fewest, COUNT_OF(fewest), true);
    mark("after");
}

/* Those that neither the loader nor the C library makes here. */
static const long spare_calls[] = {SYS_getpid,
                                   SYS_gettid,
                                   SYS_getppid,
                                   SYS_getrusage,
                                   SYS_prctl,
                                   SYS_ioctl,
                                   SYS_fcntl,
                                   SYS_flock,
                                   SYS_mremap,
                                   SYS_renameat,
                                   SYS_unlinkat,
                                   SYS_mkdirat,
                                   SYS_readlinkat,
                                   SYS_faccessat,
                                   SYS_perf_event_open,
                                   SYS_wait4,
                                   SYS_pwrite64,
                                   SYS_getdents64,
                                   SYS_tgkill,
                                   SYS_uname,
                                   SYS_clock_gettime,
                                   SYS_statfs,
                                   SYS_ppoll,
                                   SYS_close_range,
                                   SYS_getcwd,
                                   SYS_geteuid,
                                   SYS_sched_getaffinity,
                                   SYS_sched_setaffinity};

static void *sleep_and_mark(void *unused)
{
    perfrt_begin("asleep");
    sleep_ms(3);
    perfrt_end("asleep");
    return unused;
}

static void carry_on(void)
{
    join_thread(start_thread(sleep_and_mark, NULL));
    sleep_and_mark(NULL);
    start_thread(mark_for_ever, NULL);
    printf("buffered result");
}

static void forbid_some(void)
{
    uint64_t state = (uint64_t)scenario_number;
    long calls[COUNT_OF(spare_calls)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(spare_calls); i++)
        if (!scenario_number || !random_below(&state, 5))
            calls[count++] = spare_calls[i];
    install(true, calls, count, true);
}

static void some(void)
{
    mark("before");
    forbid_some();
    carry_on();
}

/* With the environment as it was at the start, as a shell or Python would pass it. */
static void then_exec(void)
{
    char **const first_environment = environ;
    forbid_some();
    execve("/proc/self/exe", (char *[]){"marked_sandbox", "carry-on", NULL}, first_environment);
    exit(1);
}

/* As Python's ctypes calls it. */
static void install_unseen(const long *calls, size_t count)
{
    call_prctl = dlsym(dlopen("libc.so.6", RTLD_LAZY), "prctl");
    install(true, calls, count, false);
}

static void unseen(void)
{
    install_unseen((const long[]){SYS_sched_setaffinity, SYS_shmget, SYS_perf_event_open}, 3);
    carry_on();
}

/* As a service manager starts a program. */
static void inherited(void)
{
    install_unseen((const long[]){SYS_sched_setaffinity, SYS_shmget, SYS_flock, SYS_close_range,
                                  SYS_getppid, SYS_statfs},
                   6);
    const char *preload = getenv("LATER_PRELOAD");
    setenv("LD_PRELOAD", preload ? preload : "", 1);
    execl("/proc/self/exe", "marked_sandbox", "carry-on", NULL);
    exit(1);
}

static void harmless(void)
{
    install(true, (const long[]){SYS_reboot}, 1, false);
    carry_on();
}

/* What libseccomp does to find out what the kernel has, and a filter that the kernel refuses. */
static void refused(void)
{
    struct sock_filter endless[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (void *)8) < 0 && errno == EFAULT);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, endless}) < 0);
    carry_on();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"strict", strict},  {"strict-mode", strict_mode}, {"all-threads", all_threads},
        {"some", some},      {"then-exec", then_exec},     {"carry-on", carry_on},
        {"unseen", unseen},  {"inherited", inherited},     {"harmless", harmless},
        {"refused", refused}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
