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
    char *path;
    struct process *process;
    struct top_thread *threads; /* as the process's */
    int32_t task;
    uint64_t at_ns;
    const struct top_process *earlier; /* in the previous reading, while that lasts; or null */
};

struct top_reading {
    void *owner;                   /* of all that follows */
    struct top_process *processes; /* by rank, then by start */
    uint32_t count;
    uint32_t unreadable;
};

struct top_reading top_read(const char *directory, const struct top_reading *previous);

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
