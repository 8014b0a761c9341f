#include <criterion/criterion.h>
#include <string.h>

#include "groups/formula.h"
#include "groups/likwid.h"

static bool spelled(const char *variable, const char *event, const char *expected)
{
    char buffer[OPTIONS_EVENT_SIZE];
    struct span result;
    const struct group_counter counter = {.variable = span_of(variable), .event = span_of(event)};
    return counter_with_options(&counter, buffer, &result) &&
           (!expected || span_is(result, expected));
}

Test(likwid_events, a_generic_event_takes_its_code_from_its_options)
{
    cr_expect(spelled("PMC0:CONFIG=c7:umask=0x10:INVERT", "GENERIC_EVENT",
                      "cpu/event=0xc7,umask=0x10,inv=0x1,"
                      "name='GENERIC_EVENT:CONFIG=c7:umask=0x10:INVERT'/"));
    cr_expect(spelled("PMC0:CONFIG=0x8:UMASK=0x0", "GENERIC_EVENT",
                      "cpu/event=0x8,name='GENERIC_EVENT:CONFIG=0x8:UMASK=0x0'/"));
    cr_expect_not(spelled("PMC0", "GENERIC_EVENT", NULL));
    cr_expect_not(spelled("PMC0:UMASK=0x1", "GENERIC_EVENT", NULL));
    cr_expect_not(spelled("PMC0:CONFIG", "GENERIC_EVENT", NULL));
    cr_expect_not(spelled("PMC0:CONFIG=0x1", "L1D_REPLACEMENT", NULL));
}

Test(likwid_events, an_uncore_counter_never_counts_a_core_event)
{
    cr_expect_not(spelled("MBOX0C0", "CAS_COUNT_RD", NULL));
    cr_expect_not(spelled("UBOXFIX", "UNCORE_CLOCK", NULL));
    cr_expect_not(spelled("CBOX1C0:CONFIG=0x3c", "GENERIC_EVENT", NULL));
    cr_expect(spelled("PWR0", "task-clock", "task-clock"));
    cr_expect(spelled("TMP", "L1D_REPLACEMENT", "L1D_REPLACEMENT"));
}

Test(likwid_events, energy_events_are_translated)
{
    cr_expect(spelled("PWR0", "PWR_PKG_ENERGY", "energy-pkg"));
    cr_expect(spelled("PWR1", "pwr_pp0_energy", "energy-cores"));
    cr_expect(spelled("PWR3", "PWR_DRAM_ENERGY", "energy-ram"));
    cr_expect_not(spelled("PWR2", "PWR_PP1_ENERGY", NULL));
}

Test(likwid_events, architectures_have_their_names)
{
    cr_expect(span_is(likwid_architectures("GenuineIntel-6-55-4"), "skylakeX"));
    cr_expect(span_is(likwid_architectures("GenuineIntel-6-55-7"), "CLX,skylakeX"));
    cr_expect(span_is(likwid_architectures("AuthenticAMD-25-11-1"), "zen4"));
    cr_expect(span_is(likwid_architectures("GenuineIntel-6-9E-A"), "coffeelake,skylake"));
    cr_expect(span_is(likwid_architectures("0x00000000411fd401"), "arm8_v1"));
    cr_expect_eq(likwid_architectures("0x00000000410fd490").length, 0); /* Neoverse N2 */
    cr_expect_eq(likwid_architectures("GenuineIntel-15-1-0").length, 0);
}

Test(likwid_events, an_offcore_event_takes_its_filter_from_its_options)
{
    cr_expect(spelled("PMC0:MATCH0=0x4908:MATCH1=0x3F8060", "OFFCORE_RESPONSE_0_OPTIONS",
                      "cpu/OFFCORE_RESPONSE_0_OPTIONS,offcore_rsp=0x3f80604908,"
                      "name='OFFCORE_RESPONSE_0_OPTIONS:MATCH0=0x4908:MATCH1=0x3F8060'/"));
    cr_expect_not(spelled("PMC0:MATCH0=0x1", "L1D_REPLACEMENT", NULL));
}

static struct group group;
static struct problem problem;

/* Channels `first` to `last`, with reads on C0 and writes on C1. R and W stand for their sums. */
static void read_channels(int first, int last, const char *formula)
{
    static char text[8000];
    strcpy(text, "EVENTSET\n");
    for (int i = first; i <= last; i++)
        text_append(text, sizeof text, "MBOX%dC0 CAS_COUNT_RD\nMBOX%dC1 CAS_COUNT_WR\n", i, i);
    text_append(text, sizeof text, "METRICS\nVolume [B] ");
    for (const char *c = formula; *c; c++) {
        if (*c != 'R' && *c != 'W')
            text_append(text, sizeof text, "%c", *c);
        for (int i = first; (*c == 'R' || *c == 'W') && i <= last; i++)
            text_append(text, sizeof text, "%sMBOX%dC%d", i > first ? "+" : "", i, *c == 'W');
    }
    cr_assert(group_parse(&group, "g.txt", span_of(text), &problem), "%s", problem.text);
}

Test(likwid_events, channels_add_up_to_the_socket_once)
{
    const struct {
        int channels;
        const char *formula;
        double value;
    } cases[] = {
        {6, "(R)*64+0*(W)", 6144},
        {8, "64*(R+W)", 7680},
        {48, "(R)/(W)", 4},
        {8, "2*(W)+(R)", 144},
        {6, "sum(MBOX0C0,MBOX1C0,MBOX2C0,MBOX3C0,MBOX4C0,MBOX5C0)+0*(W)", 96},
        {6, "avg(MBOX0C0,MBOX1C0,MBOX2C0,MBOX3C0,MBOX4C0,MBOX5C0)+0*(W)", 16},
        {6, "64*MBOX0C0+64.0*MBOX1C0+MBOX2C0*6.4e1+640E-1*(MBOX3C0+MBOX4C0+MBOX5C0)+0*(W)", 6144},
        {6, "sqrt(R+4)-(W)", -14}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_channels(0, cases[i].channels - 1, cases[i].formula);
        cr_assert_eq(group.metric_count, 1, "%s", problem.text);
        struct formula_inputs inputs = {0};
        for (uint32_t c = 0; c < group.counter_count; c++) {
            cr_assert_str_eq(likwid_translation(&group.counters[c]),
                             c % 2 ? "mem-write-bytes" : "mem-read-bytes");
            inputs.counts[c] = c % 2 ? 1536 : 6144;
        }
        cr_expect_float_eq(formula_evaluate(&group, group.metrics[0].formula, &inputs),
                           cases[i].value, 1e-9, "%s", cases[i].formula);
    }
}

Test(likwid_events, a_channel_that_no_formula_reads_takes_no_share)
{
    read_channels(0, 6, "MBOX0C0+MBOX1C0+MBOX2C0+MBOX3C0+MBOX4C0+MBOX5C0");
    cr_assert_eq(group.metric_count, 1, "%s", problem.text);
    cr_expect_eq(group.counters[0].share.parts, 6);
    cr_expect(likwid_is_placeholder(&group.counters[12]));
}

Test(likwid_events, some_channels_never_get_the_total_or_a_share_of_it)
{
    const char *const formulas[] = {"MBOX0C0/(R)",
                                    "R*64",
                                    "2*R",
                                    "R+MBOX0C0",
                                    "-R",
                                    "1/(MBOX0C0-MBOX1C0)+(R)",
                                    "MBOX0C0^2+(R)",
                                    "max(MBOX0C0,MBOX1C0,MBOX2C0,MBOX3C0,MBOX4C0,MBOX5C0)"};
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        read_channels(0, 5, formulas[i]);
        cr_expect_eq(group.metric_count, 0, "%s", formulas[i]);
        cr_expect(strstr(problem.text, "plain sum of all 6"), "%s", problem.text);
    }
    read_channels(0, 5, "MBOX0C0");
    cr_expect_null(likwid_translation(&group.counters[0]));
    read_channels(0, 3, "R");
    cr_expect_null(likwid_translation(&group.counters[0]));
    read_channels(6, 11, "R");
    cr_expect_null(likwid_translation(&group.counters[0]));
}

Test(likwid_events, a_top_down_counter_is_a_fraction_of_the_slots)
{
    cr_assert(group_parse(
        &group, "g.txt",
        span_of("EVENTSET\nTMA0 RETIRING\nFIXC3 TOPDOWN_SLOTS\nMETRICS\nR TMA0*100"), &problem));
    cr_expect_str_eq(likwid_translation(&group.counters[0]), "topdown-retiring");
    cr_expect(counter_bits_have(&group.metrics[0].inputs, 1));
    cr_expect_eq(formula_evaluate(&group, group.metrics[0].formula,
                                  &(struct formula_inputs){.counts = {250, 1000}}),
                 25);
    cr_expect_not(spelled("TMA0", "RETIRING", NULL));
}

Test(likwid_events, a_fixed_counter_takes_anythread)
{
    cr_expect(spelled("FIXC1:ANYTHREAD", "CPU_CLK_UNHALTED_CORE",
                      "cpu/event=0x3c,any=0x1,name='CPU_CLK_UNHALTED_CORE:ANYTHREAD'/"));
    cr_expect_not(spelled("FIXC2:EDGEDETECT", "CPU_CLK_UNHALTED_REF", NULL));
}
