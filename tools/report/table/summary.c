/* The few lines that `perfrt run` shows after the command. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/node/formats.h"
#include "tools/report/reduce/overview.h"
#include "tools/report/table/view_metrics.h"

enum { TOP_REGIONS = 5, PATH_WIDTH = 28 };

static void print_list(const struct report *report, const char *label, struct builder *list)
{
    SCOPED_STRING text = builder_finish(list);
    if (*text)
        display_paragraph(report->out, report->width, label, "%s", text + sizeof ", " - 1);
}

static void print_placement(const struct report *report, const struct overview *overview)
{
    static const char *const words[] = {
        [PLACEMENT_NONE] = "unpinned",
        [PLACEMENT_SKIPPED] = "skipped",
        [PLACEMENT_APPLICATION] = "placed by the application",
    };
    uint64_t threads[COUNT_OF(overview->placements)];
    memcpy(threads, overview->placements, sizeof threads);
    threads[PLACEMENT_NONE] -= overview->confined;
    if (threads[PLACEMENT_NONE] == overview->all.threads)
        return;
    struct builder list;
    FILE *out = builder_start(&list);
    SCOPED_STRING cpus = cpus_text(&overview->pinned_cpus);
    if (threads[PLACEMENT_PINNED])
        fprintf(out, ", %s pinned to CPU%s %s",
                quantity_count((double)threads[PLACEMENT_PINNED]).text,
                cpuset_count(&overview->pinned_cpus) == 1 ? "" : "s", cpus);
    SCOPED_STRING confined_cpus = cpus_text(&overview->confined_cpus);
    if (overview->confined)
        fprintf(out, ", %s confined to CPU%s %s%s", quantity_count((double)overview->confined).text,
                cpuset_count(&overview->confined_cpus) == 1 ? "" : "s", confined_cpus,
                overview->lone_mains == overview->confined ? " (no workers)" : "");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] && threads[i])
            fprintf(out, ", %s %s", quantity_count((double)threads[i]).text, words[i]);
    print_list(report, "  Threads      ", &list);
}

static void print_counts(const struct report *report, const struct overview *overview)
{
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t e = 0; e < overview->event_count; e++) {
        const struct overview_event *event = &overview->events[e];
        if (event->available)
            fprintf(out, ", %s %s%s%s", event->name,
                    quantity_sum(totals_get(&overview->all.counts, e), event->kind).text,
                    *event->unit ? " " : "", event->unit);
    }
    print_list(report, overview->all.threads > 1 ? "  Sums         " : "  Counts       ", &list);
    SCOPED_STRING metrics = view_metric_list(overview);
    if (*metrics)
        display_paragraph(report->out, report->width, "  Metrics      ", "%s", metrics);
}

static double weight_of(const struct region_node *node)
{
    return node->folded ? node->time.sum.number : node->time.max;
}

/* The node with the most time of those that are not `taken`, or null. */
static const struct region_node *longest(const struct region_tree *tree, const bool taken[])
{
    const struct region_node *best = NULL;
    for (uint32_t n = 0; n < tree->count; n++)
        if (!taken[n] && tree->nodes[n].calls &&
            (!best || weight_of(&tree->nodes[n]) > weight_of(best)))
            best = &tree->nodes[n];
    return best;
}

/* The name, after as many of its ancestors as fit. */
static char *short_path(const struct region_tree *tree, const struct region_node *node)
{
    char *path = display_escaped(node->name, "");
    for (; node->parent != NO_PARENT; node = &tree->nodes[node->parent]) {
        SCOPED_STRING inner = path;
        SCOPED_STRING outer = display_escaped(tree->nodes[node->parent].name, "");
        const size_t needed = display_width(outer) + 1 + display_width(inner) +
                              (node->depth > 1 ? strlen(".../") : 0);
        path = new_string("%s/%s", needed <= PATH_WIDTH ? outer : "...", inner);
        if (needed > PATH_WIDTH)
            break;
    }
    SCOPED_STRING whole = path;
    return display_shortened(whole, PATH_WIDTH);
}

static void print_regions(const struct report *report, const struct region_tree *tree)
{
    const struct region_node *top[TOP_REGIONS];
    char *paths[TOP_REGIONS];
    uint32_t count = 0, width = 0;
    bool *taken = new_array(tree->count, sizeof *taken);
    for (; count < TOP_REGIONS && (top[count] = longest(tree, taken)); count++) {
        taken[top[count] - tree->nodes] = true;
        paths[count] = short_path(tree, top[count]);
        width = (uint32_t)fmax(width, display_width(paths[count]));
    }
    free(taken);

    for (uint32_t i = 0; i < count; i++) {
        const struct region_node *node = top[i];
        fprintf(report->out, "  %-13s%s%*s  %7s", i ? "" : "Top regions", paths[i],
                (int)(width - display_width(paths[i])), "", quantity_time(weight_of(node)).text);
        if (node->folded)
            fputs("  sum over threads\n", report->out);
        else if (node->time.known > 1)
            fprintf(report->out, "  slowest of %s\n",
                    quantity_of(node->time.known, "thread", "threads").text);
        else
            fprintf(report->out, "  %s\n", quantity_of(node->calls, "call", "calls").text);
        free(paths[i]);
    }
}

/* On one line however long, so that it can be copied. */
static void print_next_step(const struct report *report)
{
    SCOPED_STRING paths = display_shell_words(report->paths.items, report->paths.count);
    SCOPED_STRING id = display_shell_words(&report->run->id, 1);
    const bool others = report->catalog->run_count > 1;
    SCOPED_STRING line =
        new_string("perfrt report %s%s%s", paths, others ? " --run " : "", others ? id : "");
    SCOPED_STRING escaped = display_escaped(line, "");
    fprintf(report->out, "  Full report  %s\n", escaped);
}

uint32_t report_summary(const struct report *report)
{
    struct overview overview;
    overview_read(&overview, report);
    const uint32_t processes = (uint32_t)overview.all.processes;
    if (processes) {
        SCOPED_STRING extent = overview_extent(&overview);
        display_paragraph(report->out, report->width, "perfrt: ", "%s", extent);
        print_placement(report, &overview);
        const struct notes_style style = {.width = report->width, .brief = true};
        findings_print(&overview.findings, report->out, style);
        print_counts(report, &overview);
        print_regions(report, &overview.regions);
        view_node_summary(report);
        notes_print(&overview.notes, report->out, style);
        view_metric_notes(&overview, report->out, style);
        print_next_step(report);
    }
    overview_free(&overview);
    return processes;
}
