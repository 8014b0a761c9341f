/* A model of x86 counters and of the kernel's perf events on them, as in arch/x86/events/core.c and
 * kernel/events/core.c. Each task has a core and a clock of its own, and runs one instruction a
 * cycle and nanosecond. The raw event N counts N for each instruction of requested work. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_GENERAL = 8, MOST_FIXED = 4, MOST_EVENTS = 256 };

struct machine {
    const char *name;
    struct core_kind {
        uint32_t type, general, fixed;
    } kinds[2]; /* the second has type 0 unless the machine is hybrid */
    bool allows_rdpmc;
};

struct core {
    uint64_t now, cpu_ns, instructions, switches, user_reads;
    uint64_t counters[MOST_GENERAL + MOST_FIXED];
    uint32_t kind;
    uint32_t placements, rotations; /* vary which counter, and which group, comes first */
    bool is_crowded, holds_interrupts;
    int memory; /* the same for tasks that share an address space */
};

struct event {
    uint64_t id; /* 0 for a free entry */
    struct core *core;
    struct event *leader;
    struct perf_event_mmap_page *page;
    int kind;    /* of core; -1 for the software event that counts nothing */
    int counter; /* -1 while it has none */
    bool is_enabled, is_active;
    uint64_t code, count, previous, enabled_ns, running_ns;
    int64_t period_left;
    int owner, mapped_in;
    uint64_t mapped_at;
};

extern struct machine machine;
extern struct event events[MOST_EVENTS], *events_end;

#define EACH_EVENT(each)                                                                           \
    for (struct event * (each) = events; (each) < events_end; (each)++)                            \
        if ((each)->id)

/* Returns 0 or a negative errno. The caller gives the event its page. */
int pmu_open(const struct perf_event_attr *attributes, struct core *core, struct event *leader,
             struct event **opened);
void pmu_release(struct event *event);
void pmu_enable(struct event *event, bool enable, bool whole_group);
void pmu_map(struct event *event, int memory, uint64_t address);

/* Fills in what read() gives for a group with both times, and returns the number of words. */
uint32_t pmu_read(struct event *leader, uint64_t *words);

/* False where the instruction faults. */
bool pmu_rdpmc(struct core *core, uint32_t index, uint64_t *value);

void pmu_run(struct core *core, uint64_t instructions, bool is_work);
void pmu_run_in_kernel(struct core *core, uint64_t ns);
uint64_t pmu_work_until_wrap(const struct core *core);

void pmu_switch(struct core *core, bool migrates);
void pmu_reassign(struct core *core);
void pmu_interrupt(struct core *core);
