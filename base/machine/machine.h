/* The kernel's description of the machine, or with PERFRT_SYSROOT a copy of another one's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

enum { SYSROOT_PATH_SIZE = 512 };

/* Formats a path such as "/sys/devices/%s". False if it is too long. */
PRINTF(2, 3) bool sysroot_path(char path[SYSROOT_PATH_SIZE], const char *format, ...);

/* Reads that file without its surrounding blanks. False, with an empty text, if it cannot. */
PRINTF(3, 4) bool sysroot_read(char *text, size_t size, const char *format, ...);

/* Its decimal number, or the first of a list such as "0-3,8". Without one, `number` stays. */
PRINTF(2, 3) bool sysroot_number(uint64_t *number, const char *format, ...);

void sysroot_each(const char *directory, void (*visit)(const char *name, void *context),
                  void *context);

/* Such as "cpu12", with the prefix "cpu". */
bool name_is_numbered(const char *name, const char *prefix, uint64_t *number);

/* ---- cpu_id.c: which processor this is. */
enum { CPU_ID_SIZE = 64 };

/* As perf and the vendors' map files write it: "GenuineIntel-6-CF-2" and "AuthenticAMD-25-11-1"
 * (family in decimal, model and stepping in hexadecimal), or "0x00000000410fd0c1" (arm64's MIDR).
 * Under PERFRT_SYSROOT it is that machine's, where the stepping may be missing. False if unknown.
 */
bool cpu_id_read(char id[CPU_ID_SIZE]);

/* ---- topology.c: which CPUs are on which socket. */

enum { MOST_SOCKETS = 32 };

struct socket_list {
    uint32_t count;                  /* at least 1 */
    bool numbered;                   /* the firmware names its packages */
    uint64_t packages[MOST_SOCKETS]; /* ascending */
};

void socket_list_read(struct socket_list *sockets);

/* Both give -1 for none. */
int32_t socket_list_find_package(const struct socket_list *sockets, uint64_t package);
int32_t socket_list_find_cpu(const struct socket_list *sockets, uint32_t cpu);

/* Whether no online CPU of its core, or of its die, has a lower number. A kernel that knows no dies
 * gives false for the latter. */
bool cpu_leads_core(uint32_t cpu);
bool cpu_leads_die(uint32_t cpu);

/* How many sockets have a CPU online, wherever the caller may run; at least 1. */
uint32_t sockets_count(void);

/* -1 for a CPU that is offline or does not exist. */
int32_t sockets_find_cpu(uint32_t cpu);

/* What formulas may ask. Each gives 0 if sysfs does not tell. */
uint32_t machine_count_sockets(void);
uint32_t machine_count_numa_domains(void);
uint32_t machine_count_memory_channels(void); /* of one Intel socket, as the kernel numbers them */
