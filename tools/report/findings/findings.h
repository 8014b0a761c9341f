/* What is wrong with a run, judged from its records. */
#pragma once

#include "tools/lib/quantity.h"
#include "tools/report/findings/evidence.h"
#include "tools/report/reduce/overview.h"

struct finding {
    const char *rule, *host, *region;
    char *text;
    const char *remedy;
    struct cpuset cpus;
    struct rank_ranges ranks;
    double lost;      /* seconds that it cost the thread or rank which it names; 0 if unknown */
    bool is_measured; /* that is, and not what a model or samples say that a remedy would save */
    bool remedy_in_summary, repeats_a_note;
};

struct findings {
    double wall_time; /* the run's, or NAN */
    struct host_loads loads;
    struct gpu_uses gpu_uses;
    struct rank_roll roll;
    struct unevenness unevenness;
    bool has_slow_rank; /* rule_rank_imbalance() has named it */
    struct team_losses team_losses;
    struct short_regions short_regions;
    struct io_calls io_calls;
    struct notes notes;
    struct finding *items;
    uint32_t count;
};

/* All that is known of a run without reading it again. */
struct results {
    struct report report;
    struct overview overview;
    struct findings findings; /* the gravest first */
};

void results_read(struct results *results, const struct report *report);

/* What "of the run" means in every finding. `at_least` is the time of a process in it. */
double percent_of_run(const struct findings *findings, double seconds, double at_least);

/* With the mark of an estimate. */
struct quantity saving_text(double seconds);

/* The rules, which perfrt-findings(7) states. Each appends what it finds, and stays silent where
 * something that it needs was not measured. These four judge one host. */
void rule_shared_cpu(struct findings *findings, struct host_load *host);
void rule_preemption(struct findings *findings, const struct host_load *host);
void rule_idle_cpu(struct findings *findings, const struct host_load *host);
void rule_memory_limit(struct findings *findings, const struct host_account *host);

/* These judge the whole run. The second blames one of swapping, I/O and the kernel. */
void rule_unrecorded(struct findings *findings, const struct overview *overview);
void rule_system_time(struct findings *findings, const struct overview *overview);
void rule_far_gpu(struct findings *findings);
void rule_missing_ranks(struct findings *findings, struct rank_ranges missing);
void rule_dead_ranks(struct findings *findings, const struct ending *ending);
void rule_thread_imbalance(struct findings *findings);
void rule_rank_imbalance(struct findings *findings, const struct mpi_calls *calls);
void rule_mpi_wait(struct findings *findings, const struct mpi_calls *calls); /* after that one */
void rule_tiny_messages(struct findings *findings, const struct mpi_calls *calls);
void rule_team_waits(struct findings *findings);
void rule_serial_part(struct findings *findings, const struct overview *overview);
void rule_short_regions(struct findings *findings);
void rule_profile(struct findings *findings, const struct profile *profile); /* after those above */
void rule_missing_counts(struct findings *findings);
void rule_estimated_counts(struct findings *findings);

/* Where the ranks wait most for one that costs each of them `loss` seconds; null if unknown. */
const struct mpi_row *mpi_site_waiting_for(const struct mpi_calls *calls, int32_t rank,
                                           double loss);
