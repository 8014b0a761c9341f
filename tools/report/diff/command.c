/* perfrt diff: the command line. */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"
#include "tools/report/diff/diff.h"
#include "tools/report/read/choice.h"
#include "tools/report/read/region_name.h"
#include "tools/report/read/run_choice.h"

static const char HELP[] =
    "Usage: perfrt diff OLD NEW [options]\n"
    "\n"
    "Compares two runs, as a whole and by region. Each is a result directory (its latest run),\n"
    "a record, or the name of a run in $PERFRT_OUT or perfrt.out.\n"
    "\n"
    "      --fail-above PERCENT  exit with 1 if NEW is worse by more than this\n"
    "  -m, --metric NAME         compare this instead of time: self, calls, an event or a metric\n"
    "      --worse higher|lower  which is worse; by default lower for rates, and else higher\n"
    "      --region PATTERN      show and judge these regions instead of the whole run\n"
    "      --flat                match regions by name instead of by call path\n"
    "  -g, --group GROUP         compute the metrics of this group or file from the saved counts\n"
    "      --old-run NAME        the run in OLD with this name or id; likewise --new-run\n"
    "  -f, --format FORMAT       table (default) or json\n"
    "  -a, --all                 list every region\n"
    "  -h, --help                show this help\n"
    "\n"
    "Exit status: 0, 1 for a regression, 2 for trouble.\n";

struct options {
    struct text_list places;
    const char *runs[SIDES];
    struct diff_question question;
    struct choice choice;
    bool flat, json, all, help;
};

static bool parse_limit(const char *text, double *limit)
{
    char *end = NULL;
    *limit = strtod(text, &end);
    const struct span rest = span_trim(span_of(end));
    if (end > text && isfinite(*limit) && *limit >= 0 && (!rest.length || span_is(rest, "%")))
        return true;
    complain("--fail-above '%s' is no percentage; write one such as 5 or 2.5", text);
    return false;
}

static bool parse_either(const char *option, const char *text, const char *one, const char *other,
                         bool *is_other)
{
    *is_other = span_is(span_trim(span_of(text)), other);
    if (*is_other || span_is(span_trim(span_of(text)), one))
        return true;
    complain("unknown %s '%s'; use %s or %s", option, text, one, other);
    return false;
}

static bool take_option(struct options *options, int option, const char *word)
{
    bool lower = false;
    switch (option) {
    case 1:
        *APPEND(options->places.items, options->places.count) = optarg;
        return true;
    case 'l':
        return parse_limit(optarg, &options->question.limit);
    case 'm':
        options->question.measure = optarg;
        return true;
    case 'w':
        if (!parse_either("--worse", optarg, "higher", "lower", &lower))
            return false;
        options->question.worse = lower ? WORSE_LOWER : WORSE_HIGHER;
        return true;
    case 'R':
        options->question.region = optarg;
        return true;
    case 'F':
        return options->flat = true;
    case 'g':
        return choice_add_groups(&options->choice, optarg);
    case 'O':
    case 'N':
        options->runs[option == 'O' ? OLD : NEW] = optarg;
        return true;
    case 'f':
        return parse_either("format", optarg, "table", "json", &options->json);
    case 'a':
        return options->all = true;
    case 'h':
        return options->help = true;
    case ':':
        complain("%s needs a value; see perfrt diff --help", word);
        return false;
    default:
        complain("unknown option %s; see perfrt diff --help", word);
        return false;
    }
}

static bool parse_options(struct options *options, int argc, char *argv[])
{
    static const struct option known[] = {
        {"fail-above", required_argument, NULL, 'l'},
        {"metric", required_argument, NULL, 'm'},
        {"event", required_argument, NULL, 'm'},
        {"worse", required_argument, NULL, 'w'},
        {"region", required_argument, NULL, 'R'},
        {"flat", no_argument, NULL, 'F'},
        {"group", required_argument, NULL, 'g'},
        {"old-run", required_argument, NULL, 'O'},
        {"new-run", required_argument, NULL, 'N'},
        {"format", required_argument, NULL, 'f'},
        {"all", no_argument, NULL, 'a'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int at = optind, option; (option = getopt_long(argc, argv, "-:m:g:f:ah", known, 0)) != -1;
         at = optind)
        if (!take_option(options, option, argv[at]))
            return false;
    while (optind < argc)
        *APPEND(options->places.items, options->places.count) = argv[optind++];
    if (options->places.count != SIDES && !options->help)
        complain("diff compares two runs, as in `perfrt diff before.out after.out`");
    return options->places.count == SIDES || options->help;
}

static const struct catalog_run *find_run(struct catalog *catalog, const char *place,
                                          const char *wanted, const char *option)
{
    const char *directory = run_default_directory();
    if (!wanted && !strchr(place, '/') && access(place, F_OK) != 0 &&
        access(directory, F_OK) == 0) {
        wanted = place;
        place = directory;
    }
    catalog_add(catalog, place);
    return run_choose(catalog, (struct text_list){&place, 1}, wanted, option);
}

static void read_figures(struct diff *diff, int side, struct catalog *catalog, bool flat)
{
    const struct report report = {
        .catalog = catalog, .run = diff->runs[side], .view = {.flat = flat}};
    overview_read(&diff->overviews[side], &report);
    node_results_read(&diff->sockets[side], &report);
    region_names_forget();
}

/* Only the records tell whether the chosen measure is socket-wide. */
static bool flatten_if_needed(struct diff *diff, struct catalog catalogs[], bool flat)
{
    if (flat || !diff_asks_about_sockets(diff))
        return true;
    for (int side = 0; side < SIDES; side++) {
        overview_free(&diff->overviews[side]);
        node_results_free(&diff->sockets[side]);
        read_figures(diff, side, &catalogs[side], true);
    }
    return !catalogs[OLD].failed && !catalogs[NEW].failed;
}

static bool read_side(struct diff *diff, int side, struct catalog *catalog,
                      const struct options *options)
{
    const char *place = options->places.items[side];
    *catalog = (struct catalog){.admit = choice_admit, .admit_context = &options->choice};
    diff->runs[side] =
        find_run(catalog, place, options->runs[side], side == OLD ? "--old-run" : "--new-run");
    if (!diff->runs[side])
        return false;
    read_figures(diff, side, catalog, options->flat);
    if (catalog->failed || !diff->overviews[side].all.processes)
        complain("%s cannot be compared, as not all of it can be read; repeat the run", place);
    return !catalog->failed && diff->overviews[side].all.processes;
}

static enum diff_verdict compare(const struct options *options)
{
    struct catalog catalogs[SIDES] = {0};
    struct diff diff = {.question = options->question};
    enum diff_verdict verdict = VERDICT_TROUBLE;
    terminal_start(stdout, false);
    if (read_side(&diff, OLD, &catalogs[OLD], options) &&
        read_side(&diff, NEW, &catalogs[NEW], options) &&
        flatten_if_needed(&diff, catalogs, options->flat) && diff_compare(&diff)) {
        if (strcmp(diff.runs[OLD]->id, diff.runs[NEW]->id) == 0 &&
            diff.runs[OLD]->start_unix_ns == diff.runs[NEW]->start_unix_ns)
            complain("OLD and NEW are the same run; --old-run chooses another");
        if (options->json)
            diff_print_json(&diff, stdout);
        else
            diff_print_table(&diff, stdout, options->all);
        verdict = diff.verdict;
        if (fflush(stdout) != 0 || ferror(stdout)) {
            complain("cannot write to standard output: %s", strerror(errno));
            verdict = VERDICT_TROUBLE;
        }
        if (diff.verdict == VERDICT_TROUBLE)
            complain("%s", diff.explanation);
    }
    diff_free(&diff);
    for (int side = 0; side < SIDES; side++)
        catalog_free(&catalogs[side]);
    return verdict;
}

int diff_command(int argc, char *argv[])
{
    struct options options = {.question = {.measure = "time", .limit = NAN}};
    int status = VERDICT_TROUBLE;
    if (parse_options(&options, argc, argv))
        status = options.help ? fputs(HELP, stdout) < 0 : (int)compare(&options);
    choice_free(&options.choice);
    free(options.places.items);
    return status;
}
