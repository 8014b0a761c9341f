#include "tools/report/reduce/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"

static int smallest_first(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

double median(const double values[], uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (isnan(values[i]))
            return NAN;
    if (!count)
        return NAN;
    double *sorted = new_array(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = values[i];
    qsort(sorted, count, sizeof *sorted, smallest_first);
    const double middle = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    release(sorted);
    return middle;
}

static const double RISK = 1 - CONFIDENCE_PERCENT / 100.0;
enum { RUNS_FOR_EACH_TRIMMED = 5 };

/* The chance that Student's t exceeds `t`: half an incomplete beta function, by its power series
 * (DLMF 8.17.8) from the nearer end. */
static double student_tail(double t, double degrees)
{
    const bool mirrored = t * t < degrees && t < 5;
    const double a = mirrored ? 0.5 : degrees / 2, b = mirrored ? degrees / 2 : 0.5;
    const double x = (mirrored ? t * t : degrees) / (degrees + t * t);
    double sum = 0, term = 1;
    for (uint32_t n = 0; term > 1e-14 * sum; n++) {
        sum += term;
        term *= x * (a + b + n) / (a + 1 + n);
    }
    const double beta =
        sum / a * exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b));
    return (mirrored ? 1 - beta : beta) / 2;
}

double student_quantile(double chance, double degrees)
{
    double low = 1e-3, high = 1e9;
    while (high > 1.0001 * low) {
        const double middle = sqrt(low * high);
        *(student_tail(middle, degrees) > chance ? &low : &high) = middle;
    }
    return high;
}

/* That at most `most` of `count` tosses of a coin are heads. */
static double coin_chance(uint32_t count, uint32_t most)
{
    double sum = 0;
    for (uint32_t k = 0; k <= most; k++)
        sum += exp(lgamma(count + 1) - lgamma(k + 1) - lgamma(count - k + 1) - count * M_LN2);
    return sum;
}

/* How many runs each side leaves out at either end. */
struct trimming {
    uint32_t old, new;
    bool too_few; /* even with none left out */
};

/* Where runs are either fast or slow, chance may leave one side only fast ones and the other only
 * slow ones, and then no spread shows the noise. That must be rarer than `risk`. */
static struct trimming trimming_for(uint32_t old, uint32_t new, double risk)
{
    struct trimming trimming = {0};
    if (old > 1 && new > 1)
        trimming =
            (struct trimming){old / RUNS_FOR_EACH_TRIMMED, new / RUNS_FOR_EACH_TRIMMED, false};
    while (!trimming.too_few &&
           coin_chance(old, trimming.old) * coin_chance(new, trimming.new) > risk) {
        trimming.too_few = !trimming.old && !trimming.new;
        trimming.old -= trimming.old > 0;
        trimming.new -= trimming.new > 0;
    }
    return trimming;
}

struct summary {
    double mean;     /* trimmed */
    double variance; /* of one run, so that the mean's is this over `runs` */
    double runs, degrees;
};

static struct summary summarise(struct sample sample, uint32_t trimmed, bool logarithmic)
{
    const uint32_t count = sample.count, kept = count - 2 * trimmed;
    SCOPED double *sorted = new_array(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = logarithmic ? log(sample.values[i]) : sample.values[i];
    qsort(sorted, count, sizeof *sorted, smallest_first);
    /* From the least, so that equal values have no variance at all. */
    const double least = sorted[trimmed], most = sorted[count - 1 - trimmed];
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = fmin(fmax(sorted[i], least), most) - least;
        sum += sorted[i];
    }
    for (uint32_t i = 0; i < count; i++)
        squares += pow(sorted[i] - sum / count, 2);
    return (struct summary){least + (sum - trimmed * (most - least)) / kept,
                            kept > 1 ? squares * count / kept / (kept - 1) : 0, count, kept - 1};
}

/* Noise scales with a figure, so logarithms are compared wherever there are any. */
struct estimate {
    struct summary old, new;
    bool logarithmic, too_few;
    double base; /* the size of the old median */
};

static bool is_positive(struct sample sample)
{
    for (uint32_t i = 0; i < sample.count; i++)
        if (sample.values[i] <= 0)
            return false;
    return true;
}

static struct estimate estimate_of(struct sample old, struct sample new, double risk)
{
    const bool logarithmic = is_positive(old) && is_positive(new);
    const struct trimming trimming = trimming_for(old.count, new.count, risk);
    return (struct estimate){summarise(old, trimming.old, logarithmic),
                             summarise(new, trimming.new, logarithmic), logarithmic,
                             trimming.too_few, fabs(median(old.values, old.count))};
}

static double standard_error(const struct estimate *estimate, double *degrees)
{
    const bool old_has_more = estimate->old.runs > estimate->new.runs;
    const struct summary *more = old_has_more ? &estimate->old : &estimate->new;
    const struct summary *fewer = old_has_more ? &estimate->new : &estimate->old;
    /* Few runs may agree by luck, and one always does. */
    if (fewer->runs < more->runs && fewer->variance <= more->variance) {
        *degrees = more->degrees;
        return sqrt(more->variance / more->runs + more->variance / fewer->runs);
    }
    const double a = more->variance / more->runs, b = fewer->variance / fewer->runs;
    *degrees =
        estimate->too_few || a + b == 0
            ? fmin(more->degrees, fewer->degrees)
            : 1 / (pow(a / (a + b), 2) / more->degrees + pow(b / (a + b), 2) / fewer->degrees);
    return sqrt(a + b);
}

static double percent_of(double difference, double base)
{
    return difference == 0 ? 0 : 100 * difference / base;
}

static double in_percent(const struct estimate *estimate, double difference)
{
    return estimate->logarithmic ? 100 * expm1(difference) : percent_of(difference, estimate->base);
}

double sample_change(struct sample old, struct sample new)
{
    const double before = median(old.values, old.count);
    return percent_of(median(new.values, new.count) - before, fabs(before));
}

struct interval change_interval(struct sample old, struct sample new, uint32_t comparisons)
{
    const double change = sample_change(old, new), risk = RISK / comparisons;
    if (isnan(change) || old.count + new.count < 3)
        return (struct interval){NAN, NAN};
    const struct estimate estimate = estimate_of(old, new, risk);
    double degrees;
    const double error = standard_error(&estimate, &degrees);
    if (!(error > 0))
        return (struct interval){change, change};
    const double margin = error * student_quantile(risk / 2, degrees);
    const double difference = estimate.new.mean - estimate.old.mean;
    return (struct interval){fmin(change, in_percent(&estimate, difference - margin)),
                             fmax(change, in_percent(&estimate, difference + margin))};
}

bool limit_is_exceeded(double change, struct limit limit)
{
    /* So that a change of exactly the limit passes, however it was rounded. */
    static const double ROUNDING = 1e-9;
    return (limit.of_fall ? -change : change) > limit.percent + ROUNDING;
}

/* A pass needs every comparison to pass, so only the alarm must allow for their number. */
enum limit_answer limit_test(struct sample old, struct sample new, struct limit limit)
{
    const bool beyond = limit_is_exceeded(sample_change(old, new), limit);
    const struct interval interval = change_interval(old, new, beyond ? limit.comparisons : 1);
    if (limit_is_exceeded(interval.low, limit) != limit_is_exceeded(interval.high, limit))
        return UNDECIDED;
    return beyond ? BEYOND_LIMIT : WITHIN_LIMIT;
}

static uint32_t runs_for_distance(struct estimate estimate, double distance, double risk)
{
    /* So many standard errors to spare decide four times in five. */
    static const double SPARE = 0.84;
    if (estimate.old.runs == 1 || estimate.new.runs == 1)
        estimate.old.variance = estimate.new.variance =
            estimate.old.variance + estimate.new.variance;
    for (uint32_t runs = 3; runs <= MOST_RUNS_SUGGESTED; runs += 1 + runs / 10) {
        const struct trimming trimming = trimming_for(runs, runs, risk);
        estimate.too_few = trimming.too_few;
        estimate.old.runs = estimate.new.runs = runs;
        estimate.old.degrees = estimate.new.degrees = runs - 2 * trimming.old - 1;
        double degrees;
        const double error = standard_error(&estimate, &degrees);
        if (error * (student_quantile(risk / 2, degrees) + SPARE) <= distance)
            return runs;
    }
    return 0;
}

uint32_t runs_to_decide(struct sample old, struct sample new, struct limit limit)
{
    const double risk =
        RISK / (limit_is_exceeded(sample_change(old, new), limit) ? limit.comparisons : 1);
    const struct estimate estimate = estimate_of(old, new, RISK);
    const double share = (limit.of_fall ? -limit.percent : limit.percent) / 100;
    const double border = estimate.logarithmic ? log1p(fmax(share, -1)) : share * estimate.base;
    const double distance = fabs(estimate.new.mean - estimate.old.mean - border);
    const uint32_t has = old.count < new.count ? old.count : new.count;
    /* Noise is what brings most undecided changes near the limit, until the runs are enough to
     * show that one really is. */
    uint32_t runs = runs_for_distance(estimate, fmax(distance, 0.75 * fabs(border)), risk);
    if (runs && runs <= has)
        runs = runs_for_distance(estimate, distance, risk);
    return runs && runs < has + 2 ? has + 2 : runs;
}
