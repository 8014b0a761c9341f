#include "tools/observer/modules/stacks/rule_cache.h"

#include "base/compiler.h"
#include "tools/observer/modules/stacks/frame_rule.h"

enum { SET_BITS = 12, WAYS = 4, BLOCK_SIZE = 64, LONGEST_ENTRY_CODE = 64, PLT_HEADER_SIZE = 32 };

/* That of a return address has the size 0. */
struct cached {
    uint64_t start;
    uint32_t serial, size;
    struct rule *rule;
};

static struct cached cache[1 << SET_BITS][WAYS];
static const struct rule no_rule = {.kind = RULE_NONE};

static struct code read_code(const struct object *object, uint64_t address, uint8_t *bytes,
                             size_t size)
{
    return (struct code){bytes, image_read_at_address(&object->image, address, bytes, size)};
}

static bool find_signal_rule(const struct object *object, uint64_t address,
                             struct rule_draft *draft)
{
    uint8_t bytes[16];
    return machine_signal_rule(read_code(object, address, bytes, sizeof bytes), draft);
}

/* There are two instructions, and the first has at most 7 bytes. */
static bool is_ending_signal(const struct object *object, uint64_t address,
                             struct rule_draft *draft)
{
    uint8_t bytes[24];
    const struct code code = read_code(object, address - 7, bytes, sizeof bytes);
    for (size_t at = 0; at <= 7 && at < code.size; at++)
        if (machine_signal_rule((struct code){bytes + at, code.size - at}, draft))
            return true;
    return false;
}

/* Assembly often has an entry that only marks its bounds, whatever it does to the stack. */
static bool says_nothing(const struct frame_entry *entry)
{
    for (const uint8_t *at = entry->instructions; at < entry->instructions_end; at++)
        if (*at)
            return false;
    return true;
}

static bool is_entry_rule(const struct rule *rule)
{
    struct rule_draft at_entry;
    machine_prologue_rule((struct code){0}, &at_entry);
    return rule->kind == RULE_CALL && rule->steps->base == at_entry.steps->base &&
           rule->steps->offset == at_entry.steps->offset;
}

/* Without a table, by the function's first or last instructions. Returns as find_rule() does. */
static uint64_t guess_rule(const struct object *object, uint64_t start, uint64_t address,
                           uint64_t done, struct rule_draft *draft)
{
    uint8_t bytes[LONGEST_PROLOGUE];
    const struct code ahead = read_code(object, done, bytes, sizeof bytes);
    size_t body = 0;
    while (body < MIN(ahead.size, BLOCK_SIZE) &&
           !machine_epilogue_rule((struct code){bytes + body, ahead.size - body}, draft))
        body++;
    if (body == 0 && ahead.size)
        return address + 1;
    machine_prologue_rule(read_code(object, start, bytes, MIN(done - start, sizeof bytes)), draft);
    return address + (done - start < sizeof bytes ? 1 : body);
}

static bool is_in_plt(const struct image *image, uint64_t address)
{
    for (int section = SECTION_PLT; section <= SECTION_PLT_GOT; section++)
        if (image_part_holds(&image->sections[section], address))
            return true;
    return false;
}

/* The instructions before `done` have run. Returns the end of what the rule holds for. */
static uint64_t find_rule(struct object *object, struct code_function function, uint64_t address,
                          uint64_t done, struct rule_draft *draft)
{
    const struct image *image = &object->image;
    struct frame_entry entry;
    uint64_t end;
    if (frame_table_find(image, &object->frames, address, &entry)) {
        if (!frame_rule_at(&entry, address, draft, &end)) {
            rule_begin(draft, RULE_NONE, 0, 0);
            return entry.end;
        }
        if (!says_nothing(&entry) || !is_entry_rule(&draft->rule) || is_in_plt(image, address))
            return end;
        return guess_rule(object, entry.start, address, done, draft);
    }
    /* The loader's first instructions have neither a rule nor a size. */
    const bool is_first =
        function.end ? function.start == image->entry : address - image->entry < LONGEST_ENTRY_CODE;
    const uint64_t plt = image->sections[SECTION_PLT].address;
    if (is_in_plt(image, address))
        guess_rule(object, address - plt < PLT_HEADER_SIZE ? plt : done, address, done, draft);
    else if (image->entry && is_first)
        rule_begin(draft, RULE_OUTERMOST, 0, 0);
    else if (function.end)
        return guess_rule(object, function.start, address, done, draft);
    else
        rule_begin(draft, RULE_NONE, 0, 0);
    return address + 1;
}

static struct cached *set_of(const struct object *object, uint64_t key)
{
    const uint64_t mixed = (key + ((uint64_t)object->serial << 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return cache[mixed >> (64 - SET_BITS)];
}

/* It replaces one that it extends, or else the oldest. */
static const struct rule *keep(struct cached *set, struct cached new, const struct rule *rule)
{
    if (rule && !(new.rule = rule_copy(rule)))
        return &no_rule;
    uint32_t way = 0;
    while (way < WAYS - 1 &&
           !(set[way].serial ==
             new.serial &&set[way].size &&new.size &&set[way].start + set[way].size ==
             new.start + new.size))
        way++;
    free(set[way].rule);
    memmove(set + 1, set, way * sizeof *set);
    *set = new;
    return new.rule;
}

const struct rule *rule_at(struct object *object, uint64_t address)
{
    if (!object->is_program)
        return &no_rule;
    struct cached *set = set_of(object, address / BLOCK_SIZE);
    for (const struct cached *at = set; at < set + WAYS; at++)
        if (at->serial == object->serial && address - at->start < at->size)
            return at->rule;
    struct rule_draft draft;
    const struct code_function function = object_function_at(object, address);
    uint64_t end = is_ending_signal(object, address, &draft)
                       ? address + 1
                       : find_rule(object, function, address, address, &draft);
    end = MIN(end, function.end);
    if (!image_is_intact(&object->image))
        return &no_rule;
    const uint32_t size = end > address ? (uint32_t)MIN(end - address, UINT32_MAX) : 1;
    return keep(set, (struct cached){address, object->serial, size, NULL}, &draft.rule);
}

const struct rule *rule_on_return_to(struct object *object, uint64_t address)
{
    struct cached *set = set_of(object, ~address);
    for (const struct cached *at = set; at < set + WAYS; at++)
        if (at->serial == object->serial && at->start == address && !at->size)
            return at->rule;
    struct rule_draft draft;
    uint8_t call[LONGEST_CALL] = {0};
    bool is_returned_to = find_signal_rule(object, address, &draft);
    const struct code_function function = object_function_at(object, address - !is_returned_to);
    if (!is_returned_to) {
        /* A segment may begin with the call. */
        for (size_t size = sizeof call; size > 1; size--)
            if (read_code(object, address - size, call + sizeof call - size, size).size == size)
                break;
        is_returned_to = machine_ends_with_call(call);
        if (is_returned_to)
            find_rule(object, function, address - 1, address, &draft);
    }
    if (!image_is_intact(&object->image))
        return NULL;
    return keep(set, (struct cached){address, object->serial, 0, NULL},
                is_returned_to ? &draft.rule : NULL);
}
