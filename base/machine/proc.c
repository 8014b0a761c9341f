#include "base/machine/proc.h"

#include <stdio.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/text.h"

long proc_read(int32_t pid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return file_read_text(path, text, size);
}

bool proc_parse_stat(const char *text, struct process_stat *stat)
{
    *stat = (struct process_stat){0};
    const char *const name = strchr(text, '('), *const name_end = strrchr(text, ')');
    if (!name || !name_end || !name_end[1])
        return false;
    text_append(stat->name, sizeof stat->name, "%.*s", (int)(name_end - name - 1), name + 1);
    stat->state = name_end[2];
    struct span rest = span_of(name_end + 2), word;
    for (uint32_t field = STAT_STATE; field < STAT_FIELDS && span_next(&rest, ' ', &word); field++)
        span_to_number(word, 10, &stat->fields[field]);
    return true;
}

static int read_stat(int32_t pid, const char *file, struct process_stat *stat)
{
    char text[768];
    const long length = proc_read(pid, file, text, sizeof text);
    const bool is_parsed = proc_parse_stat(text, stat);
    return length < 0 ? (int)length : is_parsed ? 0 : -ESRCH;
}

int proc_read_stat(int32_t pid, struct process_stat *stat)
{
    return read_stat(pid, "stat", stat);
}

int proc_read_thread_stat(int32_t pid, int32_t tid, struct process_stat *stat)
{
    char file[32];
    snprintf(file, sizeof file, "task/%d/stat", tid);
    return read_stat(pid, file, stat);
}
