/* What the observer knows of the run's processes on its host.
 *
 * It writes only a record's seen blocks, and its header after a death, so it shares no lock with
 * the process. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/machine/proc.h"
#include "base/records/live.h"
#include "base/records/observer.h"
#include "tools/lib/draft.h"

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

/* As fmax() and fmin(), which pass over a NaN. Loading libm would slow every run's start. */
static inline double larger(double a, double b)
{
    return a > b || isnan(b) ? a : b;
}

static inline double smaller(double a, double b)
{
    return a < b || isnan(b) ? a : b;
}

struct cpu_account {
    uint64_t user_ns, kernel_ns;
};

/* How a process ended, as far as that is known. */
struct death {
    uint64_t at_ns; /* 0 if it went unnoticed for a while */
    bool has_status;
    int32_t wait_status;
    bool is_exec;          /* one that no hook has seen: the process goes on */
    uint64_t next_from_ns; /* then the CPU time from which the next program counts */
};

/* A `perfrt run` on this host. */
struct keeper {
    struct keeper *next;
    int connection;
    int32_t pid, command;
    bool is_in_other_account;
    bool is_leaving, awaits_ranks;
    uint64_t patient_until_ns; /* with processes that outlive its command */
    struct cpu_account ended;  /* its children's, in case it is killed */
};

/* A thread that has a block in its process's record. */
struct thread {
    record_ref block, seen;
    int32_t tid, task; /* its id in the record, and here; 0 until that is known */
    bool has_ended;
    struct task_reading last;
    uint64_t read_bytes, written_bytes;
    /* A count of its CPU time that outlasts it, or -1; and by how much the kernel's is ahead. */
    int clock;
    bool tried_clock;
    double ahead_ns[2], counted_ns;
    uint64_t ahead_since_ns;
    int *counters; /* descriptors, group by group; -1 for one that has not come */
    int32_t counted_tid;
    struct sampler *sampler;
};

/* One program in a process, from the message at its start to its end or exec. */
struct subject {
    struct subject *next_by_key;
    struct watched *process;
    struct observer_message greeting;
    uint64_t greeted_ns; /* CLOCK_MONOTONIC at the greeting's instant */
    char *destination, *path;
    /* Its record as it began. With neither that nor a file, nothing is known yet. */
    struct draft draft;
    int file; /* or -1 */
    bool file_is_stand_in;
    struct record_header header;
    struct timeline *timeline; /* or null */
    uint32_t scanned;
    record_ref seen; /* the process's block */
    struct thread **threads;
    uint32_t thread_count, next_thread;
    uint64_t peak_bytes, ended_read_bytes, ended_written_bytes;
    uint64_t replaced_ns;     /* when it was about to call exec, which may yet fail; or 0 */
    struct draft last_record; /* from its farewell, to be summed or saved once that is sure */
    bool has_said_farewell, is_saved;
    struct sampled *sampled; /* null without a profile */
    int32_t task_offset;     /* from the last thread's id in the record to the one here */
};

/* A process, which keeps its id across exec. One without a subject runs without the runtime, or is
 * cut off. */
struct watched {
    struct watched *next_by_pid;
    struct watched *next, *previous; /* in the order of their turns */
    int32_t pid, parent;
    int pidfd;           /* or -1 */
    uint64_t start_time; /* the kernel's, which tells it from a later one with its id; or 0 */
    uint64_t found_ns, looked_ns, due_ns, refreshed_ns;
    bool is_foreign; /* it has another PID namespace */
    bool is_outside; /* no keeper or watched process will count it among its children */
    bool is_adrift;  /* its parent has left it behind, and the next one is not known */
    bool is_cut_off; /* it has the runtime, whose messages cannot arrive */
    bool has_had_child;
    bool may_have_limit; /* on its memory, which its parent has not */
    bool keeps_observer; /* it is a rank, and no keeper's */
    struct keeper *keeper;
    struct subject *subject;
    uint64_t counted_key; /* of its last record: a failed exec may begin that again */
    char name[32];
    uint64_t cpu_ns, recorded_ns; /* its own, and how much of that earlier records hold */
    struct cpu_account account;   /* with the children that it has waited for */
    bool account_is_final;
    uint64_t account_lacks_ns;   /* at most, by rounding */
    struct cpu_account children; /* those that have ended, whether it waits for them or not */
    bool children_are_partial;
    struct death told; /* by the keeper that has waited for it */
    uint64_t resident_bytes, swapped_bytes;
};

/* ---- barriers.c */

/* Sets `is_cut_off`, and ends a subject whose farewell could never come. */
void barriers_look(struct watched *process);

/* ---- main.c */

extern const char *records;

/* Has the main loop call `ready` whenever `fd` can be read, until it is forgotten. */
void loop_add(int fd, void (*ready)(int fd, void *context), void *context);
void loop_remove(int fd);
void loop_close(int fd);

/* For a descriptor that the observer can do without: closes it and gives -1 if few are left. */
int loop_afford(int fd);

/* The same for a record, which comes first: without it there is no timeline and no profile. */
int loop_afford_record(int fd);

/* Descriptors that merely save time stay under this number. Each holds a page in the kernel. */
int loop_spare_descriptors(void);

#define OUT_OF_DESCRIPTORS                                                                         \
    "the observer ran out of file descriptors, so timelines, profiles and the totals of killed "   \
    "processes may be missing; raise `ulimit -Hn`"

/* Now; or 0 after the observer was stopped, when what it notices may have happened long ago. */
uint64_t loop_timely_ns(void);

/* ---- inbox.c: takes messages, and checks them. */

struct letter {
    struct observer_message message;
    const char *destination, *path; /* the second may be null */
    struct span record;
    int descriptors[OBSERVER_MOST_DESCRIPTORS];
    uint32_t descriptor_count;
    int32_t pid; /* the sender's, in the observer's namespace */
    int connection;
};

/* `trusts_all` suits a socket in the file system, which has permissions of its own. */
void inbox_listen(int listener, bool trusts_all);

/* Takes all that has arrived. */
void inbox_empty(void);

/* Whether it also has a socket that any namespace and user may reach. */
bool inbox_serves_containers(void);

/* Refuses further connections, which lets another observer start. */
void inbox_close(void);

/* ---- letter.c. False unless `bytes` are a whole message with a sound record of this run. */
bool letter_parse(struct letter *letter, const char *bytes, size_t size, const char *run);

/* ---- keepers.c: those for whom the observer stays. */

void keepers_add(int connection, const struct letter *letter);
void keepers_take(int connection, const struct letter *letter);
void keepers_note_hangup(int connection);
struct keeper *keepers_find(int32_t pid);

/* The rank that has started the observer is yet to greet it. */
void keepers_expect_rank(void);

/* A rank waits there until its part is written. */
void keepers_add_waiting_rank(int connection);

/* Answers those whose turn it is. False once the observer has finished. Lowers `due_ns` to when it
 * wants the next call. */
bool keepers_serve(uint64_t *due_ns);

/* ---- family.c: which processes there are, whose account holds each, and when they end. */

struct watched *family_find(int32_t pid);

/* Finds or adds one. `parent` is 0 if it must be asked for. */
struct watched *family_add(int32_t pid, int32_t parent, bool is_foreign);

/* Adds one that /proc lists, unless that has ended and is merely slow to go. */
void family_add_child(const struct watched *parent, int32_t pid);

void family_take_greeting(const struct letter *letter);
void family_take_farewell(const struct letter *letter);
void family_take_failed_start(const struct letter *letter);

/* Whether a keeper or a watched process will count a child of `parent`, and which keeper. */
bool family_holds_child_of(int32_t parent, struct keeper **keeper);

/* After a change of parent. */
void family_place(struct watched *process, int32_t parent);

/* Of the keeper's own command and, with `unkept`, of no keeper's; with a null keeper, of all. */
bool family_has_living(const struct keeper *keeper, bool unkept);
bool family_has_rank(void);
void family_forget_keeper(const struct keeper *keeper, bool was_killed);

/* Whether any process has had the runtime. */
bool family_was_greeted(void);

void family_note_death(struct watched *process, uint64_t at_ns);

/* As the observer ends: a last look at those that live on. */
void family_let_go(void);

/* leftovers.c: what those are. A root is a keeper or a first process; `parent` may be 0. */
void leftovers_note_root(int32_t pid, int32_t parent);
void leftovers_add(const struct watched *process);

/* They form a ring, in which this is the next to be looked at; null if there is none. */
extern struct watched *family_turn;

/* ---- looking.c: reads processes from /proc, in short slices. */

/* Returns when it wants the next call. */
uint64_t look_around(void);

void look_soon(struct watched *process);

/* All of it at once. False if it is gone. */
bool look_at(struct watched *process);

/* Of a process that may have ended, until it is waited for; then 0. */
uint64_t look_at_cpu_clock(int32_t pid);

void look_take_stat(struct watched *process, const struct process_stat *stat, uint64_t cpu_ns);
void look_for_children(const struct watched *process, int32_t task);

/* ---- subject.c: follows a record, and completes it if its process does not. */

struct subject *subject_begin(struct watched *process, const struct letter *letter);
struct subject *subject_find(uint64_t key);
struct thread *subject_thread_at(const struct subject *subject, record_ref block);
void subject_take_file(struct subject *subject, const char *path);

/* Takes the descriptors out of the letter. Main's come before the greeting. */
void subject_take_counters(struct letter *letter);

void subject_find_new_blocks(struct subject *subject);

/* As of its threads' last readings. False if none had any. */
bool subject_count_bytes(const struct subject *subject, uint64_t *read, uint64_t *written);

/* Reads threads until `deadline_ns`. False if some are left for the next call. */
bool subject_look(struct subject *subject, uint64_t deadline_ns);

/* Frees it. `death` is null if the process has finished its record, or lives on. Returns whether
 * the process has a record of its own. */
bool subject_end(struct subject *subject, const struct death *death);

/* Into and out of its record, wherever that is. */
bool subject_read(const struct subject *subject, record_ref ref, void *bytes, size_t size);
void subject_write(struct subject *subject, record_ref ref, const void *bytes, size_t size);
uint64_t subject_ticks(const struct subject *subject, uint64_t monotonic_ns);

/* ---- threads.c: a thread's readings, and its seen block. */

bool thread_is_running(struct subject *subject, struct thread *thread); /* then it has a `task` */
void thread_look(struct subject *subject, struct thread *thread);
void thread_let_go(struct subject *subject, struct thread *thread);

/* Takes CPU time out of its last reading. Returns how much was left to take. */
uint64_t thread_cede(struct subject *subject, struct thread *thread, uint64_t cpu_ns);

/* Returns the CPU time since the last look. */
uint64_t thread_note_death(struct subject *subject, struct thread *thread, uint64_t at_ns);

/* ---- counters.c */

void thread_take_counters(struct subject *subject, struct thread *thread, struct letter *letter);
void thread_drop_counters(const struct subject *subject, struct thread *thread);

/* Its perf events' counts, in the columns of `values`. Adds those that are unknown to `missing`. */
void thread_read_counters(const struct subject *subject, const struct thread *thread,
                          uint64_t *values, struct record_columns *missing);

/* ---- short_commands.c */

enum short_kind {
    SHORT_COMMAND,
    SHORT_WORKER,      /* a fork without children */
    SHORT_WAY_TO_EXEC, /* a fork that became another program: it has time, but is no command */
};

/* Adds a checked record of one thread to its rank's sums. A worker is a fork that has started
 * no other program or process. */
void short_commands_add(struct span record, enum short_kind kind);

/* The same for one that was killed, from its seen blocks, which may be 0. It may have used up to
 * `unseen_ns` of CPU time since. */
void short_commands_add_killed(struct draft *draft, record_ref thread, record_ref thread_seen,
                               record_ref process_seen, uint64_t unseen_ns, enum short_kind kind);

/* Writes the sums that have changed. */
void short_commands_write(void);

/* ---- host.c: the observer's own account. */

struct host_view {
    const char *path;
    const struct record_header *header; /* its ticks are those of CLOCK_MONOTONIC */
    bool has_run;
    uint64_t resident_bytes, used_bytes, limit_bytes; /* 0 if unknown */
};

struct host_view host_view(void);

void host_begin(void);
void host_add_account(struct cpu_account account, bool is_whole);

/* The accounts may lack up to so much, which matters beside the time that the processes used. */
void host_add_doubt(uint64_t most_ns);
void host_note_cpu_time(uint64_t cpu_ns);

void host_add_death(const char *program, int signal);
void host_add_failure(struct span program, int status);
/* `is_start` if the same program went on with the runtime. */
void host_add_unrecorded(const char *program, uint64_t cpu_ns, bool is_start);
void host_add_unmeasured(const char *program);
void host_add_leftover(int32_t pid, const char *state, const char *program);
void host_count_record(void);
void host_note_barrier(const char *barrier);
void host_change_memory(int64_t resident_bytes, int64_t swapped_bytes);
void host_find_limit(int32_t pid);
void host_look(void);
void host_note(const char *warning);

/* Something has happened that is worth a file. */
void host_note_run(void);
void host_write(bool is_final);
