/* Walks a sample's stack. Whatever rule gave a caller, it counts only if its address follows a call
 * instruction: tables can be wrong too. */
#include "tools/observer/modules/stacks/stacks.h"

#include "base/compiler.h"
#include "tools/observer/modules/stacks/rule_cache.h"
#include "tools/observer/modules/stacks/space.h"

enum { PERF_MAP_AGE_NS = 1000000 };

static const struct code_object unknown = {.kind = OBJECT_UNKNOWN, .path = "", .build_id = ""};

struct walk {
    struct code_space *space;
    uint64_t at_ns;
    struct stack_copy stack;
    struct rule_draft guess;
};

struct frame {
    struct registers registers;
    struct place place;
    bool has_called;         /* otherwise it was interrupted */
    const struct rule *rule; /* null in generated code */
    struct code_function generated;
};

static bool is_generated(struct place place)
{
    return place.object && place.object->public.kind == OBJECT_GENERATED;
}

/* False if it cannot be a frame. */
static bool locate(const struct walk *walk, struct frame *frame)
{
    static const struct rule no_rule = {.kind = RULE_NONE};
    const uint64_t address = frame->registers.values[REGISTER_PC];
    /* A call that never returns may be the last instruction of a mapping. */
    frame->place = space_locate(walk->space, address - frame->has_called, walk->at_ns);
    struct object *object = frame->place.object;
    frame->rule = is_generated(frame->place) ? NULL : &no_rule;
    if (!object || !frame->rule)
        return object;
    if (!frame->has_called) {
        frame->rule = rule_at(object, frame->place.address);
        return true;
    }
    frame->rule = object->is_program ? rule_on_return_to(object, frame->place.address + 1) : NULL;
    /* No call precedes the return from a signal. */
    if (frame->rule && frame->rule->kind == RULE_SIGNAL)
        frame->place.address++;
    return frame->rule;
}

/* After a function has called another, its link register points into itself. */
static bool is_own_call(const struct frame *frame, const struct frame *caller)
{
    if (caller->place.object != frame->place.object)
        return false;
    const struct code_function function =
        object_function_at(frame->place.object, frame->place.address);
    return function.start <= caller->place.address && caller->place.address < function.end;
}

static bool step_by(const struct walk *walk, const struct rule *rule, const struct frame *frame,
                    struct frame *caller)
{
    if (!rule_apply(rule, &walk->stack, &frame->registers, &caller->registers))
        return false;
    uint64_t *values = caller->registers.values;
    const uint64_t below = frame->registers.values[REGISTER_SP];
    caller->has_called = rule->kind != RULE_SIGNAL;
    /* The stack must rise, but a leaf may have no frame, and a handler may have its own stack. */
    if (caller->has_called && values[REGISTER_SP] < below + frame->has_called)
        return false;
    values[REGISTER_PC] = machine_plain_address(values[REGISTER_PC]);
    return locate(walk, caller) && !(rule->kind == RULE_GUESS && values[REGISTER_SP] == below &&
                                     is_own_call(frame, caller));
}

static bool step_from_generated(struct walk *walk, const struct frame *frame, struct frame *caller)
{
    struct perf_map *map = space_perf_map(walk->space, walk->at_ns);
    if (!map)
        return false;
    const uint64_t address = frame->place.address;
    const struct code_function function = frame->generated;
    const bool is_trampoline =
        function.end ? is_python_trampoline(function) : perf_map_is_pythons(map);
    const bool is_at_edge =
        address == function.start || (is_trampoline && function.end - address <= RETURN_SIZE);
    if (!frame->has_called && is_at_edge) {
        machine_prologue_rule((struct code){0}, &walk->guess);
        return step_by(walk, &walk->guess.rule, frame, caller);
    }
    if (is_trampoline) {
        machine_trampoline_rule(&frame->registers, &walk->guess);
        return step_by(walk, &walk->guess.rule, frame, caller) && !is_generated(caller->place);
    }
    /* In its first instructions, the frame pointer is still its caller's. */
    if (!frame->has_called && address - function.start < FRAME_SETUP_SIZE)
        return false;
    machine_frame_pointer_rule(&walk->guess);
    if (!step_by(walk, &walk->guess.rule, frame, caller))
        return false;
    /* It may have saved them anywhere. */
    caller->registers.known &= ~PRESERVED_REGISTERS | BIT(REGISTER_FP);
    return true;
}

/* An address of generated code may hold another function by the time that its name is asked for. */
static struct code_frame identify(const struct walk *walk, struct frame *frame)
{
    const struct place place = frame->place;
    struct perf_map *map = is_generated(place) ? space_perf_map(walk->space, walk->at_ns) : NULL;
    frame->generated = (struct code_function){0};
    if (!map)
        return (struct code_frame){place.object ? &place.object->public : &unknown, place.address};
    const struct generated_code code = perf_map_find(map, place.address, walk->at_ns);
    frame->generated = code.function;
    return (struct code_frame){&place.object->public, code.token};
}

static uint32_t unwind(struct code_space *space, const struct stack_sample *sample,
                       struct code_frame frames[PROFILE_MOST_FRAMES], bool *is_cut)
{
    struct frame pair[2], *frame = pair;
    machine_take_registers(sample->registers, &frame->registers);
    frame->has_called = false;
    struct walk walk;
    walk.space = space;
    walk.at_ns = sample->at_ns;
    walk.stack = (struct stack_copy){frame->registers.values[REGISTER_SP], sample->stack,
                                     sample->stack_size};
    locate(&walk, frame);
    for (uint32_t count = 1;; count++) {
        frames[count - 1] = identify(&walk, frame);
        struct frame *caller = &pair[count % 2];
        *is_cut = !frame->rule || frame->rule->kind != RULE_OUTERMOST;
        if (!*is_cut || count == PROFILE_MOST_FRAMES ||
            !(frame->rule ? step_by(&walk, frame->rule, frame, caller)
                          : step_from_generated(&walk, frame, caller)))
            return count;
        frame = caller;
    }
}

static struct code_function function_at(struct code_space *space, struct code_frame frame)
{
    if (frame.object->kind == OBJECT_UNKNOWN)
        return (struct code_function){0};
    if (frame.object->kind != OBJECT_GENERATED)
        return object_function_at((struct object *)frame.object, frame.address);
    struct perf_map *map = space_perf_map(space, ns_now(CLOCK_REALTIME) - PERF_MAP_AGE_NS);
    return map ? perf_map_function(map, frame.address) : (struct code_function){0};
}

EXPORT const struct stacks_module perfrt_module_stacks = {
    .register_mask = SAMPLED_REGISTERS,
    .space_open = space_open,
    .space_close = space_close,
    .space_add = space_add,
    .space_reread = space_reread,
    .space_forget = space_forget,
    .unwind = unwind,
    .function_at = function_at,
};
