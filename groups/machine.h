/* What formulas may ask about the machine. Each gives 0 if sysfs does not tell. */
#pragma once

#include <stdint.h>

/* Reads a file for each CPU. */
uint32_t machine_count_sockets(void);
uint32_t machine_count_numa_domains(void);

/* Of one Intel socket, as the kernel numbers them; 0 if it shows none. */
uint32_t machine_count_memory_channels(void);
