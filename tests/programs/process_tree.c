/* process_tree SEED [DEPTH]
 *
 * A random tree of processes that work, start threads, fork, spawn, exec with and without the
 * runtime, and exit or kill themselves. As each ends it prints "PID HOW CPU_SECONDS", by its CPU
 * clock; before an exec that drops the runtime, "PID drops CPU_SECONDS". */
#include "tests/programs/random.h"
#include "tests/programs/scenario.h"

#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>

static uint64_t state;
static char *own_path;
static sem_t has_worked;

static void tell(const char *how)
{
    printf("%d %s %.6f\n", getpid(), how, (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9);
    fflush(stdout);
}

static void *work(void *ms)
{
    burn_ms((intptr_t)ms);
    return NULL;
}

static void *work_and_stay(void *ms)
{
    work(ms);
    sem_post(&has_worked);
    pause();
    return NULL;
}

static void work_in_threads(void)
{
    sem_init(&has_worked, 0, 0);
    for (uint32_t left = random_below(&state, 2) * random_below(&state, 4); left; left--) {
        void *ms = (void *)(intptr_t)random_below(&state, 15);
        if (random_below(&state, 2)) {
            join_thread(start_thread(work, ms));
        } else {
            start_thread(work_and_stay, ms);
            sem_wait(&has_worked);
        }
    }
}

struct command {
    char seed[16], depth[16], *words[4];
};

static char **next_command(struct command *command, uint32_t depth)
{
    *command = (struct command){.words = {own_path, command->seed, command->depth}};
    snprintf(command->seed, sizeof command->seed, "%u", random_below(&state, UINT32_MAX));
    snprintf(command->depth, sizeof command->depth, "%u", depth);
    return command->words;
}

static _Noreturn void end(uint32_t depth)
{
    struct command command;
    const uint32_t way = random_below(&state, depth ? 8 : 5);
    if (way == 7)
        tell("drops");
    if (way >= 5)
        execve(own_path, next_command(&command, 0), way == 7 ? (char *[]){NULL} : environ);
    tell(way < 3 ? "exits" : "dies");
    if (way >= 3)
        raise(way == 3 ? SIGTERM : SIGKILL);
    if (way == 0)
        _exit(0);
    exit(0);
}

/* Returns true in a forked child. */
static bool have_children(uint32_t depth)
{
    for (uint32_t left = depth ? 1 + random_below(&state, 3) : 0; left; left--) {
        struct command command;
        char **words = next_command(&command, depth - 1);
        if (random_below(&state, 2)) {
            CHECK_EQUAL(posix_spawn(&(pid_t){0}, own_path, NULL, NULL, words, environ), 0);
        } else if (fork() == 0) {
            state = strtoull(command.seed, NULL, 10);
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    own_path = argv[0];
    state = strtoull(argv[1], NULL, 10);
    uint32_t depth = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 2;
    while (have_children(depth))
        depth--;
    burn_ms(random_below(&state, 3) ? 15 + random_below(&state, 25) : 0);
    work_in_threads();
    while (wait(NULL) > 0)
        continue;
    end(depth);
}
