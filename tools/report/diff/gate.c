/* Whether the new runs are worse by more than the limit, or that the runs cannot tell. */
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/diff/diff.h"

enum { RUNS_TO_BEGIN_WITH = 5, NAMED_PROGRAMS = 4 };

static const double SAME_WORK = 0.005; /* of the instructions */
static const char *const SIDE_NAMES[SIDES] = {"old", "new"};

static char *subject_of(const struct diff *diff, const struct diff_row *row)
{
    if (row == &diff->chosen)
        return new_string("the run's %s",
                          row->measure.kind == MEASURE_TIME ? "wall time" : row->measure.name);
    return new_string("%s of '%s'", row->measure.name, diff_row_path(diff, row));
}

/* A new string that says why the runs cannot be judged, or null. */
static char *find_trouble(const struct diff *diff, const struct diff_row rows[], uint32_t count)
{
    for (int side = 0; side < SIDES; side++) {
        if (diff->series[side].flaw)
            return new_string("the %s run %s", SIDE_NAMES[side], diff->series[side].flaw);
        for (uint32_t i = 0; i < count; i++) {
            if (!isnan(rows[i].values[side].number))
                continue;
            if (&rows[i] != &diff->chosen && !rows[i].paths[side])
                return new_string("the region '%s' is only in the %s run, so there is nothing to "
                                  "compare it with; choose a --region that both have",
                                  diff_row_path(diff, &rows[i]), SIDE_NAMES[!side]);
            const struct figure *figure = rows[i].figures[side];
            const char *cause = figure ? figure->why_unknown : NULL;
            return new_string(
                "%s was not measured in %s %s run%s%s; choose another --metric or --region%s",
                subject_of(diff, &rows[i]), diff->series[side].runs > 1 ? "every" : "the",
                SIDE_NAMES[side], cause ? ": " : "", cause ? cause : "",
                cause ? "" : ", or see `perfrt report` for the cause");
        }
    }
    const char *shared = diff_shared_run(diff);
    if (shared)
        return new_string("OLD and NEW are the same run, %s; choose another with --old-run",
                          shared);
    for (int side = NEW; side >= OLD; side--) {
        SCOPED_STRING mishap = outcomes_worse(&diff->series[side].outcomes,
                                              &diff->series[!side].outcomes, diff->question.region);
        if (mishap)
            return new_string(
                "in the %s run %s, unlike in the %s, so the figures are not of the same "
                "work; mend that and repeat the run",
                SIDE_NAMES[side], mishap, SIDE_NAMES[!side]);
    }
    /* A job that had entered a region would have counted as work. */
    for (int side = NEW; side >= OLD && !diff->question.region; side--) {
        SCOPED_STRING jobs = keyset_joined(&diff->series[side].outcomes.jobs, NAMED_PROGRAMS);
        if (*jobs)
            return new_string("the %s run left %s running after its command, so its figures are of "
                              "a part; make the command wait for it or end it, or start a daemon "
                              "with setsid",
                              SIDE_NAMES[side], jobs);
    }
    return NULL;
}

struct ruling {
    enum limit_answer answer;
    uint32_t runs;           /* that would decide; UINT32_MAX if too many */
    bool disturbed;          /* more runs like these would not */
    bool by_turns, by_clock; /* nor would any: the records allow two readings */
};

/* The answer must be the same with and without the time that other programs took. A lone run cannot
 * show how much of that delayed it, so then it is also taken off one side only. */
static struct ruling rule_on(const struct diff_row *row, struct limit limit)
{
    static const bool calm[][SIDES] = {{false, false}, {true, true}, {true, false}, {false, true}};
    const uint32_t olds = row->figures[OLD]->count, news = row->figures[NEW]->count;
    struct ruling ruling = {0};
    bool was_beyond = false;
    for (uint32_t i = 0; i < (olds == 1 || news == 1 ? COUNT_OF(calm) : 2); i++) {
        const struct sample old = figure_sample(row->figures[OLD], calm[i][OLD]);
        const struct sample new = figure_sample(row->figures[NEW], calm[i][NEW]);
        const enum limit_answer answer = limit_test(old, new, limit);
        const double change = sample_change(old, new);
        const bool beyond = limit_is_exceeded(change, limit);
        if (i == 0) {
            ruling.answer = answer;
            was_beyond = beyond;
        } else if (beyond != was_beyond && (!ruling.runs || answer != UNDECIDED)) {
            ruling.disturbed = true;
        }
        if (answer != ruling.answer)
            ruling.answer = UNDECIDED;
        if (answer == UNDECIDED) {
            const uint32_t needed = runs_to_decide(old, new, limit);
            const uint32_t runs = needed ? needed : UINT32_MAX;
            ruling.runs = runs > ruling.runs ? runs : ruling.runs;
        }
    }
    return ruling;
}

static bool would_reverse(const double values[SIDES], struct ruling ruling, struct limit limit)
{
    const double change =
        sample_change((struct sample){&values[OLD], 1}, (struct sample){&values[NEW], 1});
    return ruling.answer != UNDECIDED && !isnan(change) &&
           limit_is_exceeded(change, limit) != (ruling.answer == BEYOND_LIMIT);
}

static double growth_of(const struct diff *diff, const char *event)
{
    for (const struct diff_row *row = diff->totals; row < diff->totals + diff->total_count; row++)
        if (row->measure.kind == MEASURE_EVENT && strcmp(row->measure.name, event) == 0)
            return 1 + row->change / 100;
    return NAN;
}

/* The new clock rate over the old, if both sides ran the same instructions; else NAN. */
static double clock_ratio(const struct diff *diff)
{
    return fabs(growth_of(diff, "instructions") - 1) < SAME_WORK
               ? growth_of(diff, "cycles") / growth_of(diff, "task-clock")
               : NAN;
}

static bool clock_would_reverse(const struct diff *diff, const struct diff_row *row,
                                struct ruling ruling, struct limit limit)
{
    const struct account *account = &diff->sides[NEW].overview.account;
    const double on_cpu = fmin(account->cpu_time.number / account->time.number, 1);
    const double at_old_rate[SIDES] = {
        row->values[OLD].number, row->values[NEW].number * (1 + on_cpu * (clock_ratio(diff) - 1))};
    return (row->measure.kind == MEASURE_TIME || row->measure.kind == MEASURE_SELF) &&
           isfinite(at_old_rate[NEW]) && would_reverse(at_old_rate, ruling, limit);
}

static double worsening(const struct diff_row *row)
{
    return row->lower_is_worse ? -row->change : row->change;
}

static char *describe(const struct diff *diff, const struct diff_row *row)
{
    SCOPED_STRING subject = subject_of(diff, row);
    SCOPED_STRING interval = diff_row_interval(row);
    char *text = new_string("%s went from %s to %s%s%s", subject,
                            quantity_text(row->values[OLD], row->measure.quantity).text,
                            quantity_text(row->values[NEW], row->measure.quantity).text,
                            *row->measure.unit ? " " : "", row->measure.unit);
    if (isfinite(row->change) && interval)
        string_append(&text, " ", "(%+.1f%%; %d%% confidence interval %s)", row->change,
                      CONFIDENCE_PERCENT, interval);
    else if (isfinite(row->change))
        string_append(&text, " ", "(%+.1f%%)", row->change);
    string_append(&text, "; ", "it may %s by %g%%", row->lower_is_worse ? "fall" : "rise",
                  diff->question.limit);
    return text;
}

static struct quantity usual_disturbance(const struct series *series)
{
    return quantity_time(median(series->disturbances, series->runs));
}

static void explain_doubt(struct diff *diff, struct ruling ruling, uint32_t comparisons)
{
    char **text = &diff->explanation;
    const struct series *series = diff->series;
    const uint32_t most = series[series[NEW].runs > series[OLD].runs].runs;
    if (ruling.by_clock) {
        string_append(
            text, ". ",
            "The same instructions ran at another clock rate (%+.1f%%), which could reverse "
            "the verdict; judge `--metric cycles`, or fix the rate with `perfrt freq`",
            100 * (clock_ratio(diff) - 1));
        return;
    }
    if (ruling.disturbed) {
        diff->runs_needed = most > RUNS_TO_BEGIN_WITH ? most : RUNS_TO_BEGIN_WITH;
        string_append(
            text, ". ",
            "Waiting for a CPU or for swap cost the old side %s a run and the new %s, which could "
            "reverse the verdict",
            usual_disturbance(&series[OLD]).text, usual_disturbance(&series[NEW]).text);
    } else if (ruling.runs == UINT32_MAX) {
        string_append(text, ". ",
                      "Not even %d runs a side would tell that from the limit; choose another "
                      "limit, a steadier --metric or a quieter machine",
                      MOST_RUNS_SUGGESTED);
        return;
    } else {
        diff->runs_needed = ruling.runs;
        string_append(text, ". ", "Noise could reverse the verdict");
        if (comparisons > 1)
            string_append(text, " ", "on one of %u regions", comparisons);
    }
    string_append(text, ". ",
                  "About %u runs a side would decide%s: repeat each as in `perfrt run --repeat %u "
                  "-- %s`",
                  diff->runs_needed, ruling.disturbed ? ", while nothing else uses the CPUs" : "",
                  diff->runs_needed, diff->sides[NEW].overview.command);
}

/* Says which time was judged, where threads or ranks side by side allow more than one. */
static void explain_turns(struct diff *diff, const struct diff_row *row, struct ruling ruling)
{
    char **text = &diff->explanation;
    if ((row->measure.kind != MEASURE_TIME && row->measure.kind != MEASURE_SELF) ||
        (!row->figures[OLD]->is_side_by_side && !row->figures[NEW]->is_side_by_side))
        return;
    if (row->turns == TURNS_COUNTED) {
        string_append(text, ". ",
                      "Threads or ranks take turns in it, so that is how long any was in it");
        return;
    }
    string_append(text, ". ", "Of threads or ranks side by side, that counts the slowest");
    const double old = row->values[OLD].number;
    const double as_around[SIDES] = {old, fmax(old + row->around[NEW] - row->around[OLD], 0)};
    if (ruling.by_turns)
        string_append(text, ". ",
                      "They seem to take turns, by which it went from %s to %s; judge a region "
                      "that also holds their waiting, or the whole run",
                      quantity_time(row->covered[OLD]).text, quantity_time(row->covered[NEW]).text);
    else if (row->around[OLD] > 0 &&
             would_reverse(as_around, ruling,
                           (struct limit){diff->question.limit, row->lower_is_worse, 1}))
        string_append(text, ". ",
                      "The time around it went from %s to %s, and turns that the records do not "
                      "show could be the cause",
                      quantity_time(row->around[OLD]).text, quantity_time(row->around[NEW]).text);
}

static void explain_leftovers(struct diff *diff)
{
    SCOPED_STRING names = keyset_joined(&diff->series[NEW].outcomes.left, NAMED_PROGRAMS);
    if (*names)
        string_append(&diff->explanation, ". ",
                      "That leaves out what ran on, idle, after the command: %s", names);
}

/* Which row the verdict names: the worst regression, or else the hardest doubt. */
static bool weighs_more(const struct diff_row *row, struct ruling ruling,
                        const struct diff_row *other, struct ruling others)
{
    if (ruling.answer != others.answer)
        return ruling.answer == BEYOND_LIMIT || others.answer == WITHIN_LIMIT;
    if (ruling.disturbed != others.disturbed)
        return ruling.disturbed;
    return ruling.runs != others.runs ? ruling.runs > others.runs
                                      : worsening(row) > worsening(other);
}

void diff_judge(struct diff *diff)
{
    struct diff_row *rows = diff->question.region ? diff->regions : &diff->chosen, *worst = rows;
    const uint32_t count = diff->question.region ? diff->region_count : 1;
    diff->verdict = VERDICT_TROUBLE;
    if ((diff->explanation = find_trouble(diff, rows, count)))
        return;
    struct ruling gravest = {0};
    for (struct diff_row *row = rows; row < rows + count; row++) {
        const struct limit limit = {diff->question.limit, row->lower_is_worse, count};
        struct ruling ruling = rule_on(row, limit);
        if (row->turns == TURNS_POSSIBLE && would_reverse(row->covered, ruling, limit))
            ruling = (struct ruling){UNDECIDED, UINT32_MAX, .by_turns = true};
        if (clock_would_reverse(diff, row, ruling, limit))
            ruling = (struct ruling){UNDECIDED, UINT32_MAX, .by_clock = true};
        row->over_limit = ruling.answer == BEYOND_LIMIT;
        row->undecided = ruling.answer == UNDECIDED;
        if (row == rows || weighs_more(row, ruling, worst, gravest)) {
            worst = row;
            gravest = ruling;
        }
    }
    SCOPED_STRING description = describe(diff, worst);
    diff->undecided = worst->undecided;
    diff->explanation = new_string("%s%s", diff->undecided ? "undecided: " : "", description);
    explain_turns(diff, worst, gravest);
    explain_leftovers(diff);
    if (diff->undecided && !gravest.by_turns)
        explain_doubt(diff, gravest, count);
    if (!diff->undecided)
        diff->verdict = worst->over_limit ? VERDICT_REGRESSION : VERDICT_PASSED;
}
