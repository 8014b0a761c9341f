/* The dynamic symbols of loaded objects. Nothing here calls dlsym(), which would clear the
 * application's dlerror(), allocate, and miss libraries that were opened RTLD_LOCAL. */
#pragma once

#include "base/elf/objects.h"

/* The first definition of a function or variable in an object loaded after the one that holds
 * `after`; with a null `after`, in any object. Null if there is none. */
void *symbols_find(const char *name, const void *after);

/* Its definition in the object that holds `within`, or null. */
void *symbols_find_within(const char *name, const void *within);

/* The entry with which an object defines the name, or null. */
const Elf64_Sym *symbols_entry_in(const object *loaded, const char *name);

/* The name that a library gives itself, whatever file it was opened as; null if it has none. */
const char *symbols_soname_of(const object *loaded);

/* Visits each entry of an object's global offset table that the loader fills by name. */
typedef void import_visitor(const char *name, void **entry, void *context);
void symbols_each_import(const object *loaded, import_visitor *visit, void *context);

/* Whether it has one for a name that it does not define. */
bool symbols_imports(const object *loaded, const char *name);

/* Such an entry, or a pointer in an object's data that the loader sets by name. */
struct import {
    const char *name;
    void **entry;
    enum { IMPORT_CALL, IMPORT_ADDRESS, IMPORT_DATA } kind; /* only a call may be bound lazily */
    uint32_t symbol;
};

typedef void reference_visitor(const struct import *import, void *context);
void symbols_each_reference(const object *loaded, reference_visitor *visit, void *context);

/* The version that an object asks for, or null. */
const char *symbols_version_of(const object *loaded, const struct import *import);

/* The function that the loader would take from this object for an import of that version, which may
 * be null. An indirect function is resolved. Null if the object has none. */
void *symbols_function_in(const object *loaded, const char *name, const char *version);

/* Whether `loaded` names the file of `library` among its dependencies. */
bool symbols_is_needed_by(const object *library, const object *loaded);
