/* The program in the images. It includes only libc's headers, so that any C library builds it.
 * Each thread works briefly and prints "LABEL TID CPU,CPU...". With an argument, the program then
 * prints those variables, kills itself for "kill", or tries perf_event_open for "probe". For
 * "busy" it works longer and prints "cpu SECONDS", and for "spin" it works without end. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long cpu_time_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000 + used.tv_nsec;
}

static void *work(void *label)
{
    const long start = cpu_time_ns();
    cpu_set_t cpus;
    const char *separator = " ";

    while (cpu_time_ns() - start < 20000000)
        continue;
    pthread_getaffinity_np(pthread_self(), sizeof cpus, &cpus);
    printf("%s %ld", (const char *)label, syscall(SYS_gettid));
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            printf("%s%zu", separator, cpu);
            separator = ",";
        }
    }
    printf("\n");
    return NULL;
}

/* For longer than the observer may rest between two looks. */
static void keep_busy(int endless)
{
    struct timespec used;
    while (endless || cpu_time_ns() < 500000000)
        continue;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    printf("cpu %ld.%09ld\n", (long)used.tv_sec, used.tv_nsec);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    pthread_t worker;

    if (pthread_create(&worker, NULL, work, "worker") != 0 || pthread_join(worker, NULL) != 0)
        return 1;
    work("main");
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "kill"))
            raise(SIGKILL);
        else if (!strcmp(argv[i], "busy") || !strcmp(argv[i], "spin"))
            keep_busy(!strcmp(argv[i], "spin"));
        else if (!strcmp(argv[i], "probe")) /* only the kernel itself looks at the address */
            printf("probe=%s\n", syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) && errno == EFAULT
                                     ? "reached"
                                     : "filtered");
        else
            printf("%s=%s\n", argv[i], getenv(argv[i]) ? getenv(argv[i]) : "");
    }
    return 0;
}
