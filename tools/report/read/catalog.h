/* Finds records, sorts them into runs, and reads a run one process at a time. Start with {0}. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tools/lib/keyset.h"
#include "tools/report/read/process.h"

struct catalog_run {
    const char *id;
    char *name; /* the id, if the user gave none */
    uint64_t start_unix_ns;
};

struct catalog_entry {
    char *path;
    uint32_t run;
    int32_t rank, pid;
    int32_t own_rank, own_ranks; /* as in the record; `rank` differs in a spawned process */
    char *spawned;               /* its RECORD_TEXT_SPAWNED, or null */
    uint64_t start_unix_ns;
    uint32_t node_flags;
    bool skipped;
};

struct catalog {
    struct keyset run_ids;
    struct catalog_run *runs;
    uint32_t run_count;
    struct catalog_entry *entries;
    uint32_t entry_count;
    /* If set, it sees each process first, and may change it or refuse it. */
    bool (*admit)(const void *context, struct process *process);
    const void *admit_context;
    bool failed; /* something could not be read, and stderr says what */
};

/* Adds a record, or every record under a directory. */
void catalog_add(struct catalog *catalog, const char *path);

/* The latest run with this id or name, or of all if `wanted` is null. Null if there is none. */
const struct catalog_run *catalog_choose(const struct catalog *catalog, const char *wanted);

/* A new string that names the latest few runs other than `except`, which may be null. */
char *catalog_list_runs(const struct catalog *catalog, const struct catalog_run *except);

/* Hands the run's processes to `take`, which frees them, by rank and then by start. Names and skips
 * bad records. Returns how many it handed over. */
uint32_t catalog_read(struct catalog *catalog, const struct catalog_run *run,
                      void (*take)(void *context, struct process *process), void *context);

/* The same for the records with socket-wide events, that of `perfrt run` too. It admits all. */
void catalog_read_node(struct catalog *catalog, const struct catalog_run *run,
                       void (*take)(void *context, struct process *process), void *context);

void catalog_free(struct catalog *catalog);
