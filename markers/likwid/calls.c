#include "markers/likwid/calls.h"

#include <limits.h>
#include <math.h>

#include "base/settings/log.h"
#include "base/system/lock.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/instance.h"
#include "markers/life_cycle.h"
#include "markers/likwid/group.h"
#include "markers/likwid/running.h"
#include "markers/likwid/snapshot.h"
#include "markers/regions.h"

/* Between init and close, if the runtime is on and this copy of it is the one that works. */
static bool markers_are_active;

ALWAYS_INLINE bool is_active(void)
{
    return likely(__atomic_load_n(&markers_are_active, __ATOMIC_RELAXED));
}

static COLD int refuse(void)
{
    if (!other_instance() && process_ready())
        log_warn_once("a LIKWID marker before LIKWID_MARKER_INIT or after LIKWID_MARKER_CLOSE is "
                      "ignored; move it between the two");
    return -EFAULT;
}

void perfrt_likwid_activate(bool active)
{
    const struct instance *other = other_instance();
    if (other && !*other->is_preload)
        log_warn_once("LIKWID's markers are ignored, as they cannot reach this program's static "
                      "copy of libperfrt-markers; start it with perfrt run");
    __atomic_store_n(&markers_are_active, active && !other && process_ready(), __ATOMIC_RELAXED);
    if (is_active()) {
        LOCKED;
        TELL_FEATURES(markers_begin, NULL);
    }
}

void perfrt_likwid_prepare_thread(void)
{
    int error;
    struct thread *thread = is_active() ? regions_lock_thread(&error) : NULL;
    if (thread)
        frames_open_gate(thread);
}

int perfrt_likwid_register(const char *text, size_t length)
{
    if (!is_active())
        return refuse();
    int error;
    struct thread *thread = regions_lock_thread(&error);
    if (!thread)
        return error;
    struct span checked;
    struct name *name;
    if (!(error = regions_check_name(text, length, &checked)))
        error = names_add(checked, &name);
    frames_open_gate(thread);
    return error;
}

int perfrt_likwid_start(const char *text, size_t length)
{
    return is_active() ? running_restart(text, length) : refuse();
}

int perfrt_likwid_stop(const char *text, size_t length)
{
    if (!is_active())
        return refuse();
    const int result = length == TERMINATED ? perfrt_end(text) : perfrt_end_n(text, length);
    return result == -ENOENT ? -EFAULT : result;
}

/* The runtime's own copy of a name, which is terminated; null if it has none. */
static const char *known_name(const char *text, size_t length)
{
    struct span checked;
    const struct name *name =
        regions_check_name(text, length, &checked) == 0 ? names_find(checked) : NULL;
    return name ? name->text : NULL;
}

int perfrt_likwid_reset(const char *text, size_t length)
{
    if (!is_active())
        return refuse();
    if (running_has(text, length))
        return -EFAULT;
    const char *name = known_name(text, length);
    const int result = name ? perfrt_reset(name) : 0;
    return result == -ENOENT ? 0 : result;
}

/* Returns how many were written. */
static int read_events(const char *name, double *events, int room)
{
    const struct group_events *group = group_current();
    int count = 0;
    for (; group && count < room && count < (int)group->count; count++)
        if (!name || perfrt_read_count(name, group->names[count], &events[count]) != 0)
            events[count] = NAN;
    return count;
}

void perfrt_likwid_get(const char *text, size_t length, int *event_count, double *events,
                       double *seconds, int *calls)
{
    const bool active = is_active() && process_ready();
    const char *name = active ? known_name(text, length) : NULL;
    perfrt_totals_t totals = {.time = NAN};
    if (name)
        perfrt_read(name, &totals);
    if (seconds)
        *seconds = totals.time;
    if (calls)
        *calls = totals.calls < INT_MAX ? (int)totals.calls : INT_MAX;
    if (event_count)
        *event_count = active && events ? read_events(name, events, *event_count) : 0;
}

void perfrt_likwid_switch(void)
{
    if (is_active())
        group_advance();
}

int perfrt_likwid_write(const char *path, size_t length)
{
    if (!is_active() || !process_ready())
        return refuse();
    if (!path)
        return -EINVAL;
    const struct span file = length == TERMINATED ? span_of(path) : (struct span){path, length};
    const int error = snapshot_write(file);
    /* Fortran's form has no status. */
    if (error)
        log_warn_once("cannot copy the results to '%.*s': %s; check that path, and PERFRT_OUT",
                      SPAN_ARGS(file), error_text(error));
    return error;
}
