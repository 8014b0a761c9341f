/* The table: a heading, the views and the notes. */
#include <string.h>
#include <time.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"
#include "tools/report/node/formats.h"
#include "tools/report/settings_line.h"
#include "tools/report/table/region_rows.h"
#include "tools/report/table/view_metrics.h"
#include "tools/report/table/views.h"

static void print_long(const struct report *report, const char *label, const char *text)
{
    SCOPED_STRING escaped = display_escaped(text, "");
    SCOPED_STRING cut = display_shortened(escaped, report->all ? UINT32_MAX : 2 * report->width);
    if (*cut)
        display_paragraph(report->out, report->width, label, "%s", cut);
}

static void print_heading(const struct report *report, const struct overview *overview)
{
    const time_t start = (time_t)(report->run->start_unix_ns / 1000000000);
    struct tm local;
    char date[64] = "";
    if (localtime_r(&start, &local))
        strftime(date, sizeof date, "%F %T %Z", &local);
    SCOPED_STRING run = new_string("%s, started %s", report->run->name, date);
    SCOPED_STRING extent = overview_extent(overview);
    SCOPED_STRING settings = settings_line(&overview->settings);

    print_long(report, "Run       ", run);
    print_long(report, "Command   ", overview->command);
    print_long(report, "Settings  ", settings);
    print_long(report, "Measured  ", extent);
}

static void print_notes(const struct report *report, const struct overview *overview)
{
    struct builder text;
    FILE *out = builder_start(&text);
    const struct notes_style style = {.width = report->width, .all = report->all};
    notes_print(&overview->notes, out, style);
    view_metric_notes(overview, out, style);
    bool partial = false;
    for (uint32_t e = 0; e < overview->event_count; e++) {
        const struct total total = totals_get(&overview->all.counts, e);
        partial |= total.known && total.unknown;
    }
    if (partial)
        fputs("  Sums         > marks a sum that lacks what was not measured\n", out);
    SCOPED_STRING notes = builder_finish(&text);
    if (*notes)
        fprintf(report->out, "\n%sNotes%s\n%s", terminal_colour(COLOUR_TITLE),
                terminal_colour(COLOUR_PLAIN), notes);
}

static void print_findings(const struct report *report, const struct findings *findings)
{
    if (!findings->count)
        return;
    fprintf(report->out, "\n%sFindings%s\n", terminal_colour(COLOUR_TITLE),
            terminal_colour(COLOUR_PLAIN));
    findings_print(findings, report->out,
                   (struct notes_style){.width = report->width, .all = report->all});
}

/* Who asks for a view of the regions gets that alone. */
static void print_views(const struct report *report, const struct overview *overview)
{
    const struct view_options *view = &report->view;
    if (view->by) {
        view_breakdown(report, overview);
        return;
    }
    if (!overview->regions.count || !(view->flat || view->sort || view->region || view->top)) {
        view_programs(report, overview);
        view_threads(report, overview);
        view_ranks(report, overview);
        view_constructs(report, overview);
    }
    view_regions(report, overview);
}

uint32_t report_table(const struct report *report)
{
    struct overview overview;
    overview_read(&overview, report);
    const uint32_t processes = (uint32_t)overview.all.processes;
    if (processes && !region_rows_possible(report, &overview)) {
        report->catalog->failed = true;
    } else if (processes) {
        print_heading(report, &overview);
        print_findings(report, &overview.findings);
        print_views(report, &overview);
        view_node(report);
        print_notes(report, &overview);
    }
    overview_free(&overview);
    return processes;
}
