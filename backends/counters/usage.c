#include "backends/counters/usage.h"

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "base/machine/proc.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

enum { PROC_FILE_SIZE = 16384 };

enum thread_clock { SAMPLES_OF_BOTH_MODES, SAMPLES_OF_USER_MODE, EXACT_TIME };

static bool read_rusage(int who, struct task_figures *figures)
{
    struct rusage usage = {0};
    if (sys(getrusage, who, &usage) < 0)
        return false;
    figures->voluntary_switches = (uint64_t)usage.ru_nvcsw;
    figures->switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    figures->minor_faults = (uint64_t)usage.ru_minflt;
    figures->major_faults = (uint64_t)usage.ru_majflt;
    return true;
}

static void fill_counts(uint64_t slots[USAGE_SLOTS], const struct task_figures *figures)
{
    slots[SLOT_SWITCHES] = figures->switches;
    slots[SLOT_MINOR_FAULTS] = figures->minor_faults;
    slots[SLOT_MAJOR_FAULTS] = figures->major_faults;
}

static bool read_counts(int who, uint64_t slots[USAGE_SLOTS])
{
    struct task_figures figures;
    if (!read_rusage(who, &figures))
        return false;
    fill_counts(slots, &figures);
    return true;
}

bool usage_read_counts(uint64_t slots[USAGE_SLOTS])
{
    return read_counts(RUSAGE_THREAD, slots);
}

/* The clock is named as pthread_getcpuclockid() does it. */
static uint64_t thread_clock_ns(int32_t tid, enum thread_clock which)
{
    const uint32_t of_a_thread = 4;
    return clock_ns((clockid_t)(~(uint32_t)tid << 3 | of_a_thread | which));
}

uint64_t usage_cpu_ns(int32_t tid)
{
    return thread_clock_ns(tid, EXACT_TIME);
}

/* Not getrusage(), which knows only the caller, and hides whether there has been any tick. */
bool usage_read_cpu(int32_t tid, struct task_figures *figures)
{
    const uint64_t both = thread_clock_ns(tid, SAMPLES_OF_BOTH_MODES);
    figures->user_samples = both ? thread_clock_ns(tid, SAMPLES_OF_USER_MODE) : 0;
    figures->kernel_samples = both > figures->user_samples ? both - figures->user_samples : 0;
    figures->cpu_ns = usage_cpu_ns(tid);
    return figures->cpu_ns || (!tid && clock_is_allowed());
}

bool usage_read_others(uint64_t slots[USAGE_SLOTS])
{
    uint64_t own[USAGE_SLOTS] = {0};
    if (!clock_is_allowed() || !read_counts(RUSAGE_SELF, slots) || !read_counts(RUSAGE_THREAD, own))
        return false;
    slots[SLOT_CPU_TIME] = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    own[SLOT_CPU_TIME] = usage_cpu_ns(0);
    for (uint32_t slot = 0; slot < USAGE_SLOTS; slot++)
        slots[slot] -= own[slot];
    return true;
}

static bool read_task_file(int32_t tid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    return file_read_text(path, text, size) > 0;
}

bool usage_read_waiting(int32_t tid, uint64_t *ns)
{
    char text[96];
    struct span rest = span_of(read_task_file(tid, "schedstat", text, sizeof text) ? text : NULL);
    uint64_t ran = 0, waited = 0, turns = 0;
    /* A kernel that keeps no such figures writes zeros. */
    if (!span_next_number(&rest, ' ', 10, &ran) || !span_next_number(&rest, ' ', 10, &waited) ||
        !span_next_number(&rest, ' ', 10, &turns) || !turns)
        return false;
    *ns = waited;
    return true;
}

static bool read_task_stat(int32_t tid, struct process_stat *stat)
{
    char text[512];
    return read_task_file(tid, "stat", text, sizeof text) && proc_parse_stat(text, stat);
}

bool usage_read_age(int32_t tid, uint64_t *ns)
{
    struct process_stat stat;
    const uint64_t per_second = getauxval(AT_CLKTCK);
    if (!per_second || !read_task_stat(tid, &stat) || !stat.fields[STAT_START_TIME])
        return false;
    const uint64_t latest = (stat.fields[STAT_START_TIME] + 1) * (1000000000 / per_second);
    const uint64_t now = clock_ns(CLOCK_BOOTTIME);
    *ns = now > latest ? now - latest : 0;
    return true;
}

bool usage_read_switches(int32_t tid, struct task_figures *figures)
{
    if (!tid)
        return read_rusage(RUSAGE_THREAD, figures);
    char *const text = memory_take(PROC_FILE_SIZE);
    struct process_stat stat;
    uint64_t voluntary = 0, forced = 0;
    const bool found = text && read_task_file(tid, "status", text, PROC_FILE_SIZE) &&
                       text_number_after(text, "\nvoluntary_ctxt_switches:", &voluntary) &&
                       text_number_after(text, "\nnonvoluntary_ctxt_switches:", &forced) &&
                       read_task_stat(tid, &stat);
    memory_give(text, PROC_FILE_SIZE);
    if (!found)
        return false;
    figures->voluntary_switches = voluntary;
    figures->switches = voluntary + forced;
    figures->minor_faults = stat.fields[STAT_MINOR_FAULTS];
    figures->major_faults = stat.fields[STAT_MAJOR_FAULTS];
    return true;
}

void usage_add_difference(const struct plan *plan, uint64_t *columns,
                          const struct task_figures *from, const struct task_figures *to)
{
    uint64_t before[USAGE_SLOTS] = {from->cpu_ns}, after[USAGE_SLOTS] = {to->cpu_ns};
    fill_counts(before, from);
    fill_counts(after, to);
    plan_add_usage(plan, columns, before, after);
}

void usage_count_columns(const struct plan *plan, struct record_columns *columns)
{
    for (uint32_t source = SOURCE_SWITCHES; source < SOURCE_PERF; source++)
        columns_add(columns, plan->usage_columns[source]);
}
