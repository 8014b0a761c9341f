#include "wrappers/io_measure.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/system/streams.h"
#include "base/system/sys.h"
#include "markers/life_cycle.h"
#include "markers/record_file.h"
#include "markers/regions.h"
#include "markers/tally.h"
#include "wrappers/calls.h"
#include "wrappers/io_calls.h"
#include "wrappers/io_files.h"

static const struct measure read_bytes = {.name = "io.read_bytes"},
                            written_bytes = {.name = "io.written_bytes"},
                            on_files = {.name = "io.on_files_ns"};

static bool has_calls_in_calls;

/* Of all finished calls, so that a call can leave out those that a signal handler made in it. */
static THREAD_LOCAL volatile uint64_t measured_ns;

/* The part of the thread's calls that a file system answers for. */
static THREAD_LOCAL struct record_tally *time_on_files;

void io_expect_calls_in_calls(void)
{
    __atomic_store_n(&has_calls_in_calls, true, __ATOMIC_RELAXED);
}

static long forward(const struct io_call *call, const uintptr_t *w)
{
    return call->target(w[0], w[1], w[2], w[3], w[4], w[5]);
}

static NOINLINE long forward_in_region(const struct io_call *call, const uintptr_t *words)
{
    const long result = forward(call, words);
    END_CALL_IF_UNWOUND();
    return result;
}

/* A vfork child shares the record, and one that is finished must stay as it is. */
static bool may_measure(struct call_place place)
{
    return current_thread != &thread_unmeasured && process_is_running() &&
           process.header->state == RECORD_RUNNING && ticks_are_readable() &&
           !(__atomic_load_n(&has_calls_in_calls, __ATOMIC_RELAXED) &&
             call_is_within(CALL_IO, place));
}

/* One that copies has its time under the file that it writes. */
struct files {
    struct io_file *main, *source;
};

/* Before the call, as another thread may replace a descriptor while it waits. */
static bool find_files(const struct io_call *call, const uintptr_t *words, struct files *files)
{
    KEEP_ERRNO;
    const int first = call->takes_stream ? fileno_unlocked((FILE *)words[0]) : (int)words[0];
    /* Some programs close every number there can be. */
    if (call->role == IO_CLOSES && sys(fcntl, first, F_GETFD) == -EBADF)
        return false;
    if (call->role == IO_SENDS)
        *files = (struct files){io_file_of(first), io_file_of((int)words[1])};
    else if (call->role == IO_COPIES)
        *files = (struct files){io_file_of((int)words[2]), io_file_of(first)};
    else if (call->role != IO_OPENS && call->role != IO_OPENS_STREAM)
        files->main = io_file_of(first);
    return true;
}

static struct io_file *opened_file(enum io_role role, long result)
{
    const int fd = role == IO_OPENS ? (int)result : result ? fileno_unlocked((FILE *)result) : -1;
    return fd < 0 ? io_file_unopened() : io_file_of(fd);
}

static void add_time_on_files(uint64_t ns)
{
    if (!time_on_files)
        time_on_files = tally_find(&on_files, current_thread->ref, span_of(""));
    tally_add(time_on_files, ns);
}

long io_measure(struct io_call *call, const uintptr_t words[IO_WORDS])
{
    const struct call_place place = {words + 1, words};
    const enum io_role role = call->role;
    struct files files = {0};
    if (!may_measure(place) || !find_files(call, words, &files))
        return forward(call, words);

    const uint32_t forks = process.forks;
    const bool is_region =
        call_begin(call_region(&call->region, RECORD_KIND_IO, call->name), CALL_IO, place);
    const uint64_t start = clock_ns(CLOCK_MONOTONIC) - measured_ns;
    const long result = is_region ? forward_in_region(call, words) : forward(call, words);
    const int64_t ns = (int64_t)(clock_ns(CLOCK_MONOTONIC) - measured_ns - start);

    KEEP_ERRNO;
    const bool copies = role == IO_SENDS || role == IO_COPIES;
    const bool reads = role == IO_READS || copies, writes = role == IO_WRITES || copies;
    const uint64_t moved = result > 0 ? (uint64_t)result : 0;
    if (is_region && call_has_returned(place)) {
        if (reads)
            regions_add(&read_bytes, moved);
        if (writes)
            regions_add(&written_bytes, moved);
        call_end(place);
    }
    /* A signal handler may have forked, or another thread have ended the process. */
    if (process.forks != forks || process.header->state != RECORD_RUNNING)
        return result;
    if (role == IO_OPENS || role == IO_OPENS_STREAM)
        files.main = opened_file(role, result);
    measured_ns += ns > 0 ? ns : 0;
    io_file_add_call(files.main, ns > 0 ? ns : 0);
    if (is_region && ns > 0 && !io_file_is_channel(files.main) && !io_file_is_channel(files.source))
        add_time_on_files((uint64_t)ns);
    io_file_add_bytes(copies ? files.source : files.main, (struct io_bytes){reads ? moved : 0, 0});
    io_file_add_bytes(files.main, (struct io_bytes){0, writes ? moved : 0});
    return result;
}

static void begin(bool forked)
{
    if (!forked)
        return;
    io_files_forget();
    time_on_files = NULL;
}

static void add_unwritten(int fd, size_t size, void *unused)
{
    (void)unused;
    io_file_add_bytes(io_file_of(fd), (struct io_bytes){.written = size});
    record_file_publish();
}

static void end(void)
{
    if (io_regions_wanted && process.is_in_exit)
        streams_each_unwritten(add_unwritten, NULL);
}

const struct feature io_files_feature = {.process_begins = begin, .process_ends = end};
