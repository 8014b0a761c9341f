/* Every per-model formula, on one made-up run of 2 seconds whose answers were worked out apart from
 * the group files. Counts go by the vendors' names, so a variable on the wrong event shows too. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "groups/formula.h"
#include "tests/unit/groups_data.h"

/* clang-format off */
static const struct count {
    const char *names;
    double millions;
} counts[] = {
    /* DP: 100 + 60 + 40 (+ 200) million operations. SP: 20 + 60 + 320 (+ 1600). */
    {"fp_arith_inst_retired.scalar_double", 100},
    {"fp_arith_inst_retired.128b_packed_double", 30},
    {"fp_arith_inst_retired.256b_packed_double", 10},
    {"fp_arith_inst_retired.512b_packed_double", 25},
    {"fp_arith_inst_retired.scalar_single", 20},
    {"fp_arith_inst_retired.128b_packed_single", 15},
    {"fp_arith_inst_retired.256b_packed_single", 40},
    {"fp_arith_inst_retired.512b_packed_single", 100},
    {"fp_flops_retired.fp64", 300},
    {"fp_flops_retired.fp32", 500},
    {"fp_ret_sse_avx_ops.all", 700},
    {"fp_ret_sse_avx_ops.scalar_double_flops", 50},
    {"fp_ret_sse_avx_ops.packed_double_flops", 150},
    {"fp_ret_sse_avx_ops.scalar_single_flops", 60},
    {"fp_ret_sse_avx_ops.packed_single_flops", 540},
    {"fp_scale_ops_spec", 150},
    {"fp_fixed_ops_spec", 100},

    /* 3.2 GB enter L1 and 0.8 GB leave it; half as much enters and leaves L2. */
    {"l1d.replacement l1d_cache_refill l2_request_g1.all_no_prefetch", 50},
    {"l1d.m_evict l2_trans.l1d_wb l1d_cache_wb", 12.5},
    {"l2_lines_in.all l2d_cache_refill", 25},
    {"l2_trans.l2_wb l2d_cache_wb", 6.25},
    {"l2_cache_req_stat.ic_dc_miss_in_l2", 5},
    {"l2_pf_miss_l2_hit_l3 l2_pf_miss_l2_hit_l3.all l2_pf_miss_l2_hit_l3.l2_hwpf", 8},
    {"l2_pf_miss_l2_l3 l2_pf_miss_l2_l3.all l2_pf_miss_l2_l3.l2_hwpf", 12},

    {"instructions inst_retired.any_p", 4000},
    {"dtlb_load_misses.walk_completed", 8},
    {"dtlb_store_misses.walk_completed", 2},
    {"ls_l1_d_tlb_miss.all_l2_miss dtlb_walk", 12},
    {"itlb_misses.walk_completed itlb_walk", 1},
    {"bp_l1_tlb_miss_l2_tlb_miss bp_l1_tlb_miss_l2_tlb_miss.all", 1},

    /* Before corrections, 40% of the slots retire, 10% are thrown away, and 20% get nothing from
     * the frontend. `slots` is not the sum of its shares, so that mixing the two up shows. */
    {"cycles", 1000},
    {"slots", 5000},
    {"uops_retired.retire_slots topdown-retiring topdown_retiring.all", 1600},
    {"topdown-bad-spec topdown_bad_speculation.all", 400},
    {"idq_uops_not_delivered.core topdown-fe-bound topdown_fe_bound.all", 800},
    {"topdown-be-bound topdown_be_bound.all", 1200},
    {"uops_issued.any", 1800},
    {"int_misc.recovery_cycles", 50},
    {"int_misc.uop_dropping", 100}, /* 2% of the slots */
    {"int_misc.clears_count", 10},  /* at 5 slots each, 1% */
    {"ex_ret_ops", 2400},
    {"de_src_op_disp.all", 3000},
    {"de_no_dispatch_per_slot.no_ops_from_frontend", 1200},
    {"de_no_dispatch_per_slot.backend_stalls", 1500},
    {"de_no_dispatch_per_slot.smt_contention", 300},
    {"stall_frontend", 150},
    {"stall_backend", 350},
    {"op_retired", 3200},
    {"op_spec stall_slot", 4000},
    {"stall_slot_frontend", 1600},
    {"stall_slot_backend", 2400},
    {"br_mis_pred", 10}, /* one in 100 cycles */
};

#define AVX2 "BDW BDX SKL ADL MTL LNL ARL"
#define AVX512 "SKX CLX ICL ICX SPR EMR GNR"
#define FOUR_WIDE "BDW BDX SKL SKX CLX"
#define GOLDEN_COVE "SPR EMR GNR ADL MTL"
#define BIG_INTEL FOUR_WIDE " ICL ICX " GOLDEN_COVE
#define E_CORES "ADL-N SRF"
#define INTELS BIG_INTEL " LNL ARL " E_CORES
#define ZENS "Zen2 Zen3 Zen4 Zen5"
#define NEOVERSES "N1 V1 V2"

/* On hybrid CPUs, each name must also end in ", counted on P-cores". */
static const struct answer {
    const char *cpus, *metric;
    double value;
} answers[] = {
    {AVX2 " Zen5", "DP [MFLOP/s]", 100},
    {AVX512, "DP [MFLOP/s]", 200},
    {"SRF", "DP [MFLOP/s]", 150},
    {AVX2, "DP vectorized [%]", 50},
    {AVX512 " Zen5", "DP vectorized [%]", 75},
    {AVX512, "DP in AVX-512 [%]", 50},
    {AVX2, "SP [MFLOP/s]", 200},
    {AVX512, "SP [MFLOP/s]", 1000},
    {"SRF", "SP [MFLOP/s]", 250},
    {"Zen5", "SP [MFLOP/s]", 300},
    {AVX2, "SP vectorized [%]", 95},
    {AVX512, "SP vectorized [%]", 99},
    {"Zen5", "SP vectorized [%]", 90},
    {AVX512, "SP in AVX-512 [%]", 80},
    {"Zen2 Zen3 Zen4", "SP and DP together [MFLOP/s]", 350},
    {"V1", "SP and DP together, speculative, 256-bit SVE [MFLOP/s]", 200},
    {"V1", "In SVE, speculative, 256-bit SVE [%]", 75},
    {"V2", "SP and DP together, speculative [MFLOP/s]", 125},
    {"V2", "In SVE, speculative [%]", 60},

    {BIG_INTEL " " ZENS, "L2 load [MB/s]", 1600},
    {BIG_INTEL " " NEOVERSES, "L2 evict [MB/s]", 400},
    {BIG_INTEL, "L2 total [MB/s]", 2000},
    {BIG_INTEL, "L2 volume [GB]", 4},
    {ZENS, "L2 load volume [GB]", 3.2},
    {NEOVERSES, "L2 load, without prefetches [MB/s]", 1600},
    {NEOVERSES, "L2 total, without prefetches [MB/s]", 2000},
    {NEOVERSES, "L2 volume, without prefetches [GB]", 4},
    {BIG_INTEL " " NEOVERSES " " ZENS, "L3 load [MB/s]", 800},
    {BIG_INTEL " " NEOVERSES, "L3 evict [MB/s]", 200},
    {BIG_INTEL " " NEOVERSES, "L3 total [MB/s]", 1000},
    {BIG_INTEL " " NEOVERSES, "L3 volume [GB]", 2},
    {ZENS, "L3 load volume [GB]", 1.6},

    {INTELS, "Load page walks [per 1000 instructions]", 2},
    {INTELS, "Store page walks [per 1000 instructions]", 0.5},
    {ZENS " " NEOVERSES, "Data page walks [per 1000 instructions]", 3},
    {INTELS " " ZENS " " NEOVERSES, "Code page walks [per 1000 instructions]", 0.25},

    {FOUR_WIDE, "Retiring, if SMT sibling idle [%]", 40},
    {FOUR_WIDE, "Bad speculation, if SMT sibling idle [%]", 10},
    {FOUR_WIDE, "Frontend bound, if SMT sibling idle [%]", 20},
    {FOUR_WIDE, "Backend bound, if SMT sibling idle [%]", 30},
    {"ICL ICX Zen4 V1 V2 " GOLDEN_COVE " " E_CORES, "Retiring [%]", 40},
    {"Zen5", "Retiring [%]", 30},
    {"Zen4 " E_CORES, "Bad speculation [%]", 10},
    {"ICL ICX", "Bad speculation [%]", 11},
    {GOLDEN_COVE, "Bad speculation [%]", 12},
    {"Zen5", "Bad speculation [%]", 7.5},
    {"V1 V2", "Bad speculation [%]", 14},
    {"Zen4 " E_CORES, "Frontend bound [%]", 20},
    {"ICL ICX " GOLDEN_COVE, "Frontend bound [%]", 18},
    {"Zen5", "Frontend bound [%]", 15},
    {"V1", "Frontend bound [%]", 16},
    {"V2", "Frontend bound [%]", 19},
    {"V1 " GOLDEN_COVE " " E_CORES, "Backend bound [%]", 30},
    {"ICL ICX", "Backend bound [%]", 31},
    {"Zen4", "Backend bound [%]", 25},
    {"Zen5", "Backend bound [%]", 18.75},
    {"V2", "Backend bound [%]", 27},
    {"Zen4", "SMT contention [%]", 5},
    {"Zen5", "SMT contention [%]", 3.75},
    {"N1", "Frontend stalled cycles [%]", 15},
    {"N1", "Backend stalled cycles [%]", 35},
};
/* clang-format on */

static bool answered[COUNT_OF(answers)];

static double count_of(struct span event)
{
    const char *named = strstr(text_of(event), "name=");
    struct span rest = named ? span_of(named + strlen("name=")) : event, name;
    span_skip(&rest, "cpu_core/");
    span_next(&rest, '/', &name);
    const char *word = text_of(name);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (has_word(counts[i].names, word))
            return counts[i].millions * 1e6;
    return NAN;
}

static double answer_for(const struct known_cpu *cpu, const struct group_metric *metric)
{
    char title[128] = "";
    text_append(title, sizeof title, "%.*s", SPAN_ARGS(metric->name));
    if (strstr(cpu->directories, "p-core")) {
        char *qualifier = strstr(title, ", counted on P-cores");
        cr_assert_not_null(qualifier, "%s: '%s' does not mention P-cores", cpu->label, title);
        *qualifier = '\0';
    }
    text_append(title, sizeof title, " [%.*s]", SPAN_ARGS(metric->unit));
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (has_word(answers[i].cpus, cpu->label) && !strcmp(answers[i].metric, title)) {
            answered[i] = true;
            return answers[i].value;
        }
    return NAN;
}

static void check_formulas(const struct known_cpu *cpu, const char *name, const struct group *group)
{
    struct formula_inputs inputs = {.time = 2};
    uint64_t used = 0;
    for (uint32_t i = 0; i < group->counter_count; i++)
        inputs.counts[i] = count_of(group->counters[i].event);
    for (uint32_t i = 0; i < group->metric_count; i++) {
        const struct group_metric *metric = &group->metrics[i];
        const double value = formula_evaluate(group, metric->formula, &inputs);
        const double expected = answer_for(cpu, metric);
        cr_expect(fabs(value - expected) < 1e-9,
                  "%s %s: '%s' is %g, not %g (nan: a count or an answer is missing here)",
                  cpu->label, name, text_of(metric->name), value, expected);
        used |= metric->inputs.words[0];
    }
    cr_expect_eq(used, (UINT64_C(1) << group->counter_count) - 1, "%s %s has an unused event",
                 cpu->label, name);
}

Test(groups_data, every_formula_gives_its_known_answer)
{
    for (size_t i = 0; i < known_cpu_count; i++)
        each_group_of(&known_cpus[i], check_formulas);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        cr_expect(answered[i], "no '%s' on %s", answers[i].metric, answers[i].cpus);
}
