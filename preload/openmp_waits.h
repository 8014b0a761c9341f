/* The calls in which a member of a team may wait, where no tool interface tells of it. Imports are
 * redirected, so each caller keeps the runtime and the version that it was bound to. */
#pragma once

#include "wrappers/imports.h"

extern const struct redirection openmp_waits;

/* Tells the logbooks if the object has an import that has escaped. Takes no lock. */
void openmp_waits_check(const object *loaded);
