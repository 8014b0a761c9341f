/* Counts that are missing or estimated. Start with {0}. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/report/read/process.h"

struct count_faults {
    struct keyset unavailable, reasons; /* only where the user chose the events */
    uint64_t threads;                   /* that lack counts which their process has */
    struct keyset thread_problems;
    struct keyset estimated;
    double most_missed; /* share of the time */
};

void count_faults_add(struct count_faults *faults, const struct process *process);
void count_faults_free(struct count_faults *faults);
