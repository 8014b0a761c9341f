#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/record_builder.h"

TestSuite(report_metrics, .init = records_setup, .fini = records_teardown);

enum { INSTRUCTIONS = 2, CYCLES = 3, RUNNING = 4, MISSED = 5 };

#define EVENTS "EVENTSET\nI instructions\nC cpu/event=0x3c,name=Cycles/\nMETRICS\n"
#define WORK EVENTS "CPI C/I\nRate [1/s] I/time\n"

static struct record_header *header;
static struct record_event *instructions, *cycles;

static void build_group(const char *name, const char *text)
{
    char both[512];
    snprintf(both, sizeof both, "%s %s", name, text);
    struct record_text *block = (void *)((char *)header + build_text(RECORD_TEXT_GROUP, both));
    block->bytes[strlen(name)] = '\0';
}

static void build_process(int32_t pid, const char *group)
{
    header = build_record("run", pid);
    instructions = build_event("instructions", INSTRUCTIONS);
    cycles = build_event("cycles", CYCLES);
    build_group("WORK", group);
}

/* The thread, and its region "solve", did this work in that time. */
static struct record_thread *build_work(uint32_t index, uint64_t instruction_count,
                                        uint64_t cycle_count, uint64_t seconds)
{
    struct record_thread *thread = build_thread(index);
    struct record_region *region = build_region(thread, NULL, "solve", seconds * SECOND);
    thread->ticks = region->ticks;
    thread->values[INSTRUCTIONS] = region->values[INSTRUCTIONS] = instruction_count;
    thread->values[CYCLES] = region->values[CYCLES] = cycle_count;
    return thread;
}

static double number_at(json_t *root, const char *path)
{
    cr_assert(json_is_number(json_at(root, path)), "%s", path);
    return json_number_value(json_at(root, path));
}

Test(report_metrics, threads_and_regions_have_them_in_json_and_csv)
{
    build_process(10, WORK "Loss -C\n");
    build_work(0, 100, 50, 2);
    build_work(1, 0, 7, 1);
    save_record("a");
    json_t *process = json_at(render_json(), "processes.0");
    cr_expect_eq(number_at(process, "threads.0.metrics.CPI"), 0.5);
    cr_expect_eq(number_at(process, "threads.0.regions.0.metrics.Rate"), 50);
    cr_expect(json_is_null(json_at(process, "threads.1.metrics.CPI")));
    cr_expect_eq(number_at(process, "threads.1.metrics.Rate"), 0);
    cr_expect_str_eq(json_string_value(json_at(process, "metrics.1.unit")), "1/s");
    cr_expect_str_eq(json_string_value(json_at(process, "metrics.0.events.C")), "Cycles");
    const char *csv = render(report_csv);
    expect_words(csv, "cycles,\"CPI []\",\"Rate [1/s]\",\"Loss "
                      "[]\",user_time,kernel_time,waited,blocked_time,elapsed,"
                      "run_id,run_ranks,run_threads,run_repeat,coverage\r\n");
    expect_words(csv, ",100,50,0.5,50,-50,,,,,,run,1,1,,\r\n");
    expect_words(csv, ",0,7,,0,-7,,,,,,run,1,1,,\r\n");
}

/* The mean CPI would be 2.5, and the rate over summed time 200. */
Test(report_metrics, ranks_combine_by_summed_counts_and_the_longest_time)
{
    build_process(10, WORK);
    build_work(0, 900, 900, 4);
    save_record("a");
    build_process(11, WORK);
    build_work(0, 100, 400, 1);
    save_record("b");
    expect_words(render(report_table), "solve 1.3 250\n");
    expect_words(render(report_summary), "Metrics CPI 1.3, Rate 250/s\n");
}

Test(report_metrics, sums_over_different_threads_are_not_mixed)
{
    build_process(10, WORK);
    build_work(0, 900, 900, 4);
    struct record_thread *thread = build_work(1, 100, 400, 1);
    thread->missing_in_totals.bits[0] = thread->missing_in_regions.bits[0] = 1 << CYCLES;
    save_record("a");
    expect_words(render(report_table), "solve n/a 250\n");
    expect_words(render(report_summary), "Metrics Rate 250/s\n");
}

Test(report_metrics, folded_threads_give_rates_of_their_succession)
{
    build_process(10, WORK);
    build_work(0, 100, 100, 1);
    struct record_thread *folded = build_work(1, 100, 300, 9);
    folded->flags |= RECORD_THREAD_FOLDED;
    folded->threads = 9;
    save_record("a");
    expect_words(render(report_table), "solve 2 22.2\n");
    expect_words(render(report_summary), "Rate 100/s");
}

static void save_multiplexed(int32_t set_of_instructions)
{
    build_process(10, WORK);
    cycles->running_column = RUNNING;
    instructions->running_column = set_of_instructions;
    struct record_thread *thread = build_work(0, 100, 50, 1);
    thread->values[RUNNING] = 1000;
    thread->values[MISSED] = 3000;
    save_record("a");
}

Test(report_metrics, multiplexed_inputs_make_an_estimate)
{
    save_multiplexed(RUNNING);
    json_t *process = json_at(render_json(), "processes.0");
    cr_expect_eq(number_at(process, "threads.0.metric_coverage.CPI"), 0.25);
    cr_expect(json_is_false(json_at(process, "metrics.0.split")));
    expect_words(render(report_csv), "CPI 25.0%");
    expect_words(render(report_table), "~0.5 ~400\n");
    cr_expect(!has_words(render(report_table), "different sets"));
}

Test(report_metrics, events_in_different_sets_get_a_note)
{
    save_multiplexed(0);
    cr_expect(json_is_true(json_at(render_json(), "processes.0.metrics.0.split")));
    expect_words(render(report_table), "CPI: the events were counted in different sets");
    expect_words(render(report_summary), "CPI: the events were counted in different sets");
}

Test(report_metrics, what_the_record_cannot_supply_is_named)
{
    build_process(10, WORK "Busy [s] I*inverseClock\nEach I/num_sockets\n");
    cycles->column = RECORD_NO_COLUMN;
    build_work(0, 4000000000, 0, 1);
    save_record("a");
    const char *table = render(report_table);
    expect_words(table, "CPI: Cycles was not measured");
    expect_words(table, "Busy: inverseClock was not measured");
    expect_words(table, "Each: num_sockets was not measured");
    header->ticks_per_second = 2e9;
    save_record("a");
    expect_words(render(report_table), "Busy: inverseClock was not measured");
    build_text(RECORD_TEXT_NOMINAL_TICKS, "");
    save_record("a");
    cr_expect_float_eq(number_at(render_json(), "processes.0.threads.0.metrics.Busy"), 2, 1e-9);
    expect_words(render(report_summary), "Busy 2 s");
}

Test(report_metrics, equal_names_merge_only_if_they_mean_the_same)
{
    build_process(10, EVENTS "CPI C/I\nShare I\nWork [k] I/1000\nWork [M] I/1e6\n");
    build_group("MORE", "EVENTSET\nX Cycles\nY instructions\nMETRICS\nCPI X / Y\nShare X\n");
    build_work(0, 2000, 50, 1);
    save_record("a");
    json_t *metrics = json_at(render_json(), "processes.0.threads.0.metrics");
    cr_expect_eq(json_object_size(metrics), 5);
    cr_expect_eq(number_at(metrics, "WORK: Share"), 2000);
    cr_expect_eq(number_at(metrics, "MORE: Share"), 50);
    cr_expect_eq(number_at(metrics, "Work [k]"), 2);
}

Test(report_metrics, an_unreadable_group_costs_only_its_metrics)
{
    build_process(10, EVENTS "CPI C/J\n");
    build_work(0, 100, 50, 1);
    save_record("a");
    expect_words(render(report_table), "in the group WORK:5: the metric is left out");
    cr_expect_eq(number_at(render_json(), "processes.0.threads.0.counts.cycles"), 50);
}
