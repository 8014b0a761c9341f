/* The events that a group names and that are left out, which events_parse() never sees. */
#pragma once

#include "groups/selection.h"

/* False, with the nearest name, if one of them is misspelt. */
bool uncounted_are_well_spelled(const struct selection *selection, struct problem *problem);
