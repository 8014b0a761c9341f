/* Finds the node of the tree at which each sampled stack ends. */
#include "tools/report/reduce/profile_builder.h"

uint32_t profile_node_add(struct profile *profile, uint32_t parent, uint32_t function,
                          const struct region *region)
{
    struct profile_builder *builder = profile->builder;
    const struct key *key =
        region ? keyset_add(&builder->region_names, region->kind, region->name) : NULL;
    const uint32_t what = region ? PROFILE_NONE - 1 - key->id : function;
    const uint32_t node = numberset_add(&builder->nodes, (uint64_t)parent << 32 | what);
    if (node < profile->node_count)
        return node;
    const uint32_t within = function == PROFILE_NONE ? node : profile->nodes[parent].within;
    *APPEND(profile->nodes, profile->node_count) =
        (struct stack_node){.parent = parent,
                            .function = function,
                            .region = region ? key->text : NULL,
                            .region_kind = region ? region->kind : REGION_MARKER,
                            .within = within};
    return node;
}

static const struct place_frames *frames_at(const struct numbered_stacks *own, uint32_t place,
                                            bool is_leaf)
{
    const bool with_source = is_leaf || own->profile->builder->detail == PROFILE_WHOLE;
    return place_frames_find(own->profile, own->file, own->places, place, with_source);
}

/* The frames that are shown, leaf first. Returns how many. Python's functions stand for their
 * interpreter, whose own frames would bury them. */
static uint32_t gather_stack(const struct numbered_stacks *own, uint32_t node,
                             const struct place_frames *stack[PROFILE_MOST_FRAMES], bool *is_cut)
{
    uint32_t depth = 0, count = 0;
    bool has_python = false;
    for (; node < NODE_CUT; node = own->file->nodes[node].parent, depth++) {
        stack[depth] = frames_at(own, own->file->nodes[node].place, depth == 0);
        has_python |= own->profile->functions[*stack[depth]->functions].kind == FUNCTION_PYTHON;
    }
    *is_cut = node == NODE_CUT;
    for (uint32_t i = 0; i < depth; i++)
        if (!(stack[i]->is_own && i) && !(stack[i]->is_interpreter && has_python))
            stack[count++] = stack[i];
    return count;
}

/* PROFILE_NONE if the node has a name itself. */
static uint32_t named_caller(const struct profile *profile, uint32_t leaf)
{
    uint32_t node = leaf;
    while (profile->nodes[node].function != PROFILE_NONE &&
           profile->functions[profile->nodes[node].function].kind == FUNCTION_UNNAMED)
        node = profile->nodes[node].parent;
    return node == leaf ? PROFILE_NONE : profile->nodes[node].function;
}

static void land_leaf(struct profile *profile, struct landing *landing)
{
    struct profile_builder *builder = profile->builder;
    const struct place_frames *leaf = landing->leaf;
    const uint64_t function = leaf->functions[leaf->count - 1], node = landing->node;
    const uint32_t host = leaf->count > 1 ? *leaf->functions : named_caller(profile, landing->node);
    landing->host =
        host == PROFILE_NONE ? host : keyset_add(&builder->hosts, function << 32 | host, "")->id;
    landing->node_line = leaf->line == PROFILE_NONE
                             ? leaf->line
                             : numberset_add(&builder->node_lines, node << 32 | leaf->line);
}

static struct landing land(const struct numbered_stacks *own, uint32_t within, uint32_t leaf)
{
    struct profile *profile = own->profile;
    const struct place_frames *stack[PROFILE_MOST_FRAMES];
    bool is_cut = false;
    const uint32_t depth = gather_stack(own, leaf, stack, &is_cut);
    struct landing landing = {0};
    if (!depth)
        return landing;
    uint32_t node =
        is_cut ? profile_node_add(profile, within, stand_in(profile, FUNCTION_CUT), NULL) : within;
    for (uint32_t i = depth; i-- > 0;) {
        landing.has_interpreter |= stack[i]->is_interpreter;
        for (uint32_t f = 0; f < stack[i]->count; f++)
            /* A function that calls a piece of itself is no recursion. */
            if (f || !stack[i]->is_piece || profile->nodes[node].function != *stack[i]->functions)
                node = profile_node_add(profile, node, stack[i]->functions[f], NULL);
    }
    landing.node = node;
    landing.leaf = stack[0];
    land_leaf(profile, &landing);
    return landing;
}

const struct landing *landing_of(const struct numbered_stacks *own, uint32_t within, uint32_t leaf)
{
    if (leaf == PROFILE_NONE)
        return NULL;
    struct known_stacks *known = &own->profile->builder->known;
    const uint32_t id = numberset_add(&known->landed, (uint64_t)within << 32 | own->stacks[leaf]);
    if (id == known->count)
        *APPEND(known->landings, known->count) = land(own, within, leaf);
    return known->landings[id].leaf ? &known->landings[id] : NULL;
}

/* A new array. There are many more stacks than nodes of the tree, so not all are remembered. */
static uint32_t *number_stacks(struct known_stacks *known, const struct process_profile *file,
                               const uint32_t places[])
{
    enum { MOST_KNOWN = 200000 };
    if (known->stacks.count + known->count > MOST_KNOWN) {
        release(known->stacks.slots);
        release(known->landed.slots);
        release(known->landings);
        *known = (struct known_stacks){0};
    }
    uint32_t *stacks = new_array(file->header.nodes, sizeof *stacks);
    for (uint32_t n = 0; n < file->header.nodes; n++) {
        const struct profile_node *node = &file->nodes[n];
        const uint64_t caller = node->parent < NODE_CUT ? stacks[node->parent] : node->parent;
        stacks[n] = numberset_add(&known->stacks, caller << 32 | places[node->place]);
    }
    return stacks;
}

struct numbered_stacks stacks_number(struct profile *profile, const struct process *process,
                                     const struct process_profile *file)
{
    struct numbered_stacks own = {profile, .file = file};
    own.places = give_to(process->scratch, places_number(profile->builder, file));
    own.stacks =
        give_to(process->scratch, number_stacks(&profile->builder->known, file, own.places));
    return own;
}
