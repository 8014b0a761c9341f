#include "tools/perfrt/containers/engines.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/events/events.h"
#include "base/launchers/launcher.h"
#include "base/records/spool.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "groups/catalog.h"
#include "pinning/gpus.h"
#include "pinning/request.h"
#include "tools/lib/installation.h"
#include "tools/lib/program.h"

void inputs_set(struct container_inputs *inputs, const char *name, const char *value)
{
    for (size_t i = 0; i < inputs->names.count; i++) {
        if (!strcmp(inputs->names.items[i], name)) {
            inputs->values.items[i] = (char *)value;
            return;
        }
    }
    strings_add(&inputs->names, name);
    strings_add(&inputs->values, value);
}

static bool add_bind(struct container_inputs *inputs, struct bind bind, struct problem *problem)
{
    for (size_t i = 0; i < inputs->bind_count; i++)
        if (!strcmp(inputs->binds[i].inside, bind.inside))
            return true;
    if (strpbrk(bind.outside, "\n\r"))
        return problem_set(problem, "no engine can bind a path with a line break; rename %.500s",
                           bind.outside);
    if (inputs->bind_count == CONTAINER_MOST_BINDS)
        return problem_set(problem, "too many files to bind; name fewer group files");
    inputs->binds[inputs->bind_count++] = bind;
    return true;
}

/* Appends the CPUs that the settings select for this process. */
static bool resolve_list(const char **lists, struct problem *problem)
{
    struct pin_request request;

    if (!pin_request_read(&request, problem))
        return false;
    const char *text = cpu_list_text(&request.cpus);
    if (!text)
        return problem_set(problem, "no memory for the CPU list");
    *lists = text_join(*lists, "_", text);
    return true;
}

/* Ranks may yet be started with these settings, so each part of a_b keeps its place. */
static bool resolve_parts(const char **lists, struct problem *problem)
{
    const char *name = setting_name(SETTING_PIN), *whole = setting(SETTING_PIN);
    bool done = true;

    if (!whole)
        return resolve_list(lists, problem);
    for (struct span rest = span_of(whole), part; done && span_next(&rest, '_', &part);) {
        putenv(new_string("%s=%.*s", name, (int)part.length, part.at));
        settings_load();
        done = resolve_list(lists, problem);
    }
    putenv(new_string("%s=%s", name, whole));
    settings_load();
    return done;
}

static void carry_variable(const char *name, const char *value, void *inputs)
{
    inputs_set(inputs, name, new_string("%s", value));
}

/* A rank takes its GPUs here, where the other ranks' can be seen too. */
static bool take_gpus(struct container_inputs *inputs, struct problem *problem)
{
    struct pin_request request;

    unsetenv(setting_name(SETTING_RESOLVED)); /* an ancestor's would not name the GPUs */
    settings_load();
    if (!pin_request_read(&request, problem))
        return false;
    if (!request.gpus->items[0].uuid[0])
        complain("the GPUs have no known UUID, so their numbers hold only if the container has "
                 "the same GPUs as this process");
    gpus_export(request.gpus, true, carry_variable, inputs);
    inputs_set(inputs, setting_name(SETTING_GPUS), "");
    return true;
}

/* A single list would be split among the local ranks once more; with a part each, none is. */
static bool resolve_share(const struct rank_place *place, const char **lists,
                          struct problem *problem)
{
    if (!resolve_list(lists, problem))
        return false;
    const char *share = *lists;
    for (int32_t i = 1; i < place->local_ranks || i <= place->local_rank || i == 1; i++)
        *lists = text_join(*lists, "_", share);
    return true;
}

static bool check_within(const char *lists, const struct cpuset *allowed, const char *cpus,
                         struct problem *problem)
{
    struct cpu_list list = {0};

    if (!cpu_list_parse(&list, span_of(text_replace(lists, "_", ",")), problem))
        return false;
    for (uint32_t i = 0; i < list.count; i++)
        if (!cpuset_has(allowed, list.cpus[i]))
            return problem_set(problem,
                               "CPU %u is to be pinned to, but --cpuset-cpus gives the container "
                               "only %.200s; change one of the two",
                               list.cpus[i], cpus);
    return true;
}

/* Plain numbers mean the same inside, whatever the container's host name, libraries and /sys. */
static bool take_cpus(struct container_inputs *inputs, const char *cpus, struct problem *problem)
{
    struct cpuset before, allowed;
    struct cpu_list given = {0};
    struct rank_place place;
    const char *lists = NULL;

    launcher_read_place(&place);
    /* Ranks may yet be started with these settings, and only they can find their GPUs. */
    if (!pin_request_is_made() || (setting(SETTING_GPUS) && place.rank < 0))
        return true;
    if (cpus && !cpu_list_parse(&given, span_of(cpus), problem))
        return problem_set(problem, "--cpuset-cpus is '%.200s'; give a list such as 0-3,8", cpus);
    cpu_list_to_set(&given, &allowed);
    affinity_get(0, &before);
    const bool narrowed = cpus && affinity_set(0, &allowed) == 0;

    launcher_count_local_ranks(&place);
    const bool done =
        (!setting(SETTING_GPUS) || take_gpus(inputs, problem)) &&
        (place.rank >= 0 ? resolve_share(&place, &lists, problem) : resolve_parts(&lists, problem));
    if (narrowed)
        affinity_set(0, &before);
    if (!done || (cpus && !check_within(lists, &allowed, cpus, problem)))
        return false;
    inputs_set(inputs, setting_name(SETTING_PIN), lists);
    return true;
}

static bool take_groups(struct container_inputs *inputs, struct problem *problem)
{
    struct catalog catalog = {0};
    const char *names = NULL;

    for (struct span rest = span_of(setting(SETTING_GROUP)), name; span_next(&rest, ',', &name);) {
        struct group_source source;

        if (!name.length)
            continue;
        if (!catalog_find(&catalog, name, &source, problem))
            return false;
        const char *inside = source.name;
        if (source.path) {
            const char *outside = realpath(source.path, NULL);

            inside = new_string(CONTAINER_ROOT "/groups/%s.txt", source.name);
            if (!outside)
                return problem_set(problem, "cannot find %.500s: %s", source.path,
                                   error_text(errno));
            if (!add_bind(inputs, (struct bind){outside, inside, false}, problem))
                return false;
        }
        names = text_join(names, ",", inside);
    }
    if (names)
        inputs_set(inputs, setting_name(SETTING_GROUP), names);
    return true;
}

static bool is_for_the_host_only(enum setting which)
{
    return which == SETTING_GROUP_PATH || which == SETTING_EVENT_PATH || which == SETTING_LINEAGE ||
           which == SETTING_RESOLVED || which == SETTING_SPOOL || which == SETTING_LAUNCHER;
}

bool inputs_take_settings(struct container_inputs *inputs, const char *cpus,
                          struct problem *problem)
{
    events_pass_on();
    settings_load();
    /* A blank value hides one that the engine would take over from the host. */
    for (enum setting which = 0; which < SETTING_COUNT; which++)
        if (setting(which))
            inputs_set(inputs, setting_name(which),
                       is_for_the_host_only(which) ? "" : setting(which));
    return take_cpus(inputs, cpus, problem) && take_groups(inputs, problem);
}

static bool take_directory(struct container_inputs *inputs, const char *path, bool any_user,
                           struct problem *problem)
{
    int error = -directory_make(path, UINT32_MAX);

    if (!error && any_user && chmod(path, S_ISVTX | ACCESSPERMS) != 0)
        error = errno;
    if (error)
        return problem_set(problem, "cannot prepare %.500s for the container: %s", path,
                           error_text(error));
    return add_bind(inputs, (struct bind){path, path, true}, problem);
}

static bool take_installed(struct container_inputs *inputs, const char *relative,
                           struct problem *problem)
{
    char path[PATH_MAX];

    return installation_find(path, relative, problem) &&
           add_bind(inputs,
                    (struct bind){new_string("%s", path),
                                  new_string(CONTAINER_ROOT "/%s", relative), false},
                    problem);
}

bool inputs_take_files(struct container_inputs *inputs, const char *results, bool any_user,
                       struct problem *problem)
{
    struct problem ignored;

    inputs->runtime = CONTAINER_ROOT "/" INSTALLED_RUNTIME;
    inputs->results = results;
    if (!take_installed(inputs, INSTALLED_RUNTIME, problem))
        return false;
    take_installed(inputs, INSTALLED_MODULES, &ignored); /* the runtime names one that it misses */
    return take_directory(inputs, results, any_user, problem);
}

bool inputs_take_spool(struct container_inputs *inputs, struct problem *problem)
{
    char path[PATH_MAX];

    if (!spool_is_wanted(inputs->results))
        return true;
    spool_anchor(false);
    const int fd = spool_open(path, problem);
    if (fd < 0)
        return false;
    close(fd);

    const char *kept = new_string("%s", path);
    inputs_set(inputs, setting_name(SETTING_SPOOL), kept);
    /* A network file system may refuse a socket, and each message would be a look-up there. */
    const char *name = setting_name(SETTING_OBSERVER), *socket = getenv(name);
    if (socket && socket[0] == '/') {
        socket = new_string("%s/%s", kept, path_file_name(socket));
        inputs_set(inputs, name, socket);
        set_variable(name, socket);
    }
    return add_bind(inputs, (struct bind){kept, kept, true}, problem);
}

static void take_variable(const char *name, void *inputs)
{
    if (getenv(name))
        inputs_set(inputs, name, getenv(name));
}

/* Not those that lead to the launcher's daemon: with them, an MPI library would act otherwise than
 * it does without perfrt. */
void inputs_take_rank(struct container_inputs *inputs)
{
    struct rank_place place;

    launcher_read_place(&place);
    if (place.rank >= 0)
        launcher_each_rank_variable(take_variable, inputs);
}

static const char *csv_field(const char *key, const char *path)
{
    if (!strpbrk(path, ",\""))
        return new_string("%s=%s", key, path);
    return new_string("\"%s=%s\"", key, text_replace(path, "\"", "\"\""));
}

const char *bind_as_mount(const struct bind *bind)
{
    return new_string("type=bind,%s,%s%s", csv_field("source", bind->outside),
                      csv_field("destination", bind->inside), bind->writable ? "" : ",ro");
}

const char *bind_as_pair(const struct bind *bind)
{
    return new_string("%s:%s%s", bind->outside, bind->inside, bind->writable ? "" : ":ro");
}
