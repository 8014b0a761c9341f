/* An ordered list of CPUs, in which one may appear more than once. A position in it is a slot. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/system/cpuset.h"
#include "base/text/text.h"

enum { CPU_LIST_MAX = 2 * CPUSET_MAX_CPUS };

struct cpu_list {
    uint16_t *cpus; /* lasts for the life of the process */
    uint32_t count;
    uint32_t capacity;
};

bool cpu_list_add(struct cpu_list *list, uint32_t cpu, struct problem *problem);

/* Appends numbers and ranges such as "0-3,8,7-4". */
bool cpu_list_parse(struct cpu_list *list, struct span text, struct problem *problem);

/* Shares the list's memory. */
static inline struct cpu_list cpu_list_part(const struct cpu_list *list, uint32_t start,
                                            uint32_t count)
{
    return (struct cpu_list){list->cpus + start, count, count};
}

void cpu_list_to_set(const struct cpu_list *list, struct cpuset *set);

/* Such as "0,1,2,3,8", in memory that lasts; null without memory. */
const char *cpu_list_text(const struct cpu_list *list);
