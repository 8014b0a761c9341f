/* The first screen's answers to where the time went. Each bar's pieces add up to its whole. */
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"
#include "tools/report/sections/profile_tables.h"

enum { MOST_NAMED = 4 };

/* The pieces are put in the statement that follows. */
#define IN_BAR(json, kind, whole) BETWEEN(begin_bar(json, kind, whole), end_bar(json))

static bool begin_bar(struct json *json, const char *kind, struct value whole)
{
    json_begin(json, NULL, AS_OBJECT);
    json_put_text(json, "kind", kind);
    page_put_value(json, "whole", whole);
    return json_begin(json, "pieces", AS_ARRAY);
}

static void end_bar(struct json *json)
{
    json_end(json);
    json_end(json);
}

/* `fill` is a class of page.css, or null for the next colour. The page names the parts of a rank's
 * time itself. */
static void put_piece(struct json *json, const char *name, const char *fill, struct value time)
{
    if (time.number > 0)
        IN_OBJECT(json, NULL) {
            page_put_text(json, "name", name);
            json_put_text(json, "fill", fill);
            page_put_value(json, "time", time);
        }
}

/* A mean over processes is one over the run only if they ran side by side, and did its work. */
static bool ranks_stand_for_run(const struct overview *overview)
{
    const struct efficiencies *all = &overview->efficiencies;
    bool known = !isnan(value_whole(overview->account.time));
    for (uint32_t r = 0; r < all->rank_count; r++)
        known &= !isnan(value_whole(all->ranks[r].parts[RANK_START_AND_END]));
    return known && all->is_parallel && !all->repeats_a_rank &&
           all->rank_count == (all->ranks_read ? all->ranks_read : 1) &&
           (all->is_picked || !isnan(all->run.elapsed.number));
}

static void put_activities(struct json *json, const struct overview *overview)
{
    static const char *const fills[RANK_PARTS] = {"useful", "mpi", "waiting", "idle", "ends"};
    const struct efficiencies *all = &overview->efficiencies;
    struct value parts[RANK_PARTS] = {0};
    double threads = 0, within = 0;
    for (const struct rank_time *rank = all->ranks; rank < all->ranks + all->rank_count; rank++) {
        threads += rank->threads;
        for (enum rank_part p = 0; p < RANK_PARTS; p++) {
            struct value part = rank->parts[p];
            part.number *= rank->threads;
            value_add(&parts[p], part);
        }
    }
    for (enum rank_part p = 0; p < RANK_PARTS; p++)
        within += parts[p].number /= threads;
    const double whole = fmax(within, overview->account.time.number);
    IN_BAR(json, "activity", value_of(whole))
    {
        for (enum rank_part p = 0; p < RANK_PARTS; p++)
            put_piece(json, NULL, fills[p], parts[p]);
        put_piece(json,
                  all->ranks_read ? "Before and after the ranks" : "Before and after the process",
                  "rest", value_of(whole - within));
    }
}

void html_outside_add(struct html_outside *outside, const struct overview *overview,
                      const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const bool sleeps = time_split_leaves_out(&overview->split, process, thread);
        outside->has_a_sleeper |= sleeps && thread->region_count;
        if (sleeps && !thread->region_count) {
            outside->idle_threads += thread->threads;
            continue;
        }
        /* The first lacks a worker's calls under its master's path, and the second those whose self
         * time is unknown. */
        double outermost = 0, selves = 0;
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            if (region_kind_is_detached(region->kind))
                continue;
            outermost += region->parent == NO_PARENT ? fmax(region_time(region).number, 0) : 0;
            selves += fmax(region_self_time(region).number, 0);
        }
        const struct value lived = thread->known_time;
        const double cpu_time = thread_known_cpu_time(process, thread).number;
        outside->time.number += fmax(fmax(lived.number, cpu_time) - fmax(outermost, selves), 0);
        if (lived.partial || (isnan(lived.number) && !thread->found))
            value_limit(&outside->time,
                        (struct value){.partial = true, .excuse.reason = lived.excuse.reason});
    }
    value_limit(&outside->time,
                value_at_least(0, overview->gaps.work ? overview->gaps.work : overview->loss));
}

static int most_time_first(const void *left, const void *right, void *times)
{
    const struct value *all = times;
    return ORDER(all[*(const uint32_t *)right].number, all[*(const uint32_t *)left].number);
}

double html_time_in_regions(const struct call_tree *tree)
{
    double sum = 0;
    for (const struct call_path *path = tree->paths; path < tree->paths + tree->count; path++)
        sum += region_kind_is_detached(path->kind) ? 0 : path->self_time.sum.number;
    return sum;
}

static void put_regions(struct json *json, const struct call_tree *tree, struct value outside)
{
    struct keyset names = {0};
    SCOPED struct value *times = new_array(tree->count, sizeof *times);
    for (const struct call_path *path = tree->paths; path < tree->paths + tree->count; path++)
        if (path->self_time.known && !region_kind_is_detached(path->kind))
            value_add(&times[keyset_add(&names, path->kind, path->name)->id],
                      call_path_sum(&path->self_time));
    SCOPED uint32_t *order = sorted_positions(names.count, most_time_first, times);
    struct value whole = outside, others = {0};
    for (uint32_t i = 0; i < names.count; i++)
        value_add(&whole, times[i]);
    IN_BAR(json, "region", whole)
    {
        for (uint32_t i = 0; i < names.count; i++)
            if (i < MOST_NAMED && times[order[i]].number >= NOTABLE_SHARE * whole.number)
                put_piece(json, names.keys[order[i]]->text, NULL, times[order[i]]);
            else
                value_add(&others, times[order[i]]);
        put_piece(json, "Other regions", "ends", others);
        put_piece(json, "Outside regions", "rest", outside);
    }
    release(names.keys);
}

static void put_functions(struct json *json, const struct profile *profile)
{
    const struct value whole = {profile->time, .partial = profile->is_partial};
    struct value others = whole;
    IN_BAR(json, "function", whole)
    {
        for (uint32_t i = 0; i < MOST_NAMED && i < profile->function_count; i++) {
            const struct sampled_function *function =
                &profile->functions[profile->function_order[i]];
            if (function->self.time < NOTABLE_SHARE * profile->time)
                break;
            put_piece(json, function->label, NULL, cost_in_run(profile, function->self));
            others.number -= function->self.time;
        }
        if (others.number > 1e-6 * whole.number)
            put_piece(json, "All others", "rest", others);
    }
}

static void put_states(struct json *json, const struct time_split *split)
{
    static const char *const fills[TIME_PARTS] = {
        [TIME_USER] = "hue0",   [TIME_KERNEL] = "hue1",  [TIME_UNRECORDED] = "unknown",
        [TIME_WAITED] = "hue3", [TIME_BLOCKED] = "rest", [TIME_OFF_CPU] = "ends"};
    IN_BAR(json, "state", ((struct value){split->whole, .partial = !split->has_shares}))
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        put_piece(json, time_part_name(part), fills[part], split->parts[part]);
}

static bool has_own_regions(const struct call_tree *tree)
{
    for (const struct call_path *path = tree->paths; path < tree->paths + tree->count; path++)
        if (path->kind != REGION_MPI && path->kind != REGION_OPENMP)
            return true;
    return false;
}

void html_time_bars(struct json *json, const struct results *results, struct value outside)
{
    const struct overview *overview = &results->overview;
    const bool by_activity = ranks_stand_for_run(overview);
    if (by_activity)
        put_activities(json, overview);
    if (html_time_in_regions(&overview->regions) > 0 &&
        (!by_activity || has_own_regions(&overview->regions)))
        put_regions(json, &overview->regions, outside);
    if (shows_profile(results))
        put_functions(json, &overview->profile);
    if (overview->split.whole > 0)
        put_states(json, &overview->split);
}
