/* Takes what a process's rings hold into its profile. */
#include <string.h>

#include "base/settings/log.h"
#include "tools/lib/memory.h"
#include "tools/observer/sampling.h"

/* A marker usually tells a sample's region sooner than a search of the open ones is worth. */
enum { MARKER_PATIENCE_NS = 25 * NS_PER_MS };

static uint32_t registers_of(const struct sampled *process)
{
    return (uint32_t)__builtin_popcountll(process->profile.module->register_mask);
}

static void note_cover(struct sampled *process, const struct sampler *sampler)
{
    process->profile.threads[sampler->row].covered_ns =
        sampler->covered_before_ns + ring_count_ns(&sampler->ring);
}

/* One thread's mapping holds for another's samples, so all come first. Returns when the process
 * called exec, or `until_ns`. */
static uint64_t take_mappings(struct sampled *process, uint64_t until_ns)
{
    struct ring_record record;
    EACH_SAMPLER(sampler, process)
        while (!process->has_stopped && ring_next(&sampler->ring, &sampler->ring.mapped_to,
                                                  registers_of(process), true, &record)) {
            if (record.type == RING_MAPPING)
                process->profile.module->space_add(process->profile.space, &record.mapping);
            process->may_miss_mappings |= record.type == RING_LOST;
            process->has_stopped = record.type == RING_EXEC;
            if (process->has_stopped)
                until_ns = record.at_ns;
        }
    return until_ns;
}

/* The kernel tells only of the sampled threads' mappings, and only while their rings have room. */
static void check_mappings(struct sampled *process, uint64_t now_ns)
{
    const struct subject *subject = process->subject;
    uint64_t loaded_ns = process->loaded_ns;
    if (subject->seen)
        subject_read(subject, subject->seen + (record_ref)offsetof(struct record_seen, loaded_ns),
                     &loaded_ns, sizeof loaded_ns);
    if (loaded_ns != process->loaded_ns || process->may_miss_mappings)
        process->profile.module->space_reread(process->profile.space, process->checked_ns,
                                              process->may_miss_mappings ? now_ns : loaded_ns);
    process->loaded_ns = loaded_ns;
    process->may_miss_mappings = false;
    process->checked_ns = now_ns;
}

static void take_sample(struct sampled *process, struct sampler *sampler,
                        const struct stack_sample *sample)
{
    struct code_frame frames[PROFILE_MOST_FRAMES];
    bool is_cut = false;
    uint32_t count =
        process->profile.module->unwind(process->profile.space, sample, frames, &is_cut);
    sampler->too_deep_in_period += is_cut && sample->stack_size == SAMPLE_STACK_BYTES;
    /* Code that a thread without a ring has mapped, and that is no library. */
    if (frames[0].object->kind == OBJECT_UNKNOWN && !process->has_stopped &&
        sample->at_ns > process->reread_ns + NS_PER_SECOND) {
        process->reread_ns = sample->at_ns;
        process->profile.module->space_reread(process->profile.space, sample->at_ns,
                                              clock_ns(CLOCK_REALTIME));
    }
    recent_note(process, sampler, sample->at_ns, frames, count);
    if (sampler->pending_count == sampler->pending_room) {
        sampler->pending_room = 2 * sampler->pending_room + 8;
        sampler->pending =
            resize_array(sampler->pending, sampler->pending_room, sizeof *sampler->pending);
    }
    sampler->pending[sampler->pending_count++] = (struct pending_sample){
        sample->at_ns, sampler->period_ns,
        profile_add_stack(&process->profile, frames, count, is_cut), is_cut};
}

static void take_samples(struct sampled *process, struct sampler *sampler, uint64_t until_ns)
{
    struct ring *ring = &sampler->ring;
    struct ring_record record;
    for (uint64_t position = ring->page->data_tail;
         ring_next(ring, &position, registers_of(process), false, &record) &&
         record.at_ns <= until_ns;
         __atomic_store_n(&ring->page->data_tail, position, __ATOMIC_RELEASE)) {
        if (record.type != RING_SAMPLE && record.type != RING_LOST)
            continue;
        if (record.type == RING_SAMPLE) {
            take_sample(process, sampler, &record.sample);
        } else {
            process->profile.threads[sampler->row].lost += record.lost;
        }
        sampler->samples_in_period += (uint32_t)record.lost;
        sampler->weighed_ns += record.lost * sampler->period_ns;
        process->weighed_ns += record.lost * sampler->period_ns;
        process->has_changed = process->is_active = true;
    }
}

void rings_settle(struct sampled *process)
{
    EACH_SAMPLER(sampler, process)
        samples_settle(process, sampler, UINT64_MAX);
}

void rings_drain(struct sampled *process, uint64_t until_ns)
{
    bool has_news = false;
    EACH_SAMPLER(sampler, process)
        has_news |= sampler->ring.page->data_head != sampler->ring.page->data_tail ||
                    sampler->pending_count;
    if (!has_news || process->has_stopped)
        return;
    const uint64_t now_ns = until_ns;
    subject_find_new_blocks(process->subject); /* a thread may have begun its log */
    until_ns = take_mappings(process, until_ns);
    if (!process->has_stopped)
        check_mappings(process, now_ns);
    EACH_SAMPLER(sampler, process) {
        /* The kernel tells of a loss with the next record. */
        sampler->ring.was_full &= sampler->ring.page->data_head == sampler->ring.page->data_tail;
        take_samples(process, sampler, until_ns);
        samples_settle(process, sampler, now_ns - MARKER_PATIENCE_NS);
    }
    process->profile.module->space_forget(process->profile.space, until_ns);
    for (uint32_t round = 0; profile_is_too_large(&process->profile); round++) {
        rings_settle(process);
        profile_coarsen(&process->profile, round >= 8);
    }
}

void rings_detach(struct sampled *process, struct sampler *sampler)
{
    struct profile_thread *row = &process->profile.threads[sampler->row];
    const uint64_t count_ns = ring_count_ns(&sampler->ring);
    samples_settle(process, sampler, UINT64_MAX);
    if (sampler->ring.was_full && count_ns > sampler->weighed_ns)
        row->lost += (count_ns - sampler->weighed_ns) / sampler->period_ns;
    row->covered_ns = sampler->covered_before_ns += count_ns;
    ring_close(&sampler->ring);
    uint32_t at = 0;
    while (process->live[at] != sampler)
        at++;
    process->live[at] = process->live[--process->live_count];
}

void rings_stop(struct sampled *process)
{
    process->has_stopped = true;
    EACH_SAMPLER(sampler, process)
        rings_detach(process, sampler);
}

void rings_write_profile(struct sampled *process, bool is_final)
{
    const char *record = process->subject->destination;
    if (!process->has_changed ||
        (!process->profile.thread_count && !process->profile.problem.text[0]))
        return;
    EACH_SAMPLER(sampler, process) {
        samples_settle(process, sampler, UINT64_MAX);
        note_cover(process, sampler);
    }
    SCOPED_STRING path =
        new_string("%.*s" PROFILE_SUFFIX, (int)(strlen(record) - strlen(RECORD_SUFFIX)), record);
    const int error = profile_write(&process->profile, path, is_final);
    process->has_changed = error;
    if (!error)
        return;
    SCOPED_STRING warning =
        new_string("the observer could not write a profile: %s", error_text(error));
    host_note(warning);
}
