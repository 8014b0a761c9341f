/* Shares each thread's CPU time among its samples, and puts their stacks into the tree. */
#include "tools/lib/program.h"
#include "tools/report/read/choice.h"
#include "tools/report/read/code_files.h"
#include "tools/report/reduce/profile_builder.h"
#include "tools/report/reduce/totals.h"

/* The part of a process-wide region's CPU time that its own thread has no samples of. */
struct wide_rest {
    const struct thread *thread;
    uint32_t node;
    double time;
};

/* The process that is being added. */
struct reading {
    struct profile *profile;
    const struct process *process;
    struct process_profile file;
    struct numbered_stacks stacks;
    double *charged; /* by thread: its time in the chosen regions */
    struct wide_rest *wide;
    uint32_t wide_count;
};

/* Sums over the rows of the profile that one thread of the record holds. */
struct sampled_thread {
    double covered, samples, lost, weights;
    uint32_t first_count; /* plus 1; `next_count` links the others */
};

void profile_start(struct profile *profile, enum profile_detail detail, const char *regions)
{
    *profile = (struct profile){.builder = new_array(1, sizeof *profile->builder)};
    *profile->builder = (struct profile_builder){.detail = detail, .regions = regions};
    profile->is_of_regions = regions != NULL;
    profile_node_add(profile, PROFILE_NONE, PROFILE_NONE, NULL);
}

static void spread_note(struct pending_functions *pending, struct cost_spread *spread,
                        uint32_t function, struct cost cost)
{
    if (!spread->pending.samples)
        *ELEMENT(pending->items, pending->capacity, pending->count++) = function;
    cost_add(&spread->pending, cost);
}

static void spread_close(struct cost_spread *spread, struct thread_id id)
{
    const struct cost part = spread->pending;
    if (!spread->count || part.time < spread->least.time)
        spread->least = part;
    if (part.time > spread->most.time) {
        spread->most = part;
        spread->busiest = id;
    }
    spread->count++;
    cost_add(&spread->sum, part);
    spread->pending = (struct cost){0};
}

static void close_rank(struct profile *profile)
{
    struct pending_functions *pending = &profile->builder->of_rank;
    profile->ranks += pending->count > 0;
    while (pending->count)
        spread_close(&profile->functions[pending->items[--pending->count]].ranks,
                     profile->builder->rank);
}

static void close_thread(struct profile *profile, const struct thread *thread)
{
    struct pending_functions *pending = &profile->builder->of_thread;
    profile->threads += pending->count > 0;
    while (pending->count)
        spread_close(&profile->functions[pending->items[--pending->count]].threads, thread->id);
}

static void charge(struct profile *profile, const struct thread *thread, uint32_t node,
                   struct cost cost)
{
    struct profile_builder *builder = profile->builder;
    const uint32_t index = profile->nodes[node].function;
    struct sampled_function *function = &profile->functions[index];
    cost_add(&profile->nodes[node].self, cost);
    if (!cost.samples)
        return;
    profile->sampled_time += cost.time;
    /* The sum of several threads is not one of them. */
    if (thread->threads == 1)
        spread_note(&builder->of_thread, &function->threads, index, cost);
    if (thread->id.rank >= 0)
        spread_note(&builder->of_rank, &function->ranks, index, cost);
}

static void charge_stand_in(struct profile *profile, const struct thread *thread, uint32_t parent,
                            enum function_kind kind, struct cost cost)
{
    if (cost.time >= 1e-9)
        charge(profile, thread, profile_node_add(profile, parent, stand_in(profile, kind), NULL),
               cost);
}

static void charge_leaf(struct profile *profile, const struct landing *landing, struct cost cost)
{
    struct profile_builder *builder = profile->builder;
    const struct place_frames *leaf = landing->leaf;
    if (leaf->without_lines) {
        const uint32_t function = leaf->functions[leaf->count - 1];
        struct sampled_library *library = &profile->libraries[profile->functions[function].library];
        library->problem = leaf->without_lines->problem;
        library->without_lines += cost.time;
        library->is_missing = !leaf->without_lines->module;
    }
    if (landing->host != PROFILE_NONE)
        *ELEMENT(builder->host_times, builder->host_count, landing->host) += cost.time;
    if (landing->node_line == PROFILE_NONE)
        return;
    struct node_line *part =
        ELEMENT(profile->node_lines, profile->node_line_count, landing->node_line);
    part->node = landing->node;
    part->line = leaf->line;
    cost_add(&part->self, cost);
    cost_add(&profile->lines[leaf->line].self, cost);
}

static void add_stack(struct reading *reading, const struct thread *thread, uint32_t within,
                      uint32_t leaf, struct cost cost)
{
    struct profile *profile = reading->profile;
    const struct landing *landing = landing_of(&reading->stacks, within, leaf);
    if (!landing) {
        charge_stand_in(profile, thread, within, FUNCTION_RARE, cost);
        return;
    }
    profile->in_bare_python += landing->has_interpreter ? cost.time : 0;
    charge(profile, thread, landing->node, cost);
    charge_leaf(profile, landing, cost);
}

struct region_state {
    uint32_t chosen;  /* the outermost at or above it that --region names, or NO_PARENT */
    bool is_named;    /* it or one above; a placeholder leaves being chosen to those below it */
    uint32_t node;    /* 0 until it is needed */
    uint32_t pending; /* an element of region_node()'s stack */
    double sampled;   /* within it, if it is its own `chosen` */
};

static uint32_t region_node(struct profile *profile, const struct thread *thread,
                            struct region_state states[], uint32_t region)
{
    if (region == NO_PARENT || states[region].node)
        return region == NO_PARENT ? 0 : states[region].node;
    /* Outermost first, without recursion: a path may be as deep as its thread has regions. */
    uint32_t unknown = 0, known = region;
    for (; known != NO_PARENT && !states[known].node; known = thread->regions[known].parent)
        states[unknown++].pending = known;
    uint32_t node = known == NO_PARENT ? 0 : states[known].node;
    while (unknown--) {
        const uint32_t r = states[unknown].pending;
        node = states[r].node = profile_node_add(profile, node, PROFILE_NONE, &thread->regions[r]);
    }
    return node;
}

static struct region_state *choose_regions(const struct thread *thread, const char *pattern)
{
    struct region_state *states = new_array(thread->region_count, sizeof *states);
    for (uint32_t r = 0; pattern && r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        states[r].chosen = region->parent == NO_PARENT ? NO_PARENT : states[region->parent].chosen;
        states[r].is_named = (region->parent != NO_PARENT && states[region->parent].is_named) ||
                             pattern_matches(pattern, region->name);
        if (states[r].chosen == NO_PARENT && states[r].is_named && !region->is_placeholder)
            states[r].chosen = r;
    }
    return states;
}

static struct value region_cpu_time(const struct process *process, const struct region *region)
{
    for (uint32_t e = 0; e < process->event_count; e++)
        if (process->events[e].cpu_time && !isnan(region_counts(region)[e].number)) {
            struct value time = region_counts(region)[e];
            time.number /= 1e9;
            return time;
        }
    return value_at_least(0, "its CPU time was not counted");
}

/* Notes the regions whose samples are not those of their own figures. */
static void note_regions(struct profile *profile, const struct thread *thread,
                         const struct region_state states[])
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (!states[r].node || (profile->is_of_regions && states[r].chosen == NO_PARENT))
            continue;
        profile->has_process_wide |= region->kind == REGION_PROCESS_WIDE;
        if (!profile->reset_region && region_was_reset(region))
            profile->reset_region = profile->nodes[states[r].node].region;
    }
}

/* A region's CPU time is not split by mode, so this holds its time in the kernel too. */
static void add_rest_of_regions(struct reading *reading, const struct thread *thread,
                                struct region_state states[])
{
    struct profile *profile = reading->profile;
    double *charged = &reading->charged[thread - reading->process->threads];
    for (uint32_t r = 0; r < thread->region_count; r++) {
        if (states[r].chosen != r)
            continue;
        const struct region *region = &thread->regions[r];
        const struct value cpu_time = region_cpu_time(reading->process, region);
        const double rest = cpu_time.number - states[r].sampled;
        profile->is_partial |=
            cpu_time.partial || (region_was_reset(region) && states[r].sampled > 0);
        *charged += states[r].sampled;
        if (rest <= 0)
            continue;
        const uint32_t node = region_node(profile, thread, states, r);
        if (region->kind == REGION_PROCESS_WIDE) {
            *APPEND(reading->wide, reading->wide_count) = (struct wide_rest){thread, node, rest};
        } else {
            charge_stand_in(profile, thread, node, FUNCTION_NOT_SAMPLED,
                            (struct cost){.time = rest});
            *charged += rest;
        }
    }
}

/* The other threads' own regions may lie within a process-wide one, and must not count twice. */
static void add_rest_of_process_wide(struct reading *reading)
{
    double all = 0;
    for (uint32_t t = 0; t < reading->process->thread_count; t++)
        all += reading->charged[t];
    for (uint32_t i = 0; i < reading->wide_count; i++) {
        const struct wide_rest *wide = &reading->wide[i];
        double *charged = &reading->charged[wide->thread - reading->process->threads];
        const double elsewhere = all - *charged, rest = fmax(wide->time - elsewhere, 0);
        reading->profile->is_partial |= elsewhere > 1e-6;
        charge_stand_in(reading->profile, wide->thread, wide->node, FUNCTION_NOT_SAMPLED,
                        (struct cost){.time = rest});
        *charged += rest;
        all += rest;
    }
    release(reading->wide);
}

struct thread_shares {
    double kernel, user, sampled; /* the last is part of `user` */
};

static struct thread_shares shares_of(struct value cpu_time, const struct thread *thread,
                                      const struct sampled_thread *sampled)
{
    const double all = fmax(cpu_time.number, 0);
    struct thread_shares shares = {.kernel = fmin(fmax(thread->kernel_time.number, 0), all)};
    shares.user = all - shares.kernel;
    if (!(sampled->weights > 0))
        return shares;
    if (all > 0 && sampled->samples > 0)
        shares.sampled = shares.user * fmin(1, sampled->covered / all) * sampled->samples /
                         (sampled->samples + sampled->lost);
    /* The samples themselves are the least that it used. Without a split by mode, they are also all
     * that is known to be user time. */
    if (isnan(value_whole(cpu_time)))
        shares.sampled = fmax(shares.sampled, sampled->weights);
    else if (isnan(thread->kernel_time.number))
        shares.sampled = fmin(shares.sampled, sampled->weights);
    shares.user = fmax(shares.user, shares.sampled);
    return shares;
}

static void add_thread(struct reading *reading, const struct thread *thread,
                       const struct sampled_thread *sampled, const uint32_t next_count[])
{
    struct profile *profile = reading->profile;
    const char *pattern = profile->builder->regions;
    const struct value cpu_time = thread_known_cpu_time(reading->process, thread);
    const struct thread_shares shares = shares_of(cpu_time, thread, sampled);
    SCOPED struct region_state *states = choose_regions(thread, pattern);
    double rest = shares.user;
    profile->is_partial |= isnan(value_whole(cpu_time));
    for (uint32_t next = sampled->first_count; next; next = next_count[next - 1]) {
        const struct profile_count *count = &reading->file.counts[next - 1];
        const struct cost cost = {
            shares.sampled * ((double)count->weight_ns / 1e9) / sampled->weights, count->samples};
        uint32_t region = NO_PARENT;
        if (!(cost.time > 0) || !cost.samples ||
            !profile_find_region(reading->process, thread, count->region, &region) ||
            (pattern && (region == NO_PARENT || states[region].chosen == NO_PARENT)))
            continue;
        if (pattern)
            states[states[region].chosen].sampled += cost.time;
        rest -= cost.time;
        add_stack(reading, thread, region_node(profile, thread, states, region), count->node, cost);
    }
    close_thread(profile, thread);
    if (pattern)
        add_rest_of_regions(reading, thread, states);
    note_regions(profile, thread, states);
    if (pattern)
        return;
    charge_stand_in(profile, thread, 0, FUNCTION_KERNEL, (struct cost){.time = shares.kernel});
    charge_stand_in(profile, thread, 0, FUNCTION_NOT_SAMPLED, (struct cost){.time = rest});
}

static void add_threads(struct reading *reading)
{
    const struct process *process = reading->process;
    const struct process_profile *file = &reading->file;
    SCOPED uint32_t *positions = profile_thread_positions(file, process);
    SCOPED struct sampled_thread *threads = new_array(process->thread_count, sizeof *threads);
    SCOPED uint32_t *next_count = new_array(file->header.counts, sizeof *next_count);
    for (uint32_t i = 0; i < file->header.threads; i++) {
        if (positions[i] == PROFILE_NONE)
            continue;
        threads[positions[i]].covered += (double)file->threads[i].covered_ns / 1e9;
        threads[positions[i]].samples += (double)file->threads[i].samples;
        threads[positions[i]].lost += (double)file->threads[i].lost;
    }
    for (uint32_t i = file->header.counts; i-- > 0;) {
        const uint32_t position = positions[file->counts[i].thread];
        if (position == PROFILE_NONE)
            continue;
        threads[position].weights += (double)file->counts[i].weight_ns / 1e9;
        next_count[i] = threads[position].first_count;
        threads[position].first_count = i + 1;
    }
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(reading, &process->threads[t], &threads[t], next_count);
    add_rest_of_process_wide(reading);
}

void profile_add(struct profile *profile, const struct process *process)
{
    if (profile->builder->detail == PROFILE_UNREAD)
        return;
    struct reading reading = {profile, process, .file = profile_read(process)};
    const struct process_profile *file = &reading.file;
    reading.stacks = stacks_number(profile, process, file);
    reading.charged = scratch_array(process, process->thread_count, sizeof *reading.charged);
    if (file->is_damaged)
        complain("%s", file->problem);
    if (file->problem)
        keyset_add(&profile->problems, 0, file->problem);
    profile->is_damaged |= file->is_damaged;
    profile->was_asked_for |= file->was_asked_for;
    profile->is_partial |= process_lacks_threads(process);
    profile->processes += !process_is_short_commands(process);
    profile->taken += file->samples;
    profile->lost += file->lost;
    profile->truncated += file->truncated;

    if (process->header.rank != profile->builder->rank.rank)
        close_rank(profile);
    profile->builder->rank = (struct thread_id){process->header.rank, process->header.pid, 0};
    add_threads(&reading);
}

/* Shares are of the run's CPU time, unless only the usual little of it is in no thread's row. */
static void add_unrecorded(struct profile *profile, const struct account *account,
                           const struct gaps *gaps)
{
    static const double NOTABLE_SHARE = 0.02, NOTABLE_SECONDS = 0.03;
    const double unusual = fmax(gaps->unusual_unrecorded, 0);
    const bool is_notable =
        gaps->work || unusual >= fmax(NOTABLE_SECONDS, NOTABLE_SHARE * account->cpu_time.number);
    profile->is_partial |= account->cpu_time.partial;
    profile->unrecorded = is_notable ? fmax(account->unrecorded.number, 0) : unusual;
    if (is_notable && profile->unrecorded > 0) {
        const uint32_t node =
            profile_node_add(profile, 0, stand_in(profile, FUNCTION_UNRECORDED), NULL);
        profile->nodes[node].self.time = profile->unrecorded;
    }
}

void profile_finish(struct profile *profile, const struct account *account, const struct gaps *gaps)
{
    profile->lack = account->lacks.processes;
    profile->is_partial |= profile->lack != NULL;
    if (profile->was_asked_for && !profile->is_of_regions)
        add_unrecorded(profile, account, gaps);
    close_rank(profile);
    profile_sum_up(profile);
    profile->builder = NULL;
}

struct value cost_time(struct cost cost)
{
    return (struct value){cost.time, .estimated = cost.samples && cost.samples < FEW_SAMPLES};
}

struct value cost_share(const struct profile *profile, struct cost cost)
{
    struct value share = cost_time(cost);
    share.number /= profile->time;
    return share;
}

struct value cost_in_run(const struct profile *profile, struct cost cost)
{
    return value_lacking(cost_time(cost), profile->lack);
}

char *profile_region_path(const struct profile *profile, uint32_t node)
{
    char *path = new_string("%s", node ? profile->nodes[node].region : "");
    while (node && (node = profile->nodes[node].parent)) {
        SCOPED_STRING inner = path;
        path = new_string("%s/%s", profile->nodes[node].region, inner);
    }
    return path;
}

char *profile_frame_name(const struct profile *profile, const struct stack_node *node)
{
    if (!node->region)
        return new_string("%s", profile->functions[node->function].label);
    return new_string("[%s%s]", node->region, region_kind_suffix(node->region_kind));
}
