#include "tests/unit/profile_writer.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

enum { MOST = 2048 };

static struct {
    struct profile_header header;
    struct profile_object objects[MOST];
    struct profile_function functions[MOST];
    struct profile_place places[MOST];
    struct profile_node nodes[MOST];
    struct profile_thread threads[MOST];
    struct profile_count counts[MOST];
    char strings[64 * MOST];
    bool is_unfinished;
} built;

/* The position of an equal item, which is added if there is none. */
#define INTERN(array, ...)                                                                         \
    ({                                                                                             \
        const __typeof__(*built.array) item = {__VA_ARGS__};                                       \
        uint32_t at = 0;                                                                           \
        while (at < built.header.array && memcmp(&built.array[at], &item, sizeof item) != 0)       \
            at++;                                                                                  \
        built.header.array += at == built.header.array;                                            \
        built.array[at] = item;                                                                    \
        at;                                                                                        \
    })

static uint32_t intern_text(const char *text)
{
    uint32_t at = 0;
    built.header.string_bytes += !built.header.string_bytes;
    while (at < built.header.string_bytes && strcmp(built.strings + at, text) != 0)
        at += (uint32_t)strlen(built.strings + at) + 1;
    if (at == built.header.string_bytes)
        built.header.string_bytes += (uint32_t)sprintf(built.strings + at, "%s", text) + 1;
    return at;
}

struct profile_thread *profile_row(const struct record_thread *thread)
{
    struct profile_thread *row = built.threads;
    while (row < built.threads + built.header.threads && row->block != ref_of(thread))
        row++;
    if (row == built.threads + built.header.threads) {
        *row = (struct profile_thread){ref_of(thread), .covered_ns = thread->values[CPU_COLUMN]};
        built.header.threads++;
    }
    return row;
}

struct record_thread *build_busy_thread(uint32_t index, double user, double kernel)
{
    const struct record_times times = {.user_ns = (uint64_t)(user * 1e9),
                                       .kernel_ns = (uint64_t)(kernel * 1e9)};
    struct record_thread *thread = build_thread(index);
    thread->flags |= RECORD_THREAD_SPLIT;
    thread->values[CPU_COLUMN] = times.user_ns + times.kernel_ns;
    memcpy(&thread->values[COLUMNS + 1], &times, sizeof times);
    return thread;
}

static uint32_t intern_place(char *frame)
{
    const char *file = strchr(frame, '!') ? strsep(&frame, "!") : "/nowhere/app";
    const char *symbol = strsep(&frame, "@");
    const uint64_t start = frame ? strtoull(frame, NULL, 16) : span_hash(span_of(symbol)) >> 40;
    const uint32_t object =
        INTERN(objects, .kind = *file ? OBJECT_FILE : OBJECT_GENERATED, .path = intern_text(file));
    const uint32_t function = INTERN(functions, object, intern_text(symbol), start, start + 16);
    return INTERN(places, function, 0);
}

struct profile_count *build_samples(const struct record_thread *thread,
                                    const struct record_region *region, const char *stack,
                                    uint32_t samples)
{
    SCOPED_STRING copy = stack ? new_string("%s", stack) : NULL;
    struct profile_thread *row = profile_row(thread);
    uint32_t node = NODE_OUTERMOST;
    for (char *rest = copy, *frame; (frame = strsep(&rest, ";"));) {
        const bool is_cut = strcmp(frame, "...") == 0;
        node = is_cut ? NODE_CUT : INTERN(nodes, node, intern_place(frame));
        row->truncated += is_cut ? samples : 0;
    }
    row->samples += samples;
    struct profile_count *count = &built.counts[built.header.counts++];
    *count = (struct profile_count){(uint32_t)(row - built.threads), ref_of(region), node, samples,
                                    samples * UINT64_C(1000000)};
    return count;
}

void build_profile_unfinished(void)
{
    built.is_unfinished = true;
}

void build_profile_problem(const char *text)
{
    built.header.problem = intern_text(text);
}

const char *save_profiled(const char *name)
{
    static char *path;
    const char *record = save_record(name);
    release(path);
    path = new_string("%.*s" PROFILE_SUFFIX, (int)(strlen(record) - strlen(RECORD_SUFFIX)), record);

    struct profile_header *header = &built.header;
    intern_text("");
    memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
    header->version = PROFILE_VERSION;
    header->flags = built.is_unfinished ? 0 : PROFILE_IS_FINAL;
    SCOPED char *bytes = new_array(sizeof built, 1);
    char *end = mempcpy(bytes, header, sizeof *header);
    end = mempcpy(end, built.objects, header->objects * sizeof *built.objects);
    end = mempcpy(end, built.functions, header->functions * sizeof *built.functions);
    end = mempcpy(end, built.places, header->places * sizeof *built.places);
    end = mempcpy(end, built.nodes, header->nodes * sizeof *built.nodes);
    end = mempcpy(end, built.threads, header->threads * sizeof *built.threads);
    end = mempcpy(end, built.counts, header->counts * sizeof *built.counts);
    end = mempcpy(end, built.strings, ROUND_UP(header->string_bytes, 8));
    const struct span whole = {bytes, (size_t)(end - bytes)};
    header->checksum = span_hash(whole);
    memcpy(bytes, header, sizeof *header);
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(bytes, whole.length, 1, file) == 1 && fclose(file) == 0);
    memset(&built, 0, sizeof built);
    return path;
}
