/* The sections of the table. */
#pragma once

#include "tools/lib/grid.h"
#include "tools/report/reduce/overview.h"

void view_programs(const struct report *report, const struct overview *overview);
void view_threads(const struct report *report, const struct overview *overview);
void view_regions(const struct report *report, const struct overview *overview);
void view_breakdown(const struct report *report, const struct overview *overview);
void view_constructs(const struct report *report, const struct overview *overview);
void view_ranks(const struct report *report, const struct overview *overview);

/* A column for each available event, with `note` under its name, and the cells for them. */
void view_event_columns(struct grid *grid, const struct overview *overview, const char *note);
void view_event_cells(struct grid *grid, const struct overview *overview,
                      const struct totals *counts);

/* Three cells: the least, mean and most of some times. */
void view_spread_cells(struct grid *grid, const struct total *times);
