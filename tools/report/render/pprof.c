/* The profile in pprof's format: gzipped protocol buffers, as in its proto/profile.proto. */
#include <string.h>
#include <zlib.h>

#include "tools/lib/display.h"
#include "tools/report/render/formats.h"

/* The fields' numbers. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, TIME = 9, DURATION };
enum { COMMENT = 13 };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };

struct message {
    uint8_t *bytes;
    size_t size;
};

struct encoder {
    const struct profile *profile;
    struct message whole;
    struct keyset strings, functions, locations; /* a function's or location's id is 1 more */
};

static void put_varint(struct message *message, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *APPEND(message->bytes, message->size) = (uint8_t)(number | 0x80);
    *APPEND(message->bytes, message->size) = (uint8_t)number;
}

static void put_number(struct message *message, uint32_t field, uint64_t number)
{
    put_varint(message, field << 3);
    put_varint(message, number);
}

static void put_bytes(struct message *message, uint32_t field, const void *bytes, size_t size)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, size);
    for (size_t i = 0; i < size; i++)
        *APPEND(message->bytes, message->size) = ((const uint8_t *)bytes)[i];
}

/* Releases `inner`. */
static void put_message(struct message *outer, uint32_t field, struct message inner)
{
    put_bytes(outer, field, inner.bytes, inner.size);
    release(inner.bytes);
}

static void put_string(struct encoder *encoder, struct message *message, uint32_t field,
                       const char *text)
{
    SCOPED_STRING escaped = display_escaped(text ? text : "", "");
    put_number(message, field, keyset_add(&encoder->strings, 0, escaped)->id);
}

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)fmin(fmax(round(1e9 * seconds), 0), 0x1p62);
}

/* A region is a frame too. A line may lie in another file than its function's heading. */
static uint32_t function_id(struct encoder *encoder, const struct stack_node *node,
                            const char *file)
{
    const struct sampled_function *function =
        node->region ? NULL : &encoder->profile->functions[node->function];
    SCOPED_STRING name = profile_frame_name(encoder->profile, node);
    SCOPED_STRING identity = new_string("%s\n%s", name, file ? file : "");
    const struct key *key = keyset_add(&encoder->functions, node->function, identity);
    if (key->uses == 1) {
        /* With a system name, pprof would demangle anew, and merge overloads. */
        struct message entry = {0};
        put_number(&entry, FUNCTION_ID, key->id + 1);
        put_string(encoder, &entry, FUNCTION_NAME, name);
        put_string(encoder, &entry, FUNCTION_FILE, file);
        if (function && file && function->file && strcmp(file, function->file) == 0)
            put_number(&entry, FUNCTION_LINE, function->line);
        put_message(&encoder->whole, FUNCTION, entry);
    }
    return key->id + 1;
}

static uint32_t location_id(struct encoder *encoder, const struct stack_node *node,
                            const struct sampled_line *line)
{
    const struct sampled_function *function =
        node->region ? NULL : &encoder->profile->functions[node->function];
    const uint32_t id = function_id(encoder, node,
                                    line       ? line->file
                                    : function ? function->file
                                               : NULL);
    const uint32_t number = line ? line->line : 0;
    const struct key *key = keyset_add(&encoder->locations, (uint64_t)id << 32 | number, "");
    if (key->uses == 1) {
        struct message entry = {0}, source = {0};
        put_number(&entry, LOCATION_ID, key->id + 1);
        if (function && function_is_code(function))
            put_number(&entry, LOCATION_MAPPING, function->library + 1);
        put_number(&source, LINE_FUNCTION, id);
        put_number(&source, LINE_NUMBER, number);
        put_message(&entry, LOCATION_LINE, source);
        put_message(&encoder->whole, LOCATION, entry);
    }
    return key->id + 1;
}

/* `locations` has each node's, without a line. */
static void put_sample(struct encoder *encoder, const uint32_t locations[], uint32_t node,
                       uint32_t leaf, struct cost cost)
{
    const struct stack_node *nodes = encoder->profile->nodes;
    struct message sample = {0}, stack = {0};
    put_varint(&stack, leaf);
    while ((node = nodes[node].parent))
        put_varint(&stack, locations[node]);
    put_message(&sample, SAMPLE_LOCATION, stack);
    put_number(&sample, SAMPLE_VALUE, cost.samples);
    put_number(&sample, SAMPLE_VALUE, nanoseconds(cost.time));
    put_message(&encoder->whole, SAMPLE, sample);
}

static void put_samples(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    SCOPED uint32_t *locations = new_array(profile->node_count, sizeof *locations);
    SCOPED struct cost *on_lines = new_array(profile->node_count, sizeof *on_lines);
    for (uint32_t n = 1; n < profile->node_count; n++)
        locations[n] = location_id(encoder, &profile->nodes[n], NULL);
    for (uint32_t i = 0; i < profile->node_line_count; i++) {
        const struct node_line *part = &profile->node_lines[i];
        put_sample(encoder, locations, part->node,
                   location_id(encoder, &profile->nodes[part->node], &profile->lines[part->line]),
                   part->self);
        cost_add(&on_lines[part->node], part->self);
    }
    for (uint32_t n = 1; n < profile->node_count; n++) {
        const struct cost self = profile->nodes[n].self;
        const struct cost rest = {self.time - on_lines[n].time, self.samples - on_lines[n].samples};
        if (node_is_exported(profile, n) && (rest.samples || nanoseconds(rest.time)))
            put_sample(encoder, locations, n, locations[n], rest);
    }
}

static void put_description(struct encoder *encoder, const struct results *results)
{
    static const char *const types[][2] = {{"samples", "count"}, {"cpu", "nanoseconds"}};
    const struct profile *profile = encoder->profile;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct message type = {0};
        put_string(encoder, &type, VALUE_TYPE, types[i][0]);
        put_string(encoder, &type, VALUE_UNIT, types[i][1]);
        put_message(&encoder->whole, SAMPLE_TYPE, type);
    }
    /* pprof takes the first for the program, and looks for no file that has its functions. */
    for (uint32_t i = 0; i < profile->library_count; i++) {
        const struct sampled_library *library = &profile->libraries[i];
        struct message mapping = {0};
        put_number(&mapping, MAPPING_ID, i + 1);
        put_string(encoder, &mapping, MAPPING_FILE, library->path ? library->path : library->name);
        put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
        put_message(&encoder->whole, MAPPING, mapping);
    }
    put_number(&encoder->whole, TIME, results->report.run->start_unix_ns);
    put_number(&encoder->whole, DURATION, nanoseconds(value_whole(results->overview.account.time)));
    if (results->report.run->part) {
        SCOPED_STRING part = new_string("A part of the run: only %s", results->report.run->part);
        put_string(encoder, &encoder->whole, COMMENT, part);
    }
}

static void write_gzipped(FILE *out, const struct message *message)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = message->bytes, .avail_in = (uInt)message->size};
    if (message->size > UINT32_MAX ||
        deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        give_up("the profile is too large for pprof; choose a part with --rank or --region");
    for (int result = Z_OK; result == Z_OK;) {
        uint8_t buffer[16384];
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        result = deflate(&stream, Z_FINISH);
        fwrite(buffer, 1, sizeof buffer - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

static void encode(const struct results *results)
{
    struct encoder encoder = {.profile = &results->overview.profile};
    keyset_add(&encoder.strings, 0, "");
    put_description(&encoder, results);
    put_samples(&encoder);
    for (uint32_t i = 0; i < encoder.strings.count; i++) {
        const char *text = encoder.strings.keys[i]->text;
        put_bytes(&encoder.whole, STRING, text, strlen(text));
    }
    write_gzipped(results->report.out, &encoder.whole);
}

static void write_pprof(const struct results *results)
{
    if (profile_can_be_exported(results))
        encode(results);
}

uint32_t report_pprof(const struct report *report)
{
    return report_with(report, write_pprof, FORMAT_CSV);
}
