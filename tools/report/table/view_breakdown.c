/* --by: the run and each region, with a row for each thread, rank or host. */
#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/table/region_rows.h"
#include "tools/report/table/view_metrics.h"
#include "tools/report/table/views.h"

enum { MOST_REGIONS = 10 };

static const struct {
    const char *heading, *title;
} UNITS[] = {
    [BY_THREAD] = {"Thread", "By thread"},
    [BY_RANK] = {"Rank", "By rank: the slowest thread's time, and summed counts"},
    [BY_HOST] = {"Host", "By host: the slowest thread's time, and summed counts"},
};

static void put_longest(struct grid *grid, const struct total *times)
{
    grid_put(grid, quantity_time(times->unknown ? NAN : times->max).text);
}

static void print_spread(const struct report *report, const struct overview *overview,
                         const uint32_t order[], uint32_t count)
{
    const struct breakdown *breakdown = &overview->breakdown;
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Region", 20);
    SCOPED_STRING units = new_string("%ss", UNITS[breakdown->by].heading);
    grid_number_column(&grid, "", units);
    grid_number_column(&grid, "Time", "min");
    grid_number_column(&grid, "Time", "mean");
    grid_number_column(&grid, "Time", "max");
    grid_text_column(&grid, "Max in", 20);
    for (uint32_t row = 0; row <= count; row++) {
        const struct shares *shares = row ? &breakdown->regions[order[row - 1]] : &breakdown->whole;
        const struct total *time = &shares->time;
        SCOPED_STRING label = row ? region_row_label(&overview->regions.nodes[order[row - 1]])
                                  : new_string("(whole run)");
        grid_put(&grid, label);
        grid_put(&grid, quantity_count((double)(time->known + time->unknown)).text);
        view_spread_cells(&grid, time);
        grid_put(&grid, time->known && !time->unknown
                            ? breakdown->units.keys[shares->slowest_unit]->text
                            : NULL);
    }
    grid_finish(&grid, report->out, report->width, "Spread");
}

/* Returns whether some shares were left out. */
static bool put_shares(struct grid *grid, const struct overview *overview, const char *label,
                       const struct shares *shares)
{
    const struct breakdown *breakdown = &overview->breakdown;
    const bool region = shares != &breakdown->whole;
    for (uint32_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        grid_put(grid, i ? NULL : label);
        grid_put(grid, breakdown->units.keys[share->unit]->text);
        grid_put(grid,
                 breakdown->by == BY_THREAD ? NULL : quantity_count((double)share->threads).text);
        grid_put(grid, region ? quantity_count((double)share->calls).text : NULL);
        put_longest(grid, &share->time);
        if (region)
            put_longest(grid, &share->self_time);
        else
            grid_put(grid, NULL);
        view_event_cells(grid, overview, &share->counts);
        view_metric_cells(grid, overview, &share->counts, &share->time);
    }
    return shares->count < shares->time.known + shares->time.unknown;
}

void view_breakdown(const struct report *report, const struct overview *overview)
{
    const struct breakdown *breakdown = &overview->breakdown;
    const struct chosen_rows rows = region_rows_choose(report, overview, MOST_REGIONS);
    print_spread(report, overview, rows.order, rows.count);
    region_rows_explain(report, &rows);

    struct grid grid = {.keys = 2};
    grid_text_column(&grid, "Region", 20);
    grid_text_column(&grid, UNITS[breakdown->by].heading, 20);
    grid_number_column(&grid, "", "Threads");
    grid_number_column(&grid, "", "Calls");
    grid_number_column(&grid, "", "Time");
    grid_number_column(&grid, "", "Self");
    view_event_columns(&grid, overview, "");
    view_metric_columns(&grid, overview);
    bool cut =
        !report->view.region && put_shares(&grid, overview, "(whole run)", &breakdown->whole);
    for (uint32_t row = 0; row < rows.count; row++) {
        SCOPED_STRING label = region_row_label(&overview->regions.nodes[rows.order[row]]);
        cut |= put_shares(&grid, overview, label, &breakdown->regions[rows.order[row]]);
    }
    grid_finish(&grid, report->out, report->width, UNITS[breakdown->by].title);
    if (cut)
        fputs("  Rows are for those with the least and the most time; --all lists every one.\n",
              report->out);
    free(rows.order);
}
