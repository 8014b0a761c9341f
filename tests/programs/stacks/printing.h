/* Prints a stack on one line. A function without a name is [FILE], or [FILE?] if it has no range.
 */
#pragma once

#include <stdio.h>

#include "base/compiler.h"
#include "tools/observer/modules/stacks/common.h"
#include "tools/observer/modules/stacks/stacks.h"

static const struct stacks_module *const stacks = &perfrt_module_stacks;

static inline void print_stack(struct code_space *space, const struct stack_sample *sample)
{
    struct code_frame frames[PROFILE_MOST_FRAMES];
    bool is_cut;
    uint32_t count = stacks->unwind(space, sample, frames, &is_cut);
    printf("%s", is_cut ? "cut;" : "");
    while (count--) {
        const struct code_function function = stacks->function_at(space, frames[count]);
        const char *file = strrchr(frames[count].object->path, '/');
        if (function.name)
            printf("%s", function.name);
        else
            printf("[%s%s]", file ? file + 1 : frames[count].object->path, function.end ? "" : "?");
        putchar(count ? ';' : '\n');
    }
}
