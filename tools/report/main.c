/* perfrt-report: the command line. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/options.h"
#include "tools/lib/terminal.h"
#include "tools/report/read/coverage.h"
#include "tools/report/render/formats.h"
#include "tools/report/render/output.h"

/* Defined in diff/, scaling/ and top/. */
extern const struct command diff_command, scaling_command, top_command;

#define FORMATS "table|json|csv|html|samples|trace|functions|folded|pprof"
static uint32_t (*const writers[])(const struct report *report) = {
    report_table, report_json,      report_csv,    report_html, report_samples,
    report_trace, report_functions, report_folded, report_pprof};

static uint32_t (*const listers[])(const struct report *report) = {list_table, list_json, list_csv};

static struct {
    uint32_t format;
    uint32_t (*write)(const struct report *report);
    const char *output;
    struct text_list paths, runs;
    struct choice choice;
    struct ceilings *ceilings;
    struct view_options view;
    bool list, all, summary;
} given;

static void take_run(const struct option_use *use)
{
    *APPEND(given.runs.items, given.runs.count) = use->value;
}

static void take_ranks(const struct option_use *use)
{
    if (!choice_add_ranks(&given.choice, use->value))
        exit(EXIT_USAGE);
}

static void take_groups(const struct option_use *use)
{
    if (!choice_add_groups(&given.choice, use->value))
        exit(EXIT_USAGE);
}

static void take_ceilings(const struct option_use *use)
{
    if (!(given.ceilings = ceilings_read(use->value)))
        exit(EXIT_FAILURE);
}

static void check_options(void)
{
    const struct view_options *view = &given.view;

    if (given.output && is_named_like_a_record(given.output))
        bad_usage("--output %s is named like a record; choose another name", given.output);
    if (given.summary && given.format)
        bad_usage("--summary is a short table; leave out --format or --summary");
    if (given.ceilings && given.write != report_html)
        bad_usage("--ceilings is for the roofline; add --format html");
    const bool is_of_profile = given.write == report_functions || given.write == report_folded ||
                               given.write == report_pprof;
    if ((view->flat || view->by || view->sort || view->top || (view->region && !is_of_profile)) &&
        given.write != report_table)
        bad_usage("--flat, --by, --sort, --region and --top shape the table; leave them out, or "
                  "--format and --summary");
    if (given.list && (given.summary || given.format >= COUNT_OF(listers)))
        bad_usage("--list gives a table, JSON or CSV; choose one of them with --format");
    if (given.write == report_pprof && !given.output && isatty(STDOUT_FILENO))
        bad_usage("--format pprof is binary; add --output FILE");
}

/* Returns the latest of them, or null. */
static const struct catalog_run *choose_runs(const struct catalog *catalog, struct run_set *runs)
{
    if (!catalog->run_count || (!given.list && !given.runs.count))
        return run_choose(catalog, given.paths, NULL, "--run");
    *runs = runs_choose(catalog, given.paths, given.runs);
    if (runs->count > 1 && !given.list && given.write != report_csv &&
        given.write != report_functions && given.write != report_samples)
        bad_usage("--run chooses %u runs, but this format holds one; choose one, or add --list or "
                  "--format csv",
                  runs->count);
    return runs->count ? &catalog->runs[runs->items[runs->count - 1]] : NULL;
}

/* A choice that leaves nothing out, such as --host '*', must not turn the run into a part. */
static void drop_idle_choice(struct catalog *catalog, const struct catalog_run *run,
                             struct run_set runs)
{
    if (!choice_narrows(&given.choice) || (!runs.count && !coverage_is_whole(catalog, run)))
        return;
    for (uint32_t r = 0; r < runs.count; r++)
        if (!coverage_is_whole(catalog, &catalog->runs[runs.items[r]]))
            return;
    given.choice = (struct choice){.groups = given.choice.groups};
}

static bool write_report(struct catalog *catalog)
{
    struct run_set runs = {0};
    const struct catalog_run *run = choose_runs(catalog, &runs);
    if (!run)
        return false;
    drop_idle_choice(catalog, run, runs);
    const char *part = choice_text(&given.choice);
    for (uint32_t r = 0; r < catalog->run_count; r++)
        catalog->runs[r].part = part;
    struct output_file file;
    if (!report_output_open(&file, given.output))
        return false;
    FILE *const out = file.stream;
    terminal_start(out, given.write != report_table && !given.summary);
    const struct report report = {.out = out,
                                  .catalog = catalog,
                                  .run = run,
                                  .runs = runs,
                                  .paths = given.paths,
                                  .width = terminal_width(out),
                                  .all = given.all,
                                  .ceilings = given.ceilings,
                                  .view = given.view};
    const uint32_t processes = (given.list ? listers[given.format] : given.write)(&report);
    if (!report_output_close(&file, processes > 0, "report"))
        return false;
    /* The first has no room to say so, and the others' viewers hide it. */
    if (processes && part &&
        (given.write == report_folded || given.write == report_pprof ||
         given.write == report_trace))
        complain("this is a part of the run: only %s", part);
    if (!processes && part)
        complain("run %s has no such process; --by rank and --by host show what it has", run->name);
    else if (!processes)
        complain("run %s has no readable record; repeat it, or choose another with --run",
                 run->name);
    return processes > 0;
}

static int run(char **paths)
{
    struct catalog catalog = {.choice = &given.choice};

    given.write = given.summary ? report_summary : writers[given.format];
    if (given.output && strcmp(given.output, "-") == 0)
        given.output = NULL;
    check_options();
    do
        *APPEND(given.paths.items, given.paths.count) = *paths ? *paths++ : run_default_directory();
    while (*paths);
    terminal_start(stderr, false);
    for (uint32_t i = 0; i < given.paths.count; i++)
        catalog_add(&catalog, given.paths.items[i]);
    const bool whole = write_report(&catalog) && !catalog.failed;
    spooled_mention(given.paths);
    return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option options[] = {
    {"-f, --format", FORMATS,
     "the output's format; table by default. A timeline gives samples (CSV) or a trace (for "
     "Perfetto); a profile gives functions (CSV), folded stacks or pprof",
     .choice = &given.format},
    {"-o, --output", "FILE", "write to FILE instead of standard output", .text = &given.output},
    {"-r, --run", "NAME",
     "the run with this name or id, instead of the latest. For CSV it may be repeated, or be a "
     "shell pattern or `all`",
     .take = take_run},
    {"-l, --list", NULL, "list the runs, also as JSON or CSV", .flag = &given.list},
    {"--rank", "LIST", "only these ranks, such as 0,4-7", .take = take_ranks},
    {"--host", "PATTERN", "only these hosts", .list = &given.choice.hosts},
    {"-g, --group", "GROUP", "compute the metrics of this group or file from the saved counts",
     .take = take_groups},
    {"--ceilings", "FILE", "draw a roofline in the HTML report from this output of `perfrt bench`",
     .take = take_ceilings},
    {"-a, --all", NULL, "leave no process, thread, region or function out of the table",
     .flag = &given.all},
    {"--summary", NULL, "only the lines that `perfrt run` shows", .flag = &given.summary},
    {.help = "Views of the regions, in the table"},
    {"--flat", NULL, "by name instead of by call path, most self time first",
     .flag = &given.view.flat},
    {"--by", "thread|rank|host", "a row for each of these", .choice = &given.view.by,
     .number = BY_THREAD},
    {"-s, --sort", "KEY", "by time, self, calls, name, an event or a metric",
     .text = &given.view.sort},
    {"--region", "PATTERN",
     "only these regions, also in a profile's formats: names or shell patterns, such as "
     "'MPI_*,solve'",
     .list = &given.view.region},
    {"--top", "N", "only the first N", .count = &given.view.top},
    {0},
};

static const struct command report_command = {
    .name = "perfrt report",
    .product = "perfrt-report",
    .usage = "[DIR|FILE...] [OPTION...]\n\n"
             "Shows the results of a run: where each thread ran, its counts, and its regions.\n"
             "Directories are searched recursively. The default is $PERFRT_OUT, or perfrt.out.\n",
    .notes =
        "Exit status: 0, 1 if there are no results or something could not be read or written,\n"
        "2 on bad usage.\n",
    .options = options,
    .run = run,
    .most_operands = ANY_NUMBER,
};

int main(int argc, char *argv[])
{
    const char *name = argc > 0 ? *argv++ : "";

    setlocale(LC_CTYPE, "C.UTF-8"); /* for patterns */
    return command_main(strcmp(name, "perfrt-diff") == 0      ? &diff_command
                        : strcmp(name, "perfrt-scaling") == 0 ? &scaling_command
                        : strcmp(name, "perfrt-top") == 0     ? &top_command
                                                              : &report_command,
                        argv);
}
