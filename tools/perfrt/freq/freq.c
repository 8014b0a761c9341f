/* `perfrt freq`: shows cpufreq's policies, or changes them while a command runs. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "pinning/topology.h"
#include "tools/lib/chosen_cpus.h"
#include "tools/perfrt/commands.h"
#include "tools/perfrt/freq/hold.h"
#include "tools/perfrt/freq/print.h"

static const char usage[] =
    "Usage: perfrt freq [-c EXPR] [--format table|json]\n"
    "       perfrt freq [-c EXPR] SETTING... [--] COMMAND...\n"
    "\n"
    "Shows the CPUs' governors and frequencies, or sets them until COMMAND ends.\n"
    "\n"
    "  -c, --cpus EXPR      by default, show all CPUs, and set those that perfrt inherited\n"
    "  --format FORMAT      table (the default) or json\n"
    "  --json               the same as --format json\n"
    "  -h, --help           show this text\n"
    "\n"
    "Settings:\n"
    "  -g, --governor NAME  such as performance\n"
    "  -f, --freq FREQ      both limits: 2.4GHz, 2400MHz, or min, max or base\n"
    "  --min FREQ           the lower limit\n"
    "  --max FREQ           the upper limit\n"
    "\n"
    "Example: perfrt freq -c 0-3 -f 2GHz perfrt run -c 0-3 ./app\n";

struct arguments {
    const char *expression;
    struct freq_wish wish;
    char **command; /* null if there is none */
    bool json, help;
};

static bool read_option(int key, const char *word, struct arguments *arguments,
                        struct problem *problem)
{
    struct freq_wish *wish = &arguments->wish;
    const struct span value = span_trim(span_of(optarg));

    switch (key) {
    case 'c':
        arguments->expression = optarg;
        return true;
    case 'g':
        wish->governor = optarg;
        return true;
    case 'f':
        return frequency_parse("--freq", optarg, &wish->min, problem) &&
               frequency_parse("--freq", optarg, &wish->max, problem);
    case 'm':
        return frequency_parse("--min", optarg, &wish->min, problem);
    case 'M':
        return frequency_parse("--max", optarg, &wish->max, problem);
    case 'F':
        arguments->json = span_is(value, "json");
        return arguments->json || span_is(value, "table") ||
               problem_set(problem, "--format is '%s'; use table or json", optarg);
    case 'j':
        arguments->json = true;
        return true;
    case 'h':
        arguments->help = true;
        return true;
    case ':':
        return problem_set(problem, "%s needs a value", word);
    default:
        return problem_set(problem, "unknown option %s; see `perfrt freq --help`", word);
    }
}

static bool check_command(const struct arguments *arguments, struct problem *problem)
{
    const struct freq_wish *wish = &arguments->wish;
    const bool sets = wish->governor || wish->min.kind || wish->max.kind;

    if (!arguments->command)
        return !sets ||
               problem_set(problem, "a setting lasts while a command runs, so name one, as "
                                    "in `perfrt freq -f 2GHz ./app`");
    const char *name = arguments->command[0];
    if (span_is(span_of(name), "GHz") || span_is(span_of(name), "MHz") ||
        span_is(span_of(name), "kHz"))
        return problem_set(problem, "'%s' would be the command; join it to its number", name);
    return sets ||
           problem_set(problem, "nothing to set for '%s'; use -g, -f, --min or --max", name);
}

static bool read_arguments(int argc, char **argv, struct arguments *arguments,
                           struct problem *problem)
{
    static const struct option options[] = {
        {"cpus", required_argument, NULL, 'c'},
        {"governor", required_argument, NULL, 'g'},
        {"freq", required_argument, NULL, 'f'},
        {"min", required_argument, NULL, 'm'},
        {"max", required_argument, NULL, 'M'},
        {"format", required_argument, NULL, 'F'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (;;) {
        const char *word = argv[optind];
        const int key = getopt_long(argc, argv, "+:c:g:f:h", options, NULL);
        if (key == -1)
            break;
        if (!read_option(key, word, arguments, problem))
            return false;
    }
    arguments->command = optind < argc ? argv + optind : NULL;
    return arguments->help || check_command(arguments, problem);
}

/* Only in another machine's dump may that machine's description say which CPUs the job has. */
static bool find_job(struct cpuset *inherited, struct cpuset *reachable, struct problem *problem)
{
    affinity_get(0, inherited);
    affinity_reachable(reachable);
    if (!setting(SETTING_SYSROOT) || !topology_description_variable())
        return true;
    const struct topology *topology = topology_get(problem);
    if (topology)
        *inherited = *reachable = topology->allowed;
    return topology != NULL;
}

static bool choose(const struct arguments *arguments, struct cpuset *cpus, struct problem *problem)
{
    struct cpuset reachable;
    struct cpu_list list = {0};

    memset(cpus, 0xff, sizeof *cpus);
    if (arguments->command && !find_job(cpus, &reachable, problem))
        return false;
    if (!arguments->expression)
        return true;
    if (!chosen_cpus(arguments->expression, arguments->command ? &reachable : NULL, &list, problem))
        return false;
    cpu_list_to_set(&list, cpus);
    return true;
}

static bool find_policies(const struct arguments *arguments, const struct cpuset *cpus,
                          struct freq_policies *policies, struct problem *problem)
{
    if (!freq_read_policies(cpus, policies))
        return problem_set(problem, "out of memory");
    return policies->count ||
           problem_set(problem,
                       "there is no cpufreq for %s: a hypervisor or the firmware sets the "
                       "frequency, or no driver is loaded; the CLOCK group measures it",
                       arguments->expression ? "these CPUs" : "this machine");
}

int command_freq(int argc, char **argv)
{
    struct arguments arguments = {0};
    struct freq_policies policies = {0};
    struct problem problem;
    struct cpuset cpus;
    int status = EXIT_SUCCESS;

    if (!read_arguments(argc, argv, &arguments, &problem)) {
        complain("%s", problem.text);
        return EXIT_USAGE;
    }
    if (arguments.help) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    settings_load();
    if (!choose(&arguments, &cpus, &problem) ||
        !find_policies(&arguments, &cpus, &policies, &problem)) {
        complain("%s", problem.text);
        status = arguments.command ? EXIT_RUN_FAILED : EXIT_FAILURE;
    } else if (arguments.command) {
        status = freq_hold(&arguments.wish, &cpus, &policies, arguments.command);
    } else {
        (arguments.json ? freq_print_json : freq_print_table)(&policies);
    }
    free(policies.each);
    return status;
}
