/* Processes and threads whose time is known. What a case prints is the kernel's word, in seconds.
 */
#include "tests/programs/extra_time.h"

#include <sched.h>
#include <signal.h>
#include <spawn.h>

static char *own_path;

static void print_seconds(int64_t ns)
{
    printf("%.6f\n", (double)ns / 1e9);
}

static void burn(void)
{
    burn_ms(scenario_number);
}

static void burn_in_user_mode(void)
{
    const int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 150000000;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 1000000; i++)
            __asm__ volatile("");
}

static void *compute(void *unused)
{
    burn_in_user_mode();
    return unused;
}

static void *read_zeros(void *unused)
{
    static char zeros[1 << 20];
    const int fd = open("/dev/zero", O_RDONLY);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 150000000)
        CHECK(read(fd, zeros, sizeof zeros) > 0);
    close(fd);
    return unused;
}

static pthread_barrier_t has_worked;

static void *work_and_stay(void *unused)
{
    burn_ms(30);
    pthread_barrier_wait(&has_worked);
    pause();
    return unused;
}

static void *sleep_and_tell(void *unused)
{
    sleep_ms(200);
    print_seconds(queued_ns());
    return unused;
}

/* All on one CPU, so that the two busy threads wait for each other. */
static void four_ways(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK_EQUAL(sched_setaffinity(0, sizeof one, &one), 0);
    pthread_barrier_init(&has_worked, NULL, 2);
    const pthread_t threads[] = {start_thread(compute, NULL), start_thread(read_zeros, NULL),
                                 start_thread(sleep_and_tell, NULL)};
    start_thread(work_and_stay, NULL);
    pthread_barrier_wait(&has_worked);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}

static void work_at_timer(union sigval unused)
{
    work_and_stay(unused.sival_ptr);
}

/* The C library starts a timer's thread past every hook. */
static void unseen_thread(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = work_at_timer};
    pthread_barrier_init(&has_worked, NULL, 2);
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL), 0);
    pthread_barrier_wait(&has_worked);
}

static int64_t cpu_ns_of_threads;

static void *tell_cpu_time(void *unused)
{
    cpu_ns_of_threads += clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return unused;
}

/* Nearly all of their CPU time is spent before their function runs. */
static void short_threads(void)
{
    for (long i = 0; i < scenario_number; i++)
        join_thread(start_thread(tell_cpu_time, NULL));
    print_seconds(cpu_ns_of_threads + clock_ns(CLOCK_THREAD_CPUTIME_ID));
    print_seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

static void burn_and_tell(void)
{
    burn_ms(40);
    print_seconds(clock_ns(CLOCK_THREAD_CPUTIME_ID));
}

static void *exec_next(void *unused)
{
    char *const argv[] = {own_path, (char *)"burn-and-tell", NULL};
    burn_ms(80);
    sleep_ms(100);
    CHECK_EQUAL(execv("/missing", argv), -1);
    if (scenario_number)
        fexecve(open(own_path, O_RDONLY), argv, environ);
    else
        execvp(own_path, argv);
    CHECK(!"the exec returned");
    return unused;
}

static void exec_in_main(void)
{
    exec_next(NULL);
}

static void exec_in_thread(void)
{
    join_thread(start_thread(exec_next, NULL));
}

static void exec_in_child(void)
{
    in_forked_child(exec_in_main);
}

static void spawn(void)
{
    pid_t child = 0;
    char *const argv[] = {own_path, (char *)"burn-and-tell", NULL};
    CHECK_EQUAL(posix_spawn(&child, own_path, NULL, NULL, argv, environ), 0);
    CHECK_EQUAL(waitpid(child, NULL, 0), child);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"burn", burn},
        {"four-ways", four_ways},
        {"short-threads", short_threads},
        {"burn-and-tell", burn_and_tell},
        {"exec-in-main", exec_in_main},
        {"exec-in-thread", exec_in_thread},
        {"exec-in-child", exec_in_child},
        {"spawn", spawn},
        {"unseen", unseen_thread},
    };
    own_path = argv[0];
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
