#include "tests/unit/record_builder.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

enum { CAPACITY = 64 << 20 };

static struct record_header *header;
static char *directory, *saved_path, *rendered;
static json_t *parsed;
static bool failed;

struct view_options render_view;
struct choice render_choice;

void records_setup(void)
{
    directory = new_string("%s/perfrt-records-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    cr_assert(mkdtemp(directory));
    header = new_array(CAPACITY, 1);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void records_teardown(void)
{
    nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    json_decref(parsed);
    release(rendered);
    release(saved_path);
    release(directory);
    release(header);
}

void *build_block(uint32_t type, size_t size)
{
    size = ROUND_UP(size, RECORD_ALIGN);
    if (header->used + size > CAPACITY)
        abort();
    struct record_block *block = memset((char *)header + header->used, 0, size);
    *block = (struct record_block){type, (uint32_t)size};
    header->used += block->size;
    return block;
}

record_ref ref_of(const void *block)
{
    return block ? (record_ref)((const char *)block - (const char *)header) : 0;
}

record_ref build_text(uint32_t key, const char *text)
{
    struct record_text *block = build_block(RECORD_TEXT, sizeof *block + strlen(text));
    block->key = key;
    block->length = (uint32_t)strlen(text);
    memcpy(block->bytes, text, block->length);
    return ref_of(block);
}

struct record_event *build_event(const char *name, int32_t column)
{
    const record_ref name_ref = build_text(RECORD_TEXT_STRING, name);
    struct record_event *event = build_block(RECORD_EVENT, sizeof *event);
    event->name = name_ref;
    event->column = column;
    event->running_column = RECORD_NO_COLUMN;
    event->scale = 1;
    return event;
}

struct record_header *build_record(const char *run, int32_t pid)
{
    *header = (struct record_header){
        .magic = RECORD_MAGIC,
        .version = RECORD_VERSION,
        .used = sizeof *header,
        .state = RECORD_EXITED,
        .pid = pid,
        .rank = -1,
        .columns = COLUMNS,
        .cpu_words = 1,
        .away_column = AWAY_COLUMN,
        .start_unix_ns = (uint64_t)pid,
        .end_ticks = 2 * SECOND,
        .ticks_per_second = SECOND,
    };
    build_text(RECORD_TEXT_RUN_ID, run);
    build_text(RECORD_TEXT_HOST, "n01");
    build_text(RECORD_TEXT_COMMAND, "./app");
    build_event("task-clock", CPU_COLUMN)->flags = RECORD_EVENT_CPU_TIME;
    return header;
}

struct record_thread *build_thread(uint32_t index)
{
    struct record_thread *thread =
        build_block(RECORD_THREAD, sizeof *thread + (COLUMNS + 1) * sizeof(uint64_t) +
                                       sizeof(struct record_times));
    thread->index = index;
    thread->tid = header->pid + (int32_t)index;
    thread->flags = RECORD_THREAD_READ;
    thread->threads = 1;
    thread->kind = index ? THREAD_APP : THREAD_MAIN;
    thread->slot = -1;
    thread->ticks = SECOND;
    thread->values[COLUMNS] = 1;
    return thread;
}

struct record_region *build_region(const struct record_thread *thread,
                                   const struct record_region *parent, const char *name,
                                   uint64_t ticks)
{
    const record_ref name_ref = build_text(RECORD_TEXT_STRING, name);
    struct record_region *region =
        build_block(RECORD_REGION, sizeof *region + COLUMNS * sizeof(uint64_t));
    region->thread = ref_of(thread);
    region->parent = ref_of(parent);
    region->name = name_ref;
    region->calls = 1;
    region->ticks = region->self_ticks = region->min_ticks = region->max_ticks = ticks;
    return region;
}

struct record_region *build_automatic(const struct record_thread *thread,
                                      const struct record_region *parent, const char *name,
                                      double seconds)
{
    struct record_region *region = build_region(thread, parent, name, (uint64_t)(seconds * SECOND));
    struct record_text *text = (void *)((char *)header + region->name);
    for (uint32_t i = 0; i < text->length; i++)
        if (text->bytes[i] == '|')
            text->bytes[i] = '\0';
    return region;
}

struct record_tally *build_tally(const char *name, const char *key, const void *owner,
                                 uint64_t value)
{
    const record_ref name_ref = build_text(RECORD_TEXT_STRING, name);
    const record_ref key_ref = key ? build_text(RECORD_TEXT_STRING, key) : 0;
    struct record_tally *tally = build_block(RECORD_TALLY, sizeof *tally);
    *tally = (struct record_tally){tally->block, name_ref, key_ref, ref_of(owner), .value = value};
    return tally;
}

struct record_seen *build_seen(const struct record_thread *thread, uint32_t flags, double seconds)
{
    struct record_seen *seen = build_block(RECORD_SEEN, sizeof *seen + COLUMNS * sizeof(uint64_t));
    seen->thread = ref_of(thread);
    seen->flags = RECORD_SEEN_VALID | flags;
    seen->at_ticks = (uint64_t)(seconds * SECOND);
    return seen;
}

const char *save_record(const char *name)
{
    release(saved_path);
    saved_path = new_string("%s/%s%s", directory, name,
                            header->flags & (RECORD_OF_COMMAND | RECORD_OF_HOST) ? ACCOUNT_SUFFIX
                                                                                 : RECORD_SUFFIX);
    FILE *file = fopen(saved_path, "w");
    cr_assert(file && fwrite(header, header->used, 1, file) == 1 && fclose(file) == 0);
    return saved_path;
}

const char *render(uint32_t (*format)(const struct report *report))
{
    struct catalog catalog = {.choice = &render_choice};
    catalog_add(&catalog, directory);
    struct builder text;
    const char *shown = "results";
    const struct report report = {.out = builder_start(&text),
                                  .catalog = &catalog,
                                  .run = catalog_choose(&catalog, NULL),
                                  .paths = {&shown, 1},
                                  .width = 80,
                                  .view = render_view};
    if (report.run)
        format(&report);
    failed = catalog.failed;
    release(rendered);
    return rendered = builder_finish(&text);
}

json_t *render_json(void)
{
    json_error_t error;
    json_decref(parsed);
    parsed = json_loads(render(report_json), 0, &error);
    cr_assert(parsed, "%s", error.text);
    return parsed;
}

bool render_failed(void)
{
    return failed;
}

json_t *json_at(json_t *root, const char *path)
{
    SCOPED_STRING copy = new_string("%s", path);
    for (char *rest = copy, *step; (step = strsep(&rest, "."));)
        root = json_is_array(root) ? json_array_get(root, strtoul(step, NULL, 10))
                                   : json_object_get(root, step);
    cr_assert(root, "nothing at %s", path);
    return root;
}

bool has_words(const char *text, const char *part)
{
    SCOPED_STRING squeezed = new_array(strlen(text) + 1, 1);
    for (char *end = squeezed; *text; text++)
        if (*text != ' ' || text[1] != ' ')
            *end++ = *text;
    return strstr(squeezed, part);
}
