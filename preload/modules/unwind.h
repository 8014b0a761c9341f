/* The private module that walks stacks, with a hidden copy of the compiler's unwinder. That needs
 * no descriptor and no system call, and cannot stand in for the one that the application loads. */
#pragma once

#include <stdint.h>

struct unwind_module {
    /* Stores an address within each call on the caller's stack, the innermost first, and returns
     * their number. */
    int32_t (*walk)(const void *calls[], int32_t most);
};
