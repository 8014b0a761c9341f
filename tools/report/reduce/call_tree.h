/* The regions of all threads, merged by call path. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"
#include "tools/report/reduce/latest_calls.h"
#include "tools/report/reduce/succession.h"
#include "tools/report/reduce/totals.h"

struct call_path {
    const char *name;
    enum region_kind kind;
    uint32_t parent, depth;
    uint64_t calls, inner_calls;
    struct thread_id slowest; /* the thread that holds time.max */
    bool open, lacks_threads, was_reset;
    bool folded;                  /* some part is a sum over threads, so the spread is unknown */
    const char *loss;             /* why calls may be missing, or null */
    struct total time, self_time; /* a part for each thread, with its unfinished calls so far */
    double min, max;              /* of single calls */
    struct totals counts;
    struct total finished_time;
    struct succession elapsed, elapsed_self, elapsed_finished; /* of those three times */
    struct totals finished_counts; /* only if it is open: see call_path_finished_counts() */
    struct latest_calls latest;
    struct tallies tallies;
};

struct call_tree {
    struct keyset keys;
    struct call_path *paths; /* parents before their children */
    uint32_t count;
};

/* `parent` may be NO_PARENT, or NO_PATH, under which there is none. */
#define NO_PATH (NO_PARENT - 1)
uint32_t call_tree_find(const struct call_tree *tree, uint32_t parent, enum region_kind kind,
                        const char *name);

/* A new array with that for each of the thread's regions. */
uint32_t *call_tree_find_paths(const struct call_tree *tree, const struct thread *thread);

/* A new array with the path of each of the thread's regions; adds those that are new. */
uint32_t *call_tree_paths(struct call_tree *tree, const struct thread *thread);

/* `events` gives the overview's number for each of the process's events. */
void call_tree_add(struct call_tree *tree, const struct process *process,
                   const struct thread *thread, const uint32_t events[]);

/* After the last thread. */
void call_tree_finish(struct call_tree *tree);

/* After the last thread, if any path may lack calls for that reason, or whole threads. */
void call_tree_note_loss(struct call_tree *tree, const char *reason, bool of_threads);

/* The sum of a path's threads' `times`. */
struct value call_path_sum(const struct total *times);

/* A new array of path numbers, depth first, with siblings in order of first entry. It holds at
 * most `most` of the `wanted` paths, which include their ancestors: those with the most time. With
 * `weights`, those replace the time, and siblings come by falling weight. Either array may be null.
 */
uint32_t *call_tree_arrange(const struct call_tree *tree, const bool wanted[],
                            const double weights[], uint32_t most, uint32_t *count);

/* The threads' `times` in a path; unknown if some are hidden in a sum. */
struct total call_path_spread(const struct call_path *path, struct total times);

/* The path's time and self time as succession.h defines them. */
struct value call_path_elapsed(const struct call_path *path);
struct value call_path_elapsed_self(const struct call_path *path);

/* Why whole threads may be missing from it, or null. */
const char *call_path_lack(const struct call_path *path);

/* The inputs of metrics, which must be of the same calls: the finished ones. */
double call_path_longest(const struct call_path *path);
const struct totals *call_path_finished_counts(const struct call_path *path);

/* Leaves one region for each kind and name. A call within another of the same name adds only to
 * `calls`, `inner_calls` and `self_time`. */
void flatten_regions(struct thread *thread, uint32_t event_count);
