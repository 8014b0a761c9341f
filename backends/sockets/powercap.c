/* Source: RAPL energy in /sys/class/powercap. A zone's number means nothing: its name tells the
 * socket, and a subzone belongs to its parent's. */
#include <string.h>

#include "backends/sockets/source.h"
#include "base/machine/machine.h"

#define ZONES "/sys/class/powercap"

static const struct socket_trouble root_only = {
    "only root may read the energy counters in " ZONES,
    "as root: chmod a+r " ZONES "/intel-rapl:*/energy_uj, or sysctl kernel.perf_event_paranoid=0"};

static const struct socket_trouble one_core = {
    "on AMD, powercap's core zone holds the energy of only one of the socket's cores",
    "use energy-pkg, which includes all cores, or the power_core PMU of Linux 6.14"};

static const struct socket_trouble *read_zone(const struct socket_probe *probe,
                                              struct socket_sample *sample)
{
    const int error = read_number_file(probe->path, &sample->raw);
    if (!error)
        return NULL;
    return error == -EACCES || error == -EPERM ? &root_only : socket_trouble_of(error);
}

/* The name is package-N, or package-N-die-M where each die has a zone. */
static int32_t socket_of_zone(const struct socket_search *search, struct span zone)
{
    char name[40];
    sysroot_read(name, sizeof name, ZONES "/intel-rapl:%.*s/name", SPAN_ARGS(zone));
    struct span rest = span_of(name);
    uint64_t package;
    return span_skip(&rest, "package-") && span_next_number(&rest, '-', 10, &package)
               ? socket_list_find_package(search->sockets, package)
               : -1;
}

struct walk {
    struct socket_search *search;
    const char *wanted;
    bool is_amd, found;
};

/* The intel-rapl-mmio zones repeat the same energy. */
static void add_zone(const char *entry, void *context)
{
    struct walk *walk = context;
    struct span subzone = span_of(entry), zone;
    char name[40], path[SYSROOT_PATH_SIZE];
    if (!span_skip(&subzone, "intel-rapl:") || !span_next(&subzone, ':', &zone) ||
        socket_of_zone(walk->search, zone) != (int32_t)walk->search->socket ||
        !sysroot_read(name, sizeof name, ZONES "/%s/name", entry) ||
        strcmp(subzone.at ? name : "package", walk->wanted) != 0)
        return;
    if (!strcmp(walk->wanted, "core") && walk->is_amd) {
        walk->search->trouble = &one_core;
        return;
    }
    /* AMD's counter covers the package, also where Linux 6.10 gives each chiplet a zone. */
    if (walk->is_amd && walk->found)
        return;
    walk->found = true;
    struct socket_probe probe = {
        .read = read_zone, .path = path, .most_per_second = SOCKET_MOST_WATTS * 1e6};
    /* Without a range, a wrap is a step back. */
    sysroot_number(&probe.modulus, ZONES "/%s/max_energy_range_uj", entry);
    if (sysroot_path(path, ZONES "/%s/energy_uj", entry))
        socket_add_probe(walk->search, &probe, 1);
}

void socket_find_powercap(struct socket_search *search, const struct socket_way *way)
{
    search->scale = 1e-6;
    sysroot_each(ZONES, add_zone,
                 &(struct walk){.search = search,
                                .wanted = way->where,
                                .is_amd = cpu_model_is_among(AMD_MODELS)});
}
