#include "tools/report/diff/functions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/program.h"

/* In standard deviations. Hundreds of functions are compared at once. */
static const double CHANCE = 4;
/* The kernel splits CPU time by mode at its ticks, which are at most so many seconds apart. */
static const double LONGEST_TICK = 0.01;
static const double NOTABLE_WITHOUT_LINES = 0.02;

struct family {
    const char *builds[SIDES]; /* a library's identity, or null */
    bool has_several_builds;   /* on one side */
    bool hides_inlining;
};

struct comparison {
    const struct profile *const *profiles;
    struct function_changes changes;
    struct keyset names, family_names;
    struct family *families;
    uint32_t family_count;
    uint32_t *family_of[SIDES]; /* by library */
    uint32_t *change_of[SIDES]; /* by function; PROFILE_NONE for most stand-ins */
    struct keyset pairs;        /* of changes between which time may have moved */
};

/* Without a version or a wheel's hash: libm of libm.so.6, and of libm-2.17.so. */
static char *library_stem(const char *name)
{
    const char *suffix = strstr(name, ".so");
    size_t length = suffix ? (size_t)(suffix - name) : strlen(name);
    for (size_t i = 1; suffix && i < length; i++) {
        const char *rest = name + i + 1;
        if (name[i] == '-' &&
            (isdigit((unsigned char)rest[*rest == 'r']) || strspn(rest, "0123456789abcdef") == 8))
            length = i;
    }
    return new_string("%.*s%s", (int)length, name, suffix ? ".so" : "");
}

/* The name of the only program that the other run lacks, or null. */
static const char *own_program(const struct profile *profile, const struct profile *other)
{
    const char *found = NULL;
    for (uint32_t i = 0; i < profile->library_count; i++) {
        const struct sampled_library *library = &profile->libraries[i];
        bool is_own = library->path && !strstr(library->name, ".so");
        for (uint32_t j = 0; is_own && j < other->library_count; j++)
            is_own = strcmp(other->libraries[j].name, library->name) != 0;
        if (is_own && found && strcmp(found, library->name) != 0)
            return NULL;
        found = is_own ? library->name : found;
    }
    return found;
}

static void find_families(struct comparison *comparison)
{
    const struct profile *const *profiles = comparison->profiles;
    const char *renamed[SIDES] = {own_program(profiles[OLD], profiles[NEW]),
                                  own_program(profiles[NEW], profiles[OLD])};
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = profiles[side];
        comparison->family_of[side] = new_array(profile->library_count, sizeof(uint32_t));
        for (uint32_t i = 0; i < profile->library_count; i++) {
            const struct sampled_library *library = &profile->libraries[i];
            const bool is_renamed =
                renamed[OLD] && renamed[NEW] && !strcmp(library->name, renamed[side]);
            SCOPED_STRING stem = library_stem(is_renamed ? renamed[NEW] : library->name);
            const uint32_t id = keyset_add(&comparison->family_names, 0, stem)->id;
            struct family *family = ELEMENT(comparison->families, comparison->family_count, id);
            comparison->family_of[side][i] = id;
            family->has_several_builds |= family->builds[side] != NULL;
            family->builds[side] = library->identity;
            family->hides_inlining |=
                library->without_lines > NOTABLE_WITHOUT_LINES * library->self.time;
        }
    }
}

static bool is_one_build(const struct family *family)
{
    return !family->has_several_builds && family->builds[OLD] && family->builds[NEW] &&
           !strcmp(family->builds[OLD], family->builds[NEW]);
}

static bool names_python(const struct profile *profile)
{
    for (uint32_t f = 0; f < profile->function_count; f++)
        if (profile->functions[f].kind == FUNCTION_PYTHON)
            return true;
    return false;
}

/* With a perf map Python's functions have their interpreter's time, so a run with one and a run
 * without compare only in the sum. */
static uint32_t find_change(struct comparison *comparison, int side,
                            const struct sampled_function *function, bool sums_python)
{
    const struct sampled_library *library = function_library(comparison->profiles[side], function);
    if (!library && function->kind != FUNCTION_KERNEL)
        return PROFILE_NONE;
    const uint32_t family = comparison->family_of[side][function->library];
    const bool is_python = function->kind == FUNCTION_PYTHON;
    const bool in_sum = sums_python && library && (is_python || library->is_interpreter);
    const bool is_nameless = function->kind == FUNCTION_UNNAMED;
    const bool has_offset = is_nameless && is_one_build(&comparison->families[family]);
    SCOPED_STRING name = in_sum                        ? new_string("(Python)")
                         : is_nameless && !has_offset  ? new_string("(unnamed code)")
                         : is_python && function->file ? new_string("%s (%s)", function->bare_name,
                                                                    path_file_name(function->file))
                                                       : new_string("%s", function->bare_name);
    const char *offset = has_offset ? strrchr(name, '+') : NULL;
    const struct key *key =
        keyset_add(&comparison->names, in_sum ? PROFILE_NONE : family, offset ? offset : name);
    struct function_change *change =
        ELEMENT(comparison->changes.items, comparison->changes.count, key->id);
    if (key->uses == 1)
        *change = (struct function_change){.name = new_string("%s", name),
                                           .family = family,
                                           .caller = PROFILE_NONE,
                                           .is_nameless = is_nameless};
    change->library = in_sum ? "python" : library ? library->name : NULL;
    return key->id;
}

static void add_side(struct comparison *comparison, int side, bool sums_python)
{
    const struct profile *profile = comparison->profiles[side];
    uint32_t *change_of = new_array(profile->function_count, sizeof *change_of);
    comparison->change_of[side] = change_of;
    for (uint32_t f = 0; f < profile->function_count; f++) {
        const struct sampled_function *function = &profile->functions[f];
        change_of[f] = find_change(comparison, side, function, sums_python);
        if (function->kind == FUNCTION_NOT_SAMPLED || function->kind == FUNCTION_RARE)
            comparison->changes.unknown[side] += function->self.time;
        if (change_of[f] == PROFILE_NONE)
            continue;
        struct function_change *change = &comparison->changes.items[change_of[f]];
        cost_add(&change->self[side], function->self);
        change->was_seen[side] |= function->total.time > 0;
    }
    comparison->changes.unknown[side] += profile->is_partial ? INFINITY : profile->unrecorded;
}

static double difference(const struct function_change *change)
{
    return change->self[NEW].time - change->self[OLD].time;
}

/* Samples are counts of chance events. One more than there were keeps 0 from being exact. */
static double noise(const struct comparison *comparison, const struct function_change *change)
{
    double variance = 0;
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = comparison->profiles[side];
        const struct cost self = change->self[side];
        double period = profile->sampled_time / (double)profile->samples;
        if (self.samples || !change->library)
            period =
                change->library ? fmax(period, self.time / (double)self.samples) : LONGEST_TICK;
        /* Had nothing changed, this side could have expected the larger time too. */
        variance += period * (fmax(self.time, (self.time + change->self[!side].time) / 2) + period);
    }
    return CHANCE * sqrt(variance);
}

static void note_move(struct function_change *change, const struct function_change *other)
{
    const double time = fabs(difference(other));
    change->moved = fmin(change->moved + time, fabs(difference(change)));
    if (time > change->most_moved) {
        change->most_moved = time;
        change->moved_to = other->name;
    }
}

/* What one has gained, the other may have lost. */
static void relate(struct comparison *comparison, uint32_t first, uint32_t second)
{
    struct function_change *a = &comparison->changes.items[first];
    struct function_change *b = &comparison->changes.items[second];
    const uint64_t pair =
        first < second ? (uint64_t)first << 32 | second : (uint64_t)second << 32 | first;
    if (difference(a) * difference(b) < 0 && keyset_add(&comparison->pairs, pair, "")->uses == 1) {
        note_move(a, b);
        note_move(b, a);
    }
}

/* Without debug information, an inlined function's time is its caller's. */
static void relate_callers(struct comparison *comparison, int side)
{
    const struct profile *profile = comparison->profiles[side];
    const uint32_t *change_of = comparison->change_of[side];
    for (const struct stack_node *node = profile->nodes;
         node < profile->nodes + profile->node_count; node++) {
        if (node->function == PROFILE_NONE || change_of[node->function] == PROFILE_NONE)
            continue;
        struct function_change *change = &comparison->changes.items[change_of[node->function]];
        for (const struct stack_node *above = &profile->nodes[node->parent];
             above->function != PROFILE_NONE; above = &profile->nodes[above->parent]) {
            const uint32_t caller = change_of[above->function];
            if (caller == PROFILE_NONE)
                break;
            if (node->total.time > change->caller_time) {
                change->caller_time = node->total.time;
                change->caller = caller;
            }
            if (!comparison->families[change->family].hides_inlining ||
                comparison->changes.items[caller].family != change->family)
                break;
            relate(comparison, change_of[node->function], caller);
        }
    }
}

/* A function that ends with a jump leaves no frame, so what it calls looks like its sibling. And
 * any function may be among those that the other run has no name for. */
static void relate_others(struct comparison *comparison, uint32_t index)
{
    const struct function_change *items = comparison->changes.items, *change = &items[index];
    if (!comparison->families[change->family].hides_inlining)
        return;
    for (uint32_t i = 0; i < comparison->changes.count; i++) {
        const struct function_change *other = &items[i];
        const bool came_or_went = change->was_seen[OLD] != change->was_seen[NEW] ||
                                  other->was_seen[OLD] != other->was_seen[NEW];
        if (other->family == change->family && came_or_went &&
            (other->caller == change->caller || other->is_nameless != change->is_nameless))
            relate(comparison, index, i);
    }
}

static int surest_first(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    if ((a->sure == 0) != (b->sure == 0))
        return a->sure != 0 ? -1 : 1;
    const double of_a = fabs(difference(a)), of_b = fabs(difference(b));
    return of_a != of_b ? ORDER(of_b, of_a) : strcmp(a->name, b->name);
}

static char *why_one_sided(const struct profile *profile, const char *side)
{
    return new_string("only one run has a profile; the %s one %s%s", side,
                      profile->problems.count  ? "has none: "
                      : profile->was_asked_for ? "was too short to be sampled"
                                               : "was not sampled, so repeat it with `perfrt run "
                                                 "--profile on`",
                      profile->problems.count ? profile->problems.keys[0]->text : "");
}

struct function_changes functions_compare(const struct profile *const profiles[SIDES])
{
    struct comparison comparison = {.profiles = profiles};
    struct function_changes *changes = &comparison.changes;
    if (!profiles[OLD]->samples != !profiles[NEW]->samples)
        changes->problem = profiles[OLD]->samples ? why_one_sided(profiles[NEW], "new")
                                                  : why_one_sided(profiles[OLD], "old");
    if (!profiles[OLD]->samples || !profiles[NEW]->samples)
        return *changes;
    find_families(&comparison);
    for (int side = 0; side < SIDES; side++)
        add_side(&comparison, side, names_python(profiles[OLD]) != names_python(profiles[NEW]));
    if (!changes->items)
        return *changes;
    for (int side = 0; side < SIDES; side++)
        relate_callers(&comparison, side);
    for (uint32_t i = 0; i < changes->count; i++)
        if (fabs(difference(&changes->items[i])) > noise(&comparison, &changes->items[i]))
            relate_others(&comparison, i);
    for (uint32_t i = 0; i < changes->count; i++) {
        struct function_change *change = &changes->items[i];
        const double gain = difference(change);
        const double sure = fabs(gain) - noise(&comparison, change) - change->moved -
                            changes->unknown[gain > 0 ? OLD : NEW];
        change->sure = sure > 0 ? copysign(sure, gain) : 0;
        changes->sure_count += sure > 0;
    }
    qsort(changes->items, changes->count, sizeof *changes->items, surest_first);
    return *changes;
}
