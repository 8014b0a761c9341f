/* perfrt-report: the command line. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"
#include "tools/report/diff/diff.h"
#include "tools/report/read/ceilings.h"
#include "tools/report/read/choice.h"
#include "tools/report/read/run_choice.h"
#include "tools/report/read/spooled.h"
#include "tools/report/report.h"
#include "tools/report/timeline/formats.h"
#include "tools/report/top/top.h"

enum { EXIT_USAGE = 2, GO_ON = -1 };

static const char HELP[] =
    "Usage: perfrt report [DIR|FILE...] [options]\n"
    "\n"
    "Shows the results of a run: where each thread ran, its counts, and its regions.\n"
    "Directories are searched recursively. The default is $PERFRT_OUT, or perfrt.out.\n"
    "\n"
    "  -f, --format FORMAT  table (default), json, csv or html; for a timeline also\n"
    "                       samples (CSV) or trace (for Perfetto)\n"
    "  -o, --output FILE    write to FILE instead of standard output\n"
    "  -r, --run NAME       the run with this name or id instead of the latest\n"
    "  -l, --list           list the runs\n"
    "      --rank LIST      only these ranks, such as 0,4-7\n"
    "      --host PATTERN   only these hosts\n"
    "  -g, --group GROUP    compute the metrics of this group or file from the saved counts\n"
    "      --ceilings FILE  draw a roofline in html from this output of perfrt bench\n"
    "  -a, --all            list every process, thread and region in a long table\n"
    "      --summary        only the few lines that perfrt run shows\n"
    "  -h, --help           show this help\n"
    "      --version        show the version\n"
    "\n"
    "Views of the regions, in the table:\n"
    "      --flat           by name instead of by call path, most self time first\n"
    "      --by UNIT        a row for each thread, rank or host\n"
    "  -s, --sort KEY       by time, self, calls, name, an event or a metric\n"
    "      --region PATTERN only these regions, such as 'MPI_*,solve'\n"
    "      --top N          only the first N\n"
    "\n"
    "Exit status: 0, 1 if there are no results or a record is damaged, 2 on bad usage.\n";

struct options {
    uint32_t (*write)(const struct report *report);
    const char *output, *run;
    struct text_list paths;
    struct choice choice;
    struct ceilings *ceilings;
    struct view_options view;
    bool list, all, summary;
};

static bool choose_format(struct options *options, const char *name)
{
    static const struct {
        const char *name;
        uint32_t (*write)(const struct report *report);
    } formats[] = {{"table", report_table}, {"json", report_json},       {"csv", report_csv},
                   {"html", report_html},   {"samples", report_samples}, {"trace", report_trace}};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (span_is(span_trim(span_of(name)), formats[i].name)) {
            options->write = formats[i].write;
            return true;
        }
    }
    complain("unknown format '%s'; use table, json, csv, html, samples or trace", name);
    return false;
}

static bool choose_unit(struct view_options *view, const char *name)
{
    static const char *const units[] = {
        [BY_THREAD] = "thread", [BY_RANK] = "rank", [BY_HOST] = "host"};
    for (view->by = BY_THREAD; view->by <= BY_HOST; view->by++)
        if (span_is(span_trim(span_of(name)), units[view->by]))
            return true;
    complain("cannot split --by '%s'; use thread, rank or host", name);
    return false;
}

/* The options that choose what is shown. */
static bool take_view_option(struct options *options, int option)
{
    uint64_t top = 0;
    switch (option) {
    case 'l':
        return options->list = true;
    case 'K':
        return choice_add_ranks(&options->choice, optarg);
    case 'H':
        return (options->choice.hosts = optarg);
    case 'g':
        return choice_add_groups(&options->choice, optarg);
    case 'F':
        return options->view.flat = true;
    case 'B':
        return choose_unit(&options->view, optarg);
    case 's':
        return (options->view.sort = optarg);
    case 'R':
        return (options->view.region = optarg);
    default:
        if (!span_to_number(span_trim(span_of(optarg)), 10, &top) || !top || top > UINT32_MAX) {
            complain("--top '%s' is no number of regions; write one such as 10", optarg);
            return false;
        }
        options->view.top = (uint32_t)top;
        return true;
    }
}

static int check_options(struct options *options)
{
    const char *suffix = options->output ? strrchr(options->output, '.') : NULL;
    if (suffix && strcmp(suffix, RECORD_SUFFIX) == 0) {
        complain("--output %s is named like a record; choose another name", options->output);
        return EXIT_USAGE;
    }
    if (options->summary && options->write != report_table) {
        complain("--summary is a short table; leave out --format or --summary");
        return EXIT_USAGE;
    }
    if (options->ceilings && options->write != report_html) {
        complain("--ceilings is for the roofline; add --format html");
        return EXIT_USAGE;
    }
    const struct view_options *view = &options->view;
    if ((options->list || view->flat || view->by || view->sort || view->region || view->top) &&
        (options->summary || options->write != report_table)) {
        complain("--list, --flat, --by, --sort, --region and --top shape the table; leave them "
                 "out, or --format and --summary");
        return EXIT_USAGE;
    }
    if (options->summary)
        options->write = report_summary;
    if (!options->paths.count)
        *APPEND(options->paths.items, options->paths.count) = run_default_directory();
    return GO_ON;
}

/* Returns GO_ON or the exit status. */
static int parse_options(struct options *options, int argc, char *argv[])
{
    static const struct option known[] = {
        {"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'},
        {"run", required_argument, NULL, 'r'},    {"all", no_argument, NULL, 'a'},
        {"summary", no_argument, NULL, 'S'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {"list", no_argument, NULL, 'l'},
        {"rank", required_argument, NULL, 'K'},   {"host", required_argument, NULL, 'H'},
        {"group", required_argument, NULL, 'g'},  {"flat", no_argument, NULL, 'F'},
        {"by", required_argument, NULL, 'B'},     {"sort", required_argument, NULL, 's'},
        {"region", required_argument, NULL, 'R'}, {"ceilings", required_argument, NULL, 'C'},
        {"top", required_argument, NULL, 'N'},    {0},
    };
    for (int at = optind, option;
         (option = getopt_long(argc, argv, "-:f:o:r:lg:s:ah", known, 0)) != -1; at = optind) {
        switch (option) {
        case 1:
            *APPEND(options->paths.items, options->paths.count) = optarg;
            break;
        case 'f':
            if (!choose_format(options, optarg))
                return EXIT_USAGE;
            break;
        case 'o':
            options->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
            break;
        case 'r':
            options->run = optarg;
            break;
        case 'C':
            ceilings_free(options->ceilings);
            if (!(options->ceilings = ceilings_read(optarg)))
                return EXIT_FAILURE;
            break;
        case 'a':
            options->all = true;
            break;
        case 'S':
            options->summary = true;
            break;
        case 'h':
            fputs(HELP, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("perfrt-report " PERFRT_VERSION);
            return EXIT_SUCCESS;
        case 'l':
        case 'K':
        case 'H':
        case 'g':
        case 'F':
        case 'B':
        case 's':
        case 'R':
        case 'N':
            if (!take_view_option(options, option))
                return EXIT_USAGE;
            break;
        case ':':
            complain("%s needs a value; see perfrt report --help", argv[at]);
            return EXIT_USAGE;
        default:
            complain("unknown option %s; see perfrt report --help", argv[at]);
            return EXIT_USAGE;
        }
    }
    while (optind < argc)
        *APPEND(options->paths.items, options->paths.count) = argv[optind++];
    return check_options(options);
}

static bool write_report(struct catalog *catalog, const struct options *options)
{
    const struct catalog_run *run =
        options->list && catalog->run_count
            ? catalog->runs
            : run_choose(catalog, options->paths, options->run, "--run");
    if (!run)
        return false;
    FILE *out = options->output ? fopen(options->output, "we") : stdout;
    if (!out) {
        complain("cannot write %s: %s; choose another --output", options->output, strerror(errno));
        return false;
    }
    terminal_start(out, options->write != report_table && !options->summary);
    const struct report report = {.out = out,
                                  .catalog = catalog,
                                  .run = run,
                                  .paths = options->paths,
                                  .width = terminal_width(out),
                                  .all = options->all,
                                  .ceilings = options->ceilings,
                                  .view = options->view};
    const uint32_t processes = options->list ? run_list(catalog, out) : options->write(&report);
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed) {
        complain("cannot write %s: %s; the report is incomplete",
                 options->output ? options->output : "to standard output", strerror(errno));
        return false;
    }
    if (!processes && choice_narrows(&options->choice))
        complain("run %s has no such process; --by rank and --by host show what it has", run->name);
    else if (!processes)
        complain("run %s has no readable record; repeat it, or choose another with --run",
                 run->name);
    return processes > 0;
}

int main(int argc, char *argv[])
{
    if (argc > 0 && strcmp(argv[0], "perfrt-diff") == 0)
        return diff_command(argc, argv);
    if (argc > 0 && strcmp(argv[0], "perfrt-top") == 0)
        return top_main(argc, argv);
    struct options options = {.write = report_table};
    int status = parse_options(&options, argc, argv);
    if (status == GO_ON) {
        struct catalog catalog = {.admit = choice_admit, .admit_context = &options.choice};
        terminal_start(stderr, false);
        for (uint32_t i = 0; i < options.paths.count; i++)
            catalog_add(&catalog, options.paths.items[i]);
        status = write_report(&catalog, &options) && !catalog.failed ? EXIT_SUCCESS : EXIT_FAILURE;
        spooled_mention(options.paths);
        catalog_free(&catalog);
    }
    choice_free(&options.choice);
    ceilings_free(options.ceilings);
    free(options.paths.items);
    return status;
}
