#include "tools/report/diff/pooled_profile.h"

#include "tools/lib/memory.h"

static const char *copy_of(const char *text)
{
    return text ? new_string("%s", text) : NULL;
}

static uint32_t add_library(struct pooled_profile *pool, const struct sampled_library *library)
{
    struct profile *sum = &pool->profile;
    struct key *key = keyset_add_text(&pool->libraries, "%s\n%s", library->name,
                                      library->identity ? library->identity : "");
    if (!key->value) {
        *APPEND(sum->libraries, sum->library_count) =
            (struct sampled_library){.name = copy_of(library->name),
                                     .path = copy_of(library->path),
                                     .identity = copy_of(library->identity),
                                     .is_interpreter = library->is_interpreter};
        key->value = sum->library_count;
    }
    sum->libraries[key->value - 1].without_lines += library->without_lines;
    cost_add(&sum->libraries[key->value - 1].self, library->self);
    return key->value - 1;
}

static void add_function(struct pooled_profile *pool, const struct sampled_function *function,
                         uint32_t library)
{
    struct profile *sum = &pool->profile;
    struct key *key = keyset_add_text(&pool->functions, "%u %u %s\n%s", library, function->kind,
                                      function->bare_name, function->file ? function->file : "");
    /* The first run's keep their positions, which its stacks name. */
    if (!key->value || !pool->runs) {
        *APPEND(sum->functions, sum->function_count) =
            (struct sampled_function){.kind = function->kind,
                                      .bare_name = copy_of(function->bare_name),
                                      .file = copy_of(function->file),
                                      .library = library};
        key->value = sum->function_count;
    }
    cost_add(&sum->functions[key->value - 1].self, function->self);
    cost_add(&sum->functions[key->value - 1].total, function->total);
}

void pooled_profile_add(struct pooled_profile *pool, const struct profile *profile)
{
    struct profile *sum = &pool->profile;
    if (!pool->runs)
        *sum = (struct profile){.was_asked_for = profile->was_asked_for,
                                .problems = profile->problems,
                                .nodes = profile->nodes,
                                .node_count = profile->node_count};
    else if (!profile->samples || !sum->samples)
        return;
    SCOPED uint32_t *libraries = new_array(profile->library_count, sizeof *libraries);
    for (uint32_t i = 0; i < profile->library_count; i++)
        libraries[i] = add_library(pool, &profile->libraries[i]);
    for (uint32_t f = 0; f < profile->function_count; f++)
        add_function(pool, &profile->functions[f], libraries[profile->functions[f].library]);
    sum->samples += profile->samples;
    sum->sampled_time += profile->sampled_time;
    sum->unrecorded += profile->unrecorded;
    sum->is_partial |= profile->is_partial;
    pool->runs++;
}

void pooled_profile_finish(struct pooled_profile *pool)
{
    struct profile *sum = &pool->profile;
    sum->sampled_time /= pool->runs;
    sum->unrecorded /= pool->runs;
    for (uint32_t f = 0; f < sum->function_count; f++)
        sum->functions[f].self.time /= pool->runs;
}
