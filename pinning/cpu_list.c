#include "pinning/cpu_list.h"

#include <stdio.h>
#include <string.h>

#include "base/system/memory.h"

bool cpu_list_add(struct cpu_list *list, uint32_t cpu, struct problem *problem)
{
    if (list->count == list->capacity) {
        if (list->count >= CPU_LIST_MAX)
            return problem_set(problem, "it has more than %d entries", CPU_LIST_MAX);
        const uint32_t capacity = list->capacity ? 2 * list->capacity : 64;
        uint16_t *longer = memory_keep(capacity * sizeof *longer);
        if (!longer)
            return problem_set(problem, "there is no memory for it");
        if (list->count)
            memcpy(longer, list->cpus, list->count * sizeof *longer);
        list->cpus = longer;
        list->capacity = capacity;
    }
    list->cpus[list->count++] = (uint16_t)cpu;
    return true;
}

static bool parse_range(struct cpu_list *list, struct span item, struct problem *problem)
{
    struct span rest = item, text;
    uint64_t first = 0, last = 0;
    span_next(&rest, '-', &text);
    if (!span_to_number(text, 10, &first) ||
        !span_to_number(rest.at ? span_trim(rest) : text, 10, &last))
        return problem_set(problem, "'%.*s' is neither a number nor a range such as 0-3",
                           SPAN_ARGS(item));
    if (first >= CPUSET_MAX_CPUS || last >= CPUSET_MAX_CPUS)
        return problem_set(problem, "'%.*s' goes beyond %d, the highest CPU that Linux can have",
                           SPAN_ARGS(item), CPUSET_MAX_CPUS - 1);

    for (uint64_t cpu = first;; cpu = first < last ? cpu + 1 : cpu - 1) {
        if (!cpu_list_add(list, (uint32_t)cpu, problem))
            return false;
        if (cpu == last)
            return true;
    }
}

bool cpu_list_parse(struct cpu_list *list, struct span text, struct problem *problem)
{
    for (struct span item; span_next(&text, ',', &item);) {
        if (!item.length)
            return problem_set(problem, "it has an empty entry; write a list such as 0-3,8");
        if (!parse_range(list, item, problem))
            return false;
    }
    return true;
}

void cpu_list_to_set(const struct cpu_list *list, struct cpuset *set)
{
    memset(set, 0, sizeof *set);
    for (uint32_t i = 0; i < list->count; i++)
        cpuset_add(set, list->cpus[i]);
}

const char *cpu_list_text(const struct cpu_list *list)
{
    const size_t size = list->count * sizeof "65535" + 1;
    char *text = memory_keep(size);
    size_t used = 0;
    for (uint32_t i = 0; text && i < list->count; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%u", i ? "," : "", list->cpus[i]);
    return text;
}
