#include "tools/monitor/sources.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/machine/proc.h"
#include "base/records/live.h"
#include "base/system/clock.h"

static const struct excuse process_ended = {
    "it comes from /proc, which no longer showed the process at the last reading",
    "for the kernel's own count, as root: sysctl kernel.perf_event_paranoid=1"};
static const struct excuse threads_ended = {
    "it comes from /proc, which forgets what a thread did after its last reading",
    "for the kernel's own count, as root: sysctl kernel.perf_event_paranoid=1"};

static int is_thread(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int compare_tids(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

int thread_list_read(struct thread_list *list, int32_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    *list = (struct thread_list){0};
    struct dirent **entries;
    const int count = scandir(path, &entries, is_thread, versionsort);
    if (count < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : -ESRCH;
    list->tids = calloc((size_t)count + 1, sizeof *list->tids);
    for (int i = 0; i < count; i++) {
        if (list->tids)
            list->tids[list->count++] = atoi(entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return !list->tids ? -ENOMEM : count ? 0 : -ESRCH;
}

/* Its position, or -1. */
static int32_t thread_list_find(const struct thread_list *list, int32_t tid)
{
    const int32_t *const found =
        list->count ? bsearch(&tid, list->tids, list->count, sizeof tid, compare_tids) : NULL;
    return found ? (int32_t)(found - list->tids) : -1;
}

bool thread_list_within(const struct thread_list *part, const struct thread_list *whole)
{
    for (uint32_t i = 0; i < part->count; i++)
        if (thread_list_find(whole, part->tids[i]) < 0)
            return false;
    return true;
}

/* Ended, but not yet waited for. A main thread that has ended alone is a zombie too. */
static bool is_dead(const struct process_stat *stat)
{
    return (stat->state == 'Z' || stat->state == 'X') && stat->fields[STAT_THREADS] <= 1;
}

bool process_usage_open(struct process_usage *usage, int32_t pid)
{
    struct process_stat stat;
    *usage = (struct process_usage){.pid = pid};
    if (clock_getcpuclockid(pid, &usage->clock) != 0 || proc_read_stat(pid, &stat) < 0 ||
        is_dead(&stat))
        return false;
    usage->start_ticks = stat.fields[STAT_START_TIME];
    return true;
}

/* The process's clock includes threads that have ended, also those never seen. `least_ns` is what
 * it gained strictly between the two passes over the threads, so any excess over theirs is lost. */
static void update_threads(struct process_usage *usage, uint64_t least_ns)
{
    struct thread_list threads;
    struct thread_usage *now = NULL;
    if (thread_list_read(&threads, usage->pid) < 0 ||
        !(now = calloc(threads.count + 1, sizeof *now))) {
        free(threads.tids);
        usage->switch_losses++;
        return;
    }
    double seen_ns = 0;
    uint32_t kept = 0, survivors = 0;
    for (uint32_t i = 0; i < threads.count; i++) {
        struct task_reading reading;
        if (!task_read(usage->pid, threads.tids[i], &reading) || isnan(reading.switches))
            continue;
        const int32_t known = thread_list_find(&usage->threads, threads.tids[i]);
        const bool same = known >= 0 && usage->of_threads[known].switches <= reading.switches;
        const struct thread_usage before =
            same ? usage->of_threads[known] : (struct thread_usage){0};
        survivors += same;
        usage->switches += (uint64_t)(reading.switches - before.switches);
        now[kept] = (struct thread_usage){fmax(reading.cpu_ns, 0), reading.switches};
        seen_ns += fmax(now[kept].cpu_ns - before.cpu_ns, 0);
        threads.tids[kept++] = threads.tids[i];
    }
    threads.count = kept;
    const uint64_t missed_ns = (double)least_ns > seen_ns ? least_ns - (uint64_t)seen_ns : 0;
    usage->seen_ns += (uint64_t)seen_ns;
    usage->missed_ns += missed_ns;
    usage->switch_losses += missed_ns || survivors < usage->threads.count;
    process_usage_close(usage);
    usage->threads = threads;
    usage->of_threads = now;
}

void process_usage_update(struct process_usage *usage)
{
    usage->updates++;
    if (usage->ended)
        return;
    struct process_stat stat;
    const uint64_t cpu_ns = clock_ns(usage->clock);
    const int error = proc_read_stat(usage->pid, &stat);
    if (error || stat.fields[STAT_START_TIME] != usage->start_ticks) {
        usage->ended = !error || error == -ENOENT || error == -ESRCH;
        usage->failures++;
        return;
    }
    usage->ended = is_dead(&stat);
    usage->minor_faults = stat.fields[STAT_MINOR_FAULTS];
    usage->major_faults = stat.fields[STAT_MAJOR_FAULTS];
    if (usage->needs_threads)
        update_threads(usage, cpu_ns > usage->cpu_ns ? cpu_ns - usage->cpu_ns : 0);
    const uint64_t after_ns = clock_ns(usage->clock);
    usage->cpu_ns = after_ns ? after_ns : cpu_ns > usage->cpu_ns ? cpu_ns : usage->cpu_ns;
}

struct tally process_usage_tally(const struct process_usage *usage, enum event_source source)
{
    struct tally tally = {
        .kind = TALLY_WHOLE, .scale = 1, .losses = usage->failures, .loss = process_ended};
    if (source == SOURCE_CPU_CLOCK)
        tally.count = usage->cpu_ns;
    if (source == SOURCE_FAULTS || source == SOURCE_MINOR_FAULTS)
        tally.count += usage->minor_faults;
    if (source == SOURCE_FAULTS || source == SOURCE_MAJOR_FAULTS)
        tally.count += usage->major_faults;
    if (source == SOURCE_SWITCHES) {
        tally.count = usage->switches;
        tally.running_ns = usage->seen_ns;
        tally.enabled_ns = usage->seen_ns + usage->missed_ns;
        tally.losses += usage->switch_losses;
        tally.loss = threads_ended;
    }
    return tally;
}

void process_usage_close(struct process_usage *usage)
{
    free(usage->threads.tids);
    free(usage->of_threads);
}
