/* The reader of /proc/stat. */
#include "tools/lib/cpu_ticks.h"

#include <criterion/criterion.h>

#include "base/compiler.h"

Test(cpu_ticks, idle_stolen_and_guest_time_are_not_busy)
{
    char text[] = "cpu  1 2 4 8 16 32 64 128 256 512\n"
                  "cpu0 1 0 0 9 9 0 0 5\n"
                  "cpu1 3 cut\n"
                  "cpu12 0 0 7 9 9 0 0\n"
                  "intr 1 2 3 4 5 6 7 8 9\n";
    const struct cpu_ticks expected[] = {{CPU_TICKS_OF_ALL, 103, 128}, {0, 1, 5}, {12, 7, 0}};
    FILE *file = fmemopen(text, sizeof text - 1, "r");
    struct cpu_ticks ticks;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        cr_assert(cpu_ticks_next(file, &ticks));
        cr_expect_arr_eq(&ticks, &expected[i], sizeof ticks, "line %zu", i);
    }
    cr_expect_not(cpu_ticks_next(file, &ticks));
    fclose(file);
}
