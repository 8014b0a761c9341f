#include "tools/report/findings/flaw.h"

#include "tools/lib/memory.h"
#include "tools/report/read/choice.h"

enum { NAMED_PROCESSES = 4 };

static char *unfinished(const struct results *run)
{
    const struct census *census = &run->overview.account.census;
    const char *busy = census_left_busy(census);
    SCOPED_STRING running = keyset_joined(&census->running, NAMED_PROCESSES);
    if (!*running && busy)
        return new_string("has not ended, as %s was still busy after its command; make the command "
                          "wait for it",
                          busy);
    return *running ? new_string("has not ended, as %s still runs; wait for it", running) : NULL;
}

static char *failure(const struct results *run)
{
    const struct overview *overview = &run->overview;
    SCOPED_STRING cause = ending_failure(&overview->ending);
    if (cause)
        return new_string("failed: %s; repeat the run", cause);
    if (overview->account.of_commands.unfinished || overview->account.of_ranks_commands.unfinished)
        return new_string(
            "has not ended, or its `perfrt run` was killed; wait for it or repeat it");
    return NULL;
}

static char *lost_records(const struct results *run)
{
    const struct overview *overview = &run->overview;
    const struct lacking_records *lacks = &overview->account.lacks;
    const uint32_t spooled = spooled_count(run->report.run);
    if (spooled)
        return new_string("has %s still in this host's spool; run `perfrt collect` once it has "
                          "ended",
                          quantity_of(spooled, "record", "records").text);
    const struct rank_ranges missing = overview->missing_ranks;
    if (missing.count)
        return new_string("has no record of rank %d%s; run `perfrt collect` on its hosts, or "
                          "repeat the run",
                          missing.items[0].first,
                          missing.count > 1 || missing.items[0].last > missing.items[0].first
                              ? " and others"
                              : "");
    if (lacks->processes || lacks->accounts)
        return new_string("is incomplete: %s; repeat the run",
                          lacks->processes ? lacks->processes : lacks->accounts);
    if (overview->loss)
        return new_string("lost regions or threads: %s", overview->loss);
    if (!overview->all.processes && !overview->shorts.commands)
        return new_string("measured nothing, as no process left a record: the program may be "
                          "static, or the result directory full");
    return NULL;
}

/* An end without a begin does not say whose it is, so any marker may lack that call. */
static char *broken_regions(const struct results *run)
{
    const struct call_tree *tree = &run->overview.regions;
    const char *pattern = run->report.view.region;
    const uint64_t unmatched = run->findings.notes.unmatched_ends;
    for (uint32_t n = 0; pattern && n < tree->count; n++) {
        const struct call_path *path = &tree->paths[n];
        if (!pattern_matches(pattern, path->name))
            continue;
        if (path->open)
            return new_string("left '%s' open; end each call, or choose another --region",
                              path->name);
        if (unmatched && region_kind_is_marked(path->kind))
            return new_string("has %s without a matching begin, so '%s' may lack calls; "
                              "PERFRT_STACKS=1 shows where",
                              quantity_of(unmatched, "region end", "region ends").text, path->name);
    }
    return NULL;
}

char *run_flaw(const struct results *run)
{
    /* Causes come before what follows from them. */
    char *(*const checks[])(const struct results *) = {unfinished, failure, lost_records,
                                                       broken_regions};
    char *flaw = NULL;
    for (size_t i = 0; i < COUNT_OF(checks) && !flaw; i++)
        flaw = checks[i](run);
    return flaw;
}
