#include "backends/events/spelling.h"

#include <string.h>

#include "base/text/ascii.h"

static struct span after(struct span text, const char *position)
{
    return (struct span){position + 1, text.length - (size_t)(position + 1 - text.at)};
}

static struct span before(struct span text, const char *position)
{
    return span_trim((struct span){text.at, (size_t)(position - text.at)});
}

bool spelling_next(struct span *rest, struct span *item)
{
    if (!rest->at)
        return false;
    bool in_terms = false, in_quotes = false, in_braces = false;
    for (const char *c = rest->at; c < rest->at + rest->length; c++) {
        in_quotes ^= *c == '\'';
        if (in_quotes)
            continue;
        in_terms ^= *c == '/';
        if (*c == '{' || *c == '}')
            in_braces = *c == '{';
        if (*c == ',' && !in_terms && !in_braces) {
            *item = before(*rest, c);
            *rest = after(*rest, c);
            return true;
        }
    }
    *item = span_trim(*rest);
    *rest = (struct span){NULL, 0};
    return true;
}

bool spelling_tidy(struct span text, char tidy[SPELLING_SIZE])
{
    static const char punctuation[] = ",/:=";
    size_t length = 0;
    bool in_quotes = false, gap = false;
    for (const char *c = text.at; c < text.at + text.length; c++) {
        if (!in_quotes && ascii_is_blank(*c)) {
            gap = length && !strchr(punctuation, tidy[length - 1]);
            continue;
        }
        if (length + 3 > SPELLING_SIZE)
            return false;
        if (gap && !strchr(punctuation, *c))
            tidy[length++] = ' ';
        tidy[length++] = *c;
        in_quotes ^= *c == '\'';
        gap = false;
    }
    tidy[length] = '\0';
    return true;
}

bool spellings_equal(struct span a, struct span b)
{
    for (a = span_trim(a), b = span_trim(b); a.length; a = span_trim(after(a, a.at))) {
        if (!span_skip(&b, (const char[]){a.at[0], '\0'}))
            return false;
        b = span_trim(b);
    }
    return b.length == 0;
}

bool spelling_add_modes(struct span letters, enum event_modes *modes)
{
    enum event_modes sum = *modes;
    while ((letters = span_trim(letters)).length) {
        if (span_skip(&letters, "u"))
            sum |= MODE_USER;
        else if (span_skip(&letters, "k"))
            sum |= MODE_KERNEL;
        /* p makes samples precise, and changes no count. */
        else if (!span_skip(&letters, "p") && !span_skip(&letters, ":"))
            return false;
    }
    *modes = sum;
    return true;
}

const char *spelling_of_modes(enum event_modes modes)
{
    static const char *const texts[] = {"", ":u", ":k", ":uk"};
    return texts[modes];
}

bool spelling_parse(struct span text, struct spelling *spelling, struct problem *problem)
{
    text = span_trim(text);
    *spelling = (struct spelling){.whole = text, .head = text};
    const char *const open = memchr(text.at, '/', text.length);
    if (open) {
        const char *const close = memrchr(text.at, '/', text.length);
        if (close == open)
            return problem_set(problem, "'%.*s' lacks its closing slash; write PMU/TERM=VALUE,.../",
                               SPAN_ARGS(text));
        spelling->head = before(text, open);
        spelling->terms = before(after(text, open), close);
        if (!spelling_add_modes(after(text, close), &spelling->modes))
            return problem_set(problem,
                               "'%.*s' has '%.*s' after its last slash; only the modifiers u and k "
                               "go there, and a comma separates events",
                               SPAN_ARGS(text), SPAN_ARGS(after(text, close)));
    }
    /* Other colons belong to a name, as libpfm4 spells them. */
    const char *colon;
    while ((colon = memrchr(spelling->head.at, ':', spelling->head.length)) &&
           spelling_add_modes(after(spelling->head, colon), &spelling->modes))
        spelling->head = before(spelling->head, colon);
    return spelling->head.length || problem_set(problem, "'%.*s' names no event", SPAN_ARGS(text));
}

bool spelling_next_term(struct span *rest, struct term *term)
{
    do {
        if (!spelling_next(rest, &term->value))
            return false;
    } while (!term->value.length);
    span_next(&term->value, '=', &term->key);
    const struct span value = term->value = span_trim(term->value);
    if (value.length >= 2 && value.at[0] == '\'' && value.at[value.length - 1] == '\'')
        term->value = span_trim((struct span){value.at + 1, value.length - 2});
    return true;
}

bool spelling_number(struct span text, uint64_t *number)
{
    const uint32_t base = span_skip(&text, "0x") ? 16 : 10;
    return span_to_number(text, base, number);
}
