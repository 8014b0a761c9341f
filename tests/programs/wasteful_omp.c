/* wasteful_omp CASE MILLISECONDS: each thread wastes that much CPU time in one way, or does the
 * same work as its finding's remedy says. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

enum { STEPS = 20000, BLOCKS = 64, ORDER = 200 };

static volatile double total;
static double seconds;
static long rounds;

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

APART static void churn(void)
{
    for (int i = 0; i < STEPS / BLOCKS; i++) {
        char *volatile blocks[BLOCKS];
        for (size_t b = 0; b < BLOCKS; b++)
            blocks[b] = malloc(200 + 16 * b);
        for (size_t b = 0; b < BLOCKS; b++)
            free(blocks[b]);
    }
}

APART static void add_under_mutex(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < STEPS; i++) {
        pthread_mutex_lock(&lock);
        total += i;
        pthread_mutex_unlock(&lock);
    }
}

APART static void add_in_critical(void)
{
    for (int i = 0; i < STEPS; i++) {
#pragma omp critical
        total += i;
    }
}

APART static void add_alone(void)
{
    double sum = 0;
    for (int i = 0; i < STEPS; i++)
        sum += i;
#pragma omp critical
    total += sum;
}

/* With the library that $BLAS names. */
APART static void multiply(void)
{
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    const int n = ORDER;
    const double one = 1;
    void (*dgemm)(const char *, const char *, const int *, const int *, const int *, const double *,
                  const double *, const int *, const double *, const int *, const double *,
                  double *, const int *, size_t, size_t) =
        dlsym(dlopen(getenv("BLAS"), RTLD_NOW), "dgemm_");
    for (int i = 0; i < ORDER * ORDER; i++)
        a[i] = 1;
    dgemm("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n, 1, 1);
    total = c[0];
}

static void repeat(void (*work)(void))
{
    long done = 0;
    for (const double end = cpu_time() + seconds; cpu_time() < end; done++)
        work();
#pragma omp atomic
    rounds += done;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*work)(void);
    } cases[] = {{"churn", churn},
                 {"mutex", add_under_mutex},
                 {"critical", add_in_critical},
                 {"alone", add_alone},
                 {"multiply", multiply}};
    /* Several cases follow each other. */
    for (int w = 1; w + 1 < count; w += 2) {
        seconds = strtod(words[w + 1], NULL) / 1000;
        if (!strcmp(words[w], "serial"))
            repeat(add_alone);
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            if (!strcmp(words[w], cases[i].name)) {
#pragma omp parallel
                repeat(cases[i].work);
            }
    }
    printf("%ld rounds\n", rounds);
    return 0;
}
