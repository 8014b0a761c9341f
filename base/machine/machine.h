/* The kernel's description of the machine, or with PERFRT_SYSROOT a copy of another one's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/compiler.h"

enum { SYSROOT_PATH_SIZE = 512 };

/* Formats a path such as "/sys/devices/%s". False if it is too long. */
PRINTF(2, 3) bool sysroot_path(char path[SYSROOT_PATH_SIZE], const char *format, ...);

/* Reads that file without its surrounding blanks. False, with an empty text, if it cannot. */
PRINTF(3, 4) bool sysroot_read(char *text, size_t size, const char *format, ...);

/* Which processor this is. */
enum { CPU_ID_SIZE = 64 };

/* As perf and the vendors' map files write it: "GenuineIntel-6-CF-2" and "AuthenticAMD-25-11-1"
 * (family in decimal, model and stepping in hexadecimal), or "0x00000000410fd0c1" (arm64's MIDR).
 * Under PERFRT_SYSROOT it is that machine's, where the stepping may be missing. False if unknown.
 */
bool cpu_id_read(char id[CPU_ID_SIZE]);
