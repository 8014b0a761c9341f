/* The programs and libraries of a run, as far as this machine has the very same ones. Each is
 * opened once, and lasts as long as the program. Nothing is fetched. */
#pragma once

#include <elfutils/libdwfl.h>

#include "tools/lib/keyset.h"

/* How a file was when it ran. Without a build id, size and time tell it; 0 is unknown. */
struct code_identity {
    const char *path, *build_id;
    uint64_t size, modified_ns;
    uint64_t ran_at_ns; /* in place of those two: it must be no newer */
};

/* Sorted by address, once they are whole. */
struct code_ranges {
    struct code_range {
        uint64_t start, end;
        uint32_t item;
    } * items;
    uint32_t count;
};

struct code_file {
    uint32_t id;
    const char *path;
    Dwfl_Module *module; /* null if it cannot be used */
    const char *problem; /* why not, or else what to say of a place without a line */
    bool has_symbols;    /* they have been read */
    struct code_ranges symbols;
    struct source_index *sources; /* source_frames.c's */
};

/* A new string, the same for those that are one file. Any thread may ask. */
char *code_identity_text(const struct code_identity *identity);

struct code_file *code_file_open(const struct code_identity *identity);

/* For OWNED_BY, around whatever is kept with the files. */
void *code_files_owner(void);

/* The function symbol that holds the address, and its start; or null. */
const char *code_file_symbol(struct code_file *file, uint64_t address, uint64_t *start);

void code_ranges_sort(struct code_ranges *ranges);

/* Null if none holds the address. */
const struct code_range *code_ranges_find(const struct code_ranges *ranges, uint64_t address);
