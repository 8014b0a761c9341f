/* `perfrt top`: a look at the processes that run on this host, a frame of it, and the screen. */
#pragma once

#include <stdio.h>

#include "base/records/live.h"
#include "tools/report/read/process.h"

/* One look at the processes that run on this host. */
struct top_thread {
    int32_t task; /* its id here, or 0 */
    bool running; /* it has not ended */
    struct task_reading reading;
};

struct top_process {
    char *path, *destination;
    struct process *process;
    struct top_thread *threads; /* as the process's */
    int32_t task;
    uint64_t at_ns;
    const struct top_process *earlier; /* in the previous reading, while that lasts; or null */
};

struct top_function {
    double cpus; /* how many it kept busy */
    const char *name, *where;
    uint32_t samples, threads;
};

/* What ran in user mode since the previous reading. Start with {0}. */
struct top_functions {
    struct keyset names, threads, pairs;
    struct top_function *items; /* by id in `names` */
    struct top_part {
        uint32_t thread, function; /* ids */
        double cpus;
    } * parts; /* by id in `pairs` */
    uint32_t count, part_count;
    const char *problem; /* why some or all are missing, or null */
};

struct top_reading {
    void *owner;                   /* of all that follows */
    struct top_process *processes; /* by rank, then by start */
    uint32_t count;
    uint32_t unreadable;
    struct top_functions functions;
};

struct top_reading top_read(const char *directory, const struct top_reading *previous,
                            uint64_t interval_ns);

/* Asks the observers, and waits only a moment for each. */
void top_functions_read(struct top_reading *reading, uint64_t interval_ns);

/* Adds an answer, which must be aligned and outlast `all`. Returns its `until_ns`, or 0 if it is
 * bad. */
uint64_t top_functions_take(struct top_functions *all, const char *answer, size_t size);

/* A new string such as "solve 75%, pack 25%"; null without samples. If even one share does not fit
 * into `room` it is the first name alone, as shortening could garble a number. */
char *top_functions_of_thread(const struct top_functions *all, int32_t task, int32_t tid,
                              uint32_t room);

/* The thread's position in `process->earlier`, or -1. */
int64_t top_earlier_thread(const struct top_process *process, const struct thread *thread);

/* Tables that do not fit into `height` lines keep their busiest rows. */
void top_frame_print(FILE *out, const struct top_reading *reading, uint32_t width, uint32_t height);

/* Where `perfrt top` draws: a terminal, which it gives back as it found it, or a plain stream. */
struct screen_size {
    uint32_t width, height;
};

void top_screen_open(void);
void top_screen_close(void);

/* A stream is as high as need be. */
struct screen_size top_screen_size(void);

/* `frame` is whole lines. False if it cannot be written. */
bool top_screen_show(const char *frame);

enum screen_wake { WAKE_DUE, WAKE_REDRAW, WAKE_QUIT };

/* Waits until CLOCK_MONOTONIC reaches `deadline_ns`. A deadly signal ends the program. */
enum screen_wake top_screen_wait(uint64_t deadline_ns);
