/* Findings about counts that are not what the user asked for. */
#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

enum { NAMED_EVENTS = 6 };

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
