/* Region names, each stored once and numbered. The number is the public handle. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/records/format.h"
#include "base/text/text.h"

enum { NAME_MAX_LENGTH = 16384 };

struct name {
    uint64_t hash;
    int32_t id; /* from 1 */
    uint32_t length;
    record_ref ref;     /* its text in the record */
    uint32_t ref_forks; /* of which process */
    uint8_t kind;       /* an enum record_region_kind */
    bool is_c_string;   /* a marker's name without a NUL in it */
    char text[];        /* terminated */
};

/* These take no lock, and return null for what is not known. The first finds a marker's. */
struct name *names_find(struct span text);
struct name *names_find_of_kind(enum record_region_kind kind, struct span text);
struct name *names_get(int32_t id);

/* Finds or adds a marker's name. Returns 0, -ENOSPC or -ENOMEM. */
int names_add(struct span text, struct name **name);

/* The same for a region of any kind. Returns its handle, for perfrt_enter() and perfrt_leave(), or
 * the error. Needs process_ready(). */
int32_t names_handle(enum record_region_kind kind, struct span text);

/* Stores the text in the record if need be; 0 without memory. Needs the lock. */
record_ref name_ref(struct name *name);

void names_note_fork(void);
bool name_is_from_parent(const struct name *name);
