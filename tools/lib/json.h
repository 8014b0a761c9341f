/* Writes JSON as it goes, in ASCII. Start with `out`. Within an object each call takes a `key`;
 * elsewhere that is null. Any bytes are safe: what is not UTF-8 becomes U+FFFD. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"

struct json {
    FILE *out;
    int digits;   /* significant ones; 0 for all that a double holds */
    bool compact; /* no blanks */
    bool in_html; /* no "<", which could end the element */
    bool follows; /* a value at this depth */
    uint32_t depth;
    uint8_t shapes[16];
    /* What `out` gets at the end of a line or of the outermost value: one call costs less. */
    uint32_t pending;
    char bytes[1024];
};

enum json_shape { AS_OBJECT, AS_ARRAY, AS_LINES /* an array with a line for each element */ };

/* Returns true. The end of the outermost value also ends the line, unless that is HTML's. */
bool json_begin(struct json *json, const char *key, enum json_shape shape);
void json_end(struct json *json);

/* These put the two calls around the statement that follows them. */
#define IN_OBJECT(json, key) BETWEEN(json_begin(json, key, AS_OBJECT), json_end(json))
#define IN_ARRAY(json, key) BETWEEN(json_begin(json, key, AS_ARRAY), json_end(json))
#define IN_LINES(json, key) BETWEEN(json_begin(json, key, AS_LINES), json_end(json))

/* A writer of further elements for the lines that are open, and how to add what it has written. */
struct json json_branch(const struct json *json, FILE *out);
void json_put_lines(struct json *json, const char *text, size_t size);

void json_put_null(struct json *json, const char *key);
void json_put_flag(struct json *json, const char *key, bool flag);
void json_put_integer(struct json *json, const char *key, int64_t integer);

/* Null for a null text. */
void json_put_text(struct json *json, const char *key, const char *text);

/* Null unless it is finite. A number is an integer if it is whole; a real never is. */
void json_put_number(struct json *json, const char *key, double number);
void json_put_real(struct json *json, const char *key, double real);
