/* The record: one file a process, a header followed by blocks. perfrt-record(5) explains it.
 *
 * Numbers are little-endian. A reference is the byte offset of an earlier block, or 0 for none.
 * Readers skip block types and text keys that they do not know, so adding one needs no new
 * version. Changing the meaning of anything here does. */
#pragma once

#include <stdint.h>

#define RECORD_MAGIC "PERFRT\r\n"
#define RECORD_SUFFIX ".perfrt"
/* In place of that, for a record with RECORD_OF_COMMAND or RECORD_OF_HOST. */
#define ACCOUNT_SUFFIX ".account"

enum { RECORD_VERSION = 2, RECORD_ALIGN = 64, RECORD_MAX_COLUMNS = 128, RECORD_NO_COLUMN = -1 };

typedef uint32_t record_ref;

enum record_state {
    RECORD_RUNNING, /* or killed: a live writer holds flock(LOCK_EX) on the file */
    RECORD_EXITED,
    RECORD_REPLACED, /* by exec */
    RECORD_KILLED,   /* the observer has seen it end, at `end_ticks`, with the record unfinished */
};

struct record_header {
    char magic[8];
    uint32_t version;
    uint32_t used; /* where the blocks end; a shorter file is truncated */
    uint32_t state;
    int32_t pid;
    int32_t parent_pid;
    int32_t rank; /* this and the next three are -1 where unknown */
    int32_t ranks;
    int32_t local_rank;
    int32_t local_ranks;
    uint32_t columns;    /* length of `values` in every thread and region */
    uint32_t cpu_words;  /* length of every thread's CPU bitmap */
    int32_t away_column; /* in regions: ticks spent off the CPU, or RECORD_NO_COLUMN */
    uint64_t start_unix_ns;
    uint64_t start_ticks;
    uint64_t end_ticks; /* 0 while running */
    double ticks_per_second;
    uint64_t unmatched_ends;
    uint64_t dropped_calls;   /* region entries refused at a limit, or inside another marker */
    uint64_t dropped_threads; /* threads that ran unmeasured */
    uint64_t unsaved_bytes;   /* blocks that exist in memory only, as the file could not grow */
    uint32_t flags;
    int32_t wait_status; /* with RECORD_HAS_STATUS: how it ended, as wait() tells it */
    /* With RECORD_HAS_ACCOUNT: the kernel's account of a process and the children it waited for. */
    uint64_t user_ns, kernel_ns;
    uint64_t checksum; /* 0 until it is sealed: see base/records/checksum.h */
    /* If not 0, the record to read begins at this offset: a sealed copy, made before an exec that
     * other threads outlive if it fails. */
    uint32_t sealed_copy;
    int32_t unsaved_error; /* the errno behind `unsaved_bytes` */
    /* Where an observer has written the record for a live process, which holds no lock on it: that
     * process's start time and id, as /proc shows them to the observer. Else 0. */
    uint64_t stands_in_since;
    int32_t stands_in_for;
    uint8_t reserved[84];
};

enum record_flags {
    RECORD_HAS_SOCKET_EVENTS = 1,
    RECORD_NO_PROCESS = 2, /* a tool wrote it, and it stands for no measured process */
    RECORD_HAS_STATUS = 4,
    RECORD_HAS_ACCOUNT = 8,
    RECORD_ACCOUNT_IS_PARTIAL = 16, /* a lower bound */
    RECORD_IS_FIRST = 32,           /* no ancestor was in this run as the same rank */
    /* No process: the command of one `perfrt run`, from its start to its end, with its account. */
    RECORD_OF_COMMAND = 64,
    /* No process: what an observer saw of its host. The account is that of the processes which no
     * command's account holds, such as ranks that a batch system has started. */
    RECORD_OF_HOST = 128,
    /* Sums of commands too short for a record each, with a folded thread for each program. */
    RECORD_SHORT_COMMANDS = 256,
    RECORD_IS_OBSERVED = 512,  /* an observer was told of it, or with RECORD_OF_COMMAND, started */
    RECORD_EXEC_UNSEEN = 1024, /* it is unfinished because of an exec that no hook saw */
};

enum record_block_type {
    RECORD_PADDING = 1,
    RECORD_TEXT,
    RECORD_EVENT,
    RECORD_THREAD,
    RECORD_REGION,
    RECORD_SOCKETS,
    RECORD_TALLY,
    RECORD_SEEN,
    RECORD_SAMPLE_LOG,
    RECORD_MPI_SITE, /* this and the next four are in base/records/mpi_format.h */
    RECORD_MPI_TIMES,
    RECORD_MPI_SIZES,
    RECORD_MPI_AWAITED,
    RECORD_MPI_PEERS,
};

struct record_block {
    uint32_t type;
    uint32_t size; /* of the whole block; a multiple of RECORD_ALIGN */
};

enum record_text_key {
    RECORD_TEXT_STRING = 1, /* has meaning only through a reference to it */
    RECORD_TEXT_HOST,
    RECORD_TEXT_RUN_ID,   /* records with the same id form one run */
    RECORD_TEXT_RUN_NAME, /* what the user calls the run; the id where absent */
    RECORD_TEXT_COMMAND,  /* each argument ends with a NUL */
    RECORD_TEXT_SETTING,  /* PERFRT_NAME=value; one block each */
    RECORD_TEXT_WARNING,  /* a message that the runtime gave; one block each */
    RECORD_TEXT_CPU_LIST, /* the CPU of each slot, comma-separated; the last block counts */
    RECORD_TEXT_GROUP,    /* a group's name, a NUL, and its file's text; one block each */
    RECORD_TEXT_SOCKETS,  /* in decimal; this and the next two only if a formula needs them */
    RECORD_TEXT_NUMA_DOMAINS,
    RECORD_TEXT_NOMINAL_TICKS, /* empty; says that a tick is a cycle at the nominal frequency */
    /* A thread's index in decimal, or a region's name; then, each after a NUL, the fields of a
     * place (base/loading/code_place.h) for each call on the stack, the innermost first. */
    RECORD_TEXT_CREATION_STACK,
    RECORD_TEXT_UNMATCHED_END_STACK,
    RECORD_TEXT_MACHINE, /* the same in all records from one running kernel; with socket-wide events
                          */
    /* Decimal numbers with a space between: the ticks that a pair of markers takes, and then for
     * each column what an empty region counts. Each is 0 where it was not measured. */
    RECORD_TEXT_MARKER_COST,
    /* In a rank that MPI_Comm_spawn started; the same in that rank's descendants, and in no other.
     */
    RECORD_TEXT_SPAWNED,
    /* One byte, an enum record_region_kind, and then the name as that kind has it. */
    RECORD_TEXT_REGION_NAME,
    /* These two come before the run's name and the first thread. */
    RECORD_TEXT_TAGS,   /* as in PERFRT_TAGS */
    RECORD_TEXT_SERIES, /* "I N ID": the run ID-I is the Ith of N repeats */
    /* The GPUs that a process could see: their numbers, their PCI addresses, and the CPUs near
     * them. Three lists with commas, and a space between them. */
    RECORD_TEXT_GPUS,
};

/* In version 1, a region's name is a RECORD_TEXT_STRING. One that starts with a NUL goes on with
 * the kind as a word ("all", "mpi", "call", "omp" or "omp-tasks"), a NUL, and the name. */
enum record_region_kind {
    RECORD_KIND_MARKER,         /* any bytes that the user gave */
    RECORD_KIND_PROCESS_WIDE,   /* likewise; its counts are sums over all threads of the process */
    RECORD_KIND_MPI,            /* the function's name */
    RECORD_KIND_CALL,           /* the same, with the argument's value if it is split by one */
    RECORD_KIND_OPENMP,         /* a place in the code: see base/loading/code_place.h */
    RECORD_KIND_OPENMP_TASKS,   /* the same; tasks that ran in the barrier at the construct's end */
    RECORD_KIND_IO,             /* the call's name */
    RECORD_KIND_KOKKOS,         /* a label, or for a kernel without one a mangled type */
    RECORD_KIND_KOKKOS_LAUNCH,  /* the same, of work that may go on after the call */
    RECORD_KIND_KOKKOS_SECTION, /* a label; it lies on no stack, and has no counts or self time */
    RECORD_KIND_NVTX,           /* the message, after "[DOMAIN] " if it has one */
    RECORD_KIND_NVTX_RANGE,     /* the same, from a start to an end; otherwise like a section */
};

/* Bytes as the user gave them: they need not be UTF-8. */
struct record_text {
    struct record_block block;
    uint32_t key;
    uint32_t length;
    char bytes[];
};

enum record_event_flags {
    /* A thread's value is nanoseconds. A region's is its `ticks` minus values[away_column],
     * which is signed: it is negative where a process-wide region kept several threads busy. */
    RECORD_EVENT_CPU_TIME = 1,
    RECORD_EVENT_USER_ONLY = 2, /* kernel mode is not counted */
    RECORD_EVENT_SOCKET = 4,    /* it has no column: its counts are in socket blocks */
};

/* Events appear in the order in which they were asked for. */
struct record_event {
    struct record_block block;
    record_ref name;
    record_ref unit;
    record_ref reason; /* why it is unavailable; 0 if it is available */
    record_ref remedy;
    uint32_t flags;
    int32_t column; /* RECORD_NO_COLUMN if unavailable */
    /* Unless RECORD_NO_COLUMN: this column holds the nanoseconds for which the counter ran, and
     * the next one (signed) those which it missed while other events had the hardware. */
    int32_t running_column;
    uint32_t reserved;
    double scale; /* count times scale is in `unit` */
};

enum record_thread_kind {
    THREAD_MAIN,
    THREAD_APP,
    THREAD_OPENMP,
    THREAD_POOL,
    THREAD_MPI,
    THREAD_HELPER,
};

enum record_placement {
    PLACEMENT_NONE,
    PLACEMENT_PINNED,
    PLACEMENT_SKIPPED,
    PLACEMENT_APPLICATION
};

/* Why a thread got its placement. */
enum record_reason {
    REASON_NOT_ASKED,     /* none: no pinning was asked for */
    REASON_NO_WORKER,     /* none: main keeps the whole list until its first worker */
    REASON_NOT_SEEN,      /* none: it did not start through a call that perfrt intercepts */
    REASON_REFUSED,       /* none: the kernel refused the CPU */
    REASON_MAIN,          /* pinned: main has slot 0 */
    REASON_LEAST_USED,    /* pinned: the least used slot when it started */
    REASON_OPENMP_NUMBER, /* pinned: OpenMP thread n has slot n */
    REASON_OPENMP_NESTED, /* pinned: member of a nested team */
    REASON_SKIP_MASK,     /* skipped: its bit is set in the mask */
    REASON_HELPER,        /* skipped: a helper of MPI or of another runtime */
    REASON_SET_ITSELF,    /* application: the program set this thread's affinity */
    REASON_INHERITED,     /* application: from a creator whose affinity the program set */
    REASON_OPENMP_PLACES, /* application: OMP_PLACES, OMP_PROC_BIND or the like is set */
    REASON_FROM_OUTSIDE,  /* application: another process, or a call that no hook sees, moved it */
    REASON_CPU_TAKEN, /* none: another process of the run has had the CPU of its slot all along */
    REASON_GAVE_WAY,  /* pinned: likewise for part of its life, spent on the whole list */
    REASON_NO_FREE_SLOT, /* none: under `auto`, it would have had to share a slot */
};

enum record_thread_flags {
    RECORD_THREAD_READ = 1,    /* `ticks` and `values` are final; without it they are unknown */
    RECORD_THREAD_ADOPTED = 2, /* measured from its first marker, not from its start */
    RECORD_THREAD_FOUND = 4,   /* first seen as the process ended: `ticks` is unknown */
    /* Sums over `threads` threads that ran one after another; index, tid and placement are the
     * last one's. Readers merge such blocks by origin. */
    RECORD_THREAD_FOLDED = 8,
    /* While it runs: `values` holds the CPU time, switches and faults that its totals start from.
     */
    RECORD_THREAD_BASELINE = 16,
    /* These two say what is known of the `struct record_times` after the CPU bitmap. */
    RECORD_THREAD_WAITED = 32,
    RECORD_THREAD_SPLIT = 64,          /* into `user_ns` and `kernel_ns` */
    RECORD_THREAD_NEVER_BLOCKED = 128, /* so all its time off the CPU is in `waited_ns` */
    /* Its perf events began after a notable part of its CPU time, so their totals are lower bounds.
     */
    RECORD_THREAD_LATE_COUNTERS = 256,
};

/* Where a thread's time went; for the rest of it, it was blocked. With RECORD_THREAD_BASELINE,
 * what these start from. Version 1 has only the first. */
struct record_times {
    uint64_t waited_ns;          /* ready to run, but without a CPU */
    uint64_t user_ns, kernel_ns; /* their sum is its CPU time */
};

/* One bit a column. */
struct record_columns {
    uint64_t bits[RECORD_MAX_COLUMNS / 64];
};

struct record_thread {
    struct record_block block;
    uint32_t index; /* creation order; blocks need not be in that order */
    int32_t tid;
    uint32_t flags;
    uint32_t threads;
    uint8_t kind;
    uint8_t placement;
    uint8_t reason;
    uint8_t reserved;
    int32_t slot;       /* -1 for none */
    record_ref origin;  /* file name of the object that holds the start routine */
    record_ref problem; /* why columns are missing on this thread */
    struct record_columns missing_in_totals;
    struct record_columns missing_in_regions;
    char name[16]; /* the kernel's name for it; not always terminated */
    uint64_t start_ticks;
    uint64_t ticks;
    /* header.columns counts, header.cpu_words of its last affinity, and a struct record_times */
    uint64_t values[];
};

enum record_seen_flags {
    RECORD_SEEN_VALID = 1,
    /* It was read as the thread ended, so `at_ticks` is its end. Without it, all are lower bounds.
     */
    RECORD_SEEN_TO_END = 2,
    RECORD_SEEN_WAITED = 4, /* times.waited_ns is known */
    /* Only the sum of `user_ns` and `kernel_ns` was measured to the end. The split is scaled up
     * from the last look, and `waited_ns` is as of that look. */
    RECORD_SEEN_SCALED = 8,
};

/* The columns of a seen block that has no thread. */
enum { SEEN_PEAK_BYTES, SEEN_READ_BYTES, SEEN_WRITTEN_BYTES, SEEN_PROCESS_COLUMNS };

/* The observer's last reading of a thread or of the process, which stands in for the totals of one
 * that was killed. The runtime only makes room for it. It counts for nothing once the thread has
 * RECORD_THREAD_READ, or the process has finished its record. */
struct record_seen {
    struct record_block block;
    record_ref thread;   /* 0 for the process */
    int32_t sampled_tid; /* the observer sets it before it samples that thread */
    uint64_t loaded_ns;  /* the process sets it as it loads a library; CLOCK_REALTIME */
    uint32_t flags;
    uint32_t undivided_us; /* with RECORD_SEEN_SCALED: off a CPU after the last look */
    uint64_t at_ticks;
    struct record_columns missing;
    struct record_columns partial; /* lower bounds, also with RECORD_SEEN_TO_END */
    struct record_times times;
    uint64_t values[]; /* totals, as the thread's would be; in a folded row, of all its threads */
};

enum { RECORD_LOG_ENTRIES = 126 };

/* For the observer, while a thread is sampled: a sample lies in the region of the first entry that
 * is not earlier. Readers need none of it. */
struct record_sample_log {
    struct record_block block;
    record_ref thread;
    uint32_t reserved;
    uint64_t count; /* of all entries so far; they go round */
    struct record_log_entry {
        uint64_t at_ns;    /* CLOCK_REALTIME */
        record_ref region; /* the innermost open one, or 0 */
        uint32_t reserved;
    } entries[RECORD_LOG_ENTRIES];
};

/* One call path of one thread. Blocks are in order of first entry. Totals cover finished calls;
 * `calls` is written last, so after a kill they may hold one call more than it says. */
struct record_region {
    struct record_block block;
    record_ref thread;
    record_ref parent;
    record_ref name;
    uint32_t open; /* calls in progress */
    uint64_t calls;
    uint64_t ticks;
    uint64_t self_ticks; /* while it was the innermost open region */
    uint64_t min_ticks;
    uint64_t max_ticks;
    /* Version 1 lacks these two, and has its `values` here. */
    uint64_t begun_ticks;     /* of the latest call, written before `open`; 0 if unknown */
    uint64_t abandoned_ticks; /* in a folded row: of the calls within which their threads ended */
    uint64_t values[];
};

enum record_socket_count_flags {
    RECORD_SOCKET_UNKNOWN = 1,
    RECORD_SOCKET_LEVEL = 2, /* the last reading, not a sum */
    RECORD_SOCKET_GAP = 4,   /* it may have wrapped unseen, so the value is a lower bound */
};

struct record_socket_count {
    double value;                    /* in the event's unit */
    uint64_t enabled_ns, running_ns; /* if they differ, the value has been scaled up */
    uint32_t flags;
    record_ref reason, remedy;
    uint32_t reserved;
};

/* What the sockets counted in some spans of time. Totals cover finished spans. */
struct record_sockets {
    struct record_block block;
    record_ref region; /* its name; 0 for the whole run */
    uint32_t open;
    uint32_t sockets, events;
    uint64_t spans, ns;
    uint64_t first_ns, last_ns;          /* CLOCK_MONOTONIC at the first begin and the last end */
    struct record_socket_count counts[]; /* socket by socket, the events with RECORD_EVENT_SOCKET */
};

enum record_tally_flags {
    RECORD_TALLY_UNKNOWN = 1, /* it was not measured, for `reason` */
    RECORD_TALLY_PARTIAL = 2, /* it is a lower bound, for `reason` */
    RECORD_TALLY_PEAK = 4,    /* of several, the largest counts, not the sum */
};

/* Of a region: the calls that a reset has taken from its totals. Their samples stay. */
#define TALLY_FORGOTTEN_CALLS "region.forgotten_calls"

/* A number that readers can merge and show without knowing what has measured it. */
struct record_tally {
    struct record_block block;
    record_ref name;  /* such as "memory.peak_bytes" */
    record_ref key;   /* what it is split by, such as a file's name; 0 for nothing */
    record_ref owner; /* a thread or a region; 0 for the process */
    record_ref reason;
    uint32_t flags;
    uint32_t reserved;
    uint64_t value;
};

_Static_assert(sizeof(struct record_seen) == 96, "the format is fixed");
_Static_assert(sizeof(struct record_tally) == 40, "the format is fixed");
_Static_assert(sizeof(struct record_sockets) == 56, "the format is fixed");
_Static_assert(sizeof(struct record_socket_count) == 40, "the format is fixed");
_Static_assert(sizeof(struct record_header) == 256, "the format is fixed");
_Static_assert(sizeof(struct record_event) == 48, "the format is fixed");
_Static_assert(sizeof(struct record_thread) == 104, "the format is fixed");
_Static_assert(sizeof(struct record_region) == 80, "the format is fixed");
