#include "tools/report/read/timeline.h"

#include <string.h>

#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/report/read/timeline_file.h"

struct region_state {
    uint64_t calls;
    double time;
    bool open;
};

struct event_state {
    double sum;          /* of the intervals so far */
    double last, final;  /* of a late event: at the last sample, and after the thread's end */
    double head, factor; /* what turns its readings into sums since the thread's start */
    bool tail_is_guessed;
};

/* Times are whole nanoseconds, which a double holds exactly for a hundred days. */
struct track {
    const struct thread *thread;
    double start, end; /* `end` is NAN for a thread whose end was not seen */
    double first_sample, last_sample;
    double at;  /* where the intervals so far end */
    double cpu; /* the sum so far; used only without a CPU-time event */
    struct event_state *events;
    struct region_state *read, *reported;
};

struct reader {
    const struct process *process;
    struct timeline_file file;
    struct track *tracks; /* as the process's threads */
    struct value *counts;
    struct timeline_progress *progress;
    timeline_visitor *visit;
    void *context;
};

bool timeline_exists(const struct process *process)
{
    static const char setting[] = "PERFRT_TIMELINE=";
    for (uint32_t i = 0; i < process->settings.count; i++)
        if (!strncmp(process->settings.items[i], setting, strlen(setting)))
            return true;
    return false;
}

static void start_track(struct track *track, const struct process *process,
                        const struct thread *thread)
{
    /* Of these, nothing is known but that they ran within their process. */
    const bool vague = thread->folded || thread->found;
    const double start = vague ? 0 : round(thread->start * 1e9);
    double length = round((vague ? process->time : thread->time) * 1e9);
    /* The two clocks differ by millionths. */
    if (!vague && thread_cpu_time(process, thread) * 1e9 > length)
        length = round(thread_cpu_time(process, thread) * 1e9);
    *track = (struct track){
        .thread = thread,
        .start = start,
        .end = start + length,
        .first_sample = NAN,
        .last_sample = start,
        .at = start,
        .cpu = NAN,
        .events = scratch_array(process, process->event_count, sizeof *track->events),
        .read = scratch_array(process, thread->region_count, sizeof *track->read),
        .reported = scratch_array(process, thread->region_count, sizeof *track->reported),
    };
    for (uint32_t e = 0; e < process->event_count; e++)
        track->events[e] = (struct event_state){.last = NAN, .final = NAN, .factor = 1};
}

static struct track *track_of(const struct reader *reader, const struct timeline_row *row)
{
    const int64_t t = process_find_thread(reader->process, row->thread);
    return t < 0 || reader->tracks[t].thread->folded ? NULL : &reader->tracks[t];
}

/* A sample may have been taken just after the thread read its totals. */
static bool lies_between(const struct timeline_sample *sample, double after, double end)
{
    return (double)sample->ns > after && !((double)sample->ns >= end);
}

static void survey(const struct reader *reader, struct track *track,
                   const struct timeline_sample *sample)
{
    const bool is_final = sample->row.type == TIMELINE_FINAL;
    if (!is_final && !lies_between(sample, track->last_sample, track->end))
        return;
    for (uint32_t e = 0; e < reader->process->event_count; e++)
        *(is_final ? &track->events[e].final : &track->events[e].last) =
            sample->counts[reader->process->events[e].position].value;
    if (is_final)
        return;
    track->last_sample = (double)sample->ns;
    if (isnan(track->first_sample))
        track->first_sample = track->last_sample;
}

static bool is_late(const struct reader *reader, uint32_t event)
{
    const uint32_t position = reader->process->events[event].position;
    return position < TIMELINE_MAX_EVENTS && (reader->file.header.late_events >> position & 1);
}

/* What a late counter missed is the total less its final reading. If that went on counting through
 * an exit or exec, the rest can only be shared out by time. */
static void align_late_event(const struct track *track, struct event_state *event, double total)
{
    const double before = track->first_sample - track->start;
    const double after = track->end - track->last_sample;
    if (isnan(total) || isnan(event->last))
        return;
    event->tail_is_guessed = !(event->final <= total);
    if (!event->tail_is_guessed)
        event->head = total - event->final;
    else if (event->last <= total)
        event->head = (total - event->last) * before / (before + after);
    else
        event->factor = total / event->last;
}

/* The kernel adds up a running thread's CPU time only at its ticks. No thread uses more than one
 * CPU, so what comes in a lump belongs to neighbouring intervals. */
static double possible_cpu_ns(double reading, double earlier, double elapsed, double least)
{
    if (isnan(reading) || isnan(earlier))
        return reading;
    return fmax(fmin(fmax(reading, least), earlier + elapsed), earlier);
}

static struct value count_up_to(const struct reader *reader, struct track *track, uint32_t e,
                                const struct timeline_sample *sample)
{
    const struct process_event *event = &reader->process->events[e];
    const struct value total =
        track->thread->counts[e].partial ? VALUE_UNKNOWN : track->thread->counts[e];
    struct event_state *state = &track->events[e];
    const double now = (double)sample->ns, earlier = state->sum;
    double sum = sample->counts[event->position].value * state->factor + state->head;
    if (event->cpu_time)
        sum = possible_cpu_ns(sum, earlier, now - track->at, total.number - (track->end - now));
    if (event->scale == 1)
        sum = floor(sum);
    sum = sum > total.number ? total.number : sum;
    state->sum = sum < earlier ? earlier : sum;

    const double counted = state->sum - earlier,
                 coverage = fmax(0, fmin(sample->counts[event->position].coverage, 1));
    if (is_late(reader, e) && track->at == track->start)
        return value_covering(isnan(total.number) ? NAN : counted, 0);
    /* Without any coverage, other events had the hardware. */
    return value_covering(coverage == 0 && counted == 0 ? NAN : counted, coverage);
}

static void hand_out(const struct reader *reader, struct track *track, double end, int32_t cpu,
                     double cpu_ns)
{
    const struct thread *thread = track->thread;
    uint32_t count = 0;
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region_state *now = &track->read[r];
        struct region_state *before = &track->reported[r];
        if (now->calls > before->calls || (now->open && now->time > before->time)) {
            reader->progress[count++] =
                (struct timeline_progress){&thread->regions[r], now->calls - before->calls,
                                           fmax(now->time - before->time, 0), now->open};
            *before = *now;
        } else if (now->open) {
            reader->progress[count++] = (struct timeline_progress){&thread->regions[r], 0, 0, true};
        }
    }
    for (uint32_t e = 0; e < reader->process->event_count; e++)
        if (reader->process->events[e].cpu_time && reader->process->events[e].available)
            cpu_ns = reader->counts[e].number;
    reader->visit(reader->context, &(struct timeline_interval){
                                       reader->process, thread, track->at / 1e9, end / 1e9,
                                       cpu_ns / 1e9, cpu, reader->counts, reader->progress, count});
    track->at = end;
}

static void take_sample(const struct reader *reader, struct track *track,
                        const struct timeline_sample *sample)
{
    /* An observer that still runs may have added rows since the survey. */
    if (!lies_between(sample, track->at, track->last_sample + 1))
        return;
    for (uint32_t e = 0; e < reader->process->event_count; e++)
        reader->counts[e] = count_up_to(reader, track, e, sample);
    const double earlier = track->cpu;
    track->cpu = possible_cpu_ns(sample->cpu_ns, earlier, (double)sample->ns - track->at, NAN);
    hand_out(reader, track, (double)sample->ns, sample->cpu, track->cpu - earlier);
}

static void take_region(const struct reader *reader, struct track *track,
                        const struct timeline_region *row)
{
    if (row->region >= track->thread->region_count)
        return;
    const struct region *total = &track->thread->regions[row->region];
    if (row->calls <= total->calls)
        track->read[row->region] = (struct region_state){
            row->calls, fmin(ticks_to_seconds(reader->process, row->ticks), total->time),
            row->open != 0};
}

static void close_track(const struct reader *reader, struct track *track)
{
    const struct thread *thread = track->thread;
    if (isnan(track->end))
        return;
    for (uint32_t e = 0; e < reader->process->event_count; e++) {
        const struct event_state *state = &track->events[e];
        reader->counts[e] = state->tail_is_guessed ? value_covering(thread->counts[e].number, 0)
                                                   : thread->counts[e];
        reader->counts[e].number -= state->sum;
        if (thread->counts[e].partial)
            reader->counts[e] = VALUE_UNKNOWN;
    }
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        /* Like a call that ends here, an unfinished one has all its time in this interval. */
        track->read[r] = (struct region_state){
            region->calls, region->time + (region->cut ? 0 : region->open_time), region->open};
    }
    hand_out(reader, track, track->end, -1, NAN);
}

static void survey_file(struct reader *reader, struct keyset *problems)
{
    const struct process *process = reader->process;
    for (const struct timeline_row *row; (row = timeline_file_next(&reader->file));) {
        struct track *track = track_of(reader, row);
        if (row->type == TIMELINE_PROBLEM)
            keyset_add(problems, 0, (const char *)(row + 1));
        else if (track && (row->type == TIMELINE_SAMPLE || row->type == TIMELINE_FINAL))
            survey(reader, track, (const void *)row);
    }
    if (reader->file.damaged)
        keyset_add(problems, 0,
                   "the samples are damaged, so one interval covers the rest; copy them again");
    for (struct track *track = reader->tracks; track < reader->tracks + process->thread_count;
         track++) {
        if ((track->thread->folded || track->thread->found) && !process_is_short_commands(process))
            keyset_add(problems, 0,
                       "threads that were folded, or found only at the end, have one interval "
                       "that spans their process");
        for (uint32_t e = 0; e < process->event_count; e++)
            if (is_late(reader, e))
                align_late_event(track, &track->events[e], value_whole(track->thread->counts[e]));
    }
    if (reader->file.stream)
        fseek(reader->file.stream, sizeof reader->file.header, SEEK_SET);
}

void timeline_read(const struct process *process, timeline_visitor *visit, void *context,
                   struct keyset *problems)
{
    if (!timeline_exists(process))
        return;
    struct reader reader = {
        .process = process,
        .tracks = scratch_array(process, process->thread_count, sizeof *reader.tracks),
        .counts = scratch_array(process, process->event_count, sizeof *reader.counts),
        .visit = visit,
        .context = context,
    };
    uint32_t most_regions = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        start_track(&reader.tracks[t], process, &process->threads[t]);
        if (process->threads[t].region_count > most_regions)
            most_regions = process->threads[t].region_count;
    }
    reader.progress = scratch_array(process, most_regions, sizeof *reader.progress);

    struct problem problem;
    if (!timeline_file_open(&reader.file, process, &problem))
        keyset_add(problems, 0, problem.text);
    survey_file(&reader, problems);
    for (const struct timeline_row *row; (row = timeline_file_next(&reader.file));) {
        struct track *track = track_of(&reader, row);
        if (track && row->type == TIMELINE_SAMPLE)
            take_sample(&reader, track, (const void *)row);
        else if (track && row->type == TIMELINE_REGION)
            take_region(&reader, track, (const void *)row);
    }
    if (reader.file.stream)
        fclose(reader.file.stream);

    for (uint32_t t = 0; t < process->thread_count; t++)
        close_track(&reader, &reader.tracks[t]);
}

void timeline_tell(struct keyset *problems, bool exists)
{
    enum { MOST = 10 };
    if (!exists)
        complain("this run has no samples; take some with `perfrt run --timeline 100ms COMMAND`");
    for (uint32_t i = 0; i < problems->count && i < MOST; i++)
        complain("in some processes: %s", problems->keys[i]->text);
    if (problems->count > MOST)
        complain("%u more such problems are in the JSON report", problems->count - MOST);
}
