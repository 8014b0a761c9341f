#include "preload/next.h"

#include <stdbool.h>

#include "base/compiler.h"
#include "base/elf/symbols.h"

static struct next_functions functions;

const struct next_functions *next(void)
{
    static bool known;
    if (unlikely(!__atomic_load_n(&known, __ATOMIC_ACQUIRE))) {
        KEEP_ERRNO;
        libc_parts_load();
#define LOOK_UP(result, name, parameters)                                                          \
    __atomic_store_n(&functions.name, symbols_find(#name, &functions), __ATOMIC_RELAXED);
        NEXT_FUNCTIONS(LOOK_UP)
        /* Pairs with the load above. */
        __atomic_store_n(&known, true, __ATOMIC_RELEASE);
    }
    return &functions;
}
