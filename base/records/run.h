/* Which run a process belongs to, and where its record goes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RUN_DEFAULT_OUT "perfrt.out"

/* A large job's records go into out/id/ranks-FIRST-LAST/. */
#define RUN_BLOCK_PREFIX "ranks-"

/* A shell script starts thousands of commands that are not worth a file each. */
enum { RUN_LEAST_CPU_NS_FOR_A_FILE = 10000000 };

enum { RUN_ID_SIZE = 128, RUN_BLOCK_RANKS = 256 };

struct run {
    const char *id;
    const char *name;    /* null if the user gave none */
    const char *out;     /* the result directory, absolute; records go into out/id/ */
    const char *spawned; /* null, or what tells this spawned rank from others of its number */
    bool first;          /* no ancestor was in this run as the same rank */
    bool same_settings_as_ancestor;
};

/* Works out the run from the settings and the launcher. With `pass_on`, descendants will join it.
 */
void run_join(struct run *run, bool pass_on);

/* For a process that would begin a run without a name: the id that its relatives arrive at too. */
void run_propose(const char *id, int32_t first_pid);

/* A new id that is safe as a file name: `name`, if any, with the time and a random part. */
void run_make_id(char id[RUN_ID_SIZE], const char *name);

/* The id that every rank of this launch arrives at. False outside a launcher. */
bool run_id_of_launch(char id[RUN_ID_SIZE], const char *name);

/* Copies `text` with every byte that is awkward in a file name replaced. */
void run_file_name(char *buffer, size_t size, const char *text);

/* Different in every call and process. */
uint32_t run_random(void);
