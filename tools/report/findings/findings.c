#include "tools/report/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"
#include "tools/report/findings/rules.h"

enum { MOST_IN_TABLE = 3, MOST_IN_SUMMARY = 2 }; /* of each rule */

void findings_add(struct findings *findings, const struct process *process)
{
    host_loads_add(&findings->loads, process);
    rank_roll_add(&findings->roll, process);
    unevenness_add(&findings->unevenness, process);
    disturbance_add(&findings->disturbance, process);
    count_faults_add(&findings->count_faults, process);
}

static int most_lost_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->lost != b->lost ? (a->lost < b->lost) - (a->lost > b->lost)
                              : strcmp(a->text, b->text);
}

/* Orders the findings from `first` on by the time lost, and keeps each rule's together. */
static void rank_by_loss(struct findings *findings, uint32_t first)
{
    const uint32_t count = findings->count - first;
    if (!count)
        return;
    struct finding *sorted = new_array(count, sizeof *sorted);
    memcpy(sorted, findings->items + first, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, most_lost_first);
    for (uint32_t i = 0; i < count; i++) {
        const char *rule = sorted[i].rule;
        for (uint32_t j = i; rule && j < count; j++) {
            if (sorted[j].rule && strcmp(sorted[j].rule, rule) == 0) {
                findings->items[first++] = sorted[j];
                sorted[j].rule = NULL;
            }
        }
    }
    free(sorted);
}

void findings_conclude(struct findings *findings)
{
    static void (*const rules[])(struct findings *, const struct host_load *) = {
        rule_shared_cpu,
        rule_idle_cpu,
    };
    rule_missing_ranks(findings);
    rule_dead_ranks(findings);
    for (size_t r = 0; r < COUNT_OF(rules); r++)
        for (uint32_t h = 0; h < findings->loads.count; h++)
            rules[r](findings, &findings->loads.hosts[h]);
    const uint32_t first_with_loss = findings->count;
    rule_preemption(findings);
    rule_rank_imbalance(findings);
    rule_thread_imbalance(findings);
    rule_short_regions(findings);
    rank_by_loss(findings, first_with_loss);
    rule_missing_counts(findings);
    rule_estimated_counts(findings);
}

static void print_rule(const struct finding *items, uint32_t count, FILE *out,
                       struct notes_style style)
{
    static const char blank[] = "               ";
    const uint32_t most = style.all ? count : style.brief ? MOST_IN_SUMMARY : MOST_IN_TABLE;
    if (style.brief && items->repeats_a_note)
        return;
    fputs(terminal_colour(COLOUR_WARNING), out);
    for (uint32_t i = 0; i < count && i < most; i++)
        display_paragraph(out, style.width, "  Warning      ", "%s", items[i].text);
    fputs(terminal_colour(COLOUR_PLAIN), out);
    if (count > most)
        display_paragraph(out, style.width, blank, "and %u more, which %s--all lists", count - most,
                          style.brief ? "the full report with " : "");
    if (!style.brief || items->remedy_in_summary)
        display_paragraph(out, style.width, blank, "Remedy: %s", items->remedy);
}

void findings_print(const struct findings *findings, FILE *out, struct notes_style style)
{
    const struct finding *items = findings->items;
    for (uint32_t first = 0, end = 0; first < findings->count; first = end) {
        while (end < findings->count && strcmp(items[end].rule, items[first].rule) == 0)
            end++;
        print_rule(&items[first], end - first, out, style);
    }
}

void findings_free(struct findings *findings)
{
    for (uint32_t i = 0; i < findings->count; i++) {
        free(findings->items[i].text);
        free(findings->items[i].ranks.items);
    }
    unevenness_free(&findings->unevenness);
    disturbance_free(&findings->disturbance);
    count_faults_free(&findings->count_faults);
    rank_roll_free(&findings->roll);
    free(findings->items);
    host_loads_free(&findings->loads);
}
