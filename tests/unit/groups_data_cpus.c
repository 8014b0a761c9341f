/* Which CPU gets which groups. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "groups/built_in.h"
#include "groups/catalog.h"
#include "tests/unit/groups_data.h"

#define ALL "FLOPS_DP FLOPS_SP L2 L3 TLB TMA"
#define BROADWELL "broadwell,intel-avx2,intel-walks"
#define SKYLAKE_SP "skylake,intel-avx512,intel-walks"
#define RAPIDS "goldencove,intel-avx512"
#define HYBRID "goldencove-p-core,intel-p-core"

const struct known_cpu known_cpus[] = {
    {"BDW", INTEL, 6, "3D 47", BROADWELL, ALL, "bdw", NULL},
    {"BDX", INTEL, 6, "4F 56", BROADWELL, ALL, "bdw_ep", NULL},
    {"SKL", INTEL, 6, "4E 5E 8E 9E A5 A6", "skylake,intel-avx2,intel-walks", ALL, "skl", NULL},
    {"SKX", INTEL, 6, "55", SKYLAKE_SP, ALL, "skx", NULL},
    {"CLX", INTEL, 6, "55", SKYLAKE_SP, ALL, "clx", NULL},
    {"ICL", INTEL, 6, "7D 7E 8C 8D A7", "icelake," SKYLAKE_SP, ALL, "icl", NULL},
    {"ICX", INTEL, 6, "6A 6C", "icelake," SKYLAKE_SP, ALL, "icx", NULL},
    {"SPR", INTEL, 6, "8F", RAPIDS, ALL, "spr", "intel/SPR/events/*_core.json"},
    {"EMR", INTEL, 6, "CF", RAPIDS, ALL, NULL, "intel/EMR/events/*_core.json"},
    {"GNR", INTEL, 6, "AD AE", RAPIDS, ALL, NULL, "intel/GNR/events/*_core.json"},
    {"ADL", INTEL, 6, "97 9A B7 BA BF", HYBRID, ALL, NULL, "intel/ADL/events/*cove_core.json"},
    {"MTL", INTEL, 6, "AA AC B5", HYBRID, ALL, NULL, "intel/MTL/events/*cove_core.json"},
    {"LNL", INTEL, 6, "BD", "intel-p-core", "FLOPS_DP FLOPS_SP TLB", NULL,
     "intel/LNL/events/*cove_core.json"},
    {"ARL", INTEL, 6, "C5 C6", "intel-p-core", "FLOPS_DP FLOPS_SP TLB", NULL,
     "intel/ARL/events/*cove_core.json"},
    {"ADL-N", INTEL, 6, "BE", "gracemont,intel-walks", "TLB TMA", NULL,
     "intel/ADL/events/*mont_core.json"},
    {"SRF", INTEL, 6, "AF", "crestmont,intel-walks", "FLOPS_DP FLOPS_SP TLB TMA", NULL,
     "intel/SRF/events/*_core.json"},
    {"Zen2", AMD, 0x17, "30-4F 60-7F 90-91 A0-AF", "zen2", "FLOPS_DP FLOPS_SP L2 L3 TLB",
     "amd64_fam17h_zen2", NULL},
    {"Zen3", AMD, 0x19, "00-0F 20-5F", "zen3,zen2", "FLOPS_DP FLOPS_SP L2 L3 TLB",
     "amd64_fam19h_zen3", NULL},
    {"Zen4", AMD, 0x19, "10-1F 60-AF", "zen4,zen3,zen2", ALL, NULL, "amd-gpl/amdzen4/*.json"},
    {"Zen5", AMD, 0x1a, "00-2F 40-4F 60-7F D0-D7", "zen5,zen3", ALL, NULL,
     "amd-gpl/amdzen5/*.json"},
    {"N1", ARM, 0, "D0C", "neoverse", "L2 L3 TLB TMA", NULL, "arm/neoverse-n1.json"},
    {"V1", ARM, 0, "D40", "neoverse-v1,neoverse", ALL, NULL, "arm/neoverse-v1.json"},
    {"V2", ARM, 0, "D4F", "neoverse-v2,neoverse", ALL, NULL, "arm/neoverse-v2.json"},
};
const size_t known_cpu_count = COUNT_OF(known_cpus);

const char *text_of(struct span span)
{
    static char texts[8][256];
    static size_t next;
    char *text = texts[next++ % COUNT_OF(texts)];
    snprintf(text, sizeof texts[0], "%.*s", (int)span.length, span.length ? span.at : "");
    return text;
}

bool has_word(const char *words, const char *word)
{
    for (struct span rest = span_of(words), item; span_next(&rest, ' ', &item);)
        if (span_is(item, word))
            return true;
    return false;
}

static struct catalog identify(enum vendor vendor, uint32_t family, uint32_t model,
                               uint32_t stepping)
{
    char id[CPU_ID_SIZE];
    struct catalog catalog = {0};
    if (vendor == ARM)
        snprintf(id, sizeof id, "0x0000000041%xf%03x%x", stepping, model, stepping);
    else
        snprintf(id, sizeof id, "%s-%u-%X-%X", vendor == AMD ? "AuthenticAMD" : "GenuineIntel",
                 family, model, stepping);
    catalog_identify(&catalog, id);
    return catalog;
}

void each_group_of(const struct known_cpu *cpu, group_visitor *visit)
{
    static const char *const names[] = {"FLOPS_DP", "FLOPS_SP", "L2", "L3", "TLB", "TMA"};
    static struct group group;
    struct catalog catalog = identify(cpu->vendor, cpu->family, strtoul(cpu->models, NULL, 16), 1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct group_source source;
        struct problem problem;
        const bool found = catalog_find(&catalog, span_of(names[i]), &source, &problem);
        cr_assert_eq(found, has_word(cpu->groups, names[i]), "%s %s", cpu->label, names[i]);
        if (!found)
            continue;
        cr_assert_null(source.path, "%s hides the built-in group", source.path);
        cr_assert(group_parse(&group, names[i], source.text, &problem) && !group.lost_metrics, "%s",
                  problem.text);
        visit(cpu, names[i], &group);
    }
}

static const char *expected_directories(enum vendor vendor, uint32_t family, uint32_t model)
{
    for (const struct known_cpu *cpu = known_cpus; cpu < known_cpus + known_cpu_count; cpu++)
        for (char *at = (char *)cpu->models;
             cpu->vendor == vendor && cpu->family == family && *at;) {
            const uint32_t first = strtoul(at, &at, 16);
            const uint32_t last = *at == '-' ? strtoul(at + 1, &at, 16) : first;
            if (first <= model && model <= last)
                return cpu->directories;
        }
    return "";
}

static void check_family(enum vendor vendor, uint32_t family, uint32_t first, uint32_t last)
{
    for (uint32_t model = first; model <= last; model++)
        for (uint32_t stepping = 0; stepping < 16; stepping += 11) {
            const struct catalog catalog = identify(vendor, family, model, stepping);
            const char *expected = expected_directories(vendor, family, model);
            if (!span_is(catalog.directories, expected) || !catalog.model.length != !expected[0])
                cr_assert_fail("%s gets '%s', not '%s'", catalog.cpu, text_of(catalog.directories),
                               expected);
        }
}

Test(groups_data, every_model_gets_its_directories_and_its_neighbours_none)
{
    static const uint32_t families[] = {6, 0xf, 0x13, 0x16, 0x17, 0x18, 0x19, 0x1a, 0x1b};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        check_family(INTEL, families[i], 0, 0xff);
        check_family(AMD, families[i], 0, 0xff);
    }
    check_family(ARM, 0, 0xd00, 0xdff);
}

Test(groups_data, another_maker_with_the_same_numbers_gets_none)
{
    static const char *const ids[] = {"0x00000000480fd400", "HygonGenuine-23-31-0",
                                      "CentaurHauls-6-47-1"};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct catalog catalog = {0};
        catalog_identify(&catalog, ids[i]);
        cr_expect_eq(catalog.directories.length, 0, "%s", ids[i]);
    }
}

static bool reached[1024];

static void note_file(const struct known_cpu *cpu, const char *name, const struct group *group)
{
    cr_expect(group->summary.length && group->description.length, "%s %s", cpu->label, name);
    for (uint32_t i = 0; i < built_in_count; i++) {
        const char *text = (const char *)built_in_text + built_in_files[i].offset;
        reached[i] |=
            text <= group->summary.at && group->summary.at < text + built_in_files[i].length;
    }
}

/* So the checks of codes and formulas miss no file. */
Test(groups_data, every_file_is_used_by_a_known_cpu)
{
    cr_assert_leq(built_in_count, COUNT_OF(reached));
    for (size_t i = 0; i < known_cpu_count; i++)
        each_group_of(&known_cpus[i], note_file);
    for (uint32_t i = 0; i < built_in_count; i++) {
        const struct built_in_file *file = &built_in_files[i];
        cr_expect(reached[i] || !strncmp(file->name, "MEM_", 4) || !file->directory[0] ||
                      !strcmp(file->directory, "generic"),
                  "no CPU in known_cpus uses %s/%s.txt", file->directory, file->name);
    }
}

/* MEM_DP and MEM_SP take their events and operations from the FLOPS group beside them. */
static void check_intensity(const struct known_cpu *cpu, const char *name,
                            const struct group *flops)
{
    static struct group mem;
    struct catalog catalog = identify(cpu->vendor, cpu->family, strtoul(cpu->models, NULL, 16), 1);
    struct group_source source;
    struct problem problem;
    if (strncmp(name, "FLOPS_", 6) != 0)
        return;
    cr_assert(
        catalog_find(&catalog, span_of(name[6] == 'D' ? "MEM_DP" : "MEM_SP"), &source, &problem));
    cr_assert(group_parse(&mem, source.name, source.text, &problem), "%s", problem.text);
    cr_assert_eq(mem.counter_count, flops->counter_count + 1, "%s %s", cpu->label, name);
    for (uint32_t c = 0; c < flops->counter_count; c++)
        cr_expect(spans_match(mem.counters[c].event, flops->counters[c].event) &&
                  spans_match(mem.counters[c].variable, flops->counters[c].variable));
    char rate[256];
    const struct span intensity = mem.metrics[2].formula;
    snprintf(rate, sizeof rate, "1e-6*%.*s/time", (int)(intensity.length - strlen("/BYTES")),
             intensity.at);
    cr_expect(span_is(flops->metrics[0].formula, rate) && span_is(mem.metrics[0].formula, rate),
              "%s %s", cpu->label, name);
}

Test(groups_data, intensity_counts_the_operations_of_the_flops_group)
{
    for (size_t i = 0; i < known_cpu_count; i++)
        each_group_of(&known_cpus[i], check_intensity);
}

/* With SMT and the NMI watchdog on, cycles may need a general counter, and few are left. */
static void check_fit(const struct known_cpu *cpu, const char *name, const struct group *group)
{
    static const uint32_t counters[] = {[INTEL] = 4, [AMD] = 5, [ARM] = 6};
    for (uint32_t m = 0; m < group->metric_count; m++) {
        uint32_t needed = 0;
        for (uint32_t c = 0; c < group->counter_count; c++) {
            const char *event = text_of(group->counters[c].event);
            if (counter_bits_have(&group->metrics[m].inputs, c))
                needed += strstr(event, "fp_ret_sse_avx_ops")
                              ? 2
                              : strstr(event, "event=") || !strcmp(event, "cycles");
        }
        cr_expect_leq(needed, counters[cpu->vendor], "%s %s: %s", cpu->label, name,
                      text_of(group->metrics[m].name));
    }
}

Test(groups_data, every_metric_fits_the_counters)
{
    for (size_t i = 0; i < known_cpu_count; i++)
        each_group_of(&known_cpus[i], check_fit);
}
