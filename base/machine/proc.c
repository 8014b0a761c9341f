#include "base/machine/proc.h"

#include <stdio.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/ascii.h"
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
    /* A timeline comes here for each thread each millisecond. A negative number stays 0. */
    const char *at = name_end + 1;
    for (uint32_t field = STAT_STATE; field < STAT_FIELDS && *at == ' '; field++) {
        for (at++; ascii_is_digit(*at); at++)
            stat->fields[field] = 10 * stat->fields[field] + (uint64_t)(*at - '0');
        while (*at && *at != ' ')
            at++;
    }
    return true;
}

int proc_read_stat(int32_t pid, struct process_stat *stat)
{
    char text[768];
    const long length = proc_read(pid, "stat", text, sizeof text);
    const bool is_parsed = proc_parse_stat(text, stat);
    return length < 0 ? (int)length : is_parsed ? 0 : -ESRCH;
}
