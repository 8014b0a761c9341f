#include "groups/likwid.h"

#include <string.h>

#include "base/machine/machine.h"
#include "base/text/ascii.h"
#include "groups/built_in.h"

struct span likwid_architectures(const char *cpu)
{
    struct model model;
    return models_find(models_table("likwid"), cpu, &model) ? model.directories : span_of(NULL);
}

/* perf's names start with a small letter, or hold other signs. */
static bool is_likwid_name(struct span event)
{
    for (size_t i = 0; i < event.length; i++)
        if (!ascii_is_letter(event.at[i]) && !ascii_is_digit(event.at[i]) && event.at[i] != '_')
            return false;
    return event.length && (ascii_is_upper(event.at[0]) || ascii_is_digit(event.at[0]));
}

static bool is_unit(struct span counter, const char *unit)
{
    if (!span_skip(&counter, unit))
        return false;
    if (span_skip(&counter, "FIX"))
        return true;
    span_skip(&counter, "C");
    return counter.length && ascii_is_digit(counter.at[0]);
}

static bool has_options(const struct group_counter *counter)
{
    return memchr(counter->variable.at, ':', counter->variable.length);
}

/* The tables hold no pointers, which every process would have to relocate. */

/* LIKWID's formulas add up memory channels, of which perfrt reads only the socket's total. */
static const struct traffic {
    char unit[5], event[20], total[36];
    uint8_t bytes;   /* of the total, for each count */
    uint16_t needed; /* a bit for each channel of the smallest socket */
    uint8_t events;  /* that make up a channel's count */
} traffic[] = {
    {"MBOX", "CAS_COUNT_RD", "mem-read-bytes", 64, 0x3f, 1},
    {"MBOX", "CAS_COUNT_WR", "mem-write-bytes", 64, 0x3f, 1},
    {"MBOX", "CAS_COUNT_SCH0_RD", "mem-read-bytes", 64, 0xff, 2},
    {"MBOX", "CAS_COUNT_SCH1_RD", "mem-read-bytes", 64, 0xff, 2},
    {"MBOX", "CAS_COUNT_SCH0_WR", "mem-write-bytes", 64, 0xff, 2},
    {"MBOX", "CAS_COUNT_SCH1_WR", "mem-write-bytes", 64, 0xff, 2},
    {"MBOX", "MC_CAS_READS", "mem-read-bytes", 64, 0x77, 1},
    {"MBOX", "MC_CAS_WRITES", "mem-write-bytes", 64, 0x77, 1},
    {"MBOX", "MEMORY_READS", "mem-read-bytes", 64, 0x3, 1},
    {"MBOX", "MEMORY_WRITES", "mem-write-bytes", 64, 0x3, 1},
    {"MDEV", "DDR_READ_BYTES", "mem-read-bytes", 64, 0xf, 1},
    {"MDEV", "DDR_WRITE_BYTES", "mem-write-bytes", 64, 0xf, 1},
    {"UMC", "CAS_CMD_RD", "mem-read-bytes", 64, 0xfff, 1},
    {"UMC", "CAS_CMD_WR", "mem-write-bytes", 64, 0xfff, 1},
    {"SCF", "CMEM_RD_DATA", "mem-read-bytes", 32, 0x1, 1},
    {"SCF", "CMEM_WR_TOTAL_BYTES", "mem-write-bytes", 1, 0x1, 1},
    {"HBM", "CAS_COUNT_RD", "uncore_hbm/event=0x05,umask=0xcf/", 1, 0xffff, 1},
    {"HBM", "CAS_COUNT_WR", "uncore_hbm/event=0x05,umask=0xf0/", 1, 0xffff, 1},
};

static const struct traffic *traffic_of(const struct group_counter *counter)
{
    for (const struct traffic *row = traffic; row < traffic + COUNT_OF(traffic); row++)
        if (is_unit(counter->variable, row->unit) && span_is(counter->event, row->event))
            return has_options(counter) || counter->spare ? NULL : row;
    return NULL;
}

static bool same_total(const struct traffic *a, const struct traffic *b)
{
    return b && !strcmp(a->unit, b->unit) && !strcmp(a->total, b->total) && a->events == b->events;
}

/* The 3 of MBOX3C0; 0 for a unit without channels, as in SCF1. */
static uint32_t channel_of(const struct group_counter *counter, const struct traffic *row)
{
    struct span rest = counter->variable, digits;
    uint64_t channel;
    span_skip(&rest, row->unit);
    span_next(&rest, memchr(rest.at, 'c', rest.length) ? 'c' : 'C', &digits);
    if (!rest.at)
        return 0;
    return span_to_number(digits, 10, &channel) && channel < 63 ? (uint32_t)channel : 63;
}

/* If the counters of this kind, from `first` on, are those of a whole socket, each gets an equal
 * share of its total. A channel may be there twice; only formulas tell which counters they add. */
static void share_total(struct group *group, uint32_t first, const struct traffic *row)
{
    uint64_t channels[2] = {0};
    for (uint32_t i = first; i < group->counter_count; i++) {
        const struct traffic *const other = traffic_of(&group->counters[i]);
        if (same_total(row, other))
            channels[other != row] |= UINT64_C(1) << channel_of(&group->counters[i], row);
    }
    const uint32_t count = (uint32_t)__builtin_popcountll(channels[0]);
    const bool has_gap = channels[0] & (channels[0] + 1) && channels[0] != row->needed;
    if (row->needed & ~channels[0] || has_gap || (row->events > 1 && channels[1] != channels[0]))
        return;
    for (uint32_t i = first; i < group->counter_count; i++) {
        struct group_counter *const counter = &group->counters[i];
        const struct traffic *const other = traffic_of(counter);
        if (!same_total(row, other))
            continue;
        const uint64_t lower = channels[0] & ((UINT64_C(1) << channel_of(counter, row)) - 1);
        counter->share = (struct group_share){
            .first = (uint8_t)first,
            .part = (uint8_t)(__builtin_popcountll(lower) * row->events + (other != row)),
            .parts = (uint8_t)(count * row->events),
            .weight = row->bytes};
    }
}

static const char *topdown_event(const struct group_counter *counter)
{
    static const char names[][2][24] = {
        {"RETIRING", "topdown-retiring"},       {"BAD_SPECULATION", "topdown-bad-spec"},
        {"FRONTEND_BOUND", "topdown-fe-bound"}, {"BACKEND_BOUND", "topdown-be-bound"},
        {"HEAVY_OPS", "topdown-heavy-ops"},     {"BR_MISPREDICT", "topdown-br-mispredict"},
        {"FETCH_LATENCY", "topdown-fetch-lat"}, {"MEM_BOUND", "topdown-mem-bound"}};
    for (size_t i = 0; is_unit(counter->variable, "TMA") && i < COUNT_OF(names); i++)
        if (span_is(counter->event, names[i][0]))
            return names[i][1];
    return NULL;
}

/* LIKWID gives these as fractions of all slots, and the kernel as numbers of slots. */
static void relate_to_slots(struct group *group, struct group_counter *counter)
{
    for (uint32_t i = 0; i < group->counter_count; i++)
        if (span_is(group->counters[i].event, "TOPDOWN_SLOTS") && !has_options(&group->counters[i]))
            counter->whole = (uint16_t)(i + 1);
}

static bool is_mentioned(const struct group *group, struct span variable)
{
    for (uint32_t m = 0; m < group->metric_count; m++) {
        const struct span line = group->metrics[m].formula;
        for (size_t i = 0; i + variable.length <= line.length; i++)
            if (spans_match((struct span){line.at + i, variable.length}, variable))
                return true;
    }
    return false;
}

void likwid_relate_counters(struct group *group)
{
    /* Some of LIKWID's files list a channel more than they add up, which the socket does not have.
     */
    for (uint32_t i = 0; group->metric_count && i < group->counter_count; i++)
        if (likwid_has_special_counter(&group->counters[i]) && traffic_of(&group->counters[i]))
            group->counters[i].spare = !is_mentioned(group, group->counters[i].variable);
    for (uint32_t i = 0; i < group->counter_count; i++) {
        struct group_counter *const counter = &group->counters[i];
        if (!likwid_has_special_counter(counter))
            continue;
        const struct traffic *const row = traffic_of(counter);
        if (row && !counter->share.parts)
            share_total(group, i, row);
        if (topdown_event(counter))
            relate_to_slots(group, counter);
    }
}

/* Zen 1 to 3 have an event for each channel, of reads and writes together. */
static const char *fabric_event(const struct group_counter *counter)
{
#define CHANNEL(n, code) "amd_df/event=" #code ",umask=0x38,name=DRAM_CHANNEL_" #n "/"
    static const char channels[][56] = {CHANNEL(0, 0x07),  CHANNEL(1, 0x47),  CHANNEL(2, 0x87),
                                        CHANNEL(3, 0xc7),  CHANNEL(4, 0x107), CHANNEL(5, 0x147),
                                        CHANNEL(6, 0x187), CHANNEL(7, 0x1c7)};
    struct span rest = counter->event;
    uint64_t channel;
    return is_unit(counter->variable, "DFC") && span_skip(&rest, "DRAM_CHANNEL_") &&
                   span_to_number(rest, 10, &channel) && channel < COUNT_OF(channels)
               ? channels[channel]
               : NULL;
}

const char *likwid_translation(const struct group_counter *counter)
{
    static const char joules[][2][20] = {{"PWR_PKG_ENERGY", "energy-pkg"},
                                         {"PWR_PP0_ENERGY", "energy-cores"},
                                         {"PWR_DRAM_ENERGY", "energy-ram"},
                                         {"RAPL_PKG_ENERGY", "energy-pkg"},
                                         {"RAPL_CORE_ENERGY", "energy-cores"}};
    if (has_options(counter))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(joules); i++)
        if (span_is(counter->event, joules[i][0]))
            return joules[i][1];
    if (counter->share.parts)
        return traffic_of(counter)->total;
    return counter->whole ? topdown_event(counter) : fabric_event(counter);
}

uint32_t likwid_doubtful_channels(const struct group_counter *counter)
{
    enum { MOST_CHANNELS = 12 };
    struct span event = counter->event;
    if (!counter->share.parts || !is_unit(counter->variable, "MBOX") ||
        !span_skip(&event, "CAS_COUNT_"))
        return 0;
    const uint32_t channels = counter->share.parts / traffic_of(counter)->events;
    return channels < MOST_CHANNELS ? channels : 0;
}

static bool is_this_cpu(const char *architecture)
{
    char cpu[CPU_ID_SIZE];
    return span_is(likwid_architectures(cpu_id_read(cpu) ? cpu : ""), architecture);
}

bool likwid_suits_this_machine(const struct group_counter *counter)
{
    /* Ice Lake has eight channels, though the kernel may show three for each of its four
     * controllers. */
    const uint32_t channels = likwid_doubtful_channels(counter);
    if (channels)
        return channels >= machine_count_memory_channels() || (channels >= 8 && is_this_cpu("ICX"));
    return !fabric_event(counter) || is_this_cpu("zen") || is_this_cpu("zen2") ||
           is_this_cpu("zen3");
}

bool likwid_knows_event(const struct group_counter *counter)
{
    return likwid_is_placeholder(counter) || topdown_event(counter) ||
           span_is(counter->event, "GENERIC_EVENT");
}

bool likwid_has_special_counter(const struct group_counter *counter)
{
    static const char units[][6] = {"PWR", "TMP",   "VTG",   "CPMC", "UPMC", "DFC", "UMC", "UPI",
                                    "QPI", "M2M",   "HBM",   "MDEV", "SCF",  "MDF", "PCU", "IIO",
                                    "IRP", "IBAND", "IUTIL", "NV",   "CNV",  "PCIE"};
    if (topdown_event(counter))
        return true;
    if (!is_likwid_name(counter->event) && !counter->spare && !traffic_of(counter))
        return false;
    const struct span name = counter->variable;
    bool outside = false;
    for (size_t skipped = 1; skipped <= 2 && skipped < name.length; skipped++)
        outside |= is_unit((struct span){name.at + skipped, name.length - skipped}, "BOX");
    for (size_t i = 0; i < COUNT_OF(units); i++)
        outside |= is_unit(name, units[i]);
    return outside;
}

const char *likwid_why_untranslated(const struct group_counter *counter)
{
    if (topdown_event(counter))
        return "a top-down fraction needs TOPDOWN_SLOTS in its group, and takes no options";
    if (traffic_of(counter))
        return "memory traffic is read for whole sockets, and the group adds up only some channels";
    if (is_unit(counter->variable, "TMP") || is_unit(counter->variable, "VTG"))
        return "a core's temperature and voltage are not read; thermal-headroom is the package's";
    if (fabric_event(counter) && !has_options(counter))
        return "only Zen 1 to 3 have the event; use the group MEM";
    return "it is a socket's counter, and its event is not translated; give a PMU and its terms";
}

bool likwid_is_placeholder(const struct group_counter *counter)
{
    return counter->spare || span_is(counter->event, "MERGE");
}
