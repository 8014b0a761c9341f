/* Programs that would notice the runtime's helper processes. */
#include "scenario.h"

#include <perfrt.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static void *mark(void *unused)
{
    perfrt_begin("work");
    perfrt_end("work");
    return unused;
}

static void end_amid_first_markers(int round, int by_exec)
{
    for (int i = 0; i < 8; i++)
        start_thread(mark, NULL);
    usleep((useconds_t)round * 20);
    if (by_exec)
        execl("/proc/self/exe", "marked_helpers", "childless", NULL);
    exit(0);
}

static void childless(void)
{
    sleep_ms(2);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0);
}

/* As a batch system's daemon, to which orphans go. */
static void reap(void)
{
    CHECK_EQUAL(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    for (int round = 0; round < 60; round++) {
        const pid_t child = fork();
        if (child == 0)
            end_amid_first_markers(round, (int)scenario_number);
        int status = -1;
        CHECK_EQUAL(waitpid(child, &status, 0), child);
        CHECK_EQUAL(status, 0);
    }
    childless();
}

static void touch_memory(void)
{
    enum { SIZE = 16 << 20 };
    char *volatile block = malloc(SIZE);
    memset(block, 1, SIZE);
    free(block);
}

static void children_usage(void)
{
    static const struct rusage nothing;
    struct rusage before, after;
    join_thread(start_thread(mark, NULL));
    getrusage(RUSAGE_CHILDREN, &before);
    CHECK(!memcmp(&before, &nothing, sizeof nothing));
    in_forked_child(childless);
    getrusage(RUSAGE_CHILDREN, &before);
    CHECK(before.ru_minflt > 0 && before.ru_maxrss > 0);
    touch_memory();
    join_thread(start_thread(mark, NULL));
    getrusage(RUSAGE_CHILDREN, &after);
    CHECK(!memcmp(&before, &after, sizeof after));
}

static void be_init(void)
{
    CHECK_EQUAL(getpid(), 1);
}

static void new_namespace(void)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID))
        exit(CANNOT_RUN);
    mark(NULL);
    in_forked_child(be_init);
}

static void *mark_and_make_thread(void *depth)
{
    mark(NULL);
    return depth ? join_thread(start_thread(mark_and_make_thread, (char *)depth - 1)) : NULL;
}

static void free_of_races(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(mark_and_make_thread, (void *)3);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}

static void *mark_often(void *unused)
{
    for (int i = 0; i < 20000; i++)
        mark(NULL);
    perfrt_begin("asleep");
    sleep_ms(20);
    perfrt_end("asleep");
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < 200; i++)
        join_thread(start_thread(mark, NULL));
    join_thread(start_thread(mark_often, NULL));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"reap", reap},
                                                {"childless", childless},
                                                {"short-threads", short_threads},
                                                {"children-usage", children_usage},
                                                {"new-namespace", new_namespace},
                                                {"free-of-races", free_of_races}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
