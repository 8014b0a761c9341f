/* Finds records, sorts them into runs, and reads a run one process at a time. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"

struct catalog_tag {
    const char *key, *value;
};

struct catalog_run {
    const char *id;
    char *name; /* the id, if the user gave none */
    uint64_t start_unix_ns;
    struct catalog_tag *tags; /* sorted by key, whatever its case */
    uint32_t tag_count;
    /* Of `perfrt run --repeat`: the series' id, which is also the name if the user gave none, or
     * null for a lone run. This is number `repeat`, from 1, of `repeats`. */
    const char *series;
    uint32_t repeat, repeats;
    struct keyset sources; /* its directories, each with a last slash, and files that were named */
    const char *part;      /* what the user chose of it, such as "rank 3"; null for all */
};

/* What a report's sums are of. */
static inline const char *catalog_run_scope(const struct catalog_run *run)
{
    return run->part ? "this part" : "whole run";
}

/* The value, or null. The key's case does not matter. */
const char *catalog_run_tag(const struct catalog_run *run, const char *key);

/* A new string such as "mesh=fine  size=64"; empty without tags. */
char *catalog_run_tags_text(const struct catalog_run *run);

/* These take a record's texts. A tag on which records disagree gets the value "(several)". */
void catalog_run_add_tags(struct catalog_run *run, struct span text);
void catalog_run_join_series(struct catalog_run *run, struct span text);

struct catalog_entry {
    char *path;
    int32_t rank, pid;
    int32_t own_rank, own_ranks; /* as in the record; `rank` differs in a spawned process */
    char *spawned;               /* its RECORD_TEXT_SPAWNED, or null */
    uint64_t start_unix_ns;
    uint32_t flags, size;
    bool skipped;
};

/* A record that could not be read. */
struct catalog_damage {
    const char *path, *problem;
    const char *run_id; /* null if that is among what was lost */
};

struct catalog {
    struct keyset run_ids;
    struct catalog_run *runs;
    uint32_t run_count;
    /* Of one run only, so that many need no more memory. Another's are found again to read it. */
    struct catalog_entry *entries;
    uint32_t entry_count;
    const char *entries_run_id;
    bool entries_are_sorted;
    void *owner, *entry_owner; /* the first lasts as long as the catalog, whoever reads a run */
    uint32_t records_found;
    struct keyset damaged_paths;
    /* If set, choice_admit() sees each process first, and may change it or refuse it. */
    const struct choice *choice;
    struct catalog_damage *damages;
    uint32_t damage_count;
    bool failed;     /* something could not be read, and stderr says what */
    bool has_unread; /* a folder that exists could not be searched */
};

/* Whether the path is named like a record or an account. */
bool is_named_like_a_record(const char *path);

/* Adds a record, or every record under a directory. */
void catalog_add(struct catalog *catalog, const char *path);

/* The latest run with this id or name, or of all if `wanted` is null. Null if there is none. */
const struct catalog_run *catalog_choose(const struct catalog *catalog, const char *wanted);

/* A new string that names the latest few runs other than `except`. Either may be null. */
char *catalog_list_runs(const struct catalog *catalog, const struct catalog_run *except);

/* Shows the run's processes one by one, by rank and then by start, and then the sums of short
 * commands. Names and skips bad records. Returns how many it showed. A visitor that sets a
 * process's `kept` may keep it. */
typedef void process_visitor(void *context, struct process *process);
uint32_t catalog_read(struct catalog *catalog, const struct catalog_run *run,
                      process_visitor *visit, void *context);

/* The same, but `prepare` has seen each process before, while other threads visited earlier ones.
 * So it may change only the process, which owns what it allocates. */
typedef void process_preparer(const void *context, struct process *process);
uint32_t catalog_read_prepared(struct catalog *catalog, const struct catalog_run *run,
                               process_preparer *prepare, process_visitor *visit, void *context);

/* The same for the accounts of commands and of hosts, which are no processes. */
void catalog_read_accounts(struct catalog *catalog, const struct catalog_run *run,
                           process_visitor *visit, void *context);

/* The same for the sums of short commands alone. */
void catalog_read_short_commands(struct catalog *catalog, const struct catalog_run *run,
                                 process_visitor *visit, void *context);

/* The same for the records with socket-wide events, the observers' too. It admits all. */
void catalog_read_sockets(struct catalog *catalog, const struct catalog_run *run,
                          process_visitor *visit, void *context);

/* Whether the record is the run's, or lay among the run's. */
bool catalog_damage_is_of(const struct catalog_damage *damage, const struct catalog_run *run);

/* Fills `entries` with those of the run, in the order in which they are read. */
void catalog_find_entries(struct catalog *catalog, const struct catalog_run *run);

/* 0 for two copies of one record. */
int catalog_compare_processes(const struct catalog_entry *a, const struct catalog_entry *b);

/* Names a record that cannot be read, unless that was done before. `run_id` may be null. */
void catalog_skip(struct catalog *catalog, const char *path, const char *run_id,
                  const struct problem *problem);

/* $PERFRT_OUT, or else the runtime's default. */
const char *run_default_directory(void);

/* Whether an operand stands for runs in that directory, rather than for a path. */
bool is_run_name(const char *word);

/* The run with that name, or the latest. Says on stderr why there is none, and that there are
 * others, which `option` would choose. */
const struct catalog_run *run_choose(const struct catalog *catalog, struct text_list paths,
                                     const char *wanted, const char *option);

/* Positions in the catalog's `runs`, the earliest run first. */
struct run_set {
    uint32_t *items;
    uint32_t count;
};

/* Each word is a name or id as for run_choose(), a shell pattern for these, or "all". No words
 * stand for all. If a word fits no run, it says so on stderr and gives none. */
struct run_set runs_choose(const struct catalog *catalog, struct text_list paths,
                           struct text_list words);

/* Each MPI_Comm_spawn counts its processes from 0 again. This numbers the entries' spawned ranks on
 * from the others, spawn after spawn. Reorders the entries. */
void spawned_renumber(struct catalog *catalog);

/* Says on stderr what this host's spool holds for these paths, which no report shows. */
void spooled_mention(struct text_list paths);

/* How many of the run's records are still there. */
uint32_t spooled_count(const struct catalog_run *run);
