/* The program and the libraries loaded into it. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct address_range {
    uintptr_t start;
    size_t size;
};

typedef struct dl_phdr_info object;

bool object_holds(const object *loaded, const void *address);

/* The path of the object that holds `address`, valid while it is loaded; "" for the program, and
 * null if none does. The first call should come before any fork. */
const char *objects_path_of(const void *address);

/* As dl_iterate_phdr(), for a visitor that wants only the object which holds `address`; it may get
 * the others too. Takes no lock where glibc allows, so that object must stay loaded. */
int objects_visit_holder(const void *address, int (*visit)(object *, size_t, void *),
                         void *context);

/* Its file name, the program's too. */
const char *objects_name_of(const void *address);

/* The program's own read-only memory: what lies there can neither change nor be unloaded. */
struct address_range objects_program_constants(void);

/* False in a library that dlmopen() or a static program has loaded, which sees only its own. */
bool objects_include_program(void);

/* Calls `visit` with the contents of each ELF note of this owner and type, in load order. */
typedef void note_visitor(const void *contents, size_t size, void *context);
void objects_each_note(const char *owner, uint32_t type, note_visitor *visit, void *context);
void object_each_note(const object *loaded, const char *owner, uint32_t type, note_visitor *visit,
                      void *context);

/* Stands for the path and the place of the object that holds `address`, so that one which was
 * loaded where another had been is told from it. 0 if none holds it. */
uint64_t objects_fingerprint_of(const void *address);
