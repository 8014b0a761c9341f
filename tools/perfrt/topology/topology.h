/* The two views of `perfrt topology`. */
#pragma once

#include "pinning/topology.h"
#include "tools/lib/json.h"

void topology_print_picture(const struct machine *machine);
void topology_print_json(const struct machine *machine);

/* Their parts about GPUs and network cards. */
void topology_print_devices(const struct topology *topology);
void topology_put_devices(struct json *json, const struct topology *topology);
