#include "tools/report/reduce/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"

static int smallest_first(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

double median(const double values[], uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (isnan(values[i]))
            return NAN;
    if (!count)
        return NAN;
    double *sorted = new_array(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = values[i];
    qsort(sorted, count, sizeof *sorted, smallest_first);
    const double middle = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    release(sorted);
    return middle;
}
