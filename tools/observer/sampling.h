/* Samples of the threads' call stacks, and each process's profile.
 *
 * The observer opens the events, on threads that it sees running. So a short command or a sleeping
 * thread costs nothing, a container's seccomp filter does not matter, and one process shares out
 * the locked memory and the samples a second. The price is a thread's first milliseconds. */
#pragma once

#include <linux/perf_event.h>

#include "tools/observer/profile.h"
#include "tools/observer/watched.h"

/* Two samples fit into the smallest ring. A deep copy is for code with large frames, as in
 * OpenBLAS. */
enum {
    SAMPLE_STACK_BYTES = 15872,
    DEEP_STACK_BYTES = 64000,
    LEAST_RING_BYTES = 32 << 10,
    MOST_RING_BYTES = 512 << 10,
};

struct ring {
    int event, owner; /* the one that samples now, and the one that is mapped */
    uint32_t stack_bytes;
    struct perf_event_mmap_page *page;
    size_t size;        /* of its data */
    uint64_t mapped_to; /* how far it has been searched for mappings */
    bool was_full;      /* and the kernel has yet to say how much it lost */
};

/* A sample whose region is not known yet. */
struct pending_sample {
    uint64_t at_ns, weight_ns;
    uint32_t node;
    bool is_cut;
};

/* Of one row of the record, which in a folded one serves thread after thread. */
struct sampler {
    struct thread *thread;
    uint32_t row;     /* in the profile */
    int32_t tid;      /* that was last considered */
    struct ring ring; /* without a page while there is none */
    uint64_t period_ns, usual_period_ns;
    uint32_t samples_in_period, too_deep_in_period, glances;
    uint64_t covered_before_ns, weighed_ns;
    struct pending_sample *pending;
    uint32_t pending_count, pending_room;

    record_ref log;
    record_ref *regions;
    uint32_t region_count;
    /* While the log has this count, the thread is in that region. */
    bool knows_open;
    uint64_t open_at_count, open_for_ns;
    record_ref open;
};

struct sampled {
    struct sampled *next, **link;
    struct subject *subject;
    struct profile profile;
    uint32_t considered;   /* threads, in the record's order */
    struct sampler **live; /* those with a ring */
    uint32_t live_count;
    uint64_t active_ns; /* the last turn that found it so */
    bool is_asleep;     /* it gets no turns */
    bool is_active, has_changed, has_stopped, may_miss_mappings, has_no_regions;
    uint64_t loaded_ns, checked_ns, reread_ns, write_ns;
    uint64_t weighed_ns;                      /* since the last turn */
    uint64_t unsure_from_ns, unsure_until_ns; /* its markers did not know of the samples then */
};

/* Backwards, so that the body may detach. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a name */
#define EACH_SAMPLER(sampler, process)                                                             \
    for (uint32_t nth = (process)->live_count; nth--;)                                             \
        for (struct sampler *sampler = (process)->live[nth]; sampler; sampler = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- sampling.c: which threads are sampled, and how often. */

/* These do nothing for a subject that wants no profile. */
void sampling_begin(struct subject *subject);
void sampling_end(struct subject *subject, bool has_ended);
void sampling_note_block(struct subject *subject, struct thread *thread, record_ref ref,
                         enum record_block_type type);
void sampling_note_file(struct subject *subject, uint64_t since_ns);
void sampling_note_running(struct subject *subject, struct thread *thread);
void sampling_leave_thread(struct subject *subject, struct thread *thread);
void sampling_lend_ring(int connection, const struct letter *letter);

/* Empties the rings if it is time. Returns when it wants the next call. */
uint64_t sampling_turn(void);

void sampling_tell_functions(int connection, const struct observer_message *question);

/* ---- recent.c */

void recent_note(const struct sampled *process, const struct sampler *sampler, uint64_t at_ns,
                 const struct code_frame frames[], uint32_t count);

/* All samples up to `drained_ns` have been noted. `problem` may be empty. */
void recent_answer(int connection, const struct observer_message *question, uint64_t drained_ns,
                   const char *problem);

/* ---- draining.c */

/* Later samples stay: a message that bears on them may not have been read. */
void rings_drain(struct sampled *process, uint64_t until_ns);

/* Gives every pending sample its region. */
void rings_settle(struct sampled *process);

/* Closes one ring, or all and for good. */
void rings_detach(struct sampled *process, struct sampler *sampler);
void rings_stop(struct sampled *process);

void rings_write_profile(struct sampled *process, bool is_final);

/* ---- ring.c: one thread's perf event. */

/* It is not enabled yet. False, with the cause and its remedy, if there can be none. */
bool ring_open(struct ring *ring, int32_t task, uint64_t period_ns, uint64_t register_mask,
               uint32_t wanted, struct problem *problem);

/* Lets another event take over, which copies more of the stack, if the ring has room for that. */
bool ring_deepen(struct ring *ring, int32_t task, uint64_t period_ns, uint64_t register_mask);

void ring_close(struct ring *ring);
uint64_t ring_count_ns(const struct ring *ring);
uint32_t ring_slots(const struct ring *ring);

/* Of those that are open now. */
uint32_t rings_in_use(void);

struct ring_record {
    enum { RING_OTHER, RING_SAMPLE, RING_MAPPING, RING_EXEC, RING_LOST } type;
    uint64_t at_ns, lost;
    struct stack_sample sample;
    struct code_mapping mapping;
};

/* The record at `*position`, which it moves on. False at the ring's head. It lasts until the next
 * call. With `only_changes`, samples are passed over. */
bool ring_next(struct ring *ring, uint64_t *position, uint32_t registers, bool only_changes,
               struct ring_record *record);

/* ---- sample_regions.c */

/* Moves the pending samples into the profile, under their regions. One that came after
 * `young_ns` may wait for the thread's next marker. */
void samples_settle(struct sampled *process, struct sampler *sampler, uint64_t young_ns);
