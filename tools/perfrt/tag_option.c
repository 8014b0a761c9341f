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

void tag_option_take(const struct option_use *use)
{
    struct tag_spans tag;
    struct tag_list inherited;
    struct problem problem;

    settings_load();
    if (!tags_read(span_of(setting(SETTING_TAGS)), &inherited, &problem))
        give_up("%s", problem.text);
    bool is_valid =
        tag_split(span_of(use->value), &tag, &problem) && tags_add(&typed, tag, &problem);
    struct tag_list all = typed;
    for (uint32_t i = 0; is_valid && i < inherited.count; i++)
        is_valid =
            was_typed(inherited.items[i].key) || tags_add(&all, inherited.items[i], &problem);
    const char *text = list_text(&all);
    if (!is_valid || !tags_read(span_of(text), &all, &problem))
        bad_usage("%s%s", use->name, problem.text + strlen(setting_name(SETTING_TAGS)));
    set_variable(setting_name(SETTING_TAGS), text);
}
