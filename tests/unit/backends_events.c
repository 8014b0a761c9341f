#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/events/events.h"
#include "tests/unit/backends_events_machine.h"

TestSuite(events, .init = machine_start, .fini = machine_end);

#define X86_FORMAT                                                                                 \
    "format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 "                      \
    "format/inv=config:23 format/cmask=config:24-31 format/offcore_rsp=config1:0-63 "              \
    "events/instructions=event=0xc0 "
#define TOPDOWN                                                                                    \
    "events/slots=event=0x00,umask=0x4 events/topdown-retiring=event=0x00,umask=0x80 "             \
    "events/topdown-fe-bound=event=0x00,umask=0x82 "

static struct event_list list;
static struct problem problem;

static bool parse(const char *text)
{
    memset(&list, 0, sizeof list);
    return events_parse(&list, text, &problem);
}

/* `expected` has "TYPE:CONFIG[:CONFIG1]@PMU " for each code, and then the modes. */
static void expect_codes(const char *spelling, const char *expected)
{
    cr_assert(parse(spelling), "%s: %s", spelling, problem.text);
    const struct event *event = &list.events[0];
    char text[256] = "";
    for (const struct event_code *c = event->codes; c < event->codes + event->code_count; c++) {
        text_append(text, sizeof text, "%u:%" PRIx64, c->type, c->config);
        if (c->config1)
            text_append(text, sizeof text, ":%" PRIx64, c->config1);
        text_append(text, sizeof text, "@%u ", c->pmu);
    }
    text_append(text, sizeof text, "%s%s", event->count_user ? "u" : "",
                event->count_kernel ? "k" : "");
    cr_expect_str_eq(text, expected, "%s gives '%s', not '%s'", spelling, text, expected);
}

static void expect_socket_wide(const char *spelling, const char *socket_spelling)
{
    static struct event_list own;
    struct problem why;
    own.count = 0;
    cr_assert(events_parse(&own, spelling, &why), "%s", why.text);
    cr_assert_eq(own.events[0].source, SOURCE_SOCKET);
    cr_expect_str_eq(own.events[0].socket_spelling, socket_spelling);
}

static void expect_unavailable(const char *spelling, const char *reason)
{
    cr_assert(parse(spelling), "%s: %s", spelling, problem.text);
    cr_assert(list.events[0].source == SOURCE_NONE && list.events[0].remedy, "%s", spelling);
    cr_expect(strstr(list.events[0].reason, reason), "%s: %s", spelling, list.events[0].reason);
}

static void expect_wrong(const char *spelling, const char *message)
{
    cr_assert_not(parse(spelling), "%s", spelling);
    cr_expect(strstr(problem.text, message), "%s: %s", spelling, problem.text);
}

static void expect_names(const char *expected)
{
    char names[512] = "";
    for (uint32_t i = 0; i < list.count; i++)
        text_append(names, sizeof names, "%s%s", i ? " " : "", list.events[i].name);
    cr_expect_str_eq(names, expected, "'%s', not '%s'", names, expected);
}

static void be_intel(void)
{
    machine_add_pmu("cpu", X86_FORMAT TOPDOWN "type=4");
}

static void be_hybrid(void)
{
    machine_add_pmu("cpu_core", X86_FORMAT TOPDOWN "type=4 cpus=0-3");
    machine_add_pmu("cpu_atom", X86_FORMAT "events/topdown-retiring=event=0xc2 type=10 cpus=4-7");
}

Test(events, generic_and_cache_events)
{
    expect_codes("Cycles", "0:0@4 u");
    cr_assert(list.events[0].on_core);
    expect_codes("branch-misses", "0:5@4 u");
    expect_codes("branch-load-misses", "3:10005@4 u");
    expect_codes("L1-dcache-loads", "3:0@4 u");
    expect_codes("l1d-miss", "3:10000@4 u");
    expect_codes("LLC-store-misses", "3:10102@4 u");
    expect_codes("dTLB-prefetches", "3:203@4 u");
    expect_codes("migrations", "1:4@1 uk");
    cr_assert_not(list.events[0].on_core);
    expect_wrong("iTLB-stores", "there is no event");
    expect_wrong("L1-dcache-load-mises", "did you mean L1-dcache-load-misses");
}

Test(events, modifiers)
{
    be_intel();
    expect_codes("cycles:k", "0:0@4 k");
    expect_codes("cycles : KU", "0:0@4 uk");
    expect_codes("cycles:ppp", "0:0@4 u");
    expect_codes("cpu/event=0x3c/k", "4:3c@4 k");
    expect_codes("cpu/event=0x3c/:uk", "4:3c@4 uk");
    expect_codes("page-faults:u", "1:2@1 u");
    expect_unavailable("cs:u", "kernel mode only");
    expect_unavailable("task-clock:u", "does not tell");
    expect_wrong("cycles:x", "use :u, :k or :uk");
    expect_wrong("cpu/event=1/cycles", "after its last slash");
}

Test(events, raw_codes)
{
    expect_codes("r01c2", "4:1c2@4 u");
    expect_codes("R0x1C2:k", "4:1c2@4 k");
    machine_add_pmu("cpu", "type=4 format/event=config:0-7,32-35 format/umask=config:8-15");
    machine_use(getenv("PERFRT_SYSROOT"));
    expect_codes("cpu/event=0x60,umask=0xf9/", "4:f960@4 u");
    expect_codes("0x43F960", "4:f960@4 u");
    expect_codes("0x42F960", "4:f960@4 k");
    expect_codes("0x43F960:uk", "4:f960@4 uk");
    expect_codes("0x100431EA0", "4:100001ea0@4 u");
    expect_codes("cpu/event=0x1a0,umask=0x1e/", "4:100001ea0@4 u");
    expect_codes("cpu/r1c2/", "4:1c2@4 u");
    expect_wrong("r11112222333344445", "there is no event");
}

Test(events, terms)
{
    be_intel();
    expect_codes("CPU/ Event = 0xC7, umask=1 ,cmask=10,inv,edge=0 /", "4:a8001c7@4 u");
    expect_codes("cpu/event=0x2a,umask=1,offcore_rsp=0x10001,period=1000/", "4:12a:10001@4 u");
    expect_codes("cpu/umask=2,config=0x1c7,config1=5/", "4:2c7:5@4 u");
    expect_codes("cpu/cmask=1,INSTRUCTIONS/", "4:10000c0@4 u");
    expect_codes("instructions/cmask=1/", "4:10000c0@4 u");
    expect_codes("cpu/LLC-loads/", "3:2@4 u");
    expect_unavailable("cpu/event=0xcd,umask=1,config1=3/", "sampled");
    expect_wrong("cpu/event=0x100/", "more bits");
    expect_wrong("cpu/event=c7/", "0x and a hexadecimal");
    expect_wrong("cpu/event=1,event=2/", "twice");
    expect_wrong("cpu/event=1,umsak=2/", "did you mean umask");
    expect_wrong("cpu/instrutions/", "did you mean instructions");
    expect_wrong("cpu/cycles,cmask=1/", "takes no cmask");
    expect_wrong("cpu/event=1", "closing slash");
    expect_wrong("cpu//", "no event stands");
    expect_wrong("cpuu/event=1/", "did you mean cpu");
    expect_wrong("../event=1/", "no PMU");
}

Test(events, aliases_of_other_pmus)
{
    machine_add_pmu("msr", "type=9 format/event=config:0-63 events/tsc=event=0x00 "
                           "events/margin=event=7 events/margin.snapshot=1");
    machine_add_pmu("odd", "type=20 format/x=config:0,2-3,5 events/Flow=x=0xd events/Flow.unit=MiB "
                           "events/Flow.scale=6.103515625e-5 events/open=x=?");
    machine_add_pmu("uncore_imc_0",
                    "type=21 cpumask=0 format/event=config:0-7 events/read=event=4");
    expect_codes("tsc", "9:0@9 uk");
    cr_assert_not(list.events[0].on_core);
    expect_codes("flow", "20:29@20 uk");
    cr_assert(list.events[0].scale == 6.103515625e-5);
    cr_assert_str_eq(list.events[0].unit, "MiB");
    expect_codes("odd/open,x=2/", "20:4@20 uk");
    expect_wrong("odd/open/", "needs the term x");
    expect_unavailable("msr/tsc/u", "does not tell");
    expect_unavailable("margin", "level");
    expect_socket_wide("read", "uncore_imc/read/");
    expect_socket_wide("uncore_imc/event=4/", "uncore_imc/event=4/");
    expect_socket_wide("Energy-Pkg", "energy-pkg");
    expect_unavailable("energy-pkg:u", "socket");
}

Test(events, right_but_not_on_this_machine)
{
    expect_unavailable("cpu/event=0xc7,umask=0x1,name=x/", "no PMU");
    expect_names("x");
    expect_unavailable("cpu_atom/event=0xc2/", "no PMU");
    expect_unavailable("topdown-retiring", "no PMU");
    expect_names("topdown-retiring");
    expect_unavailable("power/energy-pkg/", "does not have");
    expect_wrong("cpu/event=zz/", "decimal");
}

Test(events, hybrid)
{
    be_hybrid();
    expect_codes("instructions", "0:a00000001@10 0:400000001@4 u");
    expect_codes("LLC-loads", "3:a00000002@10 3:400000002@4 u");
    expect_codes("cpu_atom/cycles/", "0:a00000000@10 u");
    expect_codes("cpu_core/event=0xc7/", "4:c7@4 u");
    expect_codes("cpu/instructions/", "10:c0@10 4:c0@4 u");
    expect_codes("r412e", "10:412e@10 4:412e@4 u");
    expect_unavailable("r01c7", "different things");
    expect_unavailable("cpu/event=0xc7/", "different things");
    expect_unavailable("topdown-retiring", "different things");
    cr_assert(parse("cpu_atom/topdown-retiring/,cpu_core/topdown-retiring/"));
    expect_names("cpu_atom/topdown-retiring/ cpu_core/topdown-retiring/ cpu_core/slots/");
    cr_assert(list.events[0].role == ROLE_PLAIN && list.bundles[0] == 6);
}

Test(events, a_kind_of_core_that_is_switched_off)
{
    be_hybrid();
    machine_add_pmu("cpu_atom", "cpus=");
    expect_codes("cycles", "0:400000000@4 u");
    expect_codes("r01c7", "4:1c7@4 u");
}

Test(events, cpu_names_the_core_pmu_of_arm)
{
    machine_add_pmu("armv8_pmuv3_0", "type=8 cpus=0-1 format/event=config:0-15 "
                                     "events/inst_retired=event=0x0008");
    expect_codes("cpu/event=0x80c0,name=x/", "8:80c0@4 u");
    expect_codes("INST_RETIRED", "8:8@4 u");
    expect_codes("r08", "8:8@4 u");
    expect_unavailable("r17", "does not offer");
    expect_codes("cycles", "0:0@4 u");
}

Test(events, big_little_needs_no_pmu_in_a_generic_code)
{
    machine_add_pmu("armv8_cortex_a55", "type=8 cpus=0-3 events/cpu_cycles=event=0x0011 "
                                        "events/pc_write_retired=event=0x000c "
                                        "events/l1d_tlb_refill=event=0x0005");
    machine_add_pmu("armv8_cortex_a76", "type=9 cpus=4-7 events/cpu_cycles=event=0x0011 "
                                        "events/pc_write_retired=event=0x000c "
                                        "events/br_retired=event=0x0021");
    expect_codes("cycles", "8:11@8 9:11@9 u");
    expect_codes("armv8_cortex_a76/cycles/", "9:11@9 u");
    expect_codes("branches", "8:c@8 9:21@9 u");
    expect_codes("dTLB-load-misses", "8:5@8 3:900010003@9 u");
}

Test(events, nor_does_apple)
{
    machine_add_pmu("apple_firestorm_pmu", "type=8 cpus=4-7 events/instructions=event=0x8c");
    machine_add_pmu("apple_icestorm_pmu", "type=9 cpus=0-3 events/instructions=event=0x8c");
    expect_codes("instructions", "8:8c@8 9:8c@9 u");
}

Test(events, topdown_brings_slots)
{
    be_intel();
    cr_assert(parse("topdown-retiring,cycles,cpu/event=0,umask=0x82,name=fe/"));
    expect_names("topdown-retiring cycles fe slots");
    cr_assert(list.events[2].role == ROLE_TOPDOWN && list.events[3].role == ROLE_SLOTS);
    cr_assert(list.bundle_count == 1 && list.bundles[0] == 0xd);
    cr_assert(parse("topdown-retiring,cpu/slots,name=s/"));
    expect_names("topdown-retiring s");
    cr_assert(parse("topdown-retiring:k"));
    expect_names("topdown-retiring:k slots:k");
}

Test(events, braces_and_names)
{
    be_intel();
    cr_assert(parse(" { CYCLES , cpu/event=1, umask=2,name='a,b'/ },{cycles,instructions},\r\n"
                    "{cycles,cpu/event=3/}:k,,Cycles:K, cpu/ event = 4 /"));
    expect_names("cycles a,b instructions cycles:k cpu/event=3/k cpu/event=4/");
    cr_assert(list.bundle_count == 3);
    cr_assert(list.bundles[0] == 3 && list.bundles[1] == 5 && list.bundles[2] == 0x18);
    cr_assert(events_find(&list, span_of("cpu/event=1,umask=2,name='A,B'/")) == 1);
    cr_assert(events_find(&list, span_of("CPU/event= 4/")) == 5);
    cr_assert(events_find(&list, span_of("branches")) == -1);
    expect_wrong("cpu/event=1,name=x/,cpu/event=2,name=X/", "two different events");
    expect_wrong("{cycles,instructions", "closing brace");
    expect_wrong("{cycles,{cs}}", "do not nest");
    expect_wrong("cycles}", "out of place");
}

Test(events, a_wrong_name_leaves_the_others)
{
    expect_wrong("cylces,task-clock,bogus", "'cylces'; did you mean cycles");
    expect_names("cylces task-clock bogus");
    cr_assert(list.events[0].source == SOURCE_NONE && list.events[1].source == SOURCE_CPU_CLOCK);
}

Test(events, too_many)
{
    char text[512] = "";
    for (uint32_t i = 0; i <= EVENTS_MAX; i++)
        text_append(text, sizeof text, "r%x,", i + 1);
    expect_wrong(text, "at most");
    cr_assert(list.count == EVENTS_MAX);
}
