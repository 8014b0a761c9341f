#include "base/records/run.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/launchers/launcher.h"
#include "base/records/spool.h"
#include "base/settings/settings.h"
#include "base/system/clock.h"
#include "base/system/environment.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

enum { NAME_IN_ID = 64, LINEAGE_SIZE = PATH_MAX + RUN_ID_SIZE + 64 };

uint32_t run_random(void)
{
    /* Process ids repeat across containers; the addresses that the loader chose hardly do. */
    const uint64_t seeds[] = {clock_ns(CLOCK_REALTIME), (uint64_t)process_id(),
                              getauxval(AT_RANDOM), (uintptr_t)run_random};
    return (uint32_t)span_hash((struct span){(const char *)seeds, sizeof seeds});
}

void run_file_name(char *buffer, size_t size, const char *text)
{
    size_t i = 0;
    for (; text[i] && i + 1 < size; i++) {
        const char c = text[i];
        const bool plain = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
                           (c >= 'A' && c <= 'Z') || (i > 0 && (c == '.' || c == '-'));
        buffer[i] = plain ? c : '_';
    }
    buffer[i] = '\0';
}

/* gmtime_r() would load the time zone, which locks, allocates and fixes it before the application
 * has set TZ. */
static void append_utc_time(char id[RUN_ID_SIZE])
{
    const uint64_t seconds = clock_ns(CLOCK_REALTIME) / 1000000000;
    uint32_t day = (uint32_t)(seconds / 86400), year = 1970, month = 0;
    for (;;) {
        static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
        const uint32_t length = lengths[month] + (month == 1 && year % 4 == 0 ? 1U : 0U);
        if (day < length)
            break;
        day -= length;
        month = (month + 1) % 12;
        year += month == 0;
    }
    const uint32_t second = (uint32_t)(seconds % 86400);
    text_append(id, RUN_ID_SIZE, "%u%02u%02u-%02u%02u%02u", year, month + 1, day + 1, second / 3600,
                second / 60 % 60, second % 60);
}

void run_make_id(char id[RUN_ID_SIZE], const char *name)
{
    run_file_name(id, NAME_IN_ID, name ? name : "");
    if (id[0])
        text_append(id, RUN_ID_SIZE, "-");
    append_utc_time(id);
    text_append(id, RUN_ID_SIZE, "-%08x", run_random());
}

/* The same text always gives the same id, and different texts different ones. */
static void id_from_text(char id[RUN_ID_SIZE], const char *text)
{
    run_file_name(id, RUN_ID_SIZE - 16, text);
    if (strcmp(id, text) != 0)
        text_append(id, RUN_ID_SIZE, "-%08x", (uint32_t)span_hash(span_of(text)));
}

bool run_id_of_launch(char id[RUN_ID_SIZE], const char *name)
{
    char job[2 * RUN_ID_SIZE], text[NAME_IN_ID + sizeof job];
    if (!launcher_job_id(job, sizeof job))
        return false;
    run_file_name(text, NAME_IN_ID, name ? name : "");
    text_append(text, sizeof text, "%s%s", text[0] ? "-" : "", job);
    id_from_text(id, text);
    return true;
}

static uint64_t hash_in(uint64_t hash, enum setting which)
{
    return hash * 31 + span_hash(span_of(setting(which)));
}

static const char *absolute_out(char *buffer)
{
    const char *out = setting(SETTING_OUT) ? setting(SETTING_OUT) : RUN_DEFAULT_OUT;
    if (out[0] == '/' || sys(getcwd, buffer, PATH_MAX) < 0 || buffer[0] != '/')
        return out;
    text_append(buffer, LINEAGE_SIZE, "%s%s", buffer[1] ? "/" : "", out);
    const char *kept = memory_keep_text(span_of(buffer));
    return kept ? kept : out;
}

/* It becomes a directory's name. */
static bool is_id(const char *text)
{
    char safe[RUN_ID_SIZE];
    run_file_name(safe, sizeof safe, text);
    return text[0] && !strcmp(safe, text);
}

/* The lineage is IDENTITY:SETTINGS:RANK:ID:DIRECTORY, the first two being hashes. A descendant that
 * was given another name or directory has another identity, and starts a run of its own. */
static bool join_ancestor(struct run *run, uint64_t identity, uint64_t settings, uint32_t rank)
{
    struct span rest = span_of(setting(SETTING_LINEAGE)), id;
    uint64_t their_identity = 0, their_settings = 0, their_rank = 0;
    if (!span_next_number(&rest, ':', 16, &their_identity) ||
        !span_next_number(&rest, ':', 16, &their_settings) ||
        !span_next_number(&rest, ':', 16, &their_rank) || !span_next(&rest, ':', &id) ||
        !rest.length || their_identity != identity)
        return false;
    run->id = memory_keep_text(id);
    if (!run->id || !is_id(run->id))
        return false;
    run->out = rest.at;
    run->first = their_rank != rank;
    run->same_settings_as_ancestor = their_settings == settings && !run->first;
    return true;
}

static char proposed_id[RUN_ID_SIZE];
static int32_t proposed_first;

void run_propose(const char *id, int32_t first_pid)
{
    run_file_name(proposed_id, sizeof proposed_id, id);
    proposed_first = first_pid;
}

static void begin_run(struct run *run, char *buffer)
{
    static char id[RUN_ID_SIZE];
    const char *given = setting(SETTING_RUN_ID) ? setting(SETTING_RUN_ID) : run->name;
    if (given || proposed_first)
        id_from_text(id, given ? given : proposed_id);
    else
        run_make_id(id, NULL);
    run->id = id;
    run->out = buffer ? absolute_out(buffer) : RUN_DEFAULT_OUT;
    run->first = given || !proposed_first || proposed_first == process_id();
}

/* A launch is a run of its own, also below a preloaded job script, whose directory it keeps. */
static void join_launch(struct run *run)
{
    static char id[RUN_ID_SIZE];
    if (run->name || setting(SETTING_RUN_ID) || !run_id_of_launch(id, NULL) || !strcmp(id, run->id))
        return;
    run->id = id;
    run->first = true;
    run->same_settings_as_ancestor = false;
}

static const char *name_spawned_rank(void)
{
    static char name[48];
    struct launcher_process daemon, rank;
    if (!launcher_find_rank(&daemon, &rank))
        return "?";
    snprintf(name, sizeof name, "%d-%" PRIu64, rank.pid, rank.start_ticks);
    return name;
}

void run_join(struct run *run, bool pass_on)
{
    if (pass_on)
        settings_pass_on();
    spool_anchor(pass_on);
    const uint64_t identity =
        hash_in(hash_in(hash_in(0, SETTING_RUN), SETTING_RUN_ID), SETTING_OUT);
    uint64_t settings = 0;
    for (enum setting which = 0; which < SETTING_FIRST_INTERNAL; which++)
        settings = hash_in(settings, which);

    struct rank_place place;
    launcher_read_place(&place);
    const uint32_t rank = (uint32_t)place.rank;

    *run = (struct run){.name = setting(SETTING_RUN)};
    char *buffer = memory_take(LINEAGE_SIZE);
    if (!join_ancestor(run, identity, settings, rank))
        begin_run(run, buffer);
    if (place.rank >= 0)
        join_launch(run);
    if (place.rank >= 0 && launcher_spawned_this())
        run->spawned = name_spawned_rank();
    if (pass_on && buffer && !run->same_settings_as_ancestor) {
        snprintf(buffer, LINEAGE_SIZE, "%" PRIx64 ":%" PRIx64 ":%x:%s:%s", identity, settings, rank,
                 run->id, run->out);
        environment_set(setting_name(SETTING_LINEAGE), buffer);
    }
    memory_give(buffer, LINEAGE_SIZE);
}
