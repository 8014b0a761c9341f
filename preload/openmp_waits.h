/* The calls in which a member of a team may wait, where no tool interface tells of it. Imports are
 * redirected, so each caller keeps the runtime and the version that it was bound to. */
#pragma once

#include "base/compiler.h"
#include "preload/gomp_runtime.h"
#include "wrappers/imports.h"

extern const struct redirection openmp_waits;

/* With several runtimes, an import that is not bound yet has to wait until a team starts. This
 * counts the events after which each runtime's next team must look for such imports. */
extern __attribute__((visibility("hidden"))) uint32_t openmp_waits_doubts;

static inline void openmp_waits_doubt(void)
{
    __atomic_add_fetch(&openmp_waits_doubts, 1, __ATOMIC_RELAXED);
}

/* Takes the loader's locks. */
void openmp_waits_settle(const struct gomp_runtime *runtime, const void *body);

/* Before a team of GCC's code starts, and before it joins, as it may have loaded a library. */
static inline void openmp_waits_prepare(const struct gomp_runtime *runtime, const void *body)
{
    if (unlikely(__atomic_load_n(&runtime->settled_doubts, __ATOMIC_ACQUIRE) !=
                 __atomic_load_n(&openmp_waits_doubts, __ATOMIC_RELAXED)))
        openmp_waits_settle(runtime, body);
}

/* Tells the logbooks if the object has an import that has escaped. Takes no lock. */
void openmp_waits_check(const object *loaded);
