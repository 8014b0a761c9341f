#include "tools/report/reduce/account.h"

#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/read/thread_times.h"

/* Rows may exceed an account by this much, as the kernel rounds and clocks differ. */
static const double SLACK_SECONDS = 0.005, SLACK_SHARE = 0.01;

static double seconds_of(const struct record_header *header)
{
    return header->flags & RECORD_HAS_ACCOUNT
               ? ((double)header->user_ns + (double)header->kernel_ns) / 1e9
               : 0;
}

static void trees_add(struct trees *trees, const struct process *process)
{
    const struct record_header *header = &process->header;
    trees->seconds[header->rank >= 0] += seconds_of(header);
    trees->count[header->rank >= 0]++;
    trees->partial |= !(header->flags & RECORD_HAS_ACCOUNT) ||
                      (header->flags & RECORD_ACCOUNT_IS_PARTIAL) || !process_complete(process);
    trees->failed |= header->rank < 0 && header->wait_status;
}

/* Of first processes. A launcher's account holds the ranks that it has waited for, but not those
 * that a batch system's daemon has started. One that failed may have waited for some. */
static struct value trees_total(const struct trees *trees)
{
    const double launchers = trees->seconds[0], ranks = trees->seconds[1];
    if (launchers >= ranks)
        return (struct value){launchers, .partial = trees->partial};
    return (struct value){trees->failed ? ranks : launchers + ranks,
                          .partial = trees->partial || trees->failed};
}

static struct host_account *host_of(struct account *account, const struct process *process)
{
    const struct key *key =
        keyset_add(&account->host_names, 0, process->host ? process->host : "an unknown host");
    struct host_account *host = ELEMENT(account->hosts, account->host_count, key->id);
    struct host_memory *memory = &host->memory;
    host->name = key->text;
    if (key->uses == 1) {
        memory->largest = NAN;
        memory->resident = memory->swapped = memory->used = memory->limit = VALUE_MEANINGLESS;
    }
    return host;
}

static void take_peak(struct value *peak, const struct process *observer, const char *name,
                      const char *key)
{
    const struct value seen = tally_of(&observer->tallies, name, key);
    if (!isnan(seen.number) && !(seen.number < peak->number))
        *peak = (struct value){seen.number, .partial = seen.partial};
}

static void add_observer(struct account *account, struct host_account *host,
                         const struct process *observer)
{
    static const char *const limits[] = {"memory", "cgroup"};
    const unsigned state = process_complete(observer)           ? OBSERVER_DONE
                           : observer->state == PROCESS_RUNNING ? OBSERVER_RUNS
                                                                : OBSERVER_KILLED;
    host->observer = state > host->observer ? state : host->observer;
    host->observed += seconds_of(&observer->header);
    host->observed_in_part |= (observer->header.flags & RECORD_ACCOUNT_IS_PARTIAL) != 0;
    tallies_merge(&account->observed, &observer->tallies, NULL);

    struct host_memory *memory = &host->memory;
    take_peak(&memory->resident, observer, "host.resident_bytes", NULL);
    take_peak(&memory->swapped, observer, "host.swapped_bytes", NULL);
    take_peak(&memory->used, observer, "host.used_bytes", NULL);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const double limit = tally_of(&observer->tallies, "host.limit_bytes", limits[i]).number;
        if (limit > 0 && !(limit > memory->limit.number)) {
            memory->limit = value_of(limit);
            memory->limited_by = limits[i];
        }
    }
}

static void add_command(struct account *account, struct host_account *host,
                        const struct process *command)
{
    account->commands++;
    /* One without an account is part of another's. */
    if (command->header.flags & RECORD_HAS_ACCOUNT) {
        trees_add(&host->commands, command);
        tallies_merge(&account->of_kernel, &command->tallies, NULL);
        host->memory.kernels_peak =
            fmax(host->memory.kernels_peak,
                 tally_of(&command->tallies, "account.peak_bytes", NULL).number);
    }
    /* The time of the whole run is not that of a part. */
    if (command->header.rank >= 0)
        time_span_add(&account->of_ranks_commands, command);
    else if (!command->picked)
        time_span_add(&account->of_commands, command);
    if (command->header.rank < 0)
        host->command_pid = command->header.pid;
    if (command->header.rank >= 0 || !command->picked)
        time_span_add(&account->of_records, command);
}

static void add_rows(struct account *account, struct host_account *host,
                     const struct process *process)
{
    double rows = thread_endings_time(process);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const double seconds = thread_cpu_time(process, &process->threads[t]);
        const bool was_read = process_complete(process) && !isnan(process->threads[t].time);
        account->unknown_rows += isnan(seconds) && was_read;
        account->lost_rows += isnan(seconds) && !was_read;
        rows += fmax(thread_known_cpu_time(process, &process->threads[t]).number, 0);
    }
    host->rows += rows;
    account->unrecorded_in_ranks -= process->header.rank >= 0 ? rows : 0;
    account->lost_rows += process_lacks_threads(process);
}

static void add_memory(struct host_memory *memory, const struct process *process)
{
    const struct value peak = tally_of(&process->tallies, "memory.peak_bytes", NULL);
    const double seconds = process->known_time.number;
    total_add_value(&memory->peaks, (struct value){peak.number, .partial = peak.partial});
    total_add(&memory->major_faults,
              tally_of(&process->tallies, "memory.major_faults", NULL).number);
    memory->most_swapped = fmax(memory->most_swapped,
                                tally_of(&process->tallies, "memory.swapped_bytes", NULL).number);
    if (peak.number > 0 && seconds > 0)
        *APPEND(memory->lives, memory->life_count) = life_in(process, 0, seconds, peak.number);
}

/* Another host's clock need not agree with the command's. */
static void add_overhang(struct account *account, const struct host_account *host,
                         const struct process *process)
{
    static const double CLOCKS_DIFFER = 0.001;
    const struct time_span *commands = &account->of_commands;
    const double end =
        (double)(int64_t)(process->header.start_unix_ns - commands->start_unix_ns) / 1e9 +
        process->known_time.number;
    const bool is_late = end > (1 + CLOCKS_DIFFER) * commands->seconds + SLACK_SECONDS;
    if (!host->command_pid || !commands->parts || (!is_late && process->state != PROCESS_RUNNING) ||
        !process_does_work(process))
        return;
    account->overhang.number = fmax(account->overhang.number, end - commands->seconds);
    account->overhang.partial |= isnan(process->time);
}

static void add_process(struct account *account, struct host_account *host,
                        const struct process *process)
{
    const struct record_header *header = &process->header;
    host->has_processes = true;
    host->still_runs |= process->state == PROCESS_RUNNING;
    if (!census_is_daemon(&account->census, process))
        time_span_add(&account->of_records, process);
    add_overhang(account, host, process);
    add_memory(&host->memory, process);
    if (!(header->flags & RECORD_IS_FIRST) || process->state == PROCESS_REPLACED)
        return;
    trees_add(&host->firsts, process);
    account->firsts++;
    account->unrecorded_in_ranks += header->rank >= 0 ? seconds_of(header) : 0;
    account->first_unfinished |= isnan(process->time);
    host->has_outsiders |= header->rank >= 0 ? host->firsts.count[1] > host->commands.count[1]
                                             : header->parent_pid != host->command_pid;
    account->has_outsiders |= header->rank >= 0 || (host->commands.count[0] && host->has_outsiders);
}

void account_add(struct account *account, const struct process *process)
{
    const uint32_t flags = process->header.flags;
    struct host_account *host = host_of(account, process);
    census_add(&account->census, process);
    if (flags & RECORD_OF_HOST)
        add_observer(account, host, process);
    else if (flags & RECORD_OF_COMMAND)
        add_command(account, host, process);
    else if (!(flags & RECORD_SHORT_COMMANDS))
        add_process(account, host, process);
    else
        host->memory.largest = fmax(host->memory.largest,
                                    tally_of(&process->tallies, "memory.peak_bytes", NULL).number);
    add_rows(account, host, process);
    account->record_bytes += process->header.used;
    for (uint32_t w = 0; (flags & RECORD_NO_PROCESS) && w < process->warnings.count; w++)
        keyset_add(&account->warnings, 0, process->warnings.items[w]);
}

static struct value at_least(double number, const char *reason)
{
    return (struct value){number > 0 ? number : NAN, .partial = number > 0,
                          .excuse.reason = reason};
}

static struct value wall_time(const struct account *account)
{
    const struct time_span *records = &account->of_records;
    const struct time_span *commands =
        account->of_commands.parts ? &account->of_commands : &account->of_ranks_commands;
    if (account->of_commands.parts && !commands->unfinished)
        return value_at_least(commands->seconds + account->overhang.number,
                              account->overhang.partial || census_left_busy(&account->census)
                                  ? "work went on after the command had ended"
                                  : NULL);
    /* A worker that its parent killed has ended before that parent. */
    const bool whole = commands->parts && commands->parts >= account->firsts ? !commands->unfinished
                       : account->firsts ? !account->first_unfinished
                                         : !records->unfinished;
    if (!whole || !records->parts)
        return at_least(records->seconds, "a process was killed unobserved or still runs");
    const char *gap = account->lacks.processes ? account->lacks.processes : account->lacks.accounts;
    return gap ? at_least(records->seconds, gap) : value_of(records->seconds);
}

static bool exceeds(double rows, double account)
{
    return rows > account + SLACK_SECONDS + SLACK_SHARE * account;
}

/* Why the host's accounts may lack something, or null. */
static const char *gap_on(const struct host_account *host, struct value kernels)
{
    const bool has_commands = host->commands.count[0] || host->commands.count[1];
    if (host->still_runs || host->observer == OBSERVER_RUNS)
        return "the run has not ended";
    if (kernels.partial || host->observed_in_part)
        return "a process outlived the run, or ended before its CPU time could be read";
    if (host->observer == OBSERVER_DONE || !host->has_processes)
        return NULL;
    if (!has_commands && !host->firsts.count[0] && !host->firsts.count[1])
        return "the records hold no account of the kernel's";
    if ((has_commands && host->has_outsiders) || exceeds(host->rows, kernels.number))
        return "no observer followed the processes that the command did not wait for";
    return NULL;
}

/* A container may give a host a second name, and a namespace two hosts one process tree. Then one
 * host's account holds another's rows, so the two are compared only as sums. */
static void sum_cpu_time(struct account *account)
{
    double accounts = 0, own = 0, rows = 0;
    const char *gap = account->lacks.accounts;
    bool unobserved = false;
    for (uint32_t h = 0; h < account->host_count; h++) {
        const struct host_account *host = &account->hosts[h];
        const struct value firsts = trees_total(&host->firsts);
        struct value kernels = {host->commands.seconds[0] + host->commands.seconds[1] +
                                    host->observed,
                                .partial = host->commands.partial};
        accounts += kernels.number;
        own += fmax(firsts.number, host->rows);
        rows += host->rows;
        const bool on_its_own =
            !host->commands.count[0] && !host->commands.count[1] && host->observer != OBSERVER_DONE;
        unobserved |= on_its_own && host->has_processes;
        gap = gap ? gap : gap_on(host, on_its_own ? firsts : kernels);
    }
    gap = gap ? gap : unobserved && accounts > 0 ? "a host had no observer to the end" : NULL;
    if (!gap && (account->lacks.ranks || !account->commands))
        gap = account->lacks.processes;
    const double seconds = fmax(accounts, own);
    account->cpu_time = gap ? at_least(seconds, gap) : value_of(seconds);
    if (account->unknown_rows)
        account->unrecorded = at_least(0, "the threads' CPU time was not counted");
    else
        account->unrecorded = gap ? at_least(seconds - rows, gap) : value_of(seconds - rows);
}

static void sum_memory(struct host_memory *memory)
{
    double moment = 0;
    const double peak =
        lives_peak(memory->lives, memory->life_count, sizeof *memory->lives, &moment);
    release(memory->lives);
    memory->lives = NULL;
    memory->sum_of_peaks = total_value(&memory->peaks);
    if (memory->peaks.known)
        memory->sum_of_peaks.number = fmax(peak, memory->peaks.max);
    if (memory->peaks.unknown || memory->sum_of_peaks.partial)
        memory->sum_of_peaks.excuse.reason = "not every process left its peak";
}

void account_finish(struct account *account)
{
    account->time = wall_time(account);
    sum_cpu_time(account);
    for (uint32_t h = 0; h < account->host_count; h++)
        sum_memory(&account->hosts[h].memory);
}

const char *host_memory_owner(const struct host_memory *memory)
{
    return strcmp(memory->limited_by, "cgroup") == 0 ? "cgroup" : "host";
}

double host_memory_pressure(const struct host_memory *memory)
{
    return memory->used.number / memory->limit.number;
}
