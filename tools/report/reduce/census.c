#include "tools/report/reduce/census.h"

#include <stdlib.h>
#include <string.h>

/* As Python's resource tracker takes to notice that its parent has gone. */
static const double SLOW_END_SECONDS = 0.25;

static const char *host_of(const struct process *process)
{
    return process->host ? process->host : "";
}

static double end_of(const struct process *process)
{
    return (double)process->header.start_unix_ns / 1e9 + process->known_time.number;
}

bool process_was_busy(const struct process *process)
{
    static const double LEAST_SECONDS = 0.1, LEAST_SHARE = 0.5;
    double seconds = 0;
    for (uint32_t t = 0; t < process->thread_count; t++)
        seconds += fmax(thread_known_cpu_time(process, &process->threads[t]).number, 0) +
                   fmax(process->threads[t].waited.number, 0);
    return seconds >= fmax(LEAST_SECONDS, LEAST_SHARE * process->known_time.number);
}

static bool has_marked_region(const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        for (uint32_t r = 0; r < process->threads[t].region_count; r++)
            if (region_kind_is_marked(process->threads[t].regions[r].kind))
                return true;
    return false;
}

bool process_does_work(const struct process *process)
{
    return (process->header.rank >= 0 && process->header.flags & RECORD_IS_FIRST) ||
           has_marked_region(process) || process_was_busy(process);
}

static void add_leftover(struct census *census, const struct process *observer, const char *key)
{
    static const char *const words[] = {
        [LEFT_IDLE] = " idle ",    [LEFT_UNMEASURED] = " unmeasured ",
        [LEFT_JOB] = " job ",      [LEFT_UNMEASURED_JOB] = " unmeasured-job ",
        [LEFT_ENDING] = " ready ", [LEFT_BUSY] = " busy "};
    char *rest = NULL;
    const uint32_t pid = (uint32_t)strtoul(key, &rest, 10);
    for (enum leftover_kind kind = 0; kind < COUNT_OF(words); kind++)
        if (!strncmp(rest, words[kind], strlen(words[kind])))
            *ELEMENT(census->leftovers, census->leftover_count,
                     keyset_add(&census->keys, pid, host_of(observer))->id) = (struct leftover){
                keyset_add(&census->programs, 0, rest + strlen(words[kind]))->text, kind,
                end_of(observer)};
}

static void add_observer(struct census *census, const struct process *observer)
{
    for (uint32_t i = 0; i < observer->tallies.count; i++) {
        const struct tally *tally = &observer->tallies.items[i];
        const uint32_t count = (uint32_t)fmin(fmax(tally->total.sum.number, 0), UINT32_MAX);
        if (!tally->key && !strcmp(tally->name, "host.records"))
            census->records_written += count;
        else if (tally->key && !strcmp(tally->name, "host.left"))
            add_leftover(census, observer, tally->key);
        else if (tally->key && !strcmp(tally->name, "host.unmeasured"))
            keyset_add(&census->unmeasured, 0, tally->key)->value += count;
    }
}

static struct leftover *leftover_of(const struct census *census, const struct process *process)
{
    const struct key *key =
        census->leftover_count
            ? keyset_find(&census->keys, (uint32_t)process->header.pid, host_of(process))
            : NULL;
    return key && !(end_of(process) < census->leftovers[key->id].left_at &&
                    process->state == PROCESS_REPLACED)
               ? &census->leftovers[key->id]
               : NULL;
}

bool census_is_daemon(const struct census *census, const struct process *process)
{
    return leftover_of(census, process) && !process_does_work(process);
}

void census_add(struct census *census, const struct process *process)
{
    if (process->header.flags & RECORD_OF_HOST)
        add_observer(census, process);
    if (process->header.flags & RECORD_NO_PROCESS)
        return;
    census->records_read++;
    census->marked += has_marked_region(process);
    struct leftover *left = leftover_of(census, process);
    const bool is_daemon = census_is_daemon(census, process);
    if (left && !is_daemon)
        left->kind = LEFT_AT_WORK;
    else if (left && (left->kind == LEFT_JOB || left->kind == LEFT_UNMEASURED_JOB))
        left->kind = LEFT_JOB;
    else if (left && process->state == PROCESS_EXITED &&
             end_of(process) < left->left_at + SLOW_END_SECONDS)
        left->kind = LEFT_ENDING;
    else if (left)
        left->kind = LEFT_IDLE;
    if (process->state == PROCESS_RUNNING && !is_daemon) {
        SCOPED_STRING name = process_name(process, "");
        keyset_add(&census->running, 0, name);
    }
}

const char *census_left_busy(const struct census *census)
{
    for (uint32_t i = 0; i < census->leftover_count; i++)
        if (census->leftovers[i].kind == LEFT_BUSY)
            return census->leftovers[i].program;
    return NULL;
}
