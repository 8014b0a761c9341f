#include "base/records/writer.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/compiler.h"
#include "base/records/checksum.h"
#include "base/system/checkers.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

enum {
    FIRST_CHUNK = 8192,
    LARGEST_CHUNK = 1 << 20,
    /* Processors fetch cache lines in pairs, and threads must not share one. */
    REGION_ALIGN = 128,
};

struct record_writer record_writer;

static struct record_chunk *last;
static struct utsname machine;

static struct shared_string {
    const struct record_text *text;
    record_ref ref;
    struct shared_string *next;
} * shared_strings;

static bool add_chunk(size_t needed)
{
    const uint32_t offset = last ? last->offset + last->size : 0;
    size_t size = offset < FIRST_CHUNK ? FIRST_CHUNK : offset;
    size = size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    size = ROUND_UP(size > needed ? size : needed, memory_page_size());
    struct record_chunk *chunk = size < UINT32_MAX - offset ? memory_take(sizeof *chunk) : NULL;
    if (!chunk)
        return false;
    char *at =
        sys_address(sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!at) {
        memory_give(chunk, sizeof *chunk);
        return false;
    }
    sys(madvise, at, size, MADV_DONTFORK);
    race_checker_skip_memory(at, size);
    *chunk = (struct record_chunk){at, offset, (uint32_t)size, NULL, NULL};
    *(last ? &last->next : &record_writer.first) = chunk;
    last = chunk;
    return true;
}

struct record_header record_blank_header(void)
{
    struct record_header header = {.version = RECORD_VERSION,
                                   .used = sizeof header,
                                   .pid = process_id(),
                                   .parent_pid = (int32_t)sys(getppid, 0),
                                   .rank = -1,
                                   .ranks = -1,
                                   .local_rank = -1,
                                   .local_ranks = -1,
                                   .away_column = RECORD_NO_COLUMN,
                                   .start_unix_ns = clock_ns(CLOCK_REALTIME),
                                   .ticks_per_second = 1e9};
    memcpy(header.magic, RECORD_MAGIC, sizeof header.magic);
    return header;
}

struct record_header *record_start(void)
{
    record_writer = (struct record_writer){.used = sizeof(struct record_header)};
    last = NULL;
    shared_strings = NULL;
    if (!add_chunk(0))
        return NULL;
    struct record_header *const header = record_writer.header = (void *)last->at;
    *header = record_blank_header();
    sys(uname, &machine);
    record_add_text(RECORD_TEXT_HOST, span_of(machine.nodename));
    return header;
}

const char *record_host_name(void)
{
    return machine.nodename;
}

static void *take_block(enum record_block_type type, size_t size)
{
    INVARIANT(size % RECORD_ALIGN == 0 && record_writer.used + size <= last->offset + last->size);
    struct record_block *block = (void *)(last->at + (record_writer.used - last->offset));
    *block = (struct record_block){type, (uint32_t)size};
    record_writer.used += (uint32_t)size;
    return block;
}

void *record_reserve(enum record_block_type type, size_t size, record_ref *ref)
{
    INVARIANT(lock_is_mine());
    const size_t align = type == RECORD_REGION ? REGION_ALIGN : RECORD_ALIGN;
    size = ROUND_UP(size, align);
    while (record_writer.header) {
        if (record_writer.used % align)
            take_block(RECORD_PADDING, RECORD_ALIGN);
        const uint32_t room = last->offset + last->size - record_writer.used;
        if (size <= room) {
            *ref = record_writer.used;
            return take_block(type, size);
        }
        if (room)
            take_block(RECORD_PADDING, room);
        if (!add_chunk(size))
            break;
        if (record_writer.chunk_added)
            record_writer.chunk_added(last);
    }
    return NULL;
}

void record_commit(void)
{
    const uint32_t used = record_writer.used, mapped = record_writer.mapped;
    const uint32_t visible = mapped && mapped < used ? mapped : used;
    record_writer.header->unsaved_bytes = used - visible;
    /* Pairs with a live reader's first look at the header. */
    __atomic_store_n(&record_writer.header->used, visible, __ATOMIC_RELEASE);
}

static struct record_text *add_text(enum record_text_key key, const struct span *parts,
                                    size_t count, record_ref *ref)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += parts[i].length;
    struct record_text *text = record_reserve(RECORD_TEXT, sizeof *text + length, ref);
    if (!text)
        return NULL;
    text->key = key;
    for (size_t i = 0; i < count; i++) {
        memcpy(text->bytes + text->length, parts[i].at, parts[i].length);
        text->length += (uint32_t)parts[i].length;
    }
    record_commit();
    return text;
}

record_ref record_add_joined(enum record_text_key key, const struct span *parts, size_t count)
{
    record_ref ref = 0;
    add_text(key, parts, count, &ref);
    return ref;
}

record_ref record_add_text(enum record_text_key key, struct span text)
{
    return record_add_joined(key, &text, 1);
}

record_ref record_shared_string(const char *string)
{
    if (!string)
        return 0;
    const struct span wanted = span_of(string);
    for (const struct shared_string *known = shared_strings; known; known = known->next)
        if (known->text->length == wanted.length &&
            !memcmp(known->text->bytes, string, wanted.length))
            return known->ref;

    record_ref ref = 0;
    const struct record_text *text = add_text(RECORD_TEXT_STRING, &wanted, 1, &ref);
    struct shared_string *added = text ? memory_take(sizeof *added) : NULL;
    if (added) {
        *added = (struct shared_string){text, ref, shared_strings};
        shared_strings = added;
    }
    return ref;
}

static struct record_header whole_header(void)
{
    struct record_header whole = *record_writer.header;
    whole.used = record_writer.used;
    whole.unsaved_bytes = whole.checksum = whole.sealed_copy = 0;
    whole.unsaved_error = 0;
    return whole;
}

int record_write_at(int fd, uint32_t offset)
{
    /* The checksum must be of the very bytes that are written. */
    static SELDOM_TOUCHED char piece[64 << 10];
    struct record_header header = whole_header();
    struct checksum sum = checksum_start(&header);
    int error = 0;
    uint32_t at = sizeof header;
    for (const struct record_chunk *chunk = record_writer.first; at < header.used && !error;) {
        const uint32_t chunk_end = chunk->offset + chunk->size;
        const uint32_t left = (chunk_end < header.used ? chunk_end : header.used) - at;
        const uint32_t size = left < sizeof piece ? left : sizeof piece;
        memcpy(piece, chunk->at + (at - chunk->offset), size);
        checksum_add(&sum, piece, size);
        error = file_write_at(fd, piece, size, (uint64_t)offset + at);
        if ((at += size) == chunk_end)
            chunk = chunk->next;
    }
    if (header.state != RECORD_RUNNING)
        header.checksum = checksum_finish(&sum);
    return error ? error : file_write_at(fd, &header, sizeof header, offset);
}

int record_write(int fd, void *unused)
{
    (void)unused;
    return record_write_at(fd, 0);
}

int record_write_chunks(int fd, void *unused)
{
    (void)unused;
    int error = 0;
    for (const struct record_chunk *chunk = record_writer.first; chunk && !error;
         chunk = chunk->next)
        error = file_write_at(fd, chunk->at, chunk->size, chunk->offset);
    const struct record_header whole = whole_header();
    if (!error && record_writer.header->used != whole.used)
        error = file_write_at(fd, &whole, sizeof whole, 0);
    return error;
}
