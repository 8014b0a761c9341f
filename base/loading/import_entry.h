/* Changes where a loaded object's calls go. */
#pragma once

#include "base/elf/objects.h"

/* Sets one import of a relocated object, also where the loader has protected it. */
bool imports_write(const object *loaded, void **entry, void *value);
