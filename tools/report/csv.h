/* Cells that several CSV tables have. */
#pragma once

#include "tools/lib/csv_cell.h"
#include "tools/lib/memory.h"
#include "tools/report/read/metrics.h"
#include "tools/report/read/process.h"

void csv_put_path(FILE *out, const struct thread *thread, const struct region *region);

/* Adds an estimated count to the text of a row's coverage cell, which starts as {0}. */
void csv_note_estimate(struct builder *estimates, const char *name, struct count count);

void csv_put_metric_heading(FILE *out, const struct metric *metric);
