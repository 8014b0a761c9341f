/* Source: L3 monitoring in /sys/fs/resctrl. Every task is in one control group, whose figures
 * include its monitoring groups, so the control groups' sum is the whole cache's. */
#include <string.h>

#include "backends/sockets/source.h"
#include "base/machine/machine.h"

#define RESCTRL "/sys/fs/resctrl"

static const struct socket_trouble says_unavailable = {
    "resctrl says \"Unavailable\": the hardware is not monitoring one of its groups",
    "remove unused groups from " RESCTRL ", and repeat the measurement"};

static const struct socket_trouble *read_file(const struct socket_probe *probe,
                                              struct socket_sample *sample)
{
    const int error = read_number_file(probe->path, &sample->raw);
    if (!error)
        return NULL;
    return error == -EINVAL ? &says_unavailable : socket_trouble_of(error);
}

struct walk {
    struct socket_search *search;
    const char *file;
    uint64_t cache;
};

static void add_group(const char *group, void *context)
{
    const struct walk *walk = context;
    char path[SYSROOT_PATH_SIZE];
    uint64_t ignored;
    if (!sysroot_path(path, RESCTRL "/%s/mon_data/mon_L3_%02u/%s", group, (uint32_t)walk->cache,
                      walk->file))
        return;
    const int error = read_number_file(path, &ignored);
    if (error != -ENOENT && error != -ENOTDIR)
        socket_add_probe(walk->search,
                         &(struct socket_probe){.read = read_file,
                                                .path = path,
                                                .level = !strcmp(walk->file, "llc_occupancy")},
                         1);
}

void socket_find_resctrl(struct socket_search *search, const struct socket_way *way)
{
    struct walk walk = {.search = search, .file = way->where};
    char *const seen = memset(search->scratch, 0, SOCKET_SCRATCH_SIZE);
    search->scale = 1;
    for (uint32_t cpu = 0; cpu < SOCKET_MOST_CPUS; cpu++) {
        if (!cpu_is_on_socket(search, cpu) ||
            !sysroot_number(&walk.cache, CPU_DIRECTORY "/cpu%u/cache/index3/id", cpu) ||
            walk.cache >= SOCKET_SCRATCH_SIZE || seen[walk.cache])
            continue;
        seen[walk.cache] = true;
        add_group(".", &walk);
        sysroot_each(RESCTRL, add_group, &walk);
    }
}
