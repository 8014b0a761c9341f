/* Work that is measured in CPU time, so that a loaded machine changes no share. */
#pragma once

#include <time.h>

#define SPIN(milliseconds)                                                                         \
    for (const clock_t end = clock() + (milliseconds) * (CLOCKS_PER_SEC / 1000); clock() < end;)   \
        for (volatile int turn = 0; turn < 100000; turn = turn + 1)

void run_twin(void);
