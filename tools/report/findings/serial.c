/* The finding about OpenMP's workers that have nothing to do. */
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

static const double LEAST_LOSS_SECONDS = 0.2, LEAST_LOSS_SHARE = 0.2;

/* The shortest region that holds most of the loss, and so the innermost. */
static const char *find_region(const struct efficiencies *all, double loss)
{
    for (uint32_t r = all->region_count; r-- > 0;) {
        const struct efficiency *region = &all->regions[r].efficiency;
        if (region->savings[EFFICIENCY_OPENMP_SERIAL].number > loss / 2)
            return all->regions[r].name;
    }
    return NULL;
}

static bool is_serial(const struct profile *profile, uint32_t node)
{
    for (; node; node = profile->nodes[node].parent) {
        const struct stack_node *at = &profile->nodes[node];
        if (at->region && (at->region_kind == REGION_OPENMP || at->region_kind == REGION_MPI ||
                           at->region_kind == REGION_OPENMP_TASKS))
            return false;
    }
    return true;
}

/* It must have taken a good part of `seconds` of CPU time. Idle workers spin in OpenMP's runtime.
 */
static const char *find_function(const struct profile *profile, double seconds)
{
    if (profile->is_of_regions)
        return NULL;
    for (uint32_t i = 0; i < profile->part_count; i++) {
        const struct region_part *part = &profile->parts[profile->part_order[i]];
        const struct sampled_function *function = &profile->functions[part->function];
        if (part->self.time > seconds / 3 && function_is_code(function) &&
            !strstr(function_library(profile, function)->name, "omp.so") &&
            !strstr(function_library(profile, function)->name, "libgomp") &&
            !strstr(function_library(profile, function)->name, "libiomp") &&
            !strstr(function->bare_name, "sched_yield") && is_serial(profile, part->region))
            return function->label;
    }
    return NULL;
}

void rule_serial_part(struct findings *findings, const struct overview *overview)
{
    const struct efficiencies *all = &overview->efficiencies;
    const double loss = all->run.savings[EFFICIENCY_OPENMP_SERIAL].number;
    if (!(loss >= LEAST_LOSS_SECONDS && loss >= LEAST_LOSS_SHARE * all->run.elapsed.number))
        return;
    const char *region = find_region(all, loss);
    const char *function =
        find_function(&overview->profile, loss * (double)(all->ranks_read ? all->ranks_read : 1));
    char *text = new_string("OpenMP's workers are idle in serial code");
    if (region)
        string_append(&text, ", ", "mostly in '%s'", region);
    if (function)
        string_append(&text, ", ", "where %s takes most CPU time", function);
    string_append(&text, ": ", "sharing it out would save %s", saving_text(loss).text);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "serial-part",
        .region = region,
        .text = text,
        .remedy = "put that work into a parallel construct with a full team, or run with fewer "
                  "threads",
        .lost = loss,
    };
}
