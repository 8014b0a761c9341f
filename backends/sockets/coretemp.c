/* Source: how far a package is below its critical temperature, from the coretemp driver. */
#include "backends/sockets/source.h"
#include "base/machine/machine.h"

#define MONITORS "/sys/class/hwmon"

/* The probe's address is the critical temperature. */
static const struct socket_trouble *read_headroom(const struct socket_probe *probe,
                                                  struct socket_sample *sample)
{
    uint64_t temperature = 0;
    const int error = read_number_file(probe->path, &temperature);
    sample->raw = temperature < probe->address ? probe->address - temperature : 0;
    return error ? socket_trouble_of(error) : NULL;
}

struct walk {
    struct socket_search *search;
    uint32_t dies; /* of a socket */
    bool found;    /* where each die has a sensor, one is enough: they must not be summed */
};

/* Despite its words, "Package id" counts the machine's dies from 0. */
static bool is_label_of_socket(const struct walk *walk, struct span label)
{
    const struct socket_search *search = walk->search;
    uint64_t number;
    if (span_skip(&label, "Package id "))
        return span_to_number(label, 10, &number) && number / walk->dies == search->socket;
    return span_skip(&label, "Physical id ") && span_to_number(label, 10, &number) &&
           socket_list_find_package(search->sockets, number) == (int32_t)search->socket;
}

static void add_monitor(const char *entry, void *context)
{
    struct walk *walk = context;
    char text[40], path[SYSROOT_PATH_SIZE];
    struct socket_probe probe = {.read = read_headroom, .path = path, .level = true};
    sysroot_read(text, sizeof text, MONITORS "/%s/temp1_label", entry);
    if (walk->found || !is_label_of_socket(walk, span_of(text)) ||
        !sysroot_number(&probe.address, MONITORS "/%s/temp1_crit", entry) ||
        !sysroot_path(path, MONITORS "/%s/temp1_input", entry))
        return;
    walk->found = true;
    socket_add_probe(walk->search, &probe, 1);
}

void socket_find_coretemp(struct socket_search *search, const struct socket_way *way)
{
    search->scale = way->scale;
    struct walk walk = {.search = search};
    for (uint32_t cpu = 0; cpu < SOCKET_MOST_CPUS; cpu++)
        walk.dies += cpu_is_on_socket(search, cpu) && cpu_leads_die(cpu);
    walk.dies += !walk.dies;
    sysroot_each(MONITORS, add_monitor, &walk);
}
