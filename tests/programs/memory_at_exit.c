/* Has 64 MB resident, and then ends in a way that makes /proc hard to read. */
#include "scenario.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/resource.h>

static void *outlive_main(void *main_thread)
{
    return join_thread(*(pthread_t *)main_thread);
}

static void main_first(void)
{
    static pthread_t self;
    self = pthread_self();
    start_thread(outlive_main, &self);
    pthread_exit(NULL);
}

static void many_groups(void)
{
    static gid_t groups[4000];
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        groups[i] = (gid_t)(1000000000 + i);
    if (setgroups(COUNT_OF(groups), groups))
        fputs("the groups stay as they were\n", stderr);
}

static void no_descriptor(void)
{
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}), 0);
    while (open("/dev/null", O_RDONLY) >= 0)
        ;
}

int main(int argc, char **argv)
{
    static volatile char memory[64000000];
    for (size_t i = 0; i < sizeof memory; i += 1000)
        memory[i] = 1;
    static const struct scenario scenarios[] = {
        {"main-first", main_first}, {"many-groups", many_groups}, {"no-descriptor", no_descriptor}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
