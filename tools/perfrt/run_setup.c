#include "tools/perfrt/run_setup.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/events/events.h"
#include "base/launchers/launcher.h"
#include "base/prototypes/prototype.h"
#include "base/records/run.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/settings/tags.h"
#include "groups/built_in.h"
#include "groups/catalog.h"
#include "groups/selection.h"
#include "pinning/request.h"
#include "tools/lib/installation.h"
#include "tools/lib/strings.h"
#include "tools/lib/uncounted.h"
#include "tools/perfrt/preloading/preloading.h"

static struct pin_request pinning;
static struct event_list checked_events;

static bool names_another_cpus_group(void)
{
    struct catalog catalog = {0};
    struct group_source source;
    struct problem ignored;

    for (struct span rest = span_of(setting(SETTING_GROUP)), name; span_next(&rest, ',', &name);)
        for (uint32_t i = 0; i < built_in_count; i++)
            if (span_is(name, built_in_files[i].name) &&
                !catalog_find(&catalog, name, &source, &ignored))
                return true;
    return false;
}

/* Compute nodes may have other processors than the host that starts the job. */
static bool check_for_other_hosts(struct event_list *events, struct problem *problem)
{
    struct selection selection;
    const bool selected = selection_read(&selection, problem);

    if (!selected && !names_another_cpus_group())
        return false;
    if (!selected || !events_parse(events, selection.events, problem) ||
        !uncounted_are_well_spelled(&selection, problem))
        log_warn("going on, since the ranks' hosts may know what this one does not: %s",
                 run_options_reworded(problem));
    return true;
}

bool setup_check(bool for_launcher, struct problem *problem)
{
    struct selection selection;
    bool disabled = false;

    settings_load();
    if (!log_start(problem) || !setting_flag(SETTING_DISABLE, &disabled, problem))
        return false;
    if (!region_choice_read(setting(SETTING_REGIONS), &(struct region_choice){0}, problem) ||
        !tags_read(span_of(setting(SETTING_TAGS)), &(struct tag_list){0}, problem) ||
        !profile_choice_read(&(uint64_t){0}, problem) ||
        !prototypes_read(span_of(setting(SETTING_WRAP)), NULL, NULL, problem))
        return false;
    if (setting(SETTING_TIMELINE) &&
        !interval_read(setting_name(SETTING_TIMELINE), setting(SETTING_TIMELINE), false,
                       &(uint64_t){0}, problem))
        return false;
    if (for_launcher)
        return pin_request_check_syntax(problem) && check_for_other_hosts(&checked_events, problem);
    return pin_request_read(&pinning, problem) && selection_read(&selection, problem) &&
           events_parse(&checked_events, selection.events, problem) &&
           uncounted_are_well_spelled(&selection, problem);
}

const struct event_list *setup_events(void)
{
    return &checked_events;
}

void setup_pass_on(void)
{
    pin_request_pass_on(&pinning, false);
    events_pass_on();
}

/* Returns 0 if `path` is a writable directory or could be made one, else an errno. Only making a
 * directory tells: access() knows nothing of quotas, and says yes to root in /proc. */
static int try_directory(const char *path)
{
    char ancestor[PATH_MAX] = "";

    text_append(ancestor, sizeof ancestor, "%s", path);
    while (access(ancestor, F_OK) != 0) {
        char *slash = strrchr(ancestor, '/');

        if (errno != ENOENT)
            return errno;
        if (!slash)
            break;
        *slash = '\0';
    }
    if (!text_append(ancestor, sizeof ancestor, "/.perfrt-XXXXXX"))
        return ENAMETOOLONG;
    if (!mkdtemp(ancestor))
        return errno;
    rmdir(ancestor);
    return 0;
}

static void choose_run_id(char id[RUN_ID_SIZE])
{
    struct rank_place place;

    launcher_read_place(&place);
    const char *name = setting(SETTING_RUN);
    const bool has_peers = place.rank >= 0 && place.ranks != 1;

    if (place.rank >= 0 && setting(SETTING_RUN_ID))
        run_file_name(id, RUN_ID_SIZE, setting(SETTING_RUN_ID));
    else if (has_peers && run_id_of_launch(id, name))
        return;
    else if (has_peers && name) /* all that the ranks have in common */
        run_file_name(id, RUN_ID_SIZE, name);
    else
        run_make_id(id, name);
}

bool setup_choose_output(struct problem *problem)
{
    const char *given = setting(SETTING_OUT) ? setting(SETTING_OUT) : RUN_DEFAULT_OUT;
    char out[PATH_MAX - RUN_ID_SIZE] = "";

    if (given[0] != '/' && !getcwd(out, sizeof out))
        return problem_set(problem,
                           "cannot find the current directory: %s; give -o an absolute path",
                           error_text(errno));

    const bool fits = text_append(out, sizeof out, "%s%s", out[0] && out[1] ? "/" : "", given);
    /* One rank a host is enough, and spares the file server. */
    struct rank_place place;
    launcher_read_place(&place);
    const int error = !fits ? ENAMETOOLONG : place.local_rank > 0 ? 0 : try_directory(out);
    if (error)
        return problem_set(problem,
                           "cannot write results to %.500s: %s; choose a directory with -o", out,
                           error_text(error));
    set_variable(setting_name(SETTING_OUT), out);
    settings_load();
    return true;
}

bool setup_start_run(const char *given_id, char records[PATH_MAX], struct problem *problem)
{
    char id[RUN_ID_SIZE];

    if (!setup_choose_output(problem))
        return false;
    if (given_id)
        run_file_name(id, sizeof id, given_id);
    else
        choose_run_id(id);
    records[0] = '\0';
    text_append(records, PATH_MAX, "%s/%s", setting(SETTING_OUT), id);
    selection_pass_on();
    unsetenv(setting_name(SETTING_LINEAGE));
    unsetenv(setting_name(SETTING_LAUNCHER)); /* whoever started perfrt, the command is meant */
    set_variable(setting_name(SETTING_RUN_ID), id);
    return true;
}

static void add_library_path(const char *directory)
{
    const char *list = getenv("LD_LIBRARY_PATH");

    if (!list || !strstr(new_string(":%s:", list), new_string(":%s:", directory)))
        set_variable("LD_LIBRARY_PATH", text_join(list, ":", directory));
}

bool setup_add_preload(struct problem *problem)
{
    char path[PATH_MAX];
    const char *runtime = path;

    if (!installation_find(path, INSTALLED_RUNTIME, problem))
        return false;
    /* The loader has no quoting. It splits LD_PRELOAD at spaces and colons, and LD_LIBRARY_PATH at
     * colons and semicolons. */
    if (strchr(path, ':') || (strchr(path, ' ') && strchr(path, ';')))
        return problem_set(problem,
                           "the loader cannot preload %.500s, as it splits that path at the colon "
                           "or semicolon; move the installation to a path without one",
                           path);
    if (strchr(path, ' ')) {
        runtime = path_file_name(INSTALLED_RUNTIME);
        *strrchr(path, '/') = '\0';
        add_library_path(path);
    }
    for (size_t i = 0; i < COUNT_OF(preload_variables); i++) {
        const struct preload_variable *which = &preload_variables[i];

        set_variable(which->name, which->extend(getenv(which->name), runtime));
    }
    return true;
}
