/* `perfrt env`: prints what makes a later command, or a container, measured. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "groups/selection.h"
#include "tools/lib/installation.h"
#include "tools/observer/sampler.h"
#include "tools/perfrt/commands.h"
#include "tools/perfrt/containers/apptainer.h"
#include "tools/perfrt/containers/docker.h"
#include "tools/perfrt/containers/seccomp.h"
#include "tools/perfrt/run_environment.h"
#include "tools/perfrt/run_options.h"

#define COPIED_RUNTIME "/tmp/libperfrt.so"
#define COPIED_RESULTS "/tmp/perfrt.out"

static const char usage[] =
    "Usage: perfrt env [OPTION...] [--for sh|apptainer|singularity|docker|podman]\n"
    "\n"
    "Prints, quoted for a shell, what carries the runtime and its settings into later\n"
    "commands or containers. Each of those is a run of its own.\n"
    "\n"
    "  eval \"$(perfrt env -c 0-3)\"; ./app\n"
    "  eval \"$(perfrt env --for apptainer -c 0-3)\"; apptainer exec image.sif app\n"
    "  eval \"podman run $(perfrt env --for podman -c 0-3) image app\"\n"
    "\n"
    "For a Docker or Podman container that is already running:\n"
    "\n"
    "  podman cp PREFIX/" INSTALLED_RUNTIME " NAME:/tmp\n"
    "  eval \"podman exec $(perfrt env --for podman --exec -c 0-3) NAME app\"\n"
    "  podman cp NAME:" COPIED_RESULTS " .\n";

static void print_export(const char *name, const char *value)
{
    printf("export %s=%s\n", name, text_for_shell(value));
}

static bool print_for_shell(struct problem *problem)
{
    static const char *const loaders[] = {"LD_LIBRARY_PATH", "LD_PRELOAD", "ASAN_OPTIONS"};
    const char *before = getenv(loaders[0]);

    if (!setup_add_preload(problem))
        return false;
    selection_pass_on();
    settings_load();
    for (enum setting which = 0; which < SETTING_FIRST_INTERNAL; which++)
        if (setting(which))
            print_export(setting_name(which), setting(which));
    printf("unset %s %s\n", setting_name(SETTING_RUN_ID), setting_name(SETTING_LINEAGE));
    for (size_t i = getenv(loaders[0]) == before; i < COUNT_OF(loaders); i++)
        print_export(loaders[i], getenv(loaders[i]));
    return true;
}

static bool print_for_apptainer(struct container_command *command, const struct cargo *cargo,
                                struct problem *problem)
{
    struct words assignments = {0}, no_options = {0};

    if (!apptainer_carry(command, cargo, &assignments, &no_options, problem))
        return false;
    /* The settings of an earlier `perfrt env` must not linger. */
    for (enum setting which = 0; which < SETTING_COUNT; which++) {
        const char *name =
            text_join(apptainer_variable_prefix(command->engine), "", setting_name(which));
        if (getenv(name))
            printf("unset %s\n", name);
    }
    for (size_t i = 0; i < assignments.count; i++) {
        char *value = assignments.items[i];
        const char *name = strsep(&value, "=");
        print_export(name, value);
    }
    return true;
}

static bool print_for_docker(struct container_command *command, struct cargo *cargo,
                             const struct tool_options *options, struct problem *problem)
{
    struct words words = {0};

    docker_take_preload(command, &(struct docker_image){0}, cargo);
    if (!options->exec)
        docker_carry_files(command, cargo, &words);
    if (!docker_carry_variables(cargo, options->env_file, &words, problem) ||
        (options->allow_counters &&
         !seccomp_allow_counters(command, options->profile, cargo->results, &words, problem)))
        return false;
    for (size_t i = 0; i < words.count; i++)
        printf("%s%c", text_for_shell(words.items[i]), i + 1 < words.count ? ' ' : '\n');
    return true;
}

static bool expect_copies(struct cargo *cargo, struct problem *problem)
{
    cargo->runtime = COPIED_RUNTIME;
    if (!setting(SETTING_OUT))
        cargo_set(cargo, setting_name(SETTING_OUT), COPIED_RESULTS);
    return !cargo->bind_count ||
           problem_set(problem,
                       "%.400s cannot be bound into a running container; copy it in too, and add "
                       "-e PERFRT_GROUP=ITS_PATH_INSIDE after these options",
                       cargo->binds[0].outside);
}

/* Apptainer shares the host's default spool by itself. Its variables may also reach other hosts,
 * where a bind of this host's spool would stop it. */
static bool take_files(enum engine engine, struct cargo *cargo, const struct tool_options *options,
                       struct problem *problem)
{
    if (!cargo_take_files(cargo, setting(SETTING_OUT), options->any_user, problem))
        return false;
    if (options->any_user || (engine_is_like_apptainer(engine) && !setting(SETTING_SPOOL)))
        return true;
    return cargo_take_spool(cargo, problem);
}

static bool print_settings(enum engine engine, const struct tool_options *options,
                           struct problem *problem)
{
    static struct cargo cargo;
    struct container_command command = {.engine = engine};

    /* Later commands must not join a run that this one is part of. */
    unsetenv(setting_name(SETTING_RUN_ID));
    if (!setup_check(false, problem) || !sampler_check(problem) ||
        (!options->exec && !setup_choose_output(problem)))
        return false;
    if (setting(SETTING_RUN))
        complain("all that runs with these settings forms the one run '%s'; to keep runs apart, "
                 "give each its own name, or none",
                 setting(SETTING_RUN));
    if (setting(SETTING_TIMELINE))
        complain("only `perfrt run` takes samples; put it in front of a command for a timeline");
    if (engine == ENGINE_NONE)
        return print_for_shell(problem);
    if (!cargo_take_settings(&cargo, NULL, problem) ||
        !(options->exec ? expect_copies(&cargo, problem)
                        : take_files(engine, &cargo, options, problem)))
        return false;
    return engine_is_like_apptainer(engine) ? print_for_apptainer(&command, &cargo, problem)
                                            : print_for_docker(&command, &cargo, options, problem);
}

static bool choose_engine(const struct tool_options *options, enum engine *engine,
                          struct problem *problem)
{
    const struct span target = span_trim(span_of(options->target ? options->target : "sh"));

    *engine = engine_called(target);
    if (!*engine && !span_is(target, "sh"))
        return problem_set(problem,
                           "--for is '%.*s'; use sh, apptainer, singularity, docker or podman",
                           SPAN_ARGS(target));
    if ((options->exec || options->env_file) && (!*engine || engine_is_like_apptainer(*engine)))
        return problem_set(problem, "--exec and --env-file need --for docker or --for podman");
    if (options->exec && options->allow_counters)
        return problem_set(problem, "a running container keeps its seccomp profile; use "
                                    "--allow-counters when it is started");
    return true;
}

int command_env(int argc, char **argv)
{
    struct tool_options options = {.for_env = true};
    struct problem problem;
    enum engine engine = ENGINE_NONE;
    int first = 0;

    enum options_result result = options_apply(argc, argv, usage, &options, &first, &problem);
    if (result == OPTIONS_ANSWERED)
        return EXIT_SUCCESS;
    if (result == OPTIONS_READ && first < argc) {
        problem_set(&problem, "`perfrt env` runs nothing, and \"%.200s\" is no option",
                    argv[first]);
        result = OPTIONS_BAD;
    }
    if (result == OPTIONS_BAD || !choose_engine(&options, &engine, &problem)) {
        complain("%s; see `perfrt env --help`", problem.text);
        return EXIT_USAGE;
    }
    if (print_settings(engine, &options, &problem))
        return EXIT_SUCCESS;
    complain("%s", options_reworded(&problem));
    return EXIT_FAILURE;
}
