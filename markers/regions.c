#include "markers/regions.h"

#include <string.h>

#include "base/compiler.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "markers/calibration.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/instance.h"
#include "markers/jump_from_marker.h"
#include "markers/life_cycle.h"
#include "markers/thread_life.h"

static struct thread *prepare_thread(int *result)
{
    *result = 0;
    if (!process_ready()) {
        *result = process.header ? -EBUSY : 0;
        return NULL;
    }
    struct thread *thread = thread_if_known();
    if (!thread && current_thread != &thread_unmeasured)
        thread = thread_adopt(false);
    if (!thread || !thread->block) {
        *result = -ENOSPC;
        return NULL;
    }
    thread_set_busy(thread);
    if (thread->frames)
        return thread;

    LOCKED;
    /* A signal handler has forked meanwhile, and this is the child. */
    if (thread != thread_if_known())
        return NULL;
    counters_pause(&thread->counters);
    TELL_FEATURES(markers_begin, thread);
    const bool opened = frames_open(thread);
    if (opened)
        calibrate_markers(thread);
    counters_resume(&thread->counters);
    if (opened)
        return thread;
    log_warn_of_memory();
    *result = -ENOMEM;
    return NULL;
}

struct thread *regions_lock_thread(int *result)
{
    struct thread *thread = current_thread;
    if (unlikely(thread_is_busy(thread)) && !jump_from_marker_repair(thread)) {
        *result = -EBUSY;
        return NULL;
    }
    if (unlikely(!thread->frames))
        return prepare_thread(result);
    thread_set_busy(thread);
    return thread;
}

bool regions_add(const struct measure *measure, uint64_t amount)
{
    int unused;
    struct thread *thread = current_thread->frames ? regions_lock_thread(&unused) : NULL;
    if (!thread)
        return false;
    struct path *path = thread->top->path;
    struct record_tally *tally = path->region ? path_tally(path, measure) : NULL;
    tally_add(tally, amount);
    frames_open_gate(thread);
    return tally != NULL;
}

int regions_check_name(const char *text, size_t length, struct span *name)
{
    if (text && length == TERMINATED)
        length = strnlen(text, NAME_MAX_LENGTH + 1);
    *name = (struct span){text, length};
    if (!text || !length) {
        log_warn_once("a marker was given %s name and is ignored; pass the region's name",
                      text ? "an empty" : "a NULL");
        return -EINVAL;
    }
    if (length > NAME_MAX_LENGTH) {
        log_warn_once("the region '%.40s...' is ignored; shorten its name to at most %d bytes",
                      text, NAME_MAX_LENGTH);
        return -ENAMETOOLONG;
    }
    return 0;
}

static int fail(struct thread *thread, int error)
{
    frames_open_gate(thread);
    return error;
}

/* The end of a refused call must not close an outer call of the same region. */
COLD int regions_refuse(struct thread *thread, const struct name *name, int error)
{
    if (thread->is_parents_copy) {
        /* The begin counts as the parent's, even if its name is new. */
        names_note_fork();
        return 0;
    }
    struct frame *outer = name ? frames_find(thread, name->id) : NULL;
    if (outer) {
        outer->refused++;
        thread->refused++;
    }
    thread->has_refused = true;
    process_count(&process.header->dropped_calls);
    if (error == -ENOMEM)
        log_warn_of_memory();
    else if (frames_are_full(thread))
        log_warn_once("regions nest more than %d deep, and deeper ones are not measured; look for "
                      "a begin without its end",
                      FRAMES_MAX_DEPTH);
    else
        log_warn_once("too many call paths (%d a thread) or names; further ones are not measured. "
                      "Keep loop counters and the like out of region names",
                      PATHS_MAX);
    return fail(thread, error);
}

/* In a pipeline (A B /A A /B B ...) each region begins inside the other, and paths would grow
 * without end. So a region goes back to an ancestor of its name that is no longer open. */
static struct path *closed_ancestor(const struct thread *thread, const struct path *path,
                                    int32_t id)
{
    for (; path->parent && path != thread->paths.borrowed; path = path->parent)
        if (path->id == id)
            return frames_find(thread, id) ? NULL : (struct path *)path;
    return NULL;
}

struct path *regions_known_path(const struct thread *thread, const struct path *parent, int32_t id)
{
    struct path *path = paths_find(&thread->paths, parent, id);
    return path ? path : closed_ancestor(thread, parent, id);
}

int regions_add_paths(struct thread *thread, paths_adder *add, void *context)
{
    if (thread->paths.count == PATHS_MAX)
        return -ENOSPC;
    KEEP_ERRNO;
    LOCKED;
    if (thread->is_parents_copy)
        return -ESRCH;
    counters_pause(&thread->counters);
    const int error = add(thread, context);
    counters_resume(&thread->counters);
    return error;
}

struct new_path {
    const struct path *parent;
    struct name *name;
    struct path **added;
};

static int add_path(struct thread *thread, void *context)
{
    const struct new_path *path = context;
    return paths_add(&thread->paths, thread->ref, path->parent, path->name, path->added);
}

static int find_or_add_path(struct thread *thread, const struct path *parent, struct name *name,
                            struct path **path)
{
    const int error = frames_make_room(thread);
    if (error || (*path = regions_known_path(thread, parent, name->id)))
        return error;
    return regions_add_paths(thread, add_path, &(struct new_path){parent, name, path});
}

static int find_or_add_name(struct thread *thread, struct span text, struct name **name)
{
    if ((*name = names_find(text)))
        return 0;
    if (thread->paths.count == PATHS_MAX)
        return -ENOSPC;
    counters_pause(&thread->counters);
    const int result = names_add(text, name);
    counters_resume(&thread->counters);
    return result;
}

static void remember_spelling(struct path *path, const char *text, size_t length)
{
    if ((uintptr_t)text - process.constants.start < process.constants.size)
        path->constant = spelling_of(text, length);
}

static int enter_path(struct thread *thread, struct path *path)
{
    INVARIANT(thread_is_busy(thread) && thread->top < thread->last);
    if (unlikely(thread->watches_regions))
        TELL_FEATURES(region_begins, path);
    return frames_enter(thread, path);
}

static int leave_frame(struct thread *thread, struct frame *frame)
{
    INVARIANT(thread_is_busy(thread) && frame > thread->frames && frame <= thread->top);
    if (likely(!thread->watches_regions))
        return frames_leave(thread, frame);
    const struct path *path = frame->path;
    const int result = frames_leave(thread, frame);
    if (!thread->is_parents_copy)
        TELL_FEATURES(region_ends, path);
    return result;
}

int regions_begin(struct thread *thread, const char *text, size_t length)
{
    struct span checked;
    int error = regions_check_name(text, length, &checked);
    if (error) {
        if (error == -ENAMETOOLONG)
            process_count(&process.header->dropped_calls);
        return fail(thread, error);
    }
    struct name *name = NULL;
    struct path *path = NULL;
    if ((error = find_or_add_name(thread, checked, &name)) ||
        (error = find_or_add_path(thread, thread->top->path, name, &path)))
        return regions_refuse(thread, name, error);

    remember_spelling(path, text, length);
    struct path **const hint =
        paths_hint(&thread->paths, thread->top->path, spelling_of(text, length));
    if (*hint != &no_path)
        (*hint)->successor = path;
    *hint = path;
    return enter_path(thread, path);
}

static COLD int refuse_handle(struct thread *thread, int32_t id)
{
    /* A negative one is an error from perfrt_region(), which has its own warning. */
    if (id >= 0)
        log_warn_once("a marker was given %d, which is no region's handle, and is ignored; get one "
                      "from perfrt_region()",
                      id);
    return fail(thread, -EINVAL);
}

int regions_enter(struct thread *thread, int32_t id)
{
    return regions_enter_under(thread, thread->top->path, id);
}

int regions_enter_under(struct thread *thread, const struct path *parent, int32_t id)
{
    struct name *name = names_get(id);
    if (!name) {
        /* What perfrt_region() refused is as much a dropped call as what a begin refuses. */
        if (id == -ENOSPC || id == -ENOMEM)
            return regions_refuse(thread, NULL, id);
        if (id == -ENAMETOOLONG)
            process_count(&process.header->dropped_calls);
        return refuse_handle(thread, id);
    }
    struct path *path = NULL;
    const int error = find_or_add_path(thread, parent, name, &path);
    return error ? regions_refuse(thread, name, error) : enter_path(thread, path);
}

void regions_add_call(int32_t id, uint64_t ticks)
{
    int error;
    struct thread *thread = regions_lock_thread(&error);
    if (!thread) {
        if (error)
            process_count(&process.header->dropped_calls);
        return;
    }
    struct name *name = names_get(id);
    struct path *path = NULL;
    error = name ? find_or_add_path(thread, thread->frames->path, name, &path) : id;
    if (!path) {
        regions_refuse(thread, NULL, error);
        return;
    }
    struct record_region *region = path->region;
    if (!region->calls || ticks < region->min_ticks)
        region->min_ticks = ticks;
    if (ticks > region->max_ticks)
        region->max_ticks = ticks;
    region->ticks += ticks;
    compiler_barrier();
    region->calls++;
    frames_open_gate(thread);
}

static COLD int end_without_begin(struct thread *thread, const struct name *name, struct span text)
{
    if (thread->has_refused)
        return fail(thread, -ENOSPC);
    /* The begin may have been in the parent, whose record has the call. */
    if (name && name_is_from_parent(name) && thread->tid == process.pid)
        return fail(thread, 0);
    process_count(&process.header->unmatched_ends);
    TELL_FEATURES(end_is_unmatched, text);
    log_warn_once("the end of region '%.*s' has no begin on its thread and is ignored; check the "
                  "name, and that one thread does both",
                  SPAN_ARGS(text));
    return fail(thread, -ENOENT);
}

static int leave_named(struct thread *thread, const struct name *name, struct span text)
{
    struct frame *frame = name ? frames_find(thread, name->id) : NULL;
    if (!frame)
        return end_without_begin(thread, name, text);
    if (unlikely(frame->refused)) {
        frame->refused--;
        thread->refused--;
        return fail(thread, -ENOSPC);
    }
    return leave_frame(thread, frame);
}

int regions_end(struct thread *thread, const char *text, size_t length)
{
    struct span checked;
    const int error = regions_check_name(text, length, &checked);
    return error ? fail(thread, error) : leave_named(thread, names_find(checked), checked);
}

int regions_leave(struct thread *thread, int32_t id)
{
    if (id == -ENOSPC || id == -ENOMEM)
        return fail(thread, id);
    const struct name *name = names_get(id);
    return name ? leave_named(thread, name, (struct span){name->text, name->length})
                : refuse_handle(thread, id);
}

COLD int regions_discard(perfrt_region_t id)
{
    int result;
    struct thread *thread = regions_lock_thread(&result);
    if (!thread)
        return result;
    struct frame *frame = frames_find(thread, id);
    if (!frame || frame->refused)
        return frame ? regions_leave(thread, id) : fail(thread, -ENOENT);
    const struct path *path = frame->path;
    frames_forget(thread, frame);
    if (thread->watches_regions && !thread->is_parents_copy)
        TELL_FEATURES(region_ends, path);
    process_count(&process.header->dropped_calls);
    log_warn_once("region '%.40s' was suspended while other code marked regions, and such calls "
                  "are not measured; decorate its generator or coroutine with @perfrt.region",
                  path->name->text);
    return fail(thread, 0);
}
