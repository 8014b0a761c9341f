
#include <time.h>

#include "base/launchers/launcher.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "base/text/text.h"

struct search {
    const struct cpuset *cpus;
    struct launcher_process daemon, rank;
    struct neighbours found;
};

static bool is_confined_to(int32_t pid, const struct cpuset *cpus)
{
    struct cpuset has;
    if (affinity_get(pid, &has) <= 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(has.words); i++)
        if (has.words[i] & ~cpus->words[i])
            return false;
    return true;
}

/* Hydra may start a proxy for each spawn. */
static bool is_daemon(int32_t pid, const struct launcher_process *ours)
{
    struct launcher_process other;
    return pid == ours->pid ||
           (ours->kind == LAUNCHER_HYDRA && launcher_inspect(pid, &other) &&
            other.kind == LAUNCHER_HYDRA && other.parent == ours->parent && ours->parent > 1);
}

static void visit(const char *name, void *context)
{
    struct search *search = context;
    struct launcher_process process;
    uint64_t pid = 0;
    if (!span_to_number(span_of(name), 10, &pid) || !launcher_inspect((int32_t)pid, &process) ||
        !is_daemon(process.parent, &search->daemon))
        return;
    search->found.count++;
    search->found.starting |= process.kind == search->daemon.kind;
    if (process.start_ticks == search->rank.start_ticks
            ? process.pid >= search->rank.pid
            : process.start_ticks > search->rank.start_ticks)
        return;
    if (process.kind == search->daemon.kind)
        return;
    search->found.earlier++;
    search->found.cpus_taken |= search->cpus && is_confined_to(process.pid, search->cpus);
}

struct neighbours launcher_find_neighbours(const struct cpuset *cpus)
{
    struct search search = {.cpus = cpus};
    if (launcher_find_rank(&search.daemon, &search.rank))
        directory_each("/proc", visit, &search);
    search.found.starting |= !search.daemon.asleep;
    return search.found;
}

int32_t launcher_count_neighbours(void)
{
    enum { PAUSE_NS = 10000000, MOST_LOOKS = 200 };
    struct neighbours before = {0}, now = {0};
    for (uint32_t looks = 0; looks < MOST_LOOKS; looks++, before = now) {
        now = launcher_find_neighbours(NULL);
        if (!now.count || (now.count == before.count && !now.starting && !before.starting))
            break;
        const struct timespec pause = {0, PAUSE_NS};
        sys(nanosleep, &pause, NULL);
    }
    return now.count;
}
