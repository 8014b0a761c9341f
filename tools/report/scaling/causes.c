/* What stops a group from scaling: each piece's time on the most CPUs, beyond the ideal. */
#include <stdlib.h>

#include "tools/report/scaling/study.h"

/* Shares of the time on the most CPUs, below which a loss or a cause is not worth naming. One run
 * shows nothing of the noise, so there a cause needs as much as a loss. */
static const double LEAST_LOSS = 0.05, LEAST_CAUSE = 0.02;
/* In standard deviations of the samples. Hundreds of functions are compared at once. */
static const double CHANCE = 3;
enum { MOST_CAUSES = 8, MOST_IN_SENTENCE = 2 };

struct range {
    double middle, least, most, variance;
};

static struct piece piece_of(const struct study_run *run, uint32_t id)
{
    for (uint32_t i = 0; i < run->piece_count; i++)
        if (run->pieces[i].id == id)
            return run->pieces[i];
    return (struct piece){0};
}

/* From the runs that give the median time, since the pieces' own medians would not add up to it. */
static struct range range_of(const struct study_row *row, uint32_t id)
{
    struct range range = {.least = INFINITY};
    for (uint32_t i = 0; i < row->count; i++) {
        const struct piece piece = piece_of(row->runs[i], id);
        range.least = fmin(range.least, piece.time);
        range.most = fmax(range.most, piece.time);
    }
    for (int upper = 0; upper <= 1; upper++) {
        const struct piece piece = piece_of(row_middle(row, upper), id);
        range.middle += piece.time / 2;
        range.variance += piece.variance / 2.0 / row->count; /* the others have to agree */
    }
    return range;
}

static bool is_comparable(const struct study_group *group, enum piece_kind kind)
{
    const struct study_row *const rows[] = {group->baseline, group->largest};
    bool have_profiles = true, have_splits = true;
    for (size_t r = 0; r < COUNT_OF(rows); r++)
        for (uint32_t i = 0; i < rows[r]->count; i++) {
            have_profiles &= rows[r]->runs[i]->has_profile;
            have_splits &= !isnan(rows[r]->runs[i]->split[RANK_USEFUL].number);
        }
    if (kind == PIECE_REGION || kind == PIECE_MPI)
        return true;
    if (kind == PIECE_FUNCTION)
        return have_profiles;
    const bool is_left = kind == PIECE_IDLE_LEFT || kind == PIECE_START_AND_END_LEFT;
    return have_splits && (kind == PIECE_WAITING || is_left == have_profiles);
}

static int largest_first(const void *left, const void *right)
{
    return ORDER(((const struct cause *)right)->excess, ((const struct cause *)left)->excess);
}

static void keep_largest(struct causes *causes)
{
    if (causes->count)
        qsort(causes->items, causes->count, sizeof *causes->items, largest_first);
    causes->count = causes->count < MOST_CAUSES ? causes->count : MOST_CAUSES;
}

/* `shrink` is what ideal scaling does to a time. */
static void find_causes(const struct study *study, struct study_group *group, double shrink)
{
    const bool has_repeats = group->baseline->count > 1 && group->largest->count > 1;
    const double least =
        (has_repeats ? LEAST_CAUSE : LEAST_LOSS) * group->largest->figures[FIGURE_TIME].number;
    for (uint32_t id = 0; id < study->pieces.count; id++) {
        const struct key *key = study->pieces.keys[id];
        const struct range before = range_of(group->baseline, id);
        const struct range after = range_of(group->largest, id);
        const double excess = after.middle - shrink * before.middle;
        const double chance = CHANCE * sqrt(after.variance + shrink * shrink * before.variance);
        struct causes *causes = key->scope == PIECE_REGION ? &group->regions : &group->code;
        if (excess > fmax(least, chance) && after.least > shrink * before.most &&
            is_comparable(group, (enum piece_kind)key->scope))
            *APPEND(causes->items, causes->count) = (struct cause){
                key->text, (enum piece_kind)key->scope, before.middle, after.middle, excess};
    }
    keep_largest(&group->regions);
    keep_largest(&group->code);
}

char *cause_text(const struct cause *cause)
{
    switch (cause->kind) {
    case PIECE_REGION:
        return new_string("region %s", cause->name);
    case PIECE_FUNCTION:
        return new_string("function %s", cause->name);
    case PIECE_MPI:
        return new_string("%s", cause->name);
    case PIECE_WAITING:
        return new_string("waiting in %s", cause->name);
    case PIECE_IDLE:
        return new_string("serial time outside constructs");
    case PIECE_IDLE_LEFT:
        return new_string("serial time that is in no function");
    default:
        return new_string("starting and ending");
    }
}

static void name_causes(char **sentence, const char *lead, const struct causes *causes)
{
    for (uint32_t i = 0; i < causes->count && i < MOST_IN_SENTENCE; i++) {
        SCOPED_STRING text = cause_text(&causes->items[i]);
        string_append(sentence, i ? " and " : lead, "%s (%s)", text,
                      quantity_time(causes->items[i].excess).text);
    }
}

static char *explain(const struct study *study, struct study_group *group)
{
    const struct study_row *baseline = group->baseline, *largest = group->largest;
    SCOPED_STRING from = layout_text(baseline->runs[0]);
    if (!largest)
        return new_string("No comparable configuration has more CPUs than that of %s.", from);
    SCOPED_STRING to = layout_text(largest->runs[0]);
    const double shrink = study->is_weak ? 1 : 1 / largest->ideal;
    const double time = largest->figures[FIGURE_TIME].number;
    group->excess = time - shrink * baseline->figures[FIGURE_TIME].number;
    char *sentence = new_string("From %s to %s the %sspeed-up is %.2f of an ideal %s", from, to,
                                study->is_weak ? "scaled " : "", largest->speedup.number,
                                quantity_count(largest->ideal).text);
    if (group->excess < LEAST_LOSS * time) {
        string_append(&sentence, "; ", "nothing notable is lost");
    } else if (largest->runs[0]->figures[FIGURE_TIME].number <=
               shrink * baseline->runs[baseline->count - 1]->figures[FIGURE_TIME].number) {
        string_append(&sentence, "; ", "the loss is within the spread of the runs");
    } else {
        find_causes(study, group, shrink);
        string_append(&sentence, ", ", "so %s are lost", quantity_time(group->excess).text);
        name_causes(&sentence, ": in ", &group->code);
        name_causes(&sentence, group->code.count ? "; by region, in " : ": in ", &group->regions);
        if (!group->code.count && !group->regions.count)
            string_append(&sentence, ", ", "but no one part stands out from the noise");
    }
    if (row_lacked_cpus(baseline) || row_lacked_cpus(largest))
        string_append(&sentence, ". ", "Waiting for CPUs distorts this");
    if (row_guesses_threads(baseline) || row_guesses_threads(largest))
        string_append(&sentence, ". ", "The number of threads is a guess");
    if (baseline->count == 1 || largest->count == 1)
        string_append(&sentence, ". ", "Without repeats, the noise is unknown");
    string_append(&sentence, "", ".");
    return sentence;
}

void study_explain(struct study *study)
{
    for (uint32_t g = 0; g < study->group_count; g++)
        study->groups[g].sentence = explain(study, &study->groups[g]);
}
