/* A run of several processes, summed by program. */
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/table/view_metrics.h"
#include "tools/report/table/views.h"

enum { MOST_PROGRAMS = 20 };

struct program {
    const char *name;
    const struct process_sums *sums;
};

static int longest_first(const void *left, const void *right)
{
    const struct process_sums *a = ((const struct program *)left)->sums;
    const struct process_sums *b = ((const struct program *)right)->sums;
    if (!a->time.unknown != !b->time.unknown)
        return a->time.unknown ? -1 : 1;
    return (a->time.sum.number < b->time.sum.number) - (a->time.sum.number > b->time.sum.number);
}

void view_programs(const struct report *report, const struct overview *overview)
{
    if (overview->all.processes == 1)
        return;
    const uint32_t count = overview->program_count;
    struct program *programs = new_array(count, sizeof *programs);
    for (uint32_t i = 0; i < count; i++)
        programs[i] =
            (struct program){overview->program_names.keys[i]->text, &overview->programs[i]};
    qsort(programs, count, sizeof *programs, longest_first);

    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Program", 16);
    grid_number_column(&grid, "", "Processes");
    grid_number_column(&grid, "", "Threads");
    grid_number_column(&grid, "Wall", "min");
    grid_number_column(&grid, "Wall", "mean");
    grid_number_column(&grid, "Wall", "max");
    view_event_columns(&grid, overview, "sum");
    view_metric_columns(&grid, overview);
    const uint32_t shown = report->all || count < MOST_PROGRAMS ? count : MOST_PROGRAMS;
    for (uint32_t i = 0; i < shown; i++) {
        const struct process_sums *sums = programs[i].sums;
        grid_put(&grid, programs[i].name);
        grid_put(&grid, quantity_count((double)sums->processes).text);
        grid_put(&grid, quantity_count((double)sums->threads).text);
        view_spread_cells(&grid, &sums->time);
        view_event_cells(&grid, overview, &sums->counts);
        view_metric_cells(&grid, overview, &sums->counts, &sums->thread_time);
    }
    grid_finish(&grid, report->out, report->width, "Programs");
    if (shown < count)
        fprintf(report->out, "  The %u longest of %u programs; --all lists every one.\n", shown,
                count);
    free(programs);
}
