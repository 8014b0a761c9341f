/* Runs that are large enough for several threads. */
#include <criterion/criterion.h>
#include <sched.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"
#include "tools/report/read/in_order.h"

TestSuite(report_many, .init = records_setup, .fini = records_teardown);

Test(report_many, namesakes_are_numbered_by_rank_whichever_thread_reads_them)
{
    enum { RANKS = 300, RANKS_A_BUILD = 7 };
    for (int32_t rank = 0; rank < RANKS; rank++) {
        build_record("run", 100 + rank)->rank = rank;
        build_automatic(build_thread(0), NULL,
                        new_string("|omp|/nowhere/app|ab%04x|1000", rank / RANKS_A_BUILD), 0.5);
        save_record(new_string("%d", rank));
    }
    json_t *root = render_json();
    for (int32_t rank = 0; rank < RANKS; rank++) {
        const int number = rank / RANKS_A_BUILD + 1;
        cr_assert_str_eq(json_string_value(json_at(
                             root, new_string("processes.%d.threads.0.regions.0.name", rank))),
                         number == 1 ? "omp app+0x1000" : new_string("omp app+0x1000 #%d", number));
    }
}

static _Atomic uint32_t finished;

static size_t weigh_as_huge(const void *context, uint32_t item)
{
    (void)context;
    (void)item;
    return 100 << 20;
}

static void note_finished(const void *context, uint32_t item, void *result)
{
    (void)context;
    (void)item;
    *(uint32_t *)result = finished;
    sched_yield();
}

static void count_early(void *early, uint32_t item, void *result)
{
    *(uint32_t *)early += *(uint32_t *)result != item;
    finished++;
}

Test(report_many, only_one_huge_record_is_in_memory_at_a_time)
{
    enum { ITEMS = 50 };
    uint32_t early = 0;
    work_in_order(&(struct ordered_work){ITEMS, &early, weigh_as_huge, note_finished, count_early,
                                         sizeof(uint32_t)});
    cr_expect_eq(finished, ITEMS);
    cr_expect_eq(early, 0);
}
