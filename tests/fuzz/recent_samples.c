/* The observer's answer to perfrt top. The input is taken for a whole answer, and then for the
 * names in a sound one. */
#include <string.h>

#include "base/records/profile_format.h"
#include "base/records/recent_format.h"
#include "tests/fuzz/support/target.h"
#include "tools/report/top/top.h"

static void take(const void *start, size_t head, struct span input)
{
    const size_t size = head + input.length + !!head;
    char *answer = new_array(size, 1);
    struct top_functions all = {0};
    memcpy(answer, start, head);
    memcpy(answer + head, input.at, input.length);
    const uint64_t until_ns = top_functions_take(&all, answer, size);
    const char *text = top_functions_of_thread(&all, 1, 1, 80);
    REQUIRE(!head || (until_ns == 2 && text));
}

static void run(struct span input)
{
    const struct {
        struct recent_header header;
        struct recent_sample samples[2];
    } start = {{1, 2, 2, 0},
               {{.weight_ns = 1, .task = 1, .tid = 1, .kind = OBJECT_FILE},
                {.weight_ns = 1, .task = 1, .tid = 1, .kind = OBJECT_GENERATED}}};
    SCOPED void *owner = new_owner();
    OWNED_BY(owner) {
        take("", 0, input);
        take(&start, sizeof start, input);
    }
}

const struct fuzz_target fuzz_target = {SEEDS("py::solve:/src/app.py", "_ZN4mesh6refineEi", "py::"),
                                        .run = run};
