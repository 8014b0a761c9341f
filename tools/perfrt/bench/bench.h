/* What the parts of `perfrt bench` share. */
#pragma once

#include <stdio.h>

#include "pinning/cpu_list.h"
#include "tools/lib/quantity.h"
#include "tools/perfrt/bench/kernels.h"

enum kernel {
    KERNEL_LOAD,
    KERNEL_COPY,
    KERNEL_TRIAD,
    KERNEL_LATENCY,
    KERNEL_PEAK_DP,
    KERNEL_PEAK_SP,
    KERNEL_COUNT
};

/* LEVEL_GIVEN is the user's own size. */
enum level { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_L4, LEVEL_MEMORY, LEVEL_GIVEN, LEVEL_COUNT };

extern const char *const kernel_names[KERNEL_COUNT];
extern const char *const level_names[LEVEL_COUNT];

static inline bool kernel_is_peak(enum kernel kernel)
{
    return kernel == KERNEL_PEAK_DP || kernel == KERNEL_PEAK_SP;
}

struct figure {
    enum kernel kernel;
    enum level level;   /* not for a peak */
    uint32_t threads;   /* on the first CPUs of the list */
    uint64_t bytes;     /* each thread's, over all its arrays */
    const char *reason; /* why there is no value; else null */
    double value;       /* B/s, FLOP/s, or seconds a load */
    bool disturbed;     /* other work took over a tenth of the time */
};

struct bench {
    const struct kernel_set *set;
    struct cpu_list cpus;
    double seconds; /* for each figure */
    bool random_order;
    uint64_t stride;
    struct figure figures[KERNEL_COUNT * LEVEL_COUNT];
    uint32_t figure_count;
};

/* ---- sizes.c */

struct level_size {
    bool exists;
    uint64_t bytes;     /* for each thread */
    const char *reason; /* why no size suits; else null */
};

/* For one thread on each of `cpus`. Fills the caches and LEVEL_MEMORY. */
void sizes_for_levels(const struct cpu_list *cpus, struct level_size sizes[LEVEL_COUNT]);

/* What can be taken without swapping or exceeding the cgroup's limit. */
uint64_t free_memory(void);

/* ---- team.c */

/* Sets the figure's value to that of the best of many short samples. */
bool team_measure(const struct bench *bench, struct figure *figure, struct problem *problem);

/* ---- print.c */

/* Such as "1.5 GiB". */
struct quantity size_text(uint64_t bytes);

void bench_print_table(const struct bench *bench, FILE *out);
void bench_print_json(const struct bench *bench, FILE *out);

/* ---- work.c: one thread's data, its kernel, and the check of what the kernel did. */

struct work {
    const struct bench *bench;
    enum kernel kernel;
    void *mapping;
    size_t mapping_bytes;
    double *arrays[3];
    size_t array_bytes;
    uint64_t sum;          /* load: of one pass */
    uint64_t links, steps; /* latency: in the chain, and taken so far */
    void *at;
    bool wrong;
};

/* The most that is at most `bytes` and suits the kernel; may be 0. */
uint64_t work_fit(const struct bench *bench, enum kernel kernel, uint64_t bytes);

/* The bytes, operations or loads of one pass. */
double work_in_pass(const struct bench *bench, const struct figure *figure);

/* Call it on the thread's CPU, so that the memory is local. Returns 0 or an errno. */
int work_start(struct work *work, const struct bench *bench, const struct figure *figure);

/* Reads all the data once, to fetch back into the caches what other programs pushed out. */
void work_warm(const struct work *work);

void work_run(struct work *work, uint64_t passes);

/* Frees the data. False if any result was wrong. */
bool work_finish(struct work *work);
