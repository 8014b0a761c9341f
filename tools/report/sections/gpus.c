/* The GPUs that each rank could see. Programs find them in each process. */
#include "tools/report/sections/sections.h"

enum { USUAL_ROWS = 16, MOST_ON_PAGE = 1024 };

static int far_first(const void *left, const void *right, void *uses)
{
    const struct gpu_use *a = (struct gpu_use *)uses + *(const uint32_t *)left,
                         *b = (struct gpu_use *)uses + *(const uint32_t *)right;
    return a->is_far != b->is_far ? b->is_far - a->is_far : ORDER(a, b);
}

/* As `perfrt topology` names them. A bare number would read as a count. */
static char *names_of(const struct gpu_use *use)
{
    char *names = NULL;
    struct span rest = span_of(use->numbers);
    for (struct span number; span_next(&rest, ',', &number);)
        string_append(&names, ",", "G%.*s", SPAN_ARGS(number));
    return names;
}

static void write_gpus(struct sheet *sheet, const struct results *results)
{
    const struct gpu_uses *all = &results->findings.gpu_uses;
    if (!all->count || shows_regions_only(results))
        return;
    const uint32_t rows = report_limit(&results->report, all->count,
                                       sheet->format == FORMAT_HTML ? MOST_ON_PAGE : USUAL_ROWS);
    SCOPED uint32_t *order = sorted_positions(all->count, far_first, all->items);
    IN_TABLE(sheet, .name = "gpus", .title = "GPUs",
             .about = "what each process could see, whether it used them or not", .keys = 1) {
        for (uint32_t i = 0; i < rows; i++)
            IN_ROW(sheet) {
                const struct gpu_use *use = &all->items[order[i]];
                SCOPED_STRING names = names_of(use);
                put_text(sheet, use->who, .heading = "Process", .least = 12);
                put_text(sheet, use->host, .heading = "Host", .least = 8);
                put_text(sheet, names, .heading = "GPUs", .least = 16);
                put_text(sheet, use->addresses, .heading = "PCI address", .least = 12);
                put_text(sheet, use->near, .heading = "CPUs near", .least = 12);
                put_text(sheet, use->cpus, .heading = "Ran on CPUs", .least = 12);
                put_text(sheet, use->is_far ? "far" : NULL, .heading = "Distance", .least = 8);
            }
        if (rows < all->count)
            put_note(sheet, NULL, "The first %u of %u processes; --all lists every one.", rows,
                     all->count);
    }
}

const struct section gpus_section = {.formats = FORMAT_TABLE | FORMAT_HTML, .write = write_gpus};
