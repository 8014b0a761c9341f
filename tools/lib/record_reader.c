#include "tools/lib/record_reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/machine/proc.h"
#include "base/records/checksum.h"
#include "base/records/live.h"
#include "base/system/cpuset.h"
#include "tools/lib/memory.h"

static bool check_header(const struct record_header *header, size_t size, struct problem *problem)
{
    if (memcmp(header->magic, RECORD_MAGIC, size < 8 ? size : 8) != 0)
        return problem_set(problem, "it is not a perfrt record, or its start is damaged");
    if (size < sizeof *header)
        return problem_set(problem, "it is truncated to %zu bytes; copy it again", size);
    if (header->version > RECORD_VERSION)
        return problem_set(problem,
                           "it has format version %u, and this perfrt reads version %d; "
                           "use a newer perfrt-report, or it is damaged",
                           header->version, RECORD_VERSION);
    const bool sound =
        header->version > 0 && header->used >= sizeof *header && header->used % RECORD_ALIGN == 0 &&
        header->state <= RECORD_KILLED && header->columns <= RECORD_MAX_COLUMNS &&
        header->cpu_words <= CPUSET_MAX_CPUS / 64 && header->away_column >= RECORD_NO_COLUMN &&
        header->away_column < (int32_t)header->columns && header->ticks_per_second >= 1 &&
        header->ticks_per_second <= 1e15;
    return sound || problem_set(problem, "its header is damaged");
}

static enum snapshot_result failed(struct problem *problem)
{
    problem_set(problem, "it cannot be read: %s", strerror(errno));
    return SNAPSHOT_BAD;
}

static bool stands_in_for_living(const struct record_header *header)
{
    struct process_stat stat;
    return header->state == RECORD_RUNNING && header->stands_in_for > 0 &&
           proc_read_stat(header->stands_in_for, &stat) == 0 && stat.state != 'Z' &&
           stat.fields[STAT_START_TIME] == header->stands_in_since;
}

/* Replaces `header` with the one that it points to. */
static bool read_sealed_header(struct record_header *header, int file, off_t file_size,
                               struct problem *problem)
{
    const uint32_t start = header->sealed_copy;
    if (start % RECORD_ALIGN || (header->checksum && start >= file_size))
        return problem_set(problem, "its header is damaged");
    const ssize_t size = pread(file, header, sizeof *header, start);
    if (size < 0)
        return problem_set(problem, "it cannot be read: %s", strerror(errno));
    if ((size_t)size < sizeof *header)
        return problem_set(problem,
                           "it is truncated or its header is damaged: it has %jd bytes, but refers "
                           "to byte %u; copy it again",
                           (intmax_t)file_size, start);
    return check_header(header, (size_t)size, problem);
}

static enum snapshot_result copy_file(struct snapshot *snapshot, int file, uint32_t limit,
                                      struct problem *problem)
{
    /* The lock is tried first: a writer that ends in between would otherwise look killed. */
    struct record_header *header = &snapshot->header;
    snapshot->live = live_record_is_held(file);
    const ssize_t header_size = pread(file, header, sizeof *header, 0);
    struct stat status;
    if (header_size < 0 || fstat(file, &status) != 0)
        return failed(problem);
    if (!check_header(header, (size_t)header_size, problem))
        return snapshot->live && header->version == 0 ? SNAPSHOT_ABSENT : SNAPSHOT_BAD;
    const off_t start = header->sealed_copy;
    if (start && !read_sealed_header(header, file, status.st_size, problem))
        return SNAPSHOT_BAD;
    snapshot->live |= stands_in_for_living(header);

    uint32_t wanted = header->used < limit ? header->used : limit;
    if (status.st_size - start < wanted)
        wanted = status.st_size > start ? (uint32_t)(status.st_size - start) : 0;
    release(snapshot->bytes);
    snapshot->bytes = new_array(wanted, 1);
    snapshot->size = 0;
    while (snapshot->size < wanted) {
        const ssize_t got = pread(file, snapshot->bytes + snapshot->size, wanted - snapshot->size,
                                  start + snapshot->size);
        if (got == 0)
            break;
        if (got < 0)
            return failed(problem);
        snapshot->size += (uint32_t)got;
    }
    return SNAPSHOT_OK;
}

/* Neither the state nor the version decides whether there is a checksum: they may be what is
 * damaged. A copy that is cut short fails when its blocks are walked. */
static bool fails_checksum(const struct snapshot *snapshot)
{
    const struct record_header *header = &snapshot->header;
    return header->checksum && snapshot->size == header->used &&
           record_checksum(snapshot->bytes, snapshot->size) != header->checksum;
}

enum snapshot_result snapshot_take(struct snapshot *snapshot, int file, uint32_t limit,
                                   struct problem *problem)
{
    /* It may be sealed while it is copied, or unsealed after an exec has failed. */
    enum { TRIES = 3 };
    for (int try = 0; try < TRIES; try++) {
        const enum snapshot_result result = copy_file(snapshot, file, limit, problem);
        if (result == SNAPSHOT_BAD && snapshot->live && try + 1 < TRIES)
            continue;
        if (result != SNAPSHOT_OK || !fails_checksum(snapshot))
            return result;
    }
    if (snapshot->live)
        return SNAPSHOT_OK;
    problem_set(problem, "it is damaged: its checksum does not match; copy it again");
    return SNAPSHOT_BAD;
}

enum snapshot_result snapshot_read(struct snapshot *snapshot, const char *path, uint32_t limit,
                                   struct problem *problem)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT ? SNAPSHOT_ABSENT : failed(problem);
    const enum snapshot_result result = snapshot_take(snapshot, file, limit, problem);
    close(file);
    return result;
}

bool snapshot_of_bytes(struct snapshot *snapshot, struct span bytes)
{
    *snapshot = (struct snapshot){.bytes = (char *)bytes.at, .size = (uint32_t)bytes.length};
    if (bytes.length < sizeof snapshot->header)
        return false;
    memcpy(&snapshot->header, bytes.at, sizeof snapshot->header);
    return check_header(&snapshot->header, bytes.length, &(struct problem){0}) &&
           snapshot->header.used == bytes.length;
}

static uint64_t size_needed(const struct record_header *header, const struct record_block *block)
{
    switch (block->type) {
    case RECORD_TEXT:
        return sizeof(struct record_text) + ((const struct record_text *)block)->length;
    case RECORD_THREAD:
        return sizeof(struct record_thread) +
               sizeof(uint64_t) * (header->columns + header->cpu_words);
    case RECORD_REGION:
        return region_values_offset(header) + sizeof(uint64_t) * header->columns;
    default:
        return RECORD_ALIGN;
    }
}

const struct record_block *snapshot_block(const struct snapshot *snapshot, uint32_t offset)
{
    if (offset % RECORD_ALIGN || offset > snapshot->size || snapshot->size - offset < RECORD_ALIGN)
        return NULL;
    const struct record_block *block = (const void *)(snapshot->bytes + offset);
    const bool sound = block->type != 0 && block->size % RECORD_ALIGN == 0 &&
                       block->size <= snapshot->size - offset &&
                       block->size >= size_needed(&snapshot->header, block);
    return sound ? block : NULL;
}

struct span snapshot_text(const struct snapshot *snapshot, record_ref ref)
{
    const struct record_text *text = (const void *)snapshot_block(snapshot, ref);
    return text && text->block.type == RECORD_TEXT ? (struct span){text->bytes, text->length}
                                                   : span_of("");
}

/* Whether all of a sealed record lies before `end`, although its header promises more. */
static bool is_whole_up_to(const struct snapshot *snapshot, uint32_t end)
{
    struct record_header header = snapshot->header;
    if (!header.checksum || end < sizeof header || end > snapshot->size)
        return false;
    header.used = end;
    struct checksum sum = checksum_start(&header);
    checksum_add(&sum, snapshot->bytes + sizeof header, end - sizeof header);
    return checksum_finish(&sum) == header.checksum;
}

bool snapshot_explain(const struct snapshot *snapshot, uint32_t offset, struct problem *problem)
{
    if (snapshot->size < snapshot->header.used && is_whole_up_to(snapshot, offset))
        return problem_set(problem, "its header is damaged");
    if (snapshot->size < snapshot->header.used)
        return problem_set(problem, "it is truncated to %u of %u bytes; copy it again",
                           snapshot->size, snapshot->header.used);
    return problem_set(problem, "it is damaged at byte %u", offset);
}
