/* marked_sampled CASE [MILLISECONDS]: programs whose profile is known. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>

#include "perfrt.h"
#include "tests/programs/scenario.h"

#if defined(__clang__)
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

/* No call is the caller's last deed, so each keeps its frame. */
#define STAY() __asm__ volatile("")

static long turns_per_ms;

#define SPINNER(name)                                                                              \
    static APART void name(long turns)                                                             \
    {                                                                                              \
        for (long i = 0; i < turns; i++)                                                           \
            __asm__ volatile("" ::"i"(__LINE__));                                                  \
    }

SPINNER(spin_a)
SPINNER(spin_b)

static int64_t cpu_ms(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000;
}

#define FOR_MS(ms) for (const int64_t end = cpu_ms() + (ms); cpu_ms() < end;)

static void calibrate(void)
{
    const int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    spin_a(1000000);
    turns_per_ms = 1000000000000 / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

static APART void work_a(int64_t ms)
{
    FOR_MS(ms)
    spin_a(turns_per_ms / 2);
}

static APART void work_b(int64_t ms)
{
    FOR_MS(ms)
    spin_b(turns_per_ms / 2);
}

static void shares(void)
{
    work_a(3 * scenario_number / 4);
    work_b(scenario_number / 4);
    STAY();
}

static void *take_turns(void *unused)
{
    FOR_MS(scenario_number)
    for (int i = 0; i < 1000; i++) {
        perfrt_begin("a");
        spin_a(turns_per_ms / 500);
        perfrt_end("a");
        perfrt_begin("b");
        spin_b(turns_per_ms / 500);
        perfrt_end("b");
    }
    return unused;
}

static void turns(void)
{
    const pthread_t other = start_thread(take_turns, NULL);
    take_turns(NULL);
    join_thread(other);
}

static void late_regions(void)
{
    work_b(scenario_number / 2);
    perfrt_begin("outer");
    perfrt_begin("inner");
    work_a(scenario_number / 2);
    perfrt_end("inner");
    perfrt_end("outer");
    work_b(scenario_number / 4);
}

static void after_sleep(void)
{
    work_b(100);
    sleep_ms(1400);
    work_a(scenario_number);
}

static void last_region(void)
{
    perfrt_begin("first");
    perfrt_end("first");
    work_a(scenario_number);
    perfrt_begin("last");
    perfrt_end("last");
}

static void killed(void)
{
    perfrt_begin("open");
    work_a(scenario_number);
    raise(SIGKILL);
}

static APART void with_large_frame(void)
{
    volatile char room[1 << 20];
    room[0] = 0;
    work_a(scenario_number);
    (void)room[0];
}

static void large_frame(void)
{
    perfrt_begin("large");
    with_large_frame();
    perfrt_end("large");
}

static APART void with_middling_frame(void)
{
    volatile char room[40 << 10];
    /* The kernel's copy ends at a page that is not there yet. */
    for (size_t i = 0; i < sizeof room; i += 512)
        room[i] = 0;
    work_a(scenario_number);
    (void)room[0];
}

static APART void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        recurse(depth - 1);
    else
        work_a(scenario_number / 2);
    STAY();
}

static void recursion(void)
{
    recurse(20);
    perfrt_begin("deep");
    recurse(10000);
    perfrt_end("deep");
}

static void *brief(void *unused)
{
    spin_a(turns_per_ms / 4);
    return unused;
}

static void short_threads(void)
{
    for (long i = 4 * scenario_number; i > 0; i--)
        join_thread(start_thread(brief, NULL));
}

/* Half of each millisecond of CPU time is in each function. */
static void in_step(void)
{
    FOR_MS(scenario_number)
    (clock_ns(CLOCK_THREAD_CPUTIME_ID) % 1000000 < 500000 ? spin_a : spin_b)(turns_per_ms / 50);
}

static void child_work(void)
{
    work_b(scenario_number);
}

static void forks(void)
{
    perfrt_begin("parent");
    work_a(scenario_number);
    in_forked_child(child_work);
    perfrt_end("parent");
}

static void execs(void)
{
    char milliseconds[24];
    snprintf(milliseconds, sizeof milliseconds, "%ld", scenario_number);
    execl("/nonexistent", "nonexistent", NULL);
    work_a(scenario_number);
    execl("/proc/self/exe", "successor", "child", milliseconds, NULL);
}

static void *load(void *path)
{
    return dlopen(path, RTLD_NOW);
}

/* The second takes the place of the first, by a thread too short to be sampled. */
static void replaced_library(void)
{
    static char *const paths[] = {"./libfirst.so", "./libsecond.so"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        void *library = join_thread(start_thread(load, paths[i]));
        CHECK(library);
        void (*const run)(long) = (void (*)(long))dlsym(library, "run");
        perfrt_begin(i ? "second" : "first");
        FOR_MS(scenario_number)
        run(turns_per_ms / 2);
        perfrt_end(i ? "second" : "first");
        dlclose(library);
    }
}

static void brief_libraries(void)
{
    for (long i = 0; i < scenario_number / 5; i++) {
        void *library = load(i % 2 ? "./libsecond.so" : "./libfirst.so");
        CHECK(library);
        perfrt_begin(i % 2 ? "second" : "first");
        ((void (*)(long))dlsym(library, "run"))(5 * turns_per_ms);
        perfrt_end(i % 2 ? "second" : "first");
        dlclose(library);
    }
}

static void warm_up(void)
{
    perfrt_begin("step");
    work_a(scenario_number);
    perfrt_end("step");
    CHECK(perfrt_reset("step") == 0 && perfrt_reset("step") == 0);
    perfrt_begin("step");
    work_b(scenario_number);
    perfrt_end("step");
    perfrt_begin("other");
    work_b(scenario_number);
    perfrt_end("other");
}

static void in_kernel(void)
{
    static char buffer[1 << 20];
    const int zeros = open("/dev/urandom", O_RDONLY);
    work_a(scenario_number / 2);
    FOR_MS(scenario_number / 2)
    CHECK(read(zeros, buffer, sizeof buffer) > 0);
}

/* Each bit of `path` chooses a call, so hardly a stack comes twice. */
static APART void branch(uint64_t path, int depth) /* NOLINT(misc-no-recursion) */
{
    if (!depth) {
        spin_a(turns_per_ms / 20);
    } else if (path & 1) {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop; nop");
    }
}

static void many_stacks(void)
{
    uint64_t path = 1;
    FOR_MS(scenario_number)
    branch(path = path * 6364136223846793005 + 1442695040888963407, 64);
}

static APART void *ten_deep(void *depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        ten_deep((char *)depth - 1);
    else
        for (const int64_t end = clock_ns(CLOCK_MONOTONIC) + scenario_number * 1000000;
             clock_ns(CLOCK_MONOTONIC) < end;)
            spin_a(turns_per_ms);
    STAY();
    return NULL;
}

/* For that much wall time, on as many threads as BUSY_THREADS says. */
static void busy(void)
{
    static pthread_t threads[4096];
    const char *given = getenv("BUSY_THREADS");
    const long count = given ? strtol(given, NULL, 10) : 1;
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(ten_deep, (void *)5);
    for (long i = 0; i < count; i++)
        join_thread(threads[i]);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"shares", shares},
                                                {"turns", turns},
                                                {"late-regions", late_regions},
                                                {"killed", killed},
                                                {"last-region", last_region},
                                                {"brief-libraries", brief_libraries},
                                                {"after-sleep", after_sleep},
                                                {"middling-frame", with_middling_frame},
                                                {"large-frame", large_frame},
                                                {"recursion", recursion},
                                                {"short-threads", short_threads},
                                                {"in-step", in_step},
                                                {"fork", forks},
                                                {"exec", execs},
                                                {"child", child_work},
                                                {"replaced", replaced_library},
                                                {"warm-up", warm_up},
                                                {"kernel", in_kernel},
                                                {"many-stacks", many_stacks},
                                                {"busy", busy}};
    calibrate();
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
