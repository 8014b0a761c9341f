/* Finding and checking records. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

static void setup(void)
{
    records_setup();
    cr_assert(freopen("/dev/null", "w", stderr));
}

TestSuite(report_records, .init = setup, .fini = records_teardown);

static size_t reported_processes(void)
{
    return json_array_size(json_at(render_json(), "processes"));
}

Test(report_records, bad_references_skip_that_record_alone)
{
    build_record("run", 100);
    save_record("good");
    for (int damage = 0; damage <= 8; damage++) {
        struct record_header *header = build_record("run", 200);
        struct record_event *event = build_event("faults", 2);
        struct record_thread *thread = build_thread(0), *other = build_thread(1);
        struct record_region *outer = build_region(thread, NULL, "outer", 1);
        struct record_region *inner = build_region(thread, outer, "inner", 1);
        const struct {
            uint32_t *field, value;
        } damages[] = {
            {&inner->open, 0}, /* none */
            {&outer->parent, ref_of(inner)},
            {&outer->parent, ref_of(outer)},
            {&inner->thread, ref_of(other)},
            {&inner->name, ref_of(thread)},
            {&thread->origin, header->used},
            {&thread->block.size, 0},
            {(uint32_t *)&event->column, COLUMNS},
            {(uint32_t *)&event->running_column, COLUMNS - 1},
        };
        *damages[damage].field = damages[damage].value;
        save_record("bad");
        cr_expect_eq(reported_processes(), damage ? 1 : 2, "damage %d", damage);
        cr_expect_eq(render_failed(), damage > 0, "damage %d", damage);
    }
}

Test(report_records, every_truncation_is_noticed)
{
    const struct record_header *header = build_record("run", 100);
    build_region(build_thread(0), NULL, "work", 1);
    const char *path = save_record("a");
    for (off_t size = header->used - 8; size >= 0; size -= 8) {
        cr_assert_eq(truncate(path, size), 0);
        cr_assert_str_empty(render(report_table));
        cr_assert(render_failed(), "at %ld bytes", (long)size);
    }
}

Test(report_records, any_damaged_word_is_survived)
{
    struct record_header *header = build_record("run", 100);
    const struct record_thread *thread = build_thread(0);
    build_region(thread, build_region(thread, NULL, "outer", 1), "inner", 1);
    uint32_t *words = (uint32_t *)header, refused = 0;
    for (uint32_t i = 0; i < header->used / sizeof *words; i++) {
        if (&words[i] == &header->used)
            continue;
        words[i] = ~words[i];
        save_record("a");
        words[i] = ~words[i];
        render(report_table);
        render(report_csv);
        if (*render(report_json))
            render_json();
        refused += render_failed();
    }
    cr_expect_gt(refused, 20);
}

Test(report_records, unknown_blocks_are_passed_over)
{
    build_record("run", 100);
    build_thread(1)->block.type = 99;
    build_text(99, "from a later perfrt");
    build_thread(0);
    save_record("a");
    cr_expect_eq(json_array_size(json_at(render_json(), "processes.0.threads")), 1);
}

Test(report_records, the_lock_tells_running_from_killed)
{
    build_record("run", 100)->state = RECORD_RUNNING;
    const int file = open(save_record("a"), O_RDONLY);
    cr_assert_eq(flock(file, LOCK_EX), 0);
    cr_expect_str_eq(json_string_value(json_at(render_json(), "processes.0.state")), "running");
    close(file);
    cr_expect_str_eq(json_string_value(json_at(render_json(), "processes.0.state")), "killed");
}

Test(report_records, the_latest_run_counts_each_process_once)
{
    build_record("old", 100);
    save_record("z");
    build_record("new", 200);
    save_record("a");
    save_record("copy");
    cr_expect_eq(reported_processes(), 1);
    cr_expect_str_eq(json_string_value(json_at(render_json(), "run.id")), "new");
}

Test(report_records, a_huge_tree_gives_a_short_table)
{
    build_record("run", 100);
    const struct record_thread *thread = build_thread(0);
    const struct record_region *parent = NULL;
    for (int depth = 0; depth < 100000; depth++)
        parent = build_region(thread, parent, "deep", 1);
    build_region(thread, build_region(thread, NULL, "last", 1), "longest", SECOND);
    save_record("a");
    const char *table = render(report_table);
    expect_words(table, "[98] deep 1 ");
    expect_words(table, "\n longest 1 1.00 s");
    expect_words(table, "The 100 longest of 100,002 call paths");
}

Test(report_records, many_ranks_give_a_short_table)
{
    for (int32_t rank = 0; rank < 50; rank++) {
        build_record("run", 100 + rank)->rank = rank;
        build_thread(0)->values[CPU_COLUMN] = rank == 42 ? 51000000 : 1000000;
        SCOPED_STRING name = new_string("%d", rank);
        save_record(name);
    }
    const char *table = render(report_table);
    expect_words(table, "app 50 50 2.00 s 2.00 s 2.00 s 100 ms\n");
    expect_words(table, "rank 42 0 142 1.00 s 51.0 ms\n");
    expect_words(table, "8 busiest of 50 processes");
    cr_expect_null(strstr(table, "rank 41"));
}
