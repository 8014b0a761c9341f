/* The two views of `perfrt topology`. */
#pragma once

#include "pinning/topology.h"

void topology_print_picture(const struct machine *machine);
void topology_print_json(const struct machine *machine);
