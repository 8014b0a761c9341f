/* likwid-pin */

#include "tools/likwid/commands.h"
#include "tools/likwid/cpus.h"
#include "tools/likwid/job.h"

static const char *expression, *mask, *delimiter = ",", *verbosity;
static bool interleave, bind, only_print, quiet;

static const struct option options[] = {
    {"-c, -C", "CPUS", "pin threads to these; all by default", .text = &expression},
    {"-s, --skip", "MASK", "hex mask of new threads to leave unpinned", .text = &mask},
    {"-i", NULL, "interleave memory over the CPUs' NUMA nodes", .flag = &interleave},
    {"-m", NULL, "bind memory to the CPUs' NUMA nodes", .flag = &bind},
    {"-p", NULL, "print the domains, or the CPUs of -c", .flag = &only_print},
    {"-d", "TEXT", "the delimiter for -p", .text = &delimiter},
    {"-q, --quiet", NULL, "print no warnings", .flag = &quiet},
    {"-V, --verbose", "LEVEL", "above 0, say what the runtime does", .text = &verbosity},
    {.help = "Refused"},
    {"-S, --sweep", NULL,
     "memory is not swept; have the page cache dropped before the job, or use -m",
     .take = option_refuse},
    {0},
};

static int run(char **command)
{
    struct job job;

    if (only_print && !expression) {
        cpus_print_domains(delimiter);
        return flush_output(EXIT_SUCCESS);
    }
    const struct cpu_list cpus = cpus_resolve(expression ? expression : "N", quiet);
    if (only_print) {
        cpus_print(&cpus, delimiter);
        return flush_output(EXIT_SUCCESS);
    }
    if (interleave && bind)
        give_up("-i and -m ask for different memory policies; leave one out");

    job_start(&job, command, verbosity);
    job_pin(&job, cpus, mask);
    job_option(&job, "--group", "TIME");
    if (interleave || bind)
        job_option(&job, "--mem", bind ? "bind" : "interleave");
    if (quiet || getenv("LIKWID_SILENT"))
        job_option(&job, "--quiet", NULL);
    return job_end(job_run(&job));
}

const struct command likwid_pin =
    LIKWID_COMMAND("likwid-pin", "Pins the threads of COMMAND.", options, run);
