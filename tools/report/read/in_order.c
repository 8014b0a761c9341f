#include "tools/report/read/in_order.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "base/system/cpuset.h"
#include "tools/lib/memory.h"

enum {
    MOST_THREADS = 16,
    MOST_IN_BATCH = 32,
    BATCH_BYTES = 256 << 10, /* enough to be worth a wake-up, and few enough to stay in the cache */
    /* A heavier batch is prepared in its turn, so that only one of them is in memory. */
    HEAVY_BYTES = 2 << 20,
    BATCHES_A_THREAD = 2,
    STACK_BYTES = 8 << 20,
};

struct crew {
    const struct ordered_work *work;
    void *owner; /* the caller's */
    int error;   /* errno, as the last turn left it */
    pthread_mutex_t lock;
    /* No more batches are open than there are threads, so each has one of these to itself. */
    pthread_cond_t called[MOST_THREADS];
    uint32_t next_item, next_batch, turn;
};

struct batch {
    struct crew *crew;
    uint32_t number, first, count;
    size_t bytes;
};

static _Thread_local const struct batch *preparing;

/* Batches do not depend on the number of threads, so neither does the order of what turns do. */
static struct batch cut_batch(const struct ordered_work *work, uint32_t first)
{
    struct batch batch = {.first = first};
    while (batch.count < work->count - first && batch.count < MOST_IN_BATCH &&
           batch.bytes < BATCH_BYTES)
        batch.bytes += work->weigh(work->context, first + batch.count++);
    return batch;
}

static struct batch claim_batch(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    struct batch batch = cut_batch(crew->work, crew->next_item);
    batch.crew = crew;
    batch.number = crew->next_batch++;
    crew->next_item += batch.count;
    pthread_mutex_unlock(&crew->lock);
    return batch;
}

void await_turn(void)
{
    if (!preparing)
        return;
    struct crew *crew = preparing->crew;
    pthread_mutex_lock(&crew->lock);
    while (crew->turn != preparing->number)
        pthread_cond_wait(&crew->called[preparing->number % MOST_THREADS], &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    preparing = NULL;
}

static void pass_turn(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    const uint32_t next = ++crew->turn;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->called[next % MOST_THREADS]);
}

static void do_batch(const struct batch *batch)
{
    struct crew *crew = batch->crew;
    const struct ordered_work *work = crew->work;
    void *results[MOST_IN_BATCH];
    preparing = batch;
    if (batch->bytes > HEAVY_BYTES)
        await_turn();
    for (uint32_t i = 0; i < batch->count; i++) {
        results[i] = new_array(1, work->result_size);
        OWNED_BY(results[i])
            work->prepare(work->context, batch->first + i, results[i]);
    }
    await_turn();
    errno = crew->error;
    OWNED_BY(crew->owner)
        for (uint32_t i = 0; i < batch->count; i++)
            work->finish(work->context, batch->first + i, results[i]);
    crew->error = errno;
    if (batch->bytes <= HEAVY_BYTES)
        pass_turn(crew);
    for (uint32_t i = 0; i < batch->count; i++)
        release(results[i]);
    if (batch->bytes > HEAVY_BYTES)
        pass_turn(crew);
}

static void *do_batches(void *crew)
{
    for (struct batch batch; (batch = claim_batch(crew)).count;)
        do_batch(&batch);
    return NULL;
}

/* No thread may fail to open a file because the others have theirs open. */
static uint32_t with_descriptors(uint32_t threads)
{
    enum { DESCRIPTORS_A_THREAD = 4 };
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    uint32_t unused = 0;
    for (rlim_t fd = 0; fd < files.rlim_cur && unused < threads * DESCRIPTORS_A_THREAD; fd++)
        unused += fcntl((int)fd, F_GETFD) < 0;
    return unused / DESCRIPTORS_A_THREAD;
}

static uint32_t most_threads(void)
{
    /* A thread's stack and heap take address space that the report itself may need. */
    static const rlim_t SPACE_A_THREAD = 1 << 30;
    cpu_set_t allowed[CPUSET_MAX_CPUS / CPU_SETSIZE];
    struct rlimit space;
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0 || getrlimit(RLIMIT_AS, &space) != 0)
        return 1;
    const rlim_t cpus = (rlim_t)CPU_COUNT_S(sizeof allowed, allowed);
    const rlim_t fitting = space.rlim_cur / SPACE_A_THREAD;
    const rlim_t most = cpus < fitting ? cpus : fitting;
    return with_descriptors(most < MOST_THREADS ? (uint32_t)most : MOST_THREADS);
}

/* The caller's among them. */
static uint32_t threads_for(const struct ordered_work *work)
{
    uint32_t batches = 0;
    for (uint32_t item = 0; item < work->count && batches < BATCHES_A_THREAD * MOST_THREADS;
         batches++)
        item += cut_batch(work, item).count;
    const uint32_t wanted = batches / BATCHES_A_THREAD, most = wanted > 1 ? most_threads() : 1;
    return wanted < most ? wanted : most;
}

void work_in_order(const struct ordered_work *work)
{
    /* Or each batch would give its memory back to the kernel, and the next fault it in again. */
    mallopt(M_TRIM_THRESHOLD, 8 * HEAVY_BYTES);
    mallopt(M_MMAP_THRESHOLD, 2 * HEAVY_BYTES);

    struct crew crew = {work, owner_swap(NULL), errno, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (uint32_t i = 0; i < MOST_THREADS; i++)
        pthread_cond_init(&crew.called[i], NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t helpers[MOST_THREADS];
    const uint32_t threads = threads_for(work);
    uint32_t started = 0;
    /* What a refused thread would have done falls to the others. */
    while (started + 1 < threads &&
           pthread_create(&helpers[started], &attributes, do_batches, &crew) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    do_batches(&crew);
    while (started)
        pthread_join(helpers[--started], NULL);
    owner_swap(crew.owner);
    errno = crew.error;
}
