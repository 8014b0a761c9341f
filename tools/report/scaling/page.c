/* A study as the report's page; render/html/page/scaling.js draws it. */
#include "base/version.h"
#include "tools/lib/display.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"
#include "tools/report/scaling/study.h"

static void put_point(struct json *json, const struct study_row *row)
{
    const struct study_run *fastest = row->runs[0];
    SCOPED_STRING layout = layout_text(fastest);
    page_put_text(json, "layout", layout);
    page_put_text(json, "label", row->label);
    json_put_number(json, "cpus", run_cpus(fastest));
    json_put_integer(json, "runs", row->count);
    json_put_number(json, "time", row->figures[FIGURE_TIME].number);
    json_put_number(json, "least", fastest->figures[FIGURE_TIME].number);
    json_put_number(json, "most", row->runs[row->count - 1]->figures[FIGURE_TIME].number);
    json_put_number(json, "ideal", row->ideal);
    page_put_value(json, "speedup", row->speedup);
    IN_ARRAY(json, "parts")
        for (enum rank_part p = 0; p < RANK_PARTS; p++)
            page_put_value(json, NULL, row_split(row, p));
}

static void put_group(struct json *json, const struct study *study, uint32_t index)
{
    const struct study_group *group = &study->groups[index];
    const struct strings *words = &group->baseline->runs[0]->command;
    SCOPED_STRING command =
        display_shell_words((const char *const *)words->items, (uint32_t)words->count);
    page_put_text(json, "label", group->label);
    page_put_text(json, "program", words->count ? path_file_name(words->items[0]) : "?");
    page_put_text(json, "command", command);
    page_put_text(json, "sentence", group->sentence);
    IN_ARRAY(json, "points")
        for (const struct study_row *row = study->rows; row < study->rows + study->row_count; row++)
            if (row->group == index)
                IN_OBJECT(json, NULL)
                    put_point(json, row);
}

void study_write_page(FILE *out, const struct study *study)
{
    struct json json = html_begin_page(out);
    struct sheet sheet = page_sheet(&json);
    IN_DATA(&json, "study", AS_OBJECT) {
        json_put_text(&json, "title", study_kind_text(study));
        json_put_flag(&json, "weak", study->is_weak);
        json_put_text(&json, "version", PERFRT_VERSION);
        IN_ARRAY(&json, "groups")
            for (uint32_t g = 0; g < study->group_count; g++)
                IN_OBJECT(&json, NULL)
                    put_group(&json, study, g);
    }
    IN_DATA(&json, "tables", AS_ARRAY)
        study_write(&sheet, study);
    html_end_page(&json);
}
