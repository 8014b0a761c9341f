/* `perfrt topology`: shows the machine, and what an expression selects on it. */
#include "tools/perfrt/topology/topology.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "pinning/resolve.h"
#include "tools/perfrt/commands.h"

static const char usage[] =
    "Usage: perfrt topology [--format table|json]\n"
    "       perfrt topology --resolve EXPR [--ranks N]\n"
    "\n"
    "Shows sockets, NUMA nodes, caches and cores, and which CPUs this process may use.\n"
    "\n"
    "  --format FORMAT  table (the default) or json\n"
    "  --json           the same as --format json\n"
    "  --resolve EXPR   print the CPUs that `perfrt run -c EXPR` would use\n"
    "  --ranks N        split them among N ranks on this node, a line each\n"
    "  -h, --help       show this text\n"
    "\n"
    "Expressions: auto  0-3,8  S0  S1:0-3  E:N:4:1:2  M:scatter:8  S0:0@S1:0  0-3_4-5\n"
    "HWLOC_XMLFILE or HWLOC_SYNTHETIC selects another machine.\n";

struct arguments {
    const char *expression;
    uint64_t ranks; /* 0 if not given */
    bool json, help;
};

static bool read_arguments(int argc, char **argv, struct arguments *arguments,
                           struct problem *problem)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},  {"json", no_argument, NULL, 'j'},
        {"resolve", required_argument, NULL, 'r'}, {"ranks", required_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    for (;;) {
        const char *word = argv[optind];
        const int key = getopt_long(argc, argv, "+:h", options, NULL);
        const struct span value = span_trim(span_of(optarg));
        switch (key) {
        case -1:
            return optind == argc ||
                   problem_set(problem, "unexpected '%s'; an expression follows --resolve",
                               argv[optind]);
        case 'f':
            arguments->json = span_is(value, "json");
            if (!arguments->json && !span_is(value, "table"))
                return problem_set(problem, "--format is '%s'; use table or json", optarg);
            break;
        case 'j':
            arguments->json = true;
            break;
        case 'r':
            arguments->expression = optarg;
            if (!value.length)
                return problem_set(problem, "--resolve needs an expression, such as auto");
            break;
        case 'n':
            if (!span_to_number(value, 10, &arguments->ranks) || !arguments->ranks ||
                arguments->ranks > CPU_LIST_MAX)
                return problem_set(problem, "--ranks is '%s'; use a number from 1 to %d", optarg,
                                   CPU_LIST_MAX);
            break;
        case 'h':
            arguments->help = true;
            break;
        case ':':
            return problem_set(problem, "%s needs a value", word);
        default:
            return problem_set(problem, "unknown option %s; see `perfrt topology --help`", word);
        }
    }
}

/* The CPUs that a plain number may name. */
static bool find_usable(struct cpuset *usable, struct problem *problem)
{
    affinity_reachable(usable);
    if (!topology_description_variable() && !getenv("HWLOC_FSROOT"))
        return true;
    const struct topology *topology = topology_get(problem);
    if (topology && topology->described)
        *usable = topology->allowed;
    return topology != NULL;
}

/* Prints nothing unless every rank has a list. */
static bool print_lists(const struct arguments *arguments, struct problem *problem)
{
    static struct cpu_list lists[CPU_LIST_MAX];
    const int32_t ranks = (int32_t)arguments->ranks;
    struct resolve_context context = {.topology = topology_get};
    struct cpuset usable;
    if (!find_usable(&usable, problem))
        return false;
    affinity_get(0, &context.job);
    context.binding = context.job;

    for (int32_t rank = 0; rank < ranks; rank++) {
        context.place = (struct rank_place){rank, ranks, rank, ranks};
        if (resolve(span_of(arguments->expression), &context, &lists[rank], problem) &&
            resolve_check_usable(&lists[rank], &usable, problem))
            continue;
        resolve_explain(&context, problem);
        const struct problem cause = *problem;
        return problem_set(problem, "cannot resolve '%.*s': %s",
                           SPAN_ARGS(span_of(arguments->expression)), cause.text);
    }
    for (int32_t rank = 0; rank < ranks; rank++) {
        const char *text = cpu_list_text(&lists[rank]);
        if (!text)
            return problem_set(problem, "out of memory");
        if (arguments->json)
            printf("%s[%s]%s\n", rank ? " " : "[", text, rank + 1 < ranks ? "," : "]");
        else
            puts(text);
    }
    return true;
}

static bool print_machine(bool json, struct problem *problem)
{
    const struct topology *topology = topology_get(problem);
    struct machine machine;
    struct cpuset inherited;
    if (!topology)
        return false;
    affinity_get(0, &inherited);
    machine_init(&machine, topology, &inherited);
    (json ? topology_print_json : topology_print_picture)(&machine);
    return true;
}

/* Without --ranks, `a_b` shows each of its parts. */
static uint64_t count_parts(struct span text)
{
    uint64_t count = 0;
    for (struct span part; count < CPU_LIST_MAX && span_next(&text, '_', &part);)
        count++;
    return count;
}

int command_topology(int argc, char **argv)
{
    struct arguments arguments = {0};
    struct problem problem;

    if (!read_arguments(argc, argv, &arguments, &problem)) {
        complain("%s", problem.text);
        return EXIT_USAGE;
    }
    if (arguments.help) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (arguments.ranks && !arguments.expression) {
        complain("--ranks needs --resolve, as in `perfrt topology --resolve auto --ranks 4`");
        return EXIT_USAGE;
    }
    if (!arguments.ranks)
        arguments.ranks = count_parts(span_of(arguments.expression));
    if (arguments.expression ? print_lists(&arguments, &problem)
                             : print_machine(arguments.json, &problem))
        return EXIT_SUCCESS;
    complain("%s", problem.text);
    return EXIT_FAILURE;
}
