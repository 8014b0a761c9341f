/* Regions of known length, for a machine that counts instructions. "loop" holds exactly 1,000,000
 * instructions a call, and "pairs" holds 1,000 empty pairs. "long" overflows a 32-bit counter if
 * an argument is given, and "sleep" is "loop" with a context switch inside. */
#include <stdint.h>
#include <unistd.h>

#include "perfrt.h"
#include "tests/programs/exact_loop.h"

int main(int argc, char **argv)
{
    (void)argv;
    const perfrt_region_t loop = perfrt_region("loop"), empty = perfrt_region("empty");
    for (int call = 0; call < 10; call++) {
        perfrt_enter(loop);
        spin(500000);
        perfrt_leave(loop);
    }

    perfrt_begin("once");
    spin(500000);
    perfrt_end("once");

    perfrt_begin("sleep");
    spin(250000);
    usleep(1000);
    spin(250000);
    perfrt_end("sleep");

    perfrt_begin("pairs");
    for (int call = 0; call < 1000; call++) {
        perfrt_enter(empty);
        perfrt_leave(empty);
    }
    perfrt_end("pairs");

    perfrt_begin("pairs-by-name");
    for (int call = 0; call < 1000; call++) {
        perfrt_begin("empty-by-name");
        perfrt_end("empty-by-name");
    }
    perfrt_end("pairs-by-name");

    if (argc > 1) {
        perfrt_begin("long");
        spin(2500000000);
        perfrt_end("long");
    }
    return 0;
}
