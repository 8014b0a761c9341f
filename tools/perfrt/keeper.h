/* `perfrt run` as the keeper of a command: it sees to it that the host has an observer for as long
 * as the command runs, and writes the command's account.
 *
 * Each CPU second is in one account: this one, or else the observer's. */
#pragma once

#include <stdbool.h>

#include "tools/lib/child.h"
#include "tools/lib/draft.h"

struct keeper {
    const char *records;
    struct draft account;
    bool is_nested;         /* another `perfrt run` has started the run */
    bool is_observed;       /* it is itself a process of a run */
    int listener;           /* until the observer has it; -1 if another keeper starts that */
    int connection;         /* or -1 */
    pid_t observer;         /* if it is this process's child, or else 0 */
    const char *inner_path; /* of the socket for a container, or null */
    bool lacks_room;        /* for an observer, under `ulimit -u` */
    /* Once the command has ended: */
    bool runtime_was_loaded; /* as far as is known */
    int write_error;         /* of the account; 0 or a negative errno */
};

/* Before the command's environment is made: tells the run's processes where the observer is. A
 * container may have another network namespace, and gets a socket among its files, which its
 * spool may move. */
void keeper_choose_address(struct keeper *keeper, const char *records, bool for_container);

/* In this order, around the command. `words` are the user's. With `reads_sockets`, the first
 * waits for the observer's first reading of them. */
void keeper_begin(struct keeper *keeper, char *const words[], bool reads_sockets);
void keeper_note_command(pid_t command, void *keeper);
void keeper_end(struct keeper *keeper, const struct child_result *result, bool is_launcher);
