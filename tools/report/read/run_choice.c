#include "tools/report/read/run_choice.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/run.h"
#include "base/settings.h"
#include "tools/lib/display.h"
#include "tools/lib/grid.h"
#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/lib/terminal.h"

const char *run_default_directory(void)
{
    settings_load();
    const char *out = setting(SETTING_OUT);
    return out ? out : RUN_DEFAULT_OUT;
}

/* One word that the user gave and that names no file: `perfrt diff` would take it for a run. */
static bool is_no_path(struct text_list paths)
{
    return paths.count == 1 && !strchr(paths.items[0], '/') && access(paths.items[0], F_OK) != 0 &&
           access(run_default_directory(), F_OK) == 0;
}

const struct catalog_run *run_choose(const struct catalog *catalog, struct text_list paths,
                                     const char *wanted, const char *option)
{
    const struct catalog_run *run = catalog_choose(catalog, wanted);
    SCOPED_STRING others = catalog_list_runs(catalog, run);
    SCOPED_STRING where = display_shell_words(paths.items, paths.count);
    if (!catalog->run_count && is_no_path(paths))
        complain("for a run of that name, write %s %s", option, where);
    else if (!catalog->run_count)
        complain("no results in %s; produce some with 'perfrt run -- COMMAND' or "
                 "'LD_PRELOAD=libperfrt.so COMMAND', or name the directory that holds them",
                 where);
    else if (!run)
        complain("no run '%s' in %s; choose one of %s", wanted, where, others);
    else if (!wanted && catalog->run_count > 1)
        complain("this is the latest of %u runs; %s chooses another: %s", catalog->run_count,
                 option, others);
    return run;
}

struct run_row {
    const struct catalog_run *run;
    char *command; /* of the first process */
    uint64_t first_start;
    uint32_t processes;
    struct total time;
};

static void add_process(void *context, struct process *process)
{
    struct run_row *row = context;
    if (!row->command || process->header.start_unix_ns < row->first_start) {
        free(row->command);
        row->command = display_shell_words(process->command.items, process->command.count);
        row->first_start = process->header.start_unix_ns;
    }
    total_add(&row->time, process->time);
    process_free(process);
}

static int earliest_first(const void *left, const void *right)
{
    const uint64_t a = ((const struct run_row *)left)->run->start_unix_ns;
    const uint64_t b = ((const struct run_row *)right)->run->start_unix_ns;
    return (a > b) - (a < b);
}

static void put_run(struct grid *grid, const struct run_row *row)
{
    const time_t start = (time_t)(row->run->start_unix_ns / 1000000000);
    struct tm local;
    char date[64] = "";
    if (localtime_r(&start, &local))
        strftime(date, sizeof date, "%F %T", &local);
    grid_put(grid, row->run->name);
    grid_put(grid, date);
    grid_put(grid, quantity_count(row->processes).text);
    grid_put(grid, row->time.unknown ? "incomplete" : quantity_time(row->time.max).text);
    grid_put(grid, row->command);
    grid_put(grid, strcmp(row->run->id, row->run->name) ? row->run->id : NULL);
}

uint32_t run_list(struct catalog *catalog, FILE *out)
{
    enum { NEVER_SHORTENED = 1000 }; /* what is typed after --run */
    struct run_row *rows = new_array(catalog->run_count, sizeof *rows);
    for (uint32_t i = 0; i < catalog->run_count; i++) {
        rows[i].run = &catalog->runs[i];
        rows[i].processes = catalog_read(catalog, rows[i].run, add_process, &rows[i]);
    }
    qsort(rows, catalog->run_count, sizeof *rows, earliest_first);

    uint32_t processes = 0;
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Run", NEVER_SHORTENED);
    grid_text_column(&grid, "Started", NEVER_SHORTENED);
    grid_number_column(&grid, "", "Processes");
    grid_number_column(&grid, "", "Wall time");
    grid_text_column(&grid, "Command", 16);
    grid_text_column(&grid, "Id", NEVER_SHORTENED);
    for (uint32_t i = 0; i < catalog->run_count; i++) {
        if (rows[i].processes)
            put_run(&grid, &rows[i]);
        processes += rows[i].processes;
        free(rows[i].command);
    }
    grid_finish(&grid, out, terminal_width(out), "Runs, the latest last");
    free(rows);
    return processes;
}
