/* The C prototypes in PERFRT_WRAP. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/prototypes/c_types.h"
#include "base/text/text.h"

enum { PROTOTYPE_MAX_PARAMETERS = 48, PROTOTYPE_MAX_NAME = 1000 };

/* Its spans point into the text that was read. */
struct prototype {
    struct span name;
    enum c_class result;
    uint32_t count;
    uint8_t parameters[PROTOTYPE_MAX_PARAMETERS]; /* enum c_class */
    bool is_unspecified;                          /* "f()", which says nothing in C */
    uint32_t strings;                             /* parameters that point to char */
    struct split {
        struct span name; /* empty if the region is not split */
        uint32_t index;
        struct c_type type;
    } split;
};

/* Calls `visit`, which may be null, for each prototype up to the first that cannot be wrapped. */
typedef void prototype_visitor(const struct prototype *prototype, void *context);
bool prototypes_read(struct span text, prototype_visitor *visit, void *context,
                     struct problem *problem);
