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

struct source_function {
    const char *name, *full_name; /* see demangle.h */
    const char *file;             /* of its heading; may be null */
    uint32_t line;
    const char *signature; /* tells it from others with that heading; if null, `full_name` does */
    const char *unit;      /* the source that it belongs to, if another may have a namesake */
    bool keeps_name;       /* it has inlined copies, which no symbol names */
    bool is_some_instance; /* of a template, and DWARF does not say which */
};

struct source_frame {
    struct source_function function;
    const char *file;
    uint32_t line;      /* 0 for code that the compiler gave none */
    bool is_undeclared; /* DWARF has lines for the code, but no function */
};

struct location {
    uint32_t id;                 /* the same for the same code, wherever its file lay */
    const char *path;            /* of the program or library */
    const char *symbol;          /* may be null */
    char *without_line;          /* symbol+offset, or else module+offset */
    struct source_frame *frames; /* the innermost first, then those that it was inlined into */
    uint32_t frame_count;
    struct code_file *file;
    uint64_t address;
    bool is_entry;       /* it is a function's first byte, and stands for the whole */
    const char *problem; /* why there are no frames, with the remedy */
};

/* Takes the three fields of a place in that process. Null if they are missing or malformed. Of all
 * that looks into files, only this may be called while a process is prepared. */
const struct location *location_take(const struct process *process, struct fields *fields);

/* `symbol` holds the address; if it is null, the file is asked. With `is_entry`, the address stands
 * for the function that begins there. The result lacks `id` and `without_line`. */
struct code_file;
const struct location *location_in(struct code_file *file, uint64_t address, const char *symbol,
                                   bool is_entry);

/* A new string: "FUNCTION FILE:LINE" for that frame if there are any, or else `without_line`. */
char *location_text(const struct location *location, uint32_t frame);

/* A new string for the innermost frame that belongs to no runtime or standard library or, if all
 * do, for the innermost outside perfrt. Null if there is none. */
char *caller_in_stack(struct process *process, struct fields places);

/* Sets the region's kind, and a name that lasts as long as the process, from a text with that
 * `key`. Returns false if it is malformed. */
bool region_name_decode(struct process *process, struct region *region, uint32_t key,
                        struct fields recorded);

/* Lets another run's constructs take the same names. No region may be left. */
void region_names_forget(void);
