/* One side of a comparison: its runs, of which only a few numbers each are kept. */
#pragma once

#include "tools/report/diff/outcomes.h"
#include "tools/report/diff/pooled_profile.h"
#include "tools/report/findings/findings.h"
#include "tools/report/reduce/measure.h"
#include "tools/report/reduce/statistics.h"

/* One measure of the run or of a region, in each run. */
struct figure {
    char *why_unknown; /* in the first run that lacks it and says why; or null */
    double *values, *undisturbed, *calls;
    double *stretches; /* by what factor turns may make a region's time longer; 1 without turns */
    uint32_t count;
    uint32_t runs_with; /* the region */
    bool estimated;
    bool is_side_by_side; /* some threads' time is not in it */
};

struct series {
    /* The caller's: the runs beside the one that is kept whole, oldest first. */
    const struct catalog_run **others;
    uint32_t other_count;
    uint32_t planned; /* by --repeat or --last; or 0 */

    uint32_t runs, flawed;  /* in the figures, and left out of them */
    char *flaw;             /* why some run cannot be judged, or null */
    double *disturbances;   /* of each run, in seconds */
    struct figure *totals;  /* by measure */
    struct figure *regions; /* by path in the kept run's tree, which gains the others' paths */
    uint32_t region_count;
    struct pooled_profile profile;
    struct outcomes outcomes;
};

/* Reads the latest run of `others` that can be judged, or else the earliest, and takes it out. */
void series_keep_one(struct series *series, struct results *kept, struct report report);

/* Reads the rest. Regions get the first measure. False if a record is damaged. */
bool series_read(struct series *series, struct results *kept, const struct measure measures[],
                 uint32_t measure_count, bool with_disturbance);

/* The median. */
struct value figure_value(const struct figure *figure);

/* Empty for a null figure. */
struct sample figure_sample(const struct figure *figure, bool without_disturbance);
