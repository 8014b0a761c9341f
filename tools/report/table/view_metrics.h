/* Metrics in the table and the summary. Those that lack an input everywhere get a note in place of
 * a column. */
#pragma once

#include "tools/lib/grid.h"
#include "tools/report/reduce/overview.h"

/* The first input that no process has; empty if there is none. */
struct span view_metric_lacking_input(const struct overview *overview, const struct metric *metric);

bool view_has_metrics(const struct overview *overview);
void view_metric_columns(struct grid *grid, const struct overview *overview);
void view_metric_cells(struct grid *grid, const struct overview *overview,
                       const struct totals *counts, const struct total *times);

/* A new string such as "CPI 0.52, Clock 2,400 MHz", for the whole run; may be empty. */
char *view_metric_list(const struct overview *overview);

void view_metric_notes(const struct overview *overview, FILE *out, struct notes_style style);
