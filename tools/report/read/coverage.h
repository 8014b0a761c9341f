/* What a run's records, and the user's choice among them, cover of the run. */
#pragma once

#include "tools/report/read/catalog.h"
#include "tools/report/read/choice.h"

/* The chosen ranks that have no readable record, ascending; after the run was read. A choice of
 * hosts excuses none, as it is not known where they ran. */
struct rank_ranges coverage_missing_ranks(struct catalog *catalog, const struct catalog_run *run);

/* Whether the catalog's choice leaves nothing of the run out. It may read every record. */
bool coverage_is_whole(struct catalog *catalog, const struct catalog_run *run);
