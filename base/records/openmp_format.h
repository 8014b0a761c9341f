/* The record's tallies for OpenMP. All are ticks, and cover finished waits and calls. A wait
 * belongs to the innermost construct alone: for the one around it, a nested construct is work. */
#pragma once

/* Of the innermost region that was open, which may be a marker's within the construct: waiting that
 * is part of its time. The key is "barrier", "taskwait", "critical", "lock" or "ordered". */
#define TALLY_OPENMP_WAIT "omp.wait_ticks"

/* Of a construct's region on each thread of its team: waiting that is no part of the time of that
 * region or of its tasks' region, from the fork to the thread's start and from its end to the join.
 */
#define TALLY_OPENMP_OUTER_WAIT "omp.outer_wait_ticks"

/* Likewise: work in tasks that the thread ran within a wait. It lacks what a task did before it
 * began a wait that ran further ones. */
#define TALLY_OPENMP_TASKS "omp.task_ticks"

/* Of a construct's region on the team's master, each summed over the calls. After a kill
 * they and the outer wait may lack the last millisecond of calls. The two of waiting are
 * RECORD_TALLY_UNKNOWN if some waits may have passed for work. */
#define TALLY_OPENMP_SPAN "omp.span_ticks"           /* from the fork to the join */
#define TALLY_OPENMP_TEAM "omp.team_ticks"           /* that, times the team's size */
#define TALLY_OPENMP_TEAM_WAIT "omp.team_wait_ticks" /* all waiting of all members */
/* The least that a member has waited in the call, times the team's size. */
#define TALLY_OPENMP_COMMON_WAIT "omp.common_wait_ticks"
#define TALLY_OPENMP_LARGEST_TEAM "omp.largest_team" /* a peak, of threads */

/* Of a process that has OpenMP threads or constructs which are not seen: RECORD_TALLY_UNKNOWN, with
 * the reason. */
#define TALLY_OPENMP_UNSEEN "omp.unseen"
