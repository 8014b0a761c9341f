/* hwloc reads some 35 files for each CPU, so a host's processes share one table. It lies in a
 * segment, which no other host sees and which goes with the last of them. */
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "base/machine/machine.h"
#include "base/system/clock.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "base/system/unseen_filters.h"
#include "base/version.h"
#include "pinning/claims.h"
#include "pinning/topology.h"

enum {
    ROOM = 256 << 10,
    PATIENCE_S = 1, /* with a reader, which may have been killed or stopped */
    FRESH_S = 10,   /* long enough for a launch; the name cannot hold all that may change */
};

struct copy {
    uint64_t read_ms, cgroup;
    struct topology topology; /* its arrays follow */
};

/* Nobody holds a lock: a copy that was being written has the wrong checksum. */
struct shared {
    _Atomic uint32_t reading_since_ms; /* or 0 */
    _Atomic uint32_t size;
    _Atomic uint64_t checksum;
    char bytes[ROOM];
};

struct array {
    void *pointer; /* where the table has it */
    size_t size;
};

enum { ARRAYS = 4 };

/* The most strictly aligned come first. */
static size_t list_arrays(struct topology *topology, struct array arrays[ARRAYS])
{
    arrays[0] = (struct array){&topology->gpus, topology->gpu_count * sizeof *topology->gpus};
    arrays[1] = (struct array){&topology->cards, topology->card_count * sizeof *topology->cards};
    arrays[2] =
        (struct array){&topology->memories, topology->memory_count * sizeof *topology->memories};
    arrays[3] = (struct array){&topology->cpus, topology->cpu_count * sizeof *topology->cpus};
    return sizeof(struct copy) + arrays[0].size + arrays[1].size + arrays[2].size + arrays[3].size;
}

static uint64_t now_ms(void)
{
    return clock_ns(CLOCK_MONOTONIC) / 1000000;
}

static const char *under_hwlocs_root(char path[PATH_MAX], const char *file)
{
    const char *root = environment_get("HWLOC_FSROOT");
    path[0] = '\0';
    text_append(path, PATH_MAX, "%s%s", root ? root : "", file);
    return path;
}

static uint64_t hash_of_file(const char *file)
{
    char path[PATH_MAX], text[4096];
    file_read_text(under_hwlocs_root(path, file), text, sizeof text);
    return span_hash(span_of(text));
}

/* Stands for all that decides what hwloc finds. A container may have another /sys. */
static uint64_t name_of_machine(bool has_devices)
{
    char path[PATH_MAX];
    struct stat cpus = {0};
    uint64_t variables = 0;
    sys(newfstatat, AT_FDCWD, under_hwlocs_root(path, CPU_DIRECTORY), &cpus, 0);
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, "HWLOC_", strlen("HWLOC_")))
            variables += span_hash(span_of(*entry));
    const uint64_t parts[] = {
        span_hash(span_of("topology of " PERFRT_VERSION)),
        sizeof(struct copy) << 32 | sizeof(struct topology_device) << 16 |
            sizeof(struct topology_cpu),
        has_devices,
        variables,
        cpus.st_dev,
        cpus.st_ino,
        hash_of_file(CPU_DIRECTORY "/online"),
        hash_of_file("/sys/devices/system/node/online"),
    };
    return span_hash((struct span){(const char *)parts, sizeof parts});
}

/* Only `allowed` depends on the reader's cgroup, and that counts only on a described machine. */
static uint64_t cgroup_for(const struct topology *topology)
{
    return topology->described ? hash_of_file("/proc/self/cgroup") : 0;
}

static bool take(const struct shared *shared, struct topology *topology)
{
    const uint64_t checksum = shared->checksum;
    const size_t size = shared->size;
    struct copy *copy = size >= sizeof *copy && size <= ROOM ? memory_keep(size) : NULL;
    struct array arrays[ARRAYS];
    if (!copy || span_hash((struct span){memcpy(copy, shared->bytes, size), size}) != checksum ||
        list_arrays(&copy->topology, arrays) != size ||
        now_ms() - copy->read_ms > FRESH_S * UINT64_C(1000) ||
        copy->cgroup != cgroup_for(&copy->topology))
        return false;
    char *at = (char *)(copy + 1);
    for (size_t i = 0; i < ARRAYS; at += arrays[i++].size)
        memcpy(arrays[i].pointer, (const void *)&at, sizeof at);
    *topology = copy->topology;
    return true;
}

static void give(struct shared *shared, struct topology *topology, uint64_t read_ms)
{
    struct array arrays[ARRAYS];
    const size_t size = list_arrays(topology, arrays);
    struct copy *copy = size <= ROOM ? memory_take(size) : NULL;
    if (!copy)
        return;
    *copy = (struct copy){read_ms, cgroup_for(topology), *topology};
    char *at = (char *)(copy + 1);
    for (size_t i = 0; i < ARRAYS; at += arrays[i++].size) {
        const char *items;
        memcpy((void *)&items, arrays[i].pointer, sizeof items);
        if (arrays[i].size)
            memcpy(at, items, arrays[i].size);
    }
    memcpy(shared->bytes, copy, size);
    shared->size = (uint32_t)size;
    shared->checksum = span_hash((struct span){(const char *)copy, size});
    memory_give(copy, size);
}

/* True if the caller is to read for all; else it has waited for the one who does. */
static bool take_turn(struct shared *shared)
{
    uint32_t since = shared->reading_since_ms;
    const uint32_t now = (uint32_t)now_ms() | 1;
    if ((!since || now - since > PATIENCE_S * 1000) &&
        atomic_compare_exchange_strong(&shared->reading_since_ms, &since, now))
        return true;
    const struct timespec patience = {.tv_sec = PATIENCE_S};
    if (since)
        sys(futex, &shared->reading_since_ms, FUTEX_WAIT, since, &patience);
    return false;
}

bool topology_read_shared(struct topology *topology,
                          bool (*read)(struct topology *topology, struct problem *problem),
                          struct problem *problem)
{
    unseen_filters_check();
    const uint64_t name = name_of_machine(topology->has_devices);
    struct shared *shared = segment_share(name, sizeof *shared);
    if (!shared)
        return read(topology, problem);
    if (take(shared, topology))
        return true;
    const bool has_turn = take_turn(shared);
    bool is_read = take(shared, topology);
    const uint64_t began_ms = now_ms();
    if (!is_read && (is_read = read(topology, problem)) &&
        name == name_of_machine(topology->has_devices))
        give(shared, topology, began_ms);
    if (has_turn) {
        shared->reading_since_ms = 0;
        sys(futex, &shared->reading_since_ms, FUTEX_WAKE, INT_MAX);
    }
    return is_read;
}
