/* The region tree: times with their spread over threads, then single calls and counts. */
#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/table/region_rows.h"
#include "tools/report/table/view_metrics.h"
#include "tools/report/table/views.h"

enum { MOST_REGIONS = 100, NAME_WIDTH = 24 };

struct region_rows {
    const struct overview *overview;
    uint32_t *order;
    uint32_t count;
    bool shared; /* some region ran on several threads */
};

static const struct region_node *start_row(struct grid *grid, const struct region_rows *rows,
                                           uint32_t row)
{
    const struct region_node *node = &rows->overview->regions.nodes[rows->order[row]];
    SCOPED_STRING label = region_row_label(node);
    grid_put(grid, label);
    return node;
}

static void call_columns(struct grid *grid)
{
    grid_number_column(grid, "One call", "min");
    grid_number_column(grid, "One call", "mean");
    grid_number_column(grid, "One call", "max");
}

static void call_cells(struct grid *grid, const struct region_node *node)
{
    grid_put(grid, quantity_time(node->min).text);
    const uint64_t calls = node->calls - node->inner_calls;
    grid_put(grid, quantity_time(calls ? node->time.sum.number / (double)calls : NAN).text);
    grid_put(grid, quantity_time(node->max).text);
}

static void print_single_times(const struct report *report, const struct region_rows *rows)
{
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Region", NAME_WIDTH);
    grid_number_column(&grid, "", "Calls");
    grid_number_column(&grid, "", "Time");
    grid_number_column(&grid, "", "Self");
    call_columns(&grid);
    for (uint32_t row = 0; row < rows->count; row++) {
        const struct region_node *node = start_row(&grid, rows, row);
        grid_put(&grid, quantity_count((double)node->calls).text);
        grid_put(&grid, quantity_time(total_sum(&node->time)).text);
        grid_put(&grid, quantity_time(total_sum(&node->self_time)).text);
        call_cells(&grid, node);
    }
    grid_finish(&grid, report->out, report->width, "Region times");
}

static void put_slowest(struct grid *grid, const struct overview *overview,
                        const struct region_node *node)
{
    const struct thread slowest = {
        .rank = node->slowest.rank, .pid = node->slowest.pid, .index = node->slowest.index};
    SCOPED_STRING label = thread_label(&slowest, overview->all.processes > 1);
    grid_put(grid, node->calls && !node->folded ? label : NULL);
}

static void print_shared_times(const struct report *report, const struct region_rows *rows)
{
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Region", NAME_WIDTH - 4);
    grid_number_column(&grid, "", "Threads");
    grid_number_column(&grid, "Calls", "sum");
    grid_number_column(&grid, "Time", "min");
    grid_number_column(&grid, "Time", "mean");
    grid_number_column(&grid, "Time", "max");
    grid_number_column(&grid, "Self", "mean");
    grid_number_column(&grid, "Time", "sum");
    grid_text_column(&grid, "Max in", NAME_WIDTH);
    for (uint32_t row = 0; row < rows->count; row++) {
        const struct region_node *node = start_row(&grid, rows, row);
        const double threads = node->folded ? NAN : (double)node->time.known;
        struct total times = node->time;
        times.unknown = node->folded;
        grid_put(&grid, quantity_count(node->calls ? threads : NAN).text);
        grid_put(&grid, quantity_count((double)node->calls).text);
        view_spread_cells(&grid, &times);
        grid_put(&grid, quantity_time(total_sum(&node->self_time) / threads).text);
        grid_put(&grid, quantity_time(total_sum(&node->time)).text);
        put_slowest(&grid, rows->overview, node);
    }
    grid_finish(&grid, report->out, report->width,
                "Region times: a thread's wall time, with its spread over the threads");
}

static void print_counts(const struct report *report, const struct region_rows *rows)
{
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Region", NAME_WIDTH - 4);
    if (rows->shared)
        call_columns(&grid);
    view_event_columns(&grid, rows->overview, rows->shared ? "sum" : "");
    for (uint32_t row = 0; row < rows->count; row++) {
        const struct region_node *node = start_row(&grid, rows, row);
        if (rows->shared)
            call_cells(&grid, node);
        view_event_cells(&grid, rows->overview, &node->counts);
    }
    grid_finish(&grid, report->out, report->width,
                rows->shared ? "Region calls and counts" : "Region counts");
}

static void print_metrics(const struct report *report, const struct region_rows *rows)
{
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Region", NAME_WIDTH - 4);
    view_metric_columns(&grid, rows->overview);
    for (uint32_t row = 0; row < rows->count; row++) {
        const struct region_node *node = start_row(&grid, rows, row);
        struct total times = node->time;
        times.unknown += node->folded; /* the longest thread is hidden in a sum */
        view_metric_cells(&grid, rows->overview, &node->counts, &times);
    }
    grid_finish(&grid, report->out, report->width, "Region metrics");
}

void view_regions(const struct report *report, const struct overview *overview)
{
    const struct region_tree *tree = &overview->regions;
    const struct chosen_rows chosen = region_rows_choose(report, overview, MOST_REGIONS);
    struct region_rows rows = {.overview = overview, .order = chosen.order, .count = chosen.count};
    bool open = false, process_wide = false;
    for (uint32_t row = 0; row < rows.count; row++) {
        const struct region_node *node = &tree->nodes[rows.order[row]];
        rows.shared |= node->time.known > 1 || node->folded;
        open |= node->open;
        process_wide |= node->kind == REGION_PROCESS_WIDE;
    }
    if (rows.shared)
        print_shared_times(report, &rows);
    else
        print_single_times(report, &rows);
    if (open)
        fputs("  * An unfinished call is not in these numbers.\n", report->out);
    if (report->view.flat && rows.count)
        fputs("  Flat: all call paths together; a recursive call's time counts once.\n",
              report->out);
    region_rows_explain(report, &chosen);
    print_counts(report, &rows);
    if (process_wide)
        fputs("  (all) Process-wide: its counts are sums over all threads of its process.\n",
              report->out);
    if (view_has_metrics(overview))
        print_metrics(report, &rows);
    free(rows.order);
}
