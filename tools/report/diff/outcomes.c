#include "tools/report/diff/outcomes.h"

#include <string.h>

#include "tools/lib/memory.h"

/* Of a run's time. Below the first, a program may come and go by chance. */
static const double NOTABLE_SHARE = 0.02, MAIN_SHARE = 0.5;

static uint32_t program_id(struct outcomes *outcomes, const char *program)
{
    const uint32_t id = keyset_add_text(&outcomes->names, "%.15s", program)->id;
    (void)ELEMENT(outcomes->programs, outcomes->program_count, id);
    return id;
}

static void add_use(struct outcomes *outcomes, const struct overview *run, const char *program)
{
    const struct key *recorded = keyset_find(&run->program_names, 0, program);
    const struct key *brief = keyset_find(&run->shorts.names, 0, program);
    const uint64_t starts = (recorded ? run->programs[recorded->id].processes : 0) +
                            (brief ? run->shorts.programs[brief->id].commands : 0);
    const double seconds = (recorded ? run->programs[recorded->id].time.sum.number : 0) +
                           (brief ? run->shorts.programs[brief->id].time.sum.number : 0);
    const uint32_t id = program_id(outcomes, program);
    struct program_use *use = &outcomes->programs[id];
    use->most_starts = starts > use->most_starts ? starts : use->most_starts;
    use->most_share = fmax(use->most_share, seconds / run->account.time.number);
    use->runs += use->last_run != outcomes->runs;
    use->last_run = outcomes->runs;
}

/* What a launcher or an engine leaves behind has no runtime, and is not the program's. A
 * `sleep` has no work to do, and a shell that waits for it to go on is left behind too. */
static void add_census(struct outcomes *outcomes, const struct account *account)
{
    const struct census *census = &account->census;
    uint32_t left = 0, maybe_left = 0;
    for (uint32_t i = 0; i < census->leftover_count; i++) {
        const struct leftover *leftover = &census->leftovers[i];
        const enum leftover_kind kind = leftover->kind;
        if (!strcmp(leftover->program, "sleep"))
            continue;
        maybe_left++;
        const bool is_job =
            kind == LEFT_JOB || (kind == LEFT_UNMEASURED_JOB && !account->has_outsiders);
        if (is_job)
            keyset_add(&outcomes->jobs, 0, leftover->program);
        if (is_job || kind == LEFT_IDLE || (kind == LEFT_UNMEASURED && !account->has_outsiders)) {
            keyset_add(&outcomes->left, 0, leftover->program);
            left++;
        }
    }
    if (left > outcomes->most_left)
        outcomes->most_left = left;
    if (maybe_left > outcomes->most_maybe_left)
        outcomes->most_maybe_left = maybe_left;
    if (outcomes->runs == 1 || census->marked < outcomes->fewest_marked)
        outcomes->fewest_marked = census->marked;
    for (uint32_t i = 0; i < census->unmeasured.count; i++) {
        const struct key *program = census->unmeasured.keys[i];
        struct key *most = keyset_add(&outcomes->unmeasured, 0, program->text);
        most->value = program->value > most->value ? program->value : most->value;
    }
}

void outcomes_add(struct outcomes *outcomes, const struct overview *run)
{
    const struct ending *ending = &run->ending;
    if (!outcomes->command)
        outcomes->command = new_string("%s", run->command ? run->command : "");
    outcomes->runs++;
    add_census(outcomes, &run->account);
    outcomes->lacks_observer |= !ending->is_observed;
    outcomes->lacks_statuses |= !ending->is_observed && !ending->has_statuses;
    for (uint32_t p = 0; p < run->program_count; p++)
        add_use(outcomes, run, run->program_names.keys[p]->text);
    for (uint32_t p = 0; p < run->shorts.program_count; p++)
        add_use(outcomes, run, run->shorts.programs[p].name);
    for (uint32_t i = 0; i < ending->mishap_count; i++) {
        const struct mishap *mishap = &ending->mishaps[i];
        SCOPED_STRING text = ending_mishap_text(ending, mishap);
        if (!text)
            continue;
        const uint32_t id = keyset_add(&outcomes->texts, 0, text)->id;
        struct outcome *failure = ELEMENT(outcomes->failures, outcomes->failure_count, id);
        failure->most = mishap->count > failure->most ? mishap->count : failure->most;
        failure->program = program_id(outcomes, mishap->program);
        failure->has_record |= mishap->has_record;
    }
}

/* A loop that waits for a command to succeed has more failures only with as many more starts. */
static char *new_failure(const struct outcomes *side, const struct outcomes *other)
{
    for (uint32_t i = 0; i < side->failure_count; i++) {
        const struct outcome *ours = &side->failures[i];
        const char *text = side->texts.keys[i]->text;
        const struct key *known = keyset_find(&other->texts, 0, text);
        if (!ours->has_record && other->lacks_observer)
            continue;
        if (!known)
            return new_string("%s", text);
        const struct outcome *theirs = &other->failures[known->id];
        if (ours->most > theirs->most && side->programs[ours->program].most_starts &&
            side->programs[ours->program].most_starts + theirs->most <
                other->programs[theirs->program].most_starts + ours->most)
            return new_string("%s %s", text, quantity_of(ours->most, "time", "times").text);
    }
    return NULL;
}

static bool has_program(const struct outcomes *side, const char *name)
{
    return keyset_find(&side->names, 0, name) || keyset_find(&side->unmeasured, 0, name);
}

/* Unlike bash, dash starts no process for a name that is not in PATH, and so leaves no trace of it.
 * A script may `sleep` only if it has to wait. */
static const char *program_lacking(const struct outcomes *from, const struct outcomes *in)
{
    const bool hides_it = has_program(in, "sh") || has_program(in, "dash");
    for (uint32_t p = 0; p < from->program_count; p++) {
        const struct program_use *use = &from->programs[p];
        const char *name = from->names.keys[p]->text;
        if (!has_program(in, name) && (use->most_share > MAIN_SHARE ||
                                       (hides_it && use->most_share > NOTABLE_SHARE &&
                                        use->runs == from->runs && strcmp(name, "sleep") != 0)))
            return name;
    }
    return NULL;
}

static bool has_other_programs(const struct outcomes *side, const struct outcomes *other)
{
    for (uint32_t p = 0; p < side->program_count; p++)
        if (!keyset_find(&other->names, 0, side->names.keys[p]->text))
            return true;
    return false;
}

/* Other commands may well run other programs, but a shell that ran none has missed one. */
static bool should_run_the_same(const struct outcomes *side, const struct outcomes *other)
{
    const char *only = side->names.count == 1 ? side->names.keys[0]->text : "";
    return !strcmp(side->command, other->command) || !strcmp(only, "sh") || !strcmp(only, "bash");
}

/* Daemons that both sides leave behind are no news. */
static char *new_leftover(const struct outcomes *side, const struct outcomes *other)
{
    if (side->most_left <= other->most_maybe_left || other->lacks_observer)
        return NULL;
    uint32_t named = 0;
    while (named + 1 < side->left.count &&
           keyset_find(&other->left, 0, side->left.keys[named]->text))
        named++;
    return new_string("%s ran on after the command had ended", side->left.keys[named]->text);
}

static char *lost_runtime(const struct outcomes *side, const struct outcomes *other)
{
    for (uint32_t i = 0; side->fewest_marked < other->fewest_marked && i < side->unmeasured.count;
         i++) {
        const struct key *ours = side->unmeasured.keys[i];
        const struct key *theirs = keyset_find(&other->unmeasured, 0, ours->text);
        if (!theirs || theirs->value < ours->value)
            return new_string("%s ran without the runtime (it is static, or LD_PRELOAD was "
                              "dropped) and left no regions",
                              ours->text);
    }
    return NULL;
}

char *outcomes_worse(const struct outcomes *side, const struct outcomes *other, bool for_regions)
{
    char *mishap = other->lacks_statuses ? NULL : new_failure(side, other);
    if (!mishap)
        mishap = new_leftover(side, other);
    if (!mishap && for_regions)
        mishap = lost_runtime(side, other);
    if (mishap || side->lacks_observer || !should_run_the_same(side, other) ||
        has_other_programs(side, other))
        return mishap;
    const char *lacking = program_lacking(other, side);
    return lacking ? new_string("%s did not run or was not found", lacking) : NULL;
}
