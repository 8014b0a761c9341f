/* What the observer does at fixed times: the timeline, and reading the sockets. */
#pragma once

#include "base/records/timeline_format.h"
#include "tools/observer/watched.h"

/* ---- timer.c */

/* Calls `ring` at each multiple of the interval after the origin. After a delay, calls are left out
 * and not made up for. */
struct timer {
    void (*ring)(void);
    uint64_t origin_ns, interval_ns;
    int fd;
    bool is_running;
};

bool timer_start(struct timer *timer, uint64_t origin_ns, uint64_t interval_ns);
void timer_stop(struct timer *timer);

/* ---- timeline_file.c: rows wait in memory, and no descriptor is kept. */

struct sample_file {
    char *path, *bytes;
    size_t size, room;
    bool exists, has_failed;
    uint64_t flushed_ns;
};

/* For the file beside `record`, whatever its suffix. */
void sample_file_begin(struct sample_file *file, const char *record, uint64_t start_unix_ns,
                       uint32_t events);
void sample_file_add(struct sample_file *file, const void *bytes, size_t size);
void sample_file_add_problem(struct sample_file *file, const char *text);
void sample_file_flush(struct sample_file *file);
void sample_file_flush_if_due(struct sample_file *file);
void sample_file_forget(struct sample_file *file);

/* ---- timeline.c: which processes are sampled, and their and the host's memory and bytes. */

/* Of the block at `subject->scanned`, only the first RECORD_ALIGN bytes need be there. */
void timeline_note_block(struct subject *subject, const struct record_block *block);
void timeline_end(struct subject *subject);
void timeline_end_host(void);

/* ---- timeline_threads.c */

struct sampled_thread {
    struct sampled_region {
        record_ref block;
        uint32_t open;
        uint64_t calls;
    } * regions;
    uint32_t region_count;
    uint32_t index;
    uint64_t first_ns; /* when it was first met; or 0 */
    struct task_files files;
    struct task_reading last;
    uint64_t *columns; /* its baselines, and its perf events' last readings */
    double *sums;      /* by event; each interval is scaled by its own coverage */
};

struct timeline {
    struct timeline *next;
    struct subject *subject;
    struct sample_file file; /* begun at the first sample */
    uint64_t origin_ns;      /* the record's start */
    struct task_files files; /* main's, for the memory */
    struct record_event *events;
    uint32_t event_count;
    struct sampled_thread *threads; /* as the subject's */
    uint32_t thread_count;
    size_t idle_from; /* where the last rows begin if nothing had run before them; or 0 */
    bool knows_bytes, lacks_bytes, lacks_counters;
};

/* Returns whether the thread may have run since its last sample. */
bool thread_sample(struct timeline *timeline, uint32_t position);

/* ---- sockets.c: reads and polls the sockets while one lives who has asked for that. */

void sockets_take_request(int connection, const struct letter *letter);
void sockets_stop_if_unwanted(bool is_final);
