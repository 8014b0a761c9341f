/* `perfrt env`: prints what makes a later command, or a container, measured. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings/settings.h"
#include "groups/selection.h"
#include "tools/lib/display.h"
#include "tools/lib/installation.h"
#include "tools/perfrt/containers/engines.h"
#include "tools/perfrt/run_setup.h"

#define COPIED_RUNTIME "/tmp/libperfrt.so"
#define COPIED_RESULTS "/tmp/perfrt.out"

static enum engine engine;
static const char *env_file;
static bool for_exec;

static void print_export(const char *name, const char *value)
{
    printf("export %s=%s\n", name, display_for_shell(value));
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

static bool print_for_apptainer(struct container_command *command,
                                const struct container_inputs *inputs, struct problem *problem)
{
    struct strings assignments = {0}, no_options = {0};

    if (!apptainer_carry(command, inputs, &assignments, &no_options, problem))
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

static bool print_for_docker(struct container_command *command, struct container_inputs *inputs,
                             struct problem *problem)
{
    struct strings words = {0};

    docker_take_preload(command, &(struct docker_image){0}, inputs);
    if (!for_exec)
        docker_carry_files(command, inputs, &words);
    /* The file of variables comes last, so that no failure follows its replacement. */
    struct strings security = {0};
    if ((container_options.allow_counters &&
         !seccomp_allow_counters(command, container_options.profile, inputs->results, &security,
                                 problem)) ||
        !docker_carry_variables(inputs, env_file, &words, problem))
        return false;
    strings_add_all(&words, security.items, security.count);
    for (size_t i = 0; i < words.count; i++)
        printf("%s%c", display_for_shell(words.items[i]), i + 1 < words.count ? ' ' : '\n');
    return true;
}

static bool expect_copies(struct container_inputs *inputs, struct problem *problem)
{
    inputs->runtime = COPIED_RUNTIME;
    if (!setting(SETTING_OUT))
        inputs_set(inputs, setting_name(SETTING_OUT), COPIED_RESULTS);
    return !inputs->bind_count ||
           problem_set(problem,
                       "%.400s cannot be bound into a running container; copy it in too, and add "
                       "-e PERFRT_GROUP=ITS_PATH_INSIDE after these options",
                       inputs->binds[0].outside);
}

/* Apptainer shares the host's default spool by itself. Its variables may also reach other hosts,
 * where a bind of this host's spool would stop it. */
static bool take_files(struct container_inputs *inputs, struct problem *problem)
{
    if (!inputs_take_files(inputs, setting(SETTING_OUT), container_options.any_user, problem))
        return false;
    if (container_options.any_user || (engine_is_like_apptainer(engine) && !setting(SETTING_SPOOL)))
        return true;
    return inputs_take_spool(inputs, problem);
}

/* The settings may be meant for ranks on other hosts, and only those need GPUs. */
static bool check_settings(struct problem *problem)
{
    if (setup_check(false, problem))
        return true;
    const struct problem here = *problem;
    struct span text = span_of(here.text);
    if (!span_skip(&text, setting_name(SETTING_GPUS)) || !setup_check(true, problem))
        return false;
    complain("going on, since the ranks' hosts may differ: %s", run_options_reworded(&here));
    return true;
}

static bool print_settings(struct problem *problem)
{
    static struct container_inputs inputs;
    struct container_command command = {.engine = engine};

    /* Later commands must not join a run that this one is part of. */
    unsetenv(setting_name(SETTING_RUN_ID));
    if (!check_settings(problem) || (!for_exec && !setup_choose_output(problem)))
        return false;
    if (setting(SETTING_RUN))
        complain("all that runs with these settings forms the one run '%s'; to keep runs apart, "
                 "give each its own name, or none",
                 setting(SETTING_RUN));
    if (setting(SETTING_TIMELINE))
        complain("only `perfrt run` takes samples; put it in front of a command for a timeline");
    if (engine == ENGINE_NONE)
        return print_for_shell(problem);
    if (!inputs_take_settings(&inputs, NULL, problem) ||
        !(for_exec ? expect_copies(&inputs, problem) : take_files(&inputs, problem)))
        return false;
    return engine_is_like_apptainer(engine) ? print_for_apptainer(&command, &inputs, problem)
                                            : print_for_docker(&command, &inputs, problem);
}

static int run(char **operands)
{
    struct problem problem;

    (void)operands;
    if ((for_exec || env_file) && (!engine || engine_is_like_apptainer(engine)))
        bad_usage("--exec and --env-file need --for docker or --for podman");
    if (for_exec && container_options.allow_counters)
        bad_usage("a running container keeps its seccomp profile; use --allow-counters when it is "
                  "started");
    if (!print_settings(&problem))
        give_up("%s", run_options_reworded(&problem));
    return EXIT_SUCCESS;
}

static const struct option options[] = {
    {.help = "Only for perfrt env"},
    {"--for", "sh|apptainer|singularity|docker|podman",
     "the first three give export lines, the others options for their run command; sh by default",
     .choice = &engine},
    {"--env-file", "FILE", "for Docker and Podman, put the variables into FILE", .text = &env_file},
    {"--exec", NULL, "for Docker and Podman, give options for exec in a running container",
     .flag = &for_exec},
    {0},
};

const struct command env_command = {
    .name = "perfrt env",
    .usage = "[OPTION...]\n\n"
             "Prints, quoted for a shell, what carries the runtime and its settings into later\n"
             "commands or containers. Each of those is a run of its own.\n",
    .notes = "Examples:\n"
             "  eval \"$(perfrt env -c 0-3)\"; ./app\n"
             "  eval \"$(perfrt env --for apptainer -c 0-3)\"; apptainer exec image.sif app\n"
             "  eval \"podman run $(perfrt env --for podman -c 0-3) image app\"\n\n"
             "For a Docker or Podman container that is already running:\n"
             "  podman cp PREFIX/" INSTALLED_RUNTIME " NAME:/tmp\n"
             "  eval \"podman exec $(perfrt env --for podman --exec -c 0-3) NAME app\"\n"
             "  podman cp NAME:" COPIED_RESULTS " .\n",
    .options = run_options,
    .more_options = options,
    .run = run,
    .if_too_many = "`perfrt env` runs nothing",
};
