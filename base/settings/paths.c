/* Settings that name places to read from. A mistyped one would just find nothing. */
#include <errno.h>
#include <string.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "base/system/memory.h"

static void note_any(const char *name, void *found)
{
    (void)name;
    *(bool *)found = true;
}

static void note_kernels_folder(const char *name, void *found)
{
    *(bool *)found |= !strcmp(name, "sys") || !strcmp(name, "dev") || !strcmp(name, "proc");
}

static void check(enum setting which, struct span place)
{
    char *const path = place.length ? memory_take(place.length + 1) : NULL;
    if (!path)
        return;
    memcpy(path, place.at, place.length);
    const bool is_root = which == SETTING_SYSROOT;
    bool found = false;
    const int error = directory_each(path, is_root ? note_kernels_folder : note_any, &found);
    const bool is_event_file = error == -ENOTDIR && which == SETTING_EVENT_PATH;
    if (!found && !is_event_file)
        log_warn("%s names %.300s: %s; correct or unset it", setting_name(which), path,
                 error     ? error_text(error)
                 : is_root ? "it has no sys/, dev/ or proc/"
                           : "the directory is empty");
    memory_give(path, place.length + 1);
}

static void check_list(enum setting which)
{
    for (struct span rest = span_of(setting(which)), place; span_next(&rest, ':', &place);)
        check(which, place);
}

void settings_warn_of_paths(void)
{
    if (setting(SETTING_RUN_ID))
        return;
    check(SETTING_SYSROOT, span_of(setting(SETTING_SYSROOT)));
    check_list(SETTING_GROUP_PATH);
    check_list(SETTING_EVENT_PATH);
}
