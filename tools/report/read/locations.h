/* Turns the places of base/loading/code_place.h into functions and lines, from the files on this
 * machine. Each place is resolved once, and results last as long as the program. */
#pragma once

#include "tools/report/read/process.h"

/* The NUL-separated fields of a text that are still to be read; `*end` is a NUL. */
struct fields {
    const char *next, *end;
};

/* Null after the last. */
const char *fields_take(struct fields *fields);

struct source_frame {
    char *function;
    const char *file;
    uint32_t line;
};

struct location {
    uint32_t id;                 /* the same for the same code, wherever its file lay */
    const char *path;            /* of the program or library */
    char *without_line;          /* symbol+offset, or else module+offset */
    struct source_frame *frames; /* the innermost first, then those that it was inlined into */
    uint32_t frame_count;
    const char *problem; /* why there are no frames, with the remedy */
};

/* Takes a place's three fields. Null if they are missing or malformed. */
const struct location *location_take(struct fields *fields);

/* A new string: "FUNCTION FILE:LINE" for that frame if there are any, or else `without_line`. */
char *location_text(const struct location *location, uint32_t frame);

/* A new string: a function as the source spells it. It lacks the parameters, the return type and a
 * compiler's suffix such as ".cold".
 */
char *demangled(const char *symbol);

/* A new string for the innermost frame that belongs to no runtime or standard library or, if all
 * do, for the innermost outside perfrt. Null if there is none. */
char *caller_in_stack(struct process *process, struct fields places);

/* Sets the region's kind, and a name that lasts as long as the process, from a text with that
 * `key`. Returns false if it is malformed. */
bool region_name_decode(struct process *process, struct region *region, uint32_t key,
                        struct fields recorded);

/* Lets another run's constructs take the same names. No region may be left. */
void region_names_forget(void);
