/* A study's tables, in every format. */
#include "tools/report/scaling/study.h"

enum { NAME_WIDTH = 12 };

const char *study_kind_text(const struct study *study)
{
    return study->is_weak ? "Weak scaling" : "Strong scaling";
}

static bool is_for_programs(const struct sheet *sheet)
{
    return sheet->format & (FORMAT_JSON | FORMAT_CSV);
}

static void put_tags(struct sheet *sheet, const struct study *study, const struct study_row *row,
                     bool only_of_group)
{
    IN_GROUP(sheet, .name = "tags")
        for (uint32_t t = 0; t < study->tags.count; t++) {
            const struct key *tag = study->tags.keys[t];
            const char *value = catalog_run_tag(row->runs[0]->run, tag->text);
            SCOPED_STRING column = new_string("tag.%s", tag->text);
            if (value && (!only_of_group || tag->value == TAG_GROUPS))
                put_text(sheet, value, .name = tag->text, .csv = column);
        }
}

static void put_keys(struct sheet *sheet, const struct study *study, const struct study_row *row)
{
    const struct study_run *run = row->runs[0];
    put_scope(sheet, "configuration");
    put_text(sheet, study->groups[row->group].label, .heading = "Group", .least = NAME_WIDTH);
    put_text(sheet, row->label, .heading = "Run", .least = NAME_WIDTH);
    if (is_for_programs(sheet)) {
        put_text(sheet, run->name, .name = "name");
        put_tags(sheet, study, row, false);
        put_id(sheet, row->group, .name = "group");
    }
    put_count(sheet, run->ranks, .name = "ranks", .heading = "Ranks");
    put_count(sheet, run->threads, .name = "threads", .heading = "Threads");
}

static void put_times(struct sheet *sheet, const struct study_row *row)
{
    const double least = row->runs[0]->figures[FIGURE_TIME].number;
    const double most = row->runs[row->count - 1]->figures[FIGURE_TIME].number;
    const struct value spread =
        row->count > 1
            ? value_of((most - least) / row->figures[FIGURE_TIME].number)
            : value_unavailable((struct excuse){"there is one run", "run with --repeat 3"});
    put_count(sheet, run_cpus(row->runs[0]), .name = "cpus");
    /* A narrow window shows only the first columns. */
    const bool runs_last = sheet->format == FORMAT_HTML;
    put_count(sheet, row->count, .name = "runs", .heading = runs_last ? NULL : "Runs");
    put_seconds(sheet, row->figures[FIGURE_TIME], .name = "time", .heading = "Time");
    put_time(sheet, least, .name = "min_time");
    put_time(sheet, most, .name = "max_time");
    put_value(sheet, spread, QUANTITY_SHARE, .name = "spread",
              .heading = runs_last ? NULL : "Spread");
    put_value(sheet, row->speedup, QUANTITY_REAL, .name = "speedup", .heading = "Speed-up");
    put_value(sheet, value_of(row->ideal), QUANTITY_REAL, .name = "ideal_speedup");
    put_value(sheet, row->efficiency, QUANTITY_SHARE, .name = "efficiency",
              .heading = "Efficiency");
    if (runs_last) {
        put_count(sheet, row->count, .heading = "Runs");
        put_value(sheet, spread, QUANTITY_SHARE, .heading = "Spread");
    }
    put_value(sheet, row_lacked_cpus(row) ? row->figures[FIGURE_CPU_WAITING] : VALUE_MEANINGLESS,
              QUANTITY_SHARE, .heading = "Waited", .detail = "for a CPU");
}

static void put_factors(struct sheet *sheet, const struct study_row *row)
{
    static const char *const headings[EFFICIENCY_FACTORS][2] = {
        [EFFICIENCY_PARALLEL] = {"Parallel"},
        [EFFICIENCY_LOAD_BALANCE] = {"MPI", "balance"},
        [EFFICIENCY_COMMUNICATION] = {"MPI", "communication"},
        [EFFICIENCY_OPENMP_SERIAL] = {"OpenMP", "serial"},
        [EFFICIENCY_OPENMP_LOAD_BALANCE] = {"OpenMP", "balance"},
        [EFFICIENCY_OPENMP_SCHEDULING] = {"OpenMP", "scheduling"},
    };
    for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
        put_value(sheet, row->figures[f], QUANTITY_SHARE, .name = efficiency_name(f),
                  .csv = efficiency_name(f), .heading = headings[f][0], .detail = headings[f][1]);
}

static void put_resources(struct sheet *sheet, const struct study_row *row)
{
    put_value(sheet, row->figures[FIGURE_RANK_MEMORY], QUANTITY_BYTES, .name = "rank_peak_bytes",
              .csv = "rank_peak_bytes", .heading = "Memory", .detail = "a rank");
    put_value(sheet, row->figures[FIGURE_MEMORY], QUANTITY_BYTES, .name = "peak_bytes",
              .csv = "peak_bytes", .heading = "Memory", .detail = "in all");
    put_value(sheet, row->figures[FIGURE_ENERGY], QUANTITY_REAL, .name = "energy", .csv = "energy",
              .heading = "Energy", .detail = "J");
    put_value(sheet, row->figures[FIGURE_CPU_WAITING], QUANTITY_SHARE, .name = "cpu_waiting",
              .csv = "cpu_waiting");
}

static void put_split(struct sheet *sheet, const struct study_row *row)
{
    static const char *const names[RANK_PARTS] = {"useful_time", "mpi_time", "openmp_waiting_time",
                                                  "openmp_idle_time", "start_and_end_time"};
    for (enum rank_part p = 0; p < RANK_PARTS; p++)
        put_seconds(sheet, row_split(row, p), .name = names[p], .csv = names[p]);
}

static void put_rows(struct sheet *sheet, const struct study *study,
                     void (*put)(struct sheet *sheet, const struct study_row *row))
{
    for (uint32_t g = 0; g < study->group_count; g++)
        for (const struct study_row *row = study->rows; row < study->rows + study->row_count; row++)
            if (row->group == g)
                IN_ROW(sheet) {
                    put_keys(sheet, study, row);
                    put(sheet, row);
                }
}

static void put_cause(struct sheet *sheet, const struct study_group *group,
                      const struct cause *cause)
{
    static const char *const kinds[] = {"region", "function", "mpi",           "waiting",
                                        "serial", "serial",   "start_and_end", "start_and_end"};
    SCOPED_STRING text = cause->name ? cause_text(cause) : new_string("all the rest");
    IN_ROW(sheet) {
        put_text(sheet, group->label, .heading = "Group", .least = NAME_WIDTH);
        put_text(sheet, text, .heading = "Part", .least = 2 * NAME_WIDTH);
        put_text(sheet, cause->name ? kinds[cause->kind] : "rest", .name = "kind");
        put_text(sheet, cause->name && *cause->name ? cause->name : NULL, .name = "name");
        put_time(sheet, cause->at_baseline, .name = "baseline_time", .heading = "Time",
                 .detail = "baseline");
        put_time(sheet, cause->time, .name = "time", .heading = "Time", .detail = "most CPUs");
        put_time(sheet, cause->excess, .name = "lost_time", .heading = "Lost");
    }
}

/* With the rest, so that they add up. */
static void put_causes(struct sheet *sheet, const struct study_group *group,
                       const struct causes *causes)
{
    if (!causes->count)
        return;
    struct cause rest = {.at_baseline = group->baseline->figures[FIGURE_TIME].number,
                         .time = group->largest->figures[FIGURE_TIME].number,
                         .excess = group->excess};
    for (const struct cause *cause = causes->items; cause < causes->items + causes->count;
         cause++) {
        put_cause(sheet, group, cause);
        rest.at_baseline -= cause->at_baseline;
        rest.time -= cause->time;
        rest.excess -= cause->excess;
    }
    put_cause(sheet, group, &rest);
}

static void write_for_people(struct sheet *sheet, const struct study *study)
{
    const struct study_group *const end = study->groups + study->group_count;
    IN_TABLE(sheet, .name = "study", .title = study_kind_text(study), .keys = 4, .alarming = true,
             .about = study->is_weak ? "the work grows with the CPUs, so the ideal time stays"
                                     : "the same work on more CPUs; times are medians") {
        put_rows(sheet, study, put_times);
        for (const struct study_run *run = study->runs; run < study->runs + study->run_count; run++)
            if (run->flaw)
                put_note(sheet, "Left out", "%s", run->flaw);
        for (uint32_t i = 0; i < study->warnings.count; i++)
            put_note(sheet, "Caution", "%s", study->warnings.keys[i]->text);
    }
    IN_TABLE(sheet, .name = "factors", .title = "POP efficiencies", .keys = 4)
        put_rows(sheet, study, put_factors);
    IN_TABLE(sheet, .name = "resources", .title = "Memory and energy", .keys = 4)
        put_rows(sheet, study, put_resources);
    IN_TABLE(sheet, .name = "causes", .title = "What stops scaling", .keys = 2,
             .about = "wall time beyond the ideal, on the most CPUs")
        for (const struct study_group *group = study->groups; group < end; group++)
            put_causes(sheet, group, &group->code);
    IN_TABLE(sheet, .name = "by_region", .title = "The loss by region", .keys = 2,
             .about = "each without the regions within it")
        for (const struct study_group *group = study->groups; group < end; group++)
            put_causes(sheet, group, &group->regions);
    if (sheet->format == FORMAT_TABLE)
        IN_TABLE(sheet, .title = "In short")
            for (const struct study_group *group = study->groups; group < end; group++)
                put_note(sheet, NULL, "%s%s%s", group->label, *group->label ? ": " : "",
                         group->sentence);
}

static void write_lines(struct sheet *sheet, const struct study *study)
{
    put_text(sheet, study->is_weak ? "weak" : "strong", .name = "scaling", .csv = "scaling");
    IN_TABLE(sheet, .name = "rows")
        for (const struct study_row *row = study->rows; row < study->rows + study->row_count; row++)
            IN_ROW(sheet) {
                put_keys(sheet, study, row);
                put_times(sheet, row);
                put_factors(sheet, row);
                put_resources(sheet, row);
                put_split(sheet, row);
                put_cell(sheet, .type = CELL_DOUBTS);
                IN_LIST(sheet, .name = "ids")
                    for (uint32_t i = 0; i < row->count; i++)
                        put_text(sheet, row->runs[i]->run->id);
            }
}

static void write_group(struct sheet *sheet, const struct study *study,
                        const struct study_group *group)
{
    put_text(sheet, group->label, .name = "label");
    put_tags(sheet, study, group->baseline, true);
    put_id(sheet, group->baseline - study->rows, .name = "baseline");
    put_id(sheet, group->largest ? group->largest - study->rows : -1, .name = "largest");
    put_time(sheet, group->largest ? group->excess : NAN, .name = "lost_time");
    put_text(sheet, group->sentence, .name = "summary");
    IN_TABLE(sheet, .name = "causes")
        put_causes(sheet, group, &group->code);
    IN_TABLE(sheet, .name = "regions")
        put_causes(sheet, group, &group->regions);
}

static void write_json(struct sheet *sheet, const struct study *study)
{
    enum { SCHEMA = 1 };
    put_id(sheet, SCHEMA, .name = "schema");
    write_lines(sheet, study);
    IN_TABLE(sheet, .name = "groups")
        for (uint32_t g = 0; g < study->group_count; g++)
            IN_ROW(sheet)
                write_group(sheet, study, &study->groups[g]);
    IN_TABLE(sheet, .name = "left_out")
        for (const struct study_run *run = study->runs; run < study->runs + study->run_count; run++)
            if (run->flaw)
                IN_ROW(sheet) {
                    put_text(sheet, run->run->id, .name = "id");
                    put_text(sheet, run->name, .name = "name");
                    put_text(sheet, run->flaw, .name = "reason");
                }
    IN_LIST(sheet, .name = "warnings")
        for (uint32_t i = 0; i < study->warnings.count; i++)
            put_text(sheet, study->warnings.keys[i]->text);
}

void study_write(struct sheet *sheet, const struct study *study)
{
    if (sheet->format == FORMAT_JSON)
        IN_ROW(sheet)
            write_json(sheet, study);
    else
        (sheet->format == FORMAT_CSV ? write_lines : write_for_people)(sheet, study);
}
