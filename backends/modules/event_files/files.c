#include "backends/modules/event_files/files.h"

#include <dirent.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/log.h"

struct search {
    const char *cpu_id;
    file_visitor *visit;
    struct problem *problem;
};

static int is_json(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && span_is(span_of(strrchr(entry->d_name, '.')), ".json");
}

static bool visit_path(const struct search *search, const char *path, enum file_kind kind,
                       enum vendor_unit unit)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_json, alphasort);
    if (count < 0 && errno == ENOTDIR)
        return search->visit(path, kind, unit, search->problem);
    if (count < 0)
        return problem_set(search->problem, "PERFRT_EVENT_PATH: cannot read %s: %s", path,
                           error_text(errno));
    bool valid = true;
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX] = "";
        text_append(file, sizeof file, "%s/%s", path, entries[i]->d_name);
        valid = valid && search->visit(file, kind, unit, search->problem);
        free(entries[i]);
    }
    free(entries);
    return valid;
}

/* A MIDR matches whatever its variant and revision; an x86 pattern may leave out the stepping. */
static bool matches_cpu(struct span pattern, const char *cpu_id)
{
    uint64_t wanted, midr;
    if (spelling_number(span_of(cpu_id), &midr))
        return spelling_number(pattern, &wanted) && !((wanted ^ midr) & ~UINT64_C(0xf0000f));

    char expression[256] = "";
    regex_t compiled;
    if (!text_append(expression, sizeof expression, "^(%.*s)(-[0-9A-F]+)?$", SPAN_ARGS(pattern)) ||
        regcomp(&compiled, expression, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        return false;
    const bool matches = regexec(&compiled, cpu_id, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

/* UNIT_COUNT for what holds no events, such as metrics. */
static enum vendor_unit unit_of_row(struct span type, struct span role)
{
    if (span_is(type, "core"))
        return UNIT_CPU;
    if (span_is(type, "uncore"))
        return UNIT_SOCKET;
    if (!span_is(type, "hybridcore"))
        return UNIT_COUNT;
    if (span_is(role, "Core"))
        return UNIT_CPU_CORE;
    if (span_is(role, "Atom"))
        return UNIT_CPU_ATOM;
    return span_is(role, "LowPower_Atom") ? UNIT_CPU_LOWPOWER : UNIT_COUNT;
}

/* The first row of each unit counts: the kernel's map goes from the special to the general. */
static bool visit_map(const struct search *search, const char *directory, FILE *map)
{
    enum { PATTERN, VERSION, NAME, TYPE, CORE_TYPE, NATIVE_MODEL, ROLE, COLUMNS };
    bool valid = true, seen[UNIT_COUNT] = {false};
    char line[1024];
    while (valid && fgets(line, sizeof line, map)) {
        struct span rest = span_of(line), row[COLUMNS] = {0};
        for (uint32_t i = 0; i < COLUMNS; i++)
            span_next(&rest, ',', &row[i]);
        const enum vendor_unit unit = unit_of_row(row[TYPE], row[ROLE]);
        if (unit == UNIT_COUNT || seen[unit] || !matches_cpu(row[PATTERN], search->cpu_id))
            continue;
        seen[unit] = true;
        char path[PATH_MAX] = "";
        span_skip(&row[NAME], "/");
        text_append(path, sizeof path, "%s/%.*s", directory, SPAN_ARGS(row[NAME]));
        /* A copy may hold only some of the files that its map names. */
        if (unit == UNIT_CPU || access(path, F_OK) == 0)
            valid = visit_path(search, path, FILE_EVENTS, unit);
        if (valid && !strncmp(search->cpu_id, "0x", 2))
            valid = visit_path(search, directory, FILE_STANDARD, unit);
    }
    return valid;
}

static bool visit_entry(const struct search *search, struct span entry)
{
    const bool arm = !strncmp(search->cpu_id, "0x", 2);
    const char *const places[] = {"", arm ? "/arm64" : "/x86", arm ? "/arch/arm64" : "/arch/x86"};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, sizeof path, "%.*s%s/mapfile.csv", (int)entry.length, entry.at, places[i]);
        FILE *const map = fopen(path, "re");
        if (!map)
            continue;
        *strrchr(path, '/') = '\0';
        const bool valid = visit_map(search, path, map);
        fclose(map);
        return valid;
    }
    snprintf(path, sizeof path, "%.*s", (int)entry.length, entry.at);
    return visit_path(search, path, FILE_EVENTS, UNIT_CPU);
}

bool files_each(const char *event_path, const char *cpu_id, file_visitor *visit,
                struct problem *problem)
{
    const struct search search = {cpu_id, visit, problem};
    for (struct span rest = span_of(event_path), entry; span_next(&rest, ':', &entry);)
        if (entry.length && !visit_entry(&search, entry))
            return false;
    return true;
}
