/* What each format has around the sections. */
#include "tools/report/render/formats.h"

#include "tools/lib/display.h"
#include "tools/lib/terminal.h"
#include "tools/report/render/render.h"
#include "tools/report/sections/profile_tables.h"
#include "tools/report/sections/sections.h"

static void print_long(const struct report *report, const char *label, const char *text)
{
    SCOPED_STRING escaped = display_escaped(text, "");
    SCOPED_STRING cut = display_shortened(escaped, report->all ? UINT32_MAX : 2 * report->width);
    if (*cut)
        display_paragraph(report->out, report->width, label, "%s", cut);
}

static void print_alarm(const struct results *results, const char *label)
{
    const struct report *report = &results->report;
    SCOPED_STRING alarm = ending_alarm(&results->overview.ending);
    if (!alarm)
        return;
    fputs(terminal_colour(COLOUR_WARNING), report->out);
    display_paragraph(report->out, report->width, label, "%s", alarm);
    fputs(terminal_colour(COLOUR_PLAIN), report->out);
}

static void print_part(const struct report *report, const char *label)
{
    SCOPED_STRING part = display_escaped(report->run->part ? report->run->part : "", "");
    if (*part)
        display_paragraph(report->out, report->width, label,
                          "only %s; \"the run\" below means this part of it", part);
}

static void write_table(const struct results *results)
{
    const struct report *report = &results->report;
    if (!region_view_is_possible(results)) {
        report->catalog->failed = true;
        return;
    }
    SCOPED_STRING run = new_string("%s, started %s", report->run->name,
                                   quantity_date(report->run->start_unix_ns, true).text);
    print_alarm(results, "Failed    ");
    print_long(report, "Run       ", run);
    print_part(report, "Part      ");
    print_long(report, "Tags      ", catalog_run_tags_text(report->run));
    print_long(report, "Command   ", results->overview.command);
    print_long(report, "Settings  ", overview_settings(&results->overview));
    print_long(report, "Measured  ", overview_extent(&results->overview));
    print_long(report, "On CPU    ", time_split_text(&results->overview.split, true));
    print_long(report, "Off CPU   ", time_split_text(&results->overview.split, false));
    struct sheet sheet = text_sheet(FORMAT_TABLE, report->out, report->width);
    sections_write(&sheet, results);
}

/* On one line however long, so that it can be copied. */
static void print_next_step(const struct report *report)
{
    SCOPED_STRING paths = display_shell_words(report->paths.items, report->paths.count);
    SCOPED_STRING id = display_shell_words(&report->run->id, 1);
    const bool others = report->catalog->run_count > 1;
    SCOPED_STRING line =
        new_string("perfrt report %s%s%s", paths, others ? " --run " : "", others ? id : "");
    fprintf(report->out, "  Full report  %s\n", display_escaped(line, ""));
}

static void write_summary(const struct results *results)
{
    const struct report *report = &results->report;
    SCOPED_STRING extent = overview_extent(&results->overview);
    print_alarm(results, "perfrt: failed: ");
    print_part(report, "perfrt: part: ");
    display_paragraph(report->out, report->width, "perfrt: ", "%s", extent);
    struct sheet sheet = text_sheet(FORMAT_SUMMARY, report->out, report->width);
    sections_write(&sheet, results);
    print_next_step(report);
}

static void write_json(const struct results *results)
{
    struct json json = {.out = results->report.out};
    struct sheet sheet = json_sheet(&json);
    IN_ROW(&sheet) {
        put_id(&sheet, JSON_SCHEMA, .name = "schema");
        IN_GROUP(&sheet, .name = "run") {
            put_run_identity(&sheet, results->report.run, &results->overview.size);
            put_run_account(&sheet, &results->overview);
        }
        sections_write(&sheet, results);
    }
}

uint32_t report_with(const struct report *report, void (*write)(const struct results *results),
                     enum format format)
{
    struct results results = {.report = *report};
    if (format == FORMAT_CSV) /* it has no findings, which take memory for each thread */
        overview_read(&results.overview, report, NULL);
    else
        results_read(&results, report);
    report->catalog->failed |= results.overview.profile.is_damaged;
    const uint32_t processes = (uint32_t)overview_records(&results.overview);
    if (processes || format == FORMAT_JSON || format == FORMAT_CSV)
        write(&results);
    return processes;
}

void tell_lacking_records(const struct overview *overview)
{
    if (overview->account.lacks.processes)
        complain("this is a part of the run, as %s; `perfrt report` tells more",
                 overview->account.lacks.processes);
}

bool profile_can_be_exported(const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    if (!region_view_is_possible(results)) {
        results->report.catalog->failed = true;
        return false;
    }
    if (!profile->was_asked_for && overview_records(&results->overview))
        complain("this run was not sampled; repeat it with `perfrt run --profile on`");
    if (profile->problems.count && !profile->is_damaged)
        complain("not sampled: %s", profile->problems.keys[0]->text);
    tell_lacking_records(&results->overview);
    /* That time need not hold what the missing records do. */
    for (uint32_t f = 0; f < profile->function_count && !profile->lack; f++)
        if (!function_is_exported(&profile->functions[f]))
            complain("this lacks %s of the run's CPU time, which is in no thread's row",
                     quantity_text(
                         (struct value){profile->unrecorded,
                                        .partial = results->overview.account.unrecorded.partial},
                         QUANTITY_SECONDS)
                         .text);
    if (profile->is_of_regions && profile->reset_region)
        complain(RESET_NOTE, profile->reset_region);
    return true;
}

static uint32_t report_needing(struct report report, enum profile_detail detail,
                               void (*write)(const struct results *results), enum format format)
{
    report.detail = detail;
    return report_with(&report, write, format);
}

uint32_t report_table(const struct report *report)
{
    return report_with(report, write_table, FORMAT_TABLE);
}

uint32_t report_summary(const struct report *report)
{
    return report_needing(*report, PROFILE_LEAVES, write_summary, FORMAT_SUMMARY);
}

uint32_t report_json(const struct report *report)
{
    return report_with(report, write_json, FORMAT_JSON);
}
