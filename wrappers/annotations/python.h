/* NVTX has one stack a thread, on which Python's generators and coroutines take turns: a pop would
 * end another's range. So a range is owned by the one that pushed it, and is dropped if other code
 * pushes or pops while that is suspended. */
#pragma once

#include "wrappers/annotations/annotation.h"

extern bool python_is_here;

void python_find(void);

/* Gives the owner of the new range; 0 for code that cannot be suspended. */
uintptr_t python_before_push(void);

/* Gives the range that the caller means, or null for the stack's top. */
struct annotation *python_before_pop(const void *stack);
