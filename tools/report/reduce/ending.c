#include "tools/report/reduce/ending.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "tools/lib/quantity.h"
#include "tools/report/reduce/census.h"

enum { NAMED_PROCESSES = 4 };

enum { BY_SIGNAL = 128 }; /* with a signal's number, how a shell tells of its command's death */

static char *signal_name(int number)
{
#define NAME(name) [SIG##name] = "SIG" #name
    static const char *const names[] = {
        NAME(HUP),    NAME(INT),  NAME(QUIT), NAME(ILL),  NAME(TRAP), NAME(ABRT),
        NAME(BUS),    NAME(FPE),  NAME(KILL), NAME(USR1), NAME(SEGV), NAME(USR2),
        NAME(PIPE),   NAME(ALRM), NAME(TERM), NAME(XCPU), NAME(XFSZ), NAME(STKFLT),
        NAME(VTALRM), NAME(PROF), NAME(IO),   NAME(PWR),  NAME(SYS)};
#undef NAME
    return (size_t)number < COUNT_OF(names) && names[number] ? new_string("%s", names[number])
                                                             : new_string("signal %d", number);
}

/* One that no parent sends to end a worker. */
static bool is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS || number == SIGXCPU ||
           number == SIGXFSZ;
}

static int signal_of(int32_t wait_status)
{
    return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
}

/* Where one rank fails, a launcher kills the others, so their statuses say less. */
static int gravity(int32_t wait_status)
{
    return is_crash(signal_of(wait_status)) ? 3 : signal_of(wait_status) ? 1 : wait_status ? 2 : 0;
}

static void add_death(struct ending *ending, const struct process *process)
{
    const struct record_header *header = &process->header;
    const int number = header->flags & RECORD_HAS_STATUS ? signal_of(header->wait_status) : 0;
    struct deaths *deaths = ELEMENT(ending->deaths, ending->signal_count, (size_t)number);
    /* A rank's processes come one after another, and have one name. */
    if (deaths->count && header->rank >= 0 && header->rank == deaths->last_rank)
        return;
    deaths->last_rank = header->rank;
    SCOPED_STRING name = process_name(process, "");
    deaths->count++;
    if (deaths->names.count < NAMED_PROCESSES)
        keyset_add(&deaths->names, deaths->count, name);
}

static bool knows_status(const struct process *process)
{
    return process->header.flags & RECORD_HAS_STATUS &&
           (process->state == PROCESS_EXITED || process->state == PROCESS_KILLED);
}

struct value ending_exit_status_of(const struct process *process)
{
    const int32_t status = process->header.wait_status;
    return knows_status(process) && WIFEXITED(status) ? value_of(WEXITSTATUS(status))
                                                      : VALUE_MEANINGLESS;
}

char *ending_signal_of(const struct process *process)
{
    const int number = knows_status(process) ? signal_of(process->header.wait_status) : 0;
    return number ? signal_name(number) : NULL;
}

static void set_failure(struct failure *failure, const struct process *process, double moment)
{
    release(failure->name);
    *failure = (struct failure){process_name(process, ""), moment, process->header.wait_status};
}

/* Scripts try commands that may fail, so a status of theirs matters only if the run has it too. */
static void add_failure(struct ending *ending, const struct process *process)
{
    const struct record_header *header = &process->header;
    const int32_t status = header->wait_status;
    const bool is_first = header->flags & RECORD_IS_FIRST;
    const double start = (double)header->start_unix_ns / 1e9;
    if (header->rank >= 0 && (is_crash(signal_of(status)) || (is_first && WIFEXITED(status)))) {
        const double end = start + fmax(process->known_time.number, 0);
        if (!ending->failed_ranks++ || end < ending->first_rank.moment)
            set_failure(&ending->first_rank, process, end);
    } else if (header->rank < 0 && !is_first && WIFEXITED(status)) {
        struct failure *failure =
            ELEMENT(ending->by_status, ending->status_count, (size_t)WEXITSTATUS(status));
        if (!failure->name || start > failure->moment)
            set_failure(failure, process, start);
    }
}

static bool is_within_a_marker(const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        for (uint32_t r = 0; r < process->threads[t].region_count; r++) {
            const struct region *region = &process->threads[t].regions[r];
            if (region->open && region_kind_is_marked(region->kind))
                return true;
        }
    return false;
}

static void add_elder(struct ending *ending, const struct process *process)
{
    if (process->header.rank != ending->elders_rank) {
        release(ending->elders);
        ending->elders = NULL;
        ending->elder_count = 0;
        ending->elders_rank = process->header.rank;
    }
    const struct key *program = keyset_add(&ending->programs, 0, process_program(process));
    *APPEND(ending->elders, ending->elder_count) = (struct elder){process->header.pid, program};
}

/* It runs its parent's program. */
static bool is_worker(const struct ending *ending, const struct process *process)
{
    for (uint32_t i = ending->elder_count; i-- > 0;)
        if (ending->elders[i].pid == process->header.parent_pid)
            return !strcmp(ending->elders[i].program->text, process_program(process));
    return false;
}

/* A pipeline ends its writers with SIGPIPE, and a pool its idle workers with SIGTERM or the like.
 * Without an observer the signal is unknown. */
static bool was_cut_off(const struct ending *ending, const struct process *process)
{
    const struct record_header *header = &process->header;
    const int number = header->flags & RECORD_HAS_STATUS ? signal_of(header->wait_status) : 0;
    return number != SIGPIPE &&
           (number == SIGKILL || is_within_a_marker(process) ||
            ((!number || process_was_busy(process)) && !is_worker(ending, process)));
}

/* A program that mostly sleeps may be a monitor, unless it is what did the run's work. */
static void weigh(struct ending *ending, const struct process *process, bool was_killed)
{
    const struct record_header *header = &process->header;
    double seconds = 0;
    for (uint32_t t = 0; t < process->thread_count; t++)
        seconds += fmax(thread_known_cpu_time(process, &process->threads[t]).number, 0);
    if (!was_killed)
        ending->most_cpu_time = fmax(ending->most_cpu_time, seconds);
    else if (signal_of(header->wait_status) != SIGPIPE && !is_worker(ending, process) &&
             seconds > ending->sleeper_cpu_time) {
        ending->sleeper_cpu_time = seconds;
        set_failure(&ending->sleeper, process, 0);
    }
}

static void add_mishap(struct ending *ending, const char *program, int32_t wait_status,
                       uint64_t count, bool has_record)
{
    struct mishap added = {.wait_status = wait_status};
    snprintf(added.program, sizeof added.program, "%s", program);
    const struct key *key = keyset_add(&ending->mishap_keys, (uint32_t)wait_status, added.program);
    struct mishap *mishap = ELEMENT(ending->mishaps, ending->mishap_count, key->id);
    added.count = mishap->count + count;
    added.has_record = mishap->has_record || has_record;
    *mishap = added;
}

char *ending_mishap_text(const struct ending *ending, const struct mishap *mishap)
{
    enum { NOT_FOUND = 127 };
    const int number = signal_of(mishap->wait_status), status = WEXITSTATUS(mishap->wait_status);
    if (!number && status == BY_SIGNAL + SIGPIPE)
        return NULL;
    if (!number)
        return new_string("%s exited with status %d%s", mishap->program, status,
                          status == NOT_FOUND ? " (a command was not found)" : "");
    /* Without a record, a worker is told by a namesake that has one. */
    if (number == SIGPIPE ||
        (!mishap->has_record && keyset_find(&ending->programs, 0, mishap->program)))
        return NULL;
    SCOPED_STRING name = signal_name(number);
    return new_string("%s killed %s", name, mishap->program);
}

/* Of short commands, and of programs without the runtime. */
static void add_endings_without_record(struct ending *ending, const struct tallies *tallies)
{
    for (uint32_t i = 0; i < tallies->count; i++) {
        const struct tally *tally = &tallies->items[i];
        char *name = NULL;
        const bool is_death = strcmp(tally->name, "host.deaths") == 0;
        if (!tally->key || (!is_death && strcmp(tally->name, "host.exits") != 0))
            continue;
        const int number = (int)strtol(tally->key, &name, 10);
        const double count = total_value(&tally->total).number;
        if (number < 1 || number > UINT8_MAX || *name++ != ' ' ||
            !(count >= 1 && count <= UINT32_MAX))
            continue;
        add_mishap(ending, name, is_death ? number : W_EXITCODE(number, 0), (uint64_t)count, false);
        if (!is_death || !is_crash(number))
            continue;
        struct deaths *deaths = ELEMENT(ending->deaths, ending->signal_count, (size_t)number);
        if (!deaths->count)
            deaths->last_rank = -1;
        if (deaths->names.count < NAMED_PROCESSES)
            keyset_add(&deaths->names, deaths->count + 1, name);
        deaths->count += (uint64_t)count;
    }
}

void ending_add(struct ending *ending, const struct process *process)
{
    const struct record_header *header = &process->header;
    const bool is_command = header->flags & RECORD_OF_COMMAND, ranked = header->rank >= 0;
    if (header->flags & RECORD_OF_HOST) {
        const double kills = tally_of(&process->tallies, "host.oom_kills", NULL).number;
        ending->oom_kills += (uint64_t)fmin(fmax(kills, 0), UINT32_MAX);
        ending->is_observed = true;
        add_endings_without_record(ending, &process->tallies);
        return;
    }
    const bool has_status = header->flags & RECORD_HAS_STATUS;
    const bool was_killed = !is_command && process->state == PROCESS_KILLED &&
                            !(has_status && WIFEXITED(header->wait_status));
    ending->has_statuses |= !is_command && knows_status(process);
    if (!is_command && knows_status(process) && header->wait_status)
        add_failure(ending, process);
    if (!is_command && knows_status(process) && header->wait_status &&
        !(was_killed && is_worker(ending, process)))
        add_mishap(ending, process_program(process), header->wait_status, 1, true);
    if (was_killed)
        add_death(ending, process);
    if (!is_command) {
        add_elder(ending, process);
        weigh(ending, process, was_killed);
    } else if (header->flags & RECORD_HAS_ACCOUNT) {
        ending->commands_cpu_time += ((double)header->user_ns + (double)header->kernel_ns) / 1e9;
    }
    if (was_killed && !ending->victim.name && was_cut_off(ending, process))
        set_failure(&ending->victim, process, 0);
    if ((is_command ? process->picked && !ranked : !(header->flags & RECORD_IS_FIRST)) ||
        process->state == PROCESS_REPLACED || process->state == PROCESS_RUNNING)
        return;
    const unsigned source = is_command ? (ranked ? OF_RANKS_COMMAND : OF_COMMAND)
                                       : (ranked ? OF_RANK : OF_FIRST_PROCESS);
    ending->cut_short |= was_killed && (ranked || ending->source != OF_COMMAND);
    ending->first_exited |= !was_killed;
    if (has_status &&
        (source == ending->source ? gravity(header->wait_status) > gravity(ending->wait_status)
                                  : source > ending->source)) {
        ending->source = source;
        ending->wait_status = header->wait_status;
    }
}

bool ending_may_hide_a_failure(const struct ending *ending)
{
    return ending->lacks_ranks && ending->source != OF_COMMAND && !ending->wait_status;
}

struct value ending_exit_status(const struct ending *ending)
{
    return ending->source && WIFEXITED(ending->wait_status) && !ending_may_hide_a_failure(ending) &&
                   (ending->wait_status || !ending->cut_short || ending->source == OF_COMMAND)
               ? value_of(WEXITSTATUS(ending->wait_status))
               : VALUE_MEANINGLESS;
}

char *ending_signal(const struct ending *ending)
{
    return signal_of(ending->wait_status) ? signal_name(signal_of(ending->wait_status)) : NULL;
}

bool ending_is_good(const struct ending *ending)
{
    return (ending->source || ending->first_exited) && !ending->wait_status && !ending->cut_short;
}

static void tell_deaths(char **text, const struct deaths *deaths, int number)
{
    SCOPED_STRING names = keyset_joined(&deaths->names, NAMED_PROCESSES);
    if (deaths->count > deaths->names.count)
        string_append(&names, " ", "and %s more",
                      quantity_count((double)(deaths->count - deaths->names.count)).text);
    SCOPED_STRING name = signal_name(number);
    if (number)
        string_append(text, "; ", "%s killed %s", name, names);
    else
        string_append(text, "; ", "%s crashed or %s killed", names,
                      deaths->count == 1 ? "was" : "were");
}

static void tell_failure(char **text, const struct ending *ending)
{
    const struct failure *rank = &ending->first_rank;
    const uint32_t status = WIFEXITED(ending->wait_status) ? WEXITSTATUS(ending->wait_status) : 0;
    if (rank->name && WIFEXITED(rank->wait_status))
        string_append(text, "; ", "%s %s with status %d", rank->name,
                      ending->failed_ranks > 1 ? "failed first," : "exited",
                      WEXITSTATUS(rank->wait_status));
    else if (ending->failed_ranks > 1)
        string_append(text, "; ", "%s crashed first", rank->name);
    else if (!rank->name && status < ending->status_count && ending->by_status[status].name)
        string_append(text, "; ", "%s exited with status %u", ending->by_status[status].name,
                      status);
}

char *ending_alarm(const struct ending *ending)
{
    char *text = NULL;
    SCOPED_STRING name = ending_signal(ending);
    if (name)
        text = new_string("killed by %s", name);
    else if (ending->wait_status)
        text = new_string("exit status %d", WEXITSTATUS(ending->wait_status));
    if (!ending_is_good(ending))
        tell_failure(&text, ending);

    for (int crashes = 1; crashes >= 0; crashes--)
        for (int number = (int)ending->signal_count - 1; number >= 0; number--) {
            const struct deaths *deaths = &ending->deaths[number];
            const bool by_oom = ending->oom_kills && (number == SIGKILL || !number);
            if (!deaths->count || is_crash(number) != crashes ||
                (ending_is_good(ending) && !crashes && !by_oom))
                continue;
            /* One death by the run's own signal is told already. */
            if (!name || deaths->count > 1 || deaths->last_rank >= 0 ||
                (number && number != signal_of(ending->wait_status)))
                tell_deaths(&text, deaths, number);
        }
    if (text && ending_exit_status(ending).number == 0) {
        SCOPED_STRING deaths = text;
        text = new_string("%s, although the exit status is 0", deaths);
    }
    if (text && ending->oom_kills)
        string_append(&text, "; ", "memory ran out, and the kernel's OOM killer ended %s",
                      quantity_of(ending->oom_kills, "process", "processes").text);
    return text;
}

/* With --preserve-status it tells the signal, and with SIGKILL it dies along with its program. */
static bool is_expired_timeout(const struct mishap *mishap)
{
    enum { EXPIRED = 124 };
    const int status = WIFEXITED(mishap->wait_status) ? WEXITSTATUS(mishap->wait_status) : 0;
    return !strcmp(mishap->program, "timeout") &&
           (status == EXPIRED || (status > BY_SIGNAL && status != BY_SIGNAL + SIGPIPE) ||
            signal_of(mishap->wait_status) == SIGKILL);
}

static char *killing_text(const struct failure *victim)
{
    const int number = signal_of(victim->wait_status);
    SCOPED_STRING name = signal_name(number);
    return number ? new_string("%s killed %s", name, victim->name)
                  : new_string("%s crashed or was killed", victim->name);
}

char *ending_failure(const struct ending *ending)
{
    static const double MAIN_FACTOR = 4;
    char *text = ending_alarm(ending);
    if (!text && ending->first_rank.name)
        tell_failure(&text, ending);
    if (text)
        return text;
    if (ending->victim.name)
        return killing_text(&ending->victim);
    /* The commands' accounts also hold programs without the runtime. */
    if (ending->sleeper_cpu_time >
        fmax(MAIN_FACTOR * ending->most_cpu_time, ending->commands_cpu_time / 2))
        return killing_text(&ending->sleeper);
    for (uint32_t i = 0; i < ending->mishap_count; i++)
        if (is_expired_timeout(&ending->mishaps[i]))
            return new_string("timeout has cut a program off");
    return NULL;
}
