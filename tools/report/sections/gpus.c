/* The GPUs that each rank could see. Programs find them in each process. */
#include "tools/report/sections/sections.h"

enum { USUAL_ROWS = 16 };

static void write_gpus(struct sheet *sheet, const struct results *results)
{
    const struct gpu_uses *all = &results->findings.gpu_uses;
    if (!all->count || shows_regions_only(results))
        return;
    const uint32_t rows = all->count < USUAL_ROWS ? all->count : USUAL_ROWS;
    IN_TABLE(sheet, .name = "gpus", .title = "GPUs", .about = "those that each could see",
             .keys = 1) {
        for (const struct gpu_use *use = all->items; use < all->items + rows; use++)
            IN_ROW(sheet) {
                put_text(sheet, use->who, .heading = "Process", .least = 12);
                put_text(sheet, use->host, .heading = "Host", .least = 8);
                put_text(sheet, use->numbers, .heading = "GPUs", .least = 16);
                put_text(sheet, use->addresses, .heading = "PCI address", .least = 12);
                put_text(sheet, use->near, .heading = "CPUs near", .least = 12);
                put_text(sheet, use->cpus, .heading = "Ran on", .least = 12);
            }
        if (rows < all->count)
            put_note(sheet, NULL, "%u more; JSON has all.", all->count - rows);
    }
}

const struct section gpus_section = {.formats = FORMAT_TABLE | FORMAT_HTML, .write = write_gpus};
