/* A plug-in for marked_sampled. The scenario builds it twice, with two names for its function. */
#ifndef WORK
#define WORK first_work
#endif

void WORK(long turns);
void run(long turns);

__attribute__((noinline)) void WORK(long turns)
{
    for (long i = 0; i < turns; i++)
        __asm__ volatile("");
}

void run(long turns)
{
    WORK(turns);
    __asm__ volatile("");
}
