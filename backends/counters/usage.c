#include "backends/counters/usage.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

enum { PROC_FILE_SIZE = 16384 };

static bool read_rusage(int who, uint64_t slots[USAGE_SLOTS])
{
    struct rusage usage = {0};
    if (sys(getrusage, who, &usage) < 0)
        return false;
    slots[SLOT_SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    slots[SLOT_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
    slots[SLOT_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
    return true;
}

bool usage_read_counts(uint64_t slots[USAGE_SLOTS])
{
    return read_rusage(RUSAGE_THREAD, slots);
}

/* The clock is named as pthread_getcpuclockid() does it. */
uint64_t usage_cpu_ns(int32_t tid)
{
    return clock_ns((clockid_t)(~(uint32_t)tid << 3 | 6));
}

bool usage_read_others(uint64_t slots[USAGE_SLOTS])
{
    uint64_t own[USAGE_SLOTS] = {0};
    if (!clock_is_allowed() || !read_rusage(RUSAGE_SELF, slots) || !read_rusage(RUSAGE_THREAD, own))
        return false;
    slots[SLOT_CPU_TIME] = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    own[SLOT_CPU_TIME] = usage_cpu_ns(0);
    for (uint32_t slot = 0; slot < USAGE_SLOTS; slot++)
        slots[slot] -= own[slot];
    return true;
}

bool usage_read_waiting(int32_t tid, uint64_t *ns)
{
    char path[64], text[96];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", tid);
    struct span rest = span_of(file_read_text(path, text, sizeof text) > 0 ? text : NULL), field;
    uint64_t ran = 0;
    /* A kernel that keeps no such figures writes zeros. */
    return span_next(&rest, ' ', &field) && span_to_number(field, 10, &ran) && ran &&
           span_next(&rest, ' ', &field) && span_to_number(field, 10, ns);
}

static bool read_task_file(int32_t tid, const char *name, char *text)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    return file_read_text(path, text, PROC_FILE_SIZE) > 0;
}

static bool read_switches(int32_t tid, char *text, uint64_t slots[USAGE_SLOTS])
{
    uint64_t voluntary = 0, forced = 0;
    const bool found = read_task_file(tid, "status", text) &&
                       text_number_after(text, "\nvoluntary_ctxt_switches:", &voluntary) &&
                       text_number_after(text, "\nnonvoluntary_ctxt_switches:", &forced);
    slots[SLOT_SWITCHES] = voluntary + forced;
    return found;
}

/* Fields 10 and 12 of proc_pid_stat(5). Field 2 is the thread's name, which may hold anything. */
static bool read_faults(int32_t tid, char *text, uint64_t slots[USAGE_SLOTS])
{
    if (!read_task_file(tid, "stat", text))
        return false;
    struct span rest = span_of(strrchr(text, ')')), field;
    for (uint32_t number = 2; span_next(&rest, ' ', &field); number++) {
        if (number == 10 && !span_to_number(field, 10, &slots[SLOT_MINOR_FAULTS]))
            return false;
        if (number == 12)
            return span_to_number(field, 10, &slots[SLOT_MAJOR_FAULTS]);
    }
    return false;
}

static bool read_counts_of_other(const struct plan *plan, int32_t tid, uint64_t slots[USAGE_SLOTS])
{
    char *text = memory_take(PROC_FILE_SIZE);
    const bool read = text &&
                      (plan->usage_columns[SOURCE_SWITCHES] == RECORD_NO_COLUMN ||
                       read_switches(tid, text, slots)) &&
                      (!plan->counts_faults || read_faults(tid, text, slots));
    memory_give(text, PROC_FILE_SIZE);
    return read;
}

void usage_count_columns(const struct plan *plan, struct record_columns *columns)
{
    for (uint32_t source = SOURCE_SWITCHES; source < SOURCE_PERF; source++)
        columns_add(columns, plan->usage_columns[source]);
}

void usage_read_time(const struct plan *plan, int32_t tid, uint64_t slots[USAGE_SLOTS],
                     struct record_columns *missing)
{
    const int32_t column = plan->usage_columns[SOURCE_CPU_CLOCK];
    if (column != RECORD_NO_COLUMN && !(slots[SLOT_CPU_TIME] = usage_cpu_ns(tid)) &&
        (tid || !clock_is_allowed()))
        columns_add(missing, column);
}

bool usage_read_events(const struct plan *plan, int32_t tid, uint64_t slots[USAGE_SLOTS],
                       struct record_columns *missing)
{
    if (!plan->counts_faults && plan->usage_columns[SOURCE_SWITCHES] == RECORD_NO_COLUMN)
        return false;
    const bool read = tid ? read_counts_of_other(plan, tid, slots) : usage_read_counts(slots);
    if (!read)
        usage_count_columns(plan, missing);
    return read;
}

void usage_add_whole_life(const struct plan *plan, int32_t tid, uint64_t *columns,
                          struct record_columns *missing)
{
    if (!plan->slots)
        return;
    const size_t size = 2 * (size_t)plan->slots * sizeof(uint64_t);
    uint64_t *const birth = __builtin_alloca(size), *const now = birth + plan->slots;
    memset(birth, 0, size);
    usage_read_time(plan, tid, now, missing);
    usage_read_events(plan, tid, now, missing);
    plan_add_difference(plan, columns, birth, now);
    for (uint32_t column = plan->set_count ? plan->sets[0].column : plan->columns;
         column < plan->columns; column++)
        columns_add(missing, (int32_t)column);
}
