#include "base/machine/memory_state.h"

#include <string.h>
#include <sys/param.h>

#include "base/system/memory.h"
#include "base/text/text.h"

enum { TEXT_SIZE = 16384, MOUNTS_SIZE = 4 << 20 };

struct cgroup_version {
    const char *file_system, *controller, *limit_file, *events_file;
    /* Lines of memory.stat. Its lists of anonymous pages hold those of tmpfs too. */
    const char *held[8];
};

/* Where both are mounted, the first has the memory controller if it names it. */
static const struct cgroup_version versions[] = {
    {"cgroup",
     "memory",
     "memory.limit_in_bytes",
     "memory.oom_control",
     {"total_inactive_anon ", "total_active_anon ", "total_unevictable "}},
    {"cgroup2",
     "",
     "memory.max",
     "memory.events",
     {"inactive_anon ", "active_anon ", "unevictable ", "kernel_stack ", "pagetables ",
      "slab_unreclaimable ", "sock "}},
};

static bool number_of_line(const char *text, const char *label, uint64_t *number)
{
    for (const char *line = text; (line = strstr(line, label)); line++)
        if (line == text || line[-1] == '\n')
            return text_number_after(line, label, number);
    return false;
}

static bool read_line(const char *directory, const char *file, const char *label, uint64_t *number)
{
    char text[TEXT_SIZE];
    return sysroot_read(text, sizeof text, "%s/%s", directory, file) &&
           number_of_line(text, label, number);
}

static bool lists(struct span list, const char *word)
{
    for (struct span item; span_next(&list, ',', &item);)
        if (span_is(item, word))
            return true;
    return false;
}

/* A line of /proc/PID/cgroup is "NUMBER:CONTROLLERS:PATH". */
static bool find_path(const char *text, const struct cgroup_version *version, struct span *path)
{
    struct span number, controllers;
    for (struct span rest = span_of(text); span_next(&rest, '\n', path);)
        if (span_next(path, ':', &number) && span_next(path, ':', &controllers) && path->length &&
            lists(controllers, version->controller))
            return true;
    return false;
}

/* The table of mounts writes a blank as \040. A path loses its last slash, so "/" becomes empty. */
static bool copy_mount_path(struct span from, char to[SYSROOT_PATH_SIZE])
{
    size_t used = 0;
    for (const char *at = from.at, *end = at + from.length; at < end; at++) {
        if (used + 1 == SYSROOT_PATH_SIZE)
            return false;
        const bool is_escape = *at == '\\' && end - at > 3;
        to[used++] = (char)(is_escape ? (at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
        at += is_escape ? 3 : 0;
    }
    to[used - (used && to[used - 1] == '/')] = '\0';
    return true;
}

/* A line is "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS". A container's mount may
 * have a cgroup for its root. */
static bool read_mount(struct span line, const struct cgroup_version *version,
                       char root[SYSROOT_PATH_SIZE], char point[SYSROOT_PATH_SIZE])
{
    struct span words[5] = {0}, word, type;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        span_next(&line, ' ', &words[i]);
    while (span_next(&line, ' ', &word) && !span_is(word, "-")) {
    }
    return span_next(&line, ' ', &type) && span_is(type, version->file_system) &&
           span_next(&line, ' ', &word) &&
           (!version->controller[0] || lists(line, version->controller)) &&
           copy_mount_path(words[3], root) && copy_mount_path(words[4], point);
}

/* Sets `own` through the mount that shows most of the cgroup's ancestors. Returns the length of its
 * mount point, or 0. */
static size_t find_directory(struct span path, struct memory_limit *limit)
{
    char *const mounts = memory_take(MOUNTS_SIZE);
    if (!mounts)
        return 0;
    sysroot_read(mounts, MOUNTS_SIZE, "/proc/self/mountinfo");
    path.length -= path.at[path.length - 1] == '/';
    size_t top = 0, shortest = SIZE_MAX;
    for (struct span rest = span_of(mounts), line; span_next(&rest, '\n', &line);) {
        char root[SYSROOT_PATH_SIZE], point[SYSROOT_PATH_SIZE], probe[1];
        if (!read_mount(line, limit->version, root, point))
            continue;
        const size_t skipped = strlen(root), length = strlen(point);
        if (skipped >= shortest || skipped > path.length || memcmp(path.at, root, skipped) != 0 ||
            (skipped < path.length && path.at[skipped] != '/') ||
            !text_append(point, sizeof point, "%.*s", (int)(path.length - skipped),
                         path.at + skipped) ||
            strstr(point, "/..") || !sysroot_read(probe, sizeof probe, "%s/cgroup.procs", point))
            continue;
        memcpy(limit->own, point, sizeof point);
        top = length, shortest = skipped;
    }
    memory_give(mounts, MOUNTS_SIZE);
    return top;
}

static void limit_to(struct memory_limit *limit, uint64_t bytes, const char *directory)
{
    limit->bytes = bytes;
    limit->is_cgroup = true;
    memcpy(limit->limited, directory, sizeof limit->limited);
}

/* A batch system sets its limit on an ancestor. Of equal limits the outer one is reached first. */
static void climb(struct memory_limit *limit, size_t top)
{
    char directory[SYSROOT_PATH_SIZE];
    memcpy(directory, limit->own, sizeof directory);
    limit->own[0] = '\0';
    /* Only version 1 tells which limit is in force, and so of those that a container hides. */
    uint64_t in_force = 0;
    read_line(directory, "memory.stat", "hierarchical_memory_limit ", &in_force);
    for (;; *strrchr(directory, '/') = '\0') {
        char text[32];
        uint64_t bytes;
        const bool is_controlled =
            sysroot_read(text, sizeof text, "%s/%s", directory, limit->version->limit_file);
        if (is_controlled && !limit->own[0])
            memcpy(limit->own, directory, sizeof directory);
        if (is_controlled && text[0] && span_to_number(span_of(text), 10, &bytes) &&
            bytes >= in_force && bytes < limit->bytes + limit->is_cgroup)
            limit_to(limit, bytes, directory);
        if (!strchr(directory + top, '/'))
            break;
    }
    if (in_force && in_force < limit->bytes) {
        limit_to(limit, in_force, directory);
        limit->use_is_partial = true;
    }
}

bool memory_limit_find(int32_t pid, struct memory_limit *limit)
{
    *limit = (struct memory_limit){0};
    uint64_t kib;
    if (!read_line("/proc", "meminfo", "MemTotal:", &kib))
        return false;
    limit->bytes = kib << 10;
    char text[TEXT_SIZE];
    sysroot_read(text, sizeof text, "/proc/%d/cgroup", pid);
    for (size_t i = 0; i < COUNT_OF(versions) && !limit->version; i++) {
        struct span path;
        if (!find_path(text, &versions[i], &path))
            continue;
        limit->version = &versions[i];
        const size_t top = find_directory(path, limit);
        if (top)
            climb(limit, top);
        else
            limit->own[0] = '\0';
    }
    return true;
}

static bool read_use(const struct memory_limit *limit, uint64_t *bytes)
{
    char text[TEXT_SIZE];
    uint64_t total, part;
    if (!limit->is_cgroup) {
        if (!sysroot_read(text, sizeof text, "/proc/meminfo") ||
            !number_of_line(text, "MemTotal:", &total) ||
            !number_of_line(text, "MemAvailable:", &part))
            return false;
        *bytes = (total - MIN(total, part)) << 10;
        return true;
    }
    const char *const *label = limit->version->held;
    if (!sysroot_read(text, sizeof text, "%s/memory.stat", limit->limited) ||
        !number_of_line(text, *label, bytes))
        return false;
    while (*++label)
        if (number_of_line(text, *label, &part))
            *bytes += part;
    return true;
}

/* A kill counts in its victim's cgroup, and in version 2 mostly in the ancestors too. */
static bool read_kills(const struct memory_limit *limit, uint64_t *kills)
{
    static const char label[] = "oom_kill ";
    if (!limit->own[0])
        return read_line("/proc", "vmstat", label, kills);
    uint64_t outer = 0;
    bool found = read_line(limit->own, limit->version->events_file, label, kills);
    if (limit->is_cgroup && strcmp(limit->own, limit->limited) != 0)
        found |= read_line(limit->limited, limit->version->events_file, label, &outer);
    *kills = MAX(*kills, outer);
    return found;
}

bool memory_state_read(const struct memory_limit *limit, struct memory_state *state)
{
    *state = (struct memory_state){0};
    state->has_oom_kills = read_kills(limit, &state->oom_kills);
    return read_use(limit, &state->used_bytes);
}
