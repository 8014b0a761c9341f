/* Redirects the imports of loaded objects to wrappers. Everything here needs the lock.
 *
 * Unlike exported names, that costs nothing while it is off, and keeps the order of PMPI tools. */
#pragma once

#include <stdbool.h>

#include "base/elf/symbols.h"
#include "base/loading/import_entry.h"

/* A family of wrappers. */
struct redirection {
    /* What the family knows of the function, or null if it is none of its own. */
    void *(*find)(const char *name);
    /* What the importer should call in place of `target`; null leaves the import alone. */
    void *(*wrapper)(void *function, void *target, const object *importer,
                     const struct import *import);
    /* If not null, it is told of an import that escapes, in place of a warning. */
    void (*missed)(void *function);
    /* If not null, whether this importer's calls matter at all. */
    bool (*is_needed)(void *function, const object *importer);
    /* If not null, it is told in place of `missed` if only the loader knows the import's library.
     */
    void (*is_ambiguous)(void *function);
};

/* Once, while only the objects that the program started with are loaded. */
void imports_start(void);

/* Each import goes to the first family that knows its name. One may be added at any time. */
void imports_add(const struct redirection *family);

/* Exempts the object that holds `address`, because wrappers call into it. */
void imports_spare(const void *address);

/* Redirects the objects that were loaded since the last call. */
void imports_redirect(void);

/* Changes a symbol that the object defines, for dlsym() and for imports that are yet to be bound.
 */
bool imports_point_symbol(const object *loaded, const Elf64_Sym *symbol, const void *function);

/* Warns if an object has escaped that. */
void imports_warn_of_missed(void);
