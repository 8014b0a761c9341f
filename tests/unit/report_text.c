/* Users' text stays text, and numbers and columns read well. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"

TestSuite(report_text, .init = records_setup, .fini = records_teardown);

static void save_regions(const char *const names[], size_t count)
{
    build_record("run", 100);
    const struct record_thread *thread = build_thread(0);
    for (size_t i = 0; i < count; i++)
        build_region(thread, NULL, names[i], SECOND);
    save_record("a");
}

Test(report_text, no_format_steers_a_terminal)
{
    const char *const evil = "a\x1b[2J\xc2\x9b\xff\xe2\x80\xae\a";
    build_record(evil, 100);
    for (uint32_t key = RECORD_TEXT_HOST; key <= RECORD_TEXT_CPU_LIST; key++)
        build_text(key, evil);
    build_event(evil, 2);
    build_region(build_thread(0), NULL, evil, 1);
    save_record("a");
    cr_expect_null(strpbrk(render(report_table), "\x1b\x9b\xff\xae\a"));
    cr_expect_null(strpbrk(render(report_summary), "\x1b\x9b\xff\xae\a"));
    cr_expect_null(strpbrk(render(report_csv), "\x1b\x9b\xff\xae\a"));
    cr_expect_null(strpbrk(render(report_json), "\x1b\x9b\xff\xae\a"));
    cr_expect_str_eq(json_string_value(json_at(render_json(), "processes.0.host")),
                     "a\x1b[2J\xc2\x9b\xef\xbf\xbd\xe2\x80\xae\a");
}

Test(report_text, csv_quotes_and_disarms)
{
    const char *const names[] = {"=1+1", " @x", "a,\"b\"\nc", "a;=1", "in/out", "\t-1"};
    save_regions(names, COUNT_OF(names));
    const char *csv = render(report_csv);
    expect_words(csv, ",region,\"'=1+1\",marker,\"'=1+1\",1,");
    expect_words(csv, ",region,\"' @x\",");
    expect_words(csv, ",region,\"a,\"\"b\"\"\nc\",");
    expect_words(csv, ",region,\"a;=1\",");
    expect_words(csv, ",region,in/out,marker,in\\/out,");
    expect_words(csv, ",region,\\x09-1,");
}

Test(report_text, columns_align_and_fit)
{
    static char long_name[16385];
    memset(long_name, 'x', sizeof long_name - 1);
    const char *const names[] = {"plain", "計算領域", "e\xcc\x81", "a\nb", long_name};
    save_regions(names, COUNT_OF(names));
    SCOPED_STRING table = new_string("%s", render(report_table));
    expect_words(table, "計算領域 1 1.00 s");
    int rows = 0;
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        cr_expect_leq(display_width(line), 80, "%s", line);
        rows += has_words(line, "1.00 s 1.00 s") && display_width(line) == 80;
    }
    cr_expect_eq(rows, COUNT_OF(names));
    cr_expect_eq(display_width("計算e\xcc\x81"), 5);
    json_t *name = json_at(render_json(), "processes.0.threads.0.regions.4.name");
    cr_expect_str_eq(json_string_value(name), long_name);
}

Test(report_text, many_events_continue_below)
{
    build_record("run", 100);
    for (int e = 0; e < 9; e++) {
        SCOPED_STRING name = new_string("a-rather-long-event-%d", e);
        build_event(name, 2);
    }
    build_thread(0);
    save_record("a");
    SCOPED_STRING table = new_string("%s", render(report_table));
    expect_words(table, "Threads, continued\n Thread a-rather");
    expect_words(table, "a-rather-long-event-8\n");
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));)
        cr_expect_leq(display_width(line), 80, "%s", line);
}

#define expect_quantity(quantity, wanted) cr_expect(strcmp((quantity).text, wanted) == 0, wanted)

Test(report_text, quantities_have_three_digits_and_a_unit)
{
    expect_quantity(quantity_time(44e-9), "44.0 ns");
    expect_quantity(quantity_time(0.9996), "1.00 s");
    expect_quantity(quantity_time(0.009996), "10.0 ms");
    expect_quantity(quantity_time(86400), "86400 s");
    expect_quantity(quantity_count(999), "999");
    expect_quantity(quantity_count(1234567), "1,234,567");
    expect_quantity(quantity_count(4.567e9), "4.57 G");
}

Test(report_text, commands_are_quoted_for_a_shell)
{
    const char *const words[] = {"./app", "a b", "it's", "", "$(x)"};
    SCOPED_STRING line = display_shell_words(words, COUNT_OF(words));
    cr_expect_str_eq(line, "./app 'a b' 'it'\\''s' '' '$(x)'");
}
