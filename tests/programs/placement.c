/* A program without markers whose threads print the CPUs that they may run on. */
#include "scenario.h"

#include <sched.h>
#include <semaphore.h>
#include <threads.h>

enum { WORKERS = 3 };

static pthread_barrier_t all_alive;
static sem_t printed;

static void print_cpus(void)
{
    cpu_set_t cpus;
    CHECK_EQUAL(pthread_getaffinity_np(pthread_self(), sizeof cpus, &cpus), 0);
    const char *separator = "{";
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            printf("%s%zu", separator, cpu);
            separator = ",";
        }
    }
    printf("}");
}

static void *print_and_end(void *argument)
{
    print_cpus();
    return argument;
}

static void *print_and_wait(void *argument)
{
    print_cpus();
    sem_post(&printed);
    pthread_barrier_wait(&all_alive);
    return argument;
}

static int c11_print_and_wait(void *argument)
{
    print_and_wait(argument);
    return -7;
}

static void alone(void)
{
    print_cpus();
}

/* This and the next cases print main, each worker in order of creation, and main again. */
static void together(void)
{
    pthread_t threads[WORKERS];
    print_cpus();
    for (size_t i = 0; i < WORKERS; i++) {
        threads[i] = start_thread(print_and_wait, &threads[i]);
        sem_wait(&printed);
    }
    print_cpus();
    pthread_barrier_wait(&all_alive);
    for (size_t i = 0; i < WORKERS; i++)
        CHECK(join_thread(threads[i]) == &threads[i]);
}

static void together_c11(void)
{
    thrd_t threads[WORKERS];
    print_cpus();
    for (size_t i = 0; i < WORKERS; i++) {
        CHECK_EQUAL(thrd_create(&threads[i], c11_print_and_wait, NULL), thrd_success);
        sem_wait(&printed);
    }
    print_cpus();
    pthread_barrier_wait(&all_alive);
    for (size_t i = 0; i < WORKERS; i++) {
        int result = 0;
        CHECK_EQUAL(thrd_join(threads[i], &result), thrd_success);
        CHECK_EQUAL(result, -7);
    }
}

static void *print_and_exit(void *argument)
{
    pthread_exit(print_and_end(argument));
}

static void in_turn(void)
{
    print_cpus();
    for (long i = 0; i < scenario_number; i++)
        join_thread(start_thread(i % 2 ? print_and_exit : print_and_end, NULL));
    print_cpus();
}

static void *print_and_create(void *argument)
{
    print_cpus();
    return join_thread(start_thread(print_and_end, argument));
}

static void nested(void)
{
    print_cpus();
    join_thread(start_thread(print_and_create, NULL));
    print_cpus();
}

/* Prints a worker, then a child of the pinned main thread. */
static void child(void)
{
    join_thread(start_thread(print_and_end, NULL));
    fflush(stdout);
    in_forked_child(print_cpus);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"alone", alone},     {"together", together}, {"together-c11", together_c11},
        {"in-turn", in_turn}, {"nested", nested},     {"child", child},
    };
    pthread_barrier_init(&all_alive, NULL, WORKERS + 1);
    sem_init(&printed, 0, 0);
    const int status = run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
    printf("\n");
    return status;
}
