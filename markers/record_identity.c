#include "markers/record_identity.h"

#include <string.h>

#include "backends/events/events.h"
#include "base/launchers/launcher.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/settings/tags.h"
#include "base/system/clock.h"
#include "base/system/cpuset.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/record_file.h"

enum { LONGEST_COMMAND = 32768 };

static void keep_warning(const char *message)
{
    LOCKED;
    record_add_text(RECORD_TEXT_WARNING, span_of(message));
}

/* Read once: a forked child has the same one, unless the program has written over it. */
static struct span command_line(void)
{
    static struct span command;
    char *text = command.at ? NULL : memory_take(LONGEST_COMMAND);
    if (text) {
        const long length = file_read_text("/proc/self/cmdline", text, LONGEST_COMMAND);
        command =
            length > 0 ? (struct span){text, (size_t)length} : span_of(program_invocation_name);
        const bool terminated = command.length && !command.at[command.length - 1];
        /* The buffer is not given back: its next user would have to clear, and so touch, all of it.
         */
        command = (struct span){memory_keep_text(command), command.length + !terminated};
    }
    return command.at ? command : span_of("");
}

struct record_header *record_begin(const struct run *run)
{
    struct record_header *header = record_start();
    if (!header)
        return NULL;
    record_file_begin(run);

    struct cpuset cpus;
    const int cpu_words = affinity_get(0, &cpus);
    struct rank_place place;
    launcher_read_place(&place);
    header->rank = place.rank;
    header->ranks = place.ranks;
    header->local_rank = place.local_rank;
    header->local_ranks = place.local_ranks;
    header->flags = run->first ? RECORD_IS_FIRST : 0;
    header->cpu_words = cpu_words > 0 ? (uint32_t)cpu_words : 1;
    header->start_ticks = ticks_now();

    record_add_text(RECORD_TEXT_RUN_ID, span_of(run->id));
    if (run->spawned)
        record_add_text(RECORD_TEXT_SPAWNED, span_of(run->spawned));
    if (setting(SETTING_TAGS) && strlen(setting(SETTING_TAGS)) <= LONGEST_TAG_LIST)
        record_add_text(RECORD_TEXT_TAGS, span_of(setting(SETTING_TAGS)));
    if (setting(SETTING_SERIES))
        record_add_text(RECORD_TEXT_SERIES, span_of(setting(SETTING_SERIES)));
    if (run->name)
        record_add_text(RECORD_TEXT_RUN_NAME, span_of(run->name));
    record_add_text(RECORD_TEXT_COMMAND, command_line());
    for (enum setting which = 0; which < SETTING_FIRST_INTERNAL; which++) {
        const struct span parts[] = {span_of(setting_name(which)), span_of("="),
                                     span_of(setting(which))};
        if (setting(which) && which != SETTING_TAGS)
            record_add_joined(RECORD_TEXT_SETTING, parts, COUNT_OF(parts));
    }
    log_keep_warnings(keep_warning);
    return header;
}

void record_describe_plan(struct record_header *header, const struct plan *plan)
{
    header->columns = plan->columns;
    header->away_column = plan->usage_columns[SOURCE_CPU_CLOCK];
    for (uint32_t i = 0; i < plan->list.count; i++) {
        int32_t running_column;
        const int32_t column = plan_column(plan, i, &running_column);
        record_add_event(&plan->list.events[i], column, running_column);
    }
}

static void add_known_number(uint32_t key, uint32_t number)
{
    char text[12] = "";
    if (number && text_append(text, sizeof text, "%u", number))
        record_add_text(key, span_of(text));
}

void record_describe_groups(const struct selection *selection)
{
    add_known_number(RECORD_TEXT_SOCKETS, selection->sockets);
    add_known_number(RECORD_TEXT_NUMA_DOMAINS, selection->numa_domains);
    if (selection->needs_clock && ticks_are_nominal_cycles())
        record_add_text(RECORD_TEXT_NOMINAL_TICKS, span_of(""));
    for (uint32_t i = 0; i < selection->group_count; i++) {
        const struct selected_group *group = &selection->groups[i];
        const struct span parts[] = {{group->name, strlen(group->name) + 1}, group->text};
        record_add_joined(RECORD_TEXT_GROUP, parts, COUNT_OF(parts));
    }
}
