/* How much data keeps a kernel in each level of the memory hierarchy, and how much there is room
 * for. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/machine/machine.h"
#include "base/system/file.h"
#include "tools/perfrt/bench/bench.h"

#define CACHE "/sys/devices/system/cpu/cpu%u/cache/index%u/"

enum { LEAST_MEMORY_BYTES = 512 << 20 }; /* of all threads together */

static uint32_t count_sharers(uint32_t cpu, uint32_t index, const struct cpuset *team)
{
    char text[8192];
    struct cpu_list sharers = {0};
    struct problem ignored;
    uint32_t count = 0;

    sysroot_read(text, sizeof text, CACHE "shared_cpu_list", cpu, index);
    cpu_list_parse(&sharers, span_of(text), &ignored);
    for (uint32_t i = 0; i < sharers.count; i++)
        count += cpuset_has(team, sharers.cpus[i]);
    return count ? count : 1;
}

/* What one thread has of a level. Cores of different kinds make the two differ. */
struct share {
    uint64_t least, most;
};

static void note_caches(uint32_t cpu, const struct cpuset *team, struct share shares[LEVEL_MEMORY])
{
    char text[32];
    for (uint32_t index = 0; sysroot_read(text, sizeof text, CACHE "type", cpu, index); index++) {
        if (!strcmp(text, "Instruction"))
            continue;
        sysroot_read(text, sizeof text, CACHE "level", cpu, index);
        const uint64_t level = strtoull(text, NULL, 10) - 1;
        sysroot_read(text, sizeof text, CACHE "size", cpu, index);
        const uint64_t bytes = strtoull(text, NULL, 10) * 1024 / count_sharers(cpu, index, team);
        if (level >= LEVEL_MEMORY || !bytes)
            continue;
        struct share *share = &shares[level];
        *share = (struct share){share->least ? MIN(share->least, bytes) : bytes,
                                MAX(share->most, bytes)};
    }
}

/* Half of the cache leaves room for all else, but the data must not fit into the level before. */
static struct level_size size_for_cache(uint64_t share, uint64_t before)
{
    if (!share)
        return (struct level_size){.reason = "the kernel describes no such cache"};
    if (share < 2 * before)
        return (struct level_size){
            .exists = true,
            .reason = "a thread's share is less than twice the level before; use fewer CPUs"};
    const uint64_t bytes = before ? MAX(MIN(share / 2, 8 * before), 2 * before) : share / 2;
    return (struct level_size){.exists = true, .bytes = bytes};
}

void sizes_for_levels(const struct cpu_list *cpus, struct level_size sizes[LEVEL_COUNT])
{
    struct share shares[LEVEL_MEMORY] = {0};
    struct cpuset team;
    uint64_t before = 0;

    cpu_list_to_set(cpus, &team);
    for (uint32_t i = 0; i < cpus->count; i++)
        note_caches(cpus->cpus[i], &team, shares);
    for (enum level level = LEVEL_L1; level < LEVEL_MEMORY; level++) {
        sizes[level] = size_for_cache(shares[level].least, before);
        before = MAX(before, shares[level].most);
    }
    sizes[LEVEL_L1].exists = true; /* so that its reason is shown */
    sizes[LEVEL_MEMORY] = (struct level_size){
        .exists = true, .bytes = MAX(8 * before, LEAST_MEMORY_BYTES / cpus->count)};
}

struct cgroup_files {
    const char *line; /* in /proc/self/cgroup, up to the path */
    const char *mount, *limit, *usage, *reclaimable;
};

/* What this cgroup leaves of `room`. */
static uint64_t room_in(const struct cgroup_files *files, struct span path, uint64_t room)
{
    char text[8192];
    uint64_t limit, used = 0, reclaimable = 0;
    if (!sysroot_number(&limit, "%s%.*s/%s", files->mount, (int)path.length, path.at, files->limit))
        return room;
    sysroot_number(&used, "%s%.*s/%s", files->mount, (int)path.length, path.at, files->usage);
    sysroot_read(text, sizeof text, "%s%.*s/memory.stat", files->mount, (int)path.length, path.at);
    text_number_after(text, files->reclaimable, &reclaimable);
    used -= MIN(used, reclaimable);
    return MIN(room, limit > used ? limit - used : 0);
}

uint64_t free_memory(void)
{
    static const struct cgroup_files versions[] = {
        {"\n0::", "/sys/fs/cgroup", "memory.max", "memory.current", "\ninactive_file "},
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
         "\ntotal_inactive_file "},
    };
    char text[8192] = "\n";

    file_read_text("/proc/meminfo", text + 1, sizeof text - 1);
    uint64_t kib, room = text_number_after(text, "\nMemAvailable:", &kib) ? kib * 1024 : UINT64_MAX;

    file_read_text("/proc/self/cgroup", text + 1, sizeof text - 1);
    for (const struct cgroup_files *files = versions; files < versions + COUNT_OF(versions);
         files++) {
        const char *path = strstr(text, files->line);
        if (!path)
            continue;
        path += strlen(files->line);
        /* A batch system sets its limit on an ancestor. */
        for (size_t length = 0, whole = strcspn(path, "\n"); length <= whole; length++)
            if (length == whole || path[length] == '/')
                room = room_in(files, (struct span){path, length}, room);
    }
    return room;
}
