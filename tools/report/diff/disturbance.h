/* How much longer a run took because other programs had its CPUs or its memory. */
#pragma once

#include "tools/report/reduce/measure.h"

/* In seconds. Reads the run once more. */
double disturbance_of(const struct report *report);

/* What a hypervisor took. A thread that never blocks has that as waiting too. */
double seconds_stolen(const struct overview *overview);

struct disturbance {
    double seconds;
    bool in_series; /* whose spread shows what a stray wait does to a short region */
};

/* What `value`, of that path or with null of the run, would have been without the disturbance. */
double undisturbed(double value, const struct measure *measure, const struct overview *overview,
                   const struct call_path *path, struct disturbance disturbance);
