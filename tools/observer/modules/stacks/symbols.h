/* The functions that a file names, and the stubs of its PLT. */
#pragma once

#include "tools/observer/modules/stacks/common.h"
#include "tools/observer/modules/stacks/image.h"
#include "tools/observer/modules/stacks/stacks.h"

struct symbol {
    uint32_t start, size; /* from the first segment's address */
    uint32_t name;        /* its offset in the file's table, or its position in `names` */
    uint8_t binding;      /* higher is more public */
    bool is_dynamic, is_stub, is_named;
};

/* Start with zeros. */
struct symbols {
    bool is_loaded;
    LIST_OF(struct symbol) sorted;
    LIST_OF(char *) names; /* those that were asked for */
};

/* All zeros if no symbol covers the address. */
struct code_function symbols_function_at(const struct image *image, struct symbols *symbols,
                                         uint64_t address);
void symbols_free(struct symbols *symbols);
