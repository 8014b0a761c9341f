/* The reader: for each event and socket, the first way that works, as a weighted sum of counters.
 * Events share a counter that they both need, since the hardware has few. */
#include "backends/sockets/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "backends/sockets/source.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/system/private_table.h"

enum { MAX_COUNTERS = 4096, MAX_TERMS = 8192, MOST_POLLED_VALUES = 256, PATHS_SIZE = 1 << 17 };

/* A poller reads more often than this, so after a shorter time it has no wrap to tell of. */
enum { FOLLOW_AFTER_NS = 200000000 };

struct sum {
    uint32_t first_term, term_count;
    double scale;
    const struct socket_trouble *trouble;
};

/* One mapping, of which only the pages in use take memory. */
struct socket_reader {
    enum socket_reader_home owner;
    uint64_t read_ns;
    const char *poller_path;
    struct socket_list sockets;
    uint32_t counter_count, term_count, paths_used;
    struct sum sums[EVENTS_MAX][MOST_SOCKETS];
    uint8_t cpu_sockets[SOCKET_MOST_CPUS];
    struct {
        uint32_t counter, weight;
    } terms[MAX_TERMS];
    struct socket_counter counters[MAX_COUNTERS];
    struct polled_value polled_values[MOST_POLLED_VALUES];
    char paths[PATHS_SIZE];
    char scratch[SOCKET_SCRATCH_SIZE];
};

static const struct socket_trouble not_opened = {
    "it is not measured on this socket", "choose a socket-wide event and an existing socket"};
static const struct socket_trouble too_many = {"too many socket-wide counters are needed",
                                               "count fewer socket-wide events"};
static const struct socket_trouble no_pmu_here = {
    "the event's PMU has no counter on this socket",
    "`perfrt events` lists the PMUs; each one's cpumask in sysfs names its sockets"};

int read_number_file(const char *path, uint64_t *number)
{
    char text[32];
    const long length = file_read_text(path, text, sizeof text);
    if (length < 0)
        return (int)length;
    return span_to_number(span_trim(span_of(text)), 10, number) ? 0 : -EINVAL;
}

const struct socket_trouble *socket_trouble_of(int error)
{
    static const struct socket_trouble no_descriptor = {"there was no free file descriptor",
                                                        "raise the limit with ulimit -n"};
    static const struct socket_trouble unreadable = {"the kernel gave no value for it",
                                                     "look for its driver's messages in dmesg"};
    return error == -EMFILE || error == -ENFILE ? &no_descriptor : &unreadable;
}

static int open_spares(void *unused)
{
    (void)unused;
    int spares[2], error = 0;
    size_t count = 0;
    while (count < COUNT_OF(spares) && (error = spares[count] = file_open("/", O_PATH)) >= 0)
        count++;
    while (count)
        file_close(spares[--count]);
    return error;
}

/* A source that could not open a file would take a channel or a zone for absent, and give too low
 * a sum. So no search goes on unless files can be opened. */
static const struct socket_trouble *check_spare_descriptors(void)
{
    const int error = with_private_table(open_spares, NULL);
    return error < 0 ? socket_trouble_of(error) : NULL;
}

static bool is_same_probe(const struct socket_probe *a, const struct socket_probe *b)
{
    return a->read == b->read && a->address == b->address && a->cpu == b->cpu &&
           !memcmp(&a->code, &b->code, sizeof a->code) && (!a->path || !strcmp(a->path, b->path));
}

static const struct socket_trouble *add_counter(struct socket_reader *reader,
                                                const struct socket_probe *probe)
{
    const size_t path_size = probe->path ? strlen(probe->path) + 1 : 0;
    if (reader->counter_count == MAX_COUNTERS || path_size > PATHS_SIZE - reader->paths_used)
        return &too_many;
    struct socket_counter *counter = &reader->counters[reader->counter_count];
    *counter = (struct socket_counter){.probe = *probe};
    counter->probe.owner = reader->owner;
    if (probe->path)
        counter->probe.path = memcpy(reader->paths + reader->paths_used, probe->path, path_size);
    reader->paths_used += (uint32_t)path_size;

    /* A way that cannot be read must yield to the next. */
    const struct socket_trouble *trouble =
        probe->open ? probe->open(&counter->probe) : probe->read(probe, &(struct socket_sample){0});
    reader->counter_count += !trouble;
    return trouble || !probe->open ? trouble : check_spare_descriptors();
}

void socket_add_probe(struct socket_search *search, const struct socket_probe *probe,
                      uint32_t weight)
{
    struct socket_reader *reader = search->reader;
    if (!search->trouble && reader->term_count == MAX_TERMS)
        search->trouble = &too_many;
    uint32_t at = 0;
    while (at < reader->counter_count && !is_same_probe(&reader->counters[at].probe, probe))
        at++;
    if (!search->trouble && at == reader->counter_count)
        search->trouble = add_counter(reader, probe);
    if (search->trouble)
        return;
    reader->terms[reader->term_count].counter = at;
    reader->terms[reader->term_count++].weight = weight;
}

static void close_counters_from(struct socket_reader *reader, uint32_t first)
{
    while (reader->counter_count > first) {
        struct socket_probe *probe = &reader->counters[--reader->counter_count].probe;
        if (probe->close)
            probe->close(probe);
    }
}

bool cpu_model_is_among(const char *models)
{
    char id[CPU_ID_SIZE];
    if (!cpu_id_read(id))
        return false;
    for (struct span rest = span_of(models), prefix; span_next(&rest, ' ', &prefix);)
        if (!strncmp(id, prefix.at, prefix.length))
            return true;
    return false;
}

/* If all ways fail, the best one that exists says why. */
static struct sum find_sum(struct socket_reader *reader, const struct socket_event *event,
                           uint32_t socket)
{
    const struct socket_trouble *trouble = check_spare_descriptors();
    if (trouble)
        return (struct sum){.trouble = trouble};
    const uint32_t terms = reader->term_count, counters = reader->counter_count;
    for (const struct socket_way *way = event->ways; way->find; way++) {
        struct socket_search search = {.reader = reader,
                                       .sockets = &reader->sockets,
                                       .socket = socket,
                                       .cpu_sockets = reader->cpu_sockets,
                                       .scratch = reader->scratch,
                                       .scale = way->scale};
        if (!way->models || cpu_model_is_among(way->models))
            way->find(&search, way);
        if (!search.trouble && reader->term_count > terms)
            return (struct sum){terms, reader->term_count - terms, search.scale, NULL};
        trouble = trouble ? trouble : search.trouble;
        reader->term_count = terms;
        close_counters_from(reader, counters);
    }
    return (struct sum){.trouble = trouble ? trouble : event->absent};
}

static struct sum find_spelling(struct socket_reader *reader, const char *spelling, uint32_t socket)
{
    const struct socket_event *named = socket_event_named(span_of(spelling));
    if (named)
        return find_sum(reader, named, socket);

    char text[SOCKET_SPELLING_SIZE] = "";
    text_append(text, sizeof text, "%s", spelling);
    char *const slash = strchr(text, '/');
    if (!slash)
        return (struct sum){.trouble = &not_opened};
    text[strlen(text) - 1] = '\0';
    *slash = '\0';
    const struct socket_way ways[2] = {{socket_find_perf, text, .parts = {{slash + 1, 1}}}};
    return find_sum(reader, &(struct socket_event){.ways = ways, .absent = &no_pmu_here}, socket);
}

static void place_cpu(const char *name, void *context)
{
    struct socket_reader *reader = context;
    uint64_t cpu;
    if (name_is_numbered(name, "cpu", &cpu) && cpu < SOCKET_MOST_CPUS)
        reader->cpu_sockets[cpu] =
            (uint8_t)(socket_list_find_cpu(&reader->sockets, (uint32_t)cpu) + 1);
}

bool sockets_are_wanted(const struct event_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i].source == SOURCE_SOCKET)
            return true;
    return false;
}

struct socket_reader *socket_reader_open(const struct event_list *list, uint32_t sockets,
                                         enum socket_reader_home owner)
{
    struct socket_reader *reader = sys_address(
        sys(mmap, 0, sizeof *reader, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!reader)
        return NULL;
    if (owner == READER_IN_APPLICATION)
        sys(madvise, reader, sizeof *reader, MADV_DONTFORK);
    reader->owner = owner;
    socket_list_read(&reader->sockets);
    sysroot_each(CPU_DIRECTORY, place_cpu, reader);

    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t socket = 0; socket < reader->sockets.count; socket++)
            if (list->events[i].source == SOURCE_SOCKET && sockets >> socket & 1)
                reader->sums[i][socket] =
                    find_spelling(reader, list->events[i].socket_spelling, socket);

    socket_reader_read(reader);
    /* Without a first sample, a count would start late. */
    for (uint32_t i = 0; i < reader->counter_count; i++)
        reader->counters[i].lost = reader->counters[i].trouble && !reader->counters[i].probe.level;
    return reader;
}

bool socket_reader_needs_polling(const struct socket_reader *reader)
{
    for (uint32_t i = 0; i < reader->counter_count; i++)
        if (reader->counters[i].probe.modulus)
            return true;
    return false;
}

void socket_reader_publish(const struct socket_reader *reader, const char *path)
{
    struct polled_value polled_values[MOST_POLLED_VALUES];
    size_t count = 0;
    for (uint32_t i = 0; i < reader->counter_count && count < MOST_POLLED_VALUES; i++)
        if (reader->counters[i].probe.modulus && !reader->counters[i].lost)
            polled_values[count++] = socket_counter_polled_value(&reader->counters[i]);
    const int fd = count ? file_open(path, O_WRONLY | O_CREAT | O_NOFOLLOW) : -1;
    if (fd < 0)
        return;
    file_write_at(fd, polled_values, count * sizeof *polled_values, 0);
    file_close(fd);
}

static void catch_up(struct socket_reader *reader, bool first)
{
    const long size = file_read_text(reader->poller_path, (char *)reader->polled_values,
                                     sizeof reader->polled_values);
    for (long b = 0; b < size / (long)sizeof *reader->polled_values; b++)
        for (uint32_t i = 0; i < reader->counter_count; i++)
            socket_counter_catch_up(&reader->counters[i], &reader->polled_values[b], first);
    if (first && size <= 0)
        reader->poller_path = NULL;
}

void socket_reader_follow(struct socket_reader *reader, const char *path)
{
    reader->poller_path = path;
    catch_up(reader, true);
}

void socket_reader_read(struct socket_reader *reader)
{
    if (reader->poller_path && clock_ns(CLOCK_MONOTONIC) - reader->read_ns > FOLLOW_AFTER_NS)
        catch_up(reader, false);
    const uint64_t start = clock_ns(CLOCK_MONOTONIC);
    for (uint32_t i = 0; i < reader->counter_count; i++)
        socket_counter_read(&reader->counters[i], start);
    reader->read_ns = start + (clock_ns(CLOCK_MONOTONIC) - start) / 2;
}

uint64_t socket_reader_read_ns(const struct socket_reader *reader)
{
    return reader->read_ns;
}

struct socket_reading socket_reading(const struct socket_reader *reader, uint32_t event,
                                     uint32_t socket)
{
    const struct sum sum =
        event < EVENTS_MAX && socket < MOST_SOCKETS ? reader->sums[event][socket] : (struct sum){0};
    const struct socket_trouble *trouble =
        sum.trouble || sum.term_count ? sum.trouble : &not_opened;
    struct socket_reading value = {.scale = sum.scale};
    for (uint32_t i = sum.first_term; i < sum.first_term + sum.term_count; i++) {
        const struct socket_counter *counter = &reader->counters[reader->terms[i].counter];
        value.count += counter->total * reader->terms[i].weight;
        value.level = counter->probe.level;
        value.gaps += counter->gaps;
        value.enabled_ns += counter->enabled_ns;
        value.running_ns += counter->running_ns;
        trouble = trouble ? trouble : counter->trouble;
    }
    value.reason = trouble ? trouble->reason : NULL;
    value.remedy = trouble ? trouble->remedy : NULL;
    return value;
}

void socket_reader_close(struct socket_reader *reader)
{
    if (!reader)
        return;
    close_counters_from(reader, 0);
    sys(munmap, reader, sizeof *reader);
}
