/* A process's sampled call stacks: a file beside its record, which the observer writes whole.
 *
 * A header is followed by the arrays, in the order of their counts, each padded to 8 bytes. Numbers
 * are little-endian. An item refers to another by its position, and to a text by its offset among
 * the terminated strings; offset 0 is the empty one. */
#pragma once

#include <stdint.h>

#include "base/records/format.h"

#define PROFILE_MAGIC "PERFRTp\n"
#define PROFILE_SUFFIX ".profile" /* in place of RECORD_SUFFIX */
#define PROFILE_NONE UINT32_MAX

enum { PROFILE_VERSION = 1, PROFILE_MOST_FRAMES = 256 };

enum profile_flags {
    PROFILE_IS_FINAL = 1, /* without it the process ran on, and the rest is not sampled */
};

struct profile_header {
    char magic[8];
    uint32_t version, flags;
    uint64_t checksum; /* span_hash() of the whole file, with this as zero */
    uint32_t objects, functions, places, nodes, threads, counts, string_bytes;
    uint32_t problem; /* a text: why some or all was not sampled, with the remedy */
};

enum profile_object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_GENERATED, /* memory without a file, whose functions a perf map may name */
    OBJECT_UNKNOWN,   /* no mapping is known to have held the address at that time */
};

struct profile_object {
    uint32_t kind;
    uint32_t path;     /* as the process saw it */
    uint32_t build_id; /* in hexadecimal; may be empty */
    uint32_t reserved;
    uint64_t size, modified_ns; /* tell a file without a build id; 0 if it could not be opened */
};

/* By the symbol table of the file that ran or, without a name, by its unwind table. Addresses are
 * as the file has them; those of generated code only tell its functions apart. */
struct profile_function {
    uint32_t object, name; /* not demangled; may be empty */
    uint64_t start, end;   /* both 0 for all that lies in no known function of the object */
};

/* An instruction; for a caller, one byte before its return address. */
struct profile_place {
    uint32_t function;
    uint32_t offset; /* from the function's start; PROFILE_NONE for anywhere in it */
};

/* A stack, as a place that is called from an earlier node. */
struct profile_node {
    uint32_t parent; /* or one of these */
    uint32_t place;
};

#define NODE_OUTERMOST PROFILE_NONE
#define NODE_CUT (PROFILE_NONE - 1) /* the callers above it are not known */

/* One for each row of the record whose thread was sampled. */
struct profile_thread {
    record_ref block;
    uint32_t reserved;
    uint64_t covered_ns; /* its CPU time, in both modes, while it was being sampled */
    uint64_t samples;    /* those in `counts` */
    uint64_t lost;       /* further ones, for which there was no room or no sure region */
    uint64_t truncated;  /* among `samples`, those whose stack could not be followed to its end */
};

/* Samples fall in user mode only. To bound the file, the rarest lose first their line, then their
 * callers, then their function, and then their region. */
struct profile_count {
    uint32_t thread;   /* a position among the profile's threads */
    record_ref region; /* the innermost open one's block, or 0 */
    uint32_t node;     /* PROFILE_NONE for stacks too rare to keep */
    uint32_t samples;
    uint64_t weight_ns; /* the sum of their periods */
};

_Static_assert(sizeof(struct profile_header) == 56, "the format is fixed");
_Static_assert(sizeof(struct profile_object) == 32, "the format is fixed");
_Static_assert(sizeof(struct profile_function) == 24, "the format is fixed");
_Static_assert(sizeof(struct profile_thread) == 40, "the format is fixed");
_Static_assert(sizeof(struct profile_count) == 24, "the format is fixed");
