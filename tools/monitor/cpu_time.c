/* How long CPUs were busy, from /proc/stat, which needs no permission. */
#include <stdio.h>
#include <unistd.h>

#include "tools/monitor/sources.h"

static const struct excuse not_listed = {"/proc/stat does not list the CPU",
                                         "choose a CPU that is online, and mount /proc"};

/* "cpuN user nice system idle iowait irq softirq ..."; a guest's time is within the first two. */
static bool parse_line(const char *line, uint64_t *cpu, uint64_t *busy_ticks)
{
    enum { IDLE = 3, IOWAIT = 4, FIELDS = 7 };
    struct span rest = span_of(line);
    if (!span_skip(&rest, "cpu") || !span_next_number(&rest, ' ', 10, cpu))
        return false;
    *busy_ticks = 0;
    for (uint32_t field = 0; field < FIELDS; field++) {
        uint64_t ticks;
        if (!span_next_number(&rest, ' ', 10, &ticks))
            return false;
        *busy_ticks += field == IDLE || field == IOWAIT ? 0 : ticks;
    }
    return true;
}

void cpu_time_read(const struct places *places, struct tally tallies[], size_t stride)
{
    for (size_t i = 0; i < places->cpu_count; i++)
        tallies[i * stride] = (struct tally){.absence = not_listed};
    FILE *const file = fopen("/proc/stat", "rce");
    if (!file)
        return;
    const double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    char line[512];
    for (size_t i = 0; i < places->cpu_count && fgets(line, sizeof line, file);) {
        uint64_t cpu, ticks;
        if (!parse_line(line, &cpu, &ticks))
            continue;
        while (i < places->cpu_count && places->cpus[i].number < cpu)
            i++;
        if (i < places->cpu_count && places->cpus[i].number == cpu)
            tallies[i++ * stride] =
                (struct tally){.kind = TALLY_SAMPLED, .count = ticks, .scale = tick_ns};
    }
    fclose(file);
}
