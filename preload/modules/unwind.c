#include "preload/modules/unwind.h"

#include <unwind.h>

#include "base/compiler.h"

struct walk {
    const void **calls;
    int32_t count, most;
};

static _Unwind_Reason_Code add_call(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    const char *const next = (const char *)_Unwind_GetIP(frame);
    if (!next || walk->count == walk->most)
        return _URC_END_OF_STACK;
    /* The first frame is ours. A return address may belong to the next line already. */
    if (walk->count >= 0)
        walk->calls[walk->count] = next - 1;
    walk->count++;
    return _URC_NO_REASON;
}

static int32_t walk_stack(const void *calls[], int32_t most)
{
    struct walk walk = {calls, -1, most};
    _Unwind_Backtrace(add_call, &walk);
    return walk.count > 0 ? walk.count : 0;
}

EXPORT const struct unwind_module perfrt_module_unwind = {walk_stack};
