/* PERFRT_RESOLVED_EVENTS, after the CPU's name. The first word is the event to look up. */
#include <stdlib.h>

#include "backends/events/events.h"
#include "backends/events/vendor.h"
#include "base/machine/machine.h"
#include "tests/fuzz/support/target.h"

static char cpu_field[CPU_ID_SIZE + 1];

static bool look_up(struct span table)
{
    fuzz_set(SETTING_RESOLVED_EVENTS, cpu_field, table);
    struct span name;
    struct vendor_codes codes;
    if (!span_next(&table, ' ', &name) || !vendor_find(name, &codes))
        return false;
    uint32_t known = 0;
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++) {
        known += codes.of[unit].known;
        REQUIRE(codes.of[unit].modes <= MODES_BOTH);
    }
    REQUIRE(known);
    events_pass_on();
    unsetenv(setting_name(SETTING_RESOLVED_EVENTS));
    return true;
}

static void start(void)
{
    fuzz_write_file("machine/sys/devices/system/cpu/modalias",
                    span_of("cpu:type:x86,ven0000fam0006mod008F:feature:,0000\n"));
    fuzz_set(SETTING_SYSROOT, "machine", span_of(""));
    REQUIRE(cpu_id_read(cpu_field));
    text_append(cpu_field, sizeof cpu_field, ";");
    /* The first name that is found allocates a table, which must last. */
    REQUIRE(look_up(span_of("first 0 0 1 0")));
}

static void run(struct span input)
{
    look_up(input);
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("a.b 0 0 1c7 0", "c.d 1 3 2a ffffffffffffffff;other 4 1 0 0;C.D 2 2 b7 10001"),
    .start = start,
    .run = run,
};
