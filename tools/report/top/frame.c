#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tools/lib/display.h"
#include "tools/report/render/render.h"
#include "tools/report/top/top.h"

struct thread_row {
    double weight; /* rows begin with this; the heaviest are kept */
    const struct thread *thread;
    const struct task_reading *reading;
    double cpu_share, switch_rate;
    int32_t task;
};

struct region_row {
    double weight;
    const char *path;
    uint64_t threads, open, calls, new_calls;
    double rate, new_time;
    struct value time;
    bool has_rate;
};

struct frame {
    struct thread_row *threads;
    uint32_t thread_count;
    struct keyset paths;
    struct region_row *regions; /* by id in paths */
    uint32_t region_count;
    const struct top_functions *functions;
    bool lacks_tasks, is_cramped;
};

static void add_regions(struct frame *frame, const struct top_process *shown,
                        const struct thread *thread, const struct thread *earlier)
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (region->is_placeholder)
            continue;
        SCOPED_STRING path = region_path_text(thread, region);
        const struct key *key = keyset_add(&frame->paths, 0, path);
        struct region_row *row = ELEMENT(frame->regions, frame->region_count, key->id);
        row->path = key->text;
        row->threads += thread->threads;
        row->open += region->open;
        row->calls += region->calls;
        value_add(&row->time, region_time(region));
        row->weight += region->open;
        if (!shown->earlier)
            continue;
        /* A folded thread's regions may have changed places. */
        struct region before = {0};
        for (uint32_t i = thread->folded ? 0 : r; earlier && i < earlier->region_count; i++) {
            SCOPED_STRING other =
                thread->folded ? region_path_text(earlier, &earlier->regions[i]) : NULL;
            if (!other || !strcmp(other, path)) {
                before = earlier->regions[i];
                break;
            }
        }
        const double elapsed = (double)(shown->at_ns - shown->earlier->at_ns) / 1e9;
        row->has_rate = true;
        row->new_calls += region->calls - before.calls;
        row->new_time += region->time - before.time;
        row->rate += (double)(region->calls - before.calls) / elapsed;
        row->weight += (region->time - before.time) / elapsed;
    }
}

static void add_thread(struct frame *frame, const struct top_process *shown, uint32_t position)
{
    const struct thread *thread = &shown->process->threads[position];
    const struct top_thread *live = &shown->threads[position];
    const int64_t earlier = top_earlier_thread(shown, thread);
    add_regions(frame, shown, thread,
                earlier < 0 ? NULL : &shown->earlier->process->threads[earlier]);
    if (!live->running)
        return;
    struct thread_row *row = APPEND(frame->threads, frame->thread_count);
    *row = (struct thread_row){0, thread, &live->reading, NAN, NAN, live->task};
    frame->lacks_tasks |= !shown->task;
    if (earlier < 0)
        return;
    const struct task_reading *before = &shown->earlier->threads[earlier].reading;
    const double elapsed_ns = (double)(live->reading.at_ns - before->at_ns);
    /* The kernel adds up CPU time at its ticks, so a reading can be ahead by one. */
    const double share = (live->reading.cpu_ns - before->cpu_ns) / elapsed_ns;
    row->cpu_share = share > 1 ? 1 : share;
    row->switch_rate = (live->reading.switches - before->switches) / elapsed_ns * 1e9;
    row->weight = isnan(share) ? 0 : share;
}

static int heaviest_first(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return ORDER(b, a);
}

/* Returns the table's title. */
static char *keep_heaviest(void *rows, uint32_t *count, size_t size, uint32_t most,
                           const char *name)
{
    const uint32_t all = *count;
    if (all <= most)
        return new_string("%s", name);
    qsort(rows, all, size, heaviest_first);
    *count = most;
    return new_string("%s: the busiest %u of %u", name, most, all);
}

static const char *state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "blocked";
    case 'T':
    case 't':
        return "stopped";
    default:
        return "n/a";
    }
}

/* The paths of the open regions that have no open region inside. */
static char *open_regions(const struct thread *thread)
{
    bool *is_outer = new_array(thread->region_count, sizeof *is_outer);
    for (uint32_t r = 0; r < thread->region_count; r++)
        if (thread->regions[r].open && thread->regions[r].parent != NO_PARENT)
            is_outer[thread->regions[r].parent] = true;
    char *list = NULL;
    for (uint32_t r = 0; r < thread->region_count; r++) {
        if (!thread->regions[r].open || is_outer[r])
            continue;
        string_append(&list, ", ", "%s", region_path_text(thread, &thread->regions[r]));
    }
    return list;
}

/* With a fixed number of decimals, so that it does not jump about between frames. */
static struct quantity steady(double number, int decimals)
{
    struct quantity text = {"n/a"};
    if (number >= 0)
        snprintf(text.text, sizeof text.text, "%.*f", decimals, number);
    return text;
}

/* Open regions come first. */
static uint32_t room_for_functions(const struct frame *frame, uint32_t width)
{
    enum { OTHER_COLUMNS = 70, LEAST_ROOM = 10 };
    size_t regions = 0;
    for (uint32_t i = 0; i < frame->thread_count; i++) {
        SCOPED_STRING text = open_regions(frame->threads[i].thread);
        SCOPED_STRING shown = display_escaped(text ? text : "", "");
        regions = strlen(shown) > regions ? strlen(shown) : regions;
    }
    return (uint32_t)fmax((double)width - OTHER_COLUMNS - (double)regions, LEAST_ROOM);
}

static void write_threads(struct sheet *sheet, struct frame *frame, uint32_t most)
{
    SCOPED_STRING title = keep_heaviest(frame->threads, &frame->thread_count,
                                        sizeof *frame->threads, most, "Threads");
    const uint32_t room = room_for_functions(frame, sheet->width);
    IN_TABLE(sheet, .title = title, .keys = 3)
        for (uint32_t i = 0; i < frame->thread_count; i++)
            IN_ROW(sheet) {
                const struct thread_row *row = &frame->threads[i];
                put_id(sheet, row->thread->id.rank, .heading = "Rank");
                put_id(sheet, row->thread->id.pid, .heading = "PID");
                put_id(sheet, row->thread->id.index, .heading = "Thread");
                put_text(sheet, row->thread->name, .heading = "Name", .least = 7);
                put_text(sheet, state_name(row->reading->state), .heading = "State", .least = 8);
                put_text(sheet, steady(row->reading->cpu, 0).text, .heading = "CPU");
                put_text(sheet, steady(100 * row->cpu_share, 1).text, .heading = "Use %");
                put_text(sheet, frame->is_cramped ? NULL : steady(row->switch_rate, 0).text,
                         .heading = "Switches/s");
                put_text(sheet, open_regions(row->thread), .heading = "Open region", .least = 11);
                put_text(
                    sheet,
                    top_functions_of_thread(frame->functions, row->task, row->thread->tid, room),
                    .heading = "Functions", .least = room);
            }
}

static void write_regions(struct sheet *sheet, struct frame *frame, uint32_t most)
{
    SCOPED_STRING title = keep_heaviest(frame->regions, &frame->region_count,
                                        sizeof *frame->regions, most, "Regions");
    IN_TABLE(sheet, .title = title, .keys = 1)
        for (uint32_t i = 0; i < frame->region_count; i++)
            IN_ROW(sheet) {
                const struct region_row *row = &frame->regions[i];
                const double rate = row->has_rate ? row->rate : NAN;
                put_text(sheet, row->path, .heading = "Region", .least = 12);
                put_id(sheet, row->threads, .heading = "Threads");
                put_id(sheet, row->open, .heading = "Open");
                put_text(sheet, (rate < 1000 ? steady(rate, 1) : quantity_count(round(rate))).text,
                         .heading = "Calls/s");
                put_time(sheet, row->new_calls ? row->new_time / (double)row->new_calls : NAN,
                         .heading = "Per call");
                put_count(sheet, row->calls, .heading = "All calls");
                put_seconds(sheet, row->time, .heading = "All time");
            }
}

static void write_functions(struct sheet *sheet, const struct top_functions *all, uint32_t most)
{
    struct top_function *rows = new_array(all->count, sizeof *rows);
    double cpus = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        rows[i] = all->items[i];
        cpus += rows[i].cpus;
    }
    uint32_t count = all->count;
    qsort(rows, count, sizeof *rows, heaviest_first);
    SCOPED_STRING title = keep_heaviest(rows, &count, sizeof *rows, most, "Functions in user mode");
    IN_TABLE(sheet, .title = title, .keys = 1)
        for (uint32_t i = 0; i < count; i++)
            IN_ROW(sheet) {
                put_text(sheet, rows[i].name, .heading = "Function", .least = 20);
                put_text(sheet, steady(100 * rows[i].cpus / cpus, 1).text, .heading = "Share %");
                put_text(sheet, steady(fmin(rows[i].cpus, rows[i].threads), 2).text,
                         .heading = "CPUs");
                put_id(sheet, rows[i].threads, .heading = "Threads");
                put_count(sheet, rows[i].samples, .heading = "Samples");
                put_text(sheet, rows[i].where, .heading = "Where", .least = 12);
            }
}

static void print_heading(FILE *out, const struct top_reading *reading, const struct frame *frame,
                          uint32_t width)
{
    const struct process *first = reading->processes[0].process;
    const time_t now = time(NULL);
    char clock[16] = "";
    strftime(clock, sizeof clock, "%H:%M:%S ", localtime(&now));
    display_paragraph(out, width, clock, "%s on %s: %s, %s", process_program(first),
                      first->host ? first->host : "this host",
                      quantity_of(reading->count, "process", "processes").text,
                      quantity_of(frame->thread_count, "thread", "threads").text);
    if (frame->lacks_tasks)
        display_paragraph(out, width, "Note: ", "a process has no CPU figures: %s",
                          TASK_NOT_FOUND_REASON);
    if (reading->functions.problem)
        display_paragraph(out, width, "Note: ", "%sfunctions are not shown: %s",
                          reading->functions.count ? "some " : "", reading->functions.problem);
    if (reading->unreadable)
        display_paragraph(out, width, "Note: ", "%s cannot be read; `perfrt report` says why",
                          quantity_of(reading->unreadable, "record", "records").text);
}

void top_frame_print(FILE *out, const struct top_reading *reading, uint32_t width, uint32_t height)
{
    enum { OTHER_LINES = 8, TABLE_LINES = 3, FEWEST_ROWS = 3, MOST_FUNCTIONS = 15, ROOMY = 100 };
    const struct top_functions *functions = &reading->functions;
    struct frame frame = {.functions = functions};
    for (uint32_t p = 0; p < reading->count; p++)
        for (uint32_t t = 0; t < reading->processes[p].process->thread_count; t++)
            add_thread(&frame, &reading->processes[p], t);
    struct builder builder;
    print_heading(builder_start(&builder), reading, &frame, width);
    SCOPED_STRING heading = builder_finish(&builder);
    fputs(heading, out);

    /* Functions have a third of the rows, the other tables half of the rest each, and all have what
     * others leave. */
    uint32_t taken = OTHER_LINES + (functions->count ? TABLE_LINES : 0);
    for (const char *at = heading; *at; at++)
        taken += *at == '\n';
    uint32_t rows = height > taken + FEWEST_ROWS ? height - taken : FEWEST_ROWS;
    const double left = (double)rows - frame.thread_count - frame.region_count;
    const uint32_t for_functions =
        (uint32_t)fmin(fmin(functions->count, MOST_FUNCTIONS), fmax(rows / 3.0, left));
    rows -= for_functions;
    const uint32_t for_regions = frame.region_count < rows / 2 ? frame.region_count : rows / 2;
    /* A table that is too wide is split, for which a screen has no room. */
    frame.is_cramped = height != UINT32_MAX && width < ROOMY && frame.region_count &&
                       (functions->count || !functions->problem);
    struct sheet sheet = text_sheet(FORMAT_TABLE, out, width);
    write_threads(&sheet, &frame, rows - for_regions);
    write_regions(&sheet, &frame, rows - frame.thread_count);
    if (functions->count)
        write_functions(&sheet, functions, for_functions);
}
