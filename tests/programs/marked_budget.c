/* marked_budget CASE COUNT: repeats one operation, so that its instructions and system calls can be
 * had as the difference of two runs. */
#include "perfrt.h"
#include "tests/programs/scenario.h"

static void by_handle(void)
{
    const perfrt_region_t region = perfrt_region("exchange_halo");
    for (long i = scenario_number; i > 0; i--) {
        perfrt_enter(region);
        perfrt_leave(region);
    }
}

static void by_name(void)
{
    for (long i = scenario_number; i > 0; i--) {
        perfrt_begin("exchange_halo");
        perfrt_end("exchange_halo");
    }
}

static inline __attribute__((always_inline)) void pair(const char *name)
{
    perfrt_begin(name);
    perfrt_end(name);
}

static void in_turn(void)
{
    for (long i = scenario_number; i > 0; i -= 2) {
        pair("pack");
        pair("send");
    }
}

/* No region is followed by the same one twice running. */
static void in_changing_order(void)
{
    for (long i = scenario_number; i > 0; i -= 4) {
        pair("pack");
        pair("pack");
        pair("send");
        pair("send");
    }
}

static void in_reused_buffer(void)
{
    char name[] = "level_0";
    for (long i = scenario_number; i > 0; i--) {
        name[6] = (char)('0' + i % 4);
        perfrt_begin(name);
        perfrt_end(name);
    }
}

static void *nothing(void *unused)
{
    return unused;
}

static void threads(void)
{
    for (long i = scenario_number; i > 0; i--)
        join_thread(start_thread(nothing, NULL));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"handle", by_handle},        {"name", by_name},
        {"turns", in_turn},           {"changing", in_changing_order},
        {"buffer", in_reused_buffer}, {"threads", threads}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
