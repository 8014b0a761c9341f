/* A function's name on the first line, and then the source that should have its heading. */
#include <string.h>

#include "tests/fuzz/support/target.h"
#include "tools/report/render/html/source_text.h"

static void run(struct span input)
{
    SCOPED void *owner = new_owner();
    OWNED_BY(owner) {
        struct source_text source = {0};
        source_text_split(&source, new_string("%.*s", (int)input.length, input.at ? input.at : ""));
        for (uint32_t i = 0; i < source.line_count; i++)
            REQUIRE(!strpbrk(source.lines[i], "\r\n"));
        for (uint32_t number = 0; source.line_count && number < 5; number++) {
            bool is_confirmed = false;
            const char *problem =
                source_heading_problem(&source, *source.lines, number, &is_confirmed);
            REQUIRE(!is_confirmed || (!problem && number && number <= source.line_count));
        }
    }
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("ns::Grid<a::b>::~Grid(int) const\r\nGrid::~Grid ()\r{\n",
                   "dgemm\n      SUBROUTINE DGEMM(A)\n", "f_int\nMAKE(f, int)\nf_int(1);"),
    .run = run,
};
