/* Work whose counts are known beforehand. */
#include "extra_time.h"

#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <perfrt.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>

struct pages {
    volatile char *start;
    size_t count;
};

static size_t page_size;
static long preemptions;

static struct pages fresh_pages(size_t count)
{
    void *const start =
        mmap(NULL, count * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    madvise(start, count * page_size, MADV_NOHUGEPAGE);
    return (struct pages){start, count};
}

static void *touch(void *argument)
{
    const struct pages *const pages = argument;
    for (size_t i = 0; i < pages->count; i++)
        pages->start[i * page_size] = 1;
    return NULL;
}

static void *touch_in_region(void *pages)
{
    perfrt_begin("touch");
    touch(pages);
    perfrt_end("touch");
    return NULL;
}

static void touch_on_two_threads(void *(*routine)(void *))
{
    struct pages few = fresh_pages(1000), many = fresh_pages(3000);
    const pthread_t first = start_thread(routine, &few), second = start_thread(routine, &many);
    join_thread(first);
    join_thread(second);
}

static void thread_faults(void)
{
    touch_on_two_threads(touch);
}

static void touch_here(size_t count)
{
    struct pages pages = fresh_pages(count);
    touch_in_region(&pages);
}

static void region_faults(void)
{
    touch_here(500);
    touch_on_two_threads(touch_in_region);
}

/* Parent and child each count their own faults only. */
static void forked_faults(void)
{
    touch_here(100);
    in_forked_child(region_faults);
    touch_here(100);
}

/* The kernel takes these faults on the thread's behalf, which hides them from perf_event for an
 * ordinary user. */
static void kernel_faults(void)
{
    const struct pages pages = fresh_pages(1000);
    perfrt_begin("touch");
    for (size_t i = 0; i < pages.count; i++)
        CHECK_EQUAL(syscall(SYS_getcpu, pages.start + i * page_size, NULL, NULL), 0);
    perfrt_end("touch");
}

static void *burn(void *ms)
{
    perfrt_begin("burn");
    burn_noting_extra(*(const int *)ms);
    perfrt_end("burn");
    return NULL;
}

/* Prints the nanoseconds that the kernel charged to the process, and the extra ones. */
static void cpu_time(void)
{
    static int ms[] = {40, 80, 120};
    const pthread_t first = start_thread(burn, &ms[1]), second = start_thread(burn, &ms[2]);
    burn(&ms[0]);
    join_thread(first);
    join_thread(second);
    printf("%lld %lld\n", (long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID), (long long)extra_ns);
}

static void sleep_then_burn(void)
{
    int ms = 20;
    for (int i = 0; i < 5; i++) {
        struct rusage before, after;
        getrusage(RUSAGE_THREAD, &before);
        perfrt_begin("sleep");
        sleep_ms(10);
        perfrt_end("sleep");
        getrusage(RUSAGE_THREAD, &after);
        preemptions += after.ru_nivcsw - before.ru_nivcsw;
    }
    burn(&ms);
}

/* Prints the extra nanoseconds, and how often it lost its CPU around the sleeps. */
static void sleep_and_burn(void)
{
    perfrt_begin("both");
    run_noting_extra(sleep_then_burn, 20);
    perfrt_end("both");
    printf("%lld %ld\n", (long long)extra_ns, preemptions);
}

/* Prints the extra nanoseconds, of the thread's whole life. */
static void *burn_and_stay(void *burnt)
{
    burn_ms(30);
    note_extra(clock_ns(CLOCK_THREAD_CPUTIME_ID), 30);
    printf("%lld\n", (long long)extra_ns);
    pthread_barrier_wait(burnt);
    pause();
    return NULL;
}

static void alive_at_exit(void)
{
    static pthread_barrier_t burnt;
    pthread_barrier_init(&burnt, NULL, 2);
    start_thread(burn_and_stay, &burnt);
    pthread_barrier_wait(&burnt);
}

/* Two instructions a turn. */
static void instructions(void)
{
    uint64_t turns = 1000000;
    perfrt_begin("loop");
#if defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#else
    exit(CANNOT_RUN);
#endif
    perfrt_end("loop");
}

/* Asks the kernel directly, so that a fault in perfrt cannot make a test skip. */
static void require_event(uint32_t type, uint64_t config)
{
    struct perf_event_attr attr = {
        .type = type, .size = sizeof attr, .config = config, .exclude_kernel = 1, .exclude_hv = 1};
    if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
        exit(CANNOT_RUN);
}

/* As a daemon does, inside a region. */
static void close_descriptors(void)
{
    require_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    perfrt_begin("closing");
    for (int fd = 3; fd < 2048; fd++)
        close(fd);
    perfrt_end("closing");
}

static void has_pmu(void)
{
    require_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

#if defined(__x86_64__) && defined(PR_SET_SYSCALL_USER_DISPATCH)
static volatile char dispatch;

/* Notes the call by opening the gate, and runs its two-byte instruction again. strace would not
 * do: it switches the thread out at every system call, which gives markers cause for another. */
static void on_system_call(int signal, siginfo_t *info, void *context)
{
    greg_t *const registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)signal;
    dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
    registers[REG_RAX] = info->si_syscall;
    registers[REG_RIP] -= 2;
}

static long switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Prints how many turns of a marker loop entered the kernel, and how often it was switched out. */
static void system_calls(void)
{
    const struct sigaction action = {.sa_sigaction = on_system_call, .sa_flags = SA_SIGINFO};
    require_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    sigaction(SIGSYS, &action, NULL);
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &dispatch) != 0)
        exit(CANNOT_RUN);
    dispatch = SYSCALL_DISPATCH_FILTER_BLOCK;
    getppid();
    CHECK_EQUAL(dispatch, SYSCALL_DISPATCH_FILTER_ALLOW);

    const perfrt_region_t inner = perfrt_region("inner");
    const long switches_before = switches();
    long entered = 0;
    for (int i = 0; i < 100000; i++) {
        dispatch = i == 0 ? SYSCALL_DISPATCH_FILTER_ALLOW : SYSCALL_DISPATCH_FILTER_BLOCK;
        perfrt_begin("outer");
        perfrt_enter(inner);
        perfrt_leave(inner);
        perfrt_end("outer");
        entered += i > 0 && dispatch == SYSCALL_DISPATCH_FILTER_ALLOW;
    }
    dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
    printf("%ld %ld\n", entered, switches() - switches_before);
}
#else
static void system_calls(void)
{
    exit(CANNOT_RUN);
}
#endif

/* Runs the command with perf_event_open refused, as container engines do. */
static int without_perf_event(char **command)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {COUNT_OF(filter), filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        return CANNOT_RUN;
    execvp(command[0], command);
    perror(command[0]);
    return 127;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"thread-faults", thread_faults},
        {"region-faults", region_faults},
        {"forked-faults", forked_faults},
        {"kernel-faults", kernel_faults},
        {"cpu-time", cpu_time},
        {"sleep-and-burn", sleep_and_burn},
        {"alive-at-exit", alive_at_exit},
        {"instructions", instructions},
        {"close-descriptors", close_descriptors},
        {"has-pmu", has_pmu},
        {"system-calls", system_calls},
    };
    if (argc > 2 && strcmp(argv[1], "without-perf-event") == 0)
        return without_perf_event(argv + 2);
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
