#include "tools/observer/node_record.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backends/node_claim.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/run.h"
#include "base/settings.h"
#include "tools/lib/strings.h"

/* Room for two texts in every cell of the largest block. */
static union {
    struct record_header header;
    char bytes[1 << 20];
} record;

static void *add_block(enum record_block_type type, size_t size)
{
    size = ROUND_UP(size, RECORD_ALIGN);
    if (size > sizeof record - record.header.used)
        return NULL;
    struct record_block *block = (void *)(record.bytes + record.header.used);
    *block = (struct record_block){type, (uint32_t)size};
    record.header.used += (uint32_t)size;
    return block;
}

static record_ref add_text(enum record_text_key key, const char *text)
{
    const record_ref ref = record.header.used;
    const struct span bytes = span_of(text);
    struct record_text *block = text ? add_block(RECORD_TEXT, sizeof *block + bytes.length) : NULL;
    if (!block)
        return 0;
    block->key = key;
    block->length = (uint32_t)bytes.length;
    memcpy(block->bytes, bytes.at, bytes.length);
    return ref;
}

record_ref node_record_text(const char *text)
{
    return add_text(RECORD_TEXT_STRING, text);
}

static void add_event(const struct event *event)
{
    const record_ref name = node_record_text(event->name), unit = node_record_text(event->unit);
    struct record_event *block = add_block(RECORD_EVENT, sizeof *block);
    if (block)
        *block = (struct record_event){.block = block->block,
                                       .name = name,
                                       .unit = unit,
                                       .flags = RECORD_EVENT_SOCKET,
                                       .column = RECORD_NO_COLUMN,
                                       .running_column = RECORD_NO_COLUMN,
                                       .scale = 1};
}

struct record_node *node_record_begin(const struct event_list *list, size_t block_size)
{
    record.header = (struct record_header){.version = RECORD_VERSION,
                                           .used = sizeof record.header,
                                           .state = RECORD_EXITED,
                                           .pid = getpid(),
                                           .parent_pid = getppid(),
                                           .rank = -1,
                                           .ranks = -1,
                                           .local_rank = -1,
                                           .local_ranks = -1,
                                           .away_column = RECORD_NO_COLUMN,
                                           .start_unix_ns = clock_ns(CLOCK_REALTIME),
                                           .ticks_per_second = 1e9,
                                           .node_flags = RECORD_HAS_NODE_EVENTS | RECORD_NODE_ONLY};
    memcpy(record.header.magic, RECORD_MAGIC, sizeof record.header.magic);
    struct utsname names = {0};
    char machine[NODE_MACHINE_SIZE];
    uname(&names);
    node_machine(machine);
    add_text(RECORD_TEXT_HOST, names.nodename);
    add_text(RECORD_TEXT_MACHINE, machine);
    for (const struct event *event = list->events; event < list->events + list->count; event++)
        if (event->source == SOURCE_NODE)
            add_event(event);
    return add_block(RECORD_NODE, block_size);
}

static int fill(int fd, void *unused)
{
    (void)unused;
    return file_write_at(fd, record.bytes, record.header.used, 0);
}

int node_record_write(const char *records)
{
    add_text(RECORD_TEXT_RUN_ID, path_file_name(records));
    add_text(RECORD_TEXT_RUN_NAME, setting(SETTING_RUN));
    const char *name =
        text_format("%s/node-%d-%08x" RECORD_SUFFIX, records, getpid(), run_random());
    const int fd =
        file_create_whole(AT_FDCWD, name, text_format("%s" FILE_PARTIAL_SUFFIX, name), fill, NULL);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}
