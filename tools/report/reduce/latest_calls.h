/* A record tells when each thread began its latest call of a region. How far those calls overlap
 * shows whether threads and ranks that live side by side take turns in it. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"

struct latest_calls {
    struct stretch {
        double start, end;
    } * stretches; /* in which some call ran; they do not overlap */
    uint32_t count;
    double beyond;  /* the length of those for which there was no room */
    double lengths; /* of the calls */
    double seconds; /* of all calls of their threads */
};

void latest_calls_add(struct latest_calls *calls, const struct process *process,
                      const struct thread *thread, const struct region *region);

/* For how long some thread was in the region, if all calls overlapped as the latest did; or 0. */
double latest_calls_cover(const struct latest_calls *calls);
