/* The kernel keeps bytes for each thread and for the process. The latter has the ended threads in
 * it, but also the children that were waited for, so with such children the threads are summed. */
#include "markers/process_io.h"
#include "base/records/reasons.h"

#include <stdio.h>
#include <sys/resource.h>

#include "base/loading/module.h"
#include "base/records/writer.h"
#include "base/system/file.h"
#include "base/system/private_table.h"
#include "base/system/streams.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/handover.h"
#include "markers/process.h"
#include "markers/tally.h"
#include "markers/thread_life.h"

enum { READ, WRITTEN, STORAGE_READ, STORAGE_WRITTEN, MAJOR_FAULTS, MEASURES };

static const struct measure measures[MEASURES] = {
    {.name = "io.read_bytes"},         {.name = "io.written_bytes"},
    {.name = "io.storage_read_bytes"}, {.name = "io.storage_written_bytes"},
    {.name = "memory.major_faults"},
};

static struct {
    struct record_tally *tallies[MEASURES];
    struct io_figures base; /* this and the next two leave out perfrt's own bytes */
    struct io_figures before_modules;
    struct io_bytes ended_threads;
    bool has_base, has_modules, lacks_start, lacks_threads;
} io;

static THREAD_LOCAL struct io_bytes taken; /* the calling thread's part of `ended_threads` */

static void add_bytes(struct io_bytes *sum, struct io_bytes part, int64_t sign)
{
    sum->read += sign * part.read;
    sum->written += sign * part.written;
}

/* Of a thread, or with 0 of the process. Returns 0 or a negative errno. */
static int read_bytes(int32_t tid, struct io_bytes *bytes)
{
    char path[48] = "/proc/self/io", text[256];
    if (tid)
        snprintf(path, sizeof path, "/proc/self/task/%d/io", tid);
    const long length = file_read_text(path, text, sizeof text);
    if (length < 0)
        return (int)length;
    return text_number_after(text, "rchar:", &bytes->read) &&
                   text_number_after(text, "wchar:", &bytes->written)
               ? 0
               : -ENOENT;
}

/* The same without the own bytes of all threads. The reading itself is counted only afterwards. */
static int read_programs_bytes(int32_t tid, struct io_bytes *bytes)
{
    const struct own_io own = own_io_so_far();
    const int error = read_bytes(tid, bytes);
    add_bytes(bytes, own.in_threads, -1);
    add_bytes(bytes, own.in_helpers, tid ? 0 : -1);
    return error;
}

static bool read_usage(struct io_figures *now)
{
    struct rusage usage = {0};
    if (sys(getrusage, RUSAGE_SELF, &usage) < 0)
        return false;
    now->storage.read = (uint64_t)usage.ru_inblock * RUSAGE_BLOCK;
    now->storage.written =
        (uint64_t)usage.ru_oublock * RUSAGE_BLOCK - own_io_so_far().storage_written;
    now->major_faults = (uint64_t)usage.ru_majflt;
    now->children_mark = helper_processes_mark_of_children(NULL);
    return true;
}

static bool read_all(struct io_figures *now)
{
    return read_usage(now) && !read_programs_bytes(thread_id(), &now->thread) &&
           !read_programs_bytes(0, &now->process);
}

/* Modules and their libraries read through the C library. */
static void note_module(void)
{
    if (!io.has_modules)
        io.has_modules = read_all(&io.before_modules);
}

static bool watch_modules(void)
{
    module_watch(note_module);
    return true;
}

static void leave_out_modules(void)
{
    struct io_figures now = {0};
    if (!io.has_modules || !read_all(&now))
        return;
    add_bytes(&io.base.thread, now.thread, 1);
    add_bytes(&io.base.thread, io.before_modules.thread, -1);
    add_bytes(&io.base.process, now.process, 1);
    add_bytes(&io.base.process, io.before_modules.process, -1);
    add_bytes(&io.base.storage, now.storage, 1);
    add_bytes(&io.base.storage, io.before_modules.storage, -1);
}

static void expect_end(void)
{
    for (uint32_t i = 0; i < MEASURES; i++)
        tally_qualify(io.tallies[i], RECORD_TALLY_UNKNOWN, TALLY_AWAITS_END);
}

static void begin(bool forked)
{
    module_watch(NULL);
    if (forked) {
        io = (__typeof__(io)){.has_base = true};
        taken = (struct io_bytes){0};
    } else if (handover_baseline()->flags & HANDOVER_BYTES) {
        io.base = handover_baseline()->io;
        io.has_base = true;
        leave_out_modules();
    } else {
        io.has_base = read_all(&io.base);
        io.lacks_start = !runtime_is_preload;
    }
    io.lacks_threads = !runtime_is_preload;
    for (uint32_t i = 0; i < MEASURES; i++)
        io.tallies[i] = tally_find(&measures[i], 0, span_of(NULL));
    expect_end();
}

struct io_bytes process_io_foreign_bytes(void)
{
    struct io_bytes bytes = own_io_so_far().in_threads;
    bytes.written -= bytes.written < record_writer.mapped ? bytes.written : record_writer.mapped;
    add_bytes(&bytes, io.base.thread, 1);
    return bytes;
}

void process_io_expect_unseen_threads(void)
{
    __atomic_store_n(&io.lacks_threads, true, __ATOMIC_RELAXED);
}

static void take_thread(struct thread *thread)
{
    if (thread->block && (!thread->defers_watch || thread_is_worth_a_helper(thread)) &&
        !read_bytes(thread->tid, &taken))
        add_bytes(&io.ended_threads, taken, 1);
    else
        process_io_expect_unseen_threads();
}

/* A thread begins anew if a signal handler has made it known before its first function ran. */
static void take_back_thread(struct thread *thread)
{
    (void)thread;
    add_bytes(&io.ended_threads, taken, -1);
    taken = (struct io_bytes){0};
}

struct sum {
    struct io_bytes bytes;
    int error;
};

/* The caller comes first, as reading the others adds to its bytes. */
static int sum_threads(void *context)
{
    struct sum *const sum = context;
    const struct own_io own = own_io_so_far();
    struct io_bytes part = {0};
    const struct thread *const caller = thread_if_known();
    if (caller && caller->block && (sum->error = read_bytes(caller->tid, &sum->bytes)))
        return 0;
    for (const struct thread *thread = threads_first_live(); thread; thread = thread->next)
        if (thread != caller && !read_bytes(thread->tid, &part))
            add_bytes(&sum->bytes, part, 1);
        else if (thread != caller)
            process_io_expect_unseen_threads();
    add_bytes(&sum->bytes, io.ended_threads, 1);
    add_bytes(&sum->bytes, own.in_threads, -1);
    return 0;
}

static void add_unwritten(int fd, size_t size, void *bytes)
{
    (void)fd;
    ((struct io_bytes *)bytes)->written += size;
}

/* Either figure may have wrapped below zero, where perfrt's bytes were in other threads. */
static void put(uint32_t which, uint64_t now, uint64_t base, const char *lack)
{
    if (io.lacks_start)
        lack = "without the preload it is counted from the first marker";
    tally_set(io.tallies[which], (int64_t)(now - base) > 0 ? now - base : 0);
    tally_qualify(io.tallies[which], lack ? RECORD_TALLY_PARTIAL : 0, lack);
}

static void give_up(uint32_t first, uint32_t last, const char *reason)
{
    for (uint32_t i = first; i <= last; i++)
        tally_qualify(io.tallies[i], RECORD_TALLY_UNKNOWN, reason);
}

/* Returns 0 or a negative errno. */
static int put_bytes(bool has_children)
{
    struct sum sum = {0};
    struct io_bytes base = io.base.process;
    const char *lack = NULL;
    if (has_children || read_programs_bytes(0, &sum.bytes)) {
        sum.bytes = (struct io_bytes){0};
        const int error = with_private_table(sum_threads, &sum);
        if (error || sum.error)
            return error ? error : sum.error;
        base = io.base.thread;
        if (__atomic_load_n(&io.lacks_threads, __ATOMIC_RELAXED) || process.header->dropped_threads)
            lack = "the kernel mixes the bytes of short or unseen threads with the children's";
    }
    if (!io.has_base)
        return -EACCES;
    if (process.is_in_exit)
        streams_each_unwritten(add_unwritten, &sum.bytes);
    put(READ, sum.bytes.read, base.read, lack);
    put(WRITTEN, sum.bytes.written, base.written, lack);
    return 0;
}

static void end(enum record_state state)
{
    (void)state;
    struct io_figures now = {0};
    if (!read_usage(&now)) {
        give_up(READ, MAJOR_FAULTS, "a seccomp filter forbids getrusage");
        return;
    }
    put(STORAGE_READ, now.storage.read, io.base.storage.read, NULL);
    put(STORAGE_WRITTEN, now.storage.written, io.base.storage.written, NULL);
    put(MAJOR_FAULTS, now.major_faults, io.base.major_faults, NULL);
    const int error = put_bytes(now.children_mark != io.base.children_mark);
    if (error == -EACCES)
        give_up(READ, WRITTEN,
                "the process may not read /proc/self/io, as after a change of user or "
                "PR_SET_DUMPABLE");
    else if (error) /* without that file, the kernel may not count blocks either */
        give_up(READ, STORAGE_WRITTEN, "/proc/self/io could not be read");
}

/* To the next program, this one's own bytes and helper processes look like any others. */
static void hand_over(struct handover *next, bool continues)
{
    next->io = io.base;
    next->flags &= ~(uint64_t)HANDOVER_BYTES;
    if (continues ? !io.has_base : !read_all(&next->io))
        return;
    next->flags |= HANDOVER_BYTES;
    const struct own_io own = own_io_so_far();
    add_bytes(&next->io.thread, own.in_threads, 1);
    add_bytes(&next->io.process, own.in_threads, 1);
    add_bytes(&next->io.process, own.in_helpers, 1);
    next->io.storage.written += own.storage_written;
    uint64_t of_helpers = 0;
    helper_processes_mark_of_children(&of_helpers);
    next->io.children_mark += of_helpers;
}

const struct feature process_io_feature = {
    .accepts_process = watch_modules,
    .process_begins = begin,
    .record_ends = end,
    .process_hands_over = hand_over,
    .process_resumes = expect_end,
    .thread_begins = take_back_thread,
    .thread_ends = take_thread,
};
