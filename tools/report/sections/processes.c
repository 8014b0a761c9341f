/* Every process, thread and region, for programs. It streams, a few processes at a time. */

#include "tools/report/read/timeline.h"
#include "tools/report/sections/sections.h"

struct listing {
    struct sheet *sheet;
    struct sheet model; /* a branch that stays unused, from which any thread may take its own */
    const struct results *results;
    bool has_samples;
};

static void put_counts(struct sheet *sheet, const struct process *process,
                       const struct value counts[])
{
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        struct value count = counts[e];
        count.number = event->scale == 1 ? round(count.number) : count.number;
        put_value(sheet, count, QUANTITY_COUNT, .name = event->name, .csv = event->name);
    }
}

void put_count_columns(struct sheet *sheet, const struct overview *overview)
{
    IN_GROUP(sheet)
        for (uint32_t e = 0; e < overview->event_count; e++)
            put_count(sheet, NAN, .csv = overview->events[e].name);
}

/* The metrics are of `counts` and `time`. */
static void put_measured(struct sheet *sheet, const struct process *process,
                         const struct metric_set *metrics, const struct value shown[],
                         const struct value counts[], double time)
{
    IN_GROUP(sheet, .name = "counts")
        put_counts(sheet, process, shown);
    put_cell(sheet, .type = CELL_COVERAGE, .name = "coverage");
    IN_GROUP(sheet, .name = "metrics")
        for (uint32_t m = 0; m < metrics->count; m++)
            put_value(sheet,
                      counts ? metric_of_counts(&metrics->items[m], process, counts, time)
                             : VALUE_UNKNOWN,
                      QUANTITY_REAL, .name = metrics->items[m].key, .csv = metrics->items[m].label);
    put_cell(sheet, .type = CELL_COVERAGE, .name = "metric_coverage");
}

static void put_region(struct sheet *sheet, const struct process *process,
                       const struct metric_set *metrics, const struct thread *thread,
                       const struct region *region, const struct mpi_below *below,
                       struct value elapsed)
{
    SCOPED const char **names = region_path(thread, region);
    SCOPED_STRING path = sheet->format == FORMAT_CSV ? region_path_text(thread, region) : NULL;
    put_scope(sheet, "region");
    put_text(sheet, region->name, .name = "name", .csv = "region");
    put_text(sheet, region_kind_name(region->kind), .name = "kind", .csv = "region_kind");
    if (sheet->format == FORMAT_JSON &&
        (region->kind == REGION_KOKKOS_LAUNCH || region->kind == REGION_NVTX ||
         region->kind == REGION_NVTX_RANGE))
        put_flag(sheet, true, .name = "host_time_only");
    put_texts(sheet, "path", names, region->depth + 1);
    put_text(sheet, path, .csv = "path");
    put_count(sheet, region->calls, .name = "calls");
    put_flag(sheet, region->open, .name = "open");
    put_seconds(sheet, region_time(region), .name = "time");
    put_seconds(sheet, region_self_time(region), .name = "self_time");
    put_seconds(sheet, elapsed, .name = "elapsed");
    if (region->open)
        put_time(sheet, region->time, .name = "finished_time");
    put_time(sheet, region->min, .name = "min");
    put_time(sheet, region->max, .name = "max");
    put_measured(sheet, process, metrics, region_counts(region),
                 region->calls ? region->counts : NULL, region->time);
    if (region->kind == REGION_IO && sheet->format == FORMAT_JSON)
        put_bytes_of_call(sheet, region);
    if (below && below->any)
        put_mpi_below(sheet, below);
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    if (region->raw_counts && sheet->format == FORMAT_JSON)
        IN_GROUP(sheet, .name = "raw_counts")
            put_counts(sheet, process, region->raw_counts);
}

static void put_thread_times(struct sheet *sheet, const struct thread *thread)
{
    put_value(sheet, thread->user_time, QUANTITY_SECONDS, .name = "user_time", .csv = "user_time");
    put_value(sheet, thread->kernel_time, QUANTITY_SECONDS, .name = "kernel_time",
              .csv = "kernel_time");
    put_value(sheet, thread->waited, QUANTITY_SECONDS, .name = "waited", .csv = "waited");
    put_value(sheet, thread->blocked_time, QUANTITY_SECONDS, .name = "blocked_time",
              .csv = "blocked_time");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
}

static void put_thread(struct sheet *sheet, const struct call_tree *tree,
                       const struct process *process, const struct metric_set *metrics,
                       const struct thread *thread)
{
    SCOPED_STRING cpus = thread_cpus_text(thread);
    put_id(sheet, thread->id.index, .name = "index", .csv = "thread");
    put_id(sheet, thread->tid > 0 ? thread->tid : -1, .name = "tid");
    put_text(sheet, *thread->name ? thread->name : NULL, .name = "name");
    put_text(sheet, thread_kind_name(thread), .name = "kind");
    put_text(sheet, thread->origin, .name = "origin");
    put_text(sheet, thread->creator, .name = "created_by");
    put_text(sheet, thread_placement_name(thread), .name = "placement");
    put_text(sheet, thread_reason_text(thread), .name = "reason");
    put_id(sheet, thread->slot, .name = "slot");
    put_text(sheet, *cpus ? cpus : NULL, .name = thread->cpu_count ? NULL : "cpus", .csv = "cpus");
    if (thread->cpu_count)
        IN_LIST(sheet, .name = "cpus")
            for (uint32_t i = 0; i < thread->cpu_count; i++)
                put_id(sheet, thread->cpus[i]);
    put_count(sheet, thread->threads, .name = "threads");
    put_flag(sheet, thread->adopted, .name = "adopted");
    put_text(sheet, thread->problem, .name = "problem");
    put_scope(sheet, "thread");
    put_seconds(sheet, thread->known_time, .name = "time");
    put_measured(sheet, process, metrics, thread->counts, thread->counts, thread->time);
    put_thread_times(sheet, thread);
    const struct mpi_below *below = mpi_below_regions(process, thread);
    SCOPED uint32_t *paths = call_tree_find_paths(tree, thread);
    IN_TABLE(sheet, .name = "regions")
        for (uint32_t r = 0; r < thread->region_count; r++)
            if (!thread->regions[r].is_placeholder || process->header.dropped_calls)
                IN_ROW(sheet)
                    put_region(sheet, process, metrics, thread, &thread->regions[r],
                               below ? &below[r] : NULL,
                               paths[r] == NO_PATH ? VALUE_UNKNOWN
                                                   : call_path_elapsed(&tree->paths[paths[r]]));
}

static void write_event(struct sheet *sheet, const struct process_event *event, bool socket_wide)
{
    IN_ROW(sheet) {
        put_text(sheet, event->name, .name = "name");
        put_flag(sheet, event->available, .name = "available");
        put_text(sheet, event->reason, .name = "reason");
        put_text(sheet, event->remedy, .name = "remedy");
        put_text(sheet, event->unit, .name = "unit");
        put_flag(sheet, event->user_only, .name = "user_only");
        if (socket_wide)
            put_flag(sheet, true, .name = "socket_wide");
    }
}

static void write_events(struct sheet *sheet, const struct process *process,
                         const struct socket_results *sockets)
{
    const struct socket_row host = {sockets, WHOLE_RUN, socket_host_of(sockets, process), EVERY};
    for (uint32_t e = 0; e < process->event_count; e++)
        write_event(sheet, &process->events[e], false);
    for (uint32_t e = 0; process->socket_event_count && e < sockets->event_count; e++) {
        const struct excuse excuse = socket_value(host, e).excuse;
        const struct process_event event = {sockets->events[e].name, sockets->events[e].unit,
                                            excuse.reason, excuse.remedy,
                                            .available = !excuse.reason};
        write_event(sheet, &event, true);
    }
}

static void put_span(struct sheet *sheet, struct span text, const char *name)
{
    SCOPED_STRING copy = new_string("%.*s", (int)text.length, text.at);
    put_text(sheet, text.length ? copy : NULL, .name = name);
}

void write_metric_definitions(struct sheet *sheet, const char *name,
                              const struct metric_set *metrics)
{
    IN_TABLE(sheet, .name = name)
        for (uint32_t m = 0; m < metrics->count; m++)
            IN_ROW(sheet) {
                const struct metric *metric = &metrics->items[m];
                put_text(sheet, metric->key, .name = "name");
                put_span(sheet, metric->definition->unit, "unit");
                put_text(sheet, metric->group->name, .name = "group");
                put_span(sheet, metric->definition->formula, "formula");
                IN_GROUP(sheet, .name = "events")
                    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
                        SCOPED_STRING variable = new_string(
                            "%.*s", SPAN_ARGS(metric->group->parsed.counters[counter].variable));
                        put_span(sheet, metric_event_name(metric, counter), variable);
                    }
                const char *why = NULL;
                for (uint32_t counter = 0; !why && metric_next_input(metric, &counter); counter++)
                    why = metric_why_left_out(metric, counter);
                if (why)
                    put_text(sheet, why, .name = "unavailable");
                put_flag(sheet, metric->split, .name = "split");
            }
}

static void put_status(struct sheet *sheet, const struct process *process)
{
    SCOPED_STRING signal = ending_signal_of(process);
    put_value(sheet, ending_exit_status_of(process), QUANTITY_ID, .name = "exit_status");
    put_text(sheet, signal, .name = "signal");
}

static void put_process(struct sheet *sheet, const struct process *process)
{
    const struct record_header *header = &process->header;
    const bool is_sum = process_is_short_commands(process);
    put_text(sheet, process->host, .name = "host");
    put_id(sheet, is_sum ? -1 : header->pid, .name = "pid");
    put_id(sheet, is_sum ? -1 : header->parent_pid, .name = "parent_pid");
    put_id(sheet, header->rank, .name = "rank");
    put_id(sheet, process->spawned ? process->own_rank : -1, .name = "spawned_as");
    put_texts(sheet, "command", process->command.items, process->command.count);
    put_text(sheet, process_program(process), .csv = "program");
    put_flag(sheet, process_complete(process), .name = "complete");
    put_text(sheet, process_state_name(process), .name = "state");
    put_status(sheet, process);
    put_time(sheet, (double)header->start_unix_ns / 1e9, .name = "start");
    if (sheet->format == FORMAT_JSON)
        put_seconds(sheet, is_sum ? VALUE_UNKNOWN : process->known_time, .name = "time");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    put_text(sheet, process_loss(process), .name = "loss");
    put_flag(sheet, is_sum, .name = "short_commands");
    put_texts(sheet, "settings", process->settings.items, process->settings.count);
    put_text(sheet, process->cpu_list, .name = "cpu_list");
    if (process->gpus.numbers)
        IN_GROUP(sheet, .name = "gpus") {
            put_text(sheet, process->gpus.numbers, .name = "numbers");
            put_text(sheet, process->gpus.addresses, .name = "pci");
            put_text(sheet, process->gpus.near, .name = "near_cpus");
        }
    put_texts(sheet, "warnings", process->warnings.items, process->warnings.count);
    put_texts(sheet, "naming_problems", process->naming_problems.items,
              process->naming_problems.count);
    put_count(sheet, header->unmatched_ends, .name = "unmatched_ends");
    IN_TABLE(sheet, .name = "unmatched_end_callers")
        for (uint32_t i = 0; i < process->end_count; i++)
            IN_ROW(sheet) {
                put_text(sheet, process->ends[i].region, .name = "region");
                put_text(sheet, process->ends[i].caller, .name = "caller");
            }
    put_count(sheet, header->dropped_calls, .name = "dropped_calls");
    put_count(sheet, header->dropped_threads, .name = "dropped_threads");
    put_count(sheet, header->unsaved_bytes, .name = "unsaved_bytes");
    put_process_profile(sheet, process);
    put_process_mpi(sheet, process);
    sections_put_tallies(sheet, &process->tallies);
}

static void put_definitions(struct sheet *sheet, const struct process *process,
                            const struct metric_set *metrics, const struct socket_results *sockets)
{
    IN_TABLE(sheet, .name = "events")
        write_events(sheet, process, sockets);
    IN_TABLE(sheet, .name = "groups")
        for (uint32_t g = 0; g < metrics->group_count; g++)
            IN_ROW(sheet) {
                put_text(sheet, metrics->groups[g]->name, .name = "name");
                put_span(sheet, metrics->groups[g]->parsed.summary, "summary");
                put_text(sheet, metrics->groups[g]->problem, .name = "problem");
            }
    write_metric_definitions(sheet, "metrics", metrics);
}

static bool lists_samples(const struct sheet *sheet, const struct process *process)
{
    return sheet->format == FORMAT_JSON && timeline_exists(process);
}

static void write_process(struct sheet *sheet, const struct results *results,
                          const struct process *process)
{
    const struct overview *overview = &results->overview;
    /* In JSON a process describes its own metrics; CSV's columns are the whole run's. */
    struct metric_set own = {0}, of_run;
    struct metric_set *metrics = sheet->format == FORMAT_JSON ? &own : &of_run;
    if (metrics == &own)
        metrics_add(metrics, process);
    else
        of_run = metrics_copy(&overview->metrics);
    metrics_bind_to_process(metrics, process);

    IN_ROW(sheet) {
        put_process(sheet, process);
        put_definitions(sheet, process, &own, &overview->sockets);
        const struct process_teams teams = process_teams_of(process);
        IN_TABLE(sheet, .name = "threads")
            for (uint32_t t = 0; t < process->thread_count; t++)
                IN_ROW(sheet) {
                    put_thread(sheet, &overview->regions, process, metrics, &process->threads[t]);
                    put_thread_teams(sheet, &teams.threads[t]);
                }
        if (lists_samples(sheet, process)) {
            struct keyset problems = {0};
            write_samples(sheet, &results->report, process, &problems);
            IN_LIST(sheet, .name = "sample_problems")
                for (uint32_t i = 0; i < problems.count; i++)
                    put_text(sheet, problems.keys[i]->text);
        }
    }
}

/* A timeline or a huge process could take any memory, so their rows go straight to the stream. */
static void write_ahead(const void *context, struct process *process)
{
    enum { LARGEST_RECORD = 2 << 20 };
    const struct listing *listing = context;
    if (lists_samples(&listing->model, process) || process->header.used > LARGEST_RECORD)
        return;
    struct builder *rows = process->prepared = new_array(1, sizeof *rows);
    struct sheet sheet = listing->model.branch(&listing->model, builder_start(rows));
    write_process(&sheet, listing->results, process);
    rows->text = builder_finish(rows);
}

static void list_process(void *context, struct process *process)
{
    struct listing *listing = context;
    const struct builder *rows = process->prepared;
    listing->has_samples |= lists_samples(listing->sheet, process);
    if (rows)
        listing->sheet->join(listing->sheet, rows->text, rows->size);
    else
        OWNED_BY(process)
            write_process(listing->sheet, listing->results, process);
}

static void write_processes(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    if (!sheet->outline) {
        struct listing listing = {.sheet = sheet, .results = results};
        IN_TABLE(sheet, .name = "processes") {
            listing.model = sheet->branch(sheet, NULL);
            catalog_read_prepared(results->report.catalog, results->report.run, write_ahead,
                                  list_process, &listing);
        }
        if (listing.has_samples)
            write_host_samples(sheet, &results->report);
        return;
    }
    if (overview->loss)
        put_text(sheet, NULL, .csv = "loss");
    for (uint32_t n = 0; n < overview->regions.count; n++)
        if (overview->regions.paths[n].open)
            put_time(sheet, NAN, .csv = "finished_time");
    put_count_columns(sheet, overview);
    IN_GROUP(sheet)
        for (uint32_t m = 0; m < overview->metrics.count; m++)
            put_count(sheet, NAN, .csv = overview->metrics.items[m].label);
    sections_put_tallies(sheet, &overview->tallies);
    put_thread_times(sheet, &(struct thread){0});
    if (overview->ending.has_statuses) {
        put_text(sheet, NULL, .csv = "exit_status");
        put_text(sheet, NULL, .csv = "signal");
    }
    if (overview->regions.count)
        put_time(sheet, NAN, .csv = "elapsed");
}

const struct section processes_section = {FORMAT_JSON | FORMAT_CSV, .write = write_processes};
