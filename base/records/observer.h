/* How a run's processes reach their host's observer (tools/observer/). A process connects for each
 * message, and so keeps no descriptor. Nothing here waits: a message that finds no room is lost.
 * Failures are negative errnos. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "base/records/format.h"

#define OBSERVER_PROGRAM "libexec/perfrt/perfrt-observer"

/* The value of PERFRT_OBSERVER for the run's own address. Any other is the path of a socket. */
#define OBSERVER_ON_HOST "host"

enum {
    OBSERVER_VERSION = 0x70720001,
    OBSERVER_MOST_BYTES = 128 << 10,
    OBSERVER_MOST_DESCRIPTORS = 64,
    OBSERVER_MOST_SETS = 40, /* and members of one */
    OBSERVER_MOST_PMUS = 8,
};

enum observer_message_type {
    /* From a process, with its record's destination, and either its file's path or its bytes. */
    PROCESS_HAS_BEGUN = 1,
    RECORD_HAS_FILE,
    THREAD_HAS_COUNTERS, /* with descriptors */
    THREAD_WANTS_RING,   /* the answer is the size to map, with a descriptor */
    PROCESS_HAS_ENDED,   /* with the record's bytes if it is to be summed, or could not be saved */

    /* From `perfrt run`, which keeps its connection. */
    KEEPER_HAS_COME, /* perhaps with a further socket to listen on */
    COMMAND_HAS_BEGUN,
    COMMAND_HAS_ENDED,

    SOCKETS_ARE_WANTED,   /* by a keeper or a rank, for as long as its command or it lives */
    FUNCTIONS_ARE_WANTED, /* by `perfrt top`; the answer is a size, with recent_format.h's file */

    /* From a vfork child, which has no record. */
    CHILD_HAS_NOT_STARTED, /* it ends with `command.wait_status`, and no exec */
    CHILD_DROPS_RUNTIME,
};

/* The observer's answers to a keeper's last message, and to a rank's. One byte each. */
enum observer_answer {
    OBSERVER_IS_AT_WORK = 1,
    OBSERVER_HAS_WRITTEN = 2,
    /* These two are added to that. */
    OBSERVER_ENDS = 4,
    OBSERVER_HAS_OTHER_ACCOUNT = 8, /* which holds the keeper's command */
    OBSERVER_WAS_GREETED = 16,      /* so a process has loaded the runtime */
};

/* What a process's columns hold: the parts of backends/counters/plan.h that give a reading sense.
 */
struct observer_columns {
    int32_t cpu_time, switches, faults, minor_faults, major_faults;
    uint32_t set_count;
    struct observer_set {
        uint8_t size, pmus, column;
    } sets[OBSERVER_MOST_SETS];
};

struct observer_message {
    uint32_t version, type;
    uint64_t key;        /* tells a process's record from all others */
    int32_t pid, parent; /* as the process knows them */
    int32_t sender;      /* differs from `pid` in a helper process */
    uint32_t record_size, destination_size, path_size; /* of what follows, in this order */
    union {
        struct {
            struct observer_columns columns;
            uint64_t ticks, unix_ns;          /* one instant */
            uint64_t read_from, written_from; /* bytes of earlier programs and of perfrt */
            uint64_t cpu_from_ns;             /* and their CPU time */
            uint64_t period_ns;               /* the least between samples; 0 for none */
            bool ticks_come_from_cpu, is_first, keeps_observer, is_forked;
        } begun;
        struct {
            record_ref thread;
            int32_t tid;
            uint32_t first; /* among all members of all groups */
        } counters;
        struct {
            uint64_t unix_ns;
        } file;
        struct {
            uint64_t own_ns;             /* CPU time that its record holds, and earlier programs' */
            uint64_t user_ns, kernel_ns; /* the kernel's account, with reaped children */
            bool is_replaced, is_saved, waits, leaves_children;
        } ended;
        struct {
            int32_t pid, wait_status;
            uint64_t end_ns; /* CLOCK_MONOTONIC */
            bool was_started, is_launcher;
        } command;
        struct {
            uint64_t until_unix_ns; /* the sender waits no longer */
        } sockets;
        struct {
            uint64_t from_ns,
                wanted_until_ns; /* Unix times: of samples, and of its next question */
        } functions;
    };
};

struct observer_address {
    const char *records; /* the run's directory, which gives the name on the host */
    const char *path;    /* of a socket, or null */
};

/* Binds the address, which elects one observer: -EADDRINUSE if there is one. */
int observer_listen(struct observer_address address);

int observer_connect(struct observer_address address);

/* `parts` follow the message. */
int observer_send(int connection, struct observer_message *message, const struct iovec *parts,
                  uint32_t part_count, const int *descriptors, uint32_t descriptor_count);

/* The next answer; 0 if the observer has gone, and -ETIMEDOUT if none came in time. */
int observer_await(int connection, uint32_t milliseconds);

/* Has the observer read the sockets for the process `pid`, and waits at most a second for its first
 * reading. */
void observer_ask_for_sockets(struct observer_address address, int32_t pid);

/* For an answer that is a number and a descriptor. */
int observer_await_descriptor(int connection, uint32_t milliseconds, uint32_t *number);
int observer_answer_with(int connection, uint32_t number, int descriptor);
