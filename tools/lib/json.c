#include "tools/lib/json.h"

#include <math.h>
#include <string.h>

#include "tools/lib/digits.h"

/* Takes the next character, or one byte that starts none. */
static uint32_t take_character(const unsigned char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000}, replacement = 0xfffd;
    const unsigned char first = *(*text)++;
    if (first < 0x80)
        return first;
    if (first < 0xc0 || first >= 0xf8)
        return replacement;
    const int more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    uint32_t code = first & 0x3fU >> more;
    for (int i = 0; i < more; i++) {
        if (((*text)[i] & 0xc0) != 0x80)
            return replacement;
        code = code << 6 | ((*text)[i] & 0x3f);
    }
    if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return replacement;
    *text += more;
    return code;
}

/* A number, or an escape, with the punctuation up to the next look at the room that is left. */
enum { LONGEST_WORD = DIGITS_SIZE + 32 };

/* These take the end of the pending bytes, and return the new one. */
static char *flush(struct json *json, const char *end)
{
    fwrite_unlocked(json->bytes, 1, (size_t)(end - json->bytes), json->out);
    json->pending = 0;
    return json->bytes;
}

static const char *full_mark(const struct json *json)
{
    return json->bytes + sizeof json->bytes - LONGEST_WORD;
}

static char *add_special(char *end, uint32_t code)
{
    if (code > 0xffff)
        return end + snprintf(end, LONGEST_WORD, "\\u%04X\\u%04X", 0xd7c0 + (code >> 10),
                              0xdc00 + (code & 0x3ff));
    if (code != '"' && code != '\\' && code != '\n')
        return end + snprintf(end, LONGEST_WORD, "\\u%04X", code);
    *end++ = '\\';
    *end++ = (char)(code == '\n' ? 'n' : code);
    return end;
}

static char *add_string(struct json *json, char *end, const char *text)
{
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... ';'] = true, ['=' ... '['] = true, [']' ... '~'] = true};
    const char *const full = full_mark(json);
    *end++ = '"';
    for (const unsigned char *rest = (const unsigned char *)text;;) {
        while (is_plain[*rest] && end < full)
            *end++ = (char)*rest++;
        if (end >= full)
            end = flush(json, end);
        else if (!*rest)
            break;
        else if (*rest == '<' && !json->in_html)
            *end++ = (char)*rest++;
        else
            end = add_special(end, take_character(&rest));
    }
    *end++ = '"';
    return end;
}

ALWAYS_INLINE char *start_value(struct json *json, const char *key)
{
    const bool own_line = json->shapes[json->depth] == AS_LINES;
    char *end = json->bytes + json->pending;
    if (json->follows && json->depth) {
        *end++ = ',';
        if (!json->compact && !own_line)
            *end++ = ' ';
    }
    if (own_line) {
        *end++ = '\n';
        for (uint32_t i = 0; !json->compact && i < json->depth / 2; i++)
            *end++ = ' ';
    }
    if (key) {
        end = add_string(json, end, key);
        *end++ = ':';
        if (!json->compact)
            *end++ = ' ';
    }
    json->follows = true;
    return end;
}

static void finish(struct json *json, const char *end)
{
    json->pending = (uint32_t)(end - json->bytes);
    if (end >= full_mark(json) || !json->depth || json->shapes[json->depth] == AS_LINES)
        flush(json, end);
}

static void put_word(struct json *json, const char *key, const char *word)
{
    char *end = start_value(json, key);
    while (*word)
        *end++ = *word++;
    finish(json, end);
}

bool json_begin(struct json *json, const char *key, enum json_shape shape)
{
    put_word(json, key, shape == AS_OBJECT ? "{" : "[");
    json->shapes[++json->depth] = (uint8_t)shape;
    json->follows = false;
    return true;
}

void json_end(struct json *json)
{
    char *end = json->bytes + json->pending;
    *end++ = json->shapes[json->depth--] == AS_OBJECT ? '}' : ']';
    json->follows = true;
    if (!json->depth && !json->in_html)
        *end++ = '\n';
    finish(json, end);
}

struct json json_branch(const struct json *json, FILE *out)
{
    struct json branch = *json;
    branch.out = out;
    branch.follows = false;
    branch.pending = 0;
    return branch;
}

void json_put_lines(struct json *json, const char *text, size_t size)
{
    flush(json, json->bytes + json->pending);
    if (size && json->follows)
        fputc(',', json->out);
    fwrite(text, 1, size, json->out);
    json->follows |= size > 0;
}

void json_put_null(struct json *json, const char *key)
{
    put_word(json, key, "null");
}

void json_put_flag(struct json *json, const char *key, bool flag)
{
    put_word(json, key, flag ? "true" : "false");
}

void json_put_integer(struct json *json, const char *key, int64_t integer)
{
    finish(json, digits_of_integer(start_value(json, key), integer));
}

void json_put_text(struct json *json, const char *key, const char *text)
{
    if (text)
        finish(json, add_string(json, start_value(json, key), text));
    else
        json_put_null(json, key);
}

void json_put_number(struct json *json, const char *key, double number)
{
    const double largest = json->digits ? 1e6 : 0x1p63;
    if (number > -largest && number < largest && number == (double)(int64_t)number)
        json_put_integer(json, key, (int64_t)number);
    else
        json_put_real(json, key, number);
}

void json_put_real(struct json *json, const char *key, double real)
{
    if (!isfinite(real)) {
        json_put_null(json, key);
        return;
    }
    char *at = start_value(json, key);
    char *end = digits_of_real(at, real, json->digits ? json->digits : 15);
    while (at < end && *at != '.' && *at != 'e')
        at++;
    finish(json, at < end ? end : mempcpy(end, ".0", 2));
}
