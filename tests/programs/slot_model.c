/* slot_model SEED: threads start and end at random, each started by any living one, and check
 * their affinity against perfrt-pinning(7). Prints the slots that the report must show, as JSON. */
#include <semaphore.h>
#include <stdbool.h>

#include "random.h"
#include "seen.h"

enum { STEPS = 160, MAX_LIVING = 12, MAX_SLOTS = 16, NO_SLOT = -1 };

struct worker {
    pthread_t handle;
    sem_t order;
    struct worker *to_start; /* null orders it to end */
    int32_t slot;
};

static uint32_t cpus[MAX_SLOTS], users[MAX_SLOTS], slot_count;
static sem_t started;

static void read_list(void)
{
    char *rest = getenv("PERFRT_PIN");
    CHECK(rest);
    do {
        CHECK(slot_count < MAX_SLOTS);
        cpus[slot_count++] = (uint32_t)strtoul(rest, &rest, 10);
    } while (*rest++ == ',');
}

static bool is_skipped(uint32_t bit)
{
    const char *const mask = getenv("PERFRT_SKIP");
    if (!mask || bit / 4 >= strlen(mask))
        return false;
    const char digit[] = {mask[strlen(mask) - 1 - bit / 4], '\0'};
    return strtoul(digit, NULL, 16) >> bit % 4 & 1;
}

static int32_t take_slot(void)
{
    uint32_t best = 0;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        best = users[slot] < users[best] ? slot : best;
    users[best]++;
    return (int32_t)best;
}

static void check_own_cpus(int32_t own_slot)
{
    cpu_set_t expected, actual = true_cpus();
    CPU_ZERO(&expected);
    for (uint32_t slot = 0; slot < slot_count; slot++)
        if (own_slot == NO_SLOT || own_slot == (int32_t)slot)
            CPU_SET(cpus[slot], &expected);
    CHECK(CPU_EQUAL(&actual, &expected));
}

static void *obey(void *argument)
{
    struct worker *const self = argument;
    check_own_cpus(self->slot);
    sem_post(&started);
    while (sem_wait(&self->order) == 0 && self->to_start) {
        self->to_start->handle = start_thread(obey, self->to_start);
        sem_post(&started);
    }
    check_own_cpus(self->slot);
    return NULL;
}

/* A null `creator` is main. */
static void start_worker(struct worker *worker, struct worker *creator)
{
    sem_init(&worker->order, 0, 0);
    if (creator) {
        creator->to_start = worker;
        sem_post(&creator->order);
        sem_wait(&started);
    } else {
        worker->handle = start_thread(obey, worker);
    }
    sem_wait(&started);
}

static void end_worker(struct worker *worker)
{
    worker->to_start = NULL;
    sem_post(&worker->order);
    join_thread(worker->handle);
    if (worker->slot != NO_SLOT)
        users[worker->slot]--;
}

int main(int argc, char **argv)
{
    static struct worker workers[STEPS];
    struct worker *living[MAX_LIVING];
    uint32_t living_count = 0, created = 0;
    int32_t main_slot = NO_SLOT;
    CHECK_EQUAL(argc, 2);
    uint64_t random = strtoull(argv[1], NULL, 10);
    read_list();
    sem_init(&started, 0, 0);
    users[0] = 1;

    for (uint32_t step = 0; step < STEPS; step++) {
        if (random_below(&random, MAX_LIVING) < living_count) {
            const uint32_t chosen = random_below(&random, living_count);
            end_worker(living[chosen]);
            living[chosen] = living[--living_count];
        } else {
            const uint32_t creator = random_below(&random, living_count + 1);
            struct worker *const worker = &workers[created];
            worker->slot = is_skipped(created++) ? NO_SLOT : take_slot();
            start_worker(worker, creator < living_count ? living[creator] : NULL);
            living[living_count++] = worker;
            main_slot = worker->slot == NO_SLOT ? main_slot : 0;
        }
        check_own_cpus(main_slot);
    }
    while (living_count)
        end_worker(living[--living_count]);

    printf("[%d", main_slot);
    for (uint32_t i = 0; i < created; i++)
        printf(",%d", workers[i].slot);
    puts("]");
    return 0;
}
