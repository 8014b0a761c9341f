#include "wrappers/annotations/annotation.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/system/memory.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/life_cycle.h"
#include "markers/regions.h"

enum { LONGEST_DOMAIN = 200, LONGEST_JOINED = 800, DIGITS_OF_HASH = 16 };

static perfrt_region_t handle_of(enum record_region_kind kind, struct span text)
{
    const struct name *known = names_find_of_kind(kind, text);
    if (known)
        return known->id;
    /* Names with a loop counter must not go on taking memory. */
    if (current_thread->paths.count == PATHS_MAX)
        return -ENOSPC;
    KEEP_ERRNO;
    return names_handle(kind, text);
}

static char *put(char *to, struct span text)
{
    return (char *)memcpy(to, text.at, text.length) + text.length;
}

/* What is cut gets a hash of the whole, so that it stays apart from others that begin alike. */
static char *put_at_most(char *to, struct span text, size_t most)
{
    if (text.length <= most)
        return put(to, text);
    to = put(put(to, (struct span){text.at, most - DIGITS_OF_HASH - 3}), span_of("..."));
    uint64_t hash = span_hash(text);
    for (int digit = 0; digit < DIGITS_OF_HASH; digit++, hash >>= 4)
        *to++ = "0123456789abcdef"[hash & 15];
    return to;
}

perfrt_region_t annotation_region(enum record_region_kind kind, struct span domain,
                                  struct span text)
{
    if (!current_thread->frames && !process_ready())
        return 0;
    if (!text.length)
        text = span_of("(unnamed)");
    if (!domain.length && text.length <= NAME_MAX_LENGTH)
        return handle_of(kind, text);
    char joined[LONGEST_DOMAIN + LONGEST_JOINED + sizeof "[] "], *end = joined;
    if (domain.length)
        end = put(put_at_most(put(end, span_of("[")), domain, LONGEST_DOMAIN), span_of("] "));
    end = put_at_most(end, text, LONGEST_JOINED);
    return handle_of(kind, (struct span){joined, (size_t)(end - joined)});
}

static struct annotation *top_of(const struct thread *thread, const void *stack)
{
    for (uint32_t i = thread->annotation_count; i--;)
        if (thread->annotations[i].stack == stack)
            return &thread->annotations[i];
    return NULL;
}

static bool has_list(struct thread *thread)
{
    if (unlikely(!thread->annotations && thread->frames)) {
        KEEP_ERRNO;
        thread->annotations = memory_take(FRAMES_MAX_DEPTH * sizeof *thread->annotations);
    }
    return thread->annotations != NULL;
}

/* Past the list's end, levels stand for all stacks together. */
static int push_past_the_limit(struct thread *thread)
{
    process_count(&process.header->dropped_calls);
    log_warn_once("annotations nest more than %d deep, and deeper ones are not measured; look for "
                  "a push without its pop",
                  FRAMES_MAX_DEPTH);
    return FRAMES_MAX_DEPTH + (int)(thread->annotations_refused++ & INT32_MAX / 2);
}

int annotation_push(const void *stack, perfrt_region_t region, uintptr_t owner)
{
    if (!region)
        return 0;
    if (unlikely(current_thread->annotation_count == FRAMES_MAX_DEPTH))
        return push_past_the_limit(current_thread);
    if (region != ANNOTATION_UNMEASURED && perfrt_enter(region) == -EBUSY)
        region = ANNOTATION_UNMEASURED;
    struct thread *thread = current_thread;
    if (unlikely(!has_list(thread))) {
        if (region != ANNOTATION_UNMEASURED)
            perfrt_leave(region);
        return 0;
    }
    const struct annotation *outer = top_of(thread, stack);
    const int32_t level = outer ? outer->level + 1 : 0;
    thread->annotations[thread->annotation_count++] =
        (struct annotation){stack, owner, region, level};
    return level;
}

static struct annotation take(struct thread *thread, struct annotation *entry)
{
    const struct annotation taken = *entry;
    for (thread->annotation_count--; entry < thread->annotations + thread->annotation_count;
         entry++)
        entry[0] = entry[1];
    return taken;
}

static COLD int pop_of_nothing(void)
{
    /* The push may have been in the parent, whose record has the call, or not been measured. */
    if (!process_ready() || current_thread == &thread_unmeasured ||
        (process.forks && current_thread->tid == process.pid))
        return 0;
    process_count(&process.header->unmatched_ends);
    log_warn_once(
        "a Kokkos region or NVTX range is popped that its thread has not pushed, which is "
        "ignored; check that one thread does both");
    return -1;
}

int annotation_pop(const void *stack)
{
    struct thread *thread = current_thread;
    if (unlikely(thread->annotations_refused))
        return FRAMES_MAX_DEPTH + (int)(--thread->annotations_refused & INT32_MAX / 2);
    struct annotation *top = top_of(thread, stack);
    return likely(top != NULL) ? annotation_end(top) : pop_of_nothing();
}

int annotation_end(struct annotation *entry)
{
    const struct annotation taken = take(current_thread, entry);
    if (taken.region != ANNOTATION_UNMEASURED)
        perfrt_leave(taken.region);
    return taken.level;
}

void annotation_drop(struct annotation *entry, bool is_loss)
{
    int unused;
    struct thread *thread = entry->region > 0 ? regions_lock_thread(&unused) : NULL;
    if (!thread)
        return;
    struct frame *frame = frames_find(thread, entry->region);
    entry->region = ANNOTATION_UNMEASURED;
    if (frame && thread->watches_regions)
        TELL_FEATURES(region_is_dropped, frame->path);
    if (frame)
        frames_forget(thread, frame);
    if (is_loss)
        process_count(&process.header->dropped_calls);
    frames_open_gate(thread);
}

const char *annotation_name(const struct annotation *entry)
{
    const struct name *name = names_get(entry->region);
    return name ? name->text : "(unnamed)";
}
