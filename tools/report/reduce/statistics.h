/* What repeated measurements of one figure say. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* NAN if there are no values, or one is NAN. Leaves them in their order. */
double median(const double values[], uint32_t count);

/* One figure in each of some runs. */
struct sample {
    const double *values;
    uint32_t count;
};

/* In percent of the old figure, and so infinite from 0. */
struct interval {
    double low, high;
};

#define INTERVAL_METHOD "Yuen-Welch t-test"
enum { CONFIDENCE_PERCENT = 95, MOST_RUNS_SUGGESTED = 1000 };

/* Between the medians, in percent. */
double sample_change(struct sample old, struct sample new);

/* A confidence interval of that change; perfrt-diff(1) has the method. It holds for so many
 * `comparisons` at once. NAN if a value is, or each side has only one. */
struct interval change_interval(struct sample old, struct sample new, uint32_t comparisons);

enum limit_answer { WITHIN_LIMIT, BEYOND_LIMIT, UNDECIDED };

struct limit {
    double percent;
    bool of_fall;         /* and else of a rise */
    uint32_t comparisons; /* of which any one beyond the limit raises the alarm */
};

bool limit_is_exceeded(double change, struct limit limit);

/* One value a side is taken as exact. */
enum limit_answer limit_test(struct sample old, struct sample new, struct limit limit);

/* About how many runs a side would decide, and always more than the smaller side has; 0 if
 * MOST_RUNS_SUGGESTED would not. Some side must have several. */
uint32_t runs_to_decide(struct sample old, struct sample new, struct limit limit);

/* What Student's t exceeds with that chance, which is below a half. */
double student_quantile(double chance, double degrees);
