#include "tools/likwid/job.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "tools/lib/child.h"
#include "tools/lib/installation.h"
#include "tools/lib/launcher_line.h"
#include "tools/likwid/commands.h"

static const char *to_remove;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_directory(void)
{
    if (to_remove)
        nftw(to_remove, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    to_remove = NULL;
}

static char *make_directory(const char *parent)
{
    char *path = new_string("%s/.perfrt-likwid-XXXXXX", parent);
    return mkdtemp(path) ? path : NULL;
}

static char *perfrt_command(void)
{
    static char path[PATH_MAX];
    struct problem problem;

    if (!installation_find(path, INSTALLED_COMMAND, &problem))
        give_up("%s", problem.text);
    return path;
}

void job_option(struct job *job, const char *name, const char *value)
{
    strings_add(&job->options, name);
    if (value)
        strings_add(&job->options, value);
}

void job_start(struct job *job, char *const command[], const char *verbosity)
{
    static const enum setting replaced[] = {SETTING_PIN, SETTING_SKIP, SETTING_GPUS,
                                            SETTING_EVENTS};
    const char *given = getenv("TMPDIR"), *temporary = given && *given ? given : "/tmp";

    if (!command[0])
        give_up("no command to run; name one after the options");
    *job = (struct job){.command = command};
    /* Ranks on other hosts share the current directory, but not /tmp. */
    if (launch_kind_of_words(command) != LAUNCHER_NONE)
        job->directory = make_directory(".");
    if (!job->directory && !(job->directory = make_directory(temporary)))
        give_up("cannot make a directory in %s: %s; set TMPDIR", temporary, error_text(errno));
    to_remove = job->directory;
    atexit(remove_directory);

    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        unsetenv(setting_name(replaced[i]));
    job_option(job, "--output", job->directory);
    job_option(job, "--regions", "none");
    job_option(job, "--no-summary", NULL);
    if (verbosity && strcmp(verbosity, "0") != 0)
        job_option(job, "--verbose", NULL);
}

void job_overrule_openmp(void)
{
    unsetenv("OMP_PLACES");
    unsetenv("OMP_PROC_BIND");
    unsetenv("GOMP_CPU_AFFINITY");
    set_variable("KMP_AFFINITY", "disabled");
}

/* Inside a rank the list is the rank's own, where perfrt would split it among the node's. */
static const char *for_this_rank(const struct cpu_list *cpus, const char *text)
{
    struct rank_place place;

    launcher_read_place(&place);
    for (int32_t r = 0; r < place.local_rank; r++)
        text = new_string("%u_%s", cpus->cpus[0], text);
    for (int32_t r = place.local_rank + 1; r > 0 && (r < place.local_ranks || r == 1); r++)
        text = new_string("%s_%u", text, cpus->cpus[0]);
    return text;
}

void job_pin(struct job *job, struct cpu_list cpus, const char *mask)
{
    const struct span team = span_trim(span_of(getenv("OMP_NUM_THREADS")));
    const bool launches = launch_kind_of_words(job->command) != LAUNCHER_NONE;
    struct cpuset set;
    uint64_t threads;

    if (!launches && span_to_number(team, 10, &threads) && threads && threads < cpus.count)
        cpus.count = (uint32_t)threads;
    const char *text = cpu_list_text(&cpus), *count = new_string("%u", cpus.count);
    if (!text)
        give_up("no memory for the CPU list");
    /* Ranks each get a share, and size their teams from that. */
    if (!launches && !team.length)
        set_variable("OMP_NUM_THREADS", count);
    if (!launches && !getenv("CILK_NWORKERS"))
        set_variable("CILK_NWORKERS", count);
    set_variable("LIKWID_HWTHREADS", text);
    job_overrule_openmp();

    job_option(job, "--pin", launches ? text : for_this_rank(&cpus, text));
    /* Any mask makes threads take their slots in order of creation, whatever their kind. */
    if (mask || !launches)
        job_option(job, "--skip", mask ? mask : "0x0");
    /* This holds even a program that does not load the runtime. */
    cpu_list_to_set(&cpus, &set);
    if (!launches)
        affinity_set(0, &set);
}

int job_run(const struct job *job)
{
    struct strings words = {0};

    strings_add(&words, perfrt_command());
    strings_add(&words, "run");
    strings_add_all(&words, job->options.items, job->options.count);
    strings_add(&words, "--");
    strings_add_all(&words, job->command, strings_count(job->command));
    return child_run(words.items).wait_status;
}

int job_end(int wait_status)
{
    remove_directory();
    return child_end_alike(wait_status);
}

int job_hand_over(const char *subcommand, const char *argument)
{
    return child_exec((char *[]){perfrt_command(), (char *)subcommand, (char *)argument, NULL});
}
