#include "tools/lib/draft.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/records/checksum.h"
#include "base/records/run.h"
#include "base/records/writer.h"
#include "base/settings/settings.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "tools/lib/memory.h"

static void make_room(struct draft *draft, size_t size)
{
    if (size <= draft->room)
        return;
    draft->room = (uint32_t)(2 * size);
    draft->bytes = resize_array(draft->bytes, draft->room, 1);
}

void draft_copy(struct draft *draft, const char *bytes, uint32_t size)
{
    make_room(draft, size);
    memcpy(draft->bytes, bytes, size);
    draft_header(draft)->used = size;
}

void draft_start(struct draft *draft, uint32_t flags, const char *records)
{
    struct record_header header = record_blank_header();
    header.start_ticks = clock_ns(CLOCK_MONOTONIC);
    header.flags = RECORD_NO_PROCESS | flags;
    struct utsname machine = {0};
    uname(&machine);
    draft_copy(draft, (const char *)&header, sizeof header);
    draft_add_text(draft, RECORD_TEXT_HOST, span_of(machine.nodename));
    draft_add_text(draft, RECORD_TEXT_RUN_ID, span_of(path_file_name(records)));
    if (setting(SETTING_TAGS))
        draft_add_text(draft, RECORD_TEXT_TAGS, span_of(setting(SETTING_TAGS)));
    if (setting(SETTING_SERIES))
        draft_add_text(draft, RECORD_TEXT_SERIES, span_of(setting(SETTING_SERIES)));
    if (setting(SETTING_RUN))
        draft_add_text(draft, RECORD_TEXT_RUN_NAME, span_of(setting(SETTING_RUN)));
}

void draft_end(struct draft *draft)
{
    draft_header(draft)->end_ticks = clock_ns(CLOCK_MONOTONIC);
    draft_header(draft)->state = RECORD_EXITED;
}

record_ref draft_add(struct draft *draft, enum record_block_type type, size_t size)
{
    const record_ref ref = draft_header(draft)->used;
    size = ROUND_UP(size, RECORD_ALIGN);
    make_room(draft, ref + size);
    struct record_block *block = memset(draft_block(draft, ref), 0, size);
    *block = (struct record_block){type, (uint32_t)size};
    draft_header(draft)->used += (uint32_t)size;
    return ref;
}

record_ref draft_add_text(struct draft *draft, enum record_text_key key, struct span text)
{
    const record_ref ref = draft_add(draft, RECORD_TEXT, sizeof(struct record_text) + text.length);
    struct record_text *block = draft_block(draft, ref);
    block->key = key;
    block->length = (uint32_t)text.length;
    memcpy(block->bytes, text.at, text.length);
    return ref;
}

record_ref draft_add_tally(struct draft *draft, const char *name, const char *key, uint64_t value,
                           uint32_t flags)
{
    const record_ref name_ref = draft_add_text(draft, RECORD_TEXT_STRING, span_of(name));
    const record_ref key_ref = key ? draft_add_text(draft, RECORD_TEXT_STRING, span_of(key)) : 0;
    const record_ref ref = draft_add(draft, RECORD_TALLY, sizeof(struct record_tally));
    struct record_tally *tally = draft_block(draft, ref);
    *tally = (struct record_tally){tally->block, name_ref, key_ref, .flags = flags, .value = value};
    return ref;
}

char *draft_path(const char *records, const char *suffix)
{
    struct utsname machine = {0};
    char host[sizeof machine.nodename];
    uname(&machine);
    run_file_name(host, sizeof host, machine.nodename);
    return new_string("%s/%s-%d-%08x%s", records, host, getpid(), run_random(), suffix);
}

static int fill(int fd, void *draft)
{
    const struct record_header *header = draft_header(draft);
    if (header->state == RECORD_RUNNING)
        flock(fd, LOCK_EX | LOCK_NB);
    else
        record_seal(draft_header(draft));
    return file_write_at(fd, header, header->used, 0);
}

/* By a link, since network file systems cannot rename without replacing. */
static int create_unless_there(struct draft *draft, const char *path, const char *partial)
{
    const int fd = file_open(partial, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    int error = fill(fd, draft);
    if (!error && link(partial, path) != 0)
        error =
            errno == EPERM && access(path, F_OK) != 0 && rename(partial, path) == 0 ? 0 : -errno;
    unlink(partial);
    if (error)
        close(fd);
    return error ? error : fd;
}

int draft_write(struct draft *draft, const char *path, bool replaces)
{
    SCOPED_STRING directory = new_string("%.*s", (int)(path_file_name(path) - 1 - path), path);
    /* The process whose record this is may be writing it too. */
    SCOPED_STRING partial = new_string("%s.%d" FILE_PARTIAL_SUFFIX, path, getpid());
    const int error = directory_make(directory, UINT32_MAX);
    if (error)
        return error;
    return replaces ? file_create_whole(AT_FDCWD, path, partial, fill, draft)
                    : create_unless_there(draft, path, partial);
}
