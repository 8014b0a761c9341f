/* One process's results, as every format sees them. Times are seconds. NAN stands for what was not
 * measured, so that nothing computed from it can pass for a number. Absent texts are null. */
#pragma once

#include "base/records/format.h"
#include "base/settings/settings.h"
#include "base/system/cpuset.h"
#include "base/text/text.h"
#include "tools/report/read/tallies.h"

#define NO_PARENT UINT32_MAX

struct process_event {
    const char *name, *unit, *reason, *remedy;
    bool available, cpu_time, user_only;
    bool level;        /* a reading, such as a temperature, that has no sum */
    uint32_t position; /* among all of the record's events, which is how a timeline has them */
    int32_t column, running_column;
    double scale;
    double marker_cost; /* what an empty region counts; taken off each call of a region */
};

enum region_kind {
    REGION_MARKER = RECORD_KIND_MARKER,
    REGION_PROCESS_WIDE = RECORD_KIND_PROCESS_WIDE,
    REGION_MPI = RECORD_KIND_MPI,
    REGION_CALL = RECORD_KIND_CALL,
    REGION_OPENMP = RECORD_KIND_OPENMP,
    REGION_OPENMP_TASKS = RECORD_KIND_OPENMP_TASKS,
    REGION_IO = RECORD_KIND_IO,
    REGION_KOKKOS = RECORD_KIND_KOKKOS,
    REGION_KOKKOS_LAUNCH = RECORD_KIND_KOKKOS_LAUNCH,
    REGION_KOKKOS_SECTION = RECORD_KIND_KOKKOS_SECTION,
    REGION_NVTX = RECORD_KIND_NVTX,
    REGION_NVTX_RANGE = RECORD_KIND_NVTX_RANGE,
    REGION_UNKNOWN, /* from a newer runtime */
};

/* The program has named it, and it holds what its thread does meanwhile. */
static inline bool region_kind_is_marked(enum region_kind kind)
{
    return kind == REGION_MARKER || kind == REGION_PROCESS_WIDE || kind == REGION_KOKKOS ||
           kind == REGION_KOKKOS_LAUNCH || kind == REGION_NVTX;
}

/* Its calls may overlap anything, and have only a time. */
static inline bool region_kind_is_detached(enum region_kind kind)
{
    return kind == REGION_KOKKOS_SECTION || kind == REGION_NVTX_RANGE;
}

struct region {
    const char *name;
    enum region_kind kind;
    uint32_t parent; /* an earlier region of the thread, or NO_PARENT */
    uint32_t depth;  /* 0 without a parent */
    bool open;
    /* The thread has never begun it: it stands for what the master of a team had open, and only
     * gives the regions below it their path. */
    bool is_placeholder;
    bool time_is_estimated, self_is_estimated; /* by polls that were timed at random */
    const char *self_cut;                      /* why `open_self_time` is unknown, and 0; or null */
    uint64_t calls;
    uint64_t inner_calls;             /* see flatten_regions() */
    double time, self_time, min, max; /* these and `counts` are of finished calls */
    double open_time, open_self_time; /* what unfinished calls add */
    double not_before, not_after;     /* its calls, from the process's start; 0 if unknown */
    double latest_begin;              /* likewise, of the latest of them */
    double time_beside;               /* if folded: of `time`, what its longest row does not hold */
    double paused;                    /* of polls: blocked between them, so not in `time` */
    const char *cut;                  /* why they took longer than that; null if they did not */
    struct value *counts;             /* one for each event of the process */
    struct value *counts_so_far;      /* lower bounds; null unless it is open */
    struct value *raw_counts;         /* with the markers' own; null if that makes no difference */
    struct tallies tallies;
};

/* Which thread of a run it is. */
struct thread_id {
    int32_t rank, pid;
    uint32_t index;
};

struct thread {
    struct thread_id id;
    int32_t tid, slot;
    uint32_t row;     /* its position before they were sorted */
    uint32_t threads; /* how many threads this stands for: more than 1 only if folded */
    bool folded, adopted, found;
    bool unread; /* the runtime never read its totals */
    bool cpu_time_is_estimated;
    uint8_t kind, placement, reason;
    char name[17];
    const char *origin, *problem;
    const char *creator; /* the application's frame behind it, with PERFRT_STACKS */
    uint32_t *cpus;
    uint32_t cpu_count;
    /* These four add up to `time`. A split of little CPU time is an estimate, but its sum is not.
     */
    struct value user_time, kernel_time;
    struct value waited; /* for a CPU, while it could have run */
    struct value blocked_time;
    double start; /* after its process's */
    double time;  /* NAN unless `known_time` is whole */
    struct value known_time;
    struct value *counts;
    struct tallies tallies;
    struct region *regions;
    uint32_t region_count;
    uint32_t region_kinds; /* a bit for each kind among them */
};

static inline bool thread_has_kind(const struct thread *thread, enum region_kind kind)
{
    return thread->region_kinds >> kind & 1;
}

enum process_state { PROCESS_EXITED, PROCESS_REPLACED, PROCESS_RUNNING, PROCESS_KILLED };

struct text_list {
    const char **items;
    uint32_t count;
};

struct unmatched_end {
    const char *region, *caller;
};

/* What the host's sockets counted while this process read them. */
struct socket_spans {
    const char *region; /* null for the whole run */
    enum region_kind kind;
    uint32_t sockets;
    uint64_t spans, first_ns, last_ns;
    double time;
    struct value *counts; /* socket by socket, one for each of socket_events */
};

/* Point-to-point payload between a process and one other. */
struct mpi_peer {
    int32_t rank; /* -1 for all outside its MPI_COMM_WORLD */
    uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
};

struct process {
    struct record_header header;
    enum process_state state;
    const char *path; /* of its record */
    double time;      /* NAN unless `known_time` is whole */
    struct value known_time;
    double pair_cost; /* of a begin and an end; 0 if it was not measured */
    const char *host, *cpu_list;
    struct {
        const char *numbers, *addresses, *near;
    } gpus;                             /* see RECORD_TEXT_GPUS; all or none are null */
    const char *sockets, *numa_domains; /* in decimal, or null */
    bool nominal_ticks;
    bool spawned; /* then the header has its rank in the run, and `own_rank` that in its spawn */
    int32_t own_rank;
    bool kept;   /* by one who was shown it; see catalog_read() */
    bool picked; /* the user left other processes out */
    struct text_list command, settings, warnings;
    struct text_list groups;          /* each a name; its file's text follows the NUL */
    struct text_list naming_problems; /* why some code is not named by its line */
    struct process_event *events;
    uint32_t event_count;
    const char *machine;
    struct process_event *socket_events; /* not among `events`: threads do not count them */
    struct socket_spans *socket_spans;
    uint32_t socket_event_count, socket_span_count;
    struct tallies tallies;
    struct mpi_peer *peers; /* in `scratch`, by rank; TALLY_MPI_TRAFFIC says if they are whole */
    uint32_t peer_count;
    struct call_site *sites; /* in `scratch`; see mpi_sites.h */
    uint32_t site_count;
    struct thread *threads; /* by index */
    uint32_t thread_count;
    bool has_openmp_threads;
    struct unmatched_end *ends; /* with PERFRT_STACKS; each stack once */
    uint32_t end_count;
    const struct decoded *blocks; /* in `scratch`: what each of the record's blocks became */
    uint32_t block_count;
    struct derived *derived; /* in `scratch`; see process_derived() */
    void *prepared;          /* for a visitor; see catalog_read_prepared() */
    void *scratch; /* owns its regions, and what else is needed only while it is visited */
};

/* Null for a bad record, which `problem` describes, and for one that its writer is only creating or
 * has withdrawn; then `problem` is empty. A process owns all that it points to. */
struct process *process_read(const char *path, struct problem *problem);
/* Leaves what is small enough to keep of many processes. */
void process_drop_regions(struct process *process);

/* Zeroed, and owned by the process's `scratch`. */
void *scratch_array(const struct process *process, size_t count, size_t size);

/* What `derive` makes of the process, in `size` bytes that start as zeros. That is called only the
 * first time, and the process's `scratch` owns what it allocates. */
const void *process_derived(const struct process *process, size_t size,
                            void (*derive)(const struct process *process, void *result));

/* Whether it has finished its record. An exit or exec that goes past the C library does not. */
bool process_complete(const struct process *process);
const char *process_state_name(const struct process *process);

/* Whether it is no process, but the sums of short commands, with a thread for each program. */
bool process_is_short_commands(const struct process *process);

/* The command's file name, or "?". */
const char *process_program(const struct process *process);

/* What its settings have asked to be made regions of. */
struct region_choice process_regions_chosen(const struct process *process);

/* By its rank, or else its program and id. `host` may be empty. */
char *process_name(const struct process *process, const char *host);

/* Keeps `problem`, unless it is null or known. */
void process_note_naming_problem(struct process *process, const char *problem);

/* The id in `names` of each of its events, in a new array; adds those that are new. */
uint32_t *process_event_ids(const struct process *process, struct keyset *names);

/* The position of the thread with that index, or -1. */
int64_t process_find_thread(const struct process *process, uint32_t index);
int threads_by_index(const void *left, const void *right);

/* Some of its threads are in no sum. */
bool process_lacks_threads(const struct process *process);

/* Why sums over its calls may lack some, or null. */
const char *process_loss(const struct process *process);

/* With its unfinished calls so far. */
static inline struct value region_time(const struct region *region)
{
    struct value time = value_at_least(region->time + region->open_time, region->cut);
    time.estimated = region->time_is_estimated;
    return time;
}

static inline struct value region_self_time(const struct region *region)
{
    struct value time = value_at_least(region->self_time + region->open_self_time,
                                       region->self_cut ? region->self_cut : region->cut);
    time.estimated = region->self_is_estimated;
    return time;
}

/* perfrt_reset() has taken calls from its totals, but not from those of the regions around and
 * within it. So neither can be subtracted from the other. */
static inline bool region_was_reset(const struct region *region)
{
    return region->tallies.count && tallies_find(&region->tallies, TALLY_FORGOTTEN_CALLS, NULL);
}

static inline const struct value *region_counts(const struct region *region)
{
    return region->counts_so_far ? region->counts_so_far : region->counts;
}

static inline double ticks_to_seconds(const struct process *process, uint64_t ticks)
{
    return (double)ticks / process->header.ticks_per_second;
}

/* Whether it lies within a region of the same kind and name that its thread has begun. */
bool region_is_recursive(const struct thread *thread, const struct region *region);

const char *region_kind_name(enum region_kind kind);
/* What follows the name where people read it, such as " (all)"; mostly "". */
const char *region_kind_suffix(enum region_kind kind);
const char *thread_kind_name(const struct thread *thread);
const char *thread_placement_name(const struct thread *thread);
const char *thread_reason_text(const struct thread *thread);

/* To its process's CPU list, without a slot. */
bool thread_is_confined(const struct thread *thread);

/* A new string for people, with the reason. "none" is "unpinned", or "confined" to the CPU list. */
char *thread_placement_text(const struct thread *thread);

/* A new string: "thread 3", or with its process "rank 1 thread 3" or "pid 4711 thread 3". */
char *thread_label(struct thread_id id, bool with_process);

/* In seconds; all but the first are NAN for a lower bound. The last is known also where waiting and
 * blocking cannot be told apart. */
struct value thread_known_cpu_time(const struct process *process, const struct thread *thread);
double thread_cpu_time(const struct process *process, const struct thread *thread);
double thread_off_cpu_time(const struct process *process, const struct thread *thread);

/* Adds the thread's CPUs to `set`. */
void thread_add_cpus(const struct thread *thread, struct cpuset *set);

/* New strings such as "0-3,8"; empty for no CPU. */
char *cpus_text(const struct cpuset *set);
char *thread_cpus_text(const struct thread *thread);

/* A new array of the depth + 1 names from the outermost region down to `region`. */
const char **region_path(const struct thread *thread, const struct region *region);

/* A new string of those names with "/" between them; one within a name is written "\/". */
char *region_path_text(const struct thread *thread, const struct region *region);
