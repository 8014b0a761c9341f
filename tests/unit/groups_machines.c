/* Groups on invented machines, from the settings to the codes and names that a record would hold.
 */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/events/events.h"
#include "base/settings/settings.h"
#include "groups/likwid.h"
#include "groups/selection.h"
#include "tests/unit/backends_events_machine.h"
#include "tests/unit/groups_data.h"
#include "tools/report/reduce/metrics.h"

TestSuite(groups_machines, .init = machine_start, .fini = machine_end);

#define X86_FORMAT                                                                                 \
    "format/umask=config:8-15 format/edge=config:18 format/inv=config:23 "                         \
    "format/cmask=config:24-31 "
#define INTEL_FORMAT X86_FORMAT "format/event=config:0-7 format/any=config:21 "
#define TOPDOWN                                                                                    \
    "events/slots=event=0x00,umask=0x4 events/topdown-retiring=event=0x00,umask=0x80 "             \
    "events/topdown-bad-spec=event=0x00,umask=0x81 events/topdown-fe-bound=event=0x00,umask=0x82 " \
    "events/topdown-be-bound=event=0x00,umask=0x83 "

static struct event_list list;
static struct problem problem;

static uint64_t term(struct span event, const char *key)
{
    const char *found = strstr(text_of(event), key);
    return found ? strtoull(found + strlen(key), NULL, 0) : 0;
}

static void become(const struct known_cpu *cpu)
{
    const unsigned long model = strtoul(cpu->models, NULL, 16);
    char text[128];
    if (cpu->vendor == ARM) {
        snprintf(text, sizeof text, "0x00000000410f%03lx1", model);
        machine_write("sys/devices/system/cpu/cpu0/regs/identification/midr_el1", text);
        return;
    }
    snprintf(text, sizeof text, "vendor_id : %s\ncpu family : %u\nmodel : %lu\nstepping : 1",
             cpu->vendor == AMD ? "AuthenticAMD" : "GenuineIntel", cpu->family, model);
    machine_write("proc/cpuinfo", text);
}

static void expect_code(const struct event *event, struct span spelling)
{
    cr_assert_neq(event->source, SOURCE_NONE, "%s: %s", event->name, event->reason);
    const uint64_t select = term(spelling, "event=");
    if (!strstr(text_of(spelling), "event="))
        return;
    const bool wide = select > 0xfff; /* Arm's */
    const uint64_t code = wide ? select
                               : (select & 0xff) | select >> 8 << 32 |
                                     term(spelling, "umask=") << 8 | term(spelling, "edge=") << 18 |
                                     term(spelling, "cmask=") << 24;
    cr_expect_eq(event->code_count, 1, "%s", event->name);
    cr_expect_eq(event->codes[0].config, code, "%s", event->name);
}

static void check_groups(const struct known_cpu *cpu, const char *names)
{
    struct selection selection;
    setenv("PERFRT_GROUP", names, 1);
    settings_load();
    memset(&list, 0, sizeof list);
    cr_assert(selection_read(&selection, &problem), "%s: %s", cpu->label, problem.text);
    cr_assert(events_parse(&list, selection.events, &problem), "%s: %s", cpu->label, problem.text);

    struct process_event events[EVENTS_MAX] = {0};
    for (uint32_t e = 0; e < list.count; e++)
        events[e].name = list.events[e].name;
    char *texts[SELECTION_MAX_GROUPS];
    for (uint32_t g = 0; g < selection.group_count; g++) {
        const struct selected_group *group = &selection.groups[g];
        cr_assert_gt(asprintf(&texts[g], "%s%c%.*s", group->name, 0, (int)group->text.length,
                              group->text.at),
                     0);
    }
    const struct process process = {
        .events = events,
        .event_count = list.count,
        .groups = {.items = (const char **)texts, .count = selection.group_count}};
    struct metric_set set = {0};
    metrics_add(&set, &process);
    metrics_bind_to_process(&set, &process);
    cr_assert_gt(set.count, 0);
    for (uint32_t g = 0; g < set.group_count; g++) {
        const struct recorded_group *group = set.groups[g];
        for (uint32_t c = 0; c < group->parsed.counter_count; c++) {
            cr_assert_geq(group->events[c], 0, "%s: %s", cpu->label, group->event_names[c]);
            expect_code(&list.events[group->events[c]], group->parsed.counters[c].event);
        }
        free(texts[g]);
    }
}

static void check_cpus(enum vendor vendor, bool hybrid)
{
    for (const struct known_cpu *cpu = known_cpus; cpu < known_cpus + known_cpu_count; cpu++) {
        if (cpu->vendor != vendor || (strstr(cpu->directories, "p-core") != NULL) != hybrid)
            continue;
        become(cpu);
        char all[256] = "DEFAULT,TIME,OS,CPI,CLOCK,BRANCH,CACHE";
        for (struct span rest = span_of(cpu->groups), name; span_next(&rest, ' ', &name);) {
            check_groups(cpu, text_of(name));
            text_append(all, sizeof all, ",%s", text_of(name));
        }
        check_groups(cpu, all);
    }
}

Test(groups_machines, intel)
{
    machine_add_pmu("cpu", INTEL_FORMAT TOPDOWN "type=4");
    check_cpus(INTEL, false);
}

Test(groups_machines, hybrid)
{
    machine_add_pmu("cpu_core", INTEL_FORMAT TOPDOWN "type=4 cpus=0-7");
    machine_add_pmu("cpu_atom", INTEL_FORMAT "type=10 cpus=8-15");
    check_cpus(INTEL, true);
}

Test(groups_machines, amd)
{
    machine_add_pmu("cpu", X86_FORMAT "format/event=config:0-7,32-35 type=4");
    check_cpus(AMD, false);
}

Test(groups_machines, arm)
{
    machine_add_pmu("armv8_pmuv3_0", "format/event=config:0-15 type=8 cpus=0-63");
    check_cpus(ARM, false);
}

Test(groups_machines, options_become_terms_and_part_of_the_name)
{
    static const struct {
        const char *variable, *event, *name;
        uint64_t config;
        bool user, kernel;
    } cases[] = {
        {"A:EDGEDETECT:THRESHOLD=0x10", "r01c2", "r01c2:EDGEDETECT:THRESHOLD=0x10", 0x100401c2,
         true, false},
        {"A:invert:threshold=a", "r01c2:k", "r01c2:k:invert:threshold=a", 0x0a8001c2, false, true},
        {"A:ANYTHREAD", "cpu/event=0x3c, name = 'a,b'/", "a,b:ANYTHREAD", 0x20003c, true, false},
        {"A:KERNEL", "cpu/event=0x3c,umask=1/", "cpu/event=0x3c,umask=1/:KERNEL", 0x13c, true,
         true},
        {"A:KERNEL", "instructions:u", "instructions:u:KERNEL", 1, true, true},
    };
    machine_add_pmu("cpu", INTEL_FORMAT "type=4");
    char buffer[OPTIONS_EVENT_SIZE];
    struct span event;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct group_counter counter = {.variable = span_of(cases[i].variable),
                                              .event = span_of(cases[i].event)};
        cr_assert(counter_with_options(&counter, buffer, &event));
        memset(&list, 0, sizeof list);
        cr_assert(events_parse(&list, buffer, &problem), "%s", problem.text);
        cr_expect_str_eq(list.events[0].name, cases[i].name);
        cr_expect_eq(list.events[0].codes[0].config, cases[i].config, "%s", buffer);
        cr_expect_eq(list.events[0].count_user, cases[i].user, "%s", buffer);
        cr_expect_eq(list.events[0].count_kernel, cases[i].kernel, "%s", buffer);
    }
    const struct group_counter no_value = {.variable = span_of("A:THRESHOLD"),
                                           .event = span_of("r01c2")};
    cr_expect(!counter_with_options(&no_value, buffer, &event));
}
