#include <string.h>
#include <unistd.h>

#include "base/settings/settings.h"
#include "tools/lib/memory.h"
#include "tools/observer/timeline.h"

static void sample_all(void);

static struct timeline *first;
static struct timer timer = {.ring = sample_all};
static struct sample_file host_file;

/* Each record says whether it wants samples, so a `perfrt run` within another can ask for them. */
static uint64_t interval_in(const struct subject *subject, const struct record_text *block)
{
    char text[64] = "";
    uint64_t ns = 0;
    if (block->key != RECORD_TEXT_SETTING || block->length >= sizeof text ||
        !subject_read(subject, subject->scanned + sizeof *block, text, block->length))
        return 0;
    const char *name = setting_name(SETTING_TIMELINE);
    struct span value = span_of(text);
    return span_skip(&value, name) && span_skip(&value, "=") &&
                   interval_read(name, value.at, false, &ns, &(struct problem){0})
               ? ns
               : 0;
}

static void begin(struct subject *subject, uint64_t interval_ns)
{
    struct timeline *timeline = subject->timeline = new_array(1, sizeof *timeline);
    *timeline = (struct timeline){
        .next = first,
        .subject = subject,
        .files = {subject->process->pid, subject->process->pid, loop_spare_descriptors(), {0}},
        .origin_ns =
            subject->greeted_ns - (subject->greeting.begun.unix_ns - subject->header.start_unix_ns),
    };
    first = timeline;
    if ((!timer.is_running || interval_ns < timer.interval_ns) &&
        !timer_start(&timer, timeline->origin_ns, interval_ns))
        host_note(
            "the observer could not make a timer, so samples are missing; raise `ulimit -Hn`");
}

static void add_region(struct timeline *timeline, const struct record_region *region)
{
    const struct subject *subject = timeline->subject;
    for (uint32_t t = subject->thread_count; t--;)
        if (subject->threads[t]->block == region->thread) {
            struct sampled_thread *thread = ELEMENT(timeline->threads, timeline->thread_count, t);
            APPEND(thread->regions, thread->region_count)->block = subject->scanned;
            return;
        }
}

void timeline_note_block(struct subject *subject, const struct record_block *block)
{
    struct timeline *timeline = subject->timeline;
    if (!timeline) {
        const uint64_t interval_ns =
            block->type == RECORD_TEXT ? interval_in(subject, (const void *)block) : 0;
        if (interval_ns)
            begin(subject, interval_ns);
    } else if (block->type == RECORD_REGION) {
        add_region(timeline, (const void *)block);
    } else if (block->type == RECORD_EVENT && !timeline->file.path &&
               timeline->event_count < TIMELINE_MAX_EVENTS) {
        *APPEND(timeline->events, timeline->event_count) = *(const struct record_event *)block;
    }
}

/* 0 for one that is ending. */
static uint64_t read_resident_bytes(struct timeline *timeline)
{
    struct watched *process = timeline->subject->process;
    const uint64_t pages = task_read_resident_pages(&timeline->files);
    if (!pages)
        return 0;
    const uint64_t bytes = pages * (uint64_t)sysconf(_SC_PAGESIZE);
    host_change_memory((int64_t)(bytes - process->resident_bytes), 0);
    return process->resident_bytes = bytes;
}

static double known(uint64_t bytes)
{
    return bytes ? (double)bytes : NAN;
}

static void sample_resources(struct timeline *timeline)
{
    uint64_t read = 0, written = 0;
    subject_count_bytes(timeline->subject, &read, &written);
    const bool has_bytes = timeline->knows_bytes && !timeline->lacks_bytes;
    const struct timeline_resources row = {
        .row = {TIMELINE_RESOURCES, sizeof row, 0},
        .ns = clock_ns(CLOCK_MONOTONIC) - timeline->origin_ns,
        .resident_bytes = known(read_resident_bytes(timeline)),
        .read_bytes = has_bytes ? (double)read : NAN,
        .written_bytes = has_bytes ? (double)written : NAN,
    };
    if (!isnan(row.resident_bytes))
        sample_file_add(&timeline->file, &row, sizeof row);
}

static void sample_process(struct timeline *timeline)
{
    struct subject *subject = timeline->subject;
    struct sample_file *file = &timeline->file;
    subject_find_new_blocks(subject);
    if (!file->path)
        sample_file_begin(file, subject->destination, subject->header.start_unix_ns,
                          timeline->event_count);
    const size_t before = file->size;
    bool has_run = false;
    for (uint32_t t = 0; t < subject->thread_count; t++)
        has_run |= thread_sample(timeline, t);
    sample_resources(timeline);
    if (subject->file >= 0) {
        if (file->size > before)
            sample_file_flush_if_due(file);
        return;
    }
    /* It may yet be summed as a short command, so its rows wait. A long sleep must not fill the
     * memory with them. */
    if (!has_run && timeline->idle_from) {
        memmove(file->bytes + timeline->idle_from, file->bytes + before, file->size - before);
        file->size -= before - timeline->idle_from;
    } else {
        timeline->idle_from = has_run ? 0 : before;
    }
}

static void sample_host(void)
{
    host_look();
    const struct host_view host = host_view();
    if (!host_file.path)
        sample_file_begin(&host_file, host.path, host.header->start_unix_ns, 0);
    const struct timeline_host row = {
        .row = {TIMELINE_HOST, sizeof row, 0},
        .ns = clock_ns(CLOCK_MONOTONIC) - host.header->start_ticks,
        .resident_bytes = known(host.resident_bytes),
        .used_bytes = known(host.used_bytes),
        .limit_bytes = known(host.limit_bytes),
    };
    sample_file_add(&host_file, &row, sizeof row);
    sample_file_flush_if_due(&host_file);
}

static void sample_all(void)
{
    for (struct timeline *timeline = first; timeline; timeline = timeline->next)
        if (!timeline->subject->replaced_ns && !timeline->file.has_failed)
            sample_process(timeline);
    if (first)
        sample_host();
}

void timeline_end(struct subject *subject)
{
    struct timeline *timeline = subject->timeline, **link = &first;
    if (!timeline)
        return;
    while (*link != timeline)
        link = &(*link)->next;
    *link = timeline->next;
    const bool has_rows =
        timeline->file.exists || timeline->file.size > sizeof(struct timeline_header);
    if (has_rows && (subject->file >= 0 || access(subject->destination, F_OK) == 0))
        sample_file_flush(&timeline->file);
    sample_file_forget(&timeline->file);
    for (uint32_t t = 0; t < timeline->thread_count; t++) {
        task_files_close(&timeline->threads[t].files);
        release(timeline->threads[t].regions);
    }
    task_files_close(&timeline->files);
    release(timeline->threads);
    release(timeline->events);
    release(timeline);
    subject->timeline = NULL;
}

void timeline_end_host(void)
{
    sample_file_flush(&host_file);
}
