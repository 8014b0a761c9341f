/* Runs a job that counts, and prints its results in LIKWID's layout. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/machine/machine.h"
#include "base/settings/log.h"
#include "groups/built_in.h"
#include "tools/lib/program.h"
#include "tools/likwid/commands.h"
#include "tools/likwid/job.h"

/* What %LETTER stands for in a file name; X where there is no rank or job. */
static const char *placeholder(char letter)
{
    static const char *const jobs[] = {"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID",
                                       "FLUX_JOB_ID"};
    static char host[HOST_NAME_MAX + 1];
    struct rank_place place;

    switch (letter) {
    case 'h':
        return gethostname(host, sizeof host - 1) == 0 ? host : "X";
    case 'p':
        return new_string("%d", getpid());
    case 'r':
        launcher_read_place(&place);
        return place.rank < 0 ? "X" : new_string("%d", place.rank);
    case 'j':
        for (size_t i = 0; i < COUNT_OF(jobs); i++)
            if (getenv(jobs[i]))
                return getenv(jobs[i]);
        return "X";
    default:
        return NULL;
    }
}

static const char *expand(const char *pattern)
{
    const char *name = "";

    for (const char *at = pattern; *at; at++) {
        const char *value = *at == '%' ? placeholder(at[1]) : NULL;
        name = value ? new_string("%s%s", name, value) : new_string("%s%c", name, *at);
        at += value != NULL;
    }
    return name;
}

/* Before the job, so that a long run is not lost to a mistyped name. */
static FILE *open_output(struct likwid_layout *layout, const char *pattern)
{
    const int standard = layout->interval > 0 ? STDERR_FILENO : STDOUT_FILENO;
    const struct span suffix = span_of(pattern ? strrchr(pattern, '.') : NULL);

    if (span_is(suffix, ".json") || span_is(suffix, ".xml"))
        give_up("-o %s is not supported: there is no filter for %s; name a .csv or .txt file, or "
                "use `perfrt run` and `perfrt report --format json`",
                pattern, suffix.at);
    layout->csv |= span_is(suffix, ".csv");

    const char *name = pattern ? expand(pattern) : "the results";
    FILE *out = pattern ? fopen(name, "we") : fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 3), "w");
    if (!out)
        give_up("cannot write %s: %s; choose another file with -o", name, error_text(errno));
    return out;
}

/* Scripts split LIKWID's CSV at every comma. */
static char *without_commas(char *text)
{
    for (char *comma = text; (comma = strchr(comma, ','));)
        *comma = '/';
    return text;
}

static void describe_cpu(struct likwid_layout *layout)
{
    static char id[CPU_ID_SIZE];
    struct model model;
    const bool known = cpu_id_read(id);

    layout->cpu_name = known ? id : "-";
    layout->cpu_type = known && models_find(models_built_in(), id, &model)
                           ? without_commas(new_string("%.*s", SPAN_ARGS(model.name)))
                           : layout->cpu_name;
    char path[SYSROOT_PATH_SIZE];
    struct span rest = span_of(sysroot_path(path, "/proc/cpuinfo") ? text_of_file(path) : NULL);
    for (struct span line, key; span_next(&rest, '\n', &line);) {
        if (span_next(&line, ':', &key) && line.at && span_is(key, "model name")) {
            layout->cpu_name = new_string("%.*s", SPAN_ARGS(span_trim(line)));
            break;
        }
    }
}

static bool print_results(const struct job *job, struct likwid_layout *layout, FILE *out)
{
    struct catalog catalog = {0};

    catalog_add(&catalog, job->directory);
    const struct report report = {
        .out = out, .catalog = &catalog, .run = catalog_choose(&catalog, NULL)};
    return report.run &&
           (layout->interval > 0 ? report_likwid_timeline : report_likwid)(&report, layout);
}

FILE *results_open(struct likwid_layout *layout, const char *output)
{
    describe_cpu(layout);
    return open_output(layout, output);
}

int results_of_job(const struct job *job, struct likwid_layout *layout, const char *output)
{
    FILE *out = results_open(layout, output);
    const int status = job_run(job);
    const bool printed = print_results(job, layout, out), failed = ferror(out);
    const bool written = fclose(out) == 0 && !failed;

    if (!written && errno != EPIPE)
        complain("cannot write the results: %s; choose another file with -o", error_text(errno));
    else if (!printed && status == 0)
        complain("nothing was measured: %s left no record; a program that is statically linked or "
                 "setuid does not load the runtime",
                 job->command[0]);
    return job_end(status == 0 && !(printed && written) ? W_EXITCODE(EXIT_RUN_FAILED, 0) : status);
}
