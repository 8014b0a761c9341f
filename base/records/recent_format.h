/* The observer's answer to FUNCTIONS_ARE_WANTED: a file in memory with a header, the samples, and
 * terminated strings, to which texts are offsets. Times are CLOCK_REALTIME. */
#pragma once

#include <stdint.h>

struct recent_header {
    uint64_t from_ns, until_ns; /* it has all samples between these */
    uint32_t samples;
    uint32_t problem; /* a text: why some or all is not sampled */
};

struct recent_sample {
    uint64_t at_ns, weight_ns;
    uint64_t start;    /* of the function in its file, or 0 */
    int32_t task, tid; /* the thread, as the observer and as its process know it */
    uint32_t kind;     /* an enum profile_object_kind */
    uint32_t file, name, reserved;
};
