#include "tools/perfrt/containers/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/installation.h"
#include "tools/lib/launcher_line.h"
#include "tools/perfrt/containers/engines.h"
#include "tools/perfrt/preloading/preloading.h"

static bool prepare_apptainer(struct container_run *run, struct container_inputs *inputs,
                              const char *records, struct strings *added, struct problem *problem)
{
    struct strings assignments = {0};

    if (!strncmp(run->command.words[run->command.image], "instance://", 11))
        return problem_set(problem, "nothing can be bound into a running instance; start it after "
                                    "`eval \"$(perfrt env --for apptainer)\"`, and use it plainly");
    if (!inputs_take_files(inputs, records, run->opened, problem) ||
        (!run->opened && !inputs_take_spool(inputs, problem)) ||
        !apptainer_carry(&run->command, inputs, &assignments, added, problem))
        return false;
    for (size_t i = 0; i < assignments.count; i++)
        putenv(assignments.items[i]);
    return true;
}

static bool prepare_docker(struct container_run *run, struct container_inputs *inputs,
                           const char *records, const struct container_options *options,
                           struct strings *added, struct problem *problem)
{
    const struct docker_image image = docker_inspect(&run->command);

    run->opened |= docker_runs_as_other_user(&run->command, &image);
    if (!inputs_take_files(inputs, records, run->opened, problem) ||
        (!run->opened && !inputs_take_spool(inputs, problem)))
        return false;
    docker_take_preload(&run->command, &image, inputs);
    docker_carry_files(&run->command, inputs, added);
    return docker_carry_variables(inputs, NULL, added, problem) &&
           (!options->allow_counters ||
            seccomp_allow_counters(&run->command, options->profile, records, added, problem));
}

static void keep_runtime_out_of_engine(void)
{
    const char *others = preload_without_runtime(getenv("LD_PRELOAD"));

    if (others)
        putenv(new_string("LD_PRELOAD=%s", others));
    else
        unsetenv("LD_PRELOAD");
}

bool container_run_prepare(struct container_run *run, char *const words[], const char *records,
                           const struct container_options *options, struct problem *problem)
{
    static struct container_inputs inputs;
    struct container_command *command = &run->command;
    struct strings added = {0}, all = {0};

    run->opened = options->any_user;
    keep_runtime_out_of_engine();
    if (!container_command_read(command, words, problem) ||
        !inputs_take_settings(&inputs, container_option(command, "cpuset-cpus", 0), problem))
        return false;
    inputs_take_rank(&inputs);
    if (engine_is_like_apptainer(command->engine)
            ? !prepare_apptainer(run, &inputs, records, &added, problem)
            : !prepare_docker(run, &inputs, records, options, &added, problem))
        return false;

    strings_add_all(&all, command->words, command->options);
    strings_add_all(&all, added.items, added.count);
    strings_add_all(&all, command->words + command->options,
                    strings_count(command->words + command->options));
    run->words = all.items;
    return true;
}

const char *container_run_obstacle(const struct container_run *run)
{
    const struct container_command *command = &run->command;
    const char *image = command->words[command->image];
    const char *program = command->words[command->image + 1];

    if (engine_is_like_apptainer(command->engine)) {
        if (!program || strcmp(command->words[command->action], "exec") != 0)
            return NULL;
        /* The container starts in the host's current directory. */
        const bool on_host = program[0] != '/' && strchr(program, '/');
        return program_refuses_preload(on_host ? NULL : image, program);
    }
    if (container_option(command, "entrypoint", 0))
        program = container_option(command, "entrypoint", 0);
    return program && container_option(command, "rootfs", 0)
               ? program_refuses_preload(image, program)
               : NULL;
}

bool container_run_is_detached(const struct container_run *run)
{
    const struct container_command *command = &run->command;

    return !engine_is_like_apptainer(command->engine) &&
           (container_option(command, "detach", 'd') ||
            !strcmp(command->words[command->options - 1], "create"));
}

void container_run_finish(const struct container_run *run, const char *records)
{
    const mode_t mask = umask(0);

    umask(mask);
    if (rmdir(records) != 0 && run->opened)
        chmod(records, ACCESSPERMS & ~mask);
}

char *const *container_run_behind_launcher(char *const words[],
                                           const struct container_options *options,
                                           struct problem *problem)
{
    struct strings all = {0};
    char self[PATH_MAX];
    size_t copied = 0;

    for (size_t at = 0; (at = launch_next_program(words, at));) {
        if (!engine_of_command(words[at]))
            continue;
        if (!installation_find(self, INSTALLED_COMMAND, problem))
            return NULL;
        strings_add_all(&all, words + copied, at - copied);
        copied = at;
        strings_add(&all, new_string("%s", self));
        strings_add(&all, "run");
        strings_add(&all, "--no-summary");
        if (options->any_user)
            strings_add(&all, "--any-user");
        if (options->allow_counters)
            strings_add(&all, options->profile
                                  ? text_join("--allow-counters", "=", options->profile)
                                  : "--allow-counters");
    }
    strings_add_all(&all, words + copied, strings_count(words + copied));
    return all.items;
}
