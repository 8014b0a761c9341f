#include "tools/report/read/timeline_file.h"

#include <errno.h>
#include <string.h>

#include "tools/lib/memory.h"

static bool read_header(struct timeline_file *file, const struct process *process, const char *path,
                        struct problem *problem)
{
    const struct timeline_header *header = &file->header;
    if (fread(&file->header, sizeof *header, 1, file->stream) != 1 ||
        memcmp(header->magic, TIMELINE_MAGIC, sizeof header->magic) != 0)
        return problem_set(problem, "%s is truncated or damaged; copy it again", path);
    if (header->version != TIMELINE_VERSION)
        return problem_set(problem,
                           "%s has format version %u, and this perfrt reads version %d; use a "
                           "newer perfrt-report",
                           path, header->version, TIMELINE_VERSION);
    if (header->events != process->event_count + process->socket_event_count ||
        header->events > TIMELINE_MAX_EVENTS ||
        header->start_unix_ns != process->header.start_unix_ns)
        return problem_set(problem, "%s does not belong to the record beside it", path);
    return true;
}

static const char *why_absent(const struct process *process)
{
    if (process_is_short_commands(process))
        return "short commands are summed, and not sampled";
    return process->header.flags & RECORD_IS_OBSERVED
               ? "not sampled: the process ended before a sample was due, or no observer saw "
                 "it; `perfrt report --summary` names any trouble that the observer had"
               : "not sampled: no observer saw the process; start it with `perfrt run`, and heed "
                 "its warnings";
}

bool timeline_file_open(struct timeline_file *file, const struct process *process,
                        struct problem *problem)
{
    const char *record = process->path ? process->path : "", *suffix = strrchr(record, '.');
    const bool has_suffix =
        suffix && (!strcmp(suffix, RECORD_SUFFIX) || !strcmp(suffix, ACCOUNT_SUFFIX));
    const size_t stem = has_suffix ? (size_t)(suffix - record) : strlen(record);
    SCOPED_STRING path = new_string("%.*s" TIMELINE_SUFFIX, (int)stem, record);
    *file = (struct timeline_file){.stream = fopen(path, "re")};
    if (!file->stream && errno == ENOENT)
        return problem_set(problem, "%s", why_absent(process));
    if (!file->stream)
        return problem_set(problem, "cannot read %s: %s", path, strerror(errno));
    if (!read_header(file, process, path, problem)) {
        fclose(file->stream);
        *file = (struct timeline_file){0};
        return false;
    }
    file->row = scratch_array(process, TIMELINE_MAX_ROW + 1, 1);
    return true;
}

static size_t size_needed(const struct timeline_file *file, uint16_t type)
{
    if (type == TIMELINE_SAMPLE || type == TIMELINE_FINAL)
        return sizeof(struct timeline_sample) + file->header.events * sizeof(struct timeline_count);
    if (type == TIMELINE_RESOURCES)
        return sizeof(struct timeline_resources);
    if (type == TIMELINE_HOST)
        return sizeof(struct timeline_host);
    return type == TIMELINE_REGION ? sizeof(struct timeline_region) : sizeof(struct timeline_row);
}

const struct timeline_row *timeline_file_next(struct timeline_file *file)
{
    struct timeline_row *row = file->row;
    if (!file->stream || fread(row, sizeof *row, 1, file->stream) != 1)
        return NULL;
    if (row->size < size_needed(file, row->type) || row->size > TIMELINE_MAX_ROW) {
        file->damaged = true;
        return NULL;
    }
    const size_t rest = row->size - sizeof *row;
    ((char *)row)[row->size] = '\0';
    return fread(row + 1, 1, rest, file->stream) == rest ? row : NULL;
}
