/* Turns samples into call stacks. It needs libdw, so the observer loads it as a private module,
 * and only once there is something to sample. Times are CLOCK_REALTIME, in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/records/profile_format.h"

/* Processes that run the same file share one. It lasts while any space that has met it does. */
struct code_object {
    enum profile_object_kind kind;
    const char *path, *build_id; /* never null */
    uint64_t size, modified_ns;
};

/* As base/records/profile_format.h has places: the file's address, less 1 in a caller. In
 * generated code it is a number that only function_at() understands. */
struct code_frame {
    const struct code_object *object;
    uint64_t address;
};

struct code_function {
    uint64_t start, end; /* both 0 if none is known to hold the address */
    const char *name;    /* or null; lasts as long as the object */
};

/* What the kernel has told of an executable mapping. */
struct code_mapping {
    uint64_t start, size, file_offset, inode;
    const char *path;
    uint64_t since_ns;
};

struct stack_sample {
    uint64_t at_ns;
    const uint64_t *registers; /* those of `register_mask`, in perf's order */
    const char *stack;         /* a copy, from the stack pointer up */
    size_t stack_size;
};

/* The code of one program in one process, over time. */
struct code_space;

struct stacks_module {
    uint64_t register_mask; /* for sample_regs_user; 0 on an architecture that is not known */

    /* Reads the mappings that it has now. `own_pid` is what the process calls itself, which names
     * its perf map. Null, with errno, if they cannot be read. Its files stay within reach after the
     * process has ended, also in another mount namespace. */
    struct code_space *(*space_open)(int32_t pid, int32_t own_pid);
    void (*space_close)(struct code_space *space);

    /* It replaces what it overlaps from `since_ns` on. Earlier samples may still follow. */
    void (*space_add)(struct code_space *space, const struct code_mapping *mapping);

    /* For changes that no space_add() has told of. Where a mapping differs from the known one, the
     * old one holds until `sure_until_ns`, and the new one from `sure_from_ns`. */
    void (*space_reread)(struct code_space *space, uint64_t sure_until_ns, uint64_t sure_from_ns);

    /* No sample before that will follow. */
    void (*space_forget)(struct code_space *space, uint64_t before_ns);

    /* Gives at least the leaf, which comes first. `is_cut` says that callers are missing. */
    uint32_t (*unwind)(struct code_space *space, const struct stack_sample *sample,
                       struct code_frame frames[PROFILE_MOST_FRAMES], bool *is_cut);

    /* Quick once it has been asked of an object. */
    struct code_function (*function_at)(struct code_space *space, struct code_frame frame);
};

extern const struct stacks_module perfrt_module_stacks;
