/* The arithmetic of quick readings, on a made-up 32-bit counter that wraps. */
#include <criterion/criterion.h>

#include "backends/counters/meter.h"

enum { GROUP_SLOT = USAGE_SLOTS, VALUE_SLOT = GROUP_SLOT + GROUP_VALUES, SLOTS = VALUE_SLOT + 1 };

static struct column_undo undo;
static struct live_counter live[] = {
    {.slot = VALUE_SLOT, .running_column = 1, .mask = UINT32_MAX, .undo = &undo, .offset = 1000},
    {.source = PMC_END}};

Test(backends_meter, a_difference_survives_a_wrap_and_stray_high_bits)
{
    uint64_t from = 0xfffffff0, to = 0x700000005, columns[2] = {100, 0};
    const struct meter meter = {.live = live, .at_end = &to, .ns_per_tick = 2 << 24};
    meter_add_live(&meter, columns, 1, &from, 50);
    cr_assert_eq(columns[0], 121);
    cr_assert_eq(columns[1], 100);
}

Test(backends_meter, a_completed_snapshot_has_the_kernels_count)
{
    static const struct plan plan = {.groups = 1};
    const struct counter_set set = {.size = 1};
    struct counter_group group = {.slot = GROUP_SLOT, .set = &set};
    struct counters counters = {.plan = &plan, .groups = &group};
    uint64_t full[SLOTS] = {[GROUP_SLOT + GROUP_RUNNING_NS] = 7};
    const struct meter meter = {
        .live = live, .ns_per_tick = 1 << 24, .counters = &counters, .full = full};
    uint64_t before[SLOTS], after[SLOTS];
    meter_complete(&meter, before, &(uint64_t){0xfffffff0}, 10);
    meter_complete(&meter, after, &(uint64_t){5}, 30);
    cr_assert_eq(before[VALUE_SLOT], 984);
    cr_assert_eq(after[VALUE_SLOT], 1005);
    cr_assert_eq(after[GROUP_SLOT + GROUP_RUNNING_NS], 37);
}
