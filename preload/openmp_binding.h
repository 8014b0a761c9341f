/* Whether the user has told an OpenMP runtime to bind threads itself. Runtimes read different
 * variables, and rank them differently. */
#pragma once

#include "pinning/threads.h"

enum openmp_family { OPENMP_GNU, OPENMP_LLVM /* and Intel's */ };

enum openmp_family openmp_family_of(const struct origin *runtime);

/* The first of these calls reads the environment. Make it when a runtime starts: scripts set the
 * variables just before. */
bool openmp_binds(enum openmp_family family);
bool openmp_names_cpus(enum openmp_family family);

/* A runtime of this family has set a thread's affinity. */
void openmp_note_call(enum openmp_family family);
