/* Every shipped event code, for every CPU that uses it, against libpfm4 and the vendors' tables. */
#include <criterion/criterion.h>
#include <glob.h>
#include <jansson.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/groups_data.h"

/* What neither source confirms. perfrt-groups(5) lists the same. */
static const struct unconfirmed {
    const char *cpus, *name;
    uint64_t code;
} unconfirmed[] = {
    /* From LIKWID's event lists; Intel publishes no such event after Broadwell. */
    {"SKL SKX CLX", "l1d.m_evict", 0x0451},
    {"ICL ICX", "l2_trans.l1d_wb", 0x10f0},
    {"SPR EMR GNR ADL MTL", "l2_trans.l1d_wb", 0x1023},
    /* From Linux's table and LIKWID's list; libpfm4 lacks the lowest bit of the umask. */
    {"Zen3", "l2_request_g1.all_no_prefetch", 0xf960},
    /* From LIKWID's event list; Linux's table has the type bits, but selects no operation. */
    {"Zen5", "fp_ret_sse_avx_ops.scalar_single_flops", 0x4f03},
    {"Zen5", "fp_ret_sse_avx_ops.packed_single_flops", 0x6f03},
    {"Zen5", "fp_ret_sse_avx_ops.scalar_double_flops", 0x8f03},
    {"Zen5", "fp_ret_sse_avx_ops.packed_double_flops", 0xaf03},
};

/* libpfm4 has names of its own for AMD's events. */
static const char *const libpfm_names[][2] = {
    {"fp_ret_sse_avx_ops.all", "RETIRED_SSE_AVX_FLOPS:ANY"},
    {"l2_request_g1.all_no_prefetch",
     "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CACHEABLE_IC_READ:CHANGE_TO_X:GROUP2"},
    {"l2_cache_req_stat.ic_dc_miss_in_l2",
     "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS"},
    {"l2_pf_miss_l2_hit_l3", "L2_PREFETCH_HIT_L3:ANY"},
    {"l2_pf_miss_l2_l3", "L2_PREFETCH_MISS_L3:ANY"},
    {"l2_pf_miss_l2_hit_l3.all", "L2_PREFETCH_HIT_L3:L2_HW_PREFETCHER:L1_HW_PREFETCHER"},
    {"l2_pf_miss_l2_l3.all", "L2_PREFETCH_MISS_L3:L2_HW_PREFETCHER:L1_HW_PREFETCHER"},
    {"ls_l1_d_tlb_miss.all_l2_miss", "L1_DTLB_MISS:TLB_RELOAD_1G_L2_MISS:TLB_RELOAD_2M_L2_MISS:"
                                     "TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_4K_L2_MISS"},
    {"bp_l1_tlb_miss_l2_tlb_miss", "L1_ITLB_MISS_L2_ITLB_MISS:IF1G:IF2M:IF4K"},
    {"bp_l1_tlb_miss_l2_tlb_miss.all", "L1_ITLB_MISS_L2_ITLB_MISS:IF1G:IF2M:IF4K:COALESCED4K"},
};

/* The kernel supplies the codes of these. */
static const char *const kernel_names[] = {
    "cycles",           "instructions",     "slots",           "topdown-retiring",
    "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"};

static uint64_t x86_code(uint64_t event, uint64_t umask, uint64_t edge, uint64_t invert,
                         uint64_t cmask)
{
    return (event & 0xff) | umask << 8 | edge << 18 | invert << 23 | cmask << 24 | event >> 8 << 32;
}

struct shipped {
    char name[96];
    uint64_t code;
};

/* False for an event whose code is the kernel's. */
static bool read_shipped(const struct known_cpu *cpu, struct span spelling, struct shipped *shipped)
{
    const bool hybrid = strstr(cpu->directories, "p-core");
    struct span terms = spelling, term;
    const bool has_pmu = span_skip(&terms, hybrid ? "cpu_core/" : "cpu/");
    cr_assert(has_pmu || !hybrid, "%s counts on E-cores too", text_of(spelling));
    terms.length -= has_pmu;
    for (size_t i = 0; i < COUNT_OF(kernel_names); i++)
        if (span_is(terms, kernel_names[i]))
            return false;

    uint64_t event = 0, umask = 0, edge = 0, cmask = 0;
    *shipped = (struct shipped){0};
    while (span_next(&terms, ',', &term)) {
        uint64_t *field = span_skip(&term, "event=")   ? &event
                          : span_skip(&term, "umask=") ? &umask
                          : span_skip(&term, "edge=")  ? &edge
                          : span_skip(&term, "cmask=") ? &cmask
                                                       : NULL;
        if (field)
            *field = strtoull(text_of(term), NULL, 0);
        else if (span_skip(&term, "name="))
            text_append(shipped->name, sizeof shipped->name, "%.*s", SPAN_ARGS(term));
        else
            cr_assert_fail("%s: cannot check %s", cpu->label, text_of(spelling));
    }
    shipped->code = x86_code(event, umask, edge, 0, cmask);
    if (cpu->vendor == ARM && !(umask | edge | cmask))
        shipped->code = event;
    return true;
}

static bool is_listed(const struct known_cpu *cpu, const struct shipped *shipped)
{
    for (size_t i = 0; i < COUNT_OF(unconfirmed); i++)
        if (has_word(unconfirmed[i].cpus, cpu->label) &&
            !strcmp(unconfirmed[i].name, shipped->name) && unconfirmed[i].code == shipped->code)
            return true;
    return false;
}

static bool libpfm_code(const struct known_cpu *cpu, const char *name, uint64_t *code)
{
    const uint64_t mode_and_enable_bits = 0x30000530000;
    for (size_t i = 0; i < COUNT_OF(libpfm_names); i++)
        if (!strcmp(name, libpfm_names[i][0]))
            name = libpfm_names[i][1];
    char full[256];
    snprintf(full, sizeof full, "%s::%s", cpu->libpfm_pmu, name);
    uint64_t codes[4];
    pfm_pmu_encode_arg_t argument = {.codes = codes, .count = 4, .size = sizeof argument};
    if (pfm_get_os_event_encoding(full, PFM_PLM3, PFM_OS_NONE, &argument) != PFM_SUCCESS)
        return false;
    *code = codes[0] & ~mode_and_enable_bits;
    return true;
}

static uint32_t confirmed;

static void expect_code(const struct known_cpu *cpu, const struct shipped *shipped, uint64_t code)
{
    cr_expect_eq(shipped->code, code, "%s: %s is %#lx, not %#lx", cpu->label, shipped->name,
                 shipped->code, code);
    confirmed++;
}

static void check_with_libpfm(const struct known_cpu *cpu, const char *name,
                              const struct group *group)
{
    for (uint32_t i = 0; i < group->counter_count; i++) {
        struct shipped shipped;
        uint64_t code;
        if (!read_shipped(cpu, group->counters[i].event, &shipped))
            continue;
        if (libpfm_code(cpu, shipped.name, &code))
            expect_code(cpu, &shipped, code);
        else
            cr_expect(cpu->vendor_files || is_listed(cpu, &shipped), "%s %s: nothing confirms %s",
                      cpu->label, name, shipped.name);
    }
}

Test(groups_data, codes_match_libpfm4)
{
#if !defined(__x86_64__)
    cr_skip_test("libpfm4 has its x86 tables on x86 only");
#endif
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    cr_assert_eq(pfm_initialize(), PFM_SUCCESS);
    for (const struct known_cpu *cpu = known_cpus; cpu < known_cpus + known_cpu_count; cpu++) {
        cr_expect(cpu->libpfm_pmu || cpu->vendor_files, "nothing checks %s", cpu->label);
        if (!cpu->libpfm_pmu)
            continue;
        confirmed = 0;
        each_group_of(cpu, check_with_libpfm);
        cr_expect_gt(confirmed, 0, "libpfm4 does not know %s", cpu->libpfm_pmu);
    }
    pfm_terminate();
}

/* One CPU's vendor files. */
static json_t *tables;

static uint64_t field(const json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));
    return text ? strtoull(text, NULL, 0) : 0;
}

static bool find_arm_code(json_t *table, const char *name, uint64_t *code)
{
    const char *key;
    json_t *event;
    json_object_foreach(json_object_get(table, "events"), key, event)
    {
        *code = field(event, "code");
        if (!strcasecmp(key, name))
            return true;
    }
    return false;
}

static bool find_x86_code(const json_t *table, const char *name, uint64_t *code)
{
    const json_t *events = json_is_array(table) ? table : json_object_get(table, "Events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (!span_is(span_of(json_string_value(json_object_get(event, "EventName"))), name))
            continue;
        cr_expect(!field(event, "MSRIndex") && !field(event, "UMaskExt"), "%s needs more", name);
        *code =
            x86_code(field(event, "EventCode"), field(event, "UMask"), field(event, "EdgeDetect"),
                     field(event, "Invert"), field(event, "CounterMask"));
        return true;
    }
    return false;
}

static void check_with_vendor(const struct known_cpu *cpu, const char *name,
                              const struct group *group)
{
    for (uint32_t i = 0; i < group->counter_count; i++) {
        struct shipped shipped;
        if (!read_shipped(cpu, group->counters[i].event, &shipped))
            continue;
        uint64_t code = 0;
        bool found = false;
        for (size_t t = 0; !found && t < json_array_size(tables); t++)
            found = cpu->vendor == ARM
                        ? find_arm_code(json_array_get(tables, t), shipped.name, &code)
                        : find_x86_code(json_array_get(tables, t), shipped.name, &code);
        const bool listed = is_listed(cpu, &shipped);
        const uint64_t zen5_operation_bits = 0x0f00;
        if (found)
            expect_code(cpu, &shipped, listed ? code | zen5_operation_bits : code);
        else
            cr_expect(listed, "%s %s: nothing confirms %s", cpu->label, name, shipped.name);
    }
}

Test(groups_data, codes_match_the_vendors_tables)
{
    char directory[4096], pattern[sizeof directory + 64];
    snprintf(directory, sizeof directory, "%s/../shared/data/events",
             getenv("ROOT") ? getenv("ROOT") : ".");
    if (access(directory, R_OK) != 0)
        cr_skip_test("the vendors' event tables are not in ../shared/data/events");

    for (const struct known_cpu *cpu = known_cpus; cpu < known_cpus + known_cpu_count; cpu++) {
        if (!cpu->vendor_files)
            continue;
        glob_t files;
        snprintf(pattern, sizeof pattern, "%s/%s", directory, cpu->vendor_files);
        cr_assert_eq(glob(pattern, 0, NULL, &files), 0, "no %s", pattern);
        tables = json_array();
        for (size_t i = 0; i < files.gl_pathc; i++)
            json_array_append_new(tables, json_load_file(files.gl_pathv[i], 0, NULL));
        each_group_of(cpu, check_with_vendor);
        json_decref(tables);
        globfree(&files);
    }
}
