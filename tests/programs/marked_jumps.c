/* Signal handlers that jump out of markers, or use markers where that is hard. */
#include "scenario.h"

#include <dlfcn.h>
#include <perfrt.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>

enum { JUMPS = 200, ALTERNATE_STACK = 1 << 16 };

static sigjmp_buf target;

static void jump(int signal)
{
    siglongjmp(target, signal);
}

static void on_alarm(void (*handler)(int), int flags)
{
    const stack_t stack = {.ss_sp = malloc(ALTERNATE_STACK), .ss_size = ALTERNATE_STACK};
    CHECK_EQUAL(sigaltstack(&stack, NULL), 0);
    CHECK_EQUAL(
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL), 0);
}

static void alarm_in(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

static __attribute__((noinline)) void solve(void)
{
    CHECK_EQUAL(perfrt_begin("solve"), 0);
    CHECK_EQUAL(perfrt_end("solve"), 0);
}

/* What the kernel wrote for the handler stays where it is, or is overwritten. */
static __attribute__((noinline)) void solve_deep(bool overwrites)
{
    char array[32768];
    if (overwrites)
        memset(array, 1, sizeof array);
    __asm__ volatile("" : : "r"(array) : "memory");
    solve();
    __asm__ volatile("" : : "r"(array) : "memory");
}

static void unblock_alarm(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
}

static void jump_often(int flags, bool restores_mask)
{
    on_alarm(jump, flags);
    perfrt_begin("all");
    for (volatile int round = 0; round < JUMPS; round++) {
        if (!sigsetjmp(target, restores_mask)) {
            alarm_in(100 + round);
            for (;;) {
                perfrt_begin("try");
                perfrt_end("try");
            }
        }
        if (round % 3)
            solve_deep(round % 3 == 1 || !restores_mask || flags & SA_NODEFER);
        else
            solve();
        /* It is open if the signal came between the two markers. */
        perfrt_end("try");
        unblock_alarm();
    }
    CHECK_EQUAL(perfrt_end("all"), 0);
}

static void usual(void)
{
    jump_often(0, true);
}

static void mask_stays(void)
{
    jump_often(0, false);
}

static void from_other_stack(void)
{
    jump_often(SA_ONSTACK | SA_NODEFER, true);
}

static volatile sig_atomic_t handled;

static void mark_first(int signal)
{
    solve();
    handled = signal;
}

/* With a second thread, the allocator takes its lock. */
static void *idle(void *unused)
{
    pause();
    return unused;
}

static void first_marker_in_malloc(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    start_thread(idle, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    CHECK(!dlopen("/no/such/library", RTLD_LAZY));
    on_alarm(mark_first, 0);
    alarm_in(2000);
    while (!handled) {
        void *volatile block = malloc(100000);
        free(block);
    }
    const char *error = dlerror();
    CHECK(error && strstr(error, "/no/such/library"));
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"usual", usual},
                                                {"mask-stays", mask_stays},
                                                {"other-stack", from_other_stack},
                                                {"first-in-malloc", first_marker_in_malloc}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
