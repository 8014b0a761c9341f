/* The profile beside a sound record, through every format that shows it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/records/profile_format.h"
#include "tests/fuzz/support/reports.h"
#include "tests/fuzz/support/target.h"
#include "tools/lib/memory.h"

static void start(void)
{
    SCOPED_STRING record =
        new_string("%s/tests/records/sampled/version-1" RECORD_SUFFIX, getenv("ROOT"));
    unlink(FUZZ_RECORD);
    REQUIRE(symlink(record, FUZZ_RECORD) == 0);
}

/* Otherwise no change to the seed would get past its checksum. */
static void write_sealed(struct span input)
{
    SCOPED struct profile_header *header = new_array(input.length + sizeof *header, 1);
    const struct span whole = {(const char *)header, input.length};
    if (input.length)
        memcpy(header, input.at, input.length);
    header->checksum = 0;
    header->checksum = span_hash(whole);
    fuzz_write_file("input" PROFILE_SUFFIX, whole);
}

static bool each_line_ends_in_a_count(const char *folded)
{
    for (const char *end; (end = strchr(folded, '\n')); folded = end + 1) {
        const char *space = memrchr(folded, ' ', (size_t)(end - folded));
        if (!space || space == folded || space + 1 + strspn(space + 1, "0123456789") != end)
            return false;
    }
    return !*folded;
}

static void run(struct span input)
{
    write_sealed(input);
    REQUIRE(fuzz_check_sampled_formats());
    SCOPED_STRING table = fuzz_render(report_table, true);
    SCOPED_STRING short_table = fuzz_render(report_table, false);
    SCOPED_STRING summary = fuzz_render(report_summary, false);
    SCOPED_STRING csv = fuzz_render(report_functions, false);
    SCOPED_STRING folded = fuzz_render(report_folded, false);
    SCOPED_STRING pprof = fuzz_render(report_pprof, false);
    REQUIRE(fuzz_is_safe_on_a_terminal(table, "\n"));
    REQUIRE(fuzz_is_safe_on_a_terminal(short_table, "\n"));
    REQUIRE(fuzz_is_safe_on_a_terminal(summary, "\n"));
    REQUIRE(fuzz_is_safe_on_a_terminal(csv, "\r\n\t"));
    REQUIRE(fuzz_is_safe_on_a_terminal(folded, "\n") && each_line_ends_in_a_count(folded));
    REQUIRE(pprof && *pprof == '\x1f');
}

const struct fuzz_target fuzz_target = {
    .seed_files = "tests/fuzz/seeds/*" PROFILE_SUFFIX, .start = start, .run = run};
