/* Code that is cut short at any instruction, or runs on a stack of its own. */
#pragma once

#include "support.h"

static void *spin(void *arg)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&crowd.arrived);
    for (;;)
        tick(NULL);
    return arg;
}

static void async_cancel(void)
{
    for (int i = 0; i < 30; i++) {
        const pthread_t t = start(spin, NULL);
        await(&crowd.arrived);
        usleep(i * 10);
        CHECK(pthread_cancel(t) == 0 && join(t) == PTHREAD_CANCELED);
    }
    say("30 cancelled");
}

static void every(int microseconds, void (*handler)(int))
{
    const struct itimerval period = {{0, microseconds}, {0, microseconds}};
    signal(SIGALRM, handler);
    CHECK(setitimer(ITIMER_REAL, &period, NULL) == 0);
}

enum { FORKS_IN_HANDLER = 60 };
static volatile sig_atomic_t forks_made, is_child;

static pid_t (*make_child)(void) = fork;

static void fork_and_return(int sig)
{
    (void)sig;
    if (forks_made == FORKS_IN_HANDLER)
        return;
    pid_t pid = make_child();
    /* Some children fork again, and some use a marker before they return. */
    if (pid == 0 && forks_made % 3 == 0 && (pid = make_child()) > 0)
        _exit(exit_code(pid));
    if (pid == 0) {
        is_child = 1;
        if (forks_made % 2)
            tick(NULL);
        return;
    }
    const int code = exit_code(pid);
    if (code != 7)
        say("FAIL child ended with %d", code);
    if (++forks_made < FORKS_IN_HANDLER)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, NULL);
}

/* The child goes on with whatever the signal has interrupted. New names keep slow paths busy. */
static void fork_in_handler_with(int flags)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_and_return, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, NULL);
    for (int turn = 0; forks_made < FORKS_IN_HANDLER && !is_child; turn++) {
        char name[16] = "known";
        if (turn % 500 == 0)
            snprintf(name, sizeof name, "%d", turn);
        BEGIN(name);
        tick(NULL);
        END(name);
    }
    tick(NULL);
    if (is_child)
        _exit(7);
    say("%d children", forks_made);
}

static void fork_in_handler(void)
{
    fork_in_handler_with(SA_RESTART);
}

static pid_t raw_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

/* Younger than the oldest glibc that this builds on. */
extern pid_t bare_fork(void) __asm__("_Fork") __attribute__((weak));

static void bare_fork_in_handler(void)
{
    make_child = bare_fork ? bare_fork : raw_fork;
    fork_in_handler_with(SA_RESTART);
}

static void raw_fork_in_open_handler(void)
{
    make_child = raw_fork;
    fork_in_handler_with(SA_RESTART | SA_NODEFER);
}

static void exit_now(int sig)
{
    (void)sig;
    exit(7);
}

static void exit_in_handler(void)
{
    for (int i = 1; i <= 20; i++) {
        const pid_t pid = fork();
        if (pid == 0) {
            every(50 * i, exit_now);
            for (cpu_set_t cpus;; tick(NULL))
                if (i % 2 && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
                    sched_setaffinity(0, sizeof cpus, &cpus);
        }
        CHECK(exit_code(pid) == 7);
    }
    say("20 exits");
}

enum { STACK_ALLOWED = 8192 };

/* Runs the function on a painted stack, and returns how much of it was used. */
static int stack_used_by(void (*function)(void))
{
    static char stack[1 << 16];
    ucontext_t here, there;
    int unused = 0;
    memset(stack, 0x5a, sizeof stack);
    CHECK(getcontext(&there) == 0);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, function, 0);
    CHECK(swapcontext(&here, &there) == 0);
    while (stack[unused] == 0x5a)
        unused++;
    return COUNT(stack) - unused;
}

static void one_region(void)
{
    tick(NULL);
}
static void one_thread(void)
{
    run_threads(1);
}
static void failing_exec(void)
{
    execl("/nonexistent", "none", (char *)NULL);
}

static void *check_stack(void *arg)
{
    void (*const steps[])(void) = {one_region, one_thread, failing_exec};
    for (int i = 0; i < COUNT(steps); i++) {
        const int used = stack_used_by(steps[i]);
        if (used > STACK_ALLOWED)
            say("FAIL step %d took %d bytes", i, used);
    }
    return arg;
}

/* A forked child has yet to make its record file, which is the deepest path. */
static void small_contexts(void)
{
    const pid_t pid = fork();
    if (pid == 0) {
        check_stack(NULL);
        _exit(0);
    }
    CHECK(exit_code(pid) == 0);
    join(start(check_stack, NULL));
    say("8 KiB are enough");
}

/* Nothing here is inexact, so no flag is raised and no trap is met. */
static void float_flags(void)
{
    for (int traps = 0; traps < 2; traps++) {
        if (traps)
            feenableexcept(FE_ALL_EXCEPT);
        BEGIN("asleep");
        usleep(2000 << traps);
        END("asleep");
        run_threads(2);
        failing_exec();
        CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    }
    say("no flags");
}
