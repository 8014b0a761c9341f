/* The slots of an OpenMP team, whichever runtime reports it. Thread n of a team takes slot
 * base + n * stride. An outermost team has stride 1; a nested one starts at its master's slot, with
 * the product of the enclosing teams' sizes as its stride, so that no two threads meet. */
#pragma once

#include <stdint.h>

#include "preload/assignment.h"
#include "preload/openmp_binding.h"

struct team {
    uint32_t base;
    uint32_t stride; /* 0 if its threads stay where they are */
};

/* In the master, before the team starts. `size` is what it asks for; it may get fewer. */
struct team team_plan(enum openmp_family family, uint32_t size);

/* In each member. Returns what team_leave() takes. */
uint32_t team_join(struct team team, uint32_t number, uint32_t size);
void team_leave(uint32_t joined);

/* These need the lock. */
void teams_begin_process(void);
void team_release(const struct assignment *master);
