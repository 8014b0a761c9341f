/* What must hold wherever it is stated. Only the sanitizer builds check it, since the shipped
 * runtime never stops a program. */
#pragma once

#ifdef PERFRT_CHECKS_INVARIANTS
#include <assert.h>
#define INVARIANT(condition) assert(condition)
#else
#define INVARIANT(condition) ((void)sizeof(!(condition)))
#endif
