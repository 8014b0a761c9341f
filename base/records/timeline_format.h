/* A process's samples: a file beside its record, with a header and then rows in order of time. A
 * host's lie beside its observer's account. perfrt-record(5) explains it. Numbers are
 * little-endian. Readers skip row types that they do not know, and a last row that is cut short. */
#pragma once

#include <stdint.h>

#define TIMELINE_MAGIC "PERFRTt\n"
#define TIMELINE_SUFFIX ".timeline" /* in place of the record's */

enum { TIMELINE_VERSION = 1, TIMELINE_MAX_EVENTS = 64, TIMELINE_MAX_ROW = 4096 };

struct timeline_header {
    char magic[8];
    uint32_t version;
    uint32_t events;        /* as many as the record has, in its order */
    uint64_t start_unix_ns; /* the record's */
    /* Bit n: event n counts from a thread's first sample, not its start. Only in older files. */
    uint64_t late_events;
};

enum timeline_row_type {
    TIMELINE_SAMPLE = 1,
    TIMELINE_FINAL,   /* a sample of the late events, after the thread has ended */
    TIMELINE_REGION,  /* a region that has changed; belongs to its thread's next sample */
    TIMELINE_PROBLEM, /* followed by a sentence, not terminated */
    TIMELINE_RESOURCES,
    TIMELINE_HOST,
};

struct timeline_row {
    uint16_t type;
    uint16_t size;   /* of the whole row */
    uint32_t thread; /* its index in the record */
};

/* Every value is a sum so far, or NaN if it could not be read. */
struct timeline_sample {
    struct timeline_row row;
    uint64_t ns; /* since start_unix_ns */
    int32_t cpu; /* where it last ran, or -1 */
    uint32_t reserved;
    double cpu_ns; /* from an arbitrary origin */
    struct timeline_count {
        double value;    /* in the event's unit */
        double coverage; /* the share of the time since the last sample that was really counted */
    } counts[];
};

struct timeline_region {
    struct timeline_row row;
    uint32_t region; /* its position among the thread's regions in the record */
    uint32_t open;
    uint64_t calls, ticks;
};

/* Of the whole process. In this and the next, NaN is unknown. */
struct timeline_resources {
    struct timeline_row row;
    uint64_t ns;
    double resident_bytes;
    double read_bytes, written_bytes; /* so far */
};

struct timeline_host {
    struct timeline_row row;
    uint64_t ns;
    double resident_bytes; /* summed over the run's processes */
    double used_bytes;     /* by anybody under the limit */
    double limit_bytes;
};

_Static_assert(sizeof(struct timeline_resources) == 40, "the format is fixed");
_Static_assert(sizeof(struct timeline_host) == 40, "the format is fixed");
_Static_assert(sizeof(struct timeline_header) == 32, "the format is fixed");
_Static_assert(sizeof(struct timeline_sample) == 32, "the format is fixed");
_Static_assert(sizeof(struct timeline_region) == 32, "the format is fixed");
