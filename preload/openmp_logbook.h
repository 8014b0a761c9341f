/* A master's account of the calls of constructs that it has led. Each member notes its share in
 * cache lines of its own, and the master gathers many short calls at once.
 *
 * Who was late shows only by comparing all members, and a cache line that moves between threads
 * costs a tenth of an empty construct. */
#pragma once

#include "preload/openmp_member.h"
#include "preload/team.h"

/* What the members of a team need to know, where the runtime hands them only a pointer. */
struct team_orders {
    const struct openmp_site *site;
    struct team placement;
    uint64_t trail;
};

struct logbook;

/* On the master, before the fork. Null without memory, which the others take too. */
struct logbook *logbook_fork(void);
void logbook_join(struct logbook *logbook);
/* That of the latest fork which has not joined. */
struct logbook *logbook_open(void);

/* Write them only if they differ, so that they stay in the members' caches. */
struct team_orders *logbook_orders(struct logbook *logbook);

/* On each member; only the master needs `size`. */
void logbook_begin_member(struct logbook *logbook, const struct openmp_site *site, uint32_t trail,
                          uint32_t number, uint32_t size);
/* member_end(), after which the master gathers while it would wait for the others. */
void logbook_end_member(struct logbook *logbook, bool is_worker);

/* From now on some waits may pass for work. `reason` must last. */
void logbooks_miss_waits(const char *reason);
