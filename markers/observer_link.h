/* What other parts of the runtime have to do with the observer. */
#pragma once

#include "base/records/observer.h"

/* Whether PERFRT_PROFILE is on, and there is an observer. */
bool observer_may_sample(void);

/* Sends a message of this process's, and returns the connection for its answer or a negative errno.
 * Needs a private table. */
int observer_ask(struct observer_message *message);

/* A library has been loaded, perhaps in the place of another. */
void observer_note_library(void);
