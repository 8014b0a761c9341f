/* Markers on the simulated PMU (tests/simulator), with a disturbance after their first instruction,
 * then after their second, and so on. Each call's counts are compared with the simulator's own.
 * The events must be instructions and work11, work12 and work13. The number is the stride of a
 * sweep. */
#include "scenario.h"

#include <math.h>
#include <perfrt.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>

#include "tests/simulator/requests.h"

enum { WORK = 100000 };

/* Where the sweep is, for a failure's message. */
static __thread long position;
static enum disturbance disturbance;

/* A marker reads in user space unless the thread was switched out since the last one. */
enum part { QUICK_PAIR, BEGIN_AFTER_SWITCH, END_AFTER_SWITCH };
static enum part part;

static long ask(enum request request, long a, long b)
{
    return syscall(SIMULATOR_CALL, request, a, b);
}

static void expect_count(const char *region, const char *event, long least, long most)
{
    double count = NAN;
    perfrt_read_count(region, event, &count);
    if (count >= (double)least && count <= (double)most)
        return;
    fprintf(stderr, "part %d, instruction %ld: %s of %s is %.1f, not %ld to %ld\n", part, position,
            event, region, count, least, most);
    _exit(1);
}

static void expect_work(const char *region, long least, long most)
{
    expect_count(region, "work11", 0x11 * least, 0x11 * most);
    expect_count(region, "work12", 0x12 * least, 0x12 * most);
    expect_count(region, "work13", 0x13 * least, 0x13 * most);
}

static void step_if(bool wanted)
{
    if (wanted)
        ask(REQUEST_STEP, disturbance, position);
}

static long count_of(const char *region, const char *event)
{
    double count = 0;
    perfrt_read_count(region, event, &count);
    return (long)count;
}

/* A long call without work comes first, since the longest so far takes a slower way. Its end asks
 * the kernel, which lets the next marker read in user space. */
static void settle(void)
{
    perfrt_reset("pair");
    perfrt_begin("pair");
    for (int i = 0; i < 4; i++)
        ask(REQUEST_DISTURB, DISTURB_SWITCH, 0);
    perfrt_end("pair");
}

/* Returns whether the disturbance came before the markers were through. */
static __attribute__((noinline)) bool run_pair(void)
{
    const long earlier = count_of("pair", "instructions");
    const long before = ask(REQUEST_INSTRUCTIONS, 0, 0);
    if (part == BEGIN_AFTER_SWITCH)
        ask(REQUEST_DISTURB, DISTURB_SWITCH, 0);
    step_if(part != END_AFTER_SWITCH);
    perfrt_begin("pair");
    if (part == BEGIN_AFTER_SWITCH)
        ask(REQUEST_RUN, 0, 0);
    ask(REQUEST_WORK, WORK, 0);
    if (part == END_AFTER_SWITCH)
        ask(REQUEST_DISTURB, DISTURB_SWITCH, 0);
    step_if(part == END_AFTER_SWITCH);
    perfrt_end("pair");
    const bool came = ask(REQUEST_RUN, 0, 0);
    const long all = ask(REQUEST_INSTRUCTIONS, 0, 0) - before;
    expect_work("pair", WORK, WORK);
    expect_count("pair", "instructions", earlier + WORK, earlier + all);
    return came;
}

/* It begins with what the last marker has left, and ends with the kernel's figures. */
static __attribute__((noinline)) void check_next_region(void)
{
    const long before = ask(REQUEST_INSTRUCTIONS, 0, 0);
    CHECK_EQUAL(perfrt_begin("next"), 0);
    ask(REQUEST_WORK, WORK, 0);
    ask(REQUEST_DISTURB, DISTURB_SWITCH, 0);
    CHECK_EQUAL(perfrt_end("next"), 0);
    const long all = ask(REQUEST_INSTRUCTIONS, 0, 0) - before;
    expect_work("next", WORK, WORK);
    expect_count("next", "instructions", WORK, all);
    perfrt_reset("next");
}

static bool try_pair(void)
{
    settle();
    if (disturbance == DISTURB_OVERFLOW)
        ask(REQUEST_NEAR_WRAP, WORK / 2, 0);
    const bool came = run_pair();
    check_next_region();
    /* Back to the kind of core that the sweep began on. */
    if (came && disturbance == DISTURB_MIGRATE)
        ask(REQUEST_DISTURB, DISTURB_MIGRATE, 0);
    return came;
}

/* Prints how many instructions each part has. */
static void sweep(enum disturbance kind, bool (*try)(void))
{
    disturbance = kind;
    for (part = QUICK_PAIR; part <= END_AFTER_SWITCH; part++) {
        for (position = 1; try();)
            position += scenario_number;
        printf("%ld\n", position);
    }
}

static void switches(void)
{
    sweep(DISTURB_SWITCH, try_pair);
}

static void migrations(void)
{
    sweep(DISTURB_MIGRATE, try_pair);
}

static void migrations_back(void)
{
    ask(REQUEST_DISTURB, DISTURB_MIGRATE, 0);
    migrations();
}

static void reassignments(void)
{
    sweep(DISTURB_REASSIGN, try_pair);
}

static void overflows(void)
{
    sweep(DISTURB_OVERFLOW, try_pair);
}

/* On both kinds of core. */
static void switches_everywhere(void)
{
    for (int round = 0; round < 4; round++) {
        disturbance = round % 2 ? DISTURB_REASSIGN : DISTURB_SWITCH;
        if (round == 2)
            ask(REQUEST_DISTURB, DISTURB_MIGRATE, 0);
        settle();
        CHECK(run_pair());
        check_next_region();
    }
}

static sigjmp_buf target;

static void jump(int signal)
{
    siglongjmp(target, signal);
}

/* The call that the jump cuts short may be lost. The region around it must not suffer. */
static bool try_jump(void)
{
    perfrt_begin("around");
    settle();
    ask(REQUEST_WORK, WORK, 0);
    const long before = ask(REQUEST_WORK, 0, 0);
    const bool came = sigsetjmp(target, true) || run_pair();
    check_next_region();
    perfrt_totals_t totals;
    CHECK_EQUAL(perfrt_read("pair", &totals), 0);
    const long inside = ask(REQUEST_WORK, 0, 0) - before - WORK;
    expect_work("pair", totals.calls == 2 ? inside : 0, totals.calls == 2 ? inside : 0);
    /* It is open if the signal came between the two markers. */
    perfrt_end("pair");
    CHECK_EQUAL(perfrt_end("around"), 0);
    expect_work("around", inside + 2 * WORK, inside + 2 * WORK);
    perfrt_reset("around");
    perfrt_reset("pair");
    return came;
}

static void jumps(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump}, NULL);
    sweep(DISTURB_SIGNAL, try_jump);
}

static volatile sig_atomic_t is_child;

static void fork_and_return(int signal)
{
    (void)signal;
    const pid_t child = fork();
    int status = 0;
    is_child = child == 0;
    CHECK(is_child || waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

/* The child has no counters, and goes on in the middle of the marker. */
static void forks(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fork_and_return}, NULL);
    disturbance = DISTURB_SIGNAL;
    for (position = 1;; position += scenario_number) {
        settle();
        step_if(true);
        perfrt_begin("pair");
        const bool came = ask(REQUEST_RUN, 0, 0);
        if (is_child)
            _exit(0);
        ask(REQUEST_WORK, WORK, 0);
        perfrt_end("pair");
        expect_work("pair", WORK, WORK);
        if (!came)
            break;
    }
    printf("%ld\n", position);
}

static void work_in(const char *region, long work)
{
    perfrt_begin(region);
    ask(REQUEST_WORK, work, 0);
    perfrt_end(region);
}

/* Prints how often the thread has read in user space. */
static void *work_and_tell(void *unused)
{
    work_in("first", WORK);
    const long before = ask(REQUEST_USER_READS, 0, 0);
    for (int call = 0; call < 10; call++)
        work_in("work", WORK);
    printf("%ld\n", ask(REQUEST_USER_READS, 0, 0) - before);
    return unused;
}

static void work_in_child(void)
{
    work_and_tell(NULL);
}

static void family(void)
{
    work_and_tell(NULL);
    const pthread_t threads[] = {start_thread(work_and_tell, NULL),
                                 start_thread(work_and_tell, NULL)};
    join_thread(threads[0]);
    join_thread(threads[1]);
    in_forked_child(work_in_child);
}

static void disabled(void)
{
    work_in("first", WORK);
    CHECK_EQUAL(prctl(PR_TASK_PERF_EVENTS_DISABLE), 0);
    work_and_tell(NULL);
}

static void long_region(void)
{
    work_in("work", scenario_number);
}

static __attribute__((noinline)) long run_empty_pairs(int pairs)
{
    const long before = ask(REQUEST_INSTRUCTIONS, 0, 0);
    for (int call = 0; call < pairs; call++) {
        perfrt_begin("empty");
        perfrt_end("empty");
    }
    return ask(REQUEST_INSTRUCTIONS, 0, 0) - before;
}

/* The first marker measures the markers' cost, so it is stepped too. Prints a pair's instructions.
 */
static void stepped(void)
{
    perfrt_region("empty");
    ask(REQUEST_STEP, DISTURB_NOTHING, 0);
    run_empty_pairs(5);
    const long few = run_empty_pairs(5);
    printf("%ld\n", (run_empty_pairs(15) - few) / 10);
    ask(REQUEST_RUN, 0, 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"switches", switches},
                                                {"migrations", migrations},
                                                {"migrations-back", migrations_back},
                                                {"reassignments", reassignments},
                                                {"overflows", overflows},
                                                {"everywhere", switches_everywhere},
                                                {"jumps", jumps},
                                                {"forks", forks},
                                                {"family", family},
                                                {"disabled", disabled},
                                                {"long", long_region},
                                                {"stepped", stepped}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
