/* The merged region tree, for the icicle chart and the table of regions. */
#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/html/counts.h"
#include "tools/report/html/data.h"
#include "tools/report/html/sections.h"

enum { MOST_REGIONS = 1000 };

static json_t *node_data(const struct overview *overview, const struct region_node *node)
{
    struct total times = node->time;
    times.unknown += node->folded; /* the longest thread is hidden in a sum */
    json_t *counts = json_array();
    html_count_cells(counts, overview, &node->counts, &times, UINT32_MAX);

    const bool spread = times.known && !times.unknown;
    const struct thread holder = {
        .rank = node->slowest.rank, .pid = node->slowest.pid, .index = node->slowest.index};
    SCOPED_STRING slowest = thread_label(&holder, overview->all.processes > 1);
    const struct region sample = {.kind = node->kind};
    return json_pack("{so ss sI sb so so so so so so so so}", "name", html_text(node->name), "kind",
                     region_kind_name(&sample), "depth", (json_int_t)node->depth, "open",
                     node->open, "calls", html_number((double)node->calls), "threads",
                     html_number(spread ? (double)times.known : NAN), "min",
                     html_number(spread ? times.min : NAN), "max",
                     html_number(spread ? times.max : NAN), "time",
                     html_cell(total_sum(&node->time), false, node->open), "self",
                     html_cell(total_sum(&node->self_time), false, node->open), "slowest",
                     html_text(spread ? slowest : NULL), "counts", counts);
}

void html_regions(const struct report *report, const struct overview *overview)
{
    const struct region_tree *tree = &overview->regions;
    uint32_t count;
    uint32_t *order = region_tree_order(tree, report->all ? UINT32_MAX : MOST_REGIONS, &count);
    html_open_data(report->out, "regions");
    fprintf(report->out, "{\"total\":%u,\"nodes\":[", tree->count);
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "", report->out);
        html_write(report->out, node_data(overview, &tree->nodes[order[i]]), HTML_FINE_DIGITS);
    }
    fputs("]}", report->out);
    html_close_data(report->out);
    free(order);
}
