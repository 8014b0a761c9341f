/* `perfrt events`: lists and searches event names, and tries to open each. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/counters/perf.h"
#include "backends/events/catalog.h"
#include "backends/events/resolve.h"
#include "backends/events/vendor.h"
#include "backends/sockets/reader.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "tools/lib/display.h"
#include "tools/lib/keyset.h"
#include "tools/lib/options.h"
#include "tools/lib/perf_set.h"

struct row {
    enum event_origin origin;
    size_t order;
    char *spelling, *description;
};

struct listing {
    const char *pattern; /* empty for all */
    struct row *rows;
    size_t count;
    struct keyset reasons;
    struct strings notes; /* each reason with its remedy */
    size_t available;
};

static bool only_available, with_codes;

/* Vendors' descriptions hold line breaks. */
static char *one_line(const char *text)
{
    SCOPED_STRING line = new_string("%s", text);
    for (char *c = line; *c; c++)
        if ((uint8_t)*c < ' ')
            *c = ' ';
    return display_escaped(line, "");
}

static void add_row(struct listing *listing, enum event_origin origin, const char *spelling,
                    const char *description)
{
    const struct row row = {origin, listing->count, display_escaped(spelling, ""),
                            one_line(description)};
    *APPEND(listing->rows, listing->count) = row;
}

static void collect(enum event_origin origin, const char *spelling, const char *description,
                    void *context)
{
    struct listing *listing = context;
    if (!strcasestr(spelling, listing->pattern) && !strcasestr(description, listing->pattern) &&
        fnmatch(listing->pattern, spelling, FNM_CASEFOLD) != 0)
        return;
    for (size_t i = 0; i < listing->count; i++)
        if (!strcasecmp(listing->rows[i].spelling, spelling))
            return;
    add_row(listing, origin, spelling, description);
}

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    if (a->origin != b->origin)
        return (int)a->origin - (int)b->origin;
    if (a->origin == ORIGIN_GENERIC)
        return (a->order > b->order) - (a->order < b->order);
    return strverscmp(a->spelling, b->spelling);
}

static bool resolve(const char *text, struct event *event, struct problem *problem)
{
    struct spelling spelling;
    return spelling_parse(span_of(text), &spelling, problem) &&
           event_resolve(&spelling, event, problem);
}

/* A top-down fraction opens only behind slots. */
static int try_code(const struct event *event, uint32_t pmu)
{
    int leader = -1;
    if (event->role == ROLE_TOPDOWN) {
        struct event slots = *event;
        slots.role = ROLE_SLOTS;
        slots.codes[pmu].config = EVENT_SLOTS_CONFIG;
        leader = perf_open(&slots, pmu, -1);
        if (leader < 0)
            return leader;
    }
    const int error = perf_try(event, pmu, leader, (struct perf_target){.cpu = -1});
    if (leader >= 0)
        file_close(leader);
    return error;
}

/* One socket that has it is enough. */
static void try_socket_event(struct event *event)
{
    const struct event_list list = {.events = {*event}, .count = 1};
    struct socket_reader *reader =
        allocated(socket_reader_open(&list, ALL_SOCKETS, READER_IN_OWN_PROCESS));
    bool found = false;
    for (uint32_t socket = 0; socket < MOST_SOCKETS; socket++)
        found |= !socket_reading(reader, 0, socket).reason;
    const struct socket_reading first = socket_reading(reader, 0, 0);
    if (!found)
        *event = (struct event){.reason = first.reason, .remedy = first.remedy};
    socket_reader_close(reader);
}

static void try_event(struct event *event)
{
    if (event->source == SOURCE_SOCKET)
        try_socket_event(event);
    for (uint32_t pmu = 0; pmu < event->code_count && event->source == SOURCE_PERF; pmu++) {
        const int error = try_code(event, pmu);
        if (error)
            perf_explain(event, error);
    }
}

/* Its number among the notes below the list. */
static size_t note_reason(struct listing *listing, const struct event *event)
{
    const struct key *reason = keyset_add(&listing->reasons, 0, event->reason);
    if (reason->uses == 1)
        strings_add(&listing->notes, new_string("%s; %s", event->reason, event->remedy));
    return reason->id + 1;
}

static void print_codes(const struct event *event)
{
    for (uint32_t i = 0; i < event->code_count; i++) {
        const struct event_code *code = &event->codes[i];
        printf("%10stype=%" PRIu32 " config=0x%" PRIx64, "", code->type, code->config);
        if (code->config1)
            printf(" config1=0x%" PRIx64, code->config1);
        if (code->config2)
            printf(" config2=0x%" PRIx64, code->config2);
        printf(" modes=%s%s\n", event->count_user ? "u" : "", event->count_kernel ? "k" : "");
    }
}

static void print_rows(struct listing *listing, bool with_headings)
{
    static const char *const headings[] = {
        [ORIGIN_GENERIC] = "Generic events",    [ORIGIN_NODE] = "Socket-wide",
        [ORIGIN_SYSFS] = "Named by the kernel", [ORIGIN_FILES] = "From PERFRT_EVENT_PATH",
        [ORIGIN_LIBPFM] = "From libpfm4",
    };
    const struct row *last = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        const struct row *const row = &listing->rows[i];
        struct event event;
        struct problem problem;
        if (!resolve(row->spelling, &event, &problem))
            event = (struct event){.reason = "the name alone gives no code",
                                   .remedy = "perfrt run -e NAME says what it lacks"};
        try_event(&event);
        char status[16] = "yes";
        if (event.source != SOURCE_NONE)
            listing->available++;
        else if (only_available)
            continue;
        else
            snprintf(status, sizeof status, "no [%zu]", note_reason(listing, &event));

        if (with_headings && (!last || last->origin != row->origin))
            printf("%s%s\n", last ? "\n" : "", headings[row->origin]);
        last = row;
        printf("  %-7s %-*s%s%s\n", status, row->description[0] ? 36 : 0, row->spelling,
               row->description[0] ? "  " : "", row->description);
        if (with_codes)
            print_codes(&event);
    }
    printf("\n%zu of %zu can be counted here.\n", listing->available, listing->count);
    for (size_t i = 0; i < listing->notes.count; i++)
        print("[%zu] %s\n", i + 1, listing->notes.items[i]);
}

static int list(struct listing *listing)
{
    event_catalog_each(collect, listing);
    const bool matched = listing->count > 0;
    if (matched) {
        qsort(listing->rows, listing->count, sizeof(struct row), compare_rows);
    } else {
        struct event event;
        struct problem problem;
        if (!resolve(listing->pattern, &event, &problem))
            give_up("%s", problem.text);
        add_row(listing, ORIGIN_GENERIC, listing->pattern, "");
    }
    print_rows(listing, matched);
    if (vendor_trouble(VENDOR_FILES))
        give_up("%s", vendor_trouble(VENDOR_FILES));
    if (!listing->pattern[0] && !setting(SETTING_EVENT_PATH) && vendor_trouble(VENDOR_LIBPFM))
        print("No vendor names: %s\n", vendor_trouble(VENDOR_LIBPFM));
    return EXIT_SUCCESS;
}

static int run(char **operands)
{
    static char pattern[SPELLING_SIZE];
    static struct listing listing = {.pattern = pattern};

    if (*operands && !spelling_tidy(span_of(*operands), pattern))
        bad_usage("give a pattern of at most %d bytes", SPELLING_SIZE - 3);
    return list(&listing);
}

static const struct option options[] = {
    {"-a, --available", NULL, "only those that can be counted", .flag = &only_available},
    {"-c, --codes", NULL, "also the type and config of perf_event_attr", .flag = &with_codes},
    {0},
};

const struct command events_command = {
    .name = "perfrt events",
    .usage = "[OPTION...] [PATTERN]\n\n"
             "Lists the events that `perfrt run -e` takes, and tries whether each can be counted\n"
             "here. PATTERN is part of a name or description, a name with * and ?, or an event\n"
             "such as cpu/event=0xc7,umask=0x1/ or r01c2:k.\n",
    .notes =
        "PERFRT_EVENT_PATH adds the names in Intel's perfmon or the kernel's pmu-events files.\n",
    .options = options,
    .run = run,
    .most_operands = 1,
    .if_too_many = "give one pattern, in quotes if it has * or blanks",
};
