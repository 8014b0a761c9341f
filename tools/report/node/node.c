/* Collects the node blocks of a run, and the threads' counts that belong to each. */
#include "tools/report/node/node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/node/scope.h"

static const char *machine_of(const struct process *process)
{
    return process->machine ? process->machine : "";
}

int32_t node_host_of(const struct node_results *node, const struct process *process)
{
    for (uint32_t h = 0; h < node->host_count; h++)
        if (!strcmp(node->machines.keys[h]->text, machine_of(process)))
            return (int32_t)h;
    return NODE_EVERY;
}

static struct node_host *add_host(struct node_results *node, const struct process *process)
{
    const struct key *key = keyset_add(&node->machines, 0, machine_of(process));
    if (key->uses == 1)
        APPEND(node->hosts, node->host_count)->name =
            new_string("%s", process->host ? process->host : "");
    return &node->hosts[key->id];
}

static uint32_t number_scope(struct node_results *node, const char *region, enum region_kind kind)
{
    const struct key *key =
        keyset_add(&node->scope_keys, region ? kind + 1 : 0, region ? region : "");
    if (key->uses == 1)
        *APPEND(node->scopes, node->scope_count) = (struct node_scope_name){
            .region = region ? new_string("%s", region) : NULL, .kind = kind};
    return key->id;
}

static struct node_scope *scope_on(struct node_host *host, uint32_t scope)
{
    while (host->scope_count <= scope)
        (void)APPEND(host->scopes, host->scope_count);
    return &host->scopes[scope];
}

static uint32_t number_event(struct node_results *node, const struct process_event *event)
{
    const struct key *key = keyset_add(&node->names, 0, event->name);
    for (uint32_t e = 0; e < node->event_count; e++)
        if (node->events[e].id == key->id)
            return e;
    *APPEND(node->events, node->event_count) = (struct node_event_name){
        key->text, event->unit ? new_string("%s", event->unit) : NULL, key->id};
    return node->event_count - 1;
}

static const char *kept_text(struct node_results *node, const char *text, const char *otherwise)
{
    return keyset_add(&node->texts, 0, text ? text : otherwise)->text;
}

static void add_cell(struct node_results *node, struct node_cell *cell,
                     const struct socket_count *count)
{
    cell->parts++;
    cell->level = count->level;
    cell->value = count->value + (count->level ? 0 : cell->value);
    cell->estimated |= count->estimated;
    cell->gap |= count->gap;
    if (isnan(count->value) && (!cell->reason || cell->level)) {
        cell->reason = kept_text(node, count->reason, "no reason was recorded");
        cell->remedy = kept_text(node, count->remedy, "repeat the run");
    }
}

/* Should two processes have read the same sockets at once, only the first counts. */
static bool overlaps(const struct node_scope *scope, const struct socket_spans *spans)
{
    for (uint32_t i = 0; i < scope->reader_count; i++)
        if (spans->first_ns <= scope->readers[i].last_ns &&
            scope->readers[i].first_ns <= spans->last_ns)
            return true;
    return false;
}

static void add_spans(struct node_results *node, struct node_host *host,
                      const struct process *process, const struct socket_spans *spans)
{
    const uint32_t number = number_scope(node, spans->region, spans->kind);
    struct node_scope *scope = scope_on(host, number);
    host->sockets = host->sockets ? host->sockets : spans->sockets;
    if (spans->sockets != host->sockets || (spans->region && !spans->spans) ||
        overlaps(scope, spans))
        return;
    /* A run whose reader never finished has no total, whatever other readers saw. */
    *APPEND(scope->readers, scope->reader_count) =
        (struct node_interval){spans->first_ns, spans->spans ? spans->last_ns : spans->first_ns};
    scope->time += spans->spans ? spans->time : NAN;
    if (!spans->spans)
        return;
    scope->spans += spans->spans;
    scope->read_by = process;
    node->scopes[number].longest = fmax(node->scopes[number].longest, scope->time);
    for (uint32_t e = 0; e < process->socket_event_count; e++) {
        const uint32_t first = number_event(node, &process->socket_events[e]) * host->sockets;
        while (scope->cell_count < first + host->sockets)
            (void)APPEND(scope->cells, scope->cell_count);
        for (uint32_t s = 0; s < host->sockets; s++)
            add_cell(node, &scope->cells[first + s],
                     &spans->counts[s * process->socket_event_count + e]);
    }
}

static bool is_recursive(const struct thread *thread, const struct region *region)
{
    for (uint32_t up = region->parent; up != NO_PARENT; up = thread->regions[up].parent)
        if (thread->regions[up].kind == region->kind &&
            !strcmp(thread->regions[up].name, region->name))
            return true;
    return false;
}

static void add_region(struct node_scope *scope, const struct process *process,
                       const struct region *region, const uint32_t ids[])
{
    const bool was_read = scope->read_by == process;
    /* Ranks run the same region at about the same time; of other processes nothing is known. */
    const bool belongs = !region->open && (was_read || process->header.rank >= 0);
    scope->other_ranks |= !was_read;
    totals_add(&scope->threads, ids, region->counts, belongs ? process->event_count : 0);
}

static void add_threads(struct node_results *node, struct node_host *host,
                        const struct process *process)
{
    uint32_t *ids = new_array(process->event_count, sizeof *ids);
    for (uint32_t e = 0; e < process->event_count; e++)
        ids[e] = keyset_add(&node->names, 0, process->events[e].name)->id;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        totals_add(&scope_on(host, NODE_WHOLE_RUN)->threads, ids, thread->counts,
                   process->event_count);
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            if (!is_recursive(thread, region))
                add_region(scope_on(host, number_scope(node, region->name, region->kind)), process,
                           region, ids);
        }
    }
    free(ids);
    host->longest_process = fmax(host->longest_process, process->time);
    const bool lacks_threads = process->header.dropped_threads || process->header.unsaved_bytes;
    for (uint32_t s = 0; s < host->scope_count; s++) {
        host->scopes[s].read_by = NULL;
        if (lacks_threads)
            totals_add(&host->scopes[s].threads, NULL, NULL, 0);
    }
}

struct reading {
    struct node_results *node;
    const struct catalog *catalog;
    struct keyset chosen; /* machines with a process that the user has chosen */
    bool chosen_only;
};

static bool is_chosen(const struct reading *reading, const struct process *process)
{
    for (uint32_t i = 0; i < reading->chosen.count; i++)
        if (!strcmp(reading->chosen.keys[i]->text, machine_of(process)))
            return true;
    return false;
}

/* A socket's counts include every process's work, so a host is taken whole or not at all. */
static void add_process(void *context, struct process *process)
{
    struct reading *reading = context;
    struct node_results *node = reading->node;
    const struct catalog *catalog = reading->catalog;
    const bool admitted = !catalog->admit || catalog->admit(catalog->admit_context, process);
    if (admitted)
        keyset_add(&reading->chosen, 0, machine_of(process));
    if (!reading->chosen_only || is_chosen(reading, process)) {
        struct node_host *host = add_host(node, process);
        for (uint32_t e = 0; e < process->socket_event_count; e++)
            number_event(node, &process->socket_events[e]);
        for (uint32_t i = 0; i < process->socket_span_count; i++)
            add_spans(node, host, process, &process->socket_spans[i]);
        add_threads(node, host, process);
    }
    if (admitted && !(process->header.node_flags & RECORD_NODE_ONLY))
        metrics_add(&node->metrics, process);
    process_free(process);
}

static void read_records(struct reading *reading, const struct report *report)
{
    *reading->node = (struct node_results){.metrics.of_sockets = true};
    number_scope(reading->node, NULL, REGION_MARKER);
    catalog_read_node(report->catalog, report->run, add_process, reading);
}

void node_results_read(struct node_results *node, const struct report *report)
{
    struct reading reading = {.node = node, .catalog = report->catalog};
    read_records(&reading, report);
    /* Only now is it known on which hosts the chosen ranks ran. */
    reading.chosen_only = reading.chosen.count < node->host_count;
    if (reading.chosen_only) {
        node_results_free(node);
        read_records(&reading, report);
    }
    keyset_free(&reading.chosen);
    metrics_bind_to_names(&node->metrics, &node->names);
}

void node_results_free(struct node_results *node)
{
    for (uint32_t h = 0; h < node->host_count; h++) {
        struct node_host *host = &node->hosts[h];
        for (uint32_t s = 0; s < host->scope_count; s++) {
            free(host->scopes[s].readers);
            free(host->scopes[s].cells);
            free(host->scopes[s].threads.by_event);
        }
        free(host->scopes);
        free(host->name);
    }
    for (uint32_t s = 0; s < node->scope_count; s++)
        free(node->scopes[s].region);
    for (uint32_t e = 0; e < node->event_count; e++)
        free(node->events[e].unit);
    free(node->hosts);
    free(node->scopes);
    free(node->events);
    keyset_free(&node->names);
    keyset_free(&node->machines);
    keyset_free(&node->scope_keys);
    keyset_free(&node->texts);
    metrics_free(&node->metrics);
}
