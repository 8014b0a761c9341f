/* Processes that share a CPU list. Each starts a thread that only waits, so that it wants the first
 * two slots, and tells where its main runs. */
#include "seen.h"

#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>

static sem_t waiting;

static void *wait_forever(void *argument)
{
    sem_post(&waiting);
    pause();
    return argument;
}

static void *nothing(void *argument)
{
    return argument;
}

static void start_helper(void)
{
    sem_init(&waiting, 0, 0);
    start_thread(wait_forever, NULL);
    sem_wait(&waiting);
}

static void alone(void)
{
    start_helper();
    print_seen("p%ld", scenario_number);
}

/* Makes the file "ready", and lives until its input ends. */
static void holds(void)
{
    alone();
    CHECK(creat("ready", 0600) >= 0);
    while (getchar() != EOF) {
    }
}

/* Returns once the child has told. It lives until it is killed. */
static pid_t fork_sibling(void)
{
    int told[2];
    char byte;
    CHECK_EQUAL(pipe(told), 0);
    scenario_number++;
    const pid_t child = fork();
    if (child == 0) {
        alone();
        close(told[1]);
        wait_forever(NULL);
    }
    close(told[1]);
    CHECK_EQUAL(read(told[0], &byte, 1), 0);
    return child;
}

static void end_sibling(pid_t child)
{
    CHECK_EQUAL(kill(child, SIGKILL), 0);
    CHECK_EQUAL(waitpid(child, NULL, 0), child);
}

/* The third comes when the first is gone. */
static void forked(void)
{
    const pid_t first = fork_sibling(), second = fork_sibling();
    end_sibling(first);
    end_sibling(fork_sibling());
    end_sibling(second);
}

static void beside_a_child(void)
{
    const pid_t child = fork_sibling();
    print_seen("parent");
    end_sibling(child);
}

static void after_a_worker(void)
{
    join_thread(start_thread(nothing, NULL));
    beside_a_child();
}

static void with_a_worker(void)
{
    start_helper();
    beside_a_child();
}

/* All ask for their CPUs at once, and end only when all have asked. */
static void together(void)
{
    enum { SIBLINGS = 8 };
    pthread_barrier_t *all =
        mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(all, &shared, SIBLINGS);
    for (int i = 0; i < SIBLINGS; i++) {
        if (fork() == 0) {
            pthread_barrier_wait(all);
            start_helper();
            pthread_barrier_wait(all);
            exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        CHECK_EQUAL(status, 0);
}

static void killed(void)
{
    start_helper();
    printf("%d\n", getpid());
    CHECK_EQUAL(system("cat /proc/sysvipc/shm >during"), 0);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"alone", alone},
        {"holds", holds},
        {"forked", forked},
        {"together", together},
        {"killed", killed},
        {"after-a-worker", after_a_worker},
        {"with-a-worker", with_a_worker},
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
