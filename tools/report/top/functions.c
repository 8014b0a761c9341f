/* Asks each run's observer which functions have run since the last refresh. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/records/observer.h"
#include "base/records/profile_format.h"
#include "base/records/recent_format.h"
#include "base/records/run.h"
#include "tools/lib/display.h"
#include "tools/lib/program.h"
#include "tools/report/read/demangle.h"
#include "tools/report/top/top.h"

enum {
    NS_PER_SECOND = 1000000000,
    PATIENCE_MS = 300,
    LARGEST_ANSWER = 16 << 20,
    MOST_ATTEMPTS = 3
};

static const char NO_ANSWER[] = "the job's observer does not answer";

/* By the run's directory. They last as long as the program. */
static struct keyset runs;
static struct inquiry {
    /* A connection that has had no answer, or -1. More would fill a stopped observer's queue, which
     * the job needs. */
    int waiting;
    uint64_t from_ns;
} * inquiries;
static uint32_t inquiry_count;

static char *run_directory(const char *record)
{
    char *directory = new_string("%s", record);
    char *slash = NULL;
    while ((slash = strrchr(directory, '/'))) {
        *slash = '\0';
        if (strncmp(path_file_name(directory), RUN_BLOCK_PREFIX, strlen(RUN_BLOCK_PREFIX)) != 0)
            break;
    }
    return directory;
}

/* The observer's address follows from how the job spells its directory. */
static int connect_to_observer(const struct top_process *shown, const char *directory)
{
    SCOPED_STRING real = string_from_malloc(realpath(directory, NULL));
    const char *out = RUN_DEFAULT_OUT;
    for (uint32_t i = 0; i < shown->process->settings.count; i++) {
        struct span setting = span_of(shown->process->settings.items[i]);
        out = span_skip(&setting, "PERFRT_OUT=") ? setting.at : out;
    }
    SCOPED_STRING link = new_string("/proc/%d/cwd", shown->task);
    SCOPED_STRING start = *out == '/' ? NULL : string_from_malloc(realpath(link, NULL));
    SCOPED_STRING spelled = new_string("%s%s%s/%s", start ? start : "", start ? "/" : "", out,
                                       path_file_name(real ? real : directory));
    const char *const names[] = {spelled, directory, real};
    int connection = -ECONNREFUSED;
    for (size_t i = 0; i < COUNT_OF(names) && names[i] && connection == -ECONNREFUSED; i++)
        connection = observer_connect((struct observer_address){.records = names[i]});
    return connection;
}

static struct top_function describe(const struct recent_sample *sample, const char *strings)
{
    const char *file = strings + sample->file;
    struct span name = span_of(strings + sample->name);
    const bool is_generated = sample->kind == OBJECT_GENERATED;
    const char *colon = is_generated && span_skip(&name, "py::") ? strchr(name.at, ':') : NULL;
    if (colon)
        return (struct top_function){.name = new_string("%.*s", (int)(colon - name.at), name.at),
                                     .where = path_file_name(colon + 1)};
    if (is_generated || sample->kind == OBJECT_UNKNOWN)
        return (struct top_function){.name = name.length    ? name.at
                                             : is_generated ? "(generated code)"
                                                            : "(unknown code)",
                                     .where = ""};
    file = sample->kind == OBJECT_VDSO ? "vdso" : file;
    if (!strncmp(file, "libperfrt", strlen("libperfrt")))
        return (struct top_function){.name = "(perfrt)", .where = ""};
    if (name.length)
        return (struct top_function){.name = demangled(name.at), .where = file};
    return (struct top_function){.name = sample->start
                                             ? new_string("%s+0x%" PRIx64, file, sample->start)
                                             : new_string("%s+?", file),
                                 .where = ""};
}

uint64_t top_functions_take(struct top_functions *all, const char *answer, size_t size)
{
    const struct recent_header *header = (const void *)answer;
    if (size <= sizeof *header || answer[size - 1] ||
        header->samples > (size - sizeof *header - 1) / sizeof(struct recent_sample))
        return 0;
    const struct recent_sample *samples = (const void *)(header + 1);
    const char *strings = (const char *)(samples + header->samples);
    const size_t string_bytes = (size_t)(answer + size - strings);
    if (header->problem < string_bytes && strings[header->problem])
        all->problem = strings + header->problem;
    for (uint32_t i = 0; i < header->samples && header->until_ns > header->from_ns; i++) {
        const struct recent_sample *sample = &samples[i];
        if (sample->file >= string_bytes || sample->name >= string_bytes)
            continue;
        const struct top_function found = describe(sample, strings);
        const uint32_t id = keyset_add_text(&all->names, "%s\n%s", found.name, found.where)->id;
        struct top_function *function = ELEMENT(all->items, all->count, id);
        const uint64_t thread = (uint64_t)(uint32_t)sample->task << 32 | (uint32_t)sample->tid;
        const uint32_t of_thread = keyset_add(&all->threads, thread, "")->id;
        const struct key *key = keyset_add(&all->pairs, (uint64_t)of_thread << 32 | id, "");
        struct top_part *part = ELEMENT(all->parts, all->part_count, key->id);
        const double cpus =
            (double)sample->weight_ns / (double)(header->until_ns - header->from_ns);
        *function =
            (struct top_function){function->cpus + cpus, found.name, found.where,
                                  function->samples + 1, function->threads + (key->uses == 1)};
        *part = (struct top_part){of_thread, id, part->cpus + cpus};
    }
    return header->until_ns;
}

static uint64_t read_answer(struct top_functions *all, int file, uint32_t size)
{
    if (size > LARGEST_ANSWER)
        return 0;
    char *answer = new_array(size, 1);
    return pread(file, answer, size, 0) == (ssize_t)size ? top_functions_take(all, answer, size)
                                                         : 0;
}

/* Returns a descriptor or a negative errno, and keeps a connection that gives neither in time. */
static int await_answer(struct inquiry *inquiry, uint32_t milliseconds, uint32_t *size)
{
    const int file = observer_await_descriptor(inquiry->waiting, milliseconds, size);
    if (file != -ETIMEDOUT) {
        close(inquiry->waiting);
        inquiry->waiting = -1;
    }
    return file;
}

/* False if the process does not lead to an observer. */
static bool inquire(struct top_functions *all, struct inquiry *inquiry,
                    const struct top_process *shown, const char *directory, uint64_t interval_ns)
{
    const uint64_t now = clock_ns(CLOCK_REALTIME);
    struct observer_message question = {
        .type = FUNCTIONS_ARE_WANTED,
        .functions = {inquiry->from_ns, now + 2 * interval_ns + 5ULL * NS_PER_SECOND}};
    uint32_t size = 0;
    /* A late answer is about the past. */
    int file = inquiry->waiting < 0 ? -ENOENT : await_answer(inquiry, 0, &size);
    if (file >= 0)
        close(file);
    if (file != -ETIMEDOUT) {
        const int connection = connect_to_observer(shown, directory);
        if (connection == -ECONNREFUSED || connection == -EACCES)
            return false;
        inquiry->waiting = connection < 0 ? -1 : connection;
        if (connection >= 0)
            observer_send(connection, &question, NULL, 0, NULL, 0);
        file = connection < 0 ? connection : await_answer(inquiry, PATIENCE_MS, &size);
    }
    const uint64_t until_ns = file < 0 ? 0 : read_answer(all, file, size);
    if (file >= 0)
        close(file);
    if (!until_ns)
        all->problem = NO_ANSWER;
    /* The observer is a moment behind. If it is more, what it has yet to see is old. */
    inquiry->from_ns = until_ns + NS_PER_SECOND / 10 > now ? until_ns : now;
    return true;
}

void top_functions_read(struct top_reading *reading, uint64_t interval_ns)
{
    struct keyset asked = {0};
    for (const struct top_process *shown = reading->processes;
         shown < reading->processes + reading->count; shown++) {
        SCOPED_STRING directory = run_directory(shown->destination);
        struct key *attempts = keyset_add(&asked, 0, directory);
        if (attempts->value || attempts->uses > MOST_ATTEMPTS)
            continue;
        uint32_t run = 0;
        OWNED_BY(NULL) {
            run = keyset_add(&runs, 0, directory)->id;
            if (run == inquiry_count)
                *APPEND(inquiries, inquiry_count) = (struct inquiry){-1, clock_ns(CLOCK_REALTIME)};
        }
        attempts->value =
            inquire(&reading->functions, &inquiries[run], shown, directory, interval_ns);
    }
    for (uint32_t i = 0; i < asked.count; i++)
        if (!asked.keys[i]->value && !reading->functions.problem)
            reading->functions.problem = "the job has no observer that this user can reach";
}

char *top_functions_of_thread(const struct top_functions *all, int32_t task, int32_t tid,
                              uint32_t room)
{
    enum { MOST_NAMED = 3 };
    const struct key *thread =
        keyset_find(&all->threads, (uint64_t)(uint32_t)task << 32 | (uint32_t)tid, "");
    struct top_part heaviest[MOST_NAMED] = {{0}};
    double sum = 0;
    for (uint32_t i = 0; thread && i < all->part_count; i++) {
        struct top_part part = all->parts[i];
        if (part.thread != thread->id)
            continue;
        sum += part.cpus;
        for (size_t place = 0; place < MOST_NAMED; place++) {
            const struct top_part other = heaviest[place];
            if (part.cpus > other.cpus) {
                heaviest[place] = part;
                part = other;
            }
        }
    }
    char *text = NULL;
    size_t used = 0;
    for (size_t place = 0; place < MOST_NAMED && heaviest[place].cpus > sum / 10 * !!place;
         place++) {
        const char *name = all->items[heaviest[place].function].name;
        SCOPED_STRING item = new_string("%s %.0f%%", name, 100 * heaviest[place].cpus / sum);
        SCOPED_STRING shown = display_escaped(item, "");
        used += display_width(shown) + (text ? strlen(", ") : 0);
        if (used > room)
            return text ? text : new_string("%s", name);
        string_append(&text, ", ", "%s", item);
    }
    return text;
}
