/* What tells runs apart, and their rows in --list. */
#include <string.h>

#include "tools/report/sections/sections.h"

static struct value size_value(uint32_t count)
{
    return count ? value_of(count) : VALUE_MEANINGLESS;
}

static void put_run_size(struct sheet *sheet, const struct run_size *size)
{
    put_value(sheet, size_value(size->ranks), QUANTITY_COUNT, .name = "ranks", .csv = "run_ranks");
    put_value(sheet, size_value(size->threads), QUANTITY_COUNT, .name = "threads",
              .csv = "run_threads");
}

void put_run_identity(struct sheet *sheet, const struct catalog_run *run,
                      const struct run_size *size)
{
    put_text(sheet, run->id, .name = "id");
    put_text(sheet, run->name, .name = "name");
    put_text(sheet, run->part, .name = "part");
    IN_GROUP(sheet, .name = "tags")
        for (uint32_t i = 0; i < run->tag_count; i++)
            put_text(sheet, run->tags[i].value, .name = run->tags[i].key);
    put_text(sheet, run->series, .name = "series");
    put_id(sheet, run->series ? (int64_t)run->repeat : -1, .name = "repeat");
    put_id(sheet, run->series ? (int64_t)run->repeats : -1, .name = "repeats");
    put_run_size(sheet, size);
}

void put_run_columns(struct sheet *sheet, const struct catalog_run *run,
                     const struct run_size *size)
{
    put_text(sheet, run->name, .csv = "run");
    put_text(sheet, run->id, .csv = "run_id");
    put_run_size(sheet, size);
    put_id(sheet, run->series ? (int64_t)run->repeat : -1, .csv = "run_repeat");
    if (run->part)
        put_text(sheet, run->part, .csv = "run_part");
    for (uint32_t i = 0; i < run->tag_count; i++) {
        SCOPED_STRING column = new_string(CSV_TAG_PREFIX "%s", run->tags[i].key);
        put_text(sheet, run->tags[i].value, .csv = column);
    }
}

static struct value processes_of(const struct overview *overview)
{
    return value_at_least((double)(overview->all.processes - overview->execs),
                          overview->account.lacks.processes);
}

static void put_for_people(struct sheet *sheet, const struct catalog_run *run,
                           const struct overview *overview, bool has_tags)
{
    enum { NEVER_SHORTENED = 1000 }; /* what is typed after --run */
    const struct value status = ending_exit_status(&overview->ending);
    SCOPED_STRING ended = ending_signal(&overview->ending);
    SCOPED_STRING alarm = ending_alarm(&overview->ending);
    SCOPED_STRING tags = catalog_run_tags_text(run);
    if (!ended)
        ended = new_string(
            "%s", status.meaningless && alarm ? "killed" : quantity_text(status, QUANTITY_ID).text);
    /* The repeats of a series without a name differ in their ids alone. */
    const char *name = run->series && !strcmp(run->name, run->series) ? run->id : run->name;
    put_text(sheet, name, .heading = "Run", .least = NEVER_SHORTENED);
    put_text(sheet, quantity_date(run->start_unix_ns, false).text, .heading = "Started",
             .least = NEVER_SHORTENED);
    put_text(sheet, run->part, .heading = "Only", .least = 16);
    if (has_tags)
        put_text(sheet, tags, .heading = "Tags", .least = 32);
    put_value(sheet, processes_of(overview), QUANTITY_COUNT, .heading = "Processes");
    put_text(sheet, quantity_text(overview->account.time, QUANTITY_SECONDS).text,
             .heading = "Wall time");
    put_text(sheet, ended, .heading = "Status");
    put_text(sheet, overview->command, .heading = "Command", .least = 16);
    put_text(sheet, strcmp(run->id, name) ? run->id : NULL, .heading = "Id",
             .least = NEVER_SHORTENED);
}

static void put_for_programs(struct sheet *sheet, const struct catalog_run *run,
                             const struct overview *overview)
{
    if (sheet->format == FORMAT_CSV) {
        put_scope(sheet, "run");
        put_run_columns(sheet, run, &overview->size);
    } else {
        put_run_identity(sheet, run, &overview->size);
    }
    put_time(sheet, (double)run->start_unix_ns / 1e9, .name = "start");
    put_text(sheet, overview->command, .name = "command");
    put_value(sheet, processes_of(overview), QUANTITY_COUNT, .name = "processes");
    put_run_account(sheet, overview);
}

void put_listed_run(struct sheet *sheet, const struct report *report,
                    const struct overview *overview)
{
    bool has_tags = false;
    for (uint32_t i = 0; i < report->runs.count; i++)
        has_tags |= report->catalog->runs[report->runs.items[i]].tag_count > 0;
    IN_ROW(sheet) {
        if (sheet->format == FORMAT_TABLE)
            put_for_people(sheet, report->run, overview, has_tags);
        else
            put_for_programs(sheet, report->run, overview);
    }
}
