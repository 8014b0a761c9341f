/* Source: CPU-wide perf events, summed over a PMU's instances and its CPUs on the socket. */
#include <fcntl.h>
#include <string.h>

#include "backends/events/resolve.h"
#include "backends/sockets/source.h"
#include "base/system/file.h"
#include "base/system/unseen_filters.h"

enum { CHANNEL_STEP = 0x40 };

static const struct socket_trouble needs_privilege = {
    "counting a whole socket needs kernel.perf_event_paranoid=0 or CAP_PERFMON",
    "as root: sysctl kernel.perf_event_paranoid=0"};
static const struct socket_trouble filtered = {
    "perf_event_open is refused, most likely by a seccomp filter",
    "allow perf_event_open in the container's or service's seccomp profile"};
static const struct socket_trouble refused = {"the kernel refuses the event on a PMU that it lists",
                                              "try the event with perf stat -a"};
static const struct socket_trouble uneven = {"only some of the PMU's instances have the event",
                                             "name one instance, such as uncore_imc_0"};
static const struct socket_trouble closed = {"the program closed the counter's file descriptor",
                                             "use perfrt run, which reads the whole run itself"};

static int open_on_cpu(void *context)
{
    const struct socket_probe *probe = context;
    if (!unseen_filters_spare_perf())
        return -EPERM;
    /* These PMUs reject every exclude_* bit. Events are not grouped, so that more of them than
     * there are counters can take turns. */
    const struct perf_event_attr attributes = {.type = probe->code.type,
                                               .size = PERF_ATTR_SIZE_VER1,
                                               .config = probe->code.config,
                                               .config1 = probe->code.config1,
                                               .config2 = probe->code.config2,
                                               .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                              PERF_FORMAT_TOTAL_TIME_RUNNING};
    return (int)sys(perf_event_open, &attributes, -1, probe->cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A caller that was started without a standard stream may yet put one there. */
static int open_in_tool(struct socket_probe *probe)
{
    int fd = open_on_cpu(probe);
    if (fd >= 0 && fd <= STDERR_FILENO) {
        const int low = fd;
        fd = (int)sys(fcntl, low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        file_close(low);
    }
    return probe->descriptor.fd = fd;
}

static const struct socket_trouble *open_event(struct socket_probe *probe)
{
    const int result = probe->owner == READER_IN_APPLICATION
                           ? descriptor_open(&probe->descriptor, open_on_cpu, probe)
                           : open_in_tool(probe);
    if (result >= 0)
        return NULL;
    if (result == -EMFILE || result == -ENFILE)
        return socket_trouble_of(result);
    if (result == -EPERM || result == -ENOSYS)
        return &filtered;
    return result == -EACCES ? &needs_privilege : &refused;
}

static void close_event(struct socket_probe *probe)
{
    if (probe->owner == READER_IN_APPLICATION)
        descriptor_close(&probe->descriptor);
    else
        file_close(probe->descriptor.fd);
}

static const struct socket_trouble *read_event(const struct socket_probe *probe,
                                               struct socket_sample *sample)
{
    if (probe->owner == READER_IN_APPLICATION && !descriptor_is_ours(&probe->descriptor))
        return &closed;
    uint64_t words[3] = {0};
    const long size = sys(read, probe->descriptor.fd, words, sizeof words);
    *sample = (struct socket_sample){words[0], words[1], words[2]};
    return size == sizeof words ? NULL : socket_trouble_of((int)size);
}

/* Without a cpumask, a PMU counts on any CPU. */
static void add_on_chosen_cpus(struct socket_search *search, enum socket_cpus which,
                               struct socket_probe *probe, uint32_t weight)
{
    for (probe->cpu = 0; probe->cpu < SOCKET_MOST_CPUS; probe->cpu++) {
        if (!cpu_is_on_socket(search, probe->cpu) ||
            (which == CPUS_ONE_A_CORE && !cpu_leads_core(probe->cpu)))
            continue;
        socket_add_probe(search, probe, weight);
        if (which == CPUS_ONE)
            return;
    }
}

struct walk {
    struct socket_search *search;
    const struct socket_way *way;
    uint32_t found, lacking;
    bool one_cpu;       /* all of the socket's counters are reached from any of its CPUs */
    uint32_t first_cpu; /* plus 1 */
};

/* From Zen 4 on, Linux 6.10 takes each chiplet for a die, and until their drivers were mended these
 * PMUs show the socket's counters once for each. */
static bool may_repeat_for_chiplets(const char *pmu)
{
    static const char one_fabric[] = "AuthenticAMD-25-1 AuthenticAMD-25-6 AuthenticAMD-25-A "
                                     "AuthenticAMD-26-0- AuthenticAMD-26-1 AuthenticAMD-26-2 "
                                     "AuthenticAMD-26-4";
    if (!strcmp(pmu, "power"))
        return cpu_model_is_among(AMD_MODELS);
    return (!strcmp(pmu, "amd_df") || !strcmp(pmu, "amd_umc")) && cpu_model_is_among(one_fabric);
}

/* From Granite Rapids and Sierra Forest on, a channel has two schedulers. Kernels that still name
 * cas_count_read and cas_count_write there mean only the first, which has event 5. */
static bool omits_second_scheduler(const struct pmu *pmu, const struct encoding *encoding)
{
    const char *const alias = encoding->alias.name;
    return !strncmp(pmu->name, "uncore_imc", strlen("uncore_imc")) &&
           (!strcmp(alias, "cas_count_read") || !strcmp(alias, "cas_count_write")) &&
           (encoding->code.config & 0xff) == 5 &&
           cpu_model_is_among("GenuineIntel-6-AD- GenuineIntel-6-AE- GenuineIntel-6-AF- "
                              "GenuineIntel-6-B6- GenuineIntel-6-DD-");
}

static bool add_on_cpumask(struct walk *walk, const struct pmu *pmu, struct socket_probe *probe,
                           uint32_t weight)
{
    struct socket_search *search = walk->search;
    if (!pmu_read_cpumask(pmu, search->scratch, SOCKET_SCRATCH_SIZE))
        return false;
    for (struct span rest = span_of(search->scratch), range, from; span_next(&rest, ',', &range);) {
        uint64_t cpu, last;
        span_next(&range, '-', &from);
        if (!span_to_number(from, 10, &cpu) || !span_to_number(range.at ? range : from, 10, &last))
            continue;
        for (; cpu <= last && cpu < SOCKET_MOST_CPUS; cpu++) {
            probe->cpu = (uint32_t)cpu;
            if (!cpu_is_on_socket(search, cpu))
                continue;
            if (!walk->first_cpu)
                walk->first_cpu = probe->cpu + 1;
            if (!walk->one_cpu || walk->first_cpu == probe->cpu + 1)
                socket_add_probe(search, probe, weight);
        }
    }
    return true;
}

static bool add_part(struct walk *walk, const struct pmu *pmu, const struct socket_part *part,
                     uint32_t channel)
{
    const struct socket_way *way = walk->way;
    struct encoding encoding;
    struct problem ignored;
    struct span name = span_of(NULL);
    if (event_encode(pmu, &name, span_of(part->terms), &encoding, &ignored) != ENCODED ||
        (way->channels &&
         pmu_set_term(pmu, span_of("event"), way->first_channel + channel * CHANNEL_STEP,
                      &encoding.code) != TERM_SET) ||
        (way->scale == 0 && encoding.alias.scale <= 0))
        return false;
    if (way->scale == 0)
        walk->search->scale = encoding.alias.scale;
    struct socket_probe probe = {.read = read_event,
                                 .open = open_event,
                                 .close = close_event,
                                 .code = encoding.code,
                                 .level = encoding.alias.gauge};
    if (way->cpus != CPUS_OF_PMU) {
        add_on_chosen_cpus(walk->search, way->cpus, &probe, part->weight);
        return true;
    }
    if (!add_on_cpumask(walk, pmu, &probe, part->weight))
        return false;
    if (!omits_second_scheduler(pmu, &encoding))
        return true;
    probe.code.config++;
    return add_on_cpumask(walk, pmu, &probe, part->weight);
}

static void add_instance(const char *name, void *context)
{
    struct walk *walk = context;
    const struct socket_way *way = walk->way;
    struct span rest = span_of(name);
    struct pmu pmu;
    uint64_t number;
    if (!span_skip(&rest, way->where) ||
        (rest.length && !(span_skip(&rest, "_") && span_to_number(rest, 10, &number))))
        return;
    if (!pmu_find(span_of(name), &pmu)) {
        walk->lacking++;
        return;
    }
    for (size_t i = 0; i < COUNT_OF(way->parts) && way->parts[i].terms; i++)
        for (uint32_t channel = 0; channel < way->channels || !channel; channel++)
            ++*(add_part(walk, &pmu, &way->parts[i], channel) ? &walk->found : &walk->lacking);
}

void socket_find_perf(struct socket_search *search, const struct socket_way *way)
{
    struct walk walk = {
        .search = search, .way = way, .one_cpu = may_repeat_for_chiplets(way->where)};
    pmu_each(add_instance, &walk);
    if (walk.found && walk.lacking && !search->trouble)
        search->trouble = &uneven;
}
