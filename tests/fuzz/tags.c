/* PERFRT_TAGS. What it accepts must keep its limits, and read the same once it is quoted. */
#include <string.h>

#include "base/settings/tags.h"
#include "tests/fuzz/support/target.h"
#include "tools/lib/strings.h"

static void run(struct span input)
{
    struct tag_list list, again;
    struct problem problem = {0};
    char value[LONGEST_TAG_VALUE + 1], same[LONGEST_TAG_VALUE + 1];

    REQUIRE(tags_read(input, &list, &problem) || problem.text[0]);
    for (const struct tag_spans *tag = list.items; tag < list.items + list.count; tag++) {
        REQUIRE(tag->key.length && tag->key.length <= LONGEST_TAG_KEY);
        SCOPED_STRING doubled = text_replace(tag_value(tag, value), "\"", "\"\"");
        SCOPED_STRING text = new_string("key=\"%s\"", doubled);
        REQUIRE(tags_read(span_of(text), &again, &problem) && again.count == 1);
        REQUIRE(!strcmp(tag_value(again.items, same), value));
    }
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("size=64,mesh=fine", " grid = 4,4 ,\r\nb=", "a=\"x=1,y=\"\"2\"\"\" ,a=\"",
                   "=,A=1,a=1"),
    .run = run,
};
