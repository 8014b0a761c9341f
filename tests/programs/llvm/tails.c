/* Constructs that end their functions, so that clang jumps into the runtime. */
#ifndef CLAUSE
#define CLAUSE
#endif

volatile int last, n = 2;

__attribute__((noinline)) void cheap(void)
{
#pragma omp parallel CLAUSE
    last = 1;
}

__attribute__((noinline)) void costly(void)
{
#pragma omp parallel CLAUSE
    last = 2;
}

void (*volatile steps[])(void) = {cheap, costly};

int main(void)
{
    for (int i = 0; i < n; i++)
        steps[i]();
    cheap();
    costly();
    return last != 2;
}
