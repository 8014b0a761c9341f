/* Leads the calls of another tool's markers, and preload/fork_calls.h's, to our stand-ins. These
 * are not exported, or a program that probes for the tool would find it where it is absent. Instead
 * the tool's own symbol table is changed, and the imports that are already bound to it. That also
 * reaches dlsym() with a handle, and plug-ins that were opened with RTLD_DEEPBIND. */
#pragma once

#include <stdbool.h>

typedef void stand_in_visitor(const char *name, void *function, void *context);

/* For a list of X(result, name, parameters, arguments, value). */
/* NOLINTBEGIN(bugprone-macro-parentheses): declarators */
#define DEFINE_STAND_IN(result, name, parameters, arguments, value)                                \
    static result stand_in_##name parameters                                                       \
    {                                                                                              \
        return value;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define VISIT_STAND_IN(result, name, parameters, arguments, value)                                 \
    visit(#name, (void *)stand_in_##name, context);

void likwid_each_stand_in(stand_in_visitor *visit, void *context);
void papi_each_stand_in(stand_in_visitor *visit, void *context);

/* What the object that holds `address` has stand-ins for. Quick. */
enum handles_concern { HANDLES_NOTHING = 1, HANDLES_MARKERS, HANDLES_FORK_CALLS };
enum handles_concern handles_concern(const void *address);

/* Changes all that are loaded. Needs the lock. */
void handles_redirect(void);
