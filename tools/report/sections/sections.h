/* The parts of a report. Each is written once, and every format renders it. */
#pragma once

#include "tools/report/findings/findings.h"
#include "tools/report/sections/sheet.h"

struct section {
    unsigned formats; /* each enum format that has it */
    void (*write)(struct sheet *sheet, const struct results *results);

    /* In place of those two, cells for each process. Programs get them in its row, in a group with
     * the table's name. People get the table, with a row for all processes together. */
    void (*put_tallies)(struct sheet *sheet, const struct tallies *tallies);
    struct part table;
};

void sections_write(struct sheet *sheet, const struct results *results);

/* For programs: the run's times, and how it ended. */
void put_run_account(struct sheet *sheet, const struct overview *overview);

/* The sections' cells for a process's row. */
void sections_put_tallies(struct sheet *sheet, const struct tallies *tallies);

/* Who asks for a view of the regions gets that alone. */
bool shows_regions_only(const struct results *results);

/* A new string such as "rank 3" or "app 4711", with the host if there are several. */
char *process_label(const struct overview *overview, const struct process *process);

/* Says on stderr if the run has nothing to sort by, or no region that matches. */
bool region_view_is_possible(const struct results *results);

/* The regions that the table lists, in its order: --sort, --region and --top. */
struct region_rows {
    uint32_t *paths;
    char **labels; /* indented, with their marks */
    uint32_t count;
    char *omission; /* a sentence, or null */
};

/* At most `usual` rows, unless the options say otherwise. */
struct region_rows region_rows_choose(const struct results *results, uint32_t usual);

/* JSON's bytes of a region that is a call of I/O. */
void put_bytes_of_call(struct sheet *sheet, const struct region *region);

/* For programs: a process's MPI, the outline of its peers, and the bytes below a region. */
void put_process_mpi(struct sheet *sheet, const struct process *process);
void put_peer_columns(struct sheet *sheet);
void put_mpi_below(struct sheet *sheet, const struct mpi_below *below);

/* The profile's functions for programs, a process's counts of samples, and notes on why there are
 * none. */
void write_function_rows(struct sheet *sheet, const struct results *results);
void put_process_profile(struct sheet *sheet, const struct process *process);
void put_profile_problems(struct sheet *sheet, const struct profile *profile, uint32_t most);

/* --by */
void write_breakdown(struct sheet *sheet, const struct results *results,
                     const struct region_rows *rows);

/* A process's timeline. `problems` is as for timeline_read(). */
void write_samples(struct sheet *sheet, const struct report *report, const struct process *process,
                   struct keyset *problems);

/* That of every process; says on stderr what they lack. */
void write_host_samples(struct sheet *sheet, const struct report *report);
void write_all_samples(struct sheet *sheet, const struct results *results);

/* For an outline: the columns of the events. */
void put_count_columns(struct sheet *sheet, const struct overview *overview);

void write_metric_definitions(struct sheet *sheet, const char *name,
                              const struct metric_set *metrics);

/* The row of the report's `run` among its `runs`. */
void put_listed_run(struct sheet *sheet, const struct report *report,
                    const struct overview *overview);

/* A run's name, id, tags, place in a series, ranks and threads: for JSON, and for CSV. */
#define CSV_TAG_PREFIX "tag:"
void put_run_identity(struct sheet *sheet, const struct catalog_run *run,
                      const struct run_size *size);
void put_run_columns(struct sheet *sheet, const struct catalog_run *run,
                     const struct run_size *size);

/* A thread's work and waiting in OpenMP's constructs, for JSON. */
void put_thread_teams(struct sheet *sheet, const struct thread_teams *teams);
