/* A decorator's wrappers must not use up the recursion limit. That belongs to the program and to
 * all its threads, so it stays as it is, and the wrappers are taken off their own thread's depth.
 * From Python 3.12 on no call does that, so perfrt/_native.py watches where the depth is kept. */
#pragma once

#include <stddef.h>

/* The depth is this int of a thread's state, to which each level adds `step`. If that is
 * negative, it counts the levels that are left; if 0, it was not found. */
void depth_start(size_t index, int step);

/* Returns what to put back, which may be more. */
int depth_leave_out(int levels);
void depth_put_back(int levels);
