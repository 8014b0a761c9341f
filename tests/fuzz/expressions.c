/* PERFRT_PIN, alone and under a launcher, on an uneven machine. */
#include "pinning/resolve.h"
#include "tests/fuzz/support/target.h"

enum { CORES = 12, FAST_CORES = 8, CPUS = CORES + FAST_CORES };

static struct topology_cpu cpus[CPUS];
static struct topology topology = {
    .cpus = cpus, .core_count = CORES, .core_kinds = 2, .domain_count = {1, 2, 2, 4, 3}};
static struct cpuset whole, some, one;

static const struct topology *get_topology(struct problem *problem)
{
    (void)problem;
    return &topology;
}

/* Only fast cores have a sibling, and the last core has no NUMA node. */
static void start(void)
{
    for (uint32_t core = 0; core < CORES; core++) {
        const uint16_t slow = core >= FAST_CORES, node = core == CORES - 1 ? NO_DOMAIN : core / 4;
        for (uint16_t sibling = 0; sibling < 2 - slow; sibling++) {
            const uint16_t number = core + sibling * CORES;
            cpus[topology.cpu_count++] = (struct topology_cpu){
                number, core, slow, slow + 1, {0, core / 6, core / 6, core / 3, node}, 0};
            cpuset_add(&whole, number);
            if (number % 3 && core > 3)
                cpuset_add(&some, number);
        }
    }
    topology.allowed = whole;
    cpuset_add(&one, 5);
}

static void try_in(struct span text, const struct resolve_context *context)
{
    struct cpu_list list, again = {0};
    struct problem problem = {0};
    if (!resolve(text, context, &list, &problem)) {
        REQUIRE(problem.text[0]);
        resolve_explain(context, &problem);
        return;
    }
    REQUIRE(fuzz_list_is_sound(&list));
    /* Descendants get the list as text. */
    if (list.count > 256)
        return;
    REQUIRE(cpu_list_parse(&again, span_of(cpu_list_text(&list)), &problem));
    REQUIRE(again.count == list.count);
    for (uint32_t slot = 0; slot < list.count; slot++)
        REQUIRE(again.cpus[slot] == list.cpus[slot]);
}

static void run(struct span input)
{
    try_in(input, &(struct resolve_context){get_topology, {-1, -1, -1, -1}, whole, whole});
    try_in(input, &(struct resolve_context){get_topology, {1, 2, 1, 2}, some, some});
    try_in(input, &(struct resolve_context){get_topology, {40, 64, 22, 23}, some, one});
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("auto", "0-3,8, 7-4", "S0:0-2@S1:1", "L:N:0,2", "L:0-3", "E:N:4:1:2", "E:C1:2",
                   "M:scatter", "S:balanced", "N:cbalanced:4", "d1:0", "0-3_M1:0-1", "S1", "8191"),
    .start = start,
    .run = run,
};
