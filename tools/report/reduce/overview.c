#include "tools/report/reduce/overview.h"

#include <string.h>

#include "base/settings/settings.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"

enum { KEPT_PROCESSES = 8 };

static uint32_t *number_events(struct overview *overview, struct process *process)
{
    uint32_t *numbers = give_to(process, process_event_ids(process, &overview->event_names));
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        struct overview_event *known = ELEMENT(overview->events, overview->event_count, numbers[e]);
        known->name = overview->event_names.keys[numbers[e]]->text;
        if (event->available && !known->available) {
            const char *unit = event->unit ? event->unit : "";
            const bool time = event->cpu_time || strcmp(unit, "ns") == 0;
            known->available = true;
            known->kind = time ? QUANTITY_NANOSECONDS : QUANTITY_COUNT;
            known->unit = new_string("%s", time ? "" : unit);
        }
    }
    return numbers;
}

static void add_to_sums(struct process_sums *sums, const struct kept_process *kept)
{
    const struct process *process = kept->process;
    sums->processes++;
    total_add(&sums->time, process->time);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        sums->threads += thread->threads;
        /* A folded thread's time is a sum, and its process bounds the span that it covers. */
        total_add(&sums->thread_time, thread->folded ? process->time : thread->time);
        totals_add(&sums->counts, kept->events, thread->counts, process->event_count);
    }
    if (process_lacks_threads(process))
        totals_add(&sums->counts, NULL, NULL, 0);
}

/* Seconds of CPU time, or of wall time where that was not counted. What was killed or still runs
 * is the likeliest to be of interest. */
static double load_of(const struct process *process)
{
    struct total load = {0};
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const double seconds = thread_cpu_time(process, &process->threads[t]);
        total_add(&load, isnan(seconds) ? process->threads[t].time : seconds);
    }
    return process_complete(process) ? load.sum.number : INFINITY;
}

static void keep(struct overview *overview, struct kept_process newcomer)
{
    newcomer.process->kept = true;
    if (overview->keep_all || overview->kept_count < KEPT_PROCESSES) {
        *APPEND(overview->kept, overview->kept_count) = newcomer;
        return;
    }
    struct kept_process *idlest = overview->kept, *last = &overview->kept[KEPT_PROCESSES - 1];
    for (struct kept_process *kept = idlest; kept <= last; kept++)
        if (kept->load <= idlest->load)
            idlest = kept;
    newcomer.process->kept = newcomer.load > idlest->load;
    if (!newcomer.process->kept)
        return;
    release(idlest->process);
    memmove(idlest, idlest + 1, (size_t)(last - idlest) * sizeof *idlest);
    *last = newcomer;
}

static void add_identity(struct overview *overview, const struct process *process)
{
    if (!overview->command || process->header.start_unix_ns < overview->first_start) {
        release(overview->command);
        overview->command = display_shell_words(process->command.items, process->command.count);
        overview->first_start = process->header.start_unix_ns;
    }
    keyset_add(&overview->hosts, 0, process->host ? process->host : "an unknown host");
    for (uint32_t i = 0; i < process->settings.count; i++)
        keyset_add(&overview->settings, 0, process->settings.items[i]);
}

static void add_regions(struct overview *overview, struct process *process, const uint32_t events[])
{
    for (uint32_t t = 0; t < process->thread_count; t++) {
        if (overview->flat)
            OWNED_BY(process->scratch)
                flatten_regions(&process->threads[t], process->event_count);
        call_tree_add(&overview->regions, &process->threads[t], events, process->event_count);
    }
    if (overview->breakdown.by)
        breakdown_add(&overview->breakdown, &overview->regions, process, events);
}

struct reading {
    struct overview *overview;
    process_visitor *visit;
    void *context;
};

static void add_process(void *context, struct process *process)
{
    const struct reading *reading = context;
    struct overview *overview = reading->overview;
    if (reading->visit)
        reading->visit(reading->context, process);
    const struct kept_process kept = {process, number_events(overview, process), load_of(process)};
    add_identity(overview, process);
    SCOPED_STRING owner = process_name(process, "");
    tallies_merge(&overview->tallies, &process->tallies, owner);
    metrics_add(&overview->metrics, process);

    const struct key *program = keyset_add(&overview->program_names, 0, process_program(process));
    add_to_sums(ELEMENT(overview->programs, overview->program_count, program->id), &kept);
    add_to_sums(&overview->all, &kept);

    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        if (thread->placement < COUNT_OF(overview->placements))
            overview->placements[thread->placement] += thread->threads;
        if (thread->placement == PLACEMENT_PINNED)
            thread_add_cpus(thread, &overview->pinned_cpus);
        if (thread_is_confined(thread)) {
            overview->confined += thread->threads;
            overview->lone_mains +=
                thread->reason == REASON_NO_WORKER && process->thread_count == 1;
            thread_add_cpus(thread, &overview->confined_cpus);
        }
    }
    balance_add(&overview->balance, process);
    const struct mpi_split split = mpi_split_of(process);
    if (split.threads)
        *APPEND(overview->splits, overview->split_count) = split;
    add_regions(overview, process, kept.events);
    process_drop_regions(process);
    keep(overview, kept);
}

void overview_read(struct overview *overview, const struct report *report, process_visitor *visit,
                   void *context)
{
    *overview = (struct overview){
        .keep_all = report->all,
        .flat = report->view.flat,
        .breakdown = {.by = report->view.by, .keep_all = report->all},
    };
    catalog_read(report->catalog, report->run, add_process,
                 &(struct reading){overview, visit, context});
    socket_results_read(&overview->sockets, report);
    metrics_bind_to_names(&overview->metrics, &overview->event_names);
    breakdown_finish(&overview->breakdown);
    balance_sort(&overview->balance);
}

char *overview_extent(const struct overview *overview)
{
    const struct process_sums *all = &overview->all;
    struct builder text;
    FILE *out = builder_start(&text);
    fputs(quantity_of(all->threads, "thread", "threads").text, out);
    if (all->processes > 1)
        fprintf(out, " in %s", quantity_of(all->processes, "process", "processes").text);
    if (overview->hosts.count == 1)
        fprintf(out, " on %s", overview->hosts.keys[0]->text);
    else
        fprintf(out, " on %s", quantity_of(overview->hosts.count, "host", "hosts").text);
    if (!all->time.unknown)
        fprintf(out, ", %s wall time%s", quantity_time(all->time.max).text,
                all->processes > 1 ? " (longest process)" : "");
    return builder_finish(&text);
}

struct span overview_lacking_input(const struct overview *overview, const struct metric *metric)
{
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const int32_t event = metric->group->events[counter];
        if (event < 0 || !overview->events[event].available)
            return metric_event_name(metric, counter);
    }
    return span_of(metric_lacking_variable(&overview->metrics, metric));
}

char *overview_why_lacking(const struct overview *overview, const struct metric *metric)
{
    const struct span input = overview_lacking_input(overview, metric);
    const char *why = NULL;
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++)
        if (metric_event_name(metric, counter).at == input.at)
            why = metric_why_left_out(metric, counter);
    return input.length ? new_string("%.*s was not measured%s%s", (int)input.length, input.at,
                                     why ? ": " : "", why ? why : "")
                        : NULL;
}

bool overview_has_metrics(const struct overview *overview)
{
    for (uint32_t m = 0; m < overview->metrics.count; m++)
        if (!overview_lacking_input(overview, &overview->metrics.items[m]).length)
            return true;
    return false;
}

/* These only say where the results are, which the reader knows. */
static bool is_bookkeeping(const char *assignment)
{
    static const enum setting hidden[] = {SETTING_OUT, SETTING_RUN, SETTING_RUN_ID,
                                          SETTING_LINEAGE};
    const struct span name = {assignment, strcspn(assignment, "=")};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (span_is(name, setting_name(hidden[i])))
            return true;
    return false;
}

/* Prototypes are pasted with their line breaks and indentation. */
static void put_on_one_line(FILE *out, const char *text)
{
    while (*text) {
        const size_t line = strcspn(text, "\r\n");
        fwrite(text, 1, line, out);
        text += line + strspn(text + line, "\r\n\t ");
        fputs(*text ? " " : "", out);
    }
}

char *overview_settings(const struct overview *overview)
{
    const struct keyset *assignments = &overview->settings;
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t i = 0; i < assignments->count; i++) {
        const char *assignment = assignments->keys[i]->text;
        if (is_bookkeeping(assignment))
            continue;
        fputs(ftell(out) ? "  " : "", out);
        put_on_one_line(out, assignment);
    }
    return builder_finish(&list);
}
