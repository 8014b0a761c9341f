/* Why the kernel will not count on a CPU or in another process, and what would change that. */
#pragma once

#include "backends/events.h"
#include "tools/monitor/tally.h"

/* No note if this process may count on CPUs. */
struct excuse refusal_of_cpus(uint32_t cpu);

/* `error` is from opening the event. */
struct excuse refusal_on_cpu(const struct event *event, int error, uint32_t cpu);
struct excuse refusal_on_process(const struct event *event, int error);
