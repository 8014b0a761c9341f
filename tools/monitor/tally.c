#include "tools/monitor/sources.h"

#include "base/records/multiplexing.h"

static const struct excuse never_ran = {"it had no turn on the hardware's counters",
                                        "count fewer events, or for longer"};
static const struct excuse took_turns = {
    "it took turns on the hardware's counters, and is scaled up", "count fewer events"};
static const struct excuse sampled = {"the kernel tells a CPU's busy time in steps of 10 ms",
                                      "for short intervals, count cycles"};
static const struct excuse stepped_back = {"the kernel's count stepped back", "read it again"};

struct value value_between(const struct tally *from, const struct tally *to)
{
    if (to->absence.reason)
        return value_unavailable(to->absence);
    if (to->kind == TALLY_LEVEL)
        return value_of((double)to->count * to->scale);
    if (from->absence.reason)
        return value_unavailable(from->absence);
    if (to->count < from->count)
        return value_unavailable(stepped_back);

    struct value value = value_of((double)(to->count - from->count) * to->scale);
    const double coverage = multiplexed_coverage((double)(to->running_ns - from->running_ns),
                                                 (double)(to->enabled_ns - from->enabled_ns));
    const bool lost = to->losses != from->losses;
    if (value.number == 0 && (lost || coverage == 0))
        return value_unavailable(lost ? to->loss : never_ran);
    if (coverage < 1) {
        value = value_covering(
            value.number / (to->kind == TALLY_RAW && coverage > 0 ? coverage : 1), coverage);
        value.excuse = took_turns;
    }
    if (to->kind == TALLY_SAMPLED)
        value_limit(&value, (struct value){.estimated = true, .coverage = 1, .excuse = sampled});
    if (lost)
        value_limit(&value, (struct value){.partial = true, .excuse = to->loss});
    return value;
}
