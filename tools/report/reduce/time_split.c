#include "tools/report/reduce/time_split.h"

#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/report/read/thread_times.h"

/* Shares of a thread's life. */
static const double MOST_WHILE_ASLEEP = 0.02, MOST_WHILE_DROWSY = 0.2;
/* What the threads at work must have, of the CPU time and of the wall time, to stand for the run.
 */
static const double LEAST_OF_CPU_TIME = 0.75, LEAST_OF_WALL_TIME = 0.5;
static const double NOTABLE_SHARE = 0.005, ROUGH_SHARE = 0.25;

static struct value plain(struct value value)
{
    return (struct value){value.number, .partial = value.partial};
}

static uint32_t activity_of(const struct thread *thread, double cpu_time)
{
    const double share = (cpu_time + fmax(thread->waited.number, 0)) / thread->time;
    return share < MOST_WHILE_ASLEEP ? ASLEEP : share < MOST_WHILE_DROWSY ? DROWSY : AT_WORK;
}

static void add_thread(struct time_split *split, const struct process *process,
                       const struct thread *thread)
{
    const double cpu_time = thread_cpu_time(process, thread);
    const double off_cpu = thread_off_cpu_time(process, thread);
    total_add_value(&split->user, plain(thread->user_time));
    total_add_value(&split->kernel, plain(thread->kernel_time));
    split->roughly_split +=
        thread->user_time.estimated ? thread->user_time.number + thread->kernel_time.number : 0;
    split->most_in_kernel =
        fmax(split->most_in_kernel, thread->kernel_time.number / thread->threads);
    split->lacks_threads |= isnan(cpu_time);
    if (isnan(off_cpu))
        return;

    struct activity *activity = &split->activities[activity_of(thread, cpu_time)];
    activity->threads += thread->threads;
    activity->cpu_time += cpu_time;
    activity->lived += thread->time;
    if (isnan(thread->waited.number + thread->blocked_time.number)) {
        activity->off_cpu.number += off_cpu;
    } else {
        value_add(&activity->waited, plain(thread->waited));
        value_add(&activity->blocked, plain(thread->blocked_time));
    }
}

void time_split_add(struct time_split *split, const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(split, process, &process->threads[t]);
    split->kernel.sum.number += thread_endings_time(process);
    split->lacks_threads |= process_lacks_threads(process);
}

/* Where little works, as in a run that reads a slow disk, the sleepers are what took the time. */
static uint32_t least_activity(const struct time_split *split, const struct account *account)
{
    /* What ran unrecorded was at work too. */
    double cpu_time = fmax(account->unrecorded.number, 0), all_cpu_time = cpu_time,
           lived = cpu_time;
    for (uint32_t i = 0; i < ACTIVITIES; i++)
        all_cpu_time += split->activities[i].cpu_time;
    uint32_t least = AT_WORK;
    for (; least > ASLEEP; least--) {
        cpu_time += split->activities[least].cpu_time;
        lived += split->activities[least].lived;
        if (cpu_time >= LEAST_OF_CPU_TIME * all_cpu_time &&
            lived >= LEAST_OF_WALL_TIME * account->time.number)
            break;
    }
    return least;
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
    for (uint32_t i = 0; i < ACTIVITIES; i++) {
        const struct activity *activity = &split->activities[i];
        if (i < split->least_activity) {
            split->sleepers += activity->threads;
            continue;
        }
        value_add(&parts[TIME_WAITED], activity->waited);
        value_add(&parts[TIME_BLOCKED], activity->blocked);
        value_add(&parts[TIME_OFF_CPU], activity->off_cpu);
    }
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
    if (text && !on_cpu && split->sleepers)
        string_append(&text, "; ", "%s left out",
                      quantity_of(split->sleepers, "idle thread", "idle threads").text);
    return text ? text : new_string("%s", "");
}
