/* The files that processes run, each known once. */
#pragma once

#include <sys/stat.h>

#include "tools/observer/modules/stacks/frame_table.h"
#include "tools/observer/modules/stacks/symbols.h"

struct object {
    struct code_object public; /* first, so that each leads to the other */
    uint32_t serial;           /* never used again */
    uint32_t holders, readers; /* spaces, and their mappings */
    uint64_t device, inode, changed_ns;
    bool is_program; /* otherwise the rest is empty */
    struct image image;
    struct frame_index frames;
    struct symbols symbols;
    LIST_OF(struct code_function) unnamed; /* those that were asked for, sorted */
    struct object *next;
};

/* These three give a hold on the object, or null without memory. */

/* Takes over the descriptor. */
struct object *object_of_file(const char *path, int fd, const struct stat *status);
struct object *object_of_vdso(void);
/* One without contents: generated code, or a file that is out of reach. */
struct object *object_of_name(enum profile_object_kind kind, const char *path, uint64_t inode);

void object_release(struct object *object);

/* A file is open only while a process has it mapped: NFS cannot remove one that is open. */
void object_add_reader(struct object *object);
void object_remove_reader(struct object *object);

/* An answer is kept, and so outlasts the file. */
struct code_function object_function_at(struct object *object, uint64_t address);
