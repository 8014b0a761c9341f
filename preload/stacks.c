#include "preload/stacks.h"

#include <string.h>

#include "base/elf/objects.h"
#include "base/loading/code_place.h"
#include "base/loading/module.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/feature.h"
#include "preload/modules/unwind.h"

enum {
    MOST_FRAMES = 32, /* std::async takes 15 without optimisation */
    MOST_THREADS = 1024,
    MOST_ENDS = 32,
    MOST_END_WALKS = 1024,
    TEXT_SIZE = 4 * CODE_PLACE_SIZE,
};

static const struct unwind_module *unwinder;
static uint32_t walkers; /* threads that are inside the unwinder */

static struct {
    uint64_t known[MOST_ENDS];
    uint32_t count, walks;
} ends;

struct stack {
    const void *calls[MOST_FRAMES];
    int32_t count;
};

static void configure(void)
{
    bool wanted = false;
    struct module module;
    struct problem problem;
    if (!setting_flag(SETTING_STACKS, &wanted, &problem) ||
        (wanted && !module_open(&module, "unwind", &problem))) {
        log_warn("%s", problem.text);
    } else if (wanted) {
        unwinder = module.entry;
    }
}

static void begin_process(bool forked)
{
    memset(&ends, 0, sizeof ends);
    /* A thread that did not survive the fork may hold one of the unwinder's locks. */
    if (forked && walkers)
        unwinder = NULL;
}

static bool walk(struct stack *stack)
{
    __atomic_add_fetch(&walkers, 1, __ATOMIC_SEQ_CST);
    stack->count = unwinder->walk(stack->calls, MOST_FRAMES);
    __atomic_sub_fetch(&walkers, 1, __ATOMIC_SEQ_CST);
    return stack->count > 0;
}

static void store(enum record_text_key key, struct span subject, const struct stack *stack)
{
    char *text = memory_take(TEXT_SIZE);
    if (!text)
        return;
    size_t used = subject.length < CODE_PLACE_SIZE ? subject.length : CODE_PLACE_SIZE;
    memcpy(text, subject.at, used);
    const char *own_path = objects_path_of((const void *)store);
    for (int32_t i = 0; i < stack->count && used < TEXT_SIZE - CODE_PLACE_SIZE; i++) {
        if (objects_path_of(stack->calls[i]) == own_path)
            continue;
        text[used++] = '\0';
        used += code_place_describe(stack->calls[i], text + used);
    }
    LOCKED;
    record_add_text(key, (struct span){text, used});
    memory_give(text, TEXT_SIZE);
}

void stacks_note_creation(uint32_t thread_index)
{
    if (!unwinder)
        return;
    KEEP_ERRNO;
    struct stack stack;
    char digits[16] = "";
    text_append(digits, sizeof digits, "%u", thread_index);
    if (thread_index > MOST_THREADS)
        log_warn_once("PERFRT_STACKS covers the first %d threads only", MOST_THREADS);
    else if (walk(&stack))
        store(RECORD_TEXT_CREATION_STACK, span_of(digits), &stack);
}

static bool is_new_end(const struct stack *stack)
{
    uint64_t hash = 0;
    for (int32_t i = 0; i < stack->count; i++)
        hash = (hash ^ (uintptr_t)stack->calls[i]) * UINT64_C(0x9e3779b97f4a7c15);
    LOCKED;
    for (uint32_t i = 0; i < ends.count; i++)
        if (ends.known[i] == hash)
            return false;
    if (ends.count == MOST_ENDS)
        return false;
    ends.known[ends.count++] = hash;
    return true;
}

static void note_unmatched_end(struct span name)
{
    if (!unwinder || __atomic_load_n(&ends.walks, __ATOMIC_RELAXED) >= MOST_END_WALKS)
        return;
    __atomic_add_fetch(&ends.walks, 1, __ATOMIC_RELAXED);
    KEEP_ERRNO;
    /* An automatic region's name ends with what the user knows it by. */
    const char *last_nul = memrchr(name.at, '\0', name.length);
    if (last_nul)
        name = (struct span){last_nul + 1, (size_t)(name.at + name.length - last_nul - 1)};
    struct stack stack;
    if (walk(&stack) && is_new_end(&stack))
        store(RECORD_TEXT_UNMATCHED_END_STACK, name, &stack);
}

const struct feature stacks_feature = {.configure = configure,
                                       .process_begins = begin_process,
                                       .end_is_unmatched = note_unmatched_end};
