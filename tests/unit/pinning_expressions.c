/* Expressions and their split among ranks, on tables made here. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "pinning/resolve.h"

static struct topology_cpu table[CPUSET_MAX_CPUS];
static struct topology topology;
static struct resolve_context context;
static struct problem problem;
static uint32_t loads;

static const struct topology *get_table(struct problem *unused)
{
    (void)unused;
    loads++;
    return &topology;
}

/* Two CPUs a core, numbered as on most x86 machines: all first siblings, then all second ones. */
static void make_machine(uint32_t sockets, uint32_t caches, uint32_t cores)
{
    topology = (struct topology){.cpus = table,
                                 .cpu_count = 2 * cores,
                                 .core_count = cores,
                                 .domain_count = {1, sockets, sockets, caches, sockets}};
    context = (struct resolve_context){.topology = get_table, .place = {-1, -1, -1, -1}};
    for (uint32_t i = 0; i < 2 * cores; i++) {
        const uint32_t core = i / 2, socket = core * sockets / cores;
        table[i] = (struct topology_cpu){core + i % 2 * cores,
                                         core,
                                         0,
                                         0,
                                         {0, socket, socket, core * caches / cores, socket},
                                         0};
        cpuset_add(&context.job, i);
    }
    context.binding = context.job;
}

static void two_sockets(void)
{
    make_machine(2, 2, 8);
}

TestSuite(pinning_expressions, .init = two_sockets);

static void bind_to(const char *cpus)
{
    struct cpu_list list = {0};
    cr_assert(cpu_list_parse(&list, span_of(cpus), &problem));
    cpu_list_to_set(&list, &context.binding);
}

static void allow(const char *cpus)
{
    bind_to(cpus);
    context.job = context.binding;
}

static const char *resolved(const char *text)
{
    struct cpu_list list;
    return resolve(span_of(text), &context, &list, &problem) ? cpu_list_text(&list) : problem.text;
}

static const char *split(const char *text, int32_t ranks)
{
    static char lists[4096];
    lists[0] = '\0';
    for (int32_t rank = 0; rank < ranks; rank++) {
        context.place = (struct rank_place){rank, ranks, rank, ranks};
        text_append(lists, sizeof lists, "%s%s", rank ? " " : "", resolved(text));
    }
    return lists;
}

static void expect_text(const char *actual, const char *expected)
{
    cr_expect_str_eq(actual, expected, "got %s, expected %s", actual, expected);
}

static void expect_refusal(const char *text, const char *part)
{
    cr_expect(strstr(resolved(text), part), "%s gave: %s", text, resolved(text));
}

Test(pinning_expressions, every_form)
{
    const char *const cases[][2] = {
        {"0,2,4-6", "0,2,4,5,6"},
        {"3-1", "3,2,1"},
        {"L:N:0-2", "0,1,2"},
        {"S1:0-5", "4,5,6,7,12,13"},
        {"S0:9", "1"},
        {"S1", "4,12,5,13,6,14,7,15"},
        {"S0:0-1@S1:0-1", "0,1,4,5"},
        {"D1:0@C1:1@M1:2@15", "4,5,6,15"},
        {"E:N:4", "0,8,1,9"},
        {"E:N:4:1:2", "0,1,2,3"},
        {"E:N:4:2:4", "0,8,2,10"},
        {"E:S1:4:1:2:1", "12,13,14,15"},
        {"E:S0:6:1:2", "0,1,2,3,0,1"},
        {"E:S0", "0,8,1,9,2,10,3,11,0,8,1,9,2,10,3,11"},
        {"S:scatter", "0,4,1,5,2,6,3,7,8,12,9,13,10,14,11,15"},
        {"M:scatter:4", "0,4,1,5"},
        {"S:balanced:5", "0,8,1,4,12"},
        {"S:cbalanced:5", "0,1,2,4,5"},
        {"S:cbalanced:10", "0,8,1,2,3,4,12,5,6,7"},
        {"auto", "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"},
        {" s1 : 0 - 1 @ e : n : 2 @ m:Scatter: 2\r", "4,5,0,8,0,4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(resolved(cases[i][0]), cases[i][1]);
}

Test(pinning_expressions, a_refusal_names_the_fault)
{
    expect_refusal("S0:0-8", "asks for 9 CPUs, and S0 has 8");
    expect_refusal("E:N:4:2", "CHUNK:STRIDE");
    expect_refusal("E:N:4:1:0", "stride '0'");
    expect_refusal("E:S0:4:1:1:8", "offset 8");
    expect_refusal("L:0-3", "DOMAIN:LIST");
    expect_refusal("S0:0@S2:0", "in 'S2:0', there is no S2");
    expect_refusal("S0:0,S1:0", "join several with @");
    expect_refusal("X0:1", "'X0' is no domain");
    expect_refusal("S:scater", "'scater'");
    expect_refusal("S0:scatter", "KIND");
    expect_refusal("S:scatter:17", "there are 16");
    expect_refusal("S:scatter:0", "count '0'");
    expect_refusal("0@", "empty");
    expect_refusal("0_", "empty");
    expect_refusal("0_auto", "auto cannot");
}

Test(pinning_expressions, domains_hold_allowed_cpus_only)
{
    allow("2-5,10,11");
    expect_text(resolved("N:0,1"), "2,3");
    expect_text(resolved("N:4,5"), "10,11");
    expect_text(resolved("4,5"), "4,5");
    expect_text(resolved("S1:0"), "4");
    expect_text(resolved("E:N:4"), "2,10,3,11");
    expect_text(resolved("S:scatter"), "2,4,3,5,10,11");
    expect_text(resolved("S:balanced"), "2,10,3,11,4,5");
    allow("1,8");
    expect_text(resolved("S:scatter"), "8,1");
    expect_refusal("S1:0", "S1 has no CPU");
}

Test(pinning_expressions, numbers_load_no_topology)
{
    expect_text(split("0-2@5", 2), "0,1 2,5");
    expect_text(split("0-2_5", 2), "0,1,2 5");
    cr_expect_eq(loads, 0);
}

Test(pinning_expressions, ranks_split_a_list_in_order)
{
    expect_text(split("S0:0-3@S1:0-2", 3), "0,1,2 3,4 5,6");
    expect_text(split("4,2", 5), "4 2 4 2 4");
    expect_text(split("S1:0-2 _ 0 _ 1", 2), "4,5,6 0");
    cr_expect(strstr(split("0_1", 3), "parts for 2 ranks"));
}

Test(pinning_expressions, auto_splits_along_borders)
{
    expect_text(split("auto", 2), "0,1,2,3,8,9,10,11 4,5,6,7,12,13,14,15");
    expect_text(split("auto", 3), "0,1,8,9 2,3,10,11 4,5,6,7,12,13,14,15");
    make_machine(1, 3, 6);
    expect_text(split("auto", 2), "0,1,2,3,6,7,8,9 4,5,10,11");
    make_machine(1, 1, 2);
    expect_text(split("auto", 3), "0,2 1 3");
    expect_text(split("auto", 5), "0 2 1 3 0");
}

Test(pinning_expressions, auto_gives_each_cpu_to_one_rank)
{
    make_machine(3, 9, 27);
    allow("1-19,26,30-40");
    for (int32_t ranks = 1; ranks <= 32; ranks++) {
        struct cpuset seen = {0};
        for (int32_t rank = 0; rank < ranks; rank++) {
            struct cpu_list list;
            context.place = (struct rank_place){rank, ranks, rank, ranks};
            cr_assert(resolve(span_of("auto"), &context, &list, &problem) && list.count);
            for (uint32_t i = 0; i < list.count; i++) {
                cr_assert(ranks > 31 || !cpuset_has(&seen, list.cpus[i]));
                cpuset_add(&seen, list.cpus[i]);
            }
        }
        cr_assert(cpuset_equal(&seen, &context.job), "%d ranks", ranks);
    }
}

Test(pinning_expressions, auto_takes_fast_cores_first)
{
    for (uint32_t i = 0; i < 16; i++)
        table[i].core_rank = 1 + (table[i].core % 4 < 2);
    expect_text(resolved("AUTO"), "2,3,6,7,0,1,4,5,10,11,14,15,8,9,12,13");
}

Test(pinning_expressions, only_auto_keeps_a_binding)
{
    context.place = (struct rank_place){1, 2, 1, 2};
    bind_to("1,9");
    expect_text(resolved("auto"), "1,9");
    expect_text(resolved("S:scatter:4"), "1,5");
    bind_to("4-7,12-15");
    expect_text(resolved("auto"), "4,5,6,7,12,13,14,15");
}

Test(pinning_expressions, ranks_bound_to_one_socket_divide_it)
{
    bind_to("4-7,12-15");
    const char *const lists[] = {NULL, "4,5,12,13", "4,5,12,13", "6,7,14,15"};
    for (int32_t rank = 1; rank < 4; rank++) {
        context.place = (struct rank_place){rank, 4, rank, 4};
        expect_text(resolved("auto"), lists[rank]);
    }
}

Test(pinning_expressions, an_unknown_rank_count_is_not_guessed)
{
    context.place = (struct rank_place){5, 8, 1, -1};
    expect_refusal("0-3", "how many ranks");
    expect_refusal("auto", "how many ranks");
    expect_text(resolved("0_2-3"), "2,3");
    bind_to("2-3");
    expect_text(resolved("auto"), "2,3");
    context.place.local_rank = -1;
    expect_refusal("0_1", "no local rank");
}

Test(pinning_expressions, the_largest_machine)
{
    make_machine(16, 64, 4096);
    expect_text(resolved("S15:255,511"), "4095,8191");
}

Test(pinning_expressions, random_text_is_refused_or_selects_allowed_cpus)
{
    const char *const words[] = {"S",  "M", "N",  "E:", "L:",      "S1",       "C0",        ":",
                                 ":",  ":", "@",  "_",  "-",       ",",        "2",         "3",
                                 "N:", " ", "3:", "S:", "scatter", "balanced", "cbalanced", "\xff"};
    uint32_t accepted = 0;
    allow("2-5,10,11");
    srand(1);
    for (uint32_t round = 0; round < 50000; round++) {
        char text[128] = "";
        for (int left = 1 + rand() % 7; left; left--)
            strcat(text, words[rand() % COUNT_OF(words)]);
        struct cpu_list list;
        problem.text[0] = '\0';
        const bool valid = resolve(span_of(text), &context, &list, &problem);
        bool sound = valid ? list.count > 0 : problem.text[0] != '\0';
        if (valid && !strpbrk(text, "@_") && strpbrk(text, "NSMC"))
            sound &= resolve_check_usable(&list, &context.job, &problem);
        if (!sound)
            cr_assert_fail("%s", text);
        accepted += valid;
    }
    cr_expect_gt(accepted, 1000);
}
