/* A file that a sampled process runs. It serves as the stack too. */
#include <fcntl.h>

#include "tests/fuzz/support/target.h"
#include "tools/observer/modules/stacks/rule_cache.h"

/* The vDSO is a small library that every machine has. */
static void start(void)
{
    struct object *vdso = object_of_vdso();
    if (vdso->is_program)
        fuzz_write_file("seeds/vdso", (struct span){vdso->image.memory, vdso->image.size});
    object_release(vdso);
}

static void try_address(struct object *object, uint64_t address, const struct stack_copy *stack)
{
    const struct code_function function = object_function_at(object, address);
    REQUIRE(function.end ? function.start <= address && address < function.end : !function.name);
    struct registers frame = {.known = BIT(REGISTER_COUNT) - 1}, caller;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        frame.values[i] = stack->address + 8 * i;
    rule_apply(rule_at(object, address), stack, &frame, &caller);
    const struct rule *rule = rule_on_return_to(object, address);
    if (rule && rule_apply(rule, stack, &frame, &caller))
        REQUIRE(caller.known & BIT(REGISTER_PC));
}

static void run(struct span input)
{
    static uint64_t runs;
    fuzz_write_file("code", input);
    struct stat status;
    const int fd = open("code", O_RDONLY);
    REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
    status.st_ino = ++runs; /* its times may be those of the last input */
    struct object *object = object_of_file("code", fd, &status);
    const struct stack_copy stack = {0x7000000, input.at, input.length};
    const uint64_t stride = 1 + input.length / 64;
    for (uint64_t at = span_hash(input) % stride; object->is_program && at < input.length;
         at += stride)
        try_address(object, image_address_of(&object->image, at), &stack);
    object_release(object);
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("\177ELF"),
    .start = start,
    .run = run,
};
