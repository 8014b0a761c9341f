/* Variables that a loaded object does not export, from the symbol table in its file. */
#pragma once

#include <stddef.h>

struct file_symbol {
    const char *name; /* a compiler may have added a suffix, after a dot */
    void *address;    /* stays as it is if there is none, as in a stripped file */
    size_t size;
};

/* Looks in the object that holds `within`, for variables that can be written. */
void file_symbols_find(const void *within, struct file_symbol wanted[], size_t count);

/* The same in a file's bytes, of which the program headers must be those that were loaded. */
struct dl_phdr_info;
void file_symbols_read(const struct dl_phdr_info *loaded, const char *bytes, size_t size,
                       struct file_symbol wanted[], size_t count);
