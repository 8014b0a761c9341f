/* What follows from a profile's tree: totals, orders and labels. */
#include <fnmatch.h>
#include <string.h>

#include "tools/report/reduce/profile_builder.h"

static void sum_nodes(struct profile *profile)
{
    for (uint32_t n = profile->node_count; n-- > 0;) {
        struct stack_node *node = &profile->nodes[n];
        cost_add(&node->total, node->self);
        if (node->function != PROFILE_NONE)
            profile->functions[node->function].first_node = n;
        if (n)
            cost_add(&profile->nodes[node->parent].total, node->total);
    }
    profile->time = profile->nodes->total.time;
    profile->samples = profile->nodes->total.samples;
}

/* A stack counts once for a function or library, however often it passes through. */
static void sum_functions(struct profile *profile)
{
    SCOPED uint32_t *function_met = new_array(profile->function_count, sizeof *function_met);
    SCOPED uint32_t *library_met = new_array(profile->library_count, sizeof *library_met);
    struct keyset parts = {0};
    for (uint32_t n = 1; n < profile->node_count; n++) {
        const struct stack_node *leaf = &profile->nodes[n];
        if (leaf->self.time <= 0)
            continue;
        struct sampled_function *function = &profile->functions[leaf->function];
        cost_add(&function->self, leaf->self);
        cost_add(&profile->libraries[function->library].self, leaf->self);
        const uint32_t id =
            keyset_add(&parts, (uint64_t)leaf->within << 32 | leaf->function, "")->id;
        struct region_part *part = ELEMENT(profile->parts, profile->part_count, id);
        part->region = leaf->within;
        part->function = leaf->function;
        cost_add(&part->self, leaf->self);
        for (const struct stack_node *node = leaf; node->function != PROFILE_NONE;
             node = &profile->nodes[node->parent]) {
            function = &profile->functions[node->function];
            if (function_met[node->function] != n)
                cost_add(&function->total, leaf->self);
            if (library_met[function->library] != n)
                cost_add(&profile->libraries[function->library].total, leaf->self);
            function_met[node->function] = library_met[function->library] = n;
        }
    }
    release(parts.keys);
}

static bool lies_under(const struct profile *profile, const struct stack_node *node, uint32_t host)
{
    while ((node = &profile->nodes[node->parent])->function != PROFILE_NONE)
        if (node->function == host)
            return true;
    return false;
}

static void find_hosts(struct profile *profile)
{
    const struct profile_builder *builder = profile->builder;
    SCOPED double *most = new_array(profile->function_count, sizeof *most);
    for (uint32_t i = 0; i < builder->host_count; i++) {
        const uint64_t pair = builder->hosts.keys[i]->scope;
        struct sampled_function *function = &profile->functions[pair >> 32];
        const double share = builder->host_times[i] / function->self.time;
        /* A function with a name may mostly have run as itself. */
        if (pair >> 32 == (uint32_t)pair || !(share > most[pair >> 32]) ||
            (share <= 0.5 && function->kind != FUNCTION_UNNAMED))
            continue;
        most[pair >> 32] = share;
        function->host = (uint32_t)pair;
        function->host_part = share > 1 - 1e-9 ? HOST_OF_ALL
                              : share > 0.5    ? HOST_OF_MOST
                                               : HOST_OF_SOME;
    }
    /* Its total time is in the row too. */
    for (const struct stack_node *node = profile->nodes;
         node < profile->nodes + profile->node_count; node++) {
        struct sampled_function *function =
            node->function == PROFILE_NONE ? NULL : &profile->functions[node->function];
        if (function && function->host_part == HOST_OF_ALL &&
            !lies_under(profile, node, function->host))
            function->host_part = HOST_OF_MOST;
    }
}

/* Costs that lie `stride` bytes apart. */
struct costs {
    const char *first;
    size_t stride;
    const char *second; /* decides ties; may be null */
};

static int most_first(const void *left, const void *right, void *context)
{
    const struct costs *costs = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const char *const bases[] = {costs->first, costs->second};
    for (size_t i = 0; i < COUNT_OF(bases) && bases[i]; i++) {
        const struct cost *of_a = (const void *)(bases[i] + a * costs->stride);
        const struct cost *of_b = (const void *)(bases[i] + b * costs->stride);
        if (of_a->time != of_b->time)
            return ORDER(of_b->time, of_a->time);
    }
    return ORDER(a, b);
}

#define ORDER_BY(items, count, first, second)                                                      \
    ((count) ? sorted_positions(count, most_first,                                                 \
                                &(struct costs){(const char *)&(items)->first, sizeof *(items),    \
                                                (const char *)&(items)->second})                   \
             : NULL)

static void link_children(struct profile *profile)
{
    SCOPED uint32_t *order = ORDER_BY(profile->nodes, profile->node_count, total, self);
    for (uint32_t i = profile->node_count; i-- > 0;) {
        struct stack_node *node = &profile->nodes[order[i]];
        if (!order[i] || node->total.time <= 0)
            continue;
        node->next_sibling = profile->nodes[node->parent].first_child;
        profile->nodes[node->parent].first_child = order[i];
    }
}

/* Ways to tell namesakes apart. Each gives a new string, or null. */
static char *with_parameters(const struct profile *profile, const struct sampled_function *function)
{
    (void)profile;
    return new_string("%s", function->full_name);
}

static char *with_file(const struct profile *profile, const struct sampled_function *function)
{
    (void)profile;
    return function->file ? new_string("%s (%s)", function->label, path_file_name(function->file))
                          : NULL;
}

static char *with_library(const struct profile *profile, const struct sampled_function *function)
{
    return new_string("%s (%s)", function->label, profile->libraries[function->library].name);
}

static char *with_line(const struct profile *profile, const struct sampled_function *function)
{
    (void)profile;
    return function->line ? new_string("%s (line %u)", function->label, function->line) : NULL;
}

/* A function that only the summary's callers have must not make a namesake of its own leaf. */
static bool counts_as_namesake(const struct profile *profile, const struct sampled_function *of)
{
    return (profile->builder->detail == PROFILE_WHOLE ? of->total : of->self).time > 0;
}

/* Whether a stray sample or two fall in a namesake is chance, and must not rename the function. */
static bool is_stray(const struct sampled_function *function, uint64_t most_samples)
{
    enum { STRAY_SAMPLES = 5, RARER = 10 };
    return function->total.samples <= STRAY_SAMPLES &&
           function->total.samples * RARER < most_samples;
}

/* Changes the labels of each group of namesakes in which that makes a difference. */
static void refine_labels(struct profile *profile,
                          char *(*longer)(const struct profile *, const struct sampled_function *))
{
    struct keyset labels = {0}, variants = {0};
    SCOPED char **texts = new_array(profile->function_count, sizeof *texts);
    SCOPED struct namesakes {
        uint64_t most_samples;
        uint32_t variants, steady_variants;
    } *groups = new_array(profile->function_count, sizeof *groups);
    SCOPED uint32_t *group_of = new_array(profile->function_count, sizeof *group_of);
    for (uint32_t f = 0; f < profile->function_count; f++) {
        const struct sampled_function *function = &profile->functions[f];
        struct namesakes *group =
            &groups[group_of[f] = keyset_add(&labels, 0, function->label)->id];
        if (function->total.samples > group->most_samples)
            group->most_samples = function->total.samples;
    }
    for (uint32_t f = 0; f < profile->function_count; f++) {
        const struct sampled_function *function = &profile->functions[f];
        struct namesakes *group = &groups[group_of[f]];
        if (!counts_as_namesake(profile, function))
            continue;
        OWNED_BY(texts)
            texts[f] = longer(profile, function);
        struct key *variant = keyset_add(&variants, group_of[f], texts[f] ? texts[f] : "");
        group->variants += variant->uses == 1;
        if (!is_stray(function, group->most_samples))
            group->steady_variants += !variant->value++;
    }
    for (uint32_t f = 0; f < profile->function_count; f++) {
        const struct namesakes *group = &groups[group_of[f]];
        const bool strays = is_stray(&profile->functions[f], group->most_samples);
        if (texts[f] && (strays ? group->variants : group->steady_variants) > 1)
            profile->functions[f].label = new_string("%s", texts[f]);
    }
    release(labels.keys);
    release(variants.keys);
}

static bool is_lambda(const struct sampled_function *function)
{
    return fnmatch("*{lambda*}::operator()*", function->name, 0) == 0 ||
           fnmatch("*$_*[0-9]::operator()*", function->name, 0) == 0;
}

/* Not by their times, which may be the other way round in the next run. */
static int in_lasting_order(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct sampled_function *a = &profile->functions[*(const uint32_t *)left];
    const struct sampled_function *b = &profile->functions[*(const uint32_t *)right];
    if (counts_as_namesake(profile, a) != counts_as_namesake(profile, b))
        return counts_as_namesake(profile, a) ? -1 : 1;
    if (a->library != b->library)
        return strcmp(profile->libraries[a->library].identity,
                      profile->libraries[b->library].identity);
    return a->start != b->start ? ORDER(a->start, b->start) : strcmp(a->identity, b->identity);
}

static void label_functions(struct profile *profile)
{
    for (uint32_t f = 0; f < profile->function_count; f++)
        profile->functions[f].label = profile->functions[f].bare_name = profile->functions[f].name;
    refine_labels(profile, with_parameters);
    for (uint32_t f = 0; f < profile->function_count; f++) {
        struct sampled_function *function = &profile->functions[f];
        function->name = function->label;
        /* Its number alone would be hard to find in the source. */
        if (function->file && function->line && is_lambda(function))
            function->label = new_string("%s (%s:%u)", function->name,
                                         path_file_name(function->file), function->line);
    }
    refine_labels(profile, with_file);
    refine_labels(profile, with_library);
    refine_labels(profile, with_line);
    struct keyset labels = {0};
    SCOPED uint32_t *order = sorted_positions(profile->function_count, in_lasting_order, profile);
    for (uint32_t i = 0; i < profile->function_count; i++) {
        struct sampled_function *function = &profile->functions[order[i]];
        const unsigned namesakes = (unsigned)keyset_add(&labels, 0, function->label)->uses;
        if (namesakes > 1)
            function->label = new_string("%s #%u", function->label, namesakes);
    }
    release(labels.keys);
}

void profile_sum_up(struct profile *profile)
{
    sum_nodes(profile);
    sum_functions(profile);
    find_hosts(profile);
    link_children(profile);
    profile->function_order = ORDER_BY(profile->functions, profile->function_count, self, total);
    profile->library_order = ORDER_BY(profile->libraries, profile->library_count, self, total);
    profile->line_order = ORDER_BY(profile->lines, profile->line_count, self, self);
    profile->part_order = ORDER_BY(profile->parts, profile->part_count, self, self);
    label_functions(profile);
}
