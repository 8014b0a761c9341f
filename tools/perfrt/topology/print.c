/* The topology as JSON, and for a terminal: a row for each run of cores that share all domains. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/lib/json.h"
#include "tools/lib/quantity.h"
#include "tools/perfrt/topology/topology.h"

enum { WIDTH = 80, LABEL_WIDTH = 9, CELL_WIDTH = 7 };

static struct quantity size_text(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    struct quantity size = {"unknown size"};
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    if (bytes)
        snprintf(size.text, sizeof size.text, "%.*g %s", value < 999 ? 3 : 4, value, units[unit]);
    return size;
}

static const char *plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

/* Ends the line with `text`, broken after commas; the cursor is at `column`. */
static void print_wrapped(const char *text, int column)
{
    for (int at = column; *text;) {
        const int length = (int)strcspn(text, ",") + (strchr(text, ',') != NULL);
        if (at > column && at + length > WIDTH) {
            at = printf("\n%*s", column, "") - 1;
            if (*text == ' ') {
                text++;
                continue;
            }
        }
        at += printf("%.*s", length, text);
        text += length;
    }
    putchar('\n');
}

static char line[CPUSET_MAX_CPUS * sizeof "8191"];

static void print_labelled(const char *label)
{
    print_wrapped(line, printf("%-*s", LABEL_WIDTH, label));
    line[0] = '\0';
}

static void print_summary(const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    const uint32_t sockets = topology->domain_count[DOMAIN_SOCKET];
    printf("%-*s%u socket%s, %u NUMA node%s, %u core%s, %u CPU%s%s\n", LABEL_WIDTH, "Machine",
           sockets, plural(sockets), topology->memory_count, plural(topology->memory_count),
           topology->core_count, plural(topology->core_count), topology->cpu_count,
           plural(topology->cpu_count), topology->described ? " (described, not this one)" : "");

    for (uint32_t i = 0; i < topology->cache_count; i++)
        text_append(line, sizeof line, "%sL%u %u x %s", i ? ", " : "", topology->caches[i].level,
                    topology->caches[i].count, size_text(topology->caches[i].bytes).text);
    if (topology->cache_count)
        print_labelled("Caches");

    for (uint32_t i = 0; i < topology->memory_count; i++) {
        const struct topology_memory *memory = &topology->memories[i];
        text_append(line, sizeof line, "%snode %u (%s) %s", i ? ", " : "", memory->number,
                    memory->domain == NO_DOMAIN
                        ? "memory only"
                        : domain_name((struct domain){DOMAIN_NUMA, memory->domain}).text,
                    size_text(memory->bytes).text);
    }
    print_labelled("Memory");

    struct cpuset allowed;
    const uint32_t count = domain_cpus(machine, WHOLE_NODE, &allowed);
    cpuset_format(&allowed, line, sizeof line);
    text_append(line, sizeof line, count == topology->cpu_count ? " (all)" : " (%u of %u)", count,
                topology->cpu_count);
    print_labelled("Allowed");
}

/* hwloc only orders the kinds, so their clocks show how far apart they are. */
static int print_kind(const struct topology_cpu *cpu)
{
    const int width = cpu->core_rank ? printf("%-*u", CELL_WIDTH, cpu->core_rank)
                                     : printf("%-*s", CELL_WIDTH, "-");
    return width + (cpu->most_mhz ? printf("%-*.2f", CELL_WIDTH, cpu->most_mhz / 1e3)
                                  : printf("%-*s", CELL_WIDTH, "-"));
}

static bool in_one_row(const struct topology_cpu *a, const struct topology_cpu *b)
{
    return !memcmp(a->domain, b->domain, sizeof a->domain) && a->core_kind == b->core_kind;
}

static const struct {
    enum domain_kind kind;
    const char *title;
} columns[] = {
    {DOMAIN_SOCKET, "Socket"}, {DOMAIN_DIE, "Die"}, {DOMAIN_NUMA, "NUMA"}, {DOMAIN_CACHE, "Cache"}};

/* A domain is named in its first row only. */
static void print_row(const struct machine *machine, const struct topology_cpu *first,
                      const struct topology_cpu *end)
{
    const struct topology *topology = machine->topology;
    int column = 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const struct domain domain = {columns[i].kind, first->domain[columns[i].kind]};
        const bool goes_on =
            first > topology->cpus && first[-1].domain[domain.kind] == domain.index;
        column += printf("%-*s", CELL_WIDTH,
                         domain.index == NO_DOMAIN ? "-"
                         : goes_on                 ? "|"
                                                   : domain_name(domain).text);
    }
    if (topology->core_kinds > 1)
        column += print_kind(first);
    column += printf("%5d  ", end[-1].core - first->core + 1);

    struct cpuset cpus = {0};
    uint32_t allowed = 0;
    for (const struct topology_cpu *cpu = first; cpu < end; cpu++) {
        cpuset_add(&cpus, cpu->number);
        allowed += cpuset_has(&machine->allowed, cpu->number);
    }
    cpuset_format(&cpus, line, sizeof line);
    if (allowed < end - first)
        text_append(line, sizeof line, " (%u allowed)", allowed);
    print_wrapped(line, column);
}

void topology_print_picture(const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    print_summary(machine);
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf("%-*s", CELL_WIDTH, columns[i].title);
    printf("%sCores  CPUs\n", topology->core_kinds > 1 ? "Rank   GHz    " : "");

    const struct topology_cpu *const last = topology->cpus + topology->cpu_count;
    for (const struct topology_cpu *first = topology->cpus, *end; first < last; first = end) {
        for (end = first; end < last && in_one_row(first, end);)
            end++;
        print_row(machine, first, end);
    }
    topology_print_devices(topology);
}

static void put_domain_index(struct json *json, const char *key, uint32_t index)
{
    json_put_number(json, key, index == NO_DOMAIN ? NAN : (double)index);
}

/* hwloc gives 0 for a size that it does not know. */
static void put_size(struct json *json, uint64_t bytes)
{
    json_put_number(json, "bytes", bytes ? (double)bytes : NAN);
}

static void put_cpu(struct json *json, const struct machine *machine,
                    const struct topology_cpu *cpu)
{
    json_put_integer(json, "cpu", cpu->number);
    json_put_integer(json, "core", cpu->core);
    put_domain_index(json, "socket", cpu->domain[DOMAIN_SOCKET]);
    put_domain_index(json, "die", cpu->domain[DOMAIN_DIE]);
    put_domain_index(json, "cache", cpu->domain[DOMAIN_CACHE]);
    put_domain_index(json, "numa", cpu->domain[DOMAIN_NUMA]);
    json_put_integer(json, "kind", cpu->core_kind);
    if (cpu->core_rank)
        json_put_integer(json, "kind_rank", cpu->core_rank);
    else
        json_put_null(json, "kind_rank");
    json_put_flag(json, "allowed", cpuset_has(&machine->allowed, cpu->number));
}

static void put_domains(struct json *json, const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    for (struct domain domain = {0}; domain.kind <= DOMAIN_GPU; domain.kind++)
        for (domain.index = 0; domain.index < domain_count(topology, domain.kind); domain.index++)
            IN_ARRAY(json, domain_name(domain).text)
                for (uint32_t i = 0; i < topology->cpu_count; i++)
                    if (domain_has(machine, domain, &topology->cpus[i]))
                        json_put_integer(json, NULL, topology->cpus[i].number);
}

void topology_print_json(const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    struct json *json = &(struct json){.out = stdout};
    IN_OBJECT(json, NULL) {
        json_put_integer(json, "schema", 1);
        json_put_flag(json, "this_machine", !topology->described);
        json_put_integer(json, "sockets", topology->domain_count[DOMAIN_SOCKET]);
        json_put_integer(json, "cores", topology->core_count);
        json_put_integer(json, "core_kinds", topology->core_kinds);
        IN_LINES(json, "cpus")
            for (uint32_t i = 0; i < topology->cpu_count; i++)
                IN_OBJECT(json, NULL)
                    put_cpu(json, machine, &topology->cpus[i]);
        IN_OBJECT(json, "domains")
            put_domains(json, machine);
        IN_LINES(json, "numa_nodes")
            for (uint32_t i = 0; i < topology->memory_count; i++)
                IN_OBJECT(json, NULL) {
                    json_put_integer(json, "node", topology->memories[i].number);
                    put_domain_index(json, "numa", topology->memories[i].domain);
                    put_size(json, topology->memories[i].bytes);
                }
        topology_put_devices(json, topology);
        IN_LINES(json, "caches")
            for (uint32_t i = 0; i < topology->cache_count; i++)
                IN_OBJECT(json, NULL) {
                    json_put_integer(json, "level", topology->caches[i].level);
                    json_put_integer(json, "count", topology->caches[i].count);
                    put_size(json, topology->caches[i].bytes);
                }
    }
}
