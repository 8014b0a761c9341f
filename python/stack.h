/* A decorator's wrappers use the C stack, which the recursion limit no longer guards once they are
 * left out of it (depth.h). */
#pragma once

#include <stdbool.h>

/* Never on a stack that the program has made for itself, whose size is not known. */
bool stack_is_nearly_full(void);
