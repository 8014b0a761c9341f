#include "tools/observer/modules/stacks/perf_map.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text/text.h"
#include "tools/observer/modules/stacks/common.h"

#define PYTHON_PREFIX "py::"

enum {
    MOST_LINES = 1 << 17,
    MOST_BYTES = 1 << 26,
    MOST_UNSORTED = 128,
    MOST_ANCESTORS = 4,
    LONGEST_LINE = 16384,
    LONGEST_NAME = 1024,
    TAIL_SIZE = 64,
};

struct line {
    uint64_t start;
    uint32_t size, name_offset; /* which also orders the lines */
    uint32_t name;              /* its position in `names` plus 1, once it was asked for */
    uint64_t after_ns, by_ns;   /* when it was written */
};

/* Tokens lie above all addresses. The first stands for code whose name cannot be told; the others
 * add a generation and a line's `name`. */
static const uint64_t NAMELESS = 1ULL << 62;
enum { GENERATION_SHIFT = 32 };

struct perf_map {
    const struct process *process;
    int fd;
    uint64_t updated_ns, position;
    uint64_t rewritten_ns; /* lines that held until then may be gone */
    uint64_t tail_hash; /* of the bytes before `position`; it changes if the file is written anew */
    bool is_pythons, is_full;
    uint32_t sorted, largest;
    LIST_OF(struct line) lines;
    LIST_OF(char *) names;

    /* A forked Python goes on in the trampolines of its parent, and does not name them again. */
    uint32_t generation;
    struct perf_map *inherited;
    struct process parent;
};

static struct perf_map *open_generation(const struct process *process, uint32_t generation)
{
    struct perf_map *map = malloc(sizeof *map);
    if (!map)
        return NULL;
    *map = (struct perf_map){.process = process, .fd = -1, .generation = generation};
    if (generation == MOST_ANCESTORS || !process_open(&map->parent, process->parent, 0))
        return map;
    if (process->stack_address && map->parent.stack_address == process->stack_address)
        map->inherited = open_generation(&map->parent, generation + 1);
    if (!map->inherited)
        process_close(&map->parent);
    return map;
}

struct perf_map *perf_map_open(const struct process *process)
{
    return open_generation(process, 0);
}

void perf_map_close(struct perf_map *map)
{
    if (map->inherited) {
        perf_map_close(map->inherited);
        process_close(&map->parent);
    }
    if (map->fd >= 0)
        close(map->fd);
    for (uint32_t i = 0; i < map->names.count; i++)
        free(map->names.items[i]);
    free(map->names.items);
    free(map->lines.items);
    free(map);
}

static bool take_number(struct span *rest, uint64_t *number)
{
    *rest = span_trim(*rest);
    span_skip(rest, "0x");
    return span_next_number(rest, ' ', 16, number);
}

static void add_line(struct perf_map *map, struct span text, uint64_t offset)
{
    struct span rest = text;
    uint64_t start, size;
    if (!take_number(&rest, &start) || !take_number(&rest, &size) || !rest.length || !size ||
        size > UINT32_MAX || start + size < start)
        return;
    const struct line line = {.start = start,
                              .size = (uint32_t)size,
                              .name_offset = (uint32_t)(offset + (rest.at - text.at))};
    map->is_full = !LIST_ADD(&map->lines, MOST_LINES, line);
    map->largest = MAX(map->largest, line.size);
    map->is_pythons |= span_skip(&rest, PYTHON_PREFIX);
}

static void read_lines(struct perf_map *map)
{
    char text[LONGEST_LINE];
    for (ssize_t size;
         !map->is_full && (size = pread(map->fd, text, sizeof text, map->position)) > 0;) {
        const char *at = text;
        for (const char *end; !map->is_full && (end = memchr(at, '\n', text + size - at));
             at = end + 1)
            add_line(map, (struct span){at, end - at}, map->position + (at - text));
        if (at == text && size < LONGEST_LINE)
            return; /* the line is still being written */
        if (at == text) {
            add_line(map, (struct span){text, size}, map->position);
            at += size;
        }
        map->position += at - text;
        map->is_full |= map->position > MOST_BYTES;
    }
}

static uint64_t hash_tail(const struct perf_map *map)
{
    char tail[TAIL_SIZE];
    const size_t wanted = MIN(map->position, sizeof tail);
    const ssize_t size = pread(map->fd, tail, wanted, map->position - wanted);
    return span_hash((struct span){tail, MAX(size, 0)});
}

static int by_start(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return ORDER(a->start, b->start);
}

static void start_over(struct perf_map *map)
{
    if (map->lines.count)
        map->rewritten_ns = UINT64_MAX; /* until date_lines() */
    map->position = map->lines.count = map->sorted = map->largest = 0;
    map->is_full = false;
}

static bool open_file(struct perf_map *map, struct stat *status)
{
    if (map->fd >= 0 && fstat(map->fd, status) == 0 && status->st_nlink)
        return true;
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)map->process->own_pid);
    const int fd = process_open_path(map->process, path, status);
    if (fd < 0 || status->st_uid != map->process->user) {
        if (fd >= 0)
            close(fd);
        return map->fd >= 0 && fstat(map->fd, status) == 0;
    }
    if (map->fd >= 0)
        close(map->fd);
    map->fd = fd;
    start_over(map);
    return true;
}

/* Lines have no time of their own: they came after the last look, and by the file's last change. */
static void date_lines(struct perf_map *map, uint32_t first, uint64_t after_ns)
{
    struct stat status;
    uint64_t by_ns = ns_now(CLOCK_REALTIME);
    if (fstat(map->fd, &status) == 0 && ns_of(status.st_mtim) + FILE_TIME_LAG_NS > after_ns)
        by_ns = MIN(by_ns, ns_of(status.st_mtim) + FILE_TIME_LAG_NS);
    for (uint32_t i = first; i < map->lines.count; i++) {
        map->lines.items[i].after_ns = after_ns;
        map->lines.items[i].by_ns = by_ns;
    }
    map->rewritten_ns = MIN(map->rewritten_ns, by_ns);
}

void perf_map_update(struct perf_map *map, uint64_t since_ns)
{
    struct stat status;
    if (map->updated_ns > since_ns)
        return;
    /* Later lines of an ancestor are none of its child's. */
    if (map->inherited && !map->updated_ns)
        perf_map_update(map->inherited, since_ns);
    const uint64_t last_ns = map->updated_ns;
    map->updated_ns = ns_now(CLOCK_REALTIME);
    if (!open_file(map, &status))
        return;
    if (map->position && hash_tail(map) != map->tail_hash)
        start_over(map);
    /* What an earlier process with this id has left is skipped: Python appends to it. */
    if (!map->position && ns_of(status.st_mtim) + FILE_TIME_LAG_NS < map->process->started_ns)
        map->position = status.st_size;
    else if (map->position && map->position == (uint64_t)status.st_size)
        return;
    const uint32_t known = map->lines.count;
    read_lines(map);
    date_lines(map, known, last_ns);
    map->tail_hash = hash_tail(map);
    if (map->lines.count - map->sorted > MOST_UNSORTED) {
        LIST_SORT(&map->lines, by_start);
        map->sorted = map->lines.count;
    }
}

static const char *name_of(struct perf_map *map, struct line *line)
{
    if (line->name)
        return map->names.items[line->name - 1];
    char text[LONGEST_NAME + 1];
    const ssize_t size = pread(map->fd, text, LONGEST_NAME, line->name_offset);
    if (size <= 0 || hash_tail(map) != map->tail_hash)
        return NULL;
    text[size] = 0;
    const struct span trimmed = span_trim((struct span){text, strcspn(text, "\r\n")});
    char *name = trimmed.length ? strndup(trimmed.at, trimmed.length) : NULL;
    if (name && LIST_ADD(&map->names, MOST_LINES, name)) {
        line->name = map->names.count;
        return name;
    }
    free(name);
    return NULL;
}

/* The next line that covers the address, or null. `position` starts as the number of lines. */
static struct line *next_covering(struct perf_map *map, uint64_t address, uint32_t *position)
{
    while (*position) {
        if (*position == map->sorted)
            *position = COUNT_UP_TO(map->lines.items, map->sorted, address);
        if (!*position)
            break;
        struct line *line = &map->lines.items[--*position];
        if (address - line->start < line->size)
            return line;
        if (*position < map->sorted && address - line->start >= map->largest)
            break;
    }
    return NULL;
}

struct generated_code perf_map_find(struct perf_map *map, uint64_t address, uint64_t at_ns)
{
    const struct generated_code nameless = {.token = NAMELESS}, unannounced = {.token = address};
    /* A line that was not read, or is gone, might overrule any other. */
    if (map->is_full || (at_ns && at_ns < map->rewritten_ns))
        return nameless;
    struct line *found = NULL, *line;
    for (uint32_t i = map->lines.count; (line = next_covering(map, address, &i));)
        if (line->by_ns <= at_ns && (!found || line->name_offset > found->name_offset))
            found = line;
    /* Later lines may have been there by then too, so they must agree. */
    const uint32_t sure_offset = found ? found->name_offset : 0;
    for (uint32_t i = map->lines.count; (line = next_covering(map, address, &i));) {
        if (line->name_offset <= sure_offset || (at_ns && line->after_ns >= at_ns))
            continue;
        found = found ? found : line;
        const char *name = name_of(map, found), *other = name_of(map, line);
        if (!name || !other || strcmp(name, other) != 0)
            return nameless;
    }
    if (found) {
        const char *name = name_of(map, found);
        return (struct generated_code){{found->start, found->start + found->size, name},
                                       NAMELESS | (uint64_t)map->generation << GENERATION_SHIFT |
                                           found->name};
    }
    const struct generated_code inherited =
        map->inherited ? perf_map_find(map->inherited, address, 0) : nameless;
    return is_python_trampoline(inherited.function) ? inherited : unannounced;
}

struct code_function perf_map_function(struct perf_map *map, uint64_t token)
{
    if (token < NAMELESS)
        token = perf_map_find(map, token, 0).token;
    while (map && map->generation != (token - NAMELESS) >> GENERATION_SHIFT)
        map = map->inherited;
    const uint32_t position = (uint32_t)token - 1;
    if (!map || position >= map->names.count)
        return (struct code_function){0};
    return (struct code_function){token, token + 1, map->names.items[position]};
}

bool perf_map_is_pythons(const struct perf_map *map)
{
    return map->is_pythons;
}

bool is_python_trampoline(struct code_function function)
{
    return function.name && strncmp(function.name, PYTHON_PREFIX, strlen(PYTHON_PREFIX)) == 0;
}
