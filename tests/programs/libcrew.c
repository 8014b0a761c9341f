/* Shows a program $CREW_CPUS CPUs, and refuses it all but every $CREW_GRANTS-th thread; 0 refuses
 * all. In the end ./crew has the most threads that it had at once, and how many were refused. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static long asked, refused, living = 1, most = 1;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 1;
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    (void)pid;
    CPU_ZERO_S(size, set);
    for (long cpu = 0; cpu < setting("CREW_CPUS"); cpu++)
        CPU_SET_S((size_t)cpu, size, set);
    return 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    const long every = setting("CREW_GRANTS");
    if (!every || asked++ % every) {
        refused++;
        return EAGAIN;
    }
    most = ++living > most ? living : most;
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes,
                                                                             start, argument);
}

int pthread_join(pthread_t thread, void **result)
{
    living--;
    return ((__typeof__(&pthread_join))dlsym(RTLD_NEXT, "pthread_join"))(thread, result);
}

__attribute__((destructor)) static void tell(void)
{
    FILE *file = fopen("crew", "w");
    if (file) {
        fprintf(file, "%ld %ld\n", most, refused);
        fclose(file);
    }
}
