/* Makes another tool's library give our stand-ins to dlsym(), which with a handle looks past the
 * preload. A hook on dlsym() would change what RTLD_NEXT and RTLD_DEFAULT mean for every caller, so
 * the library's own symbol table is changed instead. */
#pragma once

#include <stdbool.h>

/* Null-terminated names of the stand-ins. */
extern const char *const likwid_stand_ins[], *const papi_stand_ins[];

/* Whether the object that holds `address` is such a library. Quick. */
bool handles_concern(const void *address);

/* Changes all that are loaded. Needs the lock. */
void handles_redirect(void);
