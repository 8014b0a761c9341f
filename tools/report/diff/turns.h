/* Threads or ranks that come to take turns in a region, or cease to. Its elapsed time misses that.
 * The latest calls show it, but may miss each other by chance, so the time around must agree. */
#pragma once

#include "tools/report/diff/diff.h"

/* For `stretches` of a figure. */
double turns_stretch(const struct overview *overview, const struct call_path *path);

/* Sets what a region's row says of turns, and replaces its figures if they count. */
void turns_weigh(const struct diff *diff, struct diff_row *row);
