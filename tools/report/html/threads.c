/* A row for each thread, streamed in a second pass over the records: the first has told how many
 * columns fit, and which regions deserve one. */
#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/html/counts.h"
#include "tools/report/html/data.h"
#include "tools/report/html/sections.h"
#include "tools/report/html/timeline.h"

/* A cell takes 5 to 13 bytes. What a row and a process say of themselves counts as cells. */
enum { MOST_CELLS = 840000, CELLS_A_ROW = 4, CELLS_A_PROCESS = 4, MOST_REGION_COLUMNS = 60 };
enum { MOST_FINE_CELLS = 100000 };
#define NO_COLUMN UINT32_MAX

struct thread_writer {
    FILE *out;
    const struct overview *overview;
    struct html_timeline *timeline;
    uint32_t stride; /* one in so many processes is written */
    uint32_t count_columns, region_columns, digits;
    uint32_t read, written;
    struct keyset events; /* numbered as in the overview */
    struct keyset paths;  /* the regions that have a column, numbered by it */
    struct keyset texts;  /* rows refer to these by number */
};

static void plan_size(struct thread_writer *writer, bool all)
{
    const struct overview *overview = writer->overview;
    const uint64_t rows = overview->all.counts.parts ? overview->all.counts.parts : 1;
    const uint64_t fixed = rows * CELLS_A_ROW + overview->all.processes * CELLS_A_PROCESS;
    writer->stride = all ? 1 : (uint32_t)(fixed / MOST_CELLS + 1);
    const uint64_t room = all ? UINT32_MAX : ((uint64_t)MOST_CELLS * writer->stride - fixed) / rows;

    const uint32_t counts = html_count_columns(overview), regions = overview->regions.count;
    const uint64_t for_counts = room - (regions < room / 3 ? regions : room / 3);
    writer->count_columns = (uint32_t)(for_counts < counts ? for_counts : counts);
    const uint64_t left = room - writer->count_columns;
    writer->region_columns = left < MOST_REGION_COLUMNS ? (uint32_t)left : MOST_REGION_COLUMNS;
    const uint64_t cells = fixed + rows * (writer->count_columns + writer->region_columns);
    writer->digits = all || cells < MOST_FINE_CELLS ? HTML_FINE_DIGITS : HTML_COARSE_DIGITS;
}

static uint32_t path_number(struct keyset *paths, uint32_t parent, enum region_kind kind,
                            const char *name)
{
    return keyset_add(paths, (uint64_t)kind << 32 | parent, name)->id;
}

/* Gives the longest regions a column each, and returns their names and depths. */
static json_t *choose_regions(struct thread_writer *writer)
{
    const struct region_tree *tree = &writer->overview->regions;
    uint32_t *order = region_tree_order(tree, writer->region_columns, &writer->region_columns);
    uint32_t *column_of = new_array(tree->count, sizeof *column_of);
    json_t *names = json_array();
    for (uint32_t i = 0; i < writer->region_columns; i++) {
        const struct region_node *node = &tree->nodes[order[i]];
        const uint32_t parent = node->parent == NO_PARENT ? NO_PARENT : column_of[node->parent];
        column_of[order[i]] = path_number(&writer->paths, parent, node->kind, node->name);
        html_append(names, json_pack("{so sI}", "name", html_text(node->name), "depth",
                                     (json_int_t)node->depth));
    }
    free(column_of);
    free(order);
    return names;
}

static void add_region_cells(struct thread_writer *writer, json_t *row, const struct thread *thread)
{
    const uint32_t columns = writer->region_columns;
    struct total times[MOST_REGION_COLUMNS] = {0};
    uint32_t *column_of = new_array(thread->region_count, sizeof *column_of);
    for (uint32_t r = 0; columns && r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        const bool nested = region->parent != NO_PARENT;
        const uint32_t parent = nested ? column_of[region->parent] : NO_PARENT;
        column_of[r] = nested && parent >= columns
                           ? NO_COLUMN
                           : path_number(&writer->paths, parent, region->kind, region->name);
        if (column_of[r] < columns && region->calls)
            total_add(&times[column_of[r]], region->time);
        if (column_of[r] < columns && region->open)
            total_add(&times[column_of[r]], NAN);
    }
    free(column_of);
    for (uint32_t c = 0; c < columns; c++)
        html_append(row, times[c].known || times[c].unknown ? html_sum(times[c], 1) : json_false());
}

static json_t *shared_text(struct thread_writer *writer, const char *text)
{
    return json_integer(keyset_add(&writer->texts, 0, text ? text : "")->id);
}

static json_t *thread_row(struct thread_writer *writer, const struct process *process,
                          const struct thread *thread, const uint32_t events[])
{
    SCOPED_STRING cpus = thread_cpus_text(thread);
    SCOPED_STRING placement =
        new_string("%s: %s", thread_placement_word(thread), thread_reason_text(thread));
    json_t *row =
        json_pack("[I o o o o o o]", thread->folded ? -(json_int_t)thread->threads : thread->index,
                  shared_text(writer, thread_kind_name(thread)), shared_text(writer, cpus),
                  shared_text(writer, placement), shared_text(writer, thread->problem),
                  html_number(thread->time), html_number(thread_cpu_time(process, thread)));

    struct totals counts = {0};
    struct total time = {0};
    totals_add(&counts, events, thread->counts, process->event_count);
    total_add(&time, thread->folded ? NAN : thread->time);
    html_count_cells(row, writer->overview, &counts, &time, writer->count_columns);
    free(counts.by_event);
    add_region_cells(writer, row, thread);
    return row;
}

static void write_process(struct thread_writer *writer, const struct process *process,
                          const uint32_t events[])
{
    const struct record_header *header = &process->header;
    const struct mpi_split split = mpi_split_of(process);
    fputs(writer->written++ ? ",\n[" : "[", writer->out);
    html_write(
        writer->out,
        json_pack("[i i o o o o o]", header->rank, header->pid, shared_text(writer, process->host),
                  shared_text(writer, process_program(process)),
                  shared_text(writer, process_state_name(process)), html_number(process->time),
                  split.threads ? html_cell(split.mpi, false, isnan(split.computing))
                                : json_false()),
        writer->digits);

    for (uint32_t t = 0; t < process->thread_count; t++) {
        fputc(',', writer->out);
        html_write(writer->out, thread_row(writer, process, &process->threads[t], events),
                   writer->digits);
    }
    fputc(']', writer->out);
}

static void take_process(void *context, struct process *process)
{
    struct thread_writer *writer = context;
    uint32_t *events = new_array(process->event_count, sizeof *events);
    for (uint32_t e = 0; e < process->event_count; e++)
        events[e] = keyset_add(&writer->events, 0, process->events[e].name)->id;
    if (writer->read++ % writer->stride == 0)
        write_process(writer, process, events);
    html_timeline_add(writer->timeline, process, events);
    free(events);
    process_free(process);
}

void html_threads(const struct report *report, const struct overview *overview)
{
    struct thread_writer writer = {
        .out = report->out, .overview = overview, .timeline = html_timeline_start(overview)};
    plan_size(&writer, report->all);
    for (uint32_t e = 0; e < overview->event_count; e++)
        keyset_add(&writer.events, 0, overview->events[e].name);
    json_t *regions = choose_regions(&writer);

    html_open_data(report->out, "processes");
    fputc('[', report->out);
    catalog_read(report->catalog, report->run, take_process, &writer);
    fputc(']', report->out);
    html_close_data(report->out);

    json_t *texts = json_array();
    for (uint32_t i = 0; i < writer.texts.count; i++)
        html_append(texts, html_text(writer.texts.keys[i]->text));
    html_put_data(report->out, "layout",
                  json_pack("{sI sI so so}", "stride", (json_int_t)writer.stride, "counts",
                            (json_int_t)writer.count_columns, "regions", regions, "texts", texts));
    html_timeline_finish(writer.timeline, report->out);
    keyset_free(&writer.events);
    keyset_free(&writer.paths);
    keyset_free(&writer.texts);
}
