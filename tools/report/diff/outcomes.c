#include "tools/report/diff/outcomes.h"

#include <string.h>

#include "tools/lib/memory.h"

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
    use->is_main |= seconds > run->account.time.number / 2;
}

void outcomes_add(struct outcomes *outcomes, const struct overview *run)
{
    const struct ending *ending = &run->ending;
    if (!outcomes->command)
        outcomes->command = new_string("%s", run->command ? run->command : "");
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

static const char *main_program_lacking(const struct outcomes *from, const struct outcomes *in)
{
    for (uint32_t p = 0; p < from->program_count; p++)
        if (from->programs[p].is_main && !keyset_find(&in->names, 0, from->names.keys[p]->text))
            return from->names.keys[p]->text;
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

char *outcomes_worse(const struct outcomes *side, const struct outcomes *other)
{
    char *failure = other->lacks_statuses ? NULL : new_failure(side, other);
    if (failure || side->lacks_observer || !should_run_the_same(side, other) ||
        has_other_programs(side, other))
        return failure;
    /* A shell starts no process for a command that it does not find. */
    const char *lacking = main_program_lacking(other, side);
    return lacking ? new_string("%s did not run or was not found", lacking) : NULL;
}
