/* `perfrt run`: sets the variables, runs a command, and sums up. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "backends/sockets/totals.h"
#include "base/launchers/launcher.h"
#include "base/records/format.h"
#include "base/records/run.h"
#include "base/records/spool.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "pinning/request.h"
#include "tools/lib/child.h"
#include "tools/lib/collect.h"
#include "tools/lib/installation.h"
#include "tools/lib/launcher_line.h"
#include "tools/lib/process_room.h"
#include "tools/perfrt/containers/command.h"
#include "tools/perfrt/keeper.h"
#include "tools/perfrt/launchers/launch.h"
#include "tools/perfrt/preloading/preloading.h"
#include "tools/perfrt/run_setup.h"
#include "tools/perfrt/series.h"

static bool no_summary;
static uint32_t repeats = 1;

struct job {
    const char *name;                  /* the command's first word */
    char *const *typed, *const *words; /* by the user; to start */
    enum launcher_kind launcher;
    bool in_container;
    struct container_run container;
    const char *obstacle; /* what will keep the runtime out, if that is known */
    char records[PATH_MAX];
    struct keeper keeper;
};

static bool has_file(const char *directory, const char *wanted_suffix)
{
    DIR *listing = opendir(directory);
    bool found = false;

    if (!listing)
        return false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));) {
        const char *suffix = strrchr(entry->d_name, '.');
        found = (suffix && !strcmp(suffix, wanted_suffix) &&
                 !strstr(entry->d_name, SOCKET_RECORD_SUFFIX)) ||
                !strncmp(entry->d_name, RUN_BLOCK_PREFIX, strlen(RUN_BLOCK_PREFIX));
    }
    closedir(listing);
    return found;
}

static bool has_records(const char *directory)
{
    return has_file(directory, RECORD_SUFFIX);
}

static bool has_peers(struct rank_place *place)
{
    launcher_read_place(place);
    return place->rank >= 0 && place->ranks != 1;
}

/* No rank can know that the others have ended, so none sums up. */
static bool leave_summary_to_report(const struct job *job)
{
    struct rank_place place;

    if (!has_peers(&place) && !no_summary)
        return false;
    if (place.rank <= 0 && job->obstacle)
        complain("the runtime will not be loaded: %s", job->obstacle);
    else if (place.rank == 0 && !no_summary)
        complain("results go to %s; `perfrt report` shows them", job->records);
    return true;
}

/* Returns false if no summary is worth showing. Without a record, it has the command's account. */
static bool explain_absent_records(const struct job *job, struct collected spooled)
{
    const char *command = job->name;
    const bool is_launcher = job->launcher != LAUNCHER_NONE;
    const char *records = job->records;

    if (job->obstacle) {
        complain("nothing was measured: %s", job->obstacle);
    } else if (spooled.live || spooled.failed) {
        complain("no summary: the run's records are still in this host's spool; `perfrt collect` "
                 "brings them in once their processes have ended");
        return false;
    } else if (job->keeper.write_error) {
        complain("nothing was measured: no record could be written to %s: %s", records,
                 error_text(job->keeper.write_error));
    } else if (job->keeper.runtime_was_loaded && !spool_is_wanted(records)) {
        complain("nothing was measured: the runtime was loaded, but no record could be written to "
                 "%s, or they were removed",
                 records);
    } else if (!strcmp(path_file_name(command), "perfrt")) {
        complain("nothing was measured here: perfrt does not measure itself, and an inner `perfrt "
                 "run` has results of its own");
    } else if (is_launcher && spool_is_wanted(records)) {
        complain("no record has reached %s. If ranks were killed, start `perfrt collect` on their "
                 "hosts; else check that those see this directory and perfrt's installation.",
                 records);
    } else if (is_launcher) {
        complain("nothing was measured: no rank of %s left a record in %s. If ranks ran, their "
                 "hosts must see that directory and perfrt's installation, and the program must "
                 "not be statically linked or setuid.",
                 command, records);
    } else if (job->in_container) {
        complain("nothing was measured: no program in the container left a record. Unless a "
                 "message above names the cause, it is statically linked, setuid or built for "
                 "another architecture, or %s runs it on another machine, without perfrt's files.",
                 command);
    } else {
        complain("nothing was measured: %s left no record. A program that is statically linked, "
                 "setuid or built for another architecture does not load the runtime; link it "
                 "dynamically, or with the marker library.",
                 command);
    }
    return has_file(records, ACCOUNT_SUFFIX);
}

static void print_summary(struct job *job, struct collected spooled)
{
    char tool[PATH_MAX];
    struct problem problem;
    const bool is_recorded = has_records(job->records);

    if (!is_recorded && !explain_absent_records(job, spooled))
        return;
    if (!installation_find(tool, INSTALLED_REPORT_TOOL, &problem)) {
        complain("results are in %s, but there is no summary: %s", job->records, problem.text);
        return;
    }
    if (is_recorded && job->obstacle && pin_request_is_made())
        complain("the program's own threads were not pinned, as it does not load the runtime; "
                 "link it dynamically, or use taskset");
    unsetenv("LD_PRELOAD"); /* or the report tool would join the run */
    child_run((char *[]){tool, "--summary", job->records, NULL});
}

static bool prepare_launch(struct job *job, struct problem *problem)
{
    job->words = launch_unfold_parts(job->launcher, job->words);
    const size_t program = launch_next_program(job->words, 0);
    if (program && !engine_of_command(job->words[program]))
        job->obstacle = program_refuses_preload(NULL, job->words[program]);
    if (pin_request_is_made())
        launch_unbind(job->launcher, job->words);
    if (!(job->words = container_run_behind_launcher(job->words, &container_options, problem)))
        return false;
    job->words = launch_forward(job->launcher, job->words);
    return true;
}

static bool prepare(struct job *job, const char *id, struct problem *problem)
{
    if (!setup_start_run(id, job->records, problem))
        return false;
    spool_anchor(true);
    keeper_choose_address(&job->keeper, job->records, job->in_container);
    if (!setting(SETTING_PROFILE) && !job->keeper.lacks_room)
        set_variable(setting_name(SETTING_PROFILE), "on");
    if (job->in_container) {
        if (!container_run_prepare(&job->container, job->words, job->records, &container_options,
                                   problem))
            return false;
        job->words = job->container.words;
        job->obstacle = container_run_obstacle(&job->container);
        return true;
    }
    if (!setup_add_preload(problem))
        return false;
    if (job->launcher != LAUNCHER_NONE)
        return prepare_launch(job, problem);
    setup_pass_on();
    job->obstacle = program_refuses_preload(NULL, job->name);
    return true;
}

/* Whether the command returns while its program is still to run. */
static bool is_detached(const struct job *job)
{
    if (job->in_container)
        return container_run_is_detached(&job->container);
    return launch_option_is(job->words[launch_subcommand(job->words)], "submit bulksubmit batch") &&
           job->launcher == LAUNCHER_FLUX;
}

static int run_job(struct job *job)
{
    struct rank_place place;
    const bool silent =
        span_is(span_of(setting(SETTING_LOG)), "quiet") || leave_summary_to_report(job);

    if (is_detached(job) && repeats > 1)
        give_up("--repeat must wait for each run, but this command returns at once; keep it in the "
                "foreground, or put `perfrt run --repeat` into the job");
    if (is_detached(job)) {
        if (setting(SETTING_TIMELINE) && job->in_container)
            log_warn("a detached container is not sampled; for a timeline, keep it in the "
                     "foreground");
        if (!silent)
            complain("results go to %s; `perfrt report` shows them", job->records);
        return child_exec(job->words);
    }

    if (process_room() < ROOM_FOR_PERFRT_RUN && !job->in_container) {
        log_warn("`ulimit -u` leaves too few processes for an observer and a summary; `perfrt "
                 "report` will show what is in %s",
                 job->records);
        return child_exec(job->words);
    }

    /* Behind a launcher the ranks ask, as this host may have none. */
    const bool reads_sockets = job->launcher == LAUNCHER_NONE && sockets_are_wanted(setup_events());
    const bool must_tidy = job->in_container && !has_peers(&place);
    keeper_begin(&job->keeper, job->typed, reads_sockets);
    const struct child_result result =
        child_run_and_tell(job->words, keeper_note_command, &job->keeper);
    keeper_end(&job->keeper, &result, job->launcher != LAUNCHER_NONE);
    const struct collected spooled = collect_records(job->records);
    if (must_tidy)
        container_run_finish(&job->container, job->records);
    const bool sums_up =
        series_note_run(&result, draft_header(&job->keeper.account)->start_ticks) &&
        result.started && !silent;
    if (sums_up)
        print_summary(job, spooled);
    if (sums_up && reads_sockets && !has_records(job->records) && !spooled.live)
        complain("for socket-wide values alone, `perfrt monitor` works around any command");
    return child_end_alike(result.wait_status);
}

static struct job the_job;

static int run_once(const char *id)
{
    struct problem problem;

    if (!prepare(&the_job, id, &problem))
        give_up("%s", run_options_reworded(&problem));
    return run_job(&the_job);
}

static int run_unmeasured(const char *id)
{
    (void)id;
    return child_exec(the_job.typed);
}

static int run(char **words)
{
    struct job *job = &the_job;
    struct problem problem;
    struct rank_place place;
    bool disabled = false;

    if (!words[0])
        give_up("no command to run; name one, as in `perfrt run ./app`");
    job->typed = job->words = words;
    job->name = words[0];
    job->launcher = launch_kind_of_words(words);
    job->in_container = engine_of_command(job->name) != ENGINE_NONE;
    if (!setup_check(job->launcher != LAUNCHER_NONE, &problem) ||
        !setting_flag(SETTING_DISABLE, &disabled, &problem))
        give_up("%s", run_options_reworded(&problem));
    int (*const once)(const char *id) = disabled ? run_unmeasured : run_once;
    if (repeats == 1)
        return once(NULL);
    launcher_read_place(&place);
    if (place.rank >= 0)
        give_up("--repeat cannot start a launcher's ranks anew; put it in front, as in `perfrt run "
                "--repeat %u mpirun ./app`",
                repeats);
    return series_run(repeats, words, once);
}

static void take_repeats(const struct option_use *use)
{
    uint64_t count = 0;

    if (!span_to_number(span_trim(span_of(use->value)), 10, &count) || !count ||
        count > MOST_REPEATS)
        bad_usage("%s is '%.100s'; give a number from 1 to %d", use->name, use->value,
                  MOST_REPEATS);
    repeats = (uint32_t)count;
}

static const struct option options[] = {
    {.help = "Only for perfrt run"},
    {"--repeat", "N", "make N runs of one name, one after another", .take = take_repeats},
    {"--no-summary", NULL, "print warnings, but no summary", .flag = &no_summary},
    {0},
};

const struct command run_command = {
    .name = "perfrt run",
    .usage = "[OPTION...] [--] COMMAND [ARGUMENT...]\n\n"
             "Runs COMMAND with the perfrt runtime preloaded, and prints a summary on stderr.\n"
             "`perfrt report` then shows the whole result. COMMAND may be mpirun, mpiexec,\n"
             "srun, flux or jsrun: then every rank is measured, and a node's ranks share the\n"
             "CPU list. It may be apptainer, singularity, docker or podman, also behind a\n"
             "launcher: then the program in the container is measured.\n",
    .notes = "It ends as COMMAND ended; with 125 if perfrt could not start, 126 if COMMAND\n"
             "cannot be run, and 127 if it was not found.\n",
    .options = run_options,
    .more_options = options,
    .run = run,
    .takes_command = true,
    .bad_usage = EXIT_RUN_FAILED,
    .own_failure = EXIT_RUN_FAILED,
};
