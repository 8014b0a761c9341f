#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/machine/proc.h"
#include "base/system/file.h"
#include "tools/observer/watched.h"

/* On a full node the observer takes its time from one rank, for which all others then wait. */
enum {
    SLICE_NS = 300000,
    REST_FACTOR = 200,
    LEAST_INTERVAL_NS = 20 * NS_PER_MS,
    MOST_INTERVAL_NS = 250 * NS_PER_MS,
    REFRESH_SECONDS = 10,            /* of a process that has not run: it may be swapped out */
    FAILED_EXEC_NS = 50 * NS_PER_MS, /* by then a process has said that its exec has failed */
    STATUS_SIZE = 1 << 16,
};

enum look { LOOK_FINISHED, LOOK_UNFINISHED, LOOK_FOUND_IT_GONE };

static uint64_t next_turn_ns;

static uint64_t ns_of_ticks(uint64_t ticks)
{
    return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

void look_take_stat(struct watched *process, const struct process_stat *stat, uint64_t cpu_ns)
{
    const uint64_t *fields = stat->fields;
    /* The process's clock is exact, and ticks only divide it. */
    const uint64_t ticks = fields[STAT_USER_TICKS] + fields[STAT_KERNEL_TICKS];
    const uint64_t own_ns = cpu_ns > ns_of_ticks(ticks) ? cpu_ns : ns_of_ticks(ticks);
    const uint64_t kernel_ns = ticks ? own_ns / ticks * fields[STAT_KERNEL_TICKS] : 0;
    const struct cpu_account account = {
        own_ns - kernel_ns + ns_of_ticks(fields[STAT_CHILDREN_USER_TICKS]),
        kernel_ns + ns_of_ticks(fields[STAT_CHILDREN_KERNEL_TICKS])};
    if (account.user_ns + account.kernel_ns > process->account.user_ns + process->account.kernel_ns)
        process->account = account;
    process->account_lacks_ns =
        (cpu_ns ? 0 : ns_of_ticks(2)) + (fields[STAT_CHILDREN_MINOR_FAULTS] ? ns_of_ticks(2) : 0);
    process->start_time = fields[STAT_START_TIME];
    memcpy(process->name, stat->name, sizeof process->name);
    if ((int32_t)fields[STAT_PARENT] != process->parent)
        family_place(process, (int32_t)fields[STAT_PARENT]);
}

static void look_at_memory(struct watched *process)
{
    static char status[STATUS_SIZE];
    uint64_t resident = 0, swapped = 0, peak = 0;
    if (proc_read(process->pid, "status", status, sizeof status) <= 0)
        return;
    text_number_after(status, "\nVmRSS:", &resident);
    text_number_after(status, "\nVmSwap:", &swapped);
    if (process->subject && text_number_after(status, "\nVmHWM:", &peak) &&
        peak << 10 > process->subject->peak_bytes)
        process->subject->peak_bytes = peak << 10;
    host_change_memory((int64_t)((resident << 10) - process->resident_bytes),
                       (int64_t)((swapped << 10) - process->swapped_bytes));
    process->resident_bytes = resident << 10;
    process->swapped_bytes = swapped << 10;
}

void look_for_children(const struct watched *process, int32_t task)
{
    static char list[STATUS_SIZE];
    char file[48];
    snprintf(file, sizeof file, "task/%d/children", task);
    struct span rest = span_of(proc_read(process->pid, file, list, sizeof list) > 0 ? list : NULL);
    for (uint64_t child = 0; span_next_number(&rest, ' ', 10, &child);)
        family_add_child(process, (int32_t)child);
}

static void look_for_children_of_named(const char *task, void *process)
{
    uint64_t id = 0;
    if (span_to_number(span_of(task), 10, &id))
        look_for_children(process, (int32_t)id);
}

/* As clock_getcpuclockid() names it. */
uint64_t look_at_cpu_clock(int32_t pid)
{
    return clock_ns((clockid_t)(~(uint32_t)pid << 3 | 2));
}

static enum look look(struct watched *process, uint64_t deadline_ns)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC), cpu_ns = look_at_cpu_clock(process->pid);
    if (process->subject && process->subject->replaced_ns) {
        if (now < process->subject->replaced_ns + FAILED_EXEC_NS)
            return cpu_ns ? LOOK_FINISHED : LOOK_FOUND_IT_GONE;
        subject_end(process->subject, NULL);
    }
    const bool is_resumed = process->subject && process->subject->next_thread;
    const bool has_run = cpu_ns != process->cpu_ns || !process->start_time;
    if (!is_resumed &&
        (has_run || now > process->refreshed_ns + (uint64_t)REFRESH_SECONDS * NS_PER_SECOND)) {
        struct process_stat stat;
        if (proc_read_stat(process->pid, &stat) < 0 ||
            (stat.state == 'Z' && stat.fields[STAT_THREADS] <= 1) ||
            (process->start_time && process->start_time != stat.fields[STAT_START_TIME]))
            return LOOK_FOUND_IT_GONE;
        /* Threads that have not run have nothing new to tell. */
        if (process->subject && !has_run && process->refreshed_ns)
            process->subject->next_thread = process->subject->thread_count;
        process->cpu_ns = cpu_ns;
        process->refreshed_ns = now;
        look_take_stat(process, &stat, cpu_ns);
        look_at_memory(process);
        barriers_look(process);
        if (process->may_have_limit)
            host_find_limit(process->pid);
        process->may_have_limit = false;
        host_look();
        char tasks[32];
        snprintf(tasks, sizeof tasks, "/proc/%d/task", process->pid);
        if (!process->subject)
            directory_each(tasks, look_for_children_of_named, process);
    }
    process->looked_ns = now;
    if (process->subject && (is_resumed || process->refreshed_ns == now))
        return subject_look(process->subject, deadline_ns) ? LOOK_FINISHED : LOOK_UNFINISHED;
    return LOOK_FINISHED;
}

bool look_at(struct watched *process)
{
    process->refreshed_ns = 0;
    return look(process, UINT64_MAX) != LOOK_FOUND_IT_GONE;
}

void look_soon(struct watched *process)
{
    process->due_ns = next_turn_ns = 0;
}

static uint64_t clamped(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Without a pidfd, a look is what tells of a death. The last one bounds the error. */
static void note_gone(int32_t pid)
{
    inbox_empty();
    struct watched *process = family_find(pid);
    const uint64_t now = loop_timely_ns();
    if (!process)
        return;
    const uint64_t tolerance = (now - process->found_ns) / 50 + LEAST_INTERVAL_NS;
    family_note_death(process,
                      process->pidfd >= 0 || now - process->looked_ns <= tolerance ? now : 0);
}

/* Returns when the next process is due. */
static uint64_t take_turns(uint64_t now)
{
    uint64_t due_ns = now + MOST_INTERVAL_NS;
    for (const struct watched *first = NULL; family_turn && family_turn != first;) {
        struct watched *process = family_turn;
        if (process->due_ns <= now + LEAST_INTERVAL_NS / 2) {
            const enum look result = look(process, now + SLICE_NS);
            if (result == LOOK_FOUND_IT_GONE)
                note_gone(process->pid);
            if (result != LOOK_FINISHED)
                return now;
            const uint64_t looks_a_life = process->pidfd >= 0 ? 8 : 64;
            process->due_ns = now + clamped((now - process->found_ns) / looks_a_life,
                                            LEAST_INTERVAL_NS, MOST_INTERVAL_NS);
        }
        first = first ? first : process;
        due_ns = process->due_ns < due_ns ? process->due_ns : due_ns;
        family_turn = process->next;
        if (clock_ns(CLOCK_MONOTONIC) > now + SLICE_NS)
            return now;
    }
    return due_ns;
}

uint64_t look_around(void)
{
    static uint64_t started_ns, rested_ns, write_ns;
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!started_ns)
        write_ns = (started_ns = now) + NS_PER_SECOND;
    /* In case the observer is killed too. Ever more rarely, to spare a file server. */
    if (now >= write_ns) {
        short_commands_write();
        host_write(false);
        write_ns = now + clamped((now - started_ns) / 4, NS_PER_SECOND, 60ULL * NS_PER_SECOND);
    }
    if (family_turn && family_turn->previous->due_ns < next_turn_ns)
        next_turn_ns = family_turn->previous->due_ns; /* the newest */
    if (now >= next_turn_ns && now >= rested_ns) {
        const uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        next_turn_ns = take_turns(now);
        const uint64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
        /* A run's first second may cost more, or a short one would be killed unseen. */
        rested_ns =
            now + spent * (now < started_ns + NS_PER_SECOND ? REST_FACTOR / 8 : REST_FACTOR);
    }
    return next_turn_ns > rested_ns ? next_turn_ns : rested_ns;
}
