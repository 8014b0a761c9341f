/* Reduces one run to what a study keeps of it. */
#include <string.h>

#include "base/settings/settings.h"
#include "tools/report/findings/flaw.h"
#include "tools/report/read/locations.h"
#include "tools/report/reduce/measure.h"
#include "tools/report/scaling/study.h"

/* With a reason that outlives the run. */
static struct value lasting(struct study *study, struct value value, const char *if_unknown)
{
    struct excuse *excuse = &value.excuse;
    if (isnan(value.number) && !excuse->reason && if_unknown)
        value = value_unavailable((struct excuse){.reason = if_unknown});
    if (excuse->reason)
        excuse->reason = keyset_add(&study->texts, 0, excuse->reason)->text;
    if (excuse->remedy)
        excuse->remedy = keyset_add(&study->texts, 0, excuse->remedy)->text;
    return value;
}

static struct value memory_of_hosts(const struct account *account)
{
    struct total total = {0};
    for (uint32_t h = 0; h < account->host_count; h++)
        total_add_value(&total, account->hosts[h].memory.processes);
    return total_value(&total);
}

static struct value energy_of(const struct overview *overview)
{
    struct measure measure;
    if (!measure_find(&measure, overview, true, "energy-pkg"))
        return value_unavailable(
            (struct excuse){"it was not counted", "run with -e energy-pkg, where sockets have it"});
    const struct value energy = socket_value(
        (struct socket_row){&overview->sockets, WHOLE_RUN, EVERY, EVERY}, measure.index);
    return energy.may_have_wrapped
               ? value_unavailable((struct excuse){.reason = "its counter may have wrapped"})
               : energy;
}

static void take_figures(struct study *study, struct study_run *run,
                         const struct overview *overview)
{
    static const char unrecorded[] = "the records do not have it";
    struct value *figures = run->figures;
    for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
        figures[f] = lasting(study, overview->efficiencies.run.factors[f], NULL);
    figures[FIGURE_TIME] = lasting(study, overview->account.time, unrecorded);
    figures[FIGURE_RANK_MEMORY] =
        lasting(study, tally_of(&overview->tallies, "memory.peak_bytes", NULL), unrecorded);
    figures[FIGURE_MEMORY] = lasting(study, memory_of_hosts(&overview->account), unrecorded);
    figures[FIGURE_ENERGY] = lasting(study, energy_of(overview), "it could not be counted");
    struct value waiting =
        overview->split.whole > 0 ? overview->split.parts[TIME_WAITED] : VALUE_UNKNOWN;
    waiting.number /= run_cpus(run) * figures[FIGURE_TIME].number;
    figures[FIGURE_CPU_WAITING] = lasting(study, waiting, unrecorded);
}

/* The process whose command stands for the run's: the busiest of the first rank, or without ranks
 * of all. A launcher's arguments change with the ranks, and each rank may get its own. */
struct worker {
    struct strings command;
    int32_t rank;
    double cpu_time;
};

/* A pool of Python's gives these descriptors' numbers for arguments, and their work by a pipe. */
static bool is_of_a_pool(const struct process *process)
{
    static const char *const signs[] = {"spawn_main(", "multiprocessing.forkserver import main",
                                        "resource_tracker import main", "loky.backend.popen_loky"};
    for (uint32_t i = 1; i < process->command.count; i++)
        for (size_t s = 0; s < COUNT_OF(signs); s++)
            if (strstr(process->command.items[i], signs[s]))
                return true;
    return false;
}

static void look_for_worker(void *context, struct process *process)
{
    struct worker *best = context;
    if (process_is_short_commands(process) || is_of_a_pool(process))
        return;
    const int32_t rank = process->header.rank;
    double cpu_time = 0;
    for (uint32_t t = 0; t < process->thread_count; t++)
        cpu_time += fmax(0, thread_known_cpu_time(process, &process->threads[t]).number);
    if (best->command.count && (rank == best->rank ? cpu_time < best->cpu_time : best->rank >= 0))
        return;
    *best = (struct worker){.rank = rank, .cpu_time = cpu_time};
    for (uint32_t i = 0; i < process->command.count; i++)
        strings_add(&best->command, new_string("%s", process->command.items[i]));
}

static void take_programs(struct study_run *run, const struct overview *overview,
                          const struct worker *worker)
{
    for (size_t i = 0; i < worker->command.count; i++)
        strings_add(&run->command, new_string("%s", worker->command.items[i]));
    for (uint32_t i = 0; i < overview->program_names.count; i++)
        strings_add(&run->programs, new_string("%s", overview->program_names.keys[i]->text));
}

/* Those that cost time, or move memory. The list of CPUs changes with their number. */
static char *settings_of(const struct overview *overview)
{
    static const enum setting weighty[] = {SETTING_MEM,      SETTING_GROUP,  SETTING_EVENTS,
                                           SETTING_REGIONS,  SETTING_WRAP,   SETTING_STACKS,
                                           SETTING_TIMELINE, SETTING_PROFILE};
    char *list = NULL;
    for (size_t s = 0; s < COUNT_OF(weighty); s++)
        for (uint32_t i = 0; i < overview->settings.count; i++) {
            const char *assignment = overview->settings.keys[i]->text;
            if (span_is((struct span){assignment, strcspn(assignment, "=")},
                        setting_name(weighty[s])))
                string_append(&list, " ", "%s", assignment);
        }
    return list ? list : new_string("none");
}

void study_read(struct study *study, struct catalog *catalog, const struct catalog_run *run)
{
    struct results results;
    const struct overview *overview = &results.overview;
    SCOPED void *owner = new_owner();
    struct worker worker = {0};
    OWNED_BY(owner)
        results_read(&results, &(struct report){.catalog = catalog,
                                                .run = run,
                                                .detail = PROFILE_LEAVES,
                                                .visit = look_for_worker,
                                                .visit_context = &worker});
    const bool is_named = strcmp(run->name, run->series ? run->series : run->id) != 0;
    struct study_run *kept = APPEND(study->runs, study->run_count);
    *kept = (struct study_run){.run = run,
                               .name = is_named ? run->name : NULL,
                               .ranks = overview->size.ranks,
                               .threads = overview->size.threads,
                               .cpus = overview->size.cpus,
                               .guesses_threads = overview->size.is_guess,
                               .hosts = overview->hosts.count};
    SCOPED_STRING flaw = run_flaw(&results);
    if (!flaw && (overview->damage_count || !(value_whole(overview->account.time) > 0)))
        flaw = new_string("has a damaged record, or no wall time; repeat the run");
    if (!flaw && !kept->cpus)
        flaw = new_string("has no recorded process, so its ranks and threads are unknown");
    if (flaw) {
        kept->flaw = is_named ? new_string("run %s (%s) %s", run->name, run->id, flaw)
                              : new_string("run %s %s", run->id, flaw);
    } else {
        take_figures(study, kept, overview);
        take_programs(kept, overview, &worker);
        kept->settings = settings_of(overview);
        for (uint32_t i = 0; i < results.findings.count; i++)
            kept->shares_cpus |= !strcmp(results.findings.items[i].rule, "shared-cpu");
        pieces_find(study, kept, overview);
        for (enum rank_part p = 0; p < RANK_PARTS; p++)
            kept->split[p] = lasting(study, kept->split[p], NULL);
    }
    region_names_forget();
}
