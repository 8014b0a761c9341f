/* What DWARF says of an address. */
#pragma once

#include "tools/report/read/code_files.h"
#include "tools/report/read/locations.h"

/* Adds the location's frames; none without debug information. `symbol` is the ELF symbol that holds
 * the address, or null, and `is_entry` asks only for the function that begins there. */
void source_frames_find(struct location *location, struct code_file *file, uint64_t address,
                        const char *symbol, bool is_entry);

/* A new array of the functions that have code of their own and a heading in the source at `path`,
 * from the units in which an address has been looked up. Names lack their scopes. */
struct source_function *source_headings(struct code_file *file, const char *path, uint32_t *count);
