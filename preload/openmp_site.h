/* A parallel construct in the program, and its regions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "markers/perfrt.h"
#include "preload/gomp_runtime.h"
#include "preload/team.h"

enum { OPENMP_SITE_BITS = 16 };

/* What the members of a team that gcc's code starts are handed. */
struct gomp_call {
    /* GOMP_parallel_reductions() finds the reductions in the first word of the data. */
    void *first_word;
    gomp_body *body;
    void *data;
    const struct gomp_runtime *runtime;
    const struct openmp_site *site;
    struct team team;
    uint64_t trail; /* of the master; this wide so that no padding is compared */
    struct logbook *logbook;
};

struct openmp_site {
    const void *code;
    const void *body; /* identifies and names it; `code` too, unless that is a return address */
    const char *path; /* of its object, which may be unloaded and replaced; null in the program */
    perfrt_region_t region, tasks_region;
    struct openmp_site *same_bucket;

    /* For the first master that comes. Rewritten only when it differs, so that it stays in the
     * workers' caches. */
    struct gomp_call call;
    struct logbook *caller;
};

extern __attribute__((visibility("hidden"))) bool openmp_regions_wanted;

/* Null if regions are off, or past a limit. Needs process_ready(). */
struct openmp_site *openmp_site_at(const void *code);
/* The same for the construct that the calling thread is starting through OMPT, from `code`. */
struct openmp_site *openmp_site_forked_at(const void *code);
