/* A record file, through every report format. */
#include <string.h>

#include "base/records/checksum.h"
#include "tests/fuzz/support/reports.h"
#include "tests/fuzz/support/target.h"
#include "tools/lib/memory.h"
#include "tools/report/render/likwid/likwid.h"

static uint32_t report_likwid_regions(const struct report *report)
{
    return report_likwid(report,
                         &(struct likwid_layout){.markers = true, .cpu_name = "", .cpu_type = ""});
}

/* Otherwise no change to a sealed seed would get past its checksum. */
static void write_sealed(struct span input)
{
    SCOPED struct record_header *header = new_array(input.length + sizeof *header, 1);
    if (input.length)
        memcpy(header, input.at, input.length);
    if (header->checksum && header->used >= sizeof *header && header->used <= input.length)
        record_seal(header);
    fuzz_write_file(FUZZ_RECORD, (struct span){(const char *)header, input.length});
}

static void run(struct span input)
{
    write_sealed(input);
    if (!fuzz_check_sampled_formats())
        return;
    SCOPED_STRING table = fuzz_render(report_table, false);
    SCOPED_STRING long_table = fuzz_render(report_table, true);
    SCOPED_STRING summary = fuzz_render(report_summary, false);
    SCOPED_STRING csv = fuzz_render(report_csv, false);
    SCOPED_STRING likwid = fuzz_render(report_likwid_regions, false);
    REQUIRE(fuzz_is_safe_on_a_terminal(table, "\n"));
    REQUIRE(fuzz_is_safe_on_a_terminal(long_table, "\n"));
    REQUIRE(fuzz_is_safe_on_a_terminal(summary, "\n"));
    REQUIRE(fuzz_is_safe_on_a_terminal(csv, "\r\n\t"));
    REQUIRE(fuzz_is_safe_on_a_terminal(likwid, "\n\t"));
}

const struct fuzz_target fuzz_target = {.seed_files = "tests/{records,fuzz/seeds}/*" RECORD_SUFFIX,
                                        .run = run};
