/* Finds the processes whose runtime cannot reach the observer: its socket's name holds in one
 * network namespace, and it takes greetings from one user. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/memory.h"
#include "tools/observer/watched.h"

static bool has_other_network(int32_t pid)
{
    static struct stat own;
    struct stat other;
    SCOPED_STRING path = new_string("/proc/%d/ns/net", pid);
    return (own.st_ino || stat("/proc/self/ns/net", &own) == 0) && stat(path, &other) == 0 &&
           other.st_ino != own.st_ino;
}

static bool has_other_user(int32_t pid)
{
    struct stat directory;
    SCOPED_STRING path = new_string("/proc/%d", pid);
    return stat(path, &directory) == 0 && directory.st_uid != geteuid();
}

/* False if that cannot be told, as of a process that is ending. */
static bool ask_for_runtime(int32_t pid, bool *has_runtime)
{
    SCOPED_STRING path = new_string("/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    bool is_told = false;
    for (char line[PATH_MAX]; maps && !*has_runtime && fgets(line, sizeof line, maps);) {
        *has_runtime = strstr(line, "/libperfrt.so");
        is_told = true;
    }
    if (maps)
        fclose(maps);
    return is_told;
}

void barriers_look(struct watched *process)
{
    const char *barrier = inbox_serves_containers()                           ? NULL
                          : has_other_network(process->pid)                   ? "network"
                          : !process->subject && has_other_user(process->pid) ? "user"
                                                                              : NULL;
    bool has_runtime = false;
    if (barrier && !ask_for_runtime(process->pid, &has_runtime))
        return;
    process->is_cut_off = has_runtime;
    if (has_runtime)
        host_note_barrier(barrier);
    /* After an exec that was not told, a stand-in would repeat the next program's own record. */
    const bool is_stale =
        barrier && process->subject && (!has_runtime || process->subject->file < 0);
    if (is_stale)
        subject_end(process->subject, NULL);
    if (is_stale || has_runtime) /* rows may hold all of it so far */
        process->recorded_ns = process->cpu_ns;
}
