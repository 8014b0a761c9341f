/* What repeated measurements of one figure say. */
#pragma once

#include <stdint.h>

/* NAN if there are no values, or one is NAN. Leaves them in their order. */
double median(const double values[], uint32_t count);
