/* What a program tells the one that replaces it by exec: where its own account has ended. The
 * kernel's figures go on through an exec, so they would otherwise be counted twice or not at all.
 *
 * The note names its process and the next program's file, since a program without the runtime
 * passes it on unread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/system/own_io.h"

/* The kernel's sums for a thread, since its creation. */
struct task_figures {
    uint64_t cpu_ns;
    /* What timer ticks have charged to each mode. Only their ratio is of use. */
    uint64_t user_samples, kernel_samples;
    uint64_t waited_ns;
    uint64_t switches, voluntary_switches, minor_faults, major_faults;
};

/* Likewise of I/O. Those of the process have its ended threads and children in them. */
struct io_figures {
    struct io_bytes thread, process, storage;
    uint64_t major_faults;
    uint64_t children_mark; /* see base/system/helper_process.h */
};

enum handover_flags {
    HANDOVER_WAITED = 1,   /* thread.waited_ns is known */
    HANDOVER_BYTES = 2,    /* likewise `io` */
    HANDOVER_FIRST = 4,    /* the process has RECORD_IS_FIRST */
    HANDOVER_TO_CHILD = 8, /* `pid` is that of the parent, which is about to spawn the process */
    HANDOVER_ALL_KNOWN = HANDOVER_WAITED | HANDOVER_BYTES,
};

struct handover {
    uint64_t pid;
    uint64_t file_hash; /* of the next program's name */
    uint64_t flags;
    uint64_t at_ns;             /* CLOCK_MONOTONIC */
    struct task_figures thread; /* the one that is main after the exec */
    uint64_t process_cpu_ns;
    struct io_figures io;
    /* With HANDOVER_FIRST: the part of the kernel's account of the process and its children that is
     * not the run's. */
    uint64_t foreign_user_ns, foreign_kernel_ns;
};

#define HANDOVER_PREFIX "PERFRT_HANDOVER="

/* Its length is fixed, so that it does not move the next program's stack from run to run. */
enum { HANDOVER_DIGITS = 2 * sizeof(struct handover) };
struct handover_entry {
    char text[sizeof HANDOVER_PREFIX + HANDOVER_DIGITS];
};

/* Whether a program with this environment will have the runtime. */
bool handover_is_expected(char *const environment[]);

/* For a child that was made only to exec: the next program counts from the child's creation. False
 * if the caller has done too much for that. */
bool handover_from_creation(struct handover *handover);

/* Addresses it to the program at `path` in this process, and makes an entry for its environment. */
void handover_write(struct handover handover, const char *path, struct handover_entry *entry);

/* `digits` may be null. */
bool handover_read(const char *digits, struct handover *handover);
bool handover_is_for_file(const struct handover *handover, const char *path);

/* For a command's new child, before it executes `path` with its own environment. */
void handover_offer(const char *path);
