/* How evenly threads share each OpenMP construct, whatever its call paths. Start with {0}. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/report/reduce/total.h"

struct construct_balance {
    const char *name;
    uint64_t threads, calls;
    struct total time;     /* a part for each thread; unknown for summed threads */
    double slowest, spare; /* sums over processes: of the most time, and of that less the mean */
    bool is_ragged;        /* the threads of a process differ in their number of calls */
};

struct balance {
    struct keyset names;
    struct construct_balance *constructs; /* by id in `names`, until they are sorted */
    uint32_t count;
};

void balance_add(struct balance *balance, const struct process *process);

/* Most time first. Nothing may be added afterwards. */
void balance_sort(struct balance *balance);

/* The share of the slowest threads' time that equal work within each process would save. NAN
 * where the threads cannot be compared. */
double balance_imbalance(const struct construct_balance *construct);

void balance_free(struct balance *balance);
