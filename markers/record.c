#include "markers/record.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/cpuset.h"
#include "base/file.h"
#include "base/launcher.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/sys.h"
#include "markers/record_file.h"

enum { LONGEST_COMMAND = 32768 };

static struct shared_string {
    const struct record_text *text;
    record_ref ref;
    struct shared_string *next;
} * shared_strings;

static struct record_text *add_text(enum record_text_key key, const struct span *parts,
                                    size_t count, record_ref *ref)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += parts[i].length;
    struct record_text *text = record_file_reserve(RECORD_TEXT, sizeof *text + length, ref);
    if (!text)
        return NULL;
    text->key = key;
    for (size_t i = 0; i < count; i++) {
        memcpy(text->bytes + text->length, parts[i].at, parts[i].length);
        text->length += (uint32_t)parts[i].length;
    }
    record_file_commit();
    return text;
}

record_ref record_add_text(enum record_text_key key, struct span text)
{
    record_ref ref = 0;
    add_text(key, &text, 1, &ref);
    return ref;
}

record_ref record_shared_string(const char *string)
{
    if (!string)
        return 0;
    const struct span wanted = span_of(string);
    for (const struct shared_string *known = shared_strings; known; known = known->next)
        if (known->text->length == wanted.length &&
            !memcmp(known->text->bytes, string, wanted.length))
            return known->ref;

    record_ref ref = 0;
    const struct record_text *text = add_text(RECORD_TEXT_STRING, &wanted, 1, &ref);
    struct shared_string *added = text ? memory_take(sizeof *added) : NULL;
    if (added) {
        *added = (struct shared_string){text, ref, shared_strings};
        shared_strings = added;
    }
    return ref;
}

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
    static struct utsname machine;
    sys(uname, &machine);
    shared_strings = NULL;
    struct record_header *header = record_file_begin(run, machine.nodename);
    if (!header)
        return NULL;

    struct cpuset cpus;
    const int cpu_words = affinity_get(0, &cpus);
    memcpy(header->magic, RECORD_MAGIC, sizeof header->magic);
    header->version = RECORD_VERSION;
    header->pid = process_id();
    header->parent_pid = (int32_t)sys(getppid, 0);
    struct rank_place place;
    launcher_read_place(&place);
    header->rank = place.rank;
    header->ranks = place.ranks;
    header->local_rank = place.local_rank;
    header->local_ranks = place.local_ranks;
    header->cpu_words = cpu_words > 0 ? (uint32_t)cpu_words : 1;
    header->away_column = RECORD_NO_COLUMN;
    header->start_unix_ns = clock_ns(CLOCK_REALTIME);
    header->start_ticks = ticks_now();

    record_add_text(RECORD_TEXT_HOST, span_of(machine.nodename));
    record_add_text(RECORD_TEXT_RUN_ID, span_of(run->id));
    if (run->spawned)
        record_add_text(RECORD_TEXT_SPAWNED, span_of(run->spawned));
    if (run->name)
        record_add_text(RECORD_TEXT_RUN_NAME, span_of(run->name));
    record_add_text(RECORD_TEXT_COMMAND, command_line());
    for (enum setting which = 0; which < SETTING_FIRST_INTERNAL; which++) {
        const struct span parts[] = {span_of(setting_name(which)), span_of("="),
                                     span_of(setting(which))};
        record_ref unused;
        if (setting(which))
            add_text(RECORD_TEXT_SETTING, parts, COUNT_OF(parts), &unused);
    }
    log_keep_warnings(keep_warning);
    return header;
}

static void describe_event(const struct plan *plan, uint32_t index)
{
    const struct event *event = &plan->list.events[index];
    const bool unavailable = event->source == SOURCE_NONE;
    struct record_event described = {
        .name = record_add_text(RECORD_TEXT_STRING, span_of(event->name)),
        .unit = record_shared_string(event->unit),
        .reason = unavailable ? record_shared_string(event->reason) : 0,
        .remedy = unavailable ? record_shared_string(event->remedy) : 0,
        .flags =
            (event->source == SOURCE_CPU_CLOCK ? RECORD_EVENT_CPU_TIME : 0U) |
            (event->source == SOURCE_NODE ? RECORD_EVENT_SOCKET : 0U) |
            (event->source == SOURCE_PERF && !event->count_kernel ? RECORD_EVENT_USER_ONLY : 0U),
        .scale = event->scale,
    };
    described.column = plan_column(plan, index, &described.running_column);

    record_ref unused;
    struct record_event *block = record_file_reserve(RECORD_EVENT, sizeof *block, &unused);
    if (!block)
        return;
    described.block = block->block;
    *block = described;
    record_file_commit();
}

void record_describe_plan(struct record_header *header, const struct plan *plan)
{
    header->columns = plan->columns;
    header->away_column = plan->usage_columns[SOURCE_CPU_CLOCK];
    for (uint32_t i = 0; i < plan->list.count; i++)
        describe_event(plan, i);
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
        record_ref unused;
        add_text(RECORD_TEXT_GROUP, parts, COUNT_OF(parts), &unused);
    }
}
