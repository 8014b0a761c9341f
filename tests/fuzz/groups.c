/* Group files, and the values of their metrics. */
#include <math.h>

#include "groups/formula.h"
#include "tests/fuzz/support/target.h"

static void run(struct span input)
{
    static struct group group;
    struct problem problem = {0};
    if (!group_parse(&group, "FILE", input, &problem)) {
        REQUIRE(problem.text[0]);
        return;
    }
    REQUIRE(group.counter_count <= GROUP_MAX_COUNTERS && group.metric_count <= GROUP_MAX_METRICS);
    struct formula_inputs inputs = {.time = 2, .inverse_clock = 1e-9, .sockets = 2};
    for (uint32_t i = 0; i < group.counter_count; i++) {
        REQUIRE(group.counters[i].variable.length && group.counters[i].event.length);
        inputs.counts[i] = i ? (double)i : NAN;
    }
    for (uint32_t i = 0; i < group.metric_count; i++) {
        const struct group_metric *const metric = &group.metrics[i];
        REQUIRE(metric->formula.length &&
                !counter_bits_next(&metric->inputs, &(uint32_t){group.counter_count}));
        /* A metric of what was not measured has no value. */
        const double value = formula_evaluate(&group, metric->formula, &inputs);
        REQUIRE(counter_bits_have(&metric->inputs, 0) ? isnan(value) : !isinf(value));
    }
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS(
        "\xef\xbb\xbfshort A\r\nREQUIRE_NOHT\r\n# b\r\nEVENTSET\r\nPMC0:EDGE=1 r1\r\n"
        "B cpu/event=1, umask=2/\r\nMETRICS\r\nA 2 [1/s] max(PMC0:EDGE=1, B) / time\r\n",
        "EVENTSET\nMBOX0C0 MEMORY_READS\nMBOX1C0 MEMORY_READS\nTMA0 RETIRING\nS TOPDOWN_SLOTS\n"
        "METRICS\nA [B] (all) (MBOX0C0+MBOX1C0)*64\n[%] TMA0*100\n"),
    .seed_files = "groups/data/generic/*.txt",
    .run = run,
};
