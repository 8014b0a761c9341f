
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/launchers/launcher.h"
#include "base/machine/proc.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

enum { WORDS_SIZE = 64 * 1024 };

/* A launcher that runs under another has a rank already, so a rank is what has a new one. */
static uint64_t rank_identity(void)
{
    struct rank_place place;
    char job[256] = "";
    launcher_read_place(&place);
    launcher_job_id(job, sizeof job);
    return span_hash(span_of(job)) + (uint64_t)place.rank;
}

/* The mark is PID:IDENTITY:SURE. A launcher is sure if all that it starts for the user has a rank.
 */
void launcher_mark_descendants(const char *path, bool is_script)
{
    const enum launcher_kind kind = launcher_kind_of_file(path);
    const bool sure = kind == LAUNCHER_OPEN_MPI || kind == LAUNCHER_HYDRA ||
                      kind == LAUNCHER_MVAPICH || kind == LAUNCHER_JSM ||
                      (!is_script && (!strcmp(path_file_name(path), "flux") ||
                                      !strcmp(path_file_name(path), "srun")));
    char mark[64] = "";
    /* Intel MPI within Intel MPI gives a rank the very variables that its launcher has. */
    if ((sure || is_script) && (kind == LAUNCHER_NONE || kind != launcher_of_rank()))
        snprintf(mark, sizeof mark, "%x:%" PRIx64 ":%d", process_id(), rank_identity(), sure);
    if (mark[0] || environment_get(setting_name(SETTING_LAUNCHER)))
        environment_set(setting_name(SETTING_LAUNCHER), mark);
}

/* An unknown script may simply run the program that it was given. In doubt, it has. The first
 * word is its interpreter. */
static bool is_named_to(int32_t launcher)
{
    char *words = memory_take(WORDS_SIZE);
    const long length = words ? proc_read(launcher, "cmdline", words, WORDS_SIZE) : 0;
    bool named = length <= 0 || length == WORDS_SIZE - 1;
    for (long at = 0; at < length && !named; at += (long)strlen(words + at) + 1)
        named = at && !strcmp(path_file_name(words + at), launcher_own_program_name());
    memory_give(words, WORDS_SIZE);
    return named || launcher == process_id();
}

bool launcher_started_this_for_itself(void)
{
    struct span rest = span_of(environment_get(setting_name(SETTING_LAUNCHER)));
    uint64_t pid = 0, identity = 0;
    if (!rest.length)
        return false;
    if (span_next_number(&rest, ':', 16, &pid) && pid <= INT32_MAX &&
        span_next_number(&rest, ':', 16, &identity) && identity == rank_identity() &&
        launcher_is_above((int32_t)pid) && (span_is(rest, "1") || !is_named_to((int32_t)pid)))
        return true;
    environment_set(setting_name(SETTING_LAUNCHER), "");
    return false;
}
