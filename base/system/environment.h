/* The environment, without getenv() and setenv(): shells replace those, and setenv() allocates. */
#pragma once

#include <stdbool.h>

/* Null if unset. */
const char *environment_get(const char *name);

/* Not safe against another thread's setenv(), so for start-up only. False without memory. */
bool environment_set(const char *name, const char *value);
bool environment_unset(const char *name);

/* The same for "NAME=value", which becomes part of the environment. */
bool environment_put(char *text);
