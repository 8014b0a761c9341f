#include "base/settings/tags.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"

#define NAME setting_name(SETTING_TAGS)

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* How many bytes come before the first of `set`. */
static size_t length_before(struct span text, const char *set)
{
    size_t length = 0;
    while (length < text.length && !is_one_of(text.at[length], set))
        length++;
    return length;
}

static struct span after(struct span text, size_t length)
{
    return (struct span){text.at + length, text.length - length};
}

static struct span after_all(struct span text, const char *set)
{
    while (text.length && is_one_of(*text.at, set))
        text = after(text, 1);
    return text;
}

/* Moves on by one byte of the value, and gives that byte. */
static char take_byte(struct tag_spans *tag)
{
    const char c = *tag->value.at;
    tag->value = after(tag->value, tag->quoted && c == '"' ? 2 : 1);
    return c;
}

static bool values_are_equal(struct tag_spans a, struct tag_spans b)
{
    while (a.value.length && b.value.length)
        if (take_byte(&a) != take_byte(&b))
            return false;
    return a.value.length == b.value.length;
}

static size_t value_length(struct tag_spans tag)
{
    size_t length = 0;
    for (; tag.value.length; length++)
        take_byte(&tag);
    return length;
}

char *tag_value(const struct tag_spans *tag, char buffer[LONGEST_TAG_VALUE + 1])
{
    char *end = buffer;
    for (struct tag_spans rest = *tag; rest.value.length;)
        *end++ = take_byte(&rest);
    *end = '\0';
    return buffer;
}

static bool tag_split(struct span text, struct tag_spans *tag, struct problem *problem)
{
    const size_t length = length_before(text, "=");
    *tag = (struct tag_spans){span_trim((struct span){text.at, length}), span_of(""), false};
    if (length == text.length)
        return problem_set(problem, "%s: '%.*s' has no value; write KEY=VALUE, such as size=64",
                           NAME, SPAN_ARGS(span_trim(text)));
    tag->value = span_trim(after(text, length + 1));
    return true;
}

static bool check(struct tag_spans tag, struct problem *problem)
{
    if (!tag.key.length)
        return problem_set(problem, "%s: '=%.*s' has no key; write KEY=VALUE, such as size=64",
                           NAME, SPAN_ARGS(tag.value));
    if (tag.key.length > LONGEST_TAG_KEY)
        return problem_set(problem, "%s: the key '%.*s' is longer than %d bytes; shorten it", NAME,
                           SPAN_ARGS(tag.key), LONGEST_TAG_KEY);
    if (value_length(tag) > LONGEST_TAG_VALUE)
        return problem_set(problem, "%s: the value of '%.*s' is longer than %d bytes; shorten it",
                           NAME, SPAN_ARGS(tag.key), LONGEST_TAG_VALUE);
    return true;
}

bool tags_add(struct tag_list *list, struct tag_spans tag, struct problem *problem)
{
    if (!check(tag, problem))
        return false;
    for (const struct tag_spans *old = list->items; old < list->items + list->count; old++) {
        if (!spans_match(old->key, tag.key))
            continue;
        if (memcmp(old->key.at, tag.key.at, tag.key.length) != 0)
            return problem_set(problem,
                               "%s: the keys '%.*s' and '%.*s' differ only in case; keep one", NAME,
                               SPAN_ARGS(old->key), SPAN_ARGS(tag.key));
        return values_are_equal(*old, tag) ||
               problem_set(problem, "%s: '%.*s' is given twice, as '%.*s' and '%.*s'; keep one",
                           NAME, SPAN_ARGS(tag.key), SPAN_ARGS(old->value), SPAN_ARGS(tag.value));
    }
    if (list->count == MOST_TAGS)
        return problem_set(problem, "%s: a run takes at most %d tags; leave some out", NAME,
                           MOST_TAGS);
    list->items[list->count++] = tag;
    return true;
}

/* `rest` starts at the opening quote. False if the value does not end with the closing one. */
static bool take_quoted(struct span *rest, struct tag_spans *tag)
{
    for (size_t i = 1; i < rest->length; i++) {
        if (rest->at[i] != '"')
            continue;
        if (i + 1 < rest->length && rest->at[i + 1] == '"') {
            i++;
            continue;
        }
        const struct span next = after_all(after(*rest, i + 1), " \t");
        if (next.length && !is_one_of(*next.at, ",\r\n"))
            return false;
        *tag = (struct tag_spans){tag->key, {rest->at + 1, i - 1}, true};
        *rest = next;
        return true;
    }
    return false;
}

static void take_plain(struct span *rest, struct tag_spans *tag)
{
    const char *start = rest->at, *end = start;
    for (bool first = true;; first = false) {
        const struct span piece = {rest->at, length_before(*rest, ",\r\n")};
        if (!first && length_before(piece, "=") < piece.length)
            break;
        if (span_trim(piece).length)
            end = piece.at + piece.length;
        *rest = after(*rest, piece.length);
        if (!rest->length || *rest->at != ',')
            break;
        *rest = after(*rest, 1);
    }
    tag->value = span_trim((struct span){start, (size_t)(end - start)});
}

bool tags_read(struct span text, struct tag_list *list, struct problem *problem)
{
    list->count = 0;
    if (text.length > LONGEST_TAG_LIST)
        return problem_set(problem, "%s: the tags are longer than %d bytes in all; shorten them",
                           NAME, LONGEST_TAG_LIST);
    while ((text = after_all(text, ", \t\r\n")).length) {
        struct tag_spans tag;
        if (!tag_split((struct span){text.at, length_before(text, ",\r\n")}, &tag, problem))
            return false;
        text = after_all(after(text, length_before(text, "=") + 1), " \t");
        if (!text.length || *text.at != '"' || !take_quoted(&text, &tag))
            take_plain(&text, &tag);
        if (!tags_add(list, tag, problem))
            return false;
    }
    return true;
}

void tags_warn_of_fault(void)
{
    struct tag_list list;
    struct problem problem;
    if (!tags_read(span_of(setting(SETTING_TAGS)), &list, &problem))
        log_warn("%s. The run gets only the tags before that.", problem.text);
}
