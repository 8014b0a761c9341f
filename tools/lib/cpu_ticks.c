#include "tools/lib/cpu_ticks.h"

#include "base/text/text.h"

FILE *cpu_ticks_open(void)
{
    return fopen("/proc/stat", "rce");
}

/* "cpuN user nice system idle iowait irq softirq steal ...", where a guest's time is within the
 * first two. The sum has a second blank in place of N. */
static bool parse_line(struct span rest, struct cpu_ticks *ticks)
{
    enum { IDLE = 3, IO_WAIT, STEAL = 7 };
    uint64_t number = 0;
    *ticks = (struct cpu_ticks){.cpu = CPU_TICKS_OF_ALL};
    if (!span_skip(&rest, "cpu  ")) {
        if (!span_skip(&rest, "cpu") || !span_next_number(&rest, ' ', 10, &number))
            return false;
        ticks->cpu = (int64_t)number;
    }
    for (uint32_t field = 0; field < STEAL; field++) {
        if (!span_next_number(&rest, ' ', 10, &number))
            return false;
        ticks->busy += field == IDLE || field == IO_WAIT ? 0 : number;
    }
    ticks->stolen = span_next_number(&rest, ' ', 10, &number) ? number : 0;
    return true;
}

bool cpu_ticks_next(FILE *file, struct cpu_ticks *ticks)
{
    char line[512];
    while (fgets(line, sizeof line, file))
        if (parse_line(span_trim(span_of(line)), ticks))
            return true;
    return false;
}
