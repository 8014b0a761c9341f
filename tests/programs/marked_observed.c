/* Processes for the observer to watch. What a case prints is the kernel's word, in seconds. */
#include "tests/programs/scenario.h"

#include <fcntl.h>
#include <perfrt.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { PAGES = 2000, PAGE_SIZE = 4096 };

static pthread_barrier_t has_worked;

static void print_clock(clockid_t clock)
{
    printf("%.6f\n", (double)clock_ns(clock) / 1e9);
}

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        sleep_ms(5);
}

static void touch_pages(void)
{
    const size_t size = (size_t)PAGES * PAGE_SIZE;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += PAGE_SIZE)
        pages[at] = 1;
}

/* The last work comes just before the end, so that no look of the observer's can have seen it. */
static void *work_and_stay(void *unused)
{
    perfrt_begin("worker");
    burn_ms(60);
    sleep_ms(200);
    burn_ms(30);
    touch_pages();
    print_clock(CLOCK_THREAD_CPUTIME_ID);
    pthread_barrier_wait(&has_worked);
    pause();
    return unused;
}

/* Prints the worker's CPU time, main's, and how long main's region was open. */
static void work_in_two_threads(void)
{
    perfrt_begin("all");
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    pthread_barrier_init(&has_worked, NULL, 2);
    start_thread(work_and_stay, NULL);
    burn_ms(40);
    pthread_barrier_wait(&has_worked);
    print_clock(CLOCK_THREAD_CPUTIME_ID);
    printf("%.6f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e9);
}

static void die_of_signal(void)
{
    work_in_two_threads();
    raise((int)scenario_number);
}

/* Makes ./ready, and ends once ./go is there. */
static void work_and_wait(void)
{
    work_in_two_threads();
    close(open("ready", O_WRONLY | O_CREAT, 0666));
    await_file("go");
}

static void burn_and_tell(void)
{
    burn_ms(scenario_number);
    print_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static void look_for_children(void)
{
    sleep_ms(50);
    CHECK_EQUAL(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    CHECK_EQUAL(errno, ECHILD);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%ld\n", (long)usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static void fail_to_exec(void)
{
    burn_ms(scenario_number);
    CHECK_EQUAL(execl("/missing", "missing", (char *)NULL), -1);
    sleep_ms(150);
    burn_and_tell();
    if (scenario_number)
        raise(SIGKILL);
}

/* Its child works once it is an orphan, and holds the standard output until it has ended. */
static void leave_orphan(void)
{
    const pid_t parent = getpid();
    if (fork() != 0)
        return;
    while (getppid() == parent)
        sleep_ms(1);
    in_forked_child(burn_and_tell);
    print_clock(CLOCK_PROCESS_CPUTIME_ID);
}

/* The kernel keeps no account of the first child, and gives the second's to process 1. */
static void neglect_children(void)
{
    for (int round = 0; round < 2; round++) {
        signal(SIGCHLD, round ? SIG_DFL : SIG_IGN);
        if (fork() == 0) {
            burn_and_tell();
            exit(0);
        }
        waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOWAIT);
    }
}

/* Its end takes long after the runtime's: the flush of a stream that nobody reads yet. */
static void end_slowly(void)
{
    static char buffer[1 << 20];
    burn_ms(150);
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("%*s", 1 << 18, "");
}

static void exit_by_system_call(void)
{
    burn_and_tell();
    syscall(SYS_exit_group, 0);
}

static void exec_by_system_call(void)
{
    burn_and_tell();
    syscall(SYS_execve, "/bin/true", (char *[]){"true", NULL}, environ);
}

/* Once ./go is there. */
static void die_after_work_in_kernel(void)
{
    static char buffer[1 << 18];
    burn_ms(30);
    close(open("ready", O_WRONLY | O_CREAT, 0666));
    await_file("go");
    const int fd = open("/dev/urandom", O_RDONLY);
    const int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 200000000;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        CHECK(read(fd, buffer, sizeof buffer) > 0);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld.%06ld\n", (long)usage.ru_utime.tv_sec, (long)usage.ru_utime.tv_usec);
    raise(SIGKILL);
}

static void leave_orphan_that_is_killed(void)
{
    if (fork() != 0)
        return;
    burn_and_tell();
    raise(SIGKILL);
}

/* Runs ./script, and at once waits for each orphan, as a good process 1 does. */
static void adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0)
        execl("/bin/sh", "sh", "script", (char *)NULL);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"signal", die_of_signal},
        {"wait", work_and_wait},
        {"burn", burn_and_tell},
        {"children", look_for_children},
        {"failed-exec", fail_to_exec},
        {"orphan", leave_orphan},
        {"end-slowly", end_slowly},
        {"neglect", neglect_children},
        {"raw-exit", exit_by_system_call},
        {"raw-exec", exec_by_system_call},
        {"in-kernel", die_after_work_in_kernel},
        {"killed-orphan", leave_orphan_that_is_killed},
        {"adopt", adopt_orphans},
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
