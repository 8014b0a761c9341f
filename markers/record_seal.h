/* Seals the file that the record is mapped from. Other threads, and code that runs after ours, may
 * still use markers, so they get a private copy at the same addresses first. Needs the lock. */
#pragma once

#include <stdbool.h>

/* False if the file is left without a checksum. A second call brings the file up to date. */
bool record_seal_mapped_file(void);

/* Maps the file again, unsealed, and tells whether there was one. What other threads count just
 * then is lost. */
bool record_unseal_mapped_file(void);
