/* perfrt scaling: the command line. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/options.h"
#include "tools/lib/terminal.h"
#include "tools/report/render/output.h"
#include "tools/report/render/render.h"
#include "tools/report/scaling/study.h"

enum { NOT_COMPARABLE = 2 };
enum { AS_TABLE, AS_JSON, AS_CSV, AS_PAGE };

static struct study study;

static struct {
    uint32_t format;
    const char *output;
    char *group_by;
} given;

static void take_tags(const struct option_use *use)
{
    string_append(&given.group_by, ",", "%s", use->value);
}

static void read_once(struct catalog *catalog, const struct catalog_run *run)
{
    for (uint32_t i = 0; i < study.run_count; i++)
        if (!strcmp(study.runs[i].run->id, run->id))
            return;
    study_read(&study, catalog, run);
}

/* A name stands for all runs that have it, and an id for one. */
static bool read_named(struct catalog *catalog, const char *wanted)
{
    const char *directory = run_default_directory();
    if (!catalog->run_count)
        catalog_add(catalog, directory);
    const struct catalog_run *latest =
        run_choose(catalog, (struct text_list){&directory, 1}, wanted, "");
    if (!latest)
        return false;
    const bool is_name = span_is(span_trim(span_of(wanted)), latest->name);
    for (const struct catalog_run *run = catalog->runs; run < catalog->runs + catalog->run_count;
         run++)
        if (run == latest || (is_name && !strcmp(run->name, latest->name)))
            read_once(catalog, run);
    return true;
}

static bool read_runs(char **operands, struct catalog *of_paths, struct catalog *of_names)
{
    struct text_list paths = {0};
    if (!*operands)
        *APPEND(paths.items, paths.count) = run_default_directory();
    for (; *operands; operands++)
        if (!is_run_name(*operands))
            *APPEND(paths.items, paths.count) = *operands;
        else if (!read_named(of_names, *operands))
            return false;
    for (uint32_t i = 0; i < paths.count; i++)
        catalog_add(of_paths, paths.items[i]);
    spooled_mention(paths);
    if (paths.count && !of_paths->run_count)
        return run_choose(of_paths, paths, NULL, ""); /* which says why there is none */
    for (uint32_t i = 0; i < of_paths->run_count; i++)
        read_once(of_paths, &of_paths->runs[i]);
    return true;
}

static void mention_doubts(void)
{
    for (const struct study_run *run = study.runs; run < study.runs + study.run_count; run++)
        if (run->flaw)
            complain("left out: %s", run->flaw);
    for (uint32_t i = 0; i < study.warnings.count; i++)
        complain("caution: %s", study.warnings.keys[i]->text);
}

static void write_csv(struct sheet *sheet, const struct results *unused)
{
    (void)unused;
    study_write(sheet, &study);
}

static bool write_study(void)
{
    struct output_file file;
    if (!report_output_open(&file, given.output))
        return false;
    FILE *const out = file.stream;
    if (file.path || given.format != AS_TABLE)
        mention_doubts();
    terminal_start(out, given.format != AS_TABLE);
    struct json json = {.out = out};
    struct sheet sheet = given.format == AS_JSON
                             ? json_sheet(&json)
                             : text_sheet(FORMAT_TABLE, out, terminal_width(out));
    if (given.format == AS_PAGE)
        study_write_page(out, &study);
    else if (given.format == AS_CSV)
        csv_write(&(struct results){.report.out = out}, write_csv,
                  "scope,name,group,ranks,threads,cpus,runs,time,min_time,max_time,spread,speedup,"
                  "ideal_speedup,efficiency");
    else
        study_write(&sheet, &study);
    return report_output_close(&file, true, "study");
}

static int run(char **operands)
{
    static struct catalog of_paths, of_names;
    if (given.output && is_named_like_a_record(given.output))
        bad_usage("--output %s is named like a record; choose another name", given.output);
    terminal_start(stderr, false);
    if (!read_runs(operands, &of_paths, &of_names))
        return EXIT_FAILURE;
    if (!study_arrange(&study, given.group_by) || !study_compare(&study)) {
        study.warnings.count = 0;
        mention_doubts();
        return NOT_COMPARABLE;
    }
    study_explain(&study);
    return write_study() && !of_paths.failed && !of_names.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option options[] = {
    {"-f, --format", "table|json|csv|html", "the output's format; table by default",
     .choice = &given.format},
    {"-o, --output", "FILE", "write to FILE instead of standard output", .text = &given.output},
    {"--weak", NULL, "the work grows with the CPUs; by default it stays, which is strong scaling",
     .flag = &study.is_weak},
    {"--group-by", "TAGS",
     "the tags that tell problems apart, such as size,mesh, or none; by default all but those "
     "that count the CPUs",
     .take = take_tags},
    {"--same-work", NULL, "compare runs although their programs or arguments differ",
     .flag = &study.is_same_work},
    {0},
};

const struct command scaling_command = {
    .name = "perfrt scaling",
    .usage = "[DIR|RUN...] [OPTION...]\n\n"
             "Makes one table of runs that differ in ranks, threads or tags, and says what stops\n"
             "scaling. It takes all runs in each directory, and all that have a name in\n"
             "$PERFRT_OUT or perfrt.out, which is the default.\n",
    .notes =
        "Exit status: 0, 1 if there are no results or something could not be read or written,\n"
        "2 if the runs are not comparable or on bad usage.\n",
    .options = options,
    .run = run,
    .most_operands = ANY_NUMBER,
};
