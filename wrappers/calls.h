/* A call into a library as a region, which also ends if the call never returns.
 *
 * A personality routine ends one that is unwound, so no unwinder is linked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unwind.h>

#include "base/compiler.h"
#include "base/records/format.h"
#include "markers/perfrt.h"

/* Places on the stack, by which calls are recognised that a longjmp has left. */
struct call_place {
    const void *outer; /* as near to the application's frame as is known */
    const void *inner; /* above all frames of the function that is called; identifies the call */
};

enum call_family { CALL_OTHER = 0, CALL_MPI = 1, CALL_IO = 2 };

/* In a thread's list: a call without a frame, which perfrt_leave() takes for a refused one. */
enum { CALL_WITHOUT_REGION = -ENOSPC };

/* Whether a new call at this place lies inside one of that family. */
bool call_is_within(enum call_family family, struct call_place place);

/* False if the call is not measured: the runtime has made it, a limit is reached, or it is an MPI
 * call inside another. Otherwise call_end() must follow. */
bool call_begin(perfrt_region_t region, enum call_family family, struct call_place place);
void call_end(struct call_place place);

/* Optional, before that: makes it the innermost call. False if it is no longer open. */
bool call_has_returned(struct call_place place);

/* The handle in `*known`, which is made if that is still 0. Not positive if there is none. */
perfrt_region_t call_region_slowly(perfrt_region_t *known, enum record_region_kind kind,
                                   const char *name);

ALWAYS_INLINE perfrt_region_t call_region(perfrt_region_t *known, enum record_region_kind kind,
                                          const char *name)
{
    /* Pairs with the store in call_region_slowly(). */
    const perfrt_region_t region = __atomic_load_n(known, __ATOMIC_ACQUIRE);
    return likely(region) ? region : call_region_slowly(known, kind, name);
}

/* In a NOINLINE function that runs between begin and end, and makes no tail call: an exception or a
 * cancellation that passes through it ends the call. A cleanup attribute would need libgcc_s, and
 * the application may bring another unwinder. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define END_CALL_IF_UNWOUND() __asm__ volatile(".cfi_personality 0x1b, call_personality")
#else
#define END_CALL_IF_UNWOUND() compiler_barrier()
#endif

_Unwind_Reason_Code call_personality(int version, _Unwind_Action actions);
