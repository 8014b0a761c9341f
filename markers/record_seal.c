#include "markers/record_seal.h"

#include <string.h>
#include <sys/mman.h>

#include "base/records/checksum.h"
#include "base/records/writer.h"
#include "base/system/checkers.h"
#include "base/system/sys.h"

#define EACH_MAPPED_CHUNK(chunk)                                                                   \
    for (struct record_chunk * (chunk) = record_writer.first;                                      \
         (chunk) && (chunk)->offset < record_writer.mapped; (chunk) = (chunk)->next)

static uint32_t used_in(const struct record_chunk *chunk)
{
    const uint32_t used = record_writer.header->used;
    const uint32_t rest = used > chunk->offset ? used - chunk->offset : 0;
    return rest < chunk->size ? rest : chunk->size;
}

static bool move_over(char *from, const struct record_chunk *chunk)
{
    return sys_address(
        sys(mremap, from, chunk->size, chunk->size, MREMAP_MAYMOVE | MREMAP_FIXED, chunk->at));
}

/* A second mapping needs no descriptor, which after setuid() could not be had. It keeps the file's
 * lock. */
static bool detach(struct record_chunk *chunk)
{
    char *const in_file = sys_address(sys(mremap, chunk->at, 0, chunk->size, MREMAP_MAYMOVE, 0));
    if (!in_file)
        return false;
    char *const copy = sys_address(
        sys(mmap, 0, chunk->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (copy) {
        sys(madvise, copy, chunk->size, MADV_DONTFORK);
        race_checker_skip_memory(in_file, chunk->size);
        memcpy(copy, in_file, used_in(chunk));
        if (move_over(copy, chunk)) {
            chunk->in_file = in_file;
            return true;
        }
        sys(munmap, copy, chunk->size);
    }
    sys(munmap, in_file, chunk->size);
    return false;
}

/* The header comes last, as it tells a reader how far the blocks reach. */
static void update_file(void)
{
    struct record_header *const header = (void *)record_writer.first->in_file;
    if (!header)
        return;
    __atomic_store_n(&header->checksum, 0, __ATOMIC_SEQ_CST);
    EACH_MAPPED_CHUNK(chunk)
    {
        const size_t skipped = chunk->offset ? 0 : sizeof *header;
        if (chunk->in_file)
            memcpy(chunk->in_file + skipped, chunk->at + skipped, used_in(chunk) - skipped);
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    *header = *record_writer.header;
}

bool record_seal_mapped_file(void)
{
    if (!record_writer.mapped)
        return false;
    update_file();
    EACH_MAPPED_CHUNK(chunk)
    {
        if (!chunk->in_file && !detach(chunk))
            return false;
    }
    struct record_header *const header = (void *)record_writer.first->in_file;
    struct checksum sum = checksum_start(header);
    EACH_MAPPED_CHUNK(chunk)
    {
        const size_t skipped = chunk->offset ? 0 : sizeof *header;
        checksum_add(&sum, chunk->in_file + skipped, used_in(chunk) - skipped);
    }
    __atomic_store_n(&header->checksum, checksum_finish(&sum), __ATOMIC_RELEASE);
    return true;
}

bool record_unseal_mapped_file(void)
{
    if (!record_writer.first->in_file)
        return false;
    update_file();
    EACH_MAPPED_CHUNK(chunk)
    {
        if (chunk->in_file && move_over(chunk->in_file, chunk))
            chunk->in_file = NULL;
    }
    return true;
}
