/* A thread's place: what perfrt gave it, and whether the application has taken over. This is the
 * mechanism; preload/placement.h and preload/team.h decide. Every call needs the lock.
 *
 * A move from outside is noticed late: the mask that was given is compared with the kernel's before
 * perfrt moves the thread, answers for it, lets it create one, or records its end. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "markers/thread.h"
#include "pinning/claims.h"
#include "pinning/request.h"
#include "pinning/threads.h"

enum { WHOLE_LIST = -1, NOTHING_YET = -2 };

struct assignment {
    enum record_thread_kind kind;
    enum record_placement placement; /* perfrt's choice, which stays known while overridden */
    enum record_reason reason;
    int32_t slot;
    struct slots *pool;      /* where the slot is counted; null for main, which counts everywhere */
    _Atomic bool overridden; /* read without the lock when a child is started */
    enum record_reason override_reason;
    bool was_ours;       /* before it was overridden */
    bool was_shown_list; /* as its affinity, so that is what it may restore */

    _Atomic int32_t given; /* what the kernel was last told: a CPU, WHOLE_LIST or NOTHING_YET */
    struct claim claim;    /* on the CPU of its slot */
    bool gave_way;         /* to another process, at some time */
    bool had_cpu;          /* likewise */
    _Atomic uint32_t widenings; /* odd while it is on the whole list to start a child */

    uint32_t mpi_depth; /* inside MPI's start-up or shut-down */
    bool disturbed;     /* by a call from there */

    bool leads_helpers;  /* OpenMP threads that it creates are hidden helpers */
    bool confirmed;      /* its mask was set again when it first joined an OpenMP team */
    uint32_t stride;     /* between the slots of a team that it starts; 0 outside any team */
    uint32_t team_base;  /* of the outermost teams that it starts */
    uint32_t team_slots; /* how many it has reserved for them */

    const void *start_routine;
    pthread_t handle; /* 0 until known */
    int32_t tid;      /* likewise */
    struct thread *thread;
    struct assignment *next, **link;
};

struct assignments {
    struct pin_request request;
    bool pinning;
    struct cpuset whole_list; /* without pinning, the CPUs that the process started with */
    struct assignment *assignments;
    struct assignment *main; /* null once it has ended */
};

extern __attribute__((visibility("hidden"))) struct assignments assignments;

/* A forked child still finds the forking thread's assignment here. Null on a thread that is not
 * known. */
extern THREAD_LOCAL struct assignment *current_assignment;

void assignments_forget(void);

/* On the whole list, with placement `none`. Null without memory. */
struct assignment *assignment_add(enum record_thread_kind kind);
void assignment_remove(struct assignment *assignment);

/* Slots are counted separately for each origin; 0 is the application's. Null without memory. */
struct slots *assignments_pool(record_ref origin);

/* These change the books only; assignment_apply() tells the kernel and the record. */
void assignment_pin(struct assignment *assignment, struct slots *pool, uint32_t slot,
                    enum record_reason reason);
void assignment_unpin(struct assignment *assignment, enum record_reason reason);
void assignment_override(struct assignment *assignment, enum record_reason reason);
void assignment_hand_back(struct assignment *assignment);

/* A pinned assignment gets its CPU, or the whole list while another process has that CPU. */
void assignment_apply(struct assignment *assignment);
void assignment_publish(const struct assignment *assignment);

/* Moves every pinned thread to the whole list, while that can still be done. All later threads and
 * children would otherwise be stuck on their creator's CPU. */
void assignments_give_up(void);

/* Lets its CPU be lent to a child. Main and a library's threads rest while the process waits for
 * one; of the application's other threads that is not known. Needs the thread's id. */
void assignment_offer(struct assignment *assignment);

/* Asks the kernel whether somebody else has moved the thread, and puts that in the books. Call it
 * before moving a thread that has run, and before relying on where it is. One that a child had
 * moved aside takes its CPU back if it can. */
void assignment_notice_move(struct assignment *assignment);
void assignments_notice_moves(void);

/* Whether it gave way to another process, which has left. Needs no lock in the assignment's own
 * thread.
 */
bool assignment_may_return(const struct assignment *assignment);

/* The mask that perfrt gave it. */
void assignment_cpus(const struct assignment *assignment, struct cpuset *cpus);
