#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/record_builder.h"
#include "tools/report/render/likwid/likwid.h"

TestSuite(report_likwid, .init = records_setup, .fini = records_teardown);

enum { WORK = 2 };

static uint16_t cpus[] = {1, 0, 5};
static struct likwid_layout layout = {
    .cpus = {cpus, 3, 3}, .csv = true, .markers = true, .cpu_name = "name", .cpu_type = "type"};

static uint32_t format(const struct report *report)
{
    return report_likwid(report, &layout);
}

/* On CPU 0, `name` also runs within itself and within "outer". CPU 5 has no thread. */
static struct record_header *build_run(const char *name)
{
    char *record = (char *)build_record("run", 10);
    build_event("work", WORK);
    const record_ref group = build_text(
        RECORD_TEXT_GROUP, "G EVENTSET\nPMC0 work\nPMC1 absent\nMETRICS\nRate [1/s] PMC0/time\n");
    ((struct record_text *)(record + group))->bytes[1] = '\0';

    struct record_thread *first = build_thread(0);
    struct record_region *top = build_region(first, NULL, name, 3 * SECOND);
    top->values[WORK] = 30;
    build_region(first, top, name, SECOND)->values[WORK] = 10;
    build_region(first, build_region(first, NULL, "outer", SECOND), name, SECOND)->values[WORK] = 7;

    struct record_thread *second = build_thread(1);
    second->values[COLUMNS] = 1 << 1;
    build_region(second, NULL, name, SECOND / 2)->values[WORK] = 4;
    save_record("a");
    return (struct record_header *)record;
}

static void expect_part(const char *text, const char *part)
{
    cr_expect(strstr(text, part), "no\n%s\nin\n%s", part, text);
}

Test(report_likwid, csv_sums_a_regions_paths_by_cpu)
{
    build_run("solve");
    expect_part(render(format), "TABLE,Region solve,Group 1 Raw,G,2,\n"
                                "Region Info,HWThread 1,HWThread 0,HWThread 5,,\n"
                                "RDTSC Runtime [s],0.5000,4,-,,\n"
                                "call count,1,3,-,,\n"
                                "Event,Counter,HWThread 1,HWThread 0,HWThread 5,\n"
                                "work,PMC0,4,37,-,\n"
                                "absent,PMC1,-,-,-,\n"
                                "TABLE,Region solve,Group 1 Raw STAT,G,2,\n"
                                "Event,Counter,Sum,Min,Max,Avg\n"
                                "work STAT,PMC0,41,4,37,20.5000\n"
                                "absent STAT,PMC1,-,-,-,-\n"
                                "TABLE,Region solve,Group 1 Metric,G,2,\n"
                                "Metric,HWThread 1,HWThread 0,HWThread 5,,\n"
                                "Runtime (RDTSC) [s],0.5000,4,-,,\n"
                                "Rate [1/s],8,9.2500,-,,\n");
}

Test(report_likwid, a_missing_rank_leaves_no_statistics)
{
    struct record_header *header = build_run("solve");
    header->rank = 0;
    header->ranks = 2;
    save_record("a");
    expect_part(render(format), "work STAT,PMC0,-,-,-,-\n");
}

Test(report_likwid, a_name_stays_one_field)
{
    build_run("a,\"b\"\n");
    expect_part(render(format), "\nTABLE,\"Region a,\"\"b\"\"\\x0a\",Group 1 Raw,G,2,\n");
}

Test(report_likwid, tables_have_frames)
{
    build_run("solve");
    layout.csv = false;
    expect_part(render(format), "Region solve, Group 1: G\n"
                                "+-------------------+------------+------------+------------+\n"
                                "|    Region Info    | HWThread 1 | HWThread 0 | HWThread 5 |\n"
                                "+-------------------+------------+------------+------------+\n"
                                "| RDTSC Runtime [s] |     0.5000 |          4 |          - |\n");
}
