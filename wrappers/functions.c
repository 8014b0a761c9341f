#include "wrappers/functions.h"

#include <string.h>

#include "base/loading/module.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/memory.h"
#include "wrappers/calls.h"
#include "wrappers/closure.h"
#include "wrappers/split.h"

struct function {
    struct function *next;
    const char *name;
    struct prototype prototype;
    perfrt_region_t region;
    struct split_regions split;
    struct wrapper *wrappers;
};

/* One for each definition in use: importers may see different libraries or versions. */
struct wrapper {
    struct closure closure; /* first, since the module hands back its address */
    struct function *function;
    void *code;
    struct wrapper *next;
};

static struct function *functions;
static const struct closure_module *closures;

static NOINLINE void forward_measured(const struct closure *closure,
                                      const struct closure_call *call)
{
    closures->forward(closure, call);
    END_CALL_IF_UNWOUND();
}

static void receive(const struct closure *closure, const struct closure_call *call)
{
    struct function *function = ((const struct wrapper *)closure)->function;
    const struct prototype *prototype = &function->prototype;
    const perfrt_region_t region =
        prototype->split.name.length
            ? split_region(&function->split, prototype,
                           *(const uint64_t *)call->arguments[prototype->split.index])
            : call_region(&function->region, RECORD_KIND_CALL, function->name);
    const struct call_place place = {call->result, __builtin_frame_address(0)};
    if (call_begin(region, CALL_OTHER, place)) {
        forward_measured(closure, call);
        call_end(place);
    } else {
        closures->forward(closure, call);
    }
}

static void *find_function(const char *name)
{
    for (struct function *function = functions; function; function = function->next)
        if (function->name[0] == name[0] && !strcmp(function->name, name))
            return function;
    return NULL;
}

static void *wrapper_for(void *found, void *target, const object *importer,
                         const struct import *import)
{
    (void)import;
    (void)importer;
    struct function *function = found;
    for (const struct wrapper *known = function->wrappers; known; known = known->next)
        if (known->closure.target == target)
            return known->code;

    struct wrapper *wrapper = memory_keep(sizeof *wrapper);
    if (wrapper) {
        *wrapper = (struct wrapper){{receive, target}, function, NULL, function->wrappers};
        wrapper->code = closures->make(&function->prototype, &wrapper->closure);
    }
    if (!wrapper || !wrapper->code) {
        log_warn_once("calls of %s are not measured, as libffi cannot make a closure; check that "
                      "the process may map executable memory",
                      function->name);
        return NULL;
    }
    function->wrappers = wrapper;
    return wrapper->code;
}

static void add_function(const struct prototype *prototype, void *context)
{
    struct function ***end = context;
    struct function *function = memory_keep(sizeof *function);
    if (!function || !(function->name = memory_keep_text(prototype->name))) {
        log_warn_once("out of memory; some functions in PERFRT_WRAP are not measured");
        return;
    }
    function->prototype = *prototype;
    **end = function;
    *end = &function->next;
}

const struct redirection *functions_start(void)
{
    static const struct redirection family = {.find = find_function, .wrapper = wrapper_for};
    struct function **end = &functions;
    struct problem problem;
    struct module module = {0};
    if (!prototypes_read(span_of(setting(SETTING_WRAP)), add_function, &end, &problem) ||
        (functions && !module_open(&module, "ffi", &problem))) {
        log_warn("%s. No function is wrapped", problem.text);
        functions = NULL;
    }
    if (!functions)
        return NULL;
    closures = module.entry;
    imports_spare(closures->library);
    return &family;
}

static void offer_import(const char *name, void **entry, void *context)
{
    (void)entry;
    struct nearest *nearest = context;
    if (strlen(name) != nearest->typed.length || strcmp(name, nearest->typed.at) != 0)
        nearest_offer(nearest, name);
}

static int offer_imports(object *loaded, size_t size, void *context)
{
    (void)size;
    symbols_each_import(loaded, offer_import, context);
    return 0;
}

void functions_warn_of_unmatched(void)
{
    for (struct function *function = functions; function; function = function->next) {
        if (function->wrappers)
            continue;
        struct nearest nearest = {.typed = span_of(function->name)};
        dl_iterate_phdr(offer_imports, &nearest);
        const bool is_near = nearest.best && nearest.distance <= 2;
        log_warn("%s in PERFRT_WRAP never matched: neither %s nor its libraries import such a "
                 "function; %s%s",
                 function->name, program_invocation_short_name,
                 is_near ? "the nearest name is " : "see the imports with nm -Du",
                 is_near ? nearest.best : "");
    }
}
