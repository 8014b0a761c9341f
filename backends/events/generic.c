#include "backends/events/catalog.h"

#include <linux/perf_event.h>
#include <string.h>

#define HARDWARE(config) SOURCE_PERF, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(source, config) SOURCE_##source, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

/* The kernel keeps CPU time, switches and faults for every thread anyway. Its figures need no
 * permission, and unlike perf's they are whole for an ordinary user. */
static const struct generic_event events[] = {
    {"cycles", HARDWARE(CPU_CYCLES), "Core clock cycles"},
    {"cpu-cycles", HARDWARE(CPU_CYCLES), "The same as cycles"},
    {"instructions", HARDWARE(INSTRUCTIONS), "Retired instructions"},
    {"cache-references", HARDWARE(CACHE_REFERENCES), "Accesses to a cache; the CPU decides which"},
    {"cache-misses", HARDWARE(CACHE_MISSES), "Misses in that cache"},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), "Retired branches"},
    {"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "The same as branches"},
    {"branch-misses", HARDWARE(BRANCH_MISSES), "Mispredicted branches"},
    {"bus-cycles", HARDWARE(BUS_CYCLES), "Bus clock cycles"},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles in which the front end delivered nothing"},
    {"idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "The same as stalled-cycles-frontend"},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles in which the back end accepted nothing"},
    {"idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "The same as stalled-cycles-backend"},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES), "Cycles at the nominal frequency"},
    {"task-clock", SOFTWARE(CPU_CLOCK, TASK_CLOCK), "CPU time in nanoseconds"},
    {"cpu-clock", SOFTWARE(CPU_CLOCK, CPU_CLOCK), "The same as task-clock"},
    {"context-switches", SOFTWARE(SWITCHES, CONTEXT_SWITCHES),
     "Times that the thread left its CPU"},
    {"cs", SOFTWARE(SWITCHES, CONTEXT_SWITCHES), "The same as context-switches"},
    {"page-faults", SOFTWARE(FAULTS, PAGE_FAULTS), "Page faults, minor and major"},
    {"faults", SOFTWARE(FAULTS, PAGE_FAULTS), "The same as page-faults"},
    {"minor-faults", SOFTWARE(MINOR_FAULTS, PAGE_FAULTS_MIN), "Page faults that needed no I/O"},
    {"major-faults", SOFTWARE(MAJOR_FAULTS, PAGE_FAULTS_MAJ), "Page faults that needed I/O"},
    {"cpu-migrations", SOFTWARE(PERF, CPU_MIGRATIONS), "Moves of the thread to another CPU"},
    {"migrations", SOFTWARE(PERF, CPU_MIGRATIONS), "The same as cpu-migrations"},
    {"alignment-faults", SOFTWARE(PERF, ALIGNMENT_FAULTS), "Unaligned accesses that trapped"},
    {"emulation-faults", SOFTWARE(PERF, EMULATION_FAULTS), "Instructions that the kernel emulated"},
};

enum {
    LOAD = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORE = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCH = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/* Each list of words starts with the usual one. */
static const struct {
    const char *words, *description;
    uint32_t operations;
} caches[] = {
    [PERF_COUNT_HW_CACHE_L1D] = {"L1-dcache l1-data l1-d l1d", "Level 1 data cache",
                                 LOAD | STORE | PREFETCH},
    [PERF_COUNT_HW_CACHE_L1I] = {"L1-icache l1-instruction l1-i l1i", "Level 1 instruction cache",
                                 LOAD | PREFETCH},
    [PERF_COUNT_HW_CACHE_LL] = {"LLC", "Last-level cache", LOAD | STORE | PREFETCH},
    [PERF_COUNT_HW_CACHE_DTLB] = {"dTLB d-tlb data-tlb", "Data TLB", LOAD | STORE | PREFETCH},
    [PERF_COUNT_HW_CACHE_ITLB] = {"iTLB i-tlb instruction-tlb", "Instruction TLB", LOAD},
    [PERF_COUNT_HW_CACHE_BPU] = {"branch bpu btb bpc", "Branch predictor", LOAD},
    [PERF_COUNT_HW_CACHE_NODE] = {"node", "Local NUMA node", LOAD | STORE | PREFETCH},
};

static const struct {
    const char *one, *many, *words;
} operations[] = {
    [PERF_COUNT_HW_CACHE_OP_READ] = {"load", "loads", "load loads read"},
    [PERF_COUNT_HW_CACHE_OP_WRITE] = {"store", "stores", "store stores write"},
    [PERF_COUNT_HW_CACHE_OP_PREFETCH] = {"prefetch", "prefetches",
                                         "prefetch prefetches speculative-read speculative-load"},
};

/* Removes one of `words` from the start of `text`, and the hyphen after it. */
static bool take_word(struct span *text, const char *words)
{
    for (struct span rest = span_of(words), word; span_next(&rest, ' ', &word);) {
        char terminated[24] = "";
        memcpy(terminated, word.at, word.length);
        struct span left = *text;
        if (span_skip(&left, terminated) &&
            (!left.length || (span_skip(&left, "-") && left.length))) {
            *text = left;
            return true;
        }
    }
    return false;
}

/* CACHE[-OPERATION][-RESULT], where loads and accesses are the defaults. */
static bool find_cache_event(struct span name, struct generic_event *found)
{
    uint32_t cache = 0, operation = PERF_COUNT_HW_CACHE_OP_READ;
    while (!take_word(&name, caches[cache].words))
        if (++cache == COUNT_OF(caches))
            return false;
    if (!name.length)
        return false;
    for (uint32_t i = 0; i < COUNT_OF(operations); i++)
        if (take_word(&name, operations[i].words)) {
            operation = i;
            break;
        }
    const bool misses = take_word(&name, "misses miss");
    if (!misses)
        take_word(&name, "refs reference ops access");
    *found = (struct generic_event){.source = SOURCE_PERF,
                                    .type = PERF_TYPE_HW_CACHE,
                                    .config = cache | operation << 8 | (uint32_t)misses << 16};
    return !name.length && caches[cache].operations >> operation & 1;
}

bool generic_find(struct span name, struct generic_event *found)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (span_is(name, events[i].name)) {
            *found = events[i];
            return true;
        }
    return find_cache_event(name, found);
}

#define CORE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define LOADS(cache, result)                                                                       \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* The aliases that Arm's and Apple's drivers take for a generic event, in order of preference. */
static const struct {
    uint32_t type, config;
    const char *aliases;
} arm_events[] = {
    {CORE(CPU_CYCLES), "cpu_cycles cycles"},
    {CORE(INSTRUCTIONS), "inst_retired instructions"},
    {CORE(CACHE_REFERENCES), "l1d_cache"},
    {CORE(CACHE_MISSES), "l1d_cache_refill"},
    {CORE(BRANCH_INSTRUCTIONS), "br_retired pc_write_retired"},
    {CORE(BRANCH_MISSES), "br_mis_pred"},
    {CORE(BUS_CYCLES), "bus_cycles"},
    {CORE(STALLED_CYCLES_FRONTEND), "stall_frontend"},
    {CORE(STALLED_CYCLES_BACKEND), "stall_backend"},
    {LOADS(L1D, ACCESS), "l1d_cache"},
    {LOADS(L1D, MISS), "l1d_cache_refill"},
    {LOADS(L1I, ACCESS), "l1i_cache"},
    {LOADS(L1I, MISS), "l1i_cache_refill"},
    {LOADS(LL, ACCESS), "ll_cache_rd"},
    {LOADS(LL, MISS), "ll_cache_miss_rd"},
    {LOADS(DTLB, ACCESS), "l1d_tlb"},
    {LOADS(DTLB, MISS), "l1d_tlb_refill"},
    {LOADS(ITLB, ACCESS), "l1i_tlb"},
    {LOADS(ITLB, MISS), "l1i_tlb_refill"},
    {LOADS(BPU, ACCESS), "br_pred"},
    {LOADS(BPU, MISS), "br_mis_pred"},
};

static bool find_arm_code(const struct pmu *pmu, const char *aliases, uint64_t *config)
{
    struct pmu_alias alias;
    for (struct span rest = span_of(aliases), name; span_next(&rest, ' ', &name);) {
        if (!pmu_find_alias(pmu, name, &alias))
            continue;
        struct span terms = span_of(alias.terms);
        return span_skip(&terms, "event=0x") && span_to_number(terms, 16, config);
    }
    return false;
}

/* A generic code names its PMU in the upper half, but Arm's drivers accept that only from Linux
 * 6.6. Their own codes work on every kernel. */
struct event_code generic_code_on(const struct pmu *pmu, const struct generic_event *generic)
{
    const bool is_arm = strncmp(pmu->name, "cpu", 3) != 0;
    uint64_t config;
    for (size_t i = 0; is_arm && i < COUNT_OF(arm_events); i++)
        if (arm_events[i].type == generic->type && arm_events[i].config == generic->config &&
            find_arm_code(pmu, arm_events[i].aliases, &config))
            return (struct event_code){.type = pmu->type, .pmu = pmu->type, .config = config};
    return (struct event_code){.type = generic->type,
                               .pmu = pmu->type,
                               .config = generic->config | (uint64_t)pmu->type << 32};
}

void generic_each(void (*visit)(const char *name, const char *description, void *context),
                  void *context)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        visit(events[i].name, events[i].description, context);
    for (uint32_t cache = 0; cache < COUNT_OF(caches); cache++)
        for (uint32_t i = 0; i < 2 * COUNT_OF(operations); i++) {
            const uint32_t operation = i / 2;
            const bool misses = i % 2;
            if (!(caches[cache].operations >> operation & 1))
                continue;
            struct span words = span_of(caches[cache].words), usual;
            span_next(&words, ' ', &usual);
            char name[48] = "", description[64] = "";
            text_append(name, sizeof name, "%.*s-%s%s", SPAN_ARGS(usual),
                        misses ? operations[operation].one : operations[operation].many,
                        misses ? "-misses" : "");
            text_append(description, sizeof description, "%s: %s%s", caches[cache].description,
                        operations[operation].many, misses ? " that missed" : "");
            visit(name, description, context);
        }
}
