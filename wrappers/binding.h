/* Where an import leads, also if the loader has not bound it yet. */
#pragma once

#include <stdint.h>

#include "base/elf/symbols.h"

enum binding {
    BINDING_FOUND,
    BINDING_NONE,      /* no function, or one that is reached through another import */
    BINDING_PENDING,   /* no library has the function yet */
    BINDING_AMBIGUOUS, /* only the loader knows which library the importer will get */
};

/* Notes which objects the program started with: each of them sees the others in their order. */
void binding_start(uint32_t object_count);

/* `position` is the importer's in the order of loading. */
enum binding binding_find(const object *importer, uint32_t position, const struct import *import,
                          void **target);
