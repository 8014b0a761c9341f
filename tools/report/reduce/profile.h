/* The sampled call stacks of the chosen processes, merged. Its size follows the code that ran, and
 * not the number of ranks. Times are seconds of CPU time, summed over threads. The self times of
 * the tree's nodes, of the functions, of the libraries and of `parts` each add up to `time`.
 *
 * A function is identified by its library and its heading's place, which joins clones and inlined
 * copies, and parts namesakes. */
#pragma once

#include "tools/report/read/profile.h"
#include "tools/report/read/report.h"
#include "tools/report/reduce/account.h"
#include "tools/report/reduce/gaps.h"

/* PROFILE_NONE stands for no function, library, line or region. */

struct cost {
    double time;
    uint64_t samples; /* 0 for time that is known from the record, such as (kernel) */
};

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* such as "libm.so.6+0x2f0a0" */
    FUNCTION_PYTHON,
    /* The rest stand in for code, and have their names in parentheses. */
    FUNCTION_KERNEL,
    FUNCTION_NOT_SAMPLED,
    FUNCTION_UNRECORDED, /* in no thread's row, so only people are shown it */
    FUNCTION_PERFRT,
    FUNCTION_RARE, /* stacks that the file had no room for */
    FUNCTION_CUT,  /* the outermost frame of a stack whose callers are not known */
    FUNCTION_KINDS,
};

/* Self time among ranks or threads: those that spent any there. */
struct cost_spread {
    uint32_t count;
    struct cost least, most, sum;
    struct thread_id busiest; /* for ranks, its `index` means nothing */
    struct cost pending;      /* of the rank or thread that is being read */
};

/* A function of the source, with its clones, its OpenMP constructs and its inlined copies. */
struct sampled_function {
    enum function_kind kind;
    const char *name;      /* as in the source; with parameters only if an overload ran too */
    const char *bare_name; /* never with them */
    const char *full_name; /* always with C++'s parameters, or Fortran's module */
    const char *label;     /* `name`, with its file or library if another has it too: unique */
    uint32_t library;
    const char *file;     /* the path of its heading's file, or null */
    uint32_t line;        /* or 0 */
    const char *identity; /* these two order namesakes alike in every run */
    uint64_t start;       /* 0 unless it is known by its symbol alone */
    /* The function that the largest part of its self time is inlined into or, if it has no name,
     * lies under. */
    uint32_t host;
    enum { HOST_OF_SOME, HOST_OF_MOST, HOST_OF_ALL } host_part;
    uint32_t first_node;     /* that has it; 0 if none does */
    struct cost self, total; /* `total` includes callees, and counts recursion once */
    struct cost_spread ranks, threads;
};

/* A program or library. Each stand-in is a library of its own. */
struct sampled_library {
    const char *name;     /* the file's, or such as "python" or "(kernel)" */
    const char *path;     /* or null */
    const char *identity; /* the same for the same build */
    bool is_interpreter;  /* Python's */
    const char *problem;  /* why some of its self time has no lines, with the remedy; or null */
    bool is_missing;      /* or has changed; otherwise it only lacks debug information */
    double without_lines; /* that part of its self time */
    struct cost self, total;
    struct code_file *code; /* the file that gave it lines, or null */
    uint64_t modified_ns;   /* of that file, when it ran; 0 if unknown */
};

/* Regions come first, and then functions, outermost first. */
struct stack_node {
    uint32_t parent;    /* an earlier node; PROFILE_NONE for the root, which is node 0 */
    uint32_t function;  /* PROFILE_NONE for the root and for regions */
    const char *region; /* a region's name, or null */
    enum region_kind region_kind;
    uint32_t within;                    /* the innermost region at or above it, or else the root */
    uint32_t first_child, next_sibling; /* most total time first; 0 ends the list */
    struct cost self, total;
};

struct sampled_line {
    uint32_t function;
    const char *file; /* a path, as the compiler saw it */
    uint32_t line;
    struct cost self;
};

/* A function's self time in one region, without the regions within that. */
struct region_part {
    uint32_t region; /* a node; 0 for outside all regions */
    uint32_t function;
    struct cost self;
};

/* How much of the self time of a node fell on a line. */
struct node_line {
    uint32_t node, line;
    struct cost self;
};

struct profile {
    bool was_asked_for, is_of_regions;
    double time;                     /* the run's CPU time or, with --region, those regions' */
    double unrecorded;               /* in no thread's row; in `time` only if it is notable */
    double sampled_time;             /* the part that has stacks */
    double in_bare_python;           /* the part under an interpreter that named no function */
    bool is_partial;                 /* `time` is only a lower bound */
    const char *lack;                /* why whole processes are missing, or null */
    bool has_process_wide;           /* a region that has only one thread's samples */
    const char *reset_region;        /* one whose samples include forgotten calls, or null */
    uint64_t samples;                /* in `time` */
    uint64_t taken, lost, truncated; /* of the chosen processes, whatever the region */
    uint32_t ranks, threads;         /* that have samples */
    uint32_t processes;
    struct keyset problems; /* why processes were not sampled; `uses` counts them */
    bool is_damaged;        /* some file was, and stderr has named it */

    struct stack_node *nodes;
    struct sampled_function *functions;
    struct sampled_library *libraries;
    struct sampled_line *lines;
    struct region_part *parts;
    struct node_line *node_lines;
    uint32_t node_count, function_count, library_count, line_count, part_count, node_line_count;
    /* Positions in those arrays, most self time first. Some at the end may have no time at all. */
    uint32_t *function_order, *library_order, *line_order, *part_order;

    struct profile_builder *builder; /* until profile_finish() */
};

/* `regions` is a pattern as for --region, or null. */
void profile_start(struct profile *profile, enum profile_detail detail, const char *regions);

/* Takes the processes by rank, and with their regions as they were recorded. */
void profile_add(struct profile *profile, const struct process *process);
void profile_finish(struct profile *profile, const struct account *account,
                    const struct gaps *gaps);

/* Below this many samples, chance alone moves a time by more than a tenth. */
enum { FEW_SAMPLES = 100 };

/* Marked as estimates if they rest on few samples. The share is of the profile's `time`. */
struct value cost_time(struct cost cost);
struct value cost_share(const struct profile *profile, struct cost cost);

/* As the whole run's, which makes it a lower bound if processes are missing. */
struct value cost_in_run(const struct profile *profile, struct cost cost);

static inline void cost_add(struct cost *sum, struct cost part)
{
    sum->time += part.time;
    sum->samples += part.samples;
}

static inline bool function_is_code(const struct sampled_function *function)
{
    return function->kind < FUNCTION_KERNEL;
}

/* What programs get adds up to the threads' CPU time. */
static inline bool function_is_exported(const struct sampled_function *function)
{
    return function->kind != FUNCTION_UNRECORDED;
}

static inline bool node_is_exported(const struct profile *profile, uint32_t node)
{
    const uint32_t function = profile->nodes[node].function;
    return function == PROFILE_NONE || function_is_exported(&profile->functions[function]);
}

/* Null for a stand-in. */
static inline const struct sampled_library *function_library(const struct profile *profile,
                                                             const struct sampled_function *of)
{
    return function_is_code(of) ? &profile->libraries[of->library] : NULL;
}

/* A new string of the regions down to that node, with "/" between them. */
char *profile_region_path(const struct profile *profile, uint32_t node);

/* A new string: a function's label, or a region's name in brackets. Not for the root. */
char *profile_frame_name(const struct profile *profile, const struct stack_node *node);
