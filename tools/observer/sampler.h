/* The process behind `perfrt run --timeline`, which samples a run's processes on this host. */
#pragma once

#include <sys/types.h>

#include "base/text/text.h"

struct sampler {
    pid_t pid;    /* 0 if there is none */
    int lifeline; /* the sampler ends when this is closed */
};

/* Whether PERFRT_TIMELINE is unset or an interval. */
bool sampler_check(struct problem *problem);

/* Does nothing without PERFRT_TIMELINE, and says why if it fails. `records` is the run's
 * directory. */
struct sampler sampler_start(const char *records);

/* Waits until every sample is written. */
void sampler_stop(struct sampler sampler);
