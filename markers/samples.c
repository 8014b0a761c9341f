#include "markers/samples.h"

#include <sys/mman.h>

#include "base/records/writer.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/private_table.h"
#include "markers/process.h"

enum {
    /* After a miss, as with a stopped observer, no thread asks for a while. */
    PATIENCE_MS = 50,
    FIRST_PAUSE_NS = 100000000,
};

static const uint32_t never_moves;
static uint64_t asks_from_ns, pause_ns = FIRST_PAUSE_NS;

bool samples_are_taken(const struct thread *thread)
{
    return thread->samples.head != &never_moves;
}

/* Until there is a ring, the word that moves is the one by which the observer announces it. */
void samples_open(struct thread *thread)
{
    struct sample_watch *watch = &thread->samples;
    const bool may_be_sampled = thread->seen && process_may_be_sampled();
    watch->head = may_be_sampled ? (const uint32_t *)&thread->seen->sampled_tid : &never_moves;
    watch->seen = *watch->head;
    if (watch->seen == (uint32_t)thread->block->tid)
        watch->seen = 0;
}

static int map_ring(void *context)
{
    struct thread *thread = context;
    struct observer_message request = {.type = THREAD_WANTS_RING,
                                       .key = process.observer.key,
                                       .pid = process.pid,
                                       .counters = {.thread = thread->ref, .tid = thread->tid}};
    const int connection = observer_connect(process.observer.address);
    if (connection < 0)
        return connection;
    uint32_t size = 0;
    const int error = observer_send(connection, &request, NULL, 0, NULL, 0);
    const int event = error ? error : observer_await_descriptor(connection, PATIENCE_MS, &size);
    file_close(connection);
    if (event < 0)
        return event;
    thread->samples.ring = sys_address(sys(mmap, 0, size, PROT_READ, MAP_SHARED, event, 0));
    thread->samples.ring_size = size;
    file_close(event);
    return 0;
}

static COLD void prepare(struct thread *thread, uint64_t now_ns)
{
    struct sample_watch *watch = &thread->samples;
    KEEP_ERRNO;
    LOCKED;
    if (thread->is_parents_copy)
        return;
    counters_pause(&thread->counters);
    record_ref unused;
    if (!watch->log &&
        (watch->log = record_reserve(RECORD_SAMPLE_LOG, sizeof *watch->log, &unused))) {
        watch->log->thread = thread->ref;
        record_commit();
    }
    const int error =
        watch->log && now_ns >= asks_from_ns ? with_private_table(map_ring, thread) : 0;
    if (watch->ring) {
        watch->head = (const volatile uint32_t *)&watch->ring->data_head;
        pause_ns = FIRST_PAUSE_NS;
    } else if (error == -ECONNREFUSED) { /* the observer has gone */
        *watch = (struct sample_watch){.head = &never_moves, .log = watch->log};
    } else if (now_ns >= asks_from_ns) {
        __atomic_store_n(&asks_from_ns, now_ns + pause_ns, __ATOMIC_RELAXED);
        pause_ns *= 4;
    }
    counters_resume(&thread->counters);
}

static void add_entry(struct thread *thread)
{
    struct sample_watch *watch = &thread->samples;
    struct record_sample_log *log = watch->log;
    /* Without a ring to tell of samples, every marker logs. */
    if (watch->ring)
        watch->seen = *watch->head;
    if (!log)
        return;
    log->entries[log->count % RECORD_LOG_ENTRIES] =
        (struct record_log_entry){clock_ns(CLOCK_REALTIME), path_ref(thread->top->path), 0};
    __atomic_store_n(&log->count, log->count + 1, __ATOMIC_RELEASE);
}

void samples_log(struct thread *thread)
{
    struct sample_watch *watch = &thread->samples;
    if (unlikely(!watch->ring)) {
        /* In a folded row, that may be for the thread before. */
        const uint32_t announced = *watch->head;
        if (announced != (uint32_t)thread->tid) {
            watch->seen = announced;
            return;
        }
        const uint64_t now_ns = clock_ns(CLOCK_REALTIME);
        if (now_ns >= __atomic_load_n(&asks_from_ns, __ATOMIC_RELAXED) ||
            (!watch->log && !record_writer.header->unsaved_bytes))
            prepare(thread, now_ns);
    }
    add_entry(thread);
}

void samples_close(struct thread *thread)
{
    struct sample_watch *watch = &thread->samples;
    if (thread->frames && watch->head)
        add_entry(thread);
    if (watch->ring)
        sys(munmap, watch->ring, watch->ring_size);
    *watch = (struct sample_watch){.head = &never_moves, .log = watch->log};
}
