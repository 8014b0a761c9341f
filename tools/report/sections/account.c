/* What the run as a whole took, and the short commands that have no process's row. */
#include "tools/report/sections/sections.h"

enum { MOST_PROGRAMS = 20, NAMED_PROGRAMS = 4, NOTABLE_COMMANDS = 10 };

static const double NOTABLE_SHARE = 0.05; /* of the wall time */

void put_run_account(struct sheet *sheet, const struct overview *overview)
{
    const struct account *account = &overview->account;
    const struct tallies *tallies = &overview->tallies;
    SCOPED_STRING signal = ending_signal(&overview->ending);
    SCOPED_STRING alarm = ending_alarm(&overview->ending);
    put_value(sheet, account->time, QUANTITY_SECONDS, .name = "time");
    put_value(sheet, account->cpu_time, QUANTITY_SECONDS, .name = "cpu_time");
    put_value(sheet, account->unrecorded, QUANTITY_SECONDS, .name = "unrecorded_cpu_time");
    put_value(sheet, ending_exit_status(&overview->ending), QUANTITY_ID, .name = "exit_status");
    put_text(sheet, signal, .name = "signal");
    put_text(sheet, alarm, .name = "failure");
    put_value(sheet, tally_of(tallies, "io.read_bytes", NULL), QUANTITY_BYTES,
              .name = "read_bytes");
    put_value(sheet, tally_of(tallies, "io.written_bytes", NULL), QUANTITY_BYTES,
              .name = "written_bytes");
    put_value(sheet, tally_of(tallies, "memory.peak_bytes", NULL), QUANTITY_BYTES,
              .name = "peak_bytes");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
}

static void write_damages(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    IN_TABLE(sheet, .name = "damaged_records")
        for (uint32_t i = 0; i < overview->damage_count; i++)
            IN_ROW(sheet) {
                put_scope(sheet, "damaged_record");
                put_text(sheet, overview->damages[i].path, .name = "path");
                put_text(sheet, overview->damages[i].problem, .name = "problem", .csv = "loss");
            }
}

const struct section damages_section = {FORMAT_JSON | FORMAT_CSV, .write = write_damages};

static int busiest_first(const void *left, const void *right, void *programs)
{
    const struct short_program *all = programs;
    return ORDER(all[*(const uint32_t *)right].cpu_time.sum.number,
                 all[*(const uint32_t *)left].cpu_time.sum.number);
}

static void write_short_line(struct sheet *sheet, const struct overview *overview,
                             const uint32_t order[])
{
    const struct short_commands *shorts = &overview->shorts;
    struct keyset names = {0};
    struct total cpu_time = {0};
    for (uint32_t i = 0; i < shorts->program_count; i++) {
        const struct short_program *program = &shorts->programs[order[i]];
        keyset_add_text(&names, "%.40s x%s", program->name,
                        quantity_count((double)program->commands).text);
        total_add_value(&cpu_time, total_value(&program->cpu_time));
    }
    if (shorts->commands < NOTABLE_COMMANDS &&
        cpu_time.sum.number < NOTABLE_SHARE * overview->account.time.number)
        return;
    SCOPED_STRING list = keyset_joined(&names, NAMED_PROGRAMS);
    IN_TABLE(sheet)
        put_note(sheet, "Commands", "%s took %s of CPU time: %s",
                 quantity_of(shorts->commands, "short one", "short ones").text,
                 quantity_text(total_value(&cpu_time), QUANTITY_SECONDS).text, list);
}

static void write_short_commands(struct sheet *sheet, const struct results *results)
{
    const struct short_commands *shorts = &results->overview.shorts;
    if (!(sheet->format == FORMAT_SUMMARY ? shorts->commands : shorts->program_count) ||
        shows_regions_only(results))
        return;
    const uint32_t count = shorts->program_count;
    const uint32_t shown = report_limit(&results->report, count, MOST_PROGRAMS);
    SCOPED uint32_t *order = sorted_positions(count, busiest_first, shorts->programs);
    if (sheet->format == FORMAT_SUMMARY) {
        write_short_line(sheet, &results->overview, order);
        return;
    }
    IN_TABLE(sheet, .name = "short-commands", .title = "Short commands", .keys = 1,
             .about = "too short for a record each, and part of the run's sums") {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet) {
                const struct short_program *program = &shorts->programs[order[i]];
                put_text(sheet, program->name, .heading = "Program", .least = 16);
                put_count(sheet, program->commands, .heading = "Commands");
                put_value(sheet, total_value(&program->time), QUANTITY_SECONDS,
                          .heading = "Wall time", .detail = "sum");
                put_event_totals(sheet, &results->overview, &program->counts, "sum");
            }
        if (shown < count)
            put_note(sheet, NULL, "The %u busiest of %u programs; --all lists every one.", shown,
                     count);
    }
}

const struct section short_commands_section = {FORMAT_TABLE | FORMAT_SUMMARY | FORMAT_HTML,
                                               .write = write_short_commands};
