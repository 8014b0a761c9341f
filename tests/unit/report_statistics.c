/* The interval of a change, against tables and on simulated noise. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "tools/report/reduce/statistics.h"

#define SAMPLE(...)                                                                                \
    ((struct sample){(const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))})

static const struct limit FIVE = {5, false, 1};

Test(report_statistics, quantiles_are_those_of_the_tables)
{
    static const double rows[][3] = {{0.025, 1, 12.706},
                                     {0.025, 4, 2.776},
                                     {0.025, 1000, 1.962},
                                     {0.0005, 2, 31.599},
                                     {0.0005, 30, 3.646}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        cr_expect_float_eq(student_quantile(rows[i][0], rows[i][1]) / rows[i][2], 1, 1e-3);
}

Test(report_statistics, few_equal_zero_and_wild_values)
{
    cr_expect_eq(median((const double[]){9, 1, 4, 2}, 4), 3);
    /* By hand: the variance is 1 on each side, so 2.776 * sqrt(2 / 3) around 1, of the median 1. */
    const struct interval interval = change_interval(SAMPLE(0, 1, 2), SAMPLE(1, 2, 3), 1);
    cr_expect_float_eq(interval.low, -126.7, 0.1);
    cr_expect_float_eq(interval.high, 326.7, 0.1);
    cr_expect(isnan(change_interval(SAMPLE(1), SAMPLE(2), 1).low));
    cr_expect_eq(limit_test(SAMPLE(20, 20), SAMPLE(21, 21, 21), FIVE), WITHIN_LIMIT);
    cr_expect_eq(limit_test(SAMPLE(20), SAMPLE(22, 22), FIVE), BEYOND_LIMIT);
    cr_expect_eq(limit_test(SAMPLE(0, 0), SAMPLE(0, 0), FIVE), WITHIN_LIMIT);
    cr_expect_eq(limit_test(SAMPLE(0, 0, 0), SAMPLE(7, 7, 8), FIVE), BEYOND_LIMIT);
    cr_expect_eq(limit_test(SAMPLE(0, 0, 0), SAMPLE(0, 1, 1), FIVE), UNDECIDED);
    const struct sample quiet = SAMPLE(100, 101, 99, 100, 102);
    cr_expect_eq(limit_test(quiet, SAMPLE(100, 101, 900, 99, 100), FIVE), WITHIN_LIMIT);
    cr_expect_eq(limit_test(SAMPLE(100, 101, 900, 99, 100), SAMPLE(110, 111, 110, 112, 109), FIVE),
                 BEYOND_LIMIT);
    cr_expect_eq(limit_test(quiet, SAMPLE(106), FIVE), UNDECIDED);
    cr_expect_eq(limit_test(quiet, SAMPLE(120), FIVE), BEYOND_LIMIT);
    cr_expect_eq(limit_test(quiet, SAMPLE(80, 81), (struct limit){5, true, 1}), BEYOND_LIMIT);
}

enum shape { NORMAL, LOG_NORMAL, SPIKES, BIMODAL, SHAPES };

struct experiment {
    enum shape shape;
    double spread, slowdown;
    uint32_t runs, regions;
};

static unsigned short seed[3] = {1, 2, 3};

static double draw(struct experiment experiment)
{
    const double normal =
        experiment.spread * sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
    switch (experiment.shape) {
    case LOG_NORMAL:
        return exp(4 * normal);
    case SPIKES:
        return 1 + normal + (erand48(seed) < 0.15 ? -0.3 * log(1 - erand48(seed)) : 0);
    case BIMODAL:
        return 1 + normal + (erand48(seed) < 0.5 ? 0.2 : 0);
    default:
        return 1 + normal;
    }
}

/* `needed` is set if the last region is undecided. */
static enum limit_answer try_once(struct experiment experiment, uint32_t *needed)
{
    enum limit_answer gravest = WITHIN_LIMIT;
    for (uint32_t region = 0; region < experiment.regions; region++) {
        double olds[2 * MOST_RUNS_SUGGESTED], news[2 * MOST_RUNS_SUGGESTED];
        for (uint32_t i = 0; i < experiment.runs; i++) {
            olds[i] = draw(experiment);
            news[i] = draw(experiment) * (1 + (region ? 0 : experiment.slowdown));
        }
        const struct sample old = {olds, experiment.runs}, new = {news, experiment.runs};
        const struct limit limit = {5, false, experiment.regions};
        const enum limit_answer answer = limit_test(old, new, limit);
        if (answer == UNDECIDED && needed)
            *needed = runs_to_decide(old, new, limit);
        if (answer != WITHIN_LIMIT && gravest != BEYOND_LIMIT)
            gravest = answer;
    }
    return gravest;
}

static double share_of(enum limit_answer answer, struct experiment experiment)
{
    const uint32_t trials = experiment.regions > 1 ? 200 : 1000;
    double count = 0;
    for (uint32_t i = 0; i < trials; i++)
        count += try_once(experiment, NULL) == answer;
    return count / trials;
}

Test(report_statistics, false_alarms_and_false_passes_are_rare)
{
    static const uint32_t runs[] = {2, 3, 5, 10, 20};
    for (enum shape shape = 0; shape < SHAPES; shape++)
        for (size_t r = 0; r < COUNT_OF(runs); r++)
            for (uint32_t regions = 1; regions <= 20; regions += 19) {
                const double alarms =
                    share_of(BEYOND_LIMIT, (struct experiment){shape, 0.02, 0, runs[r], regions});
                const double passes =
                    share_of(WITHIN_LIMIT, (struct experiment){shape, 0.02, 0.1, runs[r], regions});
                cr_expect(alarms < 0.05 && passes < 0.05, "shape %d, %u runs, %u regions: %g, %g",
                          shape, runs[r], regions, alarms, passes);
            }
    cr_expect_lt(share_of(BEYOND_LIMIT, (struct experiment){NORMAL, 0.02, 0.05, 5, 1}), 0.05);
}

Test(report_statistics, quiet_runs_decide)
{
    cr_expect_gt(share_of(WITHIN_LIMIT, (struct experiment){NORMAL, 0.01, 0, 5, 1}), 0.95);
    cr_expect_gt(share_of(BEYOND_LIMIT, (struct experiment){NORMAL, 0.01, 0.1, 5, 1}), 0.95);
    cr_expect_gt(share_of(BEYOND_LIMIT, (struct experiment){NORMAL, 0.01, 0.1, 5, 20}), 0.9);
    cr_expect_gt(share_of(WITHIN_LIMIT, (struct experiment){NORMAL, 0.005, 0, 3, 1}), 0.95);
    cr_expect_gt(share_of(BEYOND_LIMIT, (struct experiment){NORMAL, 0.005, 0.1, 3, 1}), 0.95);
}

Test(report_statistics, the_suggested_runs_mostly_decide_and_a_third_of_them_mostly_do_not)
{
    for (int slower = 0; slower <= 1; slower++) {
        double asked = 0, enough = 0, third = 0;
        while (asked < 300) {
            struct experiment experiment = {NORMAL, 0.05, 0.1 * slower, 5, 1};
            uint32_t needed = 0;
            if (try_once(experiment, &needed) != UNDECIDED || !needed)
                continue;
            asked++;
            experiment.runs = needed;
            enough += try_once(experiment, NULL) != UNDECIDED;
            experiment.runs = needed < 6 ? 2 : needed / 3;
            third += try_once(experiment, NULL) != UNDECIDED;
        }
        cr_expect_gt(enough / asked, 0.65);
        cr_expect_lt(third / asked, 0.5);
    }
}
