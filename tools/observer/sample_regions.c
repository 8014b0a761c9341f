/* Finds the region of each sample, from the log that its thread keeps (markers/samples.h). */
#include <string.h>

#include "tools/observer/sampling.h"

enum { MOST_REREADS = 4, LONGER_THAN_A_MARKER_NS = 20 * NS_PER_MS };

struct log_view {
    struct record_sample_log log;
    uint64_t first, end; /* the entries that can be trusted */
};

static uint64_t log_count(const struct subject *subject, const struct sampler *sampler)
{
    uint64_t count = 0;
    if (sampler->log)
        subject_read(subject, sampler->log + (record_ref)offsetof(struct record_sample_log, count),
                     &count, sizeof count);
    return count;
}

/* The thread may be writing over the oldest meanwhile. */
static void read_log(const struct subject *subject, const struct sampler *sampler,
                     struct log_view *view)
{
    view->first = view->end = 0;
    if (!sampler->log || !subject_read(subject, sampler->log, &view->log, sizeof view->log))
        return;
    const uint64_t later = log_count(subject, sampler);
    view->end = view->log.count;
    view->first = later >= RECORD_LOG_ENTRIES ? later - RECORD_LOG_ENTRIES + 1 : 0;
    view->first = view->first < view->end ? view->first : view->end;
}

static const struct record_log_entry *entry_at(const struct log_view *view, uint64_t position)
{
    return &view->log.entries[position % RECORD_LOG_ENTRIES];
}

/* A sample that no entry follows has met no marker since, so its region is still open. False if a
 * marker comes just now. */
static bool find_open_region(struct subject *subject, struct sampler *sampler, uint64_t count)
{
    /* The thread may have been inside a marker that had logged, but not yet changed the region. */
    if (!sampler->knows_open || sampler->open_at_count != count)
        sampler->open_for_ns = 0;
    else if (sampler->open_for_ns > LONGER_THAN_A_MARKER_NS)
        return true;
    else
        sampler->open_for_ns += sampler->period_ns;
    uint64_t latest = 0;
    sampler->open = 0;
    for (uint32_t i = 0; i < sampler->region_count; i++) {
        struct record_region region;
        if (subject_read(subject, sampler->regions[i], &region, sizeof region) && region.open &&
            region.begun_ticks >= latest) {
            latest = region.begun_ticks;
            sampler->open = sampler->regions[i];
        }
    }
    const uint32_t region_count = sampler->region_count;
    subject_find_new_blocks(subject);
    sampler->open_at_count = count;
    sampler->knows_open =
        log_count(subject, sampler) == count && sampler->region_count == region_count;
    return sampler->knows_open;
}

/* Regions and logs that the record's file had no room for cannot be seen. */
static bool record_is_whole(const struct subject *subject)
{
    uint64_t unsaved = 1;
    subject_read(subject, offsetof(struct record_header, unsaved_bytes), &unsaved, sizeof unsaved);
    return !unsaved;
}

static void count_sample(struct sampled *process, const struct sampler *sampler,
                         const struct pending_sample *sample, bool is_sure, record_ref region)
{
    struct profile_thread *row = &process->profile.threads[sampler->row];
    if (!is_sure ||
        (sample->at_ns >= process->unsure_from_ns && sample->at_ns <= process->unsure_until_ns)) {
        row->lost++;
        return;
    }
    row->samples++;
    row->truncated += sample->is_cut;
    profile_add_count(&process->profile, (struct profile_count){sampler->row, region, sample->node,
                                                                1, sample->weight_ns});
}

void samples_settle(struct sampled *process, struct sampler *sampler, uint64_t young_ns)
{
    struct subject *subject = process->subject;
    struct log_view view;
    if (!sampler->pending_count)
        return;
    read_log(subject, sampler, &view);
    uint32_t done = 0, rereads = 0;
    for (uint64_t position = view.first; done < sampler->pending_count;) {
        const struct pending_sample *sample = &sampler->pending[done];
        while (position < view.end && entry_at(&view, position)->at_ns < sample->at_ns)
            position++;
        if (process->has_no_regions) {
            count_sample(process, sampler, sample, true, 0);
        } else if (position < view.end) {
            count_sample(process, sampler, sample, position > view.first || !view.first,
                         entry_at(&view, position)->region);
        } else if (sample->at_ns > young_ns) {
            break;
        } else if (find_open_region(subject, sampler, view.end)) {
            count_sample(process, sampler, sample, sampler->log || record_is_whole(subject),
                         sampler->open);
        } else if (rereads++ < MOST_REREADS) {
            read_log(subject, sampler, &view);
            position = view.first;
            continue;
        } else {
            count_sample(process, sampler, sample, false, 0);
        }
        done++;
    }
    sampler->pending_count -= done;
    memmove(sampler->pending, sampler->pending + done,
            sampler->pending_count * sizeof *sampler->pending);
}
