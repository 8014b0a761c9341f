/* Kokkos and NVTX each ask the environment for a tool as they start. perfrt steps in at that
 * question, so it sets no variable: none can clash with the user's, or reach a child.
 *
 * A variable would also make some of their versions print or abort. */
#pragma once

#include "base/settings/settings.h"
#include "wrappers/imports.h"

/* The wrappers of getenv() and of what Kokkos has no callback for, or null if neither is chosen. */
const struct redirection *annotation_tools_start(const struct region_choice *choice);

/* `asker` is an address in the object that has asked. */
void kokkos_attach(const void *asker);
void kokkos_check_at_exit(void);

#define IN_EXPERIMENTAL(name) "_ZN6Kokkos5Tools12Experimental" name

/* The stack pointer before the call of the function that uses this. */
#define CALLERS_DEPTH __builtin_dwarf_cfa()

void kokkos_note_catch(const void *depth);
void kokkos_pause(void (*pause)(void));

bool nvtx_start(void);

/* The library that this copy of NVTX should load, given the user's; either may be null. */
const char *nvtx_library_for(const void *asker, const char *users);
