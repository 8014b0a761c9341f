#include "tools/lib/display.h"

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/text/ascii.h"
#include "base/text/invisible.h"
#include "tools/lib/brief_names.h"
#include "tools/lib/memory.h"

struct character {
    uint32_t bytes;
    uint32_t width;
    bool valid, printable;
};

static bool reorders_text(wchar_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct character character_at(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return (struct character){.bytes = 1, .width = 1, .valid = true, .printable = true};
    /* Output is UTF-8 whatever the user's locale. Without this one, only ASCII is printable. */
    static _Atomic(locale_t) utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t before = uselocale(utf8);
    wchar_t code = 0;
    mbstate_t state = {0};
    const size_t bytes = mbrtowc(&code, text, strnlen(text, 4), &state);
    const int width = wcwidth(code);
    uselocale(before);
    if (bytes == 0 || bytes > 4 || code > 0x10ffff)
        return (struct character){.bytes = 1};
    return (struct character){.bytes = (uint32_t)bytes,
                              .width = width > 0 ? (uint32_t)width : 0,
                              .valid = true,
                              .printable = width >= 0 && !reorders_text(code)};
}

char *display_valid(const char *text)
{
    char *const result = new_array(strlen(text) + 1, 3);
    for (char *end = result; *text;) {
        const struct character next = character_at(text);
        end = next.valid ? mempcpy(end, text, next.bytes) : stpcpy(end, "\xef\xbf\xbd");
        text += next.bytes;
    }
    return result;
}

static char *escape(const char *text, const char *keep, bool for_shell)
{
    const size_t most = for_shell ? sizeof "'\"$(printf '\\NNN')\"'" : sizeof "\\xNN";
    char *const result = new_array(strlen(text) + 1, most);
    for (char *end = result; *text;) {
        const struct character next = character_at(text);
        if (next.printable || strchr(keep, *text)) {
            end = mempcpy(end, text, next.bytes);
            text += next.bytes;
        } else {
            end += snprintf(end, most, for_shell ? "'\"$(printf '\\%03o')\"'" : "\\x%02x",
                            (unsigned char)*text++);
        }
    }
    return result;
}

char *display_escaped(const char *text, const char *keep)
{
    return escape(text, keep, false);
}

uint32_t display_width(const char *escaped)
{
    uint32_t width = 0;
    while (*escaped) {
        const struct character next = character_at(escaped);
        width += next.width;
        escaped += next.bytes;
    }
    return width;
}

/* The end of the longest beginning that takes at most `width` columns. */
static const char *fitting_end(const char *text, uint32_t width)
{
    while (*text) {
        const struct character next = character_at(text);
        if (next.width > width)
            break;
        width -= next.width;
        text += next.bytes;
    }
    return text;
}

static char *without_middle(const char *escaped, uint32_t width)
{
    const uint32_t full = display_width(escaped);
    if (full <= width)
        return new_string("%s", escaped);
    const uint32_t room = width > 3 ? width - 3 : 0;
    const size_t indent = strspn(escaped, " ");
    const uint32_t tail_width = indent < room ? (room - (uint32_t)indent) / 3 : 0;
    const char *tail = fitting_end(escaped, full - tail_width);
    while (display_width(tail) > tail_width)
        tail += character_at(tail).bytes;
    const char *head_end = fitting_end(escaped, room - tail_width);
    return new_string("%.*s...%s", (int)(head_end - escaped), escaped, tail);
}

char *display_shortened(const char *escaped, uint32_t width)
{
    SCOPED_STRING text = new_string("%s", escaped);
    for (uint32_t step = 0; step < BRIEF_STEPS && display_width(text) > width; step++) {
        SCOPED_STRING longer = text;
        text = name_made_briefer(longer, step);
    }
    return without_middle(text, width);
}

static void put_shell_word(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=%@:,./";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

char *display_shell_words(const char *const words[], uint32_t count)
{
    struct builder line;
    FILE *out = builder_start(&line);
    for (uint32_t i = 0; i < count; i++) {
        if (i)
            fputc(' ', out);
        put_shell_word(out, words[i]);
    }
    return builder_finish(&line);
}

char *display_for_shell(const char *word)
{
    SCOPED_STRING quoted = display_shell_words(&word, 1);
    return escape(quoted, "\n\t", true);
}

char *display_formatted(const char *keep, const char *format, va_list arguments)
{
    struct builder raw;
    vfprintf(builder_start(&raw), format, arguments);
    SCOPED_STRING text = builder_finish(&raw);
    return display_escaped(text, keep);
}

char *display_message(const char *format, va_list arguments)
{
    struct builder raw;
    vfprintf(builder_start(&raw), format, arguments);
    SCOPED_STRING text = builder_finish(&raw);
    const size_t size = INVISIBLE_GROWTH * strlen(text) + 1;
    text = resize_array(text, size, 1);
    text_show_invisible(text, size);
    return display_escaped(text, "");
}

void display_paragraph(FILE *out, uint32_t width, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_STRING text = display_formatted("", format, arguments);
    va_end(arguments);

    const uint32_t indent = display_width(label);
    const char *rest = text;
    do {
        const char *end = fitting_end(rest, width - indent);
        const char *space = *end ? memrchr(rest, ' ', (size_t)(end - rest) + 1) : NULL;
        /* A number stays with its unit. */
        const char *before =
            space && space > rest && ascii_is_digit(space[-1]) && strcspn(space + 1, " ,;.)") <= 2
                ? memrchr(rest, ' ', (size_t)(space - rest))
                : NULL;
        if (space && space > rest)
            end = before && before > rest ? before : space;
        fprintf(out, "%-*s%.*s\n", (int)indent, rest == text ? label : "", (int)(end - rest), rest);
        rest = end + strspn(end, " ");
    } while (*rest);
}

/* As -5 or +1.5e-3, which a spreadsheet takes for a number too. */
static bool is_signed_number(const char *text)
{
    char *end = NULL;
    if (!strchr("+-", *text) || text[strspn(text, "0123456789+-.eE")])
        return false;
    (void)strtod(text, &end);
    return !*end;
}

char *display_csv_cell(const char *text)
{
    char *safe = display_escaped(text ? text : "", "\n");
    /* Text that already has the guard gets another, so that no two texts become one. */
    const char first = safe[strspn(safe, " \n'")];
    const bool formula = first && strchr("=+-@", first) && !is_signed_number(safe);
    /* Some spreadsheets split at semicolons or spaces, which would start a new cell. */
    if (!formula && !strpbrk(safe, "\",; \n"))
        return safe;
    char *cell = new_array(strlen(safe) + 2, 2), *end = stpcpy(cell, formula ? "\"'" : "\"");
    for (const char *at = safe; *at; *end++ = *at++)
        if (*at == '"')
            *end++ = '"';
    *end = '"';
    release(safe);
    return cell;
}

void csv_put_cell(FILE *out, const char *text, const char *end)
{
    SCOPED_STRING cell = display_csv_cell(text);
    fputs(cell, out);
    fputs(end, out);
}
