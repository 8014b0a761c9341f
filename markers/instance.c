#include "markers/instance.h"

#include <dlfcn.h>
#include <string.h>

#include "base/compiler.h"
#include "base/elf/objects.h"
#include "base/records/run.h"
#include "base/text/text.h"
#include "markers/feature.h"

#pragma weak dlopen

enum { INSTANCE_NOTE_TYPE = 1 };

__attribute__((used)) const struct instance this_instance = {
    .size = sizeof this_instance,
    .is_preload = &runtime_is_preload,
    .begin = perfrt_begin,
    .end = perfrt_end,
    .begin_n = perfrt_begin_n,
    .end_n = perfrt_end_n,
    .region = perfrt_region,
    .enter = perfrt_enter,
    .leave = perfrt_leave,
    .read = perfrt_read,
    .read_count = perfrt_read_count,
    .reset = perfrt_reset,
    .scope_begin = perfrt_scope_begin,
    .begin_all = perfrt_begin_all,
    .end_all = perfrt_end_all,
    .discard = regions_discard,
    .propose_run = run_propose,
};

/* An ELF note that holds the distance to the table. Unlike a symbol it is found in a program that
 * exports nothing, and in a library that was opened RTLD_LOCAL. */
__asm__(".pushsection .note.perfrt, \"a\", %note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
        ".asciz \"perfrt\"\n"
        ".balign 4\n"
        ".long this_instance - .\n"
        ".popsection");

/* The preload wins, and otherwise the first that was loaded. */
static void consider(const void *contents, size_t size, void *context)
{
    (void)size;
    const struct instance **best = context;
    const struct instance *found =
        (const void *)((const char *)contents + *(const int32_t *)contents);
    /* In this order, no page of a copy behind the preload is touched. */
    if (!*best || (!*(*best)->is_preload && *found->is_preload))
        *best = found;
}

/* A plug-in with a static copy must stay: other copies and ending threads call into it. */
static void keep_loaded(const struct instance *instance)
{
    const char *path = objects_path_of(instance);
    struct span name = span_of(path ? path_file_name(path) : NULL);
    if (name.length && !span_skip(&name, "libperfrt") && dlopen)
        dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static COLD const struct instance *choose(void)
{
    KEEP_ERRNO;
    const struct instance *best = NULL;
    objects_each_note("perfrt", INSTANCE_NOTE_TYPE, consider, &best);
    if (best && best != &this_instance)
        return best;
    keep_loaded(&this_instance);
    return &this_instance;
}

const struct instance *other_instance(void)
{
    static const struct instance *chosen;
    const struct instance *instance = __atomic_load_n(&chosen, __ATOMIC_RELAXED);
    if (unlikely(!instance)) {
        instance = choose();
        __atomic_store_n(&chosen, instance, __ATOMIC_RELAXED);
    }
    return instance == &this_instance ? NULL : instance;
}

const struct instance *working_instance(void)
{
    const struct instance *other = other_instance();
    return other ? other : &this_instance;
}
