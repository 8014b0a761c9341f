#include "base/system/own_io.h"

#include <sys/resource.h>

#include "base/system/fork_local.h"
#include "base/system/helper_process.h"
#include "base/system/sys.h"

void own_io_note(long number, long fd, long result)
{
    const bool reads = number == SYS_read || number == SYS_pread64;
    if (result <= 0 || !(reads || number == SYS_write || number == SYS_pwrite64))
        return;
    struct own_io *const own = &fork_local()->own_io[(uint32_t)fd % OWN_IO_SHARES].sums;
    struct io_bytes *const bytes = helper_process_parent() ? &own->in_helpers : &own->in_threads;
    __atomic_fetch_add(reads ? &bytes->read : &bytes->written, result, __ATOMIC_RELAXED);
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
