/* A run's tags, and its place in a series. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/settings/tags.h"
#include "tools/lib/strings.h"
#include "tools/report/read/catalog.h"

static struct catalog_tag *find_tag(const struct catalog_run *run, struct span key)
{
    for (uint32_t i = 0; i < run->tag_count; i++)
        if (span_is(key, run->tags[i].key))
            return &run->tags[i];
    return NULL;
}

const char *catalog_run_tag(const struct catalog_run *run, const char *key)
{
    const struct catalog_tag *tag = find_tag(run, span_of(key));
    return tag ? tag->value : NULL;
}

static int by_key(const void *left, const void *right)
{
    const struct catalog_tag *a = left, *b = right;
    return strcasecmp(a->key, b->key);
}

void catalog_run_add_tags(struct catalog_run *run, struct span text)
{
    struct tag_list list;
    char value[LONGEST_TAG_VALUE + 1];
    tags_read(text, &list, &(struct problem){0}); /* the runtime has warned of a fault */
    for (const struct tag_spans *tag = list.items; tag < list.items + list.count; tag++) {
        struct catalog_tag *known = find_tag(run, tag->key);
        tag_value(tag, value);
        if (known && strcmp(known->value, value) != 0)
            known->value = "(several)";
        if (known || run->tag_count == MOST_TAGS)
            continue;
        *APPEND(run->tags, run->tag_count) =
            (struct catalog_tag){text_of_span(tag->key), new_string("%s", value)};
        qsort(run->tags, run->tag_count, sizeof *run->tags, by_key);
    }
}

char *catalog_run_tags_text(const struct catalog_run *run)
{
    char *text = NULL;
    for (uint32_t i = 0; i < run->tag_count; i++)
        string_append(&text, "  ", "%s=%s", run->tags[i].key, run->tags[i].value);
    return text ? text : new_string("%s", "");
}

void catalog_run_join_series(struct catalog_run *run, struct span text)
{
    uint64_t repeat = 0, repeats = 0;
    if (run->series || !span_next_number(&text, ' ', 10, &repeat) ||
        !span_next_number(&text, ' ', 10, &repeats) || !text.length || !repeat ||
        repeat > repeats || repeats > INT32_MAX)
        return;
    /* A run that was started within a member has inherited the text. */
    SCOPED_STRING member = new_string("%.*s-%u", SPAN_ARGS(text), (uint32_t)repeat);
    if (strcmp(member, run->id) != 0)
        return;
    run->series = text_of_span(text);
    run->repeat = (uint32_t)repeat;
    run->repeats = (uint32_t)repeats;
}
