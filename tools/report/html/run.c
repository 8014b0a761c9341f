/* What the run was, what is wrong with it, and what a reader must know of its numbers. */
#include <string.h>

#include "base/version.h"
#include "tools/lib/memory.h"
#include "tools/report/html/data.h"
#include "tools/report/html/sections.h"
#include "tools/report/settings_line.h"
#include "tools/report/table/view_metrics.h"

enum { MOST_OF_A_RULE = 50, MOST_NOTES = 200, NOTE_LABEL_WIDTH = 15 };

/* Findings that follow each other with the same rule and remedy share an entry. */
static json_t *finding_list(const struct findings *findings, bool all)
{
    json_t *list = json_array();
    for (uint32_t first = 0, end = 0; first < findings->count; first = end) {
        const struct finding *lead = &findings->items[first];
        json_t *texts = json_array();
        for (; end < findings->count && !strcmp(findings->items[end].rule, lead->rule) &&
               !strcmp(findings->items[end].remedy, lead->remedy);
             end++)
            if (all || end - first < MOST_OF_A_RULE)
                html_append(texts, html_text(findings->items[end].text));
        html_append(list, json_pack("{ss so so sI}", "rule", lead->rule, "texts", texts, "remedy",
                                    html_text(lead->remedy), "count", (json_int_t)(end - first)));
    }
    return list;
}

/* The table's notes, unwrapped: each line is a label of fixed width and a text. */
static json_t *note_list(const struct overview *overview, bool all)
{
    const struct notes_style style = {.width = INT32_MAX, .all = all};
    struct builder builder;
    FILE *out = builder_start(&builder);
    notes_print(&overview->notes, out, style);
    view_metric_notes(overview, out, style);
    SCOPED_STRING lines = builder_finish(&builder);

    json_t *list = json_array();
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        if (!all && json_array_size(list) == MOST_NOTES && *line) {
            html_append(list, json_pack("[ss]", "More", "--all lists every note"));
            break;
        }
        if (strlen(line) <= NOTE_LABEL_WIDTH)
            continue;
        line[NOTE_LABEL_WIDTH - 1] = '\0';
        html_append(list, json_pack("[oo]", html_text(line), html_text(line + NOTE_LABEL_WIDTH)));
    }
    return list;
}

void html_run(const struct report *report, const struct overview *overview)
{
    const struct process_sums *all = &overview->all;
    SCOPED_STRING settings = settings_line(&overview->settings);
    html_put_data(report->out, "run",
                  json_pack("{so so so ss sI sI sI sI so so so}", "name",
                            html_text(report->run->name), "command", html_text(overview->command),
                            "settings", html_text(settings), "version", PERFRT_VERSION, "start",
                            (json_int_t)(report->run->start_unix_ns / 1000000000), "hosts",
                            (json_int_t)overview->hosts.count, "processes",
                            (json_int_t)all->processes, "threads", (json_int_t)all->threads, "time",
                            all->time.known ? html_cell(all->time.max, false, all->time.unknown > 0)
                                            : json_null(),
                            "findings", finding_list(&overview->findings, report->all), "notes",
                            note_list(overview, report->all)));
}
