#include "tools/lib/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

static void write_string(const struct json *json, const char *text)
{
    putc_unlocked('"', json->out);
    for (const unsigned char *rest = (const unsigned char *)text; *rest;) {
        const uint32_t code = take_character(&rest);
        if (code == '"' || code == '\\' || code == '\n')
            fprintf(json->out, "\\%c", code == '\n' ? 'n' : (char)code);
        else if (code > 0xffff)
            fprintf(json->out, "\\u%04X\\u%04X", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
        else if (code < ' ' || code > '~' || (code == '<' && json->in_html))
            fprintf(json->out, "\\u%04X", code);
        else
            putc_unlocked((int)code, json->out);
    }
    putc_unlocked('"', json->out);
}

/* Writes what comes before a value, and returns where that goes. */
static FILE *start_value(struct json *json, const char *key)
{
    const bool own_line = json->shapes[json->depth] == AS_LINES;
    if (json->follows && json->depth)
        fputs(json->compact || own_line ? "," : ", ", json->out);
    if (own_line)
        fprintf(json->out, "\n%*s", json->compact ? 0 : (int)json->depth / 2, "");
    if (key) {
        write_string(json, key);
        fputs(json->compact ? ":" : ": ", json->out);
    }
    json->follows = true;
    return json->out;
}

bool json_begin(struct json *json, const char *key, enum json_shape shape)
{
    fputc(shape == AS_OBJECT ? '{' : '[', start_value(json, key));
    json->shapes[++json->depth] = (uint8_t)shape;
    json->follows = false;
    return true;
}

void json_end(struct json *json)
{
    fputc(json->shapes[json->depth--] == AS_OBJECT ? '}' : ']', json->out);
    json->follows = true;
    if (!json->depth && !json->in_html)
        fputc('\n', json->out);
}

void json_put_null(struct json *json, const char *key)
{
    fputs("null", start_value(json, key));
}

void json_put_flag(struct json *json, const char *key, bool flag)
{
    fputs(flag ? "true" : "false", start_value(json, key));
}

void json_put_integer(struct json *json, const char *key, int64_t integer)
{
    fprintf(start_value(json, key), "%" PRId64, integer);
}

void json_put_text(struct json *json, const char *key, const char *text)
{
    start_value(json, key);
    if (text)
        write_string(json, text);
    else
        fputs("null", json->out);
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
    char text[32] = "null";
    if (isfinite(real))
        snprintf(text, sizeof text, "%.*g", json->digits ? json->digits : 15, real);
    fputs(text, start_value(json, key));
    if (!strpbrk(text, ".en"))
        fputs(".0", json->out);
}
