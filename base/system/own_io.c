#include "base/system/own_io.h"

#include <sys/resource.h>

#include "base/system/fork_local.h"
#include "base/system/helper_process.h"
#include "base/system/sys.h"

static struct io_bytes *share_of(long fd)
{
    struct own_io *const own = &fork_local()->own_io[(uint32_t)fd % OWN_IO_SHARES].sums;
    return helper_process_parent() ? &own->in_helpers : &own->in_threads;
}

void own_io_add_read(long fd, long bytes)
{
    __atomic_fetch_add(&share_of(fd)->read, bytes, __ATOMIC_RELAXED);
}

void own_io_note(long number, long fd, long result)
{
    if (result > 0 && (number == SYS_read || number == SYS_pread64))
        own_io_add_read(fd, result);
    else if (result > 0 && (number == SYS_write || number == SYS_pwrite64))
        __atomic_fetch_add(&share_of(fd)->written, result, __ATOMIC_RELAXED);
}

uint64_t own_io_storage_mark(void)
{
    struct rusage usage = {0};
    if (!helper_process_parent())
        sys(getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_oublock * RUSAGE_BLOCK;
}

void own_io_note_storage(uint64_t mark)
{
    __atomic_fetch_add(&fork_local()->own_io[0].sums.storage_written, own_io_storage_mark() - mark,
                       __ATOMIC_RELAXED);
}

static void add(uint64_t *sum, const uint64_t *part)
{
    *sum += __atomic_load_n(part, __ATOMIC_RELAXED);
}

struct own_io own_io_so_far(void)
{
    struct own_io sum = {0};
    for (uint32_t i = 0; i < OWN_IO_SHARES; i++) {
        const struct own_io *const own = &fork_local()->own_io[i].sums;
        add(&sum.in_threads.read, &own->in_threads.read);
        add(&sum.in_threads.written, &own->in_threads.written);
        add(&sum.in_helpers.read, &own->in_helpers.read);
        add(&sum.in_helpers.written, &own->in_helpers.written);
        add(&sum.storage_written, &own->storage_written);
    }
    return sum;
}
