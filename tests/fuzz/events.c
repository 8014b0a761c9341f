/* PERFRT_EVENTS, on a machine with two kinds of core and an energy meter. */
#include <string.h>

#include "backends/events/events.h"
#include "base/system/memory.h"
#include "tests/fuzz/support/target.h"

#define CORE_FILES                                                                                 \
    "format/event=config:0-7,32-35 format/umask=config:8-15 format/edge=config:18 "                \
    "format/cmask=config:24-31 format/offcore_rsp=config1:0-63 format/far=config3:0-3 "            \
    "events/instructions=event=0xc0 events/mem-loads=event=0xcd,umask=0x1,offcore_rsp=? "

/* `files` holds PATH=TEXT entries. */
static void add_pmu(const char *name, const char *files)
{
    for (struct span rest = span_of(files), entry, file; span_next(&rest, ' ', &entry);) {
        char path[256] = "machine/sys/bus/event_source/devices";
        span_next(&entry, '=', &file);
        text_append(path, sizeof path, "/%s/%.*s", name, SPAN_ARGS(file));
        fuzz_write_file(path, entry);
    }
}

static bool parse(const char *text)
{
    static struct event_list list;
    struct problem problem = {0};
    memset(&list, 0, sizeof list);
    fuzz_set(SETTING_SYSROOT, "machine", span_of(""));
    const bool valid = events_parse(&list, text, &problem);
    REQUIRE(valid || problem.text[0]);
    REQUIRE(list.count <= EVENTS_MAX && list.bundle_count <= EVENT_BUNDLES_MAX);
    for (const struct event *event = list.events; event < list.events + list.count; event++) {
        REQUIRE(event->name && (event->name[0] || !valid));
        REQUIRE(event->source != SOURCE_NONE || (event->reason && event->remedy));
        REQUIRE(event->source != SOURCE_PERF ||
                (event->code_count > 0 && event->code_count <= EVENT_MAX_PMUS));
    }
    for (uint32_t i = 0; i < list.bundle_count; i++)
        REQUIRE(list.bundles[i] >> list.count == 0);
    return valid;
}

static void start(void)
{
    add_pmu("cpu_core", CORE_FILES "type=4 cpus=0-1 events/slots=event=0,umask=4 "
                                   "events/topdown-retiring=event=0,umask=0x80");
    add_pmu("cpu_atom", CORE_FILES "type=10 cpus=2-3");
    add_pmu("msr", "type=11 format/event=config:0-63 events/tsc=event=0");
    add_pmu("power", "type=12 cpumask=0 format/event=config:0-7 events/energy-pkg=event=2 "
                     "events/energy-pkg.scale=2.5e-10 events/energy-pkg.unit=Joules");
    REQUIRE(parse("cpu_atom/event=1,edge/"));
}

static void run(struct span input)
{
    parse(memory_keep_text(input));
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("cycles:u, Task-Clock,cs,page-faults", "{instructions,r1c7:k}:uk,{0x4300c0,r2}",
                   "cpu_core/event=0xc7,umask=1,cmask=2,edge,name=a/u", "L1-dcache-load-misses",
                   "cpu_atom/mem-loads,offcore_rsp=3,period=9/", "power/energy-pkg/,msr/tsc/",
                   "topdown-retiring,slots", "cpu/config=1,config1=2,far=1,name='b c'/",
                   "fp_arith_inst_retired.scalar:c=1"),
    .start = start,
    .run = run,
};
