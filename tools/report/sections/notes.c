/* What a reader must know to trust the run's numbers. */
#include "tools/report/sections/sections.h"

enum { LONGEST_LIST = 8 };

static void write_outages(struct sheet *sheet, const struct notes *notes)
{
    for (uint32_t i = 0; i < notes->outage_count; i++) {
        const struct outage *outage = &notes->outages[i];
        SCOPED_STRING names = keyset_joined(&outage->events, UINT32_MAX);
        const uint64_t processes = outage->events.keys[0]->uses;
        SCOPED_STRING share =
            new_string(" (in %s of %s)", quantity_count((double)processes).text,
                       quantity_of(notes->processes, "process", "processes").text);
        put_note(sheet, "Unavailable", "%s%s: %s", names, processes < notes->processes ? share : "",
                 notes->reasons.keys[i]->text);
        if (*outage->remedy && sheet->format != FORMAT_SUMMARY)
            put_note(sheet, "", "Remedy: %s", outage->remedy);
    }
    for (uint32_t i = 0; i < notes->thread_problems.count; i++) {
        const struct key *problem = notes->thread_problems.keys[i];
        put_note(sheet, "Unavailable", "some counts of %s: %s",
                 quantity_of(problem->uses, "thread", "threads").text, problem->text);
    }
}

static void write_incomplete(struct sheet *sheet, const struct results *results, uint32_t most)
{
    const struct notes *notes = &results->findings.notes;
    /* Workers that their parent has terminated, and whose totals are known. */
    const bool harmless = ending_is_good(&results->overview.ending) && !notes->has_unseen_end;
    SCOPED_STRING killed = keyset_joined(&notes->killed, most);
    SCOPED_STRING running = keyset_joined(&notes->running, most);
    if (*killed && !(harmless && sheet->format == FORMAT_SUMMARY))
        put_note(sheet, "Incomplete", "%s: killed or crashed%s. > marks a lower bound.", killed,
                 notes->has_unseen_end ? ", and no observer saw when" : "");
    if (*running)
        put_note(sheet, "Incomplete", "%s: still running. > marks a lower bound.", running);
}

static char *hosts_where(const struct account *account, unsigned observer, uint32_t most)
{
    struct keyset names = {0};
    for (uint32_t h = 0; h < account->host_count; h++)
        if (account->hosts[h].observer == observer)
            keyset_add(&names, 0, account->hosts[h].name);
    return keyset_joined(&names, most);
}

static void write_gaps(struct sheet *sheet, const struct overview *overview, uint32_t most)
{
    static const char missing[] =
        "no row has the short commands, and killed processes have lower bounds at best";
    const struct account *account = &overview->account;
    const struct value time = account->time, cpu_time = account->cpu_time;
    const bool brief = sheet->format == FORMAT_SUMMARY;
    SCOPED_STRING killed = hosts_where(account, OBSERVER_KILLED, most);
    SCOPED_STRING absent = hosts_where(account, OBSERVER_NONE, most);
    for (uint32_t i = 0; i < account->warnings.count && i < most; i++)
        put_note(sheet, "Observer", "%s", account->warnings.keys[i]->text);
    if (*killed && (account->host_count > 1 || !account->warnings.count))
        put_note(sheet, "Observer", "killed on %s, so %s", killed, missing);
    /* Nobody is told that a part, or the bare preload, has none. */
    if (*absent && account->of_commands.parts && !account->warnings.count &&
        (!brief || cpu_time.partial))
        put_note(sheet, "Observer", "none ran on %s, so %s", absent, missing);
    if (time.excuse.reason)
        put_note(sheet, time.partial ? "Lower bound" : "Unavailable", "the run's wall time: %s",
                 time.excuse.reason);
    if (cpu_time.excuse.reason)
        put_note(sheet, cpu_time.partial ? "Lower bound" : "Unavailable", "the run's CPU time: %s",
                 cpu_time.excuse.reason);
    if (overview->gaps.work && overview->all.processes)
        put_note(sheet, "Lower bound", "the sums over processes: %s", overview->gaps.work);
}

static void write_damages(struct sheet *sheet, const struct overview *overview, uint32_t most)
{
    for (uint32_t i = 0; i < overview->damage_count && i < most; i++)
        put_note(sheet, "Damaged", "%s is left out: %s", path_file_name(overview->damages[i].path),
                 overview->damages[i].problem);
    if (overview->damage_count > most)
        put_note(sheet, "", "and %u more, which --all lists", overview->damage_count - most);
}

static void write_losses(struct sheet *sheet, const struct notes *notes, uint32_t most)
{
    if (notes->dropped_calls)
        put_note(sheet, "Dropped", "%s, suspended, beyond a limit or inside another marker",
                 quantity_of(notes->dropped_calls, "region call", "region calls").text);
    if (notes->dropped_threads)
        put_note(sheet, "Dropped", "%s that ran unmeasured, which no sum includes",
                 quantity_of(notes->dropped_threads, "thread", "threads").text);
    SCOPED_STRING causes = keyset_joined(&notes->unsaved_causes, most);
    if (notes->unsaved_bytes)
        put_note(sheet, "Dropped", "%s of threads and regions: %s",
                 quantity_of(notes->unsaved_bytes, "byte", "bytes").text, causes);
    for (uint32_t i = 0; i < notes->unseen_mpi.count; i++)
        put_note(sheet, "MPI", "some or all calls are not measured: %s",
                 notes->unseen_mpi.keys[i]->text);
    SCOPED_STRING ends = keyset_joined(&notes->ends, most);
    if (notes->unmatched_ends)
        put_note(sheet, "Ignored", "%s without a matching begin%s%s",
                 quantity_of(notes->unmatched_ends, "region end", "region ends").text,
                 *ends ? ": " : "; PERFRT_STACKS=1 shows where", ends);
    if (notes->estimated.count)
        put_note(sheet, "Estimates",
                 "~ marks counts that shared the hardware and were scaled up, from as little as "
                 "%.1f%% of the time. Count fewer events for exact values.",
                 100 * notes->lowest_coverage);
}

static void write_warnings(struct sheet *sheet, const struct notes *notes, uint32_t most)
{
    const struct keyset *warnings = &notes->warnings;
    for (uint32_t i = 0; i < warnings->count && i < most; i++) {
        const struct key *warning = warnings->keys[i];
        if (warning->uses == 1)
            put_note(sheet, "Warning", "%s", warning->text);
        else
            put_note(sheet, "Warning", "%s (%s)", warning->text,
                     quantity_of(warning->uses, "time", "times").text);
    }
    if (warnings->count > most)
        put_note(sheet, "", "and %u more, which --all lists", warnings->count - most);
}

static void write_caveats(struct sheet *sheet, const struct notes *notes)
{
    SCOPED_STRING user_only = keyset_joined(&notes->user_only, UINT32_MAX);
    if (*user_only)
        put_note(sheet, "User mode", "%s: what happens in the kernel is not counted", user_only);
    for (uint32_t i = 0; i < notes->naming_problems.count; i++)
        put_note(sheet, "No lines", "%s", notes->naming_problems.keys[i]->text);
    for (uint32_t i = 0; i < notes->unseen_openmp.count; i++)
        put_note(sheet, "OpenMP", "some or all parallel regions are not measured: %s",
                 notes->unseen_openmp.keys[i]->text);
    if (notes->has_spawned)
        put_note(sheet, "Spawned",
                 "ranks from %d on came from MPI_Comm_spawn, and count from 0 in the program",
                 notes->first_spawned);
    if (notes->adopted_threads)
        put_note(sheet, "Threads", "%s measured from the first marker on, not from the start",
                 quantity_of(notes->adopted_threads, "thread", "threads").text);
    if (notes->found_threads)
        put_note(sheet, "Threads", "%s first seen as the process ended, so without wall time",
                 quantity_of(notes->found_threads, "thread", "threads").text);
    if (notes->unread_threads)
        put_note(sheet, "Threads", "%s could not be read as the process ended",
                 quantity_of(notes->unread_threads, "thread", "threads").text);
    if (notes->folded_threads)
        put_note(sheet, "Threads",
                 "%s summed by origin, in rows such as \"x100\"; the spread among them is unknown",
                 quantity_of(notes->folded_threads, "thread", "threads").text);
}

/* The keys of the metrics that lack this input; for a null one, of those that are split. */
static char *keys_of(const struct overview *overview, const char *input)
{
    char *list = NULL;
    for (uint32_t m = 0; m < overview->metrics.count; m++) {
        const struct metric *metric = &overview->metrics.items[m];
        if (input ? span_is(overview_lacking_input(overview, metric), input) : metric->split)
            string_append(&list, ", ", "%s", metric->key);
    }
    return list;
}

/* A metric that lacks an input everywhere gets a note in place of a column. */
static void write_metric_caveats(struct sheet *sheet, const struct overview *overview)
{
    const struct metric_set *metrics = &overview->metrics;
    struct keyset inputs = {0};
    for (uint32_t m = 0; m < metrics->count; m++) {
        const struct span lacking = overview_lacking_input(overview, &metrics->items[m]);
        SCOPED_STRING input = new_string("%.*s", (int)lacking.length, lacking.at);
        if (!*input || keyset_add(&inputs, 0, input)->uses > 1)
            continue;
        SCOPED_STRING why = overview_why_lacking(overview, &metrics->items[m]);
        put_note(sheet, "Unavailable", "%s: %s", keys_of(overview, input), why);
    }
    for (uint32_t g = 0; g < metrics->group_count; g++)
        if (metrics->groups[g]->problem)
            put_note(sheet, "Unavailable", "in the group %s", metrics->groups[g]->problem);
    if (overview->all.threads > 1 && overview_has_metrics(overview))
        put_note(sheet, "Metrics",
                 "for several threads, from the summed counts and the elapsed "
                 "time; n/a if a thread lacks an input");
}

static void write_notes(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    const struct notes *notes = &results->findings.notes;
    /* A summary follows the run itself, which has just printed its warnings. */
    const bool brief = sheet->format == FORMAT_SUMMARY;
    const uint32_t most =
        brief ? LONGEST_LIST : report_limit(&results->report, UINT32_MAX, LONGEST_LIST);
    SCOPED_STRING split = keys_of(overview, NULL);
    bool partial = overview->loss;
    for (uint32_t e = 0; e < overview->event_count; e++)
        partial |= totals_get(&overview->all.counts, e).partial;

    IN_TABLE(sheet, .name = "notes", .title = "Notes") {
        write_damages(sheet, overview, most);
        write_incomplete(sheet, results, most);
        write_outages(sheet, notes);
        put_profile_problems(sheet, &overview->profile, most);
        write_losses(sheet, notes, most);
        write_gaps(sheet, overview, most);
        if (!brief) {
            write_warnings(sheet, notes, most);
            write_caveats(sheet, notes);
        }
        if (split)
            put_note(sheet, "Estimates",
                     "%s: the events were counted in different sets, which took turns, so the "
                     "value holds only if the program behaves evenly.",
                     split);
        if (!brief)
            write_metric_caveats(sheet, overview);
        if (partial && sheet->format == FORMAT_TABLE)
            put_note(sheet, "Sums", "> marks a sum that lacks what was not measured");
    }
}

const struct section notes_section = {FORMAT_TABLE | FORMAT_SUMMARY | FORMAT_HTML,
                                      .write = write_notes};
