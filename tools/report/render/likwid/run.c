/* Sums a run's counts by hardware thread. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/report/read/coverage.h"
#include "tools/report/render/likwid/tables.h"

static bool is_wanted(const struct cpu_list *wanted, const struct thread *thread)
{
    struct cpuset cpus = {0};
    thread_add_cpus(thread, &cpus);
    for (uint32_t i = 0; i < wanted->count; i++)
        if (cpuset_has(&cpus, wanted->cpus[i]))
            return true;
    return !wanted->count || !thread->cpu_count;
}

static uint32_t add_column(struct likwid_run *run, const char *name, int32_t host,
                           const struct cpuset *cpus)
{
    const struct key *key = keyset_add(&run->columns, 0, name);
    if (key->id == run->sockets.column_count)
        likwid_sockets_add_column(&run->sockets, host, cpus);
    return key->id;
}

/* Where an unpinned thread ran is not known, so its column names all that it could have used. */
int32_t likwid_column_of(struct likwid_run *run, const struct process *process,
                         const struct thread *thread)
{
    if (process_is_short_commands(process) &&
        (thread->cpu_count != 1 || run->layout->interval > 0)) {
        keyset_add_text(&run->notes, "short commands are left out; `perfrt run` shows their sums");
        return -1;
    }
    if (!is_wanted(&run->layout->cpus, thread)) {
        keyset_add_text(&run->notes,
                        "threads outside the CPU list are left out; -C pins them to it");
        return -1;
    }
    SCOPED_STRING cpus = thread->cpu_count ? thread_cpus_text(thread) : new_string("?");
    for (char *comma = cpus; (comma = strchr(comma, ','));)
        *comma = '+';
    SCOPED_STRING name = run->layout->by_rank
                             ? new_string("%s:%d:%s", process->host ? process->host : "?",
                                          process->header.rank, cpus)
                             : new_string("HWThread %s", cpus);
    struct cpuset set = {0};
    thread_add_cpus(thread, &set);
    const int32_t host =
        run->layout->by_rank ? socket_host_of(&run->sockets.results, process) : EVERY;
    return (int32_t)add_column(run, name, host, &set);
}

struct likwid_sum *likwid_row_add(struct likwid_run *run, struct likwid_row *row, uint32_t column,
                                  const struct process *process, const struct value counts[])
{
    SCOPED uint32_t *events = process_event_ids(process, &run->events);
    for (uint32_t e = 0; e < process->event_count; e++)
        if (counts[e].estimated)
            keyset_add_text(&run->notes, "%s is an estimate, as %s", process->events[e].name,
                            value_is_multiplexed(counts[e])
                                ? "it took turns with other events; count fewer at once"
                                : "a thread was killed");
    totals_add(&ELEMENT(row->sums, row->count, column)->counts, events, counts,
               process->event_count);
    return &row->sums[column];
}

/* LIKWID knows a region by its name alone, so its paths are summed. */
static void add_regions(struct likwid_run *run, const struct process *process,
                        const struct thread *thread, uint32_t column)
{
    SCOPED double *times = new_array(run->region_count + thread->region_count, sizeof *times);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (region->kind != REGION_MARKER)
            continue;
        if (region->open)
            keyset_add_text(&run->notes, "region %s was never stopped; that call is left out",
                            region->name);
        if (!region->calls)
            continue;
        const uint32_t id = keyset_add(&run->region_names, 0, region->name)->id;
        struct likwid_row *row = ELEMENT(run->regions, run->region_count, id);
        if (likwid_sum_at(row, column) && region_is_recursive(thread, region)) {
            row->sums[column].calls += region->calls;
            continue;
        }
        struct likwid_sum *sum = likwid_row_add(run, row, column, process, region->counts);
        sum->calls += region->calls;
        times[id] += region->time;
        /* Threads of one CPU take turns; those of several are taken to run side by side. */
        sum->time = thread->cpu_count == 1 ? sum->time + region->time : fmax(sum->time, times[id]);
    }
}

static void add_groups(struct likwid_run *run, const struct process *process)
{
    for (uint32_t g = 0; g < process->groups.count; g++) {
        struct process with_one = *process;
        with_one.groups = (struct text_list){process->groups.items + g, 1};
        const uint32_t id = keyset_add(&run->group_names, 0, process->groups.items[g])->id;
        metrics_add(ELEMENT(run->groups, run->group_count, id), &with_one);
    }
}

static void add_lifetime(struct likwid_run *run, const struct process *process)
{
    run->processes++;
    time_span_add(&run->span, process);
    if (process->nominal_ticks)
        run->gigahertz = process->header.ticks_per_second / 1e9;
}

static void add_process(void *context, struct process *process)
{
    struct likwid_run *run = context;
    add_lifetime(run, process);
    add_groups(run, process);
    if (process_loss(process))
        keyset_add_text(&run->notes, "sums are lower bounds: %s", process_loss(process));
    if (!process_complete(process))
        keyset_add_text(&run->notes, "%s did not exit, so some totals may be missing",
                        process_program(process));
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        if (!event->available)
            keyset_add_text(&run->notes, "%s is not available: %s%s%s", event->name,
                            event->reason ? event->reason : "no reason is recorded",
                            event->remedy ? "; " : "", event->remedy ? event->remedy : "");
    }
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const int32_t column = likwid_column_of(run, process, thread);
        if (column < 0)
            continue;
        if (thread->problem)
            keyset_add_text(&run->notes, "a thread lacks counts: %s", thread->problem);
        likwid_row_add(run, &run->whole, (uint32_t)column, process, thread->counts);
        if (run->layout->markers)
            add_regions(run, process, thread, (uint32_t)column);
    }
}

void likwid_run_read(struct likwid_run *run, const struct report *report)
{
    run->gigahertz = NAN;
    socket_results_read(&run->sockets.results, report);
    if (run->sockets.results.event_count)
        socket_list_read(&run->sockets.here);
    for (uint32_t i = 0; i < run->layout->cpus.count; i++) {
        SCOPED_STRING name = new_string("HWThread %u", run->layout->cpus.cpus[i]);
        struct cpuset cpu = {0};
        cpuset_add(&cpu, run->layout->cpus.cpus[i]);
        add_column(run, name, EVERY, &cpu);
    }
    catalog_read(report->catalog, report->run, add_process, run);
    run->lacks_ranks = coverage_missing_ranks(report->catalog, report->run).count;
    if (run->lacks_ranks)
        keyset_add_text(&run->notes, "there are no statistics, as some ranks left no record");
    for (uint32_t c = 0; c < run->whole.count; c++)
        run->whole.sums[c].time = run->span.unfinished ? NAN : run->span.seconds;
    for (uint32_t g = 0; g < run->group_count; g++)
        metrics_bind_to_names(&run->groups[g], &run->events);
}

void likwid_run_outline(struct likwid_run *run)
{
    const struct likwid_given *given = run->given;
    run->gigahertz = NAN;
    if (given->pid)
        keyset_add_text(&run->columns, "PID %d", given->pid);
    for (uint32_t i = 0; !given->pid && i < run->layout->cpus.count; i++)
        keyset_add_text(&run->columns, "HWThread %u", run->layout->cpus.cpus[i]);
    for (uint32_t g = 0; g < given->selection->group_count; g++) {
        const struct selected_group *group = &given->selection->groups[g];
        SCOPED_STRING both =
            new_string("%s%c%.*s", group->name, '\0', (int)group->text.length, group->text.at);
        const char *items[] = {both};
        add_groups(run, &(struct process){.groups = {items, 1}});
    }
}

const struct likwid_sum *likwid_sum_at(const struct likwid_row *row, uint32_t column)
{
    return column < row->count && row->sums[column].counts.parts ? &row->sums[column] : NULL;
}

double likwid_count(const struct metric_set *group, uint32_t counter, const struct likwid_sum *sum)
{
    const int32_t event = group->groups[0]->events[counter];
    return sum ? round(value_whole(totals_get(&sum->counts, (uint32_t)event))) : NAN;
}

double likwid_metric(const struct metric_set *group, uint32_t metric, const struct likwid_sum *sum)
{
    return sum ? metric_of_totals(group, &group->items[metric], &sum->counts, sum->time).number
               : NAN;
}

char *likwid_metric_name(const struct group *group, const struct group_metric *definition)
{
    uint32_t number = 1;
    for (const struct group_metric *other = group->metrics; other < definition; other++)
        number += spans_match(other->name, definition->name) &&
                  spans_match(other->unit, definition->unit);
    SCOPED_STRING name =
        new_string(number > 1 ? "%.*s (%u)" : "%.*s", SPAN_ARGS(definition->name), number);
    return new_string(definition->unit.length ? "%s [%.*s]" : "%s%.*s", name,
                      SPAN_ARGS(definition->unit));
}

void likwid_run_explain(const struct likwid_run *run)
{
    for (uint32_t i = 0; i < run->notes.count; i++)
        complain("%s", run->notes.keys[i]->text);
}
