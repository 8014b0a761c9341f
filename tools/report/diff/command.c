/* perfrt diff: the command line. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/options.h"
#include "tools/lib/terminal.h"
#include "tools/report/diff/diff.h"
#include "tools/report/read/locations.h"

static struct {
    const char *runs[SIDES];
    struct diff_question question;
    struct choice choice;
    enum output_format format;
    uint32_t last;
    bool flat, all;
} given = {.question = {.measure = "time", .limit = NAN}};

static void take_limit(const struct option_use *use)
{
    char *end = NULL;
    const double limit = given.question.limit = strtod(use->value, &end);
    const struct span rest = span_trim(span_of(end));
    if (end == use->value || !isfinite(limit) || limit < 0 || (rest.length && !span_is(rest, "%")))
        bad_usage("--fail-above '%s' is no percentage; write one such as 5 or 2.5", use->value);
}

static void take_groups(const struct option_use *use)
{
    if (!choice_add_groups(&given.choice, use->value))
        exit(EXIT_USAGE);
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER((*(const struct catalog_run *const *)left)->start_unix_ns,
                 (*(const struct catalog_run *const *)right)->start_unix_ns);
}

static bool names_one_run(const struct catalog_run *run, const char *wanted)
{
    return wanted && strcmp(wanted, run->id) == 0 && strcmp(wanted, run->name) != 0;
}

/* Runs that only share a name may be of different code, so it takes --last to pool them. */
static bool goes_with(const struct catalog_run *run, const struct catalog_run *chosen,
                      const char *wanted)
{
    if (run == chosen || names_one_run(chosen, wanted))
        return run == chosen;
    if (given.last)
        return !wanted || strcmp(run->name, chosen->name) == 0;
    return run->series && chosen->series && strcmp(run->series, chosen->series) == 0;
}

static bool find_runs(struct series *series, struct catalog *catalog, const char *place,
                      const char *wanted, const char *option)
{
    if (!wanted && is_run_name(place)) {
        wanted = place;
        place = run_default_directory();
    }
    catalog_add(catalog, place);
    const struct catalog_run *chosen = catalog_choose(catalog, wanted);
    for (uint32_t r = 0; chosen && r < catalog->run_count; r++)
        if (goes_with(&catalog->runs[r], chosen, wanted))
            *APPEND(series->others, series->other_count) = &catalog->runs[r];
    /* It says why there is none, or that there are others. */
    if (!chosen || (!given.last && series->other_count < catalog->run_count))
        run_choose(catalog, (struct text_list){&place, 1}, wanted, option);
    if (!chosen || !series->others)
        return false;
    qsort(series->others, series->other_count, sizeof(struct catalog_run *), earliest_first);
    if (given.last && series->other_count > given.last) {
        series->others += series->other_count - given.last;
        series->other_count = given.last;
    }
    if (!names_one_run(chosen, wanted))
        series->planned = given.last ? given.last : chosen->repeats;
    return true;
}

/* Then a path has a whole team in one run, and only its master in the other. */
static bool teams_stand_differently(const struct diff *diff)
{
    const struct overview *old = &diff->sides[OLD].overview, *new = &diff->sides[NEW].overview;
    if (old->has_workers_at_root == new->has_workers_at_root)
        return false;
    const struct call_tree *tree = old->has_workers_at_root ? &old->regions : &new->regions;
    for (uint32_t n = 0; n < tree->count; n++)
        if (tree->paths[n].kind == REGION_OPENMP && tree->paths[n].parent != NO_PARENT) {
            complain("regions are matched by name, since an earlier version of perfrt gave OpenMP "
                     "workers other call paths");
            return true;
        }
    return false;
}

/* Only the records tell whether the chosen measure is socket-wide. */
static bool flatten_if_needed(struct diff *diff, struct catalog catalogs[], bool flat)
{
    if (flat || !(diff_asks_about_sockets(diff) || teams_stand_differently(diff)))
        return true;
    for (int side = 0; side < SIDES; side++) {
        struct report report = diff->sides[side].report;
        report.view.flat = true;
        results_read(&diff->sides[side], &report);
        region_names_forget();
    }
    return !catalogs[OLD].failed && !catalogs[NEW].failed;
}

static bool read_side(struct diff *diff, int side, struct catalog *catalog, const char *place)
{
    *catalog = (struct catalog){.choice = &given.choice};
    if (!find_runs(&diff->series[side], catalog, place, given.runs[side],
                   side == OLD ? "--old-run" : "--new-run"))
        return false;
    series_keep_one(&diff->series[side], &diff->sides[side],
                    (struct report){.catalog = catalog,
                                    .view = {.flat = given.flat, .region = given.question.region}});
    if (catalog->failed || !overview_records(&diff->sides[side].overview))
        complain("%s cannot be compared, as not all of it can be read; repeat the run", place);
    return !catalog->failed && overview_records(&diff->sides[side].overview);
}

static int run(char **places)
{
    struct catalog catalogs[SIDES];
    struct diff diff = {.question = given.question};
    if (strings_count(places) != SIDES)
        bad_usage("diff compares two runs, as in `perfrt diff before.out after.out`");
    terminal_start(stdout, false);
    if (!read_side(&diff, OLD, &catalogs[OLD], places[OLD]) ||
        !read_side(&diff, NEW, &catalogs[NEW], places[NEW]) ||
        !flatten_if_needed(&diff, catalogs, given.flat) || !diff_compare(&diff))
        return VERDICT_TROUBLE;

    if (isnan(diff.question.limit) && diff_shared_run(&diff))
        complain("OLD and NEW are the same run; --old-run chooses another");
    if (given.format == JSON_FORMAT)
        diff_print_json(&diff, stdout);
    else
        diff_print_table(&diff, stdout, given.all);
    const bool written = flush_output(EXIT_SUCCESS) == EXIT_SUCCESS;
    if (diff.verdict == VERDICT_TROUBLE)
        complain("%s", diff.explanation);
    return written ? (int)diff.verdict : VERDICT_TROUBLE;
}

static const struct option options[] = {
    {"--fail-above", "PERCENT", "exit with 1 if NEW is worse by more than this",
     .take = take_limit},
    {"-m, --metric, --event", "NAME",
     "compare time (the default), self, calls, an event or a metric; a socket-wide one, such as "
     "energy-pkg, implies --flat",
     .text = &given.question.measure, .once = true},
    {"--worse", "higher|lower",
     "which way is a regression; by default lower for rates, and else higher",
     .choice = &given.question.worse, .number = WORSE_HIGHER},
    {"--region", "PATTERN", "show and judge these regions instead of the whole run",
     .list = &given.question.region},
    {"--flat", NULL, "match regions by name instead of by call path", .flag = &given.flat},
    {"-g, --group", "GROUP", "compute the metrics of this group or file from the saved counts",
     .take = take_groups},
    {"--old-run", "NAME", "the run in OLD with this name or id", .text = &given.runs[OLD],
     .once = true},
    {"--new-run", "NAME", "the run in NEW with this name or id", .text = &given.runs[NEW],
     .once = true},
    {"--last", "N", "take the latest N runs of each name or directory as repeats",
     .count = &given.last},
    {"-f, --format", "table|json", "the output's format; table by default",
     .choice = &given.format},
    {"-a, --all", NULL, "list every region and function", .flag = &given.all},
    {0},
};

const struct command diff_command = {
    .name = "perfrt diff",
    .usage =
        "OLD NEW [OPTION...]\n\n"
        "Compares two runs, as a whole, by region and by function. Each is a result directory\n"
        "(its latest run), a record, or the name of a run in $PERFRT_OUT or perfrt.out.\n"
        "A run of `perfrt run --repeat` brings the others of its series, which tell the noise.\n",
    .notes = "Exit status: 0, 1 for a regression, 2 for trouble or if the runs cannot decide.\n",
    .options = options,
    .run = run,
    .most_operands = ANY_NUMBER,
    .own_failure = VERDICT_TROUBLE,
};
