#include "tools/report/reduce/overview.h"

#include <string.h>

#include "base/settings/settings.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/read/profile.h"
#include "tools/report/reduce/spending.h"

enum { KEPT_PROCESSES = 8 };

enum { MOST_MEMBER_ROWS = 400 };

static uint32_t *number_events(struct overview *overview, struct process *process)
{
    uint32_t *numbers = give_to(process, process_event_ids(process, &overview->event_names));
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        struct overview_event *known = ELEMENT(overview->events, overview->event_count, numbers[e]);
        known->name = overview->event_names.keys[numbers[e]]->text;
        if (event->available && !known->available) {
            const char *unit = event->unit ? event->unit : "";
            const bool time = event->cpu_time || strcmp(unit, "ns") == 0;
            known->available = true;
            known->kind = time ? QUANTITY_NANOSECONDS : QUANTITY_COUNT;
            known->unit = new_string("%s", time ? "" : unit);
        }
    }
    return numbers;
}

static void add_to_sums(struct process_sums *sums, const struct kept_process *kept)
{
    const struct process *process = kept->process;
    sums->cpu_time += kept->cpu_time;
    sums->processes++;
    sums->incomplete += !process_complete(process);
    total_add_value(&sums->time, process->known_time);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        sums->threads += thread->threads;
        /* A folded thread's time is a sum, and its process bounds the span that it covers. */
        total_add(&sums->thread_time, thread->folded ? process->time : thread->time);
        succession_add(&sums->elapsed, process, thread, NULL, thread->time);
        totals_add(&sums->counts, kept->events, thread->counts, process->event_count);
    }
    if (process_lacks_threads(process))
        totals_add(&sums->counts, NULL, NULL, 0);
}

/* Seconds of CPU time, or of wall time where that was not counted. What was killed or still runs
 * is the likeliest to be of interest. */
static double load_of(const struct process *process)
{
    struct total load = {0};
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const double seconds = thread_cpu_time(process, &process->threads[t]);
        total_add(&load, isnan(seconds) ? process->threads[t].time : seconds);
    }
    return process_complete(process) ? load.sum.number : INFINITY;
}

static void keep(struct overview *overview, struct kept_process newcomer)
{
    newcomer.process->kept = true;
    if (overview->keep_all || overview->kept_count < KEPT_PROCESSES) {
        *APPEND(overview->kept, overview->kept_count) = newcomer;
        return;
    }
    struct kept_process *idlest = overview->kept, *last = &overview->kept[KEPT_PROCESSES - 1];
    for (struct kept_process *kept = idlest; kept <= last; kept++)
        if (kept->load <= idlest->load)
            idlest = kept;
    newcomer.process->kept = newcomer.load > idlest->load;
    if (!newcomer.process->kept)
        return;
    release(idlest->process);
    memmove(idlest, idlest + 1, (size_t)(last - idlest) * sizeof *idlest);
    *last = newcomer;
}

static void add_command(struct overview *overview, const struct process *process)
{
    if (process->command.count &&
        (!overview->command || process->header.start_unix_ns < overview->first_start)) {
        release(overview->command);
        overview->command = display_shell_words(process->command.items, process->command.count);
        overview->first_start = process->header.start_unix_ns;
    }
}

static void add_account(void *context, struct process *account)
{
    struct overview *overview = context;
    account_add(&overview->account, account);
    ending_add(&overview->ending, account);
    if (account->header.flags & RECORD_OF_COMMAND)
        add_command(overview, account);
}

static void take_as_whole(struct value *value)
{
    if (value->partial)
        *value = (struct value){value->number, value->coverage, .estimated = value->estimated};
}

/* What was not seen of a killed command makes its program's row a lower bound. To the run's sums it
 * is unrecorded time like any other, which gaps_settle() weighs. */
static void leave_rest_unrecorded(const struct process *process, struct thread *row)
{
    struct value *const on_cpu[] = {&row->user_time, &row->kernel_time};
    for (size_t i = 0; i < COUNT_OF(on_cpu); i++)
        *on_cpu[i] = (struct value){fmax(on_cpu[i]->number, 0), .estimated = on_cpu[i]->estimated};
    for (uint32_t e = 0; e < process->event_count; e++)
        take_as_whole(&row->counts[e]);
}

static void add_short_commands(struct overview *overview, struct process *process,
                               const uint32_t events[])
{
    struct short_commands *shorts = &overview->shorts;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        struct thread *row = &process->threads[t];
        const struct key *key = keyset_add(&shorts->names, 0, row->origin ? row->origin : "?");
        struct short_program *program = ELEMENT(shorts->programs, shorts->program_count, key->id);
        program->name = key->text;
        program->commands += row->threads;
        shorts->commands += row->threads;
        total_add_value(&program->time, row->known_time);
        total_add_value(&program->cpu_time, thread_known_cpu_time(process, row));
        totals_add(&program->counts, events, row->counts, process->event_count);
        shorts->has_unread |= row->unread;
        if (row->unread)
            leave_rest_unrecorded(process, row);
        totals_add(&overview->all.counts, events, row->counts, process->event_count);
    }
}

static void add_confined(struct confinement *confined, uint32_t host, const struct thread *thread)
{
    struct cpuset *taken = ELEMENT(confined->by_host, confined->host_count, host);
    confined->threads += thread->threads;
    confined->shared |= thread->threads > 1;
    for (uint32_t i = 0; i < thread->cpu_count; i++)
        confined->shared |= cpuset_has(taken, thread->cpus[i]);
    total_add(&confined->sizes, thread->cpu_count);
    thread_add_cpus(thread, taken);
    thread_add_cpus(thread, &confined->cpus);
}

static void add_placement(struct overview *overview, const struct process *process)
{
    const uint32_t host =
        keyset_add(&overview->hosts, 0, process->host ? process->host : "an unknown host")->id;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        if (thread->placement < COUNT_OF(overview->placements))
            overview->placements[thread->placement] += thread->threads;
        if (thread->placement == PLACEMENT_PINNED)
            thread_add_cpus(thread, &overview->pinned_cpus);
        if (thread_is_confined(thread)) {
            add_confined(&overview->confined, host, thread);
            overview->confined.lone_mains +=
                thread->reason == REASON_NO_WORKER && process->thread_count == 1;
        }
    }
}

static void add_identity(struct overview *overview, const struct process *process)
{
    const struct record_header *header = &process->header;
    add_command(overview, process);
    if (header->rank > overview->last_rank) {
        overview->last_rank = header->rank;
        overview->ranks_read++;
    }
    for (uint32_t i = 0; i < process->settings.count; i++)
        keyset_add(&overview->settings, 0, process->settings.items[i]);
}

static void count_exec(struct overview *overview, const struct process *process)
{
    const char *host = process->host ? process->host : "";
    const uint32_t pid = (uint32_t)process->header.pid;
    const struct key *known = keyset_find(&overview->replaced, pid, host);
    const bool goes_on = known && known->uses % 2;
    overview->execs += goes_on && process->thread_count;
    if (goes_on != (process->state == PROCESS_REPLACED))
        keyset_add(&overview->replaced, pid, host);
}

static void find_lacking_records(struct overview *overview, const struct report *report)
{
    static const char damaged[] = "a record is damaged";
    struct lacking_records *lacks = &overview->account.lacks;
    for (uint32_t i = 0; i < report->catalog->damage_count; i++) {
        const struct catalog_damage *damage = &report->catalog->damages[i];
        if (!catalog_damage_is_of(damage, report->run))
            continue;
        *APPEND(overview->damages, overview->damage_count) = *damage;
        const char *suffix = strrchr(damage->path, '.');
        *(suffix && !strcmp(suffix, ACCOUNT_SUFFIX) ? &lacks->accounts : &lacks->processes) =
            damaged;
    }
    overview->missing_ranks = coverage_missing_ranks(report->catalog, report->run);
    lacks->ranks = overview->ending.lacks_ranks = overview->missing_ranks.count > 0;
    if (lacks->ranks && !lacks->processes)
        lacks->processes = "some ranks left no record";
    const struct census *census = &overview->account.census;
    if (census->records_read < census->records_written && !report->run->part && !lacks->processes)
        lacks->processes = "a process's record is missing";
}

static void add_regions(struct overview *overview, struct process *process, const uint32_t events[])
{
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread as_recorded = process->threads[t];
        if (overview->flat)
            OWNED_BY(process->scratch)
                flatten_regions(&process->threads[t], process->event_count);
        overview->has_workers_at_root |= process->header.version == 1;
        call_tree_add(&overview->regions, process, &process->threads[t], events);
        mpi_regions_add(&overview->mpi, &overview->regions, process, &as_recorded, overview->flat);
    }
    if (overview->breakdown.by)
        breakdown_add(&overview->breakdown, &overview->regions, process, events);
}

struct reading {
    struct overview *overview;
    const struct onlooker *onlooker;
    const struct report *report;
};

/* What follows from one process alone is derived here, by any thread, and only fetched below. */
static void prepare_process(const void *context, struct process *process)
{
    const struct reading *reading = context;
    if (reading->onlooker)
        reading->onlooker->prepare(reading->onlooker->context, process);
    if (reading->report->detail != PROFILE_UNREAD)
        profile_read(process);
    if (process_is_short_commands(process))
        return;
    spending_of(process);
    mpi_split_of(process);
}

static void add_process(void *context, struct process *process)
{
    const struct reading *reading = context;
    struct overview *overview = reading->overview;
    if (reading->onlooker)
        reading->onlooker->visit(reading->onlooker->context, process);
    if (reading->report->visit)
        reading->report->visit(reading->report->visit_context, process);
    struct kept_process kept = {process, number_events(overview, process),
                                .load = load_of(process)};
    SCOPED_STRING owner = process_name(process, "");
    tallies_merge(&overview->tallies, &process->tallies, owner);
    account_add(&overview->account, process);
    profile_add(&overview->profile, process);
    if (process_is_short_commands(process))
        add_short_commands(overview, process, kept.events);
    kept.cpu_time = time_split_add(&overview->split, process);
    if (process_is_short_commands(process)) {
        overview->shorts.cpu_time += kept.cpu_time;
        return;
    }
    run_size_add(&overview->size, process);
    add_identity(overview, process);
    count_exec(overview, process);
    if (!census_is_daemon(&overview->account.census, process))
        ending_add(&overview->ending, process);
    metrics_add(&overview->metrics, process);

    const struct key *program = keyset_add(&overview->program_names, 0, process_program(process));
    add_to_sums(ELEMENT(overview->programs, overview->program_count, program->id), &kept);
    add_to_sums(&overview->all, &kept);

    add_placement(overview, process);
    if (!overview->loss)
        overview->loss = process_loss(process);
    overview->lacks_threads |= process_lacks_threads(process);
    const uint32_t member_rows = overview->keep_all ? UINT32_MAX : MOST_MEMBER_ROWS;
    constructs_add(&overview->constructs, process,
                   overview->breakdown.by == BY_THREAD ? member_rows : 0);
    const struct mpi_split split = mpi_split_of(process);
    if (split.threads)
        *APPEND(overview->splits, overview->split_count) = split;
    mpi_calls_add(&overview->mpi, process);
    efficiencies_add(&overview->efficiencies, process);
    add_regions(overview, process, kept.events);
    keep(overview, kept);
    if (process->kept)
        process_drop_regions(process);
}

void overview_read(struct overview *overview, const struct report *report,
                   const struct onlooker *onlooker)
{
    *overview = (struct overview){
        .keep_all = report->all,
        .flat = report->view.flat,
        .last_rank = -1,
        .size = run_size_start(report->run),
        .mpi = {.pattern = report->view.region},
        .breakdown = {.by = report->view.by, .keep_all = report->all},
    };
    profile_start(&overview->profile, report->detail, report->view.region);
    catalog_read_accounts(report->catalog, report->run, add_account, overview);
    catalog_read_short_commands(report->catalog, report->run, run_size_add_short_commands,
                                &overview->size);
    catalog_read_prepared(report->catalog, report->run, prepare_process, add_process,
                          &(struct reading){overview, onlooker, report});
    if (!overview->command)
        overview->command = new_string("%s", "");
    call_tree_finish(&overview->regions);
    succession_finish(&overview->all.elapsed);
    for (uint32_t p = 0; p < overview->program_count; p++)
        succession_finish(&overview->programs[p].elapsed);
    find_lacking_records(overview, report);
    run_size_finish(&overview->size);
    account_finish(&overview->account);
    time_split_finish(&overview->split, &overview->account);
    socket_results_read(&overview->sockets, report);
    metrics_bind_to_names(&overview->metrics, &overview->event_names);
    if (overview->loss)
        call_tree_note_loss(&overview->regions, overview->loss, overview->lacks_threads);
    gaps_settle(overview);
    profile_finish(&overview->profile, &overview->account, &overview->gaps);
    mpi_calls_finish(&overview->mpi, overview->account.lacks.processes, overview->hosts.count == 1);
    breakdown_finish(&overview->breakdown);
    efficiencies_finish(&overview->efficiencies, overview->account.lacks.processes,
                        overview->account.time.number);
    constructs_sort(&overview->constructs);
    if (overview->account.lacks.processes)
        constructs_note_lack(&overview->constructs, overview->account.lacks.processes);
}

double process_sums_elapsed(const struct process_sums *sums)
{
    return value_whole(succession_time(&sums->elapsed, &sums->thread_time));
}

uint64_t overview_records(const struct overview *overview)
{
    return overview->all.processes + overview->shorts.program_count + overview->account.commands;
}

char *overview_extent(const struct overview *overview)
{
    const struct process_sums *all = &overview->all;
    const struct account *account = &overview->account;
    const struct keyset *hosts = all->processes ? &overview->hosts : &account->host_names;
    char *text = NULL;
    if (!isnan(account->time.number))
        text = new_string("%s wall time", quantity_text(account->time, QUANTITY_SECONDS).text);
    if (!isnan(account->cpu_time.number))
        string_append(&text, ", ", "%s CPU time",
                      quantity_text(account->cpu_time, QUANTITY_SECONDS).text);
    string_append(&text, "; ", "%s",
                  all->processes
                      ? quantity_of(all->threads - overview->execs, "thread", "threads").text
                      : "no recorded process");
    if (all->processes - overview->execs > 1)
        string_append(&text, " ", "in %s",
                      quantity_of(all->processes - overview->execs, "process", "processes").text);
    if (overview->shorts.commands)
        string_append(
            &text, " ", "and %s",
            quantity_of(overview->shorts.commands, "short command", "short commands").text);
    string_append(&text, " ", "on %s",
                  hosts->count == 1 ? hosts->keys[0]->text
                                    : quantity_of(hosts->count, "host", "hosts").text);
    return text;
}

struct span overview_lacking_input(const struct overview *overview, const struct metric *metric)
{
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const int32_t event = metric->group->events[counter];
        if (event < 0 || !overview->events[event].available)
            return metric_event_name(metric, counter);
    }
    return span_of(metric_lacking_variable(&overview->metrics, metric));
}

char *overview_why_lacking(const struct overview *overview, const struct metric *metric)
{
    const struct span input = overview_lacking_input(overview, metric);
    const char *why = NULL;
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++)
        if (metric_event_name(metric, counter).at == input.at)
            why = metric_why_left_out(metric, counter);
    return input.length ? new_string("%.*s was not measured%s%s", (int)input.length, input.at,
                                     why ? ": " : "", why ? why : "")
                        : NULL;
}

bool overview_has_metrics(const struct overview *overview)
{
    for (uint32_t m = 0; m < overview->metrics.count; m++)
        if (!overview_lacking_input(overview, &overview->metrics.items[m]).length)
            return true;
    return false;
}

/* These only say where the results are, which the reader knows. */
static bool is_bookkeeping(const char *assignment)
{
    static const enum setting hidden[] = {SETTING_OUT, SETTING_RUN, SETTING_RUN_ID,
                                          SETTING_LINEAGE};
    const struct span name = {assignment, strcspn(assignment, "=")};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (span_is(name, setting_name(hidden[i])))
            return true;
    return false;
}

/* Prototypes are pasted with their line breaks and indentation. */
static void put_on_one_line(FILE *out, const char *text)
{
    while (*text) {
        const size_t line = strcspn(text, "\r\n");
        fwrite(text, 1, line, out);
        text += line + strspn(text + line, "\r\n\t ");
        fputs(*text ? " " : "", out);
    }
}

char *overview_settings(const struct overview *overview)
{
    const struct keyset *assignments = &overview->settings;
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t i = 0; i < assignments->count; i++) {
        const char *assignment = assignments->keys[i]->text;
        if (is_bookkeeping(assignment))
            continue;
        fputs(ftell(out) ? "  " : "", out);
        put_on_one_line(out, assignment);
    }
    return builder_finish(&list);
}
