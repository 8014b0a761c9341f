/* A library that works and sleeps before main, and works after it. */
#include "tests/programs/scenario.h"

static __attribute__((constructor)) void before_main(void)
{
    burn_ms(100);
    sleep_ms(50);
}

static __attribute__((destructor)) void after_main(void)
{
    burn_ms(60);
}
