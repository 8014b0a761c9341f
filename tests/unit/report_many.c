/* Runs that are large enough for several threads. */
#include <criterion/criterion.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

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
