#include "tools/perfrt/launchers/launch.h"

#include <string.h>

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static struct span unquoted(struct span text)
{
    const bool quoted =
        text.length > 1 && is_quote(text.at[0]) && text.at[text.length - 1] == text.at[0];
    return quoted ? (struct span){text.at + 1, text.length - 2} : text;
}

static size_t length_before(struct span text, char separator, char other)
{
    size_t length = 0;

    for (char quote = 0; length < text.length; length++) {
        const char c = text.at[length];

        if (!quote && (c == separator || c == other))
            break;
        if (quote ? c == quote : is_quote(c))
            quote = (char)(quote ^ c);
    }
    return length;
}

bool launch_text_next_word(struct span *rest, struct span *word)
{
    *rest = span_trim(*rest);
    if (!rest->length || rest->at[0] == '#')
        return false;
    const size_t length = length_before(*rest, ' ', '\t');
    *word = unquoted((struct span){rest->at, length});
    *rest = (struct span){rest->at + length, rest->length - length};
    return true;
}

bool launch_text_next_item(struct span *rest, char separator, struct span *item)
{
    if (!rest->at)
        return false;
    *item = (struct span){rest->at, length_before(*rest, separator, separator)};
    *rest = item->length == rest->length
                ? (struct span){0}
                : (struct span){rest->at + item->length + 1, rest->length - item->length - 1};
    return true;
}

static bool is_exactly(struct span text, const char *word)
{
    return text.length == strlen(word) && !memcmp(text.at, word, text.length);
}

/* Of "NAME=VALUE", where spaces may surround the sign. */
static struct span value_in(struct span assignment, const char *name)
{
    struct span given;

    if (!span_next(&assignment, '=', &given) || !assignment.at || !is_exactly(given, name))
        return (struct span){0};
    return unquoted(span_trim(assignment));
}

/* The words after -x: "NAME=VALUE", or "NAME", "=" and "VALUE". */
static struct span variable_in(struct span rest, const char *name)
{
    struct span first, sign, value;

    if (!launch_text_next_word(&rest, &first))
        return (struct span){0};
    if (is_exactly(first, name) && launch_text_next_word(&rest, &sign) && is_exactly(sign, "=") &&
        launch_text_next_word(&rest, &value))
        return value;
    return value_in(first, name);
}

static struct span parameter_in(struct span rest, const char *name)
{
    struct span given, value;

    return launch_text_next_word(&rest, &given) && is_exactly(given, name) &&
                   launch_text_next_word(&rest, &value)
               ? value
               : (struct span){0};
}

static struct span last_in_file(struct span file, const char *name, bool is_variable)
{
    struct span last = {0}, line, word;

    while (span_next(&file, '\n', &line)) {
        struct span found = is_variable ? (struct span){0} : value_in(line, name);

        while (!found.at && launch_text_next_word(&line, &word)) {
            span_skip(&word, "-");
            if (is_variable && (is_exactly(word, "x") || is_exactly(word, "-x")))
                found = variable_in(line, name);
            if (!is_variable && (is_exactly(word, "mca") || is_exactly(word, "-mca")))
                found = parameter_in(line, name);
        }
        last = found.at ? found : last;
    }
    return last;
}

struct span launch_text_parameter(struct span file, const char *name)
{
    return last_in_file(file, name, false);
}

struct span launch_text_variable(struct span file, const char *name)
{
    return last_in_file(file, name, true);
}

struct span launch_text_assigned(struct span list, char separator, const char *name)
{
    struct span last = {0}, item;

    while (launch_text_next_item(&list, separator, &item)) {
        const struct span found = value_in(unquoted(item), name);
        last = found.at ? found : last;
    }
    return last;
}
