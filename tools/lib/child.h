/* Runs a command so that whoever started perfrt seems to deal with the command itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Keeps perfrt's files off the numbers of standard streams that are closed, where its messages
 * would go into them. A command still finds them closed. Call it before opening anything. */
void child_reserve_streams(void);

/* Replaces this process. If that fails, says why and returns 126 or 127, as a shell would. */
int child_exec(char *const argv[]);

struct child_result {
    bool started;    /* if not, the reason has been printed */
    int wait_status; /* as from waitpid() */
    int told_to_end; /* a signal that would have ended perfrt meanwhile, or 0 */
    struct rusage usage;
    uint64_t end_ns; /* CLOCK_MONOTONIC */
    bool has_bytes;
    uint64_t read_bytes, written_bytes; /* like `usage`, with the children that it waited for */
};

/* Starts the command with the signal mask and dispositions that perfrt inherited, and passes
 * signals on until it ends. From the first call on, perfrt's own signals stay blocked, and its
 * standard output is a copy of its standard error, also for later children. */
struct child_result child_run(char *const argv[]);

/* The same, with a call as soon as the command has a process. */
struct child_result child_run_and_tell(char *const argv[], void (*tell)(pid_t child, void *context),
                                       void *context);

/* Likewise has a copy of this process call `work`, which will run `argv`, and exit with its result.
 * This process keeps its streams and descriptors. */
struct child_result child_call(int (*work)(void), char *const argv[]);

/* Dies of the same signal if one ended the child; else returns the status to exit with. */
int child_end_alike(int wait_status);
