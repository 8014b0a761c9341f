/* Processes that outlive the run. One that sleeps may be a job with more to do, or a daemon. It
 * counts as a daemon if it has left the session that the run began in, as daemons do. */
#include <string.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/machine/proc.h"
#include "tools/lib/keyset.h"
#include "tools/observer/watched.h"

enum { LEAST_BUSY_NS = 5 * NS_PER_MS };

static struct keyset sessions; /* each id is a scope */

/* It may have ended already. Then it has led a session, or was in its parent's. */
void leftovers_note_root(int32_t pid, int32_t parent)
{
    const pid_t own = getsid(pid);
    keyset_add(&sessions, (uint32_t)(own >= 0 ? own : pid), "");
    if (own < 0 && parent > 0)
        keyset_add(&sessions, (uint32_t)getsid(parent), "");
}

/* As Python's resource tracker does. It ends with its writer, which is judged by itself. */
static bool waits_on_pipe(int32_t pid)
{
    char function[128];
    return proc_read(pid, "wchan", function, sizeof function) > 0 && strstr(function, "pipe");
}

static bool is_job(int32_t pid)
{
    const pid_t session = getsid(pid);
    struct process_stat stat;
    /* It may have woken since, and then names no channel. */
    return session >= 0 && keyset_find(&sessions, (uint32_t)session, "") && !waits_on_pipe(pid) &&
           proc_read_stat(pid, &stat) == 0 && !strchr("RDZ", stat.state);
}

/* One that is ready to run but has hardly done so may only be slow to end. */
static const char *state_of(const struct watched *process, const struct process_stat *stat)
{
    const struct subject *subject = process->subject;
    if (stat->state != 'R' && stat->state != 'D') {
        if (is_job(process->pid))
            return subject ? "job" : "unmeasured-job";
        return subject ? "idle" : "unmeasured";
    }
    const uint64_t used_ns = process->cpu_ns - process->recorded_ns;
    const double waited =
        subject && subject->thread_count ? subject->threads[0]->last.waited_ns : 0;
    const uint64_t waited_ns = waited > 0 ? (uint64_t)waited : 0; /* it may be unknown */
    const uint64_t life_ns = subject ? clock_ns(CLOCK_MONOTONIC) - subject->greeted_ns : 0;
    return used_ns >= LEAST_BUSY_NS && used_ns + waited_ns >= life_ns / 2 ? "busy" : "ready";
}

/* A launcher's daemon ends in its own time. */
void leftovers_add(const struct watched *process)
{
    struct process_stat stat;
    if (proc_read_stat(process->pid, &stat) == 0 &&
        launcher_kind_of_program(stat.name) == LAUNCHER_NONE)
        host_add_leftover(process->subject ? process->subject->greeting.pid : process->pid,
                          state_of(process, &stat), stat.name);
}
