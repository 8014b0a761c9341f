#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "tools/lib/memory.h"
#include "tools/observer/profile.h"

/* With its record, a rank then stays under 1 MB. */
enum { MOST_BYTES = 800000, GENTLE_ROUNDS = 8, LONGEST_NAME = 4096 };

struct layout {
    const struct code_object **sources; /* of the objects */
    struct profile_object *objects;
    struct profile_function *functions;
    struct profile_place *places;
    struct profile_node *nodes;
    struct profile_header header;
    struct positions object_index, function_index, place_index;
    struct builder strings;
};

static uint32_t add_string(struct layout *layout, const char *text)
{
    const uint32_t offset = layout->header.string_bytes;
    if (!text || (!text[0] && offset))
        return 0;
    layout->header.string_bytes +=
        (uint32_t)fprintf(layout->strings.stream, "%.*s%c", LONGEST_NAME, text, '\0');
    return offset;
}

static uint64_t hash_word(const void *item)
{
    uint64_t word;
    memcpy(&word, item, sizeof word);
    return hash_of_two(word, 0);
}

static bool same_word(const void *left, const void *right)
{
    return !memcmp(left, right, sizeof(uint64_t));
}

static uint64_t hash_function(const void *item)
{
    const struct profile_function *function = item;
    return hash_of_two(function->start, function->object);
}

static bool same_function(const void *left, const void *right)
{
    const struct profile_function *a = left, *b = right;
    return a->start == b->start && a->end == b->end && a->object == b->object;
}

static uint32_t object_of(struct layout *layout, const struct code_object *source)
{
    static const struct key_kind kind = {hash_word, same_word, sizeof(uint64_t)};
    uint32_t known = layout->header.objects;
    const uint32_t at =
        POSITION_OF(&layout->object_index, &kind, layout->sources, layout->header.objects, source);
    if (at == known) {
        const uint32_t path = add_string(layout, source->path);
        *APPEND(layout->objects, known) = (struct profile_object){
            source->kind,       path, add_string(layout, source->build_id), 0, source->size,
            source->modified_ns};
    }
    return at;
}

static uint32_t place_of(struct layout *layout, const struct profile *profile,
                         const struct stack_node *node)
{
    static const struct key_kind functions = {hash_function, same_function,
                                              sizeof(struct profile_function)};
    static const struct key_kind places = {hash_word, same_word, sizeof(struct profile_place)};
    const struct code_function found =
        node->is_whole_function && !node->frame.address
            ? (struct code_function){0}
            : profile->module->function_at(profile->space, node->frame);
    const struct profile_function function = {object_of(layout, node->frame.object), 0, found.start,
                                              found.end};
    const uint32_t known = layout->header.functions;
    const uint64_t offset = node->frame.address - found.start;
    const struct profile_place place = {
        POSITION_OF(&layout->function_index, &functions, layout->functions,
                    layout->header.functions, function),
        node->is_whole_function || offset >= PROFILE_NONE ? PROFILE_NONE : (uint32_t)offset};
    if (place.function == known)
        layout->functions[known].name = add_string(layout, found.name);
    return POSITION_OF(&layout->place_index, &places, layout->places, layout->header.places, place);
}

static void put(FILE *out, const void *items, size_t count, size_t size)
{
    static const char padding[8];
    if (count)
        fwrite(items, size, count, out);
    fwrite(padding, 1, -(count * size) % sizeof padding, out);
}

/* The text belongs to the current owner, as does all that is made on the way. */
static struct span lay_out(const struct profile *profile, bool is_final)
{
    struct layout layout = {.header = {.version = PROFILE_VERSION,
                                       .flags = is_final ? PROFILE_IS_FINAL : 0,
                                       .threads = profile->thread_count,
                                       .counts = profile->count_count}};
    struct profile_header *header = &layout.header;
    memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
    builder_start(&layout.strings);
    add_string(&layout, "");
    header->problem = add_string(&layout, profile->problem.text);
    for (uint32_t i = 0; i < profile->node_count; i++) {
        const struct stack_node *node = &profile->nodes[i];
        *APPEND(layout.nodes, header->nodes) =
            (struct profile_node){node->parent, place_of(&layout, profile, node)};
    }

    struct builder file;
    FILE *out = builder_start(&file);
    put(out, header, 1, sizeof *header);
    put(out, layout.objects, header->objects, sizeof *layout.objects);
    put(out, layout.functions, header->functions, sizeof *layout.functions);
    put(out, layout.places, header->places, sizeof *layout.places);
    put(out, layout.nodes, header->nodes, sizeof *layout.nodes);
    put(out, profile->threads, header->threads, sizeof *profile->threads);
    put(out, profile->counts, header->counts, sizeof *profile->counts);
    put(out, builder_finish(&layout.strings), header->string_bytes, 1);
    const size_t size = (size_t)ftell(out);
    char *bytes = builder_finish(&file);
    const uint64_t checksum = span_hash((struct span){bytes, size});
    memcpy(bytes + offsetof(struct profile_header, checksum), &checksum, sizeof checksum);
    return (struct span){bytes, size};
}

static int fill(int fd, void *context)
{
    const struct span *bytes = context;
    return file_write_at(fd, bytes->at, bytes->length, 0);
}

int profile_write(struct profile *profile, const char *path, bool is_final)
{
    for (uint32_t round = 0;; round++) {
        SCOPED void *scratch = new_owner();
        struct span bytes = {0};
        OWNED_BY(scratch)
            bytes = lay_out(profile, is_final);
        if (bytes.length > MOST_BYTES && round < 2 * GENTLE_ROUNDS) {
            profile_coarsen(profile, round >= GENTLE_ROUNDS);
            continue;
        }
        SCOPED_STRING directory = new_string("%.*s", (int)(path_file_name(path) - 1 - path), path);
        SCOPED_STRING partial = new_string("%s" FILE_PARTIAL_SUFFIX, path);
        directory_make(directory, 2);
        const int fd = file_create_whole(AT_FDCWD, path, partial, fill, &bytes);
        return fd < 0 ? fd : close(fd);
    }
}
