/* Which object a process had at an address, at any time for which samples may still come. */
#pragma once

#include "tools/observer/modules/stacks/object.h"
#include "tools/observer/modules/stacks/perf_map.h"

struct code_space *space_open(int32_t pid, int32_t own_pid);
void space_close(struct code_space *space);
void space_add(struct code_space *space, const struct code_mapping *mapping);
void space_reread(struct code_space *space, uint64_t sure_until_ns, uint64_t sure_from_ns);
void space_forget(struct code_space *space, uint64_t before_ns);

struct place {
    struct object *object; /* null if none is known */
    uint64_t address;      /* as the object has it */
};

struct place space_locate(struct code_space *space, uint64_t address, uint64_t at_ns);

/* With all that was written until `at_ns`. Null without memory. */
struct perf_map *space_perf_map(struct code_space *space, uint64_t at_ns);
