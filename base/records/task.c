#include "base/records/live.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/machine/proc.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { PROC_FILE_SIZE = 16384 };

enum task_file { SCHEDULE, STATUS, STAT, BYTES, MEMORY };

/* The kernel writes each of these anew for a read from its start, and gives it in one piece. */
static bool read_file(struct task_files *files, enum task_file which, char text[PROC_FILE_SIZE])
{
    static const char *const names[COUNT_OF(files->kept)] = {[SCHEDULE] = "schedstat",
                                                             [STATUS] = "status",
                                                             [STAT] = "stat",
                                                             [BYTES] = "io",
                                                             [MEMORY] = "statm"};
    int fd = files->kept[which];
    if (!fd) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", files->process, files->thread,
                 names[which]);
        if ((fd = file_open(path, O_RDONLY)) < 0)
            return false;
    }
    const long length = sys(pread64, fd, text, PROC_FILE_SIZE - 1, 0);
    files->kept[which] = fd < files->keep_below ? fd : 0;
    if (!files->kept[which])
        file_close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

void task_files_close(struct task_files *files)
{
    for (size_t i = 0; i < COUNT_OF(files->kept); i++)
        if (files->kept[i])
            file_close(files->kept[i]);
    *files = (struct task_files){0};
}

static double number_of(struct span text)
{
    uint64_t number = 0;
    return span_to_number(text, 10, &number) ? (double)number : NAN;
}

/* Counts from 0; empty past the last. */
static struct span word_of(const char *line, uint32_t position)
{
    struct span word = {0};
    for (struct span rest = span_of(line); span_next(&rest, ' ', &word);)
        if (word.length && position-- == 0)
            return word;
    return (struct span){"", 0};
}

/* The last number on the line of /proc/PID/status that starts with `label`. */
static double status_value(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    struct span rest = span_of(found ? found + strlen(label) : NULL), line = {0}, last = {0};
    span_next(&rest, '\n', &line);
    for (struct span item; span_next(&line, '\t', &item);)
        last = item;
    return number_of(last);
}

static bool calls_itself(int32_t process, int32_t thread, int32_t id)
{
    char status[PROC_FILE_SIZE];
    if (!read_file(&(struct task_files){.process = process, .thread = thread}, STATUS, status))
        return false;
    const double innermost = status_value(status, "\nNSpid:"); /* since Linux 4.1 */
    return isnan(innermost) ? thread == id : innermost == id;
}

/* A record's name has a random part, so only its writer maps a file of that name. */
static bool maps_record(int32_t process, const char *name)
{
    char path[32], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/maps", process);
    FILE *maps = fopen(path, "re");
    bool found = false;
    for (size_t size = 0; maps && !found && getline(&line, &size, maps) > 0;)
        found = strstr(line, name);
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

/* A line is "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF". Stacked file systems give
 * another device here than to stat(), so the process's own id confirms the match. */
static int32_t lock_holder(int fd, int32_t pid)
{
    struct stat status = {0};
    char inode[32], *line = NULL;
    sys(fstat, fd, &status);
    snprintf(inode, sizeof inode, ":%llu ", (unsigned long long)status.st_ino);
    FILE *locks = fopen("/proc/locks", "re");
    int32_t found = 0;
    for (size_t size = 0; locks && !found && getline(&line, &size, locks) > 0;) {
        const double holder = number_of(word_of(line, 4));
        if (strstr(line, inode) && strstr(line, "WRITE") && holder > 0 &&
            calls_itself((int32_t)holder, (int32_t)holder, pid))
            found = (int32_t)holder;
    }
    free(line);
    if (locks)
        fclose(locks);
    return found;
}

int32_t task_find_process(const struct live_record *record, int32_t pid)
{
    /* Reading /proc/locks holds up everyone who takes a lock, so it comes second. */
    return maps_record(pid, path_file_name(record->path)) ? pid : lock_holder(record->fd, pid);
}

struct thread_search {
    int32_t process, tid, found;
};

static void try_thread(const char *name, void *context)
{
    struct thread_search *search = context;
    const double thread = number_of(span_of(name));
    if (!search->found && thread > 0 && calls_itself(search->process, (int32_t)thread, search->tid))
        search->found = (int32_t)thread;
}

int32_t task_find_thread(int32_t process, int32_t tid, int32_t guess)
{
    if (calls_itself(process, guess, tid))
        return guess;
    struct thread_search search = {process, tid, 0};
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    directory_each(path, try_thread, &search);
    return search.found;
}

bool task_read_schedule(struct task_files *files, struct task_reading *reading)
{
    char text[PROC_FILE_SIZE];
    const bool is_read = read_file(files, SCHEDULE, text);
    struct span rest = span_of(is_read ? text : NULL);
    uint64_t cpu_ns, waited_ns, turns;
    *reading = TASK_UNKNOWN;
    /* A kernel that keeps no such statistics says that the thread never ran. */
    if (span_next_number(&rest, ' ', 10, &cpu_ns) && span_next_number(&rest, ' ', 10, &waited_ns) &&
        span_next_number(&rest, ' ', 10, &turns) && turns) {
        reading->cpu_ns = (double)cpu_ns;
        reading->waited_ns = (double)waited_ns;
        reading->turns = (double)turns;
    }
    return is_read;
}

bool task_read_switches(struct task_files *files, struct task_reading *reading)
{
    static const char label[] = "\nState:\t";
    char text[PROC_FILE_SIZE];
    const char *state = read_file(files, STATUS, text) ? strstr(text, label) : NULL;
    if (!state)
        return false;
    const char *switches = strstr(state, "\nvoluntary_ctxt_switches:");
    reading->state = state[strlen(label)];
    if (switches)
        reading->switches = status_value(switches, "\nvoluntary_ctxt_switches:") +
                            status_value(switches, "\nnonvoluntary_ctxt_switches:");
    return true;
}

bool task_read_stat(struct task_files *files, struct task_reading *reading)
{
    char text[PROC_FILE_SIZE];
    struct process_stat stat;
    if (!read_file(files, STAT, text) || !proc_parse_stat(text, &stat)) {
        *reading = TASK_UNKNOWN;
        return false;
    }
    reading->minor_faults = (double)stat.fields[STAT_MINOR_FAULTS];
    reading->major_faults = (double)stat.fields[STAT_MAJOR_FAULTS];
    const uint64_t kernel = stat.fields[STAT_KERNEL_TICKS];
    reading->kernel_share =
        kernel ? (double)kernel / (double)(kernel + stat.fields[STAT_USER_TICKS]) : 0;
    reading->cpu = (int32_t)stat.fields[STAT_PROCESSOR];
    reading->state = stat.state;
    return true;
}

bool task_read_rest(struct task_files *files, struct task_reading *reading)
{
    task_read_switches(files, reading);
    return task_read_stat(files, reading);
}

bool task_read(int32_t process, int32_t thread, struct task_reading *reading)
{
    struct task_files files = {.process = process, .thread = thread};
    task_read_schedule(&files, reading);
    return task_read_rest(&files, reading);
}

bool task_read_bytes(struct task_files *files, uint64_t *read, uint64_t *written)
{
    char text[PROC_FILE_SIZE];
    return read_file(files, BYTES, text) && text_number_after(text, "rchar:", read) &&
           text_number_after(text, "wchar:", written);
}

uint64_t task_read_resident_pages(struct task_files *files)
{
    char text[PROC_FILE_SIZE];
    uint64_t pages = 0;
    if (read_file(files, MEMORY, text))
        span_to_number(word_of(text, 1), 10, &pages);
    return pages;
}
