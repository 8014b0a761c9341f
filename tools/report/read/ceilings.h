/* What `perfrt bench` measured, as far as a roofline needs it. */
#pragma once

#include "tools/report/read/process.h"

#define CEILINGS_FILE "ceilings.json"

struct roof {
    char *name;   /* a level, or a precision */
    char *kernel; /* of a bandwidth: the one that was fastest there; null for a peak */
    double value; /* B/s or FLOP/s */
    bool disturbed;
};

struct ceilings {
    char *host, *isa;
    uint32_t threads;
    struct roof *roofs;
    uint32_t roof_count;
};

/* `path` is the file or its directory. Null after a message. */
struct ceilings *ceilings_read(const char *path);

/* From the first of these directories that has the file; null if none has, or after a message. */
struct ceilings *ceilings_find(struct text_list paths);
