/* Collects what a run's sockets counted, and the threads' counts that belong to each span. */
#include "tools/report/reduce/sockets.h"
#include "tools/report/read/choice.h"

#include "tools/lib/memory.h"

static const char *machine_of(const struct process *process)
{
    return process->machine ? process->machine : "";
}

int32_t socket_host_of(const struct socket_results *results, const struct process *process)
{
    const struct key *machine = keyset_find(&results->machines, 0, machine_of(process));
    return machine ? (int32_t)machine->id : EVERY;
}

uint32_t socket_scope_of(const struct socket_results *results, const char *region,
                         enum region_kind kind)
{
    const struct key *key =
        keyset_find(&results->scope_keys, region ? kind + 1 : 0, region ? region : "");
    return key ? key->id : results->scope_count;
}

static const char *kept_text(struct socket_results *results, const char *text,
                             const char *otherwise)
{
    return keyset_add(&results->texts, 0, text ? text : otherwise)->text;
}

static struct socket_host *add_host(struct socket_results *results, const struct process *process)
{
    const struct key *key = keyset_add(&results->machines, 0, machine_of(process));
    if (key->uses == 1)
        APPEND(results->hosts, results->host_count)->name = kept_text(results, process->host, "");
    return &results->hosts[key->id];
}

static uint32_t number_scope(struct socket_results *results, const char *region,
                             enum region_kind kind)
{
    const struct key *key =
        keyset_add(&results->scope_keys, region ? kind + 1 : 0, region ? region : "");
    if (key->uses == 1)
        *APPEND(results->scopes, results->scope_count) =
            (struct socket_scope_name){.region = region ? key->text : NULL, .kind = kind};
    return key->id;
}

static uint32_t number_event(struct socket_results *results, const struct process_event *event)
{
    const struct key *key = keyset_add(&results->names, 0, event->name);
    for (uint32_t e = 0; e < results->event_count; e++)
        if (results->events[e].id == key->id)
            return e;
    *APPEND(results->events, results->event_count) = (struct socket_event_name){
        key->text, event->unit ? kept_text(results, event->unit, NULL) : NULL, key->id, false};
    return results->event_count - 1;
}

static void add_cell(struct socket_results *results, struct socket_cell *cell, struct value count,
                     bool level)
{
    if (isnan(count.number))
        count.excuse =
            (struct excuse){kept_text(results, count.excuse.reason, "no reason was recorded"),
                            kept_text(results, count.excuse.remedy, "repeat the run")};
    cell->readers++;
    if (level)
        cell->value = count;
    else
        value_add(&cell->value, count);
}

/* Should two processes have read the same sockets at once, only the first counts. */
static bool overlaps(const struct socket_scope *scope, const struct socket_spans *spans)
{
    for (uint32_t i = 0; i < scope->reader_count; i++)
        if (spans->first_ns <= scope->readers[i].last_ns &&
            scope->readers[i].first_ns <= spans->last_ns)
            return true;
    return false;
}

static void add_spans(struct socket_results *results, struct socket_host *host,
                      const struct process *process, const struct socket_spans *spans)
{
    const uint32_t number = number_scope(results, spans->region, spans->kind);
    struct socket_scope *scope = ELEMENT(host->scopes, host->scope_count, number);
    host->sockets = host->sockets ? host->sockets : spans->sockets;
    if (spans->sockets != host->sockets || (spans->region && !spans->spans) ||
        overlaps(scope, spans))
        return;
    /* A run whose reader never finished has no total, whatever other readers saw. */
    *APPEND(scope->readers, scope->reader_count) =
        (struct socket_interval){spans->first_ns, spans->spans ? spans->last_ns : spans->first_ns};
    scope->time += spans->spans ? spans->time : NAN;
    if (!spans->spans)
        return;
    scope->spans += spans->spans;
    scope->read_by = process;
    results->scopes[number].longest = fmax(results->scopes[number].longest, scope->time);
    for (uint32_t e = 0; e < process->socket_event_count; e++) {
        const uint32_t event = number_event(results, &process->socket_events[e]);
        results->events[event].level |= process->socket_events[e].level;
        for (uint32_t s = 0; s < host->sockets; s++)
            add_cell(results, ELEMENT(scope->cells, scope->cell_count, event * host->sockets + s),
                     spans->counts[s * process->socket_event_count + e],
                     results->events[event].level);
    }
}

static void add_region(struct socket_scope *scope, const struct process *process,
                       const struct region *region, const uint32_t ids[])
{
    const bool was_read = scope->read_by == process;
    /* Ranks run the same region at about the same time; of other processes nothing is known. */
    const bool belongs = !region->open && (was_read || process->header.rank >= 0);
    scope->other_ranks |= !was_read;
    totals_add(&scope->threads, ids, region->counts, belongs ? process->event_count : 0);
}

static void add_threads(struct socket_results *results, struct socket_host *host,
                        const struct process *process)
{
    SCOPED uint32_t *ids = process_event_ids(process, &results->names);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        totals_add(&ELEMENT(host->scopes, host->scope_count, WHOLE_RUN)->threads, ids,
                   thread->counts, process->event_count);
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            if (!region->is_placeholder && !region_is_recursive(thread, region))
                add_region(ELEMENT(host->scopes, host->scope_count,
                                   number_scope(results, region->name, region->kind)),
                           process, region, ids);
        }
    }
    host->longest_process = fmax(host->longest_process, process->time);
    for (uint32_t s = 0; s < host->scope_count; s++) {
        host->scopes[s].read_by = NULL;
        if (process_lacks_threads(process))
            totals_add(&host->scopes[s].threads, NULL, NULL, 0);
    }
}

struct reading {
    struct socket_results *results;
    const struct catalog *catalog;
    struct keyset chosen; /* machines with a process that the user has chosen */
    bool chosen_only;
};

/* A socket's counts include every process's work, so a host is taken whole or not at all. */
static void add_process(void *context, struct process *process)
{
    struct reading *reading = context;
    struct socket_results *results = reading->results;
    const struct catalog *catalog = reading->catalog;
    const bool admitted = !catalog->choice || choice_admit(catalog->choice, process);
    if (admitted)
        keyset_add(&reading->chosen, 0, machine_of(process));
    if (!reading->chosen_only || keyset_find(&reading->chosen, 0, machine_of(process))) {
        struct socket_host *host = add_host(results, process);
        for (uint32_t e = 0; e < process->socket_event_count; e++)
            number_event(results, &process->socket_events[e]);
        for (uint32_t i = 0; i < process->socket_span_count; i++)
            add_spans(results, host, process, &process->socket_spans[i]);
        add_threads(results, host, process);
    }
    if (admitted && !(process->header.flags & RECORD_NO_PROCESS))
        metrics_add(&results->metrics, process);
}

static void read_records(struct reading *reading, const struct report *report)
{
    *reading->results = (struct socket_results){.metrics.of_sockets = true};
    number_scope(reading->results, NULL, REGION_MARKER);
    catalog_read_sockets(report->catalog, report->run, add_process, reading);
}

void socket_results_read(struct socket_results *results, const struct report *report)
{
    struct reading reading = {.results = results, .catalog = report->catalog};
    read_records(&reading, report);
    /* Only now is it known on which hosts the chosen ranks ran. */
    reading.chosen_only = reading.chosen.count < results->host_count;
    if (reading.chosen_only)
        read_records(&reading, report);
    metrics_bind_to_names(&results->metrics, &results->names);
}
