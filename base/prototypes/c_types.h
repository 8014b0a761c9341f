/* The types in C declarations, as far as they decide how a value is passed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/prototypes/c_tokens.h"

enum c_class {
    C_VOID,
    C_INTEGER,
    C_POINTER,
    C_FLOAT,
    C_DOUBLE,
    C_LONG_DOUBLE,
    C_COMPLEX_FLOAT,
    C_COMPLEX_DOUBLE,
    C_COMPLEX_LONG_DOUBLE,
    C_STRUCT,
    C_UNKNOWN,
};

struct c_type {
    enum c_class base; /* what is left without the stars */
    uint32_t stars;    /* an array or a function counts as one */
    uint8_t bytes;     /* of an integer base; 0 if that is not known */
    bool is_signed;
    struct span word; /* that names the base, for messages */
};

static inline enum c_class c_type_class(const struct c_type *type)
{
    return type->stars ? C_POINTER : type->base;
}

/* Reads what stands before a declaration's name. False if that holds no type. */
bool c_type_read(struct c_tokens *tokens, struct c_type *type);

/* Reads further stars, with their qualifiers. */
void c_type_read_stars(struct c_tokens *tokens, struct c_type *type);

/* Moves past a qualifier or an attribute, if one comes next. */
bool c_type_skip_qualifier(struct c_tokens *tokens);

/* Whether a word looks like a header's macro: __THROW, __wur, API_EXPORT. */
bool c_type_is_macro(struct span word);
