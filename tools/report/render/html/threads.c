/* A row for each thread, streamed in a second pass over the records: the first has told how many
 * columns fit, and which regions deserve one. */

#include "tools/report/render/html/charts.h"
#include "tools/report/render/html/matrix.h"
#include "tools/report/render/render.h"

/* A cell takes 5 to 13 bytes. What a row and a process say of themselves counts as cells. */
enum { MOST_CELLS = 840000, CELLS_A_ROW = 4, CELLS_A_PROCESS = 4, MOST_REGION_COLUMNS = 60 };
enum { MOST_FINE_CELLS = 100000, CELLS_A_SPLIT = 6 };
enum { MOST_PAIRS = 90000, MOST_PAIRS_WITH_ALL = 1500000 };

struct thread_writer {
    struct json *json;
    const struct overview *overview;
    struct html_timeline *timeline;
    struct matrix matrix;
    struct html_outside outside;
    uint32_t stride; /* one in so many processes is written */
    uint32_t count_columns, region_columns, digits;
    bool splits; /* whether rows say where their time went */
    uint32_t read;
    struct keyset events; /* numbered as in the overview */
    uint32_t *paths;      /* of each region column: the longest get one */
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
    writer->splits = all || cells + rows * CELLS_A_SPLIT <= MOST_CELLS / 2;
    writer->digits = all || cells < MOST_FINE_CELLS ? HTML_FINE_DIGITS : HTML_COARSE_DIGITS;
}

static void put_region_times(struct thread_writer *writer, const struct thread *thread)
{
    struct total times[MOST_REGION_COLUMNS] = {0};
    SCOPED uint32_t *paths = call_tree_find_paths(&writer->overview->regions, thread);
    for (uint32_t r = 0; writer->region_columns && r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        for (uint32_t c = 0; c < writer->region_columns; c++) {
            if (writer->paths[c] == paths[r] && (region->calls || region->open))
                total_add_value(&times[c], region_time(region));
        }
    }
    for (uint32_t c = 0; c < writer->region_columns; c++)
        page_put_value(writer->json, NULL, total_value(&times[c]));
}

static void put_shared_text(struct thread_writer *writer, const char *text)
{
    json_put_integer(writer->json, NULL, keyset_add(&writer->texts, 0, text ? text : "")->id);
}

static void put_split(struct thread_writer *writer, const struct thread *thread)
{
    page_put_value(writer->json, NULL, thread->user_time);
    page_put_value(writer->json, NULL, thread->kernel_time);
    page_put_value(writer->json, NULL, thread->waited);
    page_put_value(writer->json, NULL, thread->blocked_time);
}

static void put_thread(struct thread_writer *writer, const struct process *process,
                       const struct thread *thread, const uint32_t events[])
{
    SCOPED_STRING cpus = thread_cpus_text(thread);
    SCOPED_STRING placement = thread_placement_text(thread);
    json_put_integer(writer->json, NULL,
                     thread->folded ? -(int64_t)thread->threads : thread->id.index);
    put_shared_text(writer, thread_kind_name(thread));
    put_shared_text(writer, cpus);
    put_shared_text(writer, placement);
    put_shared_text(writer, thread->problem);
    page_put_value(writer->json, NULL, thread->known_time);
    page_put_value(writer->json, NULL, thread_known_cpu_time(process, thread));
    IN_ARRAY(writer->json, NULL)
        if (writer->splits)
            put_split(writer, thread);

    struct totals counts = {0};
    totals_add(&counts, events, thread->counts, process->event_count);
    html_put_counts(writer->json, writer->overview, &counts, &counts,
                    thread->folded ? NAN : thread->time, writer->count_columns);
    release(counts.by_event);
    put_region_times(writer, thread);
}

static void put_process(struct thread_writer *writer, const struct process *process,
                        const uint32_t events[])
{
    const struct mpi_split split = mpi_split_of(process);
    IN_ARRAY(writer->json, NULL) {
        json_put_integer(writer->json, NULL, process->header.rank);
        json_put_integer(writer->json, NULL, process->header.pid);
        put_shared_text(writer, process->host);
        put_shared_text(writer, process_program(process));
        put_shared_text(writer, process_state_name(process));
        page_put_value(writer->json, NULL, process->known_time);
        page_put_value(writer->json, NULL, split.threads ? split.mpi : VALUE_MEANINGLESS);
    }
    for (uint32_t t = 0; t < process->thread_count; t++)
        IN_ARRAY(writer->json, NULL)
            put_thread(writer, process, &process->threads[t], events);
}

static void take_process(void *context, struct process *process)
{
    struct thread_writer *writer = context;
    html_outside_add(&writer->outside, writer->overview, process);
    if (process_is_short_commands(process)) /* they have a table of their own */
        return;
    SCOPED uint32_t *events = process_event_ids(process, &writer->events);
    if (writer->read++ % writer->stride == 0)
        IN_ARRAY(writer->json, NULL)
            put_process(writer, process, events);
    html_timeline_add(writer->timeline, process, events);
    matrix_add(&writer->matrix, process);
}

struct html_outside html_threads(struct json *json, const struct results *results)
{
    const struct overview *overview = &results->overview;
    struct thread_writer writer = {
        .json = json, .overview = overview, .timeline = html_timeline_start(overview)};
    writer.matrix.most_cells = results->report.all ? MOST_PAIRS_WITH_ALL : MOST_PAIRS;
    plan_size(&writer, results->report.all);
    for (uint32_t e = 0; e < overview->event_count; e++)
        keyset_add(&writer.events, 0, overview->events[e].name);
    writer.paths = call_tree_arrange(&overview->regions, NULL, NULL, writer.region_columns,
                                     &writer.region_columns);

    json->digits = (int)writer.digits;
    IN_DATA(json, "processes", AS_LINES)
        catalog_read(results->report.catalog, results->report.run, take_process, &writer);
    IN_DATA(json, "layout", AS_OBJECT) {
        json_put_integer(json, "stride", writer.stride);
        json_put_integer(json, "counts", writer.count_columns);
        IN_ARRAY(json, "regions")
            for (uint32_t i = 0; i < writer.region_columns; i++)
                IN_OBJECT(json, NULL) {
                    page_put_text(json, "name", overview->regions.paths[writer.paths[i]].name);
                    json_put_integer(json, "depth", overview->regions.paths[writer.paths[i]].depth);
                }
        IN_ARRAY(json, "texts")
            for (uint32_t i = 0; i < writer.texts.count; i++)
                page_put_text(json, NULL, writer.texts.keys[i]->text);
    }
    html_timeline_finish(writer.timeline, json, results);
    json->digits = HTML_FINE_DIGITS;
    IN_DATA(json, "traffic", AS_OBJECT)
        matrix_finish(&writer.matrix, json);
    return writer.outside;
}
