#include "markers/likwid/running.h"

#include "base/settings/log.h"
#include "markers/entering.h"
#include "markers/feature.h"
#include "markers/jump_from_marker.h"
#include "markers/perfrt.h"
#include "markers/regions.h"

/* Needs GATE_BUSY. */
static struct frame *find(const struct thread *thread, const char *text, size_t length)
{
    struct span checked;
    const struct name *name =
        regions_check_name(text, length, &checked) == 0 ? names_find(checked) : NULL;
    return name ? frames_find(thread, name->id) : NULL;
}

bool running_has(const char *text, size_t length)
{
    int error;
    struct thread *thread = regions_lock_thread(&error);
    if (!thread)
        return false;
    const bool found = find(thread, text, length) != NULL;
    frames_open_gate(thread);
    return found;
}

/* Needs GATE_BUSY, and lifts it. */
static NOINLINE int restart_slowly(struct thread *thread, const char *text, size_t length)
{
    struct frame *frame = find(thread, text, length);
    if (frame) {
        log_warn_once("region '%.200s' was started while it was running, so it starts anew and the "
                      "earlier start is not counted; stop a region before starting it again",
                      frame->path->name->text);
        if (thread->watches_regions)
            TELL_FEATURES(region_is_dropped, frame->path);
        frames_forget(thread, frame);
    }
    return regions_begin(thread, text, length);
}

ALWAYS_INLINE int begin(const char *text, size_t length)
{
    return length == TERMINATED ? perfrt_begin(text) : perfrt_begin_n(text, length);
}

static COLD int restart_when_busy(struct thread *thread, const char *text, size_t length)
{
    return thread->frames && jump_from_marker_repair(thread) ? restart_slowly(thread, text, length)
                                                             : begin(text, length);
}

static NOINLINE int restart_by_comparing(struct thread *thread, enum gate gate, struct path **hint,
                                         const char *text, size_t length)
{
    struct path *path = guess_path(thread, hint, text, length);
    return path && !frames_find(thread, path->id) ? enter(thread, gate, thread->top, path)
                                                  : restart_slowly(thread, text, length);
}

int running_restart(const char *text, size_t length)
{
    struct thread *const thread = current_thread;
    const intptr_t gate = thread->gate;
    if (unlikely(gate >= GATE_BUSY))
        return restart_when_busy(thread, text, length);
    /* Both are null before a thread's first marker. */
    if (unlikely(!is_open(gate) && thread->top == thread->frames))
        return begin(text, length);

    thread_set_busy(thread);
    if (unlikely(!is_open(gate)))
        return restart_slowly(thread, text, length);
    struct frame *top = thread->top;
    const spelling how = spelling_of(text, length);
    struct path **hint = paths_hint(&thread->paths, top->path, how);
    struct path *path = *hint;
    if (unlikely(path->constant != how || path->parent != top->path || top == thread->last))
        return restart_by_comparing(thread, (enum gate)gate, hint, text, length);
    return likely(!frames_find(thread, path->id)) ? enter(thread, (enum gate)gate, top, path)
                                                  : restart_slowly(thread, text, length);
}
