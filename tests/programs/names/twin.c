/* A static function that has a namesake in first.c. */
#include "spin.h"

__attribute__((noinline)) static void setup(void)
{
    SPIN(30);
}

void run_twin(void)
{
    setup();
}
