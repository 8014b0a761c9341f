/* Functions whose names and lines are known. */
#include "spin.h"

__attribute__((noinline)) static void setup(void)
{
    SPIN(30);
}

__attribute__((always_inline)) static inline void inner(void)
{
    SPIN(30);
}

__attribute__((noinline)) static void outer(void)
{
    inner();
}

int main(void)
{
    SPIN(250); /* until it is sampled */
    setup();
    run_twin();
    outer();
    return 0;
}
