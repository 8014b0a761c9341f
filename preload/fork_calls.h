/* The call by which clang's and Intel's code starts a parallel region. OMPT tells only where it
 * returns to, which after a tail call is in some caller. The body that it is given identifies the
 * construct, so a stand-in (preload/handles.h) notes that and jumps on. */
#pragma once

#include "base/elf/objects.h"
#include "preload/handles.h"

bool fork_calls_are_in(const object *loaded);

/* Visits the stand-ins for that runtime's entries. Needs the lock. */
void fork_calls_each_stand_in(const object *runtime, stand_in_visitor *visit, void *context);

/* The body of the construct that the calling thread is starting, once; null if it is not known. */
const void *fork_calls_take_body(void);
