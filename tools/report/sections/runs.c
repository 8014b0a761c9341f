/* --list: a row for each run, the latest last. */
#include <string.h>

#include "tools/report/sections/sections.h"

static int earliest_first(const void *left, const void *right, void *runs)
{
    const struct catalog_run *all = runs;
    return ORDER(all[*(const uint32_t *)left].start_unix_ns,
                 all[*(const uint32_t *)right].start_unix_ns);
}

void put_run_labels(struct sheet *sheet, const struct catalog_run *run)
{
    IN_GROUP(sheet, .name = "tags")
        for (uint32_t i = 0; i < run->tag_count; i++)
            put_text(sheet, run->tags[i].value, .name = run->tags[i].key);
    put_text(sheet, run->series, .name = "series");
    put_id(sheet, run->series ? (int64_t)run->repeat : -1, .name = "repeat");
    put_id(sheet, run->series ? (int64_t)run->repeats : -1, .name = "repeats");
}

static struct value size_value(uint32_t count)
{
    return count ? value_of(count) : VALUE_MEANINGLESS;
}

void put_run_size(struct sheet *sheet, const struct run_size *size)
{
    put_value(sheet, size_value(size->ranks), QUANTITY_COUNT, .name = "ranks", .csv = "run_ranks");
    put_value(sheet, size_value(size->threads), QUANTITY_COUNT, .name = "threads",
              .csv = "run_threads");
}

static void put_run(struct sheet *sheet, const struct catalog_run *run,
                    const struct overview *overview)
{
    enum { NEVER_SHORTENED = 1000 }; /* what is typed after --run */
    const struct value status = ending_exit_status(&overview->ending);
    SCOPED_STRING ended = ending_signal(&overview->ending);
    SCOPED_STRING alarm = ending_alarm(&overview->ending);
    if (!ended)
        ended = new_string(
            "%s", status.meaningless && alarm ? "killed" : quantity_text(status, QUANTITY_ID).text);
    put_text(sheet, run->name, .heading = "Run", .least = NEVER_SHORTENED);
    put_text(sheet, quantity_date(run->start_unix_ns, false).text, .heading = "Started",
             .least = NEVER_SHORTENED);
    put_count(sheet, overview->all.processes - overview->execs, .heading = "Processes");
    put_text(sheet, quantity_text(overview->account.time, QUANTITY_SECONDS).text,
             .heading = "Wall time");
    put_text(sheet, ended, .heading = "Status");
    put_text(sheet, overview->command, .heading = "Command", .least = 16);
    put_text(sheet, strcmp(run->id, run->name) ? run->id : NULL, .heading = "Id",
             .least = NEVER_SHORTENED);
}

uint32_t write_runs(struct sheet *sheet, struct catalog *catalog)
{
    uint32_t *order = sorted_positions(catalog->run_count, earliest_first, catalog->runs);
    uint32_t processes = 0;
    IN_TABLE(sheet, .title = "Runs, the latest last", .keys = 1)
        for (uint32_t i = 0; i < catalog->run_count; i++) {
            const struct report report = {
                .catalog = catalog, .run = &catalog->runs[order[i]], .detail = PROFILE_UNREAD};
            struct overview overview;
            SCOPED void *owner = new_owner();
            OWNED_BY(owner)
                overview_read(&overview, &report, NULL, NULL);
            if (overview_records(&overview))
                IN_ROW(sheet)
                    put_run(sheet, report.run, &overview);
            processes += (uint32_t)overview_records(&overview);
        }
    return processes;
}
