/* The marker API, used rightly and wrongly. The cases check what the calls return. */
#include "scenario.h"

#include <perfrt.h>
#include <semaphore.h>
#include <signal.h>

#define BEGIN(name) CHECK_EQUAL(perfrt_begin(name), 0)
#define END(name) CHECK_EQUAL(perfrt_end(name), 0)

static void pairs(const char *name, long count)
{
    for (long i = 0; i < count; i++) {
        BEGIN(name);
        END(name);
    }
}

static void simple(void)
{
    pairs("work", 3);
    puts("done");
}

static void nest(void)
{
    for (int step = 1; step <= 2; step++) {
        BEGIN("step");
        sleep_ms(2);
        BEGIN("halo");
        sleep_ms(step == 1 ? 1 : 10);
        END("halo");
        pairs("solve", 3);
        END("step");
    }
    pairs("halo", 1);
}

static void recurse(void)
{
    for (int depth = 0; depth < 3; depth++)
        BEGIN("descend");
    sleep_ms(5);
    for (int depth = 0; depth < 3; depth++)
        END("descend");

    perfrt_totals_t totals;
    CHECK_EQUAL(perfrt_read("descend", &totals), 0);
    printf("{\"calls\": %lu, \"time\": %.9f}\n", (unsigned long)totals.calls, totals.time);
}

static void overlap(void)
{
    BEGIN("A");
    sleep_ms(2);
    BEGIN("B");
    sleep_ms(4);
    END("A");
    sleep_ms(8);
    END("B");
    pairs("C", 1);
}

static void reuse_buffer(void)
{
    char name[64];
    for (int round = 0; round < 2; round++) {
        for (int i = 1; i <= 3; i++) {
            snprintf(name, sizeof name, "a name that differs only at its end %d", i);
            pairs(name, i);
        }
    }
    strcpy(name, "ab");
    pairs(name, 1);
    strcpy(name, "abc");
    pairs(name, 2);
    strcpy(name, "a");
    BEGIN(name);
    strcpy(name, "overwritten");
    END("a");
    CHECK_EQUAL(perfrt_begin_n("abc", 2), 0);
    CHECK_EQUAL(perfrt_end_n("abd", 2), 0);
}

static void odd_names(void)
{
    pairs("a,\"b\"\n<c>", 1);
    pairs("größe %s%n", 1);
}

static void many_names(void)
{
    char name[32];
    for (int i = 0; i < 4000; i++) {
        snprintf(name, sizeof name, "region %d", i % 2000);
        pairs(name, 1);
    }
}

static perfrt_region_t shared_handle;

static void *use_handle(void *count)
{
    CHECK_EQUAL(perfrt_region("shared"), shared_handle);
    for (int i = 0; i < *(const int *)count; i++) {
        CHECK_EQUAL(perfrt_enter(shared_handle), 0);
        CHECK_EQUAL(perfrt_leave(shared_handle), 0);
    }
    return NULL;
}

static void handles(void)
{
    static int counts[] = {10000, 20000, 30000};
    pthread_t threads[COUNT_OF(counts)];
    shared_handle = perfrt_region("shared");
    CHECK(shared_handle > 0);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        threads[i] = start_thread(use_handle, &counts[i]);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(perfrt_enter(shared_handle), 0);
    END("shared");
    BEGIN("shared");
    CHECK_EQUAL(perfrt_leave(shared_handle), 0);
}

static void scope(void)
{
    PERFRT_SCOPE("function");
    for (int i = 0;; i++) {
        PERFRT_SCOPE("loop");
        if (i == 0)
            continue;
        PERFRT_SCOPE("rest");
        if (i == 2)
            return;
    }
}

static void read_and_reset(void)
{
    perfrt_totals_t totals;
    double count = 0;
    CHECK_EQUAL(perfrt_read("work", &totals), -ENOENT);
    for (int i = 0; i < 2; i++) {
        BEGIN("work");
        burn_ms(5);
        END("work");
    }
    BEGIN("outer");
    pairs("work", 1);
    END("outer");

    CHECK_EQUAL(perfrt_read("work", &totals), 0);
    CHECK_EQUAL((long)totals.calls, 3);
    CHECK(totals.time > 0.0095 && totals.min < totals.max && totals.max < totals.time);
    CHECK_EQUAL(perfrt_read_count("work", "task-clock", &count), 0);
    CHECK(count > 9.5e6 && count < totals.time * 1.01e9);
    CHECK_EQUAL(perfrt_read_count("work", "branch-misses", &count), -ENODATA);

    CHECK_EQUAL(perfrt_reset("work"), 0);
    CHECK_EQUAL(perfrt_read("work", &totals), 0);
    CHECK(totals.calls == 0 && totals.time == 0);
    pairs("work", 1);
}

#define KEEPS_ERRNO(call)                                                                          \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        (void)(call);                                                                              \
        CHECK_EQUAL(errno, EDOM);                                                                  \
    } while (0)

static void *call_everything(void *argument)
{
    perfrt_totals_t totals;
    double count;
    KEEPS_ERRNO(perfrt_begin("first"));
    sleep_ms(1);
    KEEPS_ERRNO(perfrt_end("first"));
    KEEPS_ERRNO(perfrt_enter(perfrt_region("second")));
    KEEPS_ERRNO(perfrt_leave(perfrt_region("second")));
    KEEPS_ERRNO(perfrt_read("first", &totals));
    KEEPS_ERRNO(perfrt_read_count("first", "cycles", &count));
    KEEPS_ERRNO(perfrt_reset("first"));
    KEEPS_ERRNO(perfrt_end("never begun"));
    KEEPS_ERRNO(perfrt_begin(NULL));
    return argument;
}

static void keep_errno(void)
{
    call_everything(NULL);
    join_thread(start_thread(call_everything, NULL));
}

static sem_t notified;

static void on_timer(union sigval value)
{
    pairs("timer", value.sival_int);
    sem_post(&notified);
}

/* glibc starts this thread without going through pthread_create's public symbol. */
static void timer_thread(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_int = 4};
    event.sigev_notify_function = on_timer;
    const struct itimerspec soon = {.it_value.tv_nsec = 1};
    timer_t timer;
    sem_init(&notified, 0, 0);
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &soon, NULL), 0);
    CHECK_EQUAL(sem_wait(&notified), 0);
}

static long anonymous_kib(void)
{
    FILE *const file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    long kib = -1;
    CHECK(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "Anonymous:", 10) == 0)
            kib = strtol(line + 10, NULL, 10);
    fclose(file);
    CHECK(kib > 0);
    return kib;
}

/* Prints the KiB by which memory grew after the first call. */
static void repeat(void)
{
    BEGIN("outer");
    pairs("inner", 1);
    anonymous_kib();
    const long before = anonymous_kib();
    pairs("inner", scenario_number - 1);
    printf("%ld\n", anonymous_kib() - before);
    END("outer");
}

static void null_name(void)
{
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(perfrt_begin(NULL), -EINVAL);
    simple();
}

static void empty_name(void)
{
    CHECK_EQUAL(perfrt_begin(""), -EINVAL);
    simple();
}

static void long_name(void)
{
    static char name[20000];
    memset(name, 'x', sizeof name - 1);
    CHECK_EQUAL(perfrt_begin(name), -ENAMETOOLONG);
    simple();
}

static void bad_handle(void)
{
    static const perfrt_region_t bad[] = {0, -EINVAL, 12345, INT32_MAX};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK_EQUAL(perfrt_enter(bad[i]), -EINVAL);
        CHECK_EQUAL(perfrt_leave(bad[i]), -EINVAL);
    }
    simple();
}

static void unmatched_end(void)
{
    for (int i = 0; i < 3; i++) {
        BEGIN("work");
        CHECK_EQUAL(perfrt_end("wrok"), -ENOENT);
        END("work");
    }
    puts("done");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"simple", simple},
        {"nest", nest},
        {"recurse", recurse},
        {"overlap", overlap},
        {"reuse-buffer", reuse_buffer},
        {"odd-names", odd_names},
        {"many-names", many_names},
        {"handles", handles},
        {"scope", scope},
        {"read-and-reset", read_and_reset},
        {"keep-errno", keep_errno},
        {"timer-thread", timer_thread},
        {"repeat", repeat},
        {"null-name", null_name},
        {"empty-name", empty_name},
        {"long-name", long_name},
        {"bad-handle", bad_handle},
        {"unmatched-end", unmatched_end},
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
