/* --tag, which adds to PERFRT_TAGS. */
#include <string.h>

#include "base/settings/settings.h"
#include "base/settings/tags.h"
#include "tools/perfrt/run_setup.h"

static struct tag_list typed;

static bool was_typed(struct span key)
{
    for (uint32_t i = 0; i < typed.count; i++)
        if (spans_match(typed.items[i].key, key))
            return true;
    return false;
}

static char *list_text(const struct tag_list *list)
{
    char *text = NULL, buffer[LONGEST_TAG_VALUE + 1];
    for (const struct tag_spans *tag = list->items; tag < list->items + list->count; tag++) {
        const char *value = tag_value(tag, buffer);
        if (strpbrk(value, ",\"\r\n") || span_trim(span_of(value)).length != strlen(value))
            value = new_string("\"%s\"", text_replace(value, "\"", "\"\""));
        string_append(&text, ",", "%.*s=%s", SPAN_ARGS(tag->key), value);
    }
    return text;
}

/* It reads as PERFRT_TAGS does. But the shell takes the quotes off flags="a=1,b=2". */
static bool add_typed(const struct option_use *use, struct problem *problem)
{
    struct tag_list list;
    if (!tags_read(span_of(use->value), &list, problem))
        return false;
    if (!list.count)
        bad_usage("%s has no value; write KEY=VALUE, such as size=64", use->name);
    for (const struct tag_spans *tag = list.items; tag < list.items + list.count; tag++) {
        if (tag + 1 < list.items + list.count && !tag->quoted &&
            memchr(tag->value.at, '=', tag->value.length))
            bad_usage("%s: '%.*s' may be a tag or part of the value of '%.*s'; give each tag its "
                      "own %s, or quote the value, as in '%.*s=\"a=1,b=2\"'",
                      use->name, SPAN_ARGS(tag[1].key), SPAN_ARGS(tag->key), use->name,
                      SPAN_ARGS(tag->key));
        if (!tags_add(&typed, *tag, problem))
            return false;
    }
    return true;
}

void tag_option_take(const struct option_use *use)
{
    struct tag_list inherited;
    struct problem problem;

    settings_load();
    if (!tags_read(span_of(setting(SETTING_TAGS)), &inherited, &problem))
        give_up("%s", problem.text);
    bool is_valid = add_typed(use, &problem);
    struct tag_list all = typed;
    for (uint32_t i = 0; is_valid && i < inherited.count; i++)
        is_valid =
            was_typed(inherited.items[i].key) || tags_add(&all, inherited.items[i], &problem);
    const char *text = list_text(&all);
    if (!is_valid || !tags_read(span_of(text), &all, &problem))
        bad_usage("%s%s", use->name, problem.text + strlen(setting_name(SETTING_TAGS)));
    set_variable(setting_name(SETTING_TAGS), text);
}
