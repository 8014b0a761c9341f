#include "base/text/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text/ascii.h"
#include "base/text/invisible.h"

bool problem_set(struct problem *problem, const char *format, ...)
{
    struct problem fresh = {""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *problem = fresh;
    return false;
}

struct span span_of(const char *text)
{
    return text ? (struct span){text, strlen(text)} : (struct span){"", 0};
}

static size_t blank_at_start(struct span text)
{
    return (uint8_t)text.at[0] < 0x80 ? ascii_is_blank(text.at[0]) : invisible_length(text);
}

static size_t blank_at_end(struct span text)
{
    const char *end = text.at + text.length;
    if ((uint8_t)end[-1] < 0x80)
        return ascii_is_blank(end[-1]);
    for (size_t length = 2; length <= 3 && length <= text.length; length++)
        if (invisible_length((struct span){end - length, length}) == length)
            return length;
    return 0;
}

struct span span_trim(struct span text)
{
    for (size_t length; text.length && (length = blank_at_start(text));)
        text = (struct span){text.at + length, text.length - length};
    for (size_t length; text.length && (length = blank_at_end(text));)
        text.length -= length;
    return text;
}

static bool is_same_letter(char a, char b)
{
    return a == b || ((a ^ b) == ('a' ^ 'A') && ascii_is_letter(a));
}

bool span_skip(struct span *text, const char *prefix)
{
    size_t i = 0;
    for (; prefix[i]; i++)
        if (i == text->length || !is_same_letter(text->at[i], prefix[i]))
            return false;
    text->at += i;
    text->length -= i;
    return true;
}

bool span_is(struct span text, const char *word)
{
    return span_skip(&text, word) && text.length == 0;
}

bool spans_match(struct span a, struct span b)
{
    size_t i = 0;
    while (i < a.length && i < b.length && is_same_letter(a.at[i], b.at[i]))
        i++;
    return i == a.length && i == b.length;
}

bool span_next(struct span *rest, char separator, struct span *item)
{
    if (!rest->at)
        return false;
    const char *end = memchr(rest->at, separator, rest->length);
    const size_t length = end ? (size_t)(end - rest->at) : rest->length;
    *item = span_trim((struct span){rest->at, length});
    *rest = end ? (struct span){end + 1, rest->length - length - 1} : (struct span){NULL, 0};
    return true;
}

bool span_to_number(struct span text, uint32_t base, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        const char c = ascii_lower(text.at[i]);
        const uint32_t digit = ascii_is_digit(c)      ? (uint32_t)(c - '0')
                               : c >= 'a' && c <= 'f' ? (uint32_t)(c - 'a' + 10)
                                                      : base;
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    if (text.length)
        *number = value;
    return text.length > 0;
}

bool span_next_number(struct span *rest, char separator, uint32_t base, uint64_t *number)
{
    struct span item;
    return span_next(rest, separator, &item) && span_to_number(item, base, number);
}

bool text_number_after(const char *text, const char *label, uint64_t *number)
{
    const char *digits = strstr(text, label);
    if (!digits)
        return false;
    digits += strlen(label);
    while (*digits == ' ' || *digits == '\t')
        digits++;
    size_t length = 0;
    while (ascii_is_digit(digits[length]))
        length++;
    return span_to_number((struct span){digits, length}, 10, number);
}

/* Markers hash a name whenever its buffer has changed, so this takes eight bytes at a step. */
uint64_t span_hash(struct span text)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = text.length, word = 0;
    size_t i = 0;
    for (; i + sizeof word <= text.length; i += sizeof word) {
        memcpy(&word, text.at + i, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    for (word = 0; i < text.length; i++)
        word = word << 8 | (uint8_t)text.at[i];
    hash = (hash ^ word) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, over the first bytes of what was typed. */
void nearest_offer(struct nearest *nearest, const char *candidate)
{
    uint32_t row[97];
    const size_t length =
        nearest->typed.length < COUNT_OF(row) ? nearest->typed.length : COUNT_OF(row) - 1;
    for (uint32_t i = 0; i <= length; i++)
        row[i] = i;
    for (const char *c = candidate; *c; c++) {
        uint32_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const uint32_t replaced =
                diagonal + (ascii_lower(*c) != ascii_lower(nearest->typed.at[i - 1]));
            diagonal = row[i];
            row[i] = least(replaced, least(row[i], row[i - 1]) + 1);
        }
    }
    if (!nearest->best || row[length] < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = row[length];
    }
}

bool text_append(char *buffer, size_t size, const char *format, ...)
{
    const size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    const int wanted = vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
    return wanted >= 0 && (size_t)wanted < size - used;
}

const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
