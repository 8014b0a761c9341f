/* `perfrt freq`: shows cpufreq's policies, or changes them while a command runs. */
#include "tools/perfrt/freq/freq.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings/settings.h"
#include "pinning/topology.h"
#include "tools/lib/option_values.h"
#include "tools/lib/options.h"

static const char *expression;
static struct freq_request request;
static enum output_format format;

enum { LOWER_LIMIT = 1, UPPER_LIMIT = 2 };

static void take_limits(const struct option_use *use)
{
    struct frequency frequency;
    struct problem problem;

    if (!frequency_parse(use->name, use->value, &frequency, &problem))
        bad_usage("%s", problem.text);
    if (use->option->number & LOWER_LIMIT)
        request.min = frequency;
    if (use->option->number & UPPER_LIMIT)
        request.max = frequency;
}

static void check_command(const char *name)
{
    const bool sets = request.governor || request.min.kind || request.max.kind;

    if (sets && !name)
        bad_usage(
            "a setting lasts while a command runs, so name one, as in `perfrt freq -f 2GHz ./app`");
    if (span_is(span_of(name), "GHz") || span_is(span_of(name), "MHz") ||
        span_is(span_of(name), "kHz"))
        bad_usage("'%s' would be the command; join it to its number", name);
    if (name && !sets)
        bad_usage("nothing to set for '%s'; use -g, -f, --min or --max", name);
}

/* Only in another machine's dump may that machine's description say which CPUs the job has. */
static void find_job(struct cpuset *inherited, struct cpuset *reachable)
{
    struct problem problem;

    affinity_get(0, inherited);
    affinity_reachable(reachable);
    if (!setting(SETTING_SYSROOT) || !topology_description_variable())
        return;
    const struct topology *topology = topology_get(&problem);
    if (!topology)
        give_up("%s", problem.text);
    *inherited = *reachable = topology->allowed;
}

static int run(char **command)
{
    static struct freq_policies policies;
    struct cpuset cpus, reachable;

    check_command(*command);
    memset(&cpus, 0xff, sizeof cpus);
    if (*command) {
        failure_status = EXIT_RUN_FAILED;
        find_job(&cpus, &reachable);
    }
    if (expression) {
        const struct cpu_list list = chosen_cpus(expression, *command ? &reachable : NULL);
        cpu_list_to_set(&list, &cpus);
    }
    freq_read_policies(&cpus, &policies);
    if (!policies.count)
        give_up(
            "there is no cpufreq for %s: a hypervisor or the firmware sets the frequency, or no "
            "driver is loaded; the CLOCK group measures it",
            expression ? "these CPUs" : "this machine");
    if (*command)
        return freq_run_changed(&request, &cpus, &policies, command);
    (format == JSON_FORMAT ? freq_print_json : freq_print_table)(&policies);
    return EXIT_SUCCESS;
}

static const struct option options[] = {
    {"-c, --cpus", "EXPR", "these CPUs; by default it shows all, and sets those that it inherited",
     .text = &expression, .once = true},
    FORMAT_OPTIONS(&format),
    {.help = "Settings"},
    {"-g, --governor", "NAME", "such as performance", .text = &request.governor},
    {"-f, --freq", "FREQ",
     "both limits, such as 2.4GHz or 2400MHz; min, max and base are the CPU's own",
     .take = take_limits, .number = LOWER_LIMIT | UPPER_LIMIT},
    {"--min", "FREQ", "the lower limit", .take = take_limits, .number = LOWER_LIMIT},
    {"--max", "FREQ", "the upper limit", .take = take_limits, .number = UPPER_LIMIT},
    {0},
};

const struct command freq_command = {
    .name = "perfrt freq",
    .usage = "[OPTION...] [SETTING... [--] COMMAND...]\n\n"
             "Shows the CPUs' governors and frequencies, or sets them until COMMAND ends.\n",
    .notes = "Example: perfrt freq -c 0-3 -f 2GHz perfrt run -c 0-3 ./app\n",
    .options = options,
    .run = run,
    .takes_command = true,
};
