#include "tools/observer/sampling.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/loading/module.h"
#include "base/settings/log.h"
#include "tools/lib/memory.h"

enum {
    LONGEST_TURN_NS = 25 * NS_PER_MS,
    LEAST_TURN_NS = NS_PER_MS,
    LEAST_AGE_NS = 10 * NS_PER_MS,       /* a command that ends sooner is not worth a ring */
    LEAST_CPU_NS = NS_PER_MS,            /* nor is a thread that only sleeps */
    LEAST_CPU_ASLEEP_NS = 5 * NS_PER_MS, /* as a shell does, once it has started */
    /* The host gets as many samples as so many busy threads would. */
    THREADS_AT_FULL_RATE = 5,
    FULL_RATE_SECONDS = 30,
    MOST_SLOWDOWN = 8,
    /* Then the period changes by chance, lest it keep in step with a loop. */
    SAMPLES_IN_ONE_PERIOD = 16,
    TOO_DEEP_IN_ONE_PERIOD = 3,
    A_CROWD = 200, /* is expected once there are many more busy threads than CPUs */
    MOST_NEW_THREADS_A_TURN = 16,
    MOST_GLANCES = 3, /* at a new thread, for whether it runs */
    IDLE_NS = NS_PER_SECOND,
    FIRST_WRITE_NS = 2 * NS_PER_SECOND,
    WRITE_REST_FACTOR = 400,
};

static struct {
    const struct stacks_module *module;
    struct problem module_problem;
    struct sampled *first;
    uint64_t started_ns, due_ns, turn_ns, rested_ns;
    uint64_t unsettled_ns; /* when a thread was last new, or a ring too small for longer turns */
    uint64_t drained_ns;   /* CLOCK_REALTIME */
    double busy_cpus;      /* of late, among the sampled threads */
    uint64_t weighed_ns, weighed_since_ns;
} sampling;

static bool load_module(struct problem *problem)
{
    struct module module;
    if (!sampling.module && !sampling.module_problem.text[0] &&
        module_open(&module, "stacks", &sampling.module_problem))
        sampling.module = module.entry;
    if (!sampling.module)
        *problem = sampling.module_problem;
    return sampling.module && (sampling.module->register_mask ||
                               problem_set(problem, "stacks are unwound on x86-64 and arm64 only"));
}

static uint64_t usual_period(const struct sampled *process, const struct ring *ring)
{
    const uint64_t least = process->subject->greeting.begun.period_ns;
    const double age = (double)(clock_ns(CLOCK_MONOTONIC) - sampling.started_ns) / NS_PER_SECOND;
    const double slowdown = smaller(larger(1, age / FULL_RATE_SECONDS), MOST_SLOWDOWN);
    const double period =
        (double)least * larger(slowdown, sampling.busy_cpus / THREADS_AT_FULL_RATE);
    /* A ring must hold the samples of two turns. */
    return (uint64_t)larger(period, ring ? 2.0 * (double)sampling.turn_ns / ring_slots(ring) : 0);
}

static void set_period(const struct sampled *process, struct sampler *sampler)
{
    sampler->usual_period_ns = usual_period(process, &sampler->ring);
    sampler->period_ns = (uint64_t)((double)sampler->usual_period_ns * (1 + drand48() / 4));
    sampler->samples_in_period = sampler->too_deep_in_period = 0;
    ioctl(sampler->ring.event, PERF_EVENT_IOC_PERIOD, &sampler->period_ns);
}

static struct sampler *sampler_of(struct subject *subject, struct thread *thread)
{
    if (!thread->sampler) {
        thread->sampler = give_to(subject, new_array(1, sizeof *thread->sampler));
        *thread->sampler = (struct sampler){.thread = thread, .row = PROFILE_NONE};
    }
    return thread->sampler;
}

static void announce(struct subject *subject, const struct sampler *sampler)
{
    subject_write(subject,
                  sampler->thread->seen + (record_ref)offsetof(struct record_seen, sampled_tid),
                  &sampler->tid, sizeof sampler->tid);
}

static bool open_space(struct sampled *process)
{
    const struct subject *subject = process->subject;
    /* The thread may be loading a library just now, which then nothing else tells of. */
    process->may_miss_mappings = process->profile.space;
    if (!process->profile.space) {
        process->checked_ns = clock_ns(CLOCK_REALTIME);
        process->profile.space =
            sampling.module->space_open(subject->process->pid, subject->greeting.pid);
    }
    if (!process->profile.space && errno != ENOENT && errno != ESRCH)
        problem_set(&process->profile.problem,
                    "the process's mappings cannot be read (%s); run "
                    "perfrt as its user, or as root",
                    error_text(errno));
    process->profile.module = sampling.module;
    return process->profile.space;
}

/* How many more threads may soon want a ring. */
static uint32_t rings_wanted(uint32_t cpus)
{
    const uint32_t open = rings_in_use();
    uint32_t new_threads = 0;
    for (const struct sampled *process = sampling.first; process; process = process->next)
        new_threads +=
            process->subject->thread_count - process->considered + !process->subject->thread_count;
    return new_threads + (2 * cpus > open ? 2 * cpus - open : open + A_CROWD);
}

static void attach(struct sampled *process, struct thread *thread)
{
    struct subject *subject = process->subject;
    struct sampler *sampler = sampler_of(subject, thread);
    struct profile *profile = &process->profile;
    struct record_seen seen;
    /* Markers that watch an earlier ring would miss a new one's samples. */
    if (sampler->tid == thread->tid || !thread->seen ||
        !subject_read(subject, thread->seen, &seen, sizeof seen) || seen.sampled_tid == thread->tid)
        return;
    sampler->tid = thread->tid;
    process->has_changed = true;
    const uint32_t cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    if (!load_module(&profile->problem) ||
        !ring_open(&sampler->ring, thread->task, usual_period(process, NULL),
                   sampling.module->register_mask, rings_wanted(cpus), &profile->problem))
        return;
    sampling.busy_cpus = smaller(sampling.busy_cpus + 1, cpus);
    announce(subject, sampler);
    set_period(process, sampler);
    ioctl(sampler->ring.event, PERF_EVENT_IOC_ENABLE, 0);
    if (!open_space(process)) {
        ring_close(&sampler->ring);
        return;
    }
    if (sampler->row == PROFILE_NONE) {
        sampler->row = profile->thread_count;
        APPEND(profile->threads, profile->thread_count)->block = thread->block;
    }
    process->live = resize_array(process->live, process->live_count + 1, sizeof(struct sampler *));
    process->live[process->live_count++] = sampler;
    sampler->weighed_ns = 0;
    sampler->knows_open = false;
}

static void wake(int unused, void *context)
{
    (void)unused;
    struct sampled *process = context;
    process->is_active = true;
    if (!process->is_asleep)
        return;
    process->is_asleep = false;
    EACH_SAMPLER(sampler, process)
        loop_remove(sampler->ring.owner);
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    sampling.due_ns = sampling.due_ns < now + sampling.turn_ns ? sampling.due_ns : now;
}

/* The kernel tells when a ring is half full, if a look does not find it running sooner. */
static void put_to_sleep(struct sampled *process)
{
    process->is_asleep = true;
    EACH_SAMPLER(sampler, process)
        loop_add(sampler->ring.owner, wake, process);
}

void sampling_tell_functions(int connection, const struct observer_message *question)
{
    const char *problem =
        sampling.first ? "" : "the job is not sampled; see `perfrt run --profile`";
    for (const struct sampled *process = sampling.first; process && !*problem;
         process = process->next)
        problem = process->profile.problem.text;
    recent_answer(connection, question,
                  sampling.first && sampling.drained_ns ? sampling.drained_ns
                                                        : clock_ns(CLOCK_REALTIME),
                  problem);
}

void sampling_begin(struct subject *subject)
{
    const uint64_t period_ns = subject->greeting.begun.period_ns, now = clock_ns(CLOCK_MONOTONIC);
    if (!period_ns)
        return;
    struct sampled *process = subject->sampled = give_to(subject, new_array(1, sizeof *process));
    *process = (struct sampled){sampling.first, &sampling.first, subject, .is_active = true};
    if (sampling.first)
        sampling.first->link = &process->next;
    if (!sampling.first || sampling.due_ns > now + sampling.turn_ns)
        sampling.due_ns = now + LEAST_AGE_NS;
    sampling.first = process;
    if (!sampling.started_ns) {
        sampling.started_ns = sampling.weighed_since_ns = now;
        sampling.turn_ns = LONGEST_TURN_NS;
        srand48((long)now);
    }
    if (5 * period_ns < sampling.turn_ns)
        sampling.turn_ns = 5 * period_ns > LEAST_TURN_NS ? 5 * period_ns : LEAST_TURN_NS;
}

void sampling_end(struct subject *subject, bool has_ended)
{
    struct sampled *process = subject->sampled;
    if (!process)
        return;
    rings_drain(process, clock_ns(CLOCK_REALTIME));
    rings_stop(process);
    process->has_changed = true;
    if (subject->file >= 0 || subject->is_saved)
        rings_write_profile(process, has_ended);
    for (uint32_t t = 0; t < subject->thread_count; t++)
        if (subject->threads[t]->sampler) {
            release(subject->threads[t]->sampler->pending);
            release(subject->threads[t]->sampler->regions);
        }
    if (process->profile.space)
        sampling.module->space_close(process->profile.space);
    release(process->live);
    profile_release(&process->profile);
    *process->link = process->next;
    if (process->next)
        process->next->link = process->link;
    subject->sampled = NULL;
}

void sampling_note_block(struct subject *subject, struct thread *thread, record_ref ref,
                         enum record_block_type type)
{
    struct sampler *sampler = subject->sampled && thread ? sampler_of(subject, thread) : NULL;
    if (sampler && type == RECORD_SAMPLE_LOG)
        sampler->log = ref;
    else if (sampler)
        *APPEND(sampler->regions, sampler->region_count) = ref;
}

void sampling_note_file(struct subject *subject, uint64_t since_ns)
{
    struct sampled *process = subject->sampled;
    if (!process)
        return;
    wake(-1, process);
    if (subject->file < 0 || subject->file_is_stand_in) {
        rings_stop(process);
        problem_set(&process->profile.problem,
                    "the process's record had no file while it ran, so "
                    "its regions could not be seen; make room in the result directory");
        return;
    }
    /* No region was open before, whatever is now. */
    process->has_no_regions = true;
    rings_drain(process, since_ns);
    rings_settle(process);
    process->has_no_regions = false;
    EACH_SAMPLER(sampler, process) {
        announce(subject, sampler);
        sampler->knows_open = false;
    }
    process->unsure_from_ns = since_ns;
    process->unsure_until_ns = clock_ns(CLOCK_REALTIME);
}

void sampling_note_running(struct subject *subject, struct thread *thread)
{
    struct sampled *process = subject->sampled;
    if (!process || process->has_stopped)
        return;
    wake(-1, process);
    if (thread->last.cpu_ns >= (thread->last.state == 'R' ? LEAST_CPU_NS : LEAST_CPU_ASLEEP_NS))
        attach(process, thread);
}

void sampling_leave_thread(struct subject *subject, struct thread *thread)
{
    if (!subject->sampled || !thread->sampler || !thread->sampler->ring.page)
        return;
    rings_drain(subject->sampled, clock_ns(CLOCK_REALTIME));
    rings_detach(subject->sampled, thread->sampler);
}

void sampling_lend_ring(int connection, const struct letter *letter)
{
    struct subject *subject = subject_find(letter->message.key);
    struct thread *thread =
        subject ? subject_thread_at(subject, letter->message.counters.thread) : NULL;
    const struct sampler *sampler = thread ? thread->sampler : NULL;
    if (sampler && sampler->ring.page && sampler->tid == letter->message.counters.tid)
        observer_answer_with(connection, (uint32_t)(sampler->ring.size + (size_t)getpagesize()),
                             sampler->ring.owner);
}

/* A look would find them too, but on a large host only much later. */
static void find_new_threads(struct sampled *process, uint64_t now, uint32_t *left)
{
    struct subject *subject = process->subject;
    if (now < subject->greeted_ns + LEAST_AGE_NS || subject->replaced_ns) {
        process->is_active = true;
        sampling.unsettled_ns = now;
        return;
    }
    subject_find_new_blocks(subject);
    for (uint32_t t = process->considered; t < subject->thread_count && *left; t++) {
        struct thread *thread = subject->threads[t];
        struct sampler *sampler = sampler_of(subject, thread);
        if (!sampler->tid && !thread->has_ended && sampler->glances < MOST_GLANCES) {
            sampler->glances++;
            --*left;
            sampling.unsettled_ns = now;
            thread_look(subject, thread);
        } else if (t == process->considered) {
            process->considered++;
        }
    }
    process->is_active |= process->considered < subject->thread_count;
}

static bool period_is_stale(const struct sampled *process, const struct sampler *sampler)
{
    if (!sampler->samples_in_period || sampler->samples_in_period >= SAMPLES_IN_ONE_PERIOD)
        return sampler->samples_in_period;
    const uint64_t wanted = usual_period(process, &sampler->ring), had = sampler->usual_period_ns;
    return 2 * wanted > 3 * had || 2 * had > 3 * wanted;
}

static void adjust_events(struct sampled *process)
{
    EACH_SAMPLER(sampler, process)
        if ((sampler->too_deep_in_period >= TOO_DEEP_IN_ONE_PERIOD &&
             ring_deepen(&sampler->ring, sampler->thread->task, sampler->period_ns,
                         sampling.module->register_mask)) ||
            period_is_stale(process, sampler))
            set_period(process, sampler);
}

/* In case the observer is killed too. Ever more rarely, and one at a time. */
static void write_if_due(struct sampled *process, uint64_t now)
{
    const uint64_t age_ns = now - process->subject->greeted_ns;
    if (!process->has_changed || process->subject->file < 0 || now < sampling.rested_ns ||
        age_ns < FIRST_WRITE_NS || now < process->write_ns)
        return;
    const uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    rings_write_profile(process, false);
    sampling.rested_ns = now + WRITE_REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before);
    process->write_ns = now + (uint64_t)smaller((double)age_ns / 2, 120.0 * NS_PER_SECOND);
}

static void note_load(uint64_t now)
{
    const uint64_t window_ns = NS_PER_SECOND / 2, elapsed_ns = now - sampling.weighed_since_ns;
    if (elapsed_ns < window_ns)
        return;
    sampling.busy_cpus = (double)sampling.weighed_ns / (double)elapsed_ns;
    sampling.weighed_ns = 0;
    sampling.weighed_since_ns = now;
}

uint64_t sampling_turn(void)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!sampling.first || now < sampling.due_ns)
        return sampling.first ? sampling.due_ns : UINT64_MAX;
    const uint64_t until_ns = clock_ns(CLOCK_REALTIME);
    uint32_t threads_left = MOST_NEW_THREADS_A_TURN;
    inbox_empty();
    note_load(now);
    sampling.drained_ns = until_ns;
    sampling.due_ns = UINT64_MAX;
    for (struct sampled *process = sampling.first; process; process = process->next) {
        if (process->is_asleep)
            continue;
        const bool was_active = process->is_active;
        process->is_active = false;
        rings_drain(process, until_ns);
        sampling.weighed_ns += process->weighed_ns;
        process->weighed_ns = 0;
        if (process->has_stopped)
            rings_stop(process);
        else if (was_active || process->is_active)
            find_new_threads(process, now, &threads_left);
        if (process->is_active)
            adjust_events(process);
        write_if_due(process, now);
        if (was_active || process->is_active)
            process->active_ns = now;
        else if (now > process->active_ns + IDLE_NS)
            put_to_sleep(process);
        EACH_SAMPLER(sampler, process)
            if (sampler->period_ns * ring_slots(&sampler->ring) < 6 * sampling.turn_ns)
                sampling.unsettled_ns = now;
        sampling.due_ns = now + (!threads_left                           ? sampling.turn_ns / 4
                                 : now < sampling.unsettled_ns + IDLE_NS ? sampling.turn_ns
                                                                         : 2 * sampling.turn_ns);
    }
    return sampling.due_ns;
}
