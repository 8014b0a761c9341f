/* A traced thread or process, and the system calls that the simulator answers for it. */
#pragma once

#include <stddef.h>
#include <sys/types.h>
#include <sys/user.h>

#include "tests/simulator/pmu.h"
#include "tests/simulator/requests.h"

struct task {
    pid_t tid;
    struct core core;
    struct user_regs_struct registers;
    uint64_t rseq; /* the address of its area for restartable sequences, or 0 */
    uint32_t rseq_signature;
    bool has_stopped, is_announced; /* a new task goes on once both are true */

    bool is_in_call, is_answered;
    struct user_regs_struct call; /* the registers as the call began */
    long answer;
    struct event *opening;

    bool is_stepping, repeats, was_disturbed;
    enum disturbance disturbance;
    uint64_t countdown, work;
};

/* These end the simulation if they fail. */
void check(bool succeeded, const char *what);
void task_read(const struct task *task, uint64_t address, void *bytes, size_t size);
void task_write(const struct task *task, uint64_t address, const void *bytes, size_t size);

/* Null for one that is not traced. */
struct task *task_find(pid_t tid);
void task_disturb(struct task *task, enum disturbance disturbance);

/* Has a task that is leaving a system call make another. */
void task_call(const struct task *task, long number, uint64_t a, uint64_t b, uint64_t c);

/* Both may change the task's registers. */
void call_begins(struct task *task);
void call_ends(struct task *task);
