#include "tools/lib/perf_set.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/system/file.h"
#include "base/system/sys.h"

static int add_group(struct open_set *open, const struct event_list *list, uint32_t pmu,
                     struct perf_target target)
{
    const struct counter_set *const set = open->set;
    int *const fds = open->fds + (size_t)open->groups * set->size;
    int result = 0;
    uint32_t opened = 0;
    while (opened < set->size && result >= 0) {
        result =
            perf_open_for(&list->events[set->members[opened]], pmu, opened ? fds[0] : -1, target);
        if (result >= 0)
            fds[opened++] = result;
    }
    if (result >= 0)
        result = perf_enable(fds[0]);
    while (result < 0 && opened)
        file_close(fds[--opened]);
    open->groups += result >= 0;
    return result;
}

int set_open_on_cpu(struct open_set *open, const struct event_list *list, uint32_t cpu)
{
    open->fds = calloc(open->set->size, sizeof *open->fds);
    if (!open->fds)
        return -ENOMEM;
    /* The PMUs of the other kinds of core do not know this CPU. */
    int result = -ENOENT;
    for (uint32_t pmu = 0; pmu < open->set->pmus && result == -ENOENT; pmu++)
        result = add_group(open, list, pmu, (struct perf_target){.tid = -1, .cpu = (int32_t)cpu});
    if (result < 0)
        set_close(open);
    return result;
}

int set_open_on_threads(struct open_set *open, const struct event_list *list, const int32_t tids[],
                        uint32_t count, bool later_threads)
{
    const struct counter_set *const set = open->set;
    open->groups_a_thread = set->pmus;
    open->fds = calloc((size_t)count * set->pmus * set->size + 1, sizeof *open->fds);
    if (!open->fds)
        return -ENOMEM;
    int result = 0;
    for (uint32_t i = 0; i < count && result == 0; i++) {
        const uint32_t before = open->groups;
        for (uint32_t pmu = 0; pmu < set->pmus && result == 0; pmu++)
            result = add_group(open, list, pmu, (struct perf_target){tids[i], -1, later_threads});
        if (result != -ESRCH)
            continue;
        /* The thread has just ended. */
        for (uint32_t fd = before * set->size; fd < open->groups * set->size; fd++)
            file_close(open->fds[fd]);
        open->groups = before;
        result = 0;
    }
    if (result == 0 && !open->groups)
        result = -ESRCH;
    if (result < 0)
        set_close(open);
    return result;
}

/* While a thread is being created or ended, its copy of a group differs from the original. */
static bool read_group(int leader, uint64_t words[], uint32_t members)
{
    const long size = (long)((GROUP_VALUES + members) * sizeof *words);
    long result = sys(read, leader, words, size);
    for (uint32_t tries = 0; result == -ECHILD && tries < 1000; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        result = sys(read, leader, words, size);
    }
    return result == size;
}

bool set_read(const struct open_set *open, uint64_t sums[SET_WORDS])
{
    memset(sums, 0, SET_WORDS * sizeof *sums);
    for (uint32_t group = 0; group < open->groups; group++) {
        uint64_t words[SET_WORDS] = {0};
        if (!read_group(open->fds[(size_t)group * open->set->size], words, open->set->size))
            return false;
        /* A thread's groups are all enabled, but only that of its kind of core runs. The last was
         * enabled last, and so cannot seem to have missed anything. */
        if (open->groups_a_thread && (group + 1) % open->groups_a_thread)
            words[GROUP_ENABLED_NS] = 0;
        for (uint32_t i = 0; i < GROUP_VALUES + open->set->size; i++)
            sums[i] += words[i];
    }
    return true;
}

void set_close(struct open_set *open)
{
    for (size_t i = (size_t)open->groups * open->set->size; i > 0; i--)
        file_close(open->fds[i - 1]);
    free(open->fds);
    open->fds = NULL;
    open->groups = 0;
}

const struct event least_event = {
    .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}},
    .code_count = 1,
    .count_user = true};

int perf_try(const struct event *event, uint32_t pmu, int leader, struct perf_target target)
{
    const int fd = perf_open_for(event, pmu, leader, target);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}
