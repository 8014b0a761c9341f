#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "groups/built_in.h"
#include "groups/catalog.h"
#include "groups/formula.h"

static struct catalog catalog;
static struct group_source source;
static struct problem problem;

static const char *model_of(const char *cpu)
{
    static const char table[] = "# models\n\nX-6-55-[0-4] a Early\nX-6-55-* b,a  Late one # note\n"
                                "X-6-[!7]F-* c Other\n0x41?fd0c? d Arm";
    static char name[32];
    struct model model;
    name[0] = '\0';
    if (models_find(span_of(table), cpu, &model))
        text_append(name, sizeof name, "%.*s", SPAN_ARGS(model.name));
    return name;
}

Test(groups_catalog, the_first_line_that_matches_the_whole_id_wins)
{
    const char *const cases[][2] = {
        {"X-6-55-4", "Early"},  {"X-6-55-7", "Late one"},
        {"X-6-55", "Late one"}, {"X-6-555-1", ""},
        {"X-6-5", ""},          {"x-6-8f-1", "Other"},
        {"X-6-7F-1", ""},       {"0x413fd0c1", "Arm"},
        {"0x413fd0c10", ""},    {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(model_of(cases[i][0]), cases[i][1], "%s", cases[i][0]);
}

Test(groups_catalog, a_generic_name_does_not_identify_the_cpu)
{
    cr_assert(catalog_find(&catalog, span_of("default"), &source, &problem));
    cr_expect_str_eq(source.name, "DEFAULT");
    cr_expect(!catalog.identified);
}

static void expect_refusal(const char *name, const char *message)
{
    cr_expect(!catalog_find(&catalog, span_of(name), &source, &problem));
    cr_expect(strstr(problem.text, message), "%s", problem.text);
}

Test(groups_catalog, a_missing_group_is_explained)
{
    catalog_identify(&catalog, "GenuineIntel-6-8F-8");
    cr_expect(catalog_find(&catalog, span_of("flops_dp"), &source, &problem));
    expect_refusal("FLOPS_XP", "did you mean FLOPS_DP or FLOPS_SP?");
    expect_refusal("flops", "did you mean FLOPS_DP or FLOPS_SP?");
    expect_refusal("NOPE", "there is no group 'NOPE'; `perfrt groups` lists them");
    catalog_identify(&catalog, "Unknown-1-2");
    expect_refusal("FLOPS_DP", "exists for other CPUs, but not for this one (Unknown-1-2");
    expect_refusal("FLOPS_DP", "which has BRANCH, CACHE, CLOCK, CPI, CSTATE, DEFAULT, ENERGY, MEM");
    expect_refusal("FLOP_DP", "FLOPS_DP, which only other CPUs have");
    expect_refusal("cpus", "there is no group");
}

Test(groups_catalog, generic_formulas_give_known_answers)
{
    /* Counts in the order of the file's events, over 2 s. */
    const struct {
        const char *name;
        double counts[4], metrics[5];
    } cases[] = {
        {"DEFAULT", {8, 2}, {0.25}},
        {"CPI", {8e6, 2e6}, {0.25, 4, 4}},
        {"CLOCK", {6e9, 3e9, 1e9}, {3000, 0.5, 0.5}},
        {"OS", {3e9, 10, 40, 4}, {1.5, 5, 20, 0.1}},
        {"BRANCH", {100, 50, 20, 1}, {0.5, 0.2, 0.01, 0.05, 5}},
        {"CACHE", {100, 50, 20, 1}, {0.5, 0.2, 0.01, 0.05}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct group group;
        struct formula_inputs inputs = {.time = 2};
        memcpy(inputs.counts, cases[i].counts, sizeof cases[i].counts);
        cr_assert(catalog_find(&catalog, span_of(cases[i].name), &source, &problem));
        cr_assert(group_parse(&group, source.name, source.text, &problem));
        for (uint32_t m = 0; m < COUNT_OF(cases[i].metrics); m++) {
            const double value = m < group.metric_count
                                     ? formula_evaluate(&group, group.metrics[m].formula, &inputs)
                                     : 0;
            cr_expect(fabs(value - cases[i].metrics[m]) < 1e-9, "%s %u", source.name, m);
        }
    }
}
