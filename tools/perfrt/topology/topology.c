/* `perfrt topology`: shows the machine, and what an expression selects on it. */
#include "tools/perfrt/topology/topology.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/settings/settings.h"
#include "pinning/gpus.h"
#include "tools/lib/json.h"
#include "tools/lib/options.h"

static const char *expression;
static uint32_t ranks_given;
static bool near_gpus;
static enum output_format format;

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

static void put_list(struct json *json, const char *key, const struct cpu_list *list)
{
    IN_ARRAY(json, key)
        for (uint32_t i = 0; i < list->count; i++)
            json_put_integer(json, NULL, list->cpus[i]);
}

static void print_lists_as_json(const struct cpu_list lists[], const struct cpu_list gpus[],
                                int32_t count)
{
    struct json json = {.out = stdout, .compact = true};

    IN_LINES(&json, NULL)
        for (int32_t rank = 0; rank < count; rank++) {
            if (!near_gpus) {
                put_list(&json, NULL, &lists[rank]);
                continue;
            }
            IN_OBJECT(&json, NULL) {
                put_list(&json, "cpus", &lists[rank]);
                put_list(&json, "gpus", &gpus[rank]);
            }
        }
}

static bool resolve_rank(const struct resolve_context *context, struct gpu_list gpus,
                         struct cpu_list *cpus, struct cpu_list *numbers, struct problem *problem)
{
    if (!near_gpus)
        return resolve(span_of(expression), context, cpus, problem);
    const struct gpu_ownership of_job = {.owner = GPUS_OF_JOB};
    bool done = resolve_near_gpus(span_of(expression), context, &of_job, &gpus, cpus, problem) &&
                cpus->count;
    for (uint32_t i = 0; done && i < gpus.count; i++)
        done = cpu_list_add(numbers, gpus.items[i].number, problem);
    return done;
}

/* Prints nothing unless every rank has a list. */
static bool print_lists(int32_t ranks, struct problem *problem)
{
    static struct cpu_list lists[CPU_LIST_MAX], gpus[CPU_LIST_MAX];
    static struct gpu_list visible;
    struct resolve_context context = {.topology = topology_get};
    struct cpuset usable;
    if (near_gpus) {
        const struct topology *topology = topology_get_with_devices(problem);
        if (!topology || !gpus_visible(topology, &visible, problem))
            return problem_set(problem, "--gpus is 'near': %s", problem->text);
    }
    if (!find_usable(&usable, problem))
        return false;
    affinity_get(0, &context.job);
    context.binding = context.job;

    for (int32_t rank = 0; rank < ranks; rank++) {
        context.place = (struct rank_place){rank, ranks, rank, ranks};
        if (resolve_rank(&context, visible, &lists[rank], &gpus[rank], problem) &&
            resolve_check_usable(&lists[rank], &usable, problem))
            continue;
        resolve_explain(&context, problem);
        return problem_set(problem, "cannot resolve '%.*s': %s", SPAN_ARGS(span_of(expression)),
                           problem->text);
    }
    if (format == JSON_FORMAT)
        print_lists_as_json(lists, gpus, ranks);
    for (int32_t rank = 0; format == TABLE_FORMAT && rank < ranks; rank++)
        printf("%s%s%s\n", (char *)allocated((char *)cpu_list_text(&lists[rank])),
               near_gpus ? " " : "",
               near_gpus ? (char *)allocated((char *)cpu_list_text(&gpus[rank])) : "");
    return true;
}

static bool print_machine(struct problem *problem)
{
    const struct topology *topology = topology_get_with_devices(problem);
    struct machine machine;
    struct cpuset inherited;
    if (!topology)
        return false;
    affinity_get(0, &inherited);
    machine_init(&machine, topology, &inherited);
    (format == JSON_FORMAT ? topology_print_json : topology_print_picture)(&machine);
    return true;
}

/* Without --ranks, `a_b` shows each of its parts. */
static uint32_t count_parts(struct span text)
{
    uint32_t count = 0;
    for (struct span part; count < CPU_LIST_MAX && span_next(&text, '_', &part);)
        count++;
    return count;
}

static int run(char **operands)
{
    if (near_gpus && !expression)
        expression = "auto";
    const uint32_t ranks = ranks_given ? ranks_given : count_parts(span_of(expression));
    struct problem problem;

    (void)operands;
    if (ranks_given && !expression)
        bad_usage("--ranks needs --resolve, as in `perfrt topology --resolve auto --ranks 4`");
    if (ranks > CPU_LIST_MAX)
        bad_usage("--ranks is '%u'; use a number from 1 to %d", ranks, CPU_LIST_MAX);
    if (!expression && setting(SETTING_SYSROOT) && !topology_description_variable())
        complain("these are this machine's CPUs, not those under PERFRT_SYSROOT; for another "
                 "machine's, set HWLOC_XMLFILE");
    if (!(expression ? print_lists((int32_t)ranks, &problem) : print_machine(&problem)))
        give_up("%s", problem.text);
    return EXIT_SUCCESS;
}

static void take_gpus(const struct option_use *use)
{
    near_gpus = span_is(span_trim(span_of(use->value)), "near");
    if (!near_gpus)
        bad_usage("--gpus is '%.200s'; use near", use->value);
}

static const struct option options[] = {
    {"--resolve", "EXPR", "print the CPUs that `perfrt run -c EXPR` would use, comma-separated",
     .text = &expression, .once = true, .take = option_refuse_blank},
    {"--ranks", "N", "split them among N unbound ranks on this node, a line each",
     .count = &ranks_given},
    {"--gpus", "near", "share out the GPUs too, and print each rank's after a blank",
     .take = take_gpus},
    FORMAT_OPTIONS(&format),
    {0},
};

const struct command topology_command = {
    .name = "perfrt topology",
    .usage = "[OPTION...]\n\n"
             "Shows sockets, NUMA nodes, caches, cores, GPUs and network cards, and which CPUs\n"
             "this process may use.\n",
    .notes = "Expressions: auto  0-3,8  S0  S1:0-3  E:N:4:1:2  M:scatter:8  S0:0@S1:0  0-3_4-5\n"
             "HWLOC_XMLFILE or HWLOC_SYNTHETIC selects another machine.\n",
    .options = options,
    .run = run,
    .if_too_many = "an expression follows --resolve",
};
