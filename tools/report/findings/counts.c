/* Findings about numbers that are not what the user asked for. */
#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

enum { NAMED_EVENTS = 6 };
static const double SHORT_IN_PAIRS = 10, LEAST_COST_SHARE = 0.01, LEAST_SHORT_CALLS = 10000;

void short_regions_add(struct short_regions *all, const struct process *process)
{
    const double cost = process->pair_cost;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            const double lost = cost * (double)region->calls;
            /* The user has not placed MPI's regions, and they cost less than markers. */
            if (region->kind == REGION_MPI ||
                !((double)region->calls >= LEAST_SHORT_CALLS &&
                  region->time < SHORT_IN_PAIRS * lost && lost >= LEAST_COST_SHARE * thread->time))
                continue;
            const struct key *key = keyset_add(&all->names, 0, region->name);
            struct short_region *sum = ELEMENT(all->items, all->count, key->id);
            sum->name = key->text;
            sum->calls += region->calls;
            sum->time += region->time;
            sum->pair_cost = cost;
            sum->lost = fmax(sum->lost, lost / thread->threads);
        }
    }
}

void rule_short_regions(struct findings *findings)
{
    const struct short_regions *all = &findings->short_regions;
    for (uint32_t i = 0; i < all->count; i++) {
        const struct short_region *region = &all->items[i];
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "short-region",
            .region = region->name,
            .text = new_string("'%s' is too short to measure well: its %s took %s each, and "
                               "measuring one costs about %s or more",
                               region->name, quantity_of(region->calls, "call", "calls").text,
                               quantity_time(region->time / (double)region->calls).text,
                               quantity_time(region->pair_cost).text),
            .remedy = "measure the loop around it instead",
            .lost = region->lost,
        };
    }
}

void rule_missing_counts(struct findings *findings)
{
    const struct notes *notes = &findings->notes;
    const struct finding missing = {
        .rule = "missing-counts",
        .remedy =
            "`perfrt doctor` on that host says what can be counted there, and how to get more",
        .repeats_a_note = true,
    };
    if (notes->chosen_in_vain.count) {
        SCOPED_STRING events = keyset_joined(&notes->chosen_in_vain, NAMED_EVENTS);
        SCOPED_STRING reasons = keyset_joined(&notes->their_reasons, 1);
        struct finding *finding = APPEND(findings->items, findings->count);
        *finding = missing;
        finding->text = new_string("%s could not be counted, though asked for%s%s", events,
                                   *reasons ? ": " : "", reasons);
    }
    if (notes->problem_threads) {
        SCOPED_STRING problems = keyset_joined(&notes->thread_problems, 1);
        struct finding *finding = APPEND(findings->items, findings->count);
        *finding = missing;
        finding->text =
            new_string("some counts of %s are missing: %s",
                       quantity_of(notes->problem_threads, "thread", "threads").text, problems);
    }
}

void rule_estimated_counts(struct findings *findings)
{
    const struct notes *notes = &findings->notes;
    if (!notes->estimated.count)
        return;
    SCOPED_STRING events = keyset_joined(&notes->estimated, NAMED_EVENTS);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "estimated-counts",
        .text = new_string("the counts of %s are estimates, scaled up from as little as %.1f%% of "
                           "the time",
                           events, 100 * notes->lowest_coverage),
        .remedy = "count fewer events in one run, and stop other users of the counters",
        .repeats_a_note = true,
    };
}
