#include "tools/report/reduce/time_split.h"

#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/report/read/thread_times.h"

/* Shares of a thread's life. */
static const double MOST_WHILE_ASLEEP = 0.02, MOST_WHILE_DROWSY = 0.2;
/* What the threads at work must have, of the CPU time, to stand for the run. */
static const double LEAST_OF_CPU_TIME = 0.75;
/* Beside more unrecorded time than this share of a pause, its cause is not known. */
static const double MOST_UNRECORDED = 0.1;
/* Of the wall time. Starting threads and processes leaves shorter ones. */
static const double LEAST_PAUSE = 0.02;
static const double NOTABLE_SHARE = 0.005, ROUGH_SHARE = 0.25;

static struct value plain(struct value value)
{
    return (struct value){value.number, .partial = value.partial};
}

static uint32_t activity_of(const struct thread *thread, double cpu_time)
{
    /* What it waits for in a region is the program's business. Any helper reads and writes. */
    if (thread->region_kinds & ~(1U << REGION_IO))
        return AT_WORK;
    const double share = (cpu_time + fmax(thread->waited.number, 0)) / thread->time;
    return share < MOST_WHILE_ASLEEP ? ASLEEP : share < MOST_WHILE_DROWSY ? DROWSY : AT_WORK;
}

static void add_life(struct activity *activity, const struct process *process,
                     const struct thread *thread)
{
    const double lived = fmax(thread->known_time.number, 0);
    if (thread->folded || isnan(thread->start) || process_is_short_commands(process)) {
        activity->unplaced += lived;
        return;
    }
    const double start = (double)process->header.start_unix_ns / 1e9 + thread->start;
    struct lifespan *last =
        activity->stretch_count ? &activity->stretches[activity->stretch_count - 1] : NULL;
    if (last && start <= last->end && start + lived >= last->start)
        *last = (struct lifespan){fmin(last->start, start), fmax(last->end, start + lived)};
    else
        *APPEND(activity->stretches, activity->stretch_count) =
            (struct lifespan){start, start + lived};
}

static void add_off_cpu(struct off_cpu *sum, const struct thread *thread, double seconds)
{
    const double divided = thread->waited.number + thread->blocked_time.number;
    if (isnan(divided)) {
        sum->either.number += seconds;
        return;
    }
    sum->waited.number += thread->waited.number;
    sum->blocked.number += thread->blocked_time.number;
    if (thread->waited.partial || thread->blocked_time.partial)
        sum->either.number += fmax(seconds - divided, 0);
}

static void add_pace(struct time_split *split, const struct thread *thread, double cpu_time)
{
    struct activity *activity = &split->activities[activity_of(thread, cpu_time)];
    activity->pace_lived += fmax(thread->time, 0);
    activity->pace_waited += fmax(thread->waited.number, 0);
    activity->pace_blocked += fmax(thread->blocked_time.number, 0);
}

static void add_thread(struct time_split *split, const struct process *process,
                       const struct thread *thread, double cpu_time)
{
    const double off_cpu = thread_off_cpu_time(process, thread);
    total_add_value(&split->user, plain(thread->user_time));
    total_add_value(&split->kernel, plain(thread->kernel_time));
    split->roughly_split +=
        thread->user_time.estimated ? thread->user_time.number + thread->kernel_time.number : 0;
    split->most_in_kernel =
        fmax(split->most_in_kernel, thread->kernel_time.number / thread->threads);
    split->lacks_threads |= isnan(cpu_time);
    struct activity *activity = &split->activities[activity_of(thread, cpu_time)];
    add_life(activity, process, thread);
    if (isnan(off_cpu))
        return;

    activity->threads += thread->threads;
    activity->cpu_time += cpu_time;
    add_off_cpu(&activity->off, thread, off_cpu);
    if (thread->kind == THREAD_MAIN || thread->folded || process_is_short_commands(process))
        add_off_cpu(&activity->of_mains, thread, off_cpu);
}

double time_split_add(struct time_split *split, const struct process *process)
{
    const struct thread *busiest = NULL;
    double most = -1, sum = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double cpu_time = thread_cpu_time(process, thread);
        add_thread(split, process, thread, cpu_time);
        sum += isnan(cpu_time) ? fmax(thread_known_cpu_time(process, thread).number, 0) : cpu_time;
        if (process_is_short_commands(process)) {
            add_pace(split, thread, cpu_time);
        } else if (cpu_time > most) {
            most = cpu_time;
            busiest = thread;
        }
    }
    if (busiest)
        add_pace(split, busiest, most);
    split->kernel.sum.number += thread_endings_time(process);
    split->lacks_threads |= process_lacks_threads(process);
    return sum;
}

/* Where little works, as in a run that reads a slow disk, the drowsy are what took the time. */
static uint32_t least_activity(const struct time_split *split, const struct account *account)
{
    const struct activity *all = split->activities;
    /* What ran unrecorded was at work too. */
    const double at_work = fmax(account->unrecorded.number, 0) + all[AT_WORK].cpu_time;
    return at_work >= LEAST_OF_CPU_TIME * (at_work + all[DROWSY].cpu_time + all[ASLEEP].cpu_time)
               ? AT_WORK
               : DROWSY;
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER(((const struct lifespan *)left)->start, ((const struct lifespan *)right)->start);
}

/* At most for so long did some thread live that is no sleeper. */
static double time_at_work(struct time_split *split)
{
    struct lifespan *all = NULL;
    uint32_t count = 0;
    double seconds = 0, end = 0;
    for (uint32_t i = 0; i < ACTIVITIES; i++) {
        struct activity *activity = &split->activities[i];
        for (uint32_t s = 0; i >= split->least_activity && s < activity->stretch_count; s++)
            *APPEND(all, count) = activity->stretches[s];
        seconds += i >= split->least_activity ? activity->unplaced : 0;
        release(activity->stretches);
        activity->stretches = NULL;
        activity->stretch_count = 0;
    }
    if (count)
        qsort(all, count, sizeof *all, earliest_first);
    for (uint32_t s = 0; s < count; s++) {
        seconds += fmax(0, all[s].end - fmax(end, all[s].start));
        end = fmax(end, all[s].end);
    }
    release(all);
    return seconds;
}

static void add_share(struct time_split *split, const struct off_cpu *off, double share)
{
    const struct value *const from[] = {&off->waited, &off->blocked, &off->either};
    for (uint32_t i = 0; i < COUNT_OF(from); i++)
        value_add(&split->parts[TIME_WAITED + i],
                  (struct value){share * from[i]->number, .partial = from[i]->partial});
}

/* While only sleepers live, as in `sleep 1; ./app`, they are what holds the run up. */
static void add_time_alone(struct time_split *split, const struct account *account)
{
    const double unrecorded = fmax(account->unrecorded.number, 0);
    double pause = account->time.number - time_at_work(split) - unrecorded, most = 0;
    for (const struct activity *a = split->activities;
         a < split->activities + split->least_activity; a++) {
        pause -= a->cpu_time;
        most += a->of_mains.waited.number + a->of_mains.blocked.number + a->of_mains.either.number;
    }
    pause = fmin(pause, most);
    if (!(pause > LEAST_PAUSE * fmax(account->time.number, 0)))
        return;
    split->alone = pause;
    if (unrecorded > MOST_UNRECORDED * pause)
        split->parts[TIME_OFF_CPU].number += pause;
    else
        for (uint32_t i = 0; i < split->least_activity; i++)
            add_share(split, &split->activities[i].of_mains, pause / most);
}

/* Call it while the parts hold only the sleepers' time. */
static void find_pace(struct time_split *split, const struct account *account)
{
    double lived = 0, waited = 0, blocked = 0;
    for (uint32_t i = split->least_activity; i < ACTIVITIES; i++) {
        lived += split->activities[i].pace_lived;
        waited += split->activities[i].pace_waited;
        blocked += split->activities[i].pace_blocked;
    }
    const double wall = account->time.number;
    const double scale = lived > 0 ? fmin(1, (wall - split->alone) / lived) : 0;
    split->waited_share = (split->parts[TIME_WAITED].number + scale * waited) / wall;
    split->blocked_share = (split->parts[TIME_BLOCKED].number + scale * blocked) / wall;
}

void time_split_finish(struct time_split *split, const struct account *account)
{
    struct value *parts = split->parts;
    split->least_activity = least_activity(split, account);
    split->lacks_threads |= account->lacks.processes != NULL;
    parts[TIME_USER] = total_value(&split->user);
    parts[TIME_KERNEL] = total_value(&split->kernel);
    parts[TIME_UNRECORDED] = plain(account->unrecorded);
    parts[TIME_USER].estimated = parts[TIME_KERNEL].estimated =
        split->roughly_split > ROUGH_SHARE * (parts[TIME_USER].number + parts[TIME_KERNEL].number);
    add_time_alone(split, account);
    find_pace(split, account);
    for (uint32_t i = 0; i < ACTIVITIES; i++)
        if (i < split->least_activity)
            split->sleepers += split->activities[i].threads;
        else
            add_share(split, &split->activities[i].off, 1);
    for (uint32_t p = 0; split->user.known && p < TIME_PARTS; p++) {
        parts[p].partial |= split->lacks_threads && p != TIME_UNRECORDED;
        split->whole += fmax(parts[p].number, 0);
    }
    /* Zero would say that no thread waited, where none was asked. */
    if (parts[TIME_OFF_CPU].number > 0 && parts[TIME_WAITED].number == 0 &&
        parts[TIME_BLOCKED].number == 0)
        parts[TIME_WAITED] = parts[TIME_BLOCKED] = VALUE_UNKNOWN;
    split->has_shares = true;
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        split->has_shares &= !(parts[part].partial && time_part_is_notable(split, part));
}

bool time_split_leaves_out(const struct time_split *split, const struct process *process,
                           const struct thread *thread)
{
    return activity_of(thread, thread_cpu_time(process, thread)) < split->least_activity;
}

char *time_split_sleepers_text(const struct time_split *split)
{
    uint64_t threads = 0;
    for (uint32_t i = 0; i < ACTIVITIES; i++)
        threads += split->activities[i].threads;
    if (!split->sleepers || (threads == 1 && split->alone > 0))
        return NULL;
    return new_string("%s %s", quantity_of(split->sleepers, "idle thread", "idle threads").text,
                      split->alone == 0            ? "left out"
                      : threads == split->sleepers ? "counted as one"
                                                   : "counted once, while no other lived");
}

const char *time_part_name(enum time_part part)
{
    static const char *const names[] = {
        [TIME_USER] = "user",
        [TIME_KERNEL] = "kernel",
        [TIME_WAITED] = "waiting for a CPU",
        [TIME_BLOCKED] = "blocked",
        [TIME_OFF_CPU] = "waiting or blocked",
        [TIME_UNRECORDED] = "unrecorded",
    };
    return names[part];
}

bool time_part_is_notable(const struct time_split *split, enum time_part part)
{
    const bool optional = part == TIME_UNRECORDED || part == TIME_OFF_CPU;
    return split->whole > 0 &&
           split->parts[part].number >= (optional ? NOTABLE_SHARE * split->whole : 0);
}

char *time_split_text(const struct time_split *split, bool on_cpu)
{
    char *text = NULL;
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        if (on_cpu == (part < TIME_WAITED) && time_part_is_notable(split, part)) {
            string_append(&text, ", ", "%s %s", time_part_name(part),
                          quantity_text(split->parts[part], QUANTITY_SECONDS).text);
            if (split->has_shares)
                string_append(&text, " ", "(%.0f%%)",
                              100 * split->parts[part].number / split->whole);
        }
    SCOPED_STRING sleepers = time_split_sleepers_text(split);
    if (text && !on_cpu && sleepers)
        string_append(&text, "; ", "%s", sleepers);
    return text ? text : new_string("%s", "");
}
