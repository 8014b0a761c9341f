/* What a region is called, from its name in the record. */
#pragma once

#include "tools/report/read/locations.h"
#include "tools/report/read/process.h"

/* Sets the region's kind, and a name that lasts as long as the process, from a text with that
 * `key`. Returns false if it is malformed. */
bool region_name_decode(struct process *process, struct region *region, uint32_t key,
                        struct fields recorded);

/* Lets another run's constructs take the same names. No region may be left. */
void region_names_forget(void);
