#include "base/text/invisible.h"

#include <string.h>
#include <sys/param.h>

/* Joiners shape words and emoji, so they stay. */
enum { GOES = 0, STAYS = 1 };

static const struct kind {
    uint16_t first, last;
    char plain;
    char name[19];
} kinds[] = {
    {0x0085, 0x0085, '\n', "line break"},       {0x00a0, 0x00a0, ' ', "no-break space"},
    {0x00ad, 0x00ad, GOES, "soft hyphen"},      {0x034f, 0x034f, STAYS, "joiner"},
    {0x061c, 0x061c, GOES, "direction mark"},   {0x180e, 0x180e, STAYS, "separator"},
    {0x2000, 0x200a, ' ', "typographic space"}, {0x200b, 0x200b, GOES, "zero-width space"},
    {0x200c, 0x200d, STAYS, "joiner"},          {0x200e, 0x200f, GOES, "direction mark"},
    {0x2028, 0x2029, '\n', "line break"},       {0x202a, 0x202e, GOES, "direction mark"},
    {0x202f, 0x202f, ' ', "no-break space"},    {0x205f, 0x205f, ' ', "typographic space"},
    {0x2060, 0x2064, GOES, "invisible sign"},   {0x2066, 0x2069, GOES, "direction mark"},
    {0x3000, 0x3000, ' ', "wide space"},        {0xfe00, 0xfe0f, STAYS, "variation selector"},
    {0xfeff, 0xfeff, GOES, "byte-order mark"},
};

struct invisible {
    const struct kind *kind; /* null for any other byte */
    uint32_t code;
    size_t length;
};

/* All of them take two or three bytes in UTF-8. */
static struct invisible invisible_at(struct span text)
{
    const struct invisible other = {.length = 1};
    const uint8_t *bytes = (const uint8_t *)text.at;
    if (!text.length || bytes[0] < 0xc2 || bytes[0] > 0xef)
        return other;
    const size_t length = bytes[0] < 0xe0 ? 2 : 3;
    uint32_t code = bytes[0] & 0x1f;
    for (size_t i = 1; i < length; i++) {
        if (i == text.length || (bytes[i] & 0xc0) != 0x80)
            return other;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (code >= kind->first && code <= kind->last)
            return (struct invisible){kind, code, length};
    return other;
}

size_t invisible_length(struct span text)
{
    const struct invisible found = invisible_at(text);
    return found.kind && found.kind->plain != STAYS ? found.length : 0;
}

size_t text_make_plain(char *text)
{
    size_t used = 0;
    for (const char *at = text, *end = at + strlen(at); at < end;) {
        const struct invisible found = invisible_at((struct span){at, (size_t)(end - at)});
        if (!found.kind || found.kind->plain == STAYS) {
            text[used++] = *at++;
            continue;
        }
        if (found.kind->plain != GOES)
            text[used++] = found.kind->plain;
        at += found.length;
    }
    text[used] = '\0';
    return used;
}

void text_show_invisible(char *text, size_t size)
{
    for (char *at = text, *end = at + strlen(at); at < end; at++) {
        const struct invisible found = invisible_at((struct span){at, (size_t)(end - at)});
        char shown[2 * INVISIBLE_GROWTH] = "";
        if (!found.kind)
            continue;
        text_append(shown, sizeof shown, "<U+%04X %s>", found.code, found.kind->name);
        const size_t room = size - 1 - (size_t)(at - text);
        const size_t length = strnlen(shown, room);
        const size_t rest = MIN((size_t)(end - at) - found.length, room - length);
        memmove(at + length, at + found.length, rest);
        memcpy(at, shown, length);
        end = at + length + rest;
        *end = '\0';
    }
}
