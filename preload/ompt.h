/* The OpenMP tool interface, which LLVM's and Intel's runtimes offer. */
#pragma once

#include <stdbool.h>

/* Whether `code` lies in the object that holds such a runtime, which may be the program itself. */
bool ompt_runtime_holds(const void *code);

/* The region that the caller is about to start is looked after by a GOMP hook. */
void ompt_skip_next_region(void);

/* Whether a runtime reports to perfrt. */
bool ompt_is_active(void);
