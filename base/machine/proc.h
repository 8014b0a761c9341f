/* What /proc tells of any process here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As file_read_text(), for /proc/PID/NAME. */
long proc_read(int32_t pid, const char *name, char *text, size_t size);

/* The numbers of proc_pid_stat(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILDREN_MINOR_FAULTS,
    STAT_MAJOR_FAULTS,
    STAT_USER_TICKS = 14,
    STAT_KERNEL_TICKS,
    STAT_CHILDREN_USER_TICKS,
    STAT_CHILDREN_KERNEL_TICKS,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_WAIT_CHANNEL = 35,
    STAT_PROCESSOR = 39,
    STAT_EXIT_CODE = 52,
    STAT_FIELDS
};

struct process_stat {
    char name[32], state;
    uint64_t fields[STAT_FIELDS];
};

bool proc_parse_stat(const char *text, struct process_stat *stat);

/* Returns 0 or a negative errno. */
int proc_read_stat(int32_t pid, struct process_stat *stat);
