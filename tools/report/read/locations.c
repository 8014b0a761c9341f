#include "tools/report/read/locations.h"

#include <inttypes.h>
#include <string.h>

#include "tools/report/read/code_references.h"
#include "tools/report/read/demangle.h"
#include "tools/report/read/memo.h"
#include "tools/report/read/source_frames.h"

static struct {
    struct keyset places, identities;
    struct location **locations; /* by id in places */
    uint32_t location_count;
} cache;

const char *fields_take(struct fields *fields)
{
    const char *field = fields->next;
    if (field > fields->end)
        return NULL;
    fields->next += strlen(field) + 1;
    return field;
}

static char *symbol_and_offset(const char *symbol, uint64_t offset)
{
    SCOPED_STRING function = demangled(symbol);
    const char *suffix = strchrnul(symbol, '.');
    return new_string("%s%s+0x%" PRIx64, function, suffix == symbol ? "" : suffix, offset);
}

static struct location *resolve(struct code_file *file, uint64_t address, const char *symbol,
                                bool is_entry)
{
    struct location *location = new_array(1, sizeof *location);
    uint64_t start = 0;
    location->path = file->path;
    location->symbol = symbol ? new_string("%s", symbol) : code_file_symbol(file, address, &start);
    if (file->module)
        source_frames_find(location, file, address, location->symbol, is_entry);
    location->problem = location->frame_count ? NULL : file->problem;
    return location;
}

static struct location *cached(struct code_file *file, uint64_t address, const char *symbol,
                               bool is_entry)
{
    char text[32];
    snprintf(text, sizeof text, "%u %d %d", file->id, is_entry, symbol != NULL);
    const struct key *place = NULL;
    OWNED_BY(code_files_owner()) {
        place = keyset_add(&cache.places, address, text);
        if (place->uses == 1)
            *APPEND(cache.locations, cache.location_count) =
                resolve(file, address, symbol, is_entry);
    }
    return cache.locations[place->id];
}

const struct location *location_in(struct code_file *file, uint64_t address, const char *symbol,
                                   bool is_entry)
{
    return cached(file, address, symbol, is_entry);
}

/* Before version 17, clang gives all bodies of constructs this name, with a number. */
static bool is_nameless_body(const char *symbol)
{
    return symbol && !strncmp(symbol, ".omp_outlined.", strlen(".omp_outlined."));
}

/* The code that starts the construct knows its function, be that a lambda or a template's instance.
 */
static void name_after_host(struct location *body, struct code_file *file, uint64_t address)
{
    enum { DEEPEST_NEST = 8, LINES_OF_A_DIRECTIVE = 4 };
    uint64_t reference = code_reference_to(file, address);
    const struct location *host = reference ? cached(file, reference, NULL, false) : NULL;
    /* An optimiser may have moved the instruction far, even out of an inlined function. */
    if (host && host->frame_count && body->frame_count &&
        host->frames[0].file == body->frames[0].file &&
        body->frames[0].line - host->frames[0].line <= LINES_OF_A_DIRECTIVE)
        body->frames[0].function = host->frames[0].function;
    for (int depth = 0; reference && depth < DEEPEST_NEST; depth++) {
        const char *symbol = code_file_symbol(file, reference, &address);
        if (symbol && !symbol_is_outlined(symbol)) {
            SCOPED_STRING function = demangled(symbol);
            body->without_line = new_string("%s%s+0x0", function, body->symbol);
            /* With line tables alone, a body within another has found no host so far. */
            struct source_function *named = body->frame_count ? &body->frames[0].function : NULL;
            if (named && symbol_is_outlined(named->name))
                named->name = named->full_name = demangled(symbol);
            return;
        }
        reference = symbol ? code_reference_to(file, address) : 0;
    }
}

static const struct location *locate(const struct code_identity *code, uint64_t address)
{
    struct code_file *file = code_file_open(code);
    uint64_t start = 0;
    const char *symbol = code_file_symbol(file, address, &start);
    struct location *location = cached(file, address, NULL, symbol && start == address);
    if (!location->without_line)
        OWNED_BY(code_files_owner()) {
            location->id = keyset_add(&cache.identities, address,
                                      *code->build_id ? code->build_id : code->path)
                               ->id;
            location->without_line =
                symbol ? symbol_and_offset(symbol, address - start)
                       : new_string("%s+0x%" PRIx64, path_file_name(file->path), address);
            location->file = file;
            location->address = address;
            location->is_entry = symbol && start == address;
            if (is_nameless_body(symbol) && start == address)
                name_after_host(location, file, address);
        }
    return location;
}

const struct location *location_take(const struct process *process, struct fields *fields)
{
    const char *path = fields_take(fields), *build_id = fields_take(fields);
    const char *digits = fields_take(fields);
    uint64_t address = 0;
    if (!build_id || !digits || !span_to_number(span_of(digits), 16, &address))
        return NULL;
    /* A library may be built while the process runs, and then loaded. */
    const uint64_t ran_at_ns =
        process->header.start_unix_ns +
        (process->header.end_ticks > process->header.start_ticks
             ? (uint64_t)fmin(1e9 * ticks_to_seconds(process, process->header.end_ticks -
                                                                  process->header.start_ticks),
                              1e18)
             : 0);
    const struct code_identity code = {path, build_id, .ran_at_ns = ran_at_ns};
    SCOPED_STRING text = code_identity_text(&code);
    static struct memo taken = MEMO_START;
    const struct location *location = memo_find(&taken, address, text);
    if (!location)
        memo_add(&taken, address, text, location = locate(&code, address));
    return location;
}

char *location_text(const struct location *location, uint32_t frame)
{
    if (frame >= location->frame_count)
        return new_string("%s", location->without_line);
    const struct source_frame *source = &location->frames[frame];
    return new_string("%s %s:%u", source->function.name, path_file_name(source->file),
                      source->line);
}
