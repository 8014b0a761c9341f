/* What is wrong with the run. */
#include <string.h>

#include "tools/report/sections/sections.h"

enum { MOST_IN_TABLE = 3, MOST_IN_SUMMARY = 2 }; /* of each rule */

static void put_finding(struct sheet *sheet, const struct finding *finding)
{
    put_text(sheet, finding->rule, .name = "rule");
    put_text(sheet, finding->host, .name = "host");
    put_text(sheet, finding->region, .name = "region");
    const struct value lost = {finding->lost, .estimated = !finding->is_measured};
    put_seconds(sheet, lost.number > 0 ? lost : VALUE_UNKNOWN, .name = "lost");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    IN_LIST(sheet, .name = "cpus")
        for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
            if (cpuset_has(&finding->cpus, cpu))
                put_id(sheet, cpu);
    IN_LIST(sheet, .name = "ranks")
        for (uint32_t i = 0; i < finding->ranks.count; i++)
            IN_LIST(sheet) {
                put_id(sheet, finding->ranks.items[i].first);
                put_id(sheet, finding->ranks.items[i].last);
            }
    put_text(sheet, finding->text, .name = "text");
    put_text(sheet, finding->remedy, .name = "remedy");
}

static void write_rule(struct sheet *sheet, const struct report *report,
                       const struct finding items[], uint32_t count)
{
    const bool brief = sheet->format == FORMAT_SUMMARY;
    if (brief && items->repeats_a_note)
        return;
    const uint32_t shown = brief && count > MOST_IN_SUMMARY
                               ? MOST_IN_SUMMARY
                               : report_limit(report, count, MOST_IN_TABLE);
    for (uint32_t i = 0; i < shown; i++)
        put_note(sheet, "Warning", "%s", items[i].text);
    if (shown < count)
        put_note(sheet, "", "and %u more, which %s--all lists", count - shown,
                 brief ? "the full report with " : "");
    if (!brief || items->remedy_in_summary)
        put_note(sheet, "", "Remedy: %s", items->remedy);
    for (uint32_t i = 0; i < count; i++)
        IN_ROW(sheet)
            put_finding(sheet, &items[i]);
}

static void write_findings(struct sheet *sheet, const struct results *results)
{
    const struct finding *items = results->findings.items;
    const uint32_t count = results->findings.count;
    IN_TABLE(sheet, .name = "findings", .title = "Findings", .alarming = true)
        for (uint32_t first = 0, end = 0; first < count; first = end) {
            while (end < count && strcmp(items[end].rule, items[first].rule) == 0)
                end++;
            write_rule(sheet, &results->report, &items[first], end - first);
        }
}

const struct section findings_section = {FORMAT_TABLE | FORMAT_SUMMARY | FORMAT_JSON,
                                         .write = write_findings};
