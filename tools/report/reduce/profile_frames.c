/* Which function of the source a sampled place belongs to. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "tools/report/read/code_files.h"
#include "tools/report/read/demangle.h"
#include "tools/report/read/locations.h"
#include "tools/report/reduce/profile_builder.h"

static bool is_python(const char *file_name)
{
    return !strcmp(file_name, "python") || fnmatch("python3*", file_name, 0) == 0 ||
           fnmatch("libpython3*", file_name, 0) == 0;
}

static uint32_t add_library(struct profile *profile, const char *identity, const char *name,
                            const char *path)
{
    const struct key *key = keyset_add(&profile->builder->libraries, 0, identity);
    if (key->uses == 1)
        *APPEND(profile->libraries, profile->library_count) =
            (struct sampled_library){.name = new_string("%s", name),
                                     .path = path ? new_string("%s", path) : NULL,
                                     .identity = key->text,
                                     .is_interpreter = path && is_python(name)};
    return key->id;
}

/* A signature and a heading's place tell namesakes apart. Without one, `twin` does. */
static uint32_t add_function(struct profile *profile, enum function_kind kind, uint32_t library,
                             const struct source_function *source, uint32_t twin)
{
    SCOPED_STRING identity =
        new_string("%s\n%s\n%u\n%s", source->signature ? source->signature : source->full_name,
                   source->file ? path_file_name(source->file) : "", source->line,
                   source->unit ? source->unit : "");
    /* A header may be reached by several paths, but two sources of one name are two files. */
    if (source->file && !strstr(source->file, "/../"))
        string_append(&identity, "\n", "%s", source->file);
    const struct key *key =
        keyset_add(&profile->builder->functions, (uint64_t)twin << 32 | library, identity);
    if (key->uses == 1)
        *APPEND(profile->functions, profile->function_count) =
            (struct sampled_function){.kind = kind,
                                      .name = new_string("%s", source->name),
                                      .full_name = new_string("%s", source->full_name),
                                      .library = library,
                                      .file = source->file ? new_string("%s", source->file) : NULL,
                                      .line = source->line,
                                      .identity = key->text,
                                      .host = PROFILE_NONE};
    return key->id;
}

static uint32_t add_plain(struct profile *profile, enum function_kind kind, uint32_t library,
                          const char *name, const char *file)
{
    return add_function(profile, kind, library,
                        &(struct source_function){.name = name, .full_name = name, .file = file},
                        0);
}

uint32_t stand_in(struct profile *profile, enum function_kind kind)
{
    static const char *const names[] = {
        [FUNCTION_KERNEL] = "(kernel)",       [FUNCTION_NOT_SAMPLED] = "(not sampled)",
        [FUNCTION_PERFRT] = "(perfrt)",       [FUNCTION_RARE] = "(rare stacks)",
        [FUNCTION_CUT] = "(callers unknown)", [FUNCTION_UNRECORDED] = "(unrecorded)",
    };
    const char *name = names[kind];
    uint32_t *known = &profile->builder->stand_ins[kind];
    if (!*known)
        *known = 1 + add_plain(profile, kind, add_library(profile, name, name, NULL), name, NULL);
    return *known - 1;
}

/* A perf map's names are not mangled. Python's are "py::FUNCTION:FILE". */
static uint32_t add_generated(struct profile *profile, const char *name)
{
    static const char PYTHON[] = "py::", GENERATED[] = "(generated code)";
    const char *python = strncmp(name, PYTHON, strlen(PYTHON)) == 0 ? name + strlen(PYTHON) : "";
    const char *colon = strchr(python, ':');
    if (!colon)
        return add_plain(profile, *name ? FUNCTION_NAMED : FUNCTION_UNNAMED,
                         add_library(profile, GENERATED, GENERATED, NULL), *name ? name : GENERATED,
                         NULL);
    SCOPED_STRING function = new_string("%.*s", (int)(colon - python), python);
    return add_plain(profile, FUNCTION_PYTHON, add_library(profile, "python", "python", NULL),
                     function, colon[1] ? colon + 1 : NULL);
}

static uint32_t add_by_symbol(struct profile *profile, uint32_t library, const char *symbol,
                              uint64_t start)
{
    const char *file = profile->libraries[library].name;
    if (!symbol) {
        SCOPED_STRING name =
            start ? new_string("%s+0x%" PRIx64, file, start) : new_string("%s+?", file);
        return add_plain(profile, FUNCTION_UNNAMED, library, name, NULL);
    }
    /* Static functions of two files can have the same symbol. */
    struct profile_builder *builder = profile->builder;
    SCOPED_STRING where = new_string("%" PRIx64 " %s", start, symbol);
    struct key *twin = keyset_add(&builder->symbol_starts, library, where);
    if (twin->uses == 1)
        twin->value = (uint32_t)keyset_add(&builder->symbols, library, symbol)->uses - 1;
    /* By its other symbol, the vdso's is no namesake of the C library's function that calls it. */
    SCOPED_STRING own = new_string(
        "%s%s", !profile->libraries[library].path && *symbol != '_' ? "__vdso_" : "", symbol);
    SCOPED_STRING name = demangled(own);
    SCOPED_STRING full_name = demangled_in_full(own);
    const uint32_t function =
        add_function(profile, FUNCTION_NAMED, library,
                     &(struct source_function){.name = name, .full_name = full_name}, twin->value);
    profile->functions[function].start = start;
    return function;
}

static uint32_t add_line(struct profile *profile, uint32_t function,
                         const struct source_frame *frame)
{
    const struct key *key =
        keyset_add(&profile->builder->lines, (uint64_t)function << 32 | frame->line, frame->file);
    if (key->uses == 1)
        *APPEND(profile->lines, profile->line_count) =
            (struct sampled_line){.function = function, .file = key->text, .line = frame->line};
    return key->id;
}

static uint32_t library_of(struct profile *profile, const struct process_profile *file,
                           const struct profile_object *object)
{
    if (object->kind != OBJECT_FILE) {
        const char *name = object->kind == OBJECT_VDSO ? "vdso" : "(unknown code)";
        return add_library(profile, name, name, NULL);
    }
    const char *path = file->strings + object->path, *id = file->strings + object->build_id;
    SCOPED_STRING identity =
        *id ? new_string("id %s", id)
            : new_string("%" PRIu64 " %" PRIu64 " %s", object->size, object->modified_ns, path);
    return add_library(profile, identity, path_file_name(path), path);
}

/* Its functions are known by their symbols: malloc, and not what is inlined into __libc_malloc.
 * Its debug files, which many machines have, would also take longer to read than all the rest. */
static bool is_c_library(const char *file_name)
{
    static const char *const patterns[] = {"libc.so*",     "libc-[0-9]*", "libm.so*", "libm-[0-9]*",
                                           "libmvec[.-]*", "libpthread*", "ld-*.so*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], file_name, 0) == 0)
            return true;
    return false;
}

static struct place_frames look_into(struct profile *profile, const struct process_profile *file,
                                     uint32_t place, bool with_source)
{
    const uint32_t offset = file->places[place].offset;
    const struct profile_function *function = &file->functions[file->places[place].function];
    const struct profile_object *object = &file->objects[function->object];
    const char *path = file->strings + object->path, *file_name = path_file_name(path);
    const char *symbol = file->strings[function->name] ? file->strings + function->name : NULL;
    const bool is_file = object->kind == OBJECT_FILE;
    struct place_frames frames = {.line = PROFILE_NONE,
                                  .is_own = is_file && fnmatch("libperfrt*", file_name, 0) == 0,
                                  .is_interpreter = is_file && is_python(file_name)};

    /* Outside any known function, only an exact place says where it is. */
    const bool anywhere = offset == PROFILE_NONE;
    const uint64_t address = function->start + (anywhere ? 0 : offset);
    with_source &= !is_c_library(file_name);
    const struct location *location = NULL;
    struct code_file *code = NULL;
    if ((with_source || !symbol) && is_file && !frames.is_own && (function->end || !anywhere)) {
        code = code_file_open(&(struct code_identity){path, file->strings + object->build_id,
                                                      object->size, object->modified_ns, 0});
        uint64_t start = 0;
        symbol = symbol ? symbol : code_file_symbol(code, address, &start);
        if (with_source && code->module)
            location = location_in(code, address, symbol, anywhere);
        if (with_source && !(location && location->frame_count))
            frames.without_lines = code;
    }
    frames.is_piece = is_file && symbol_is_piece(symbol);
    frames.count = location && location->frame_count ? location->frame_count : 1;
    frames.functions = new_array(frames.count, sizeof *frames.functions);
    if (frames.is_own || object->kind == OBJECT_GENERATED) {
        *frames.functions = frames.is_own ? stand_in(profile, FUNCTION_PERFRT)
                                          : add_generated(profile, symbol ? symbol : "");
        return frames;
    }
    const uint32_t library = library_of(profile, file, object);
    if (!location || !location->frame_count) {
        *frames.functions =
            is_file || object->kind == OBJECT_VDSO
                ? add_by_symbol(profile, library, symbol, function->start)
                : add_plain(profile, FUNCTION_UNNAMED, library, "(unknown code)", NULL);
        return frames;
    }
    if (!profile->libraries[library].code) {
        profile->libraries[library].code = code;
        profile->libraries[library].modified_ns = object->modified_ns;
    }
    for (uint32_t i = 0; i < frames.count; i++)
        frames.functions[i] = add_function(profile, FUNCTION_NAMED, library,
                                           &location->frames[frames.count - 1 - i].function, 0);
    if (!anywhere && location->frames->line)
        frames.line = add_line(profile, frames.functions[frames.count - 1], location->frames);
    return frames;
}

static uint32_t object_number(struct profile_builder *builder, const struct process_profile *file,
                              const struct profile_object *object)
{
    const char *id = file->strings + object->build_id;
    return keyset_add_text(&builder->file_objects, "%u %" PRIu64 " %" PRIu64 " %zu %s%s",
                           object->kind, object->size, object->modified_ns, strlen(id), id,
                           file->strings + object->path)
        ->id;
}

/* Elsewhere an address says nothing, and differs from process to process. */
static bool has_addresses(const struct process_profile *file, uint32_t function)
{
    const uint32_t kind = file->objects[file->functions[function].object].kind;
    return kind == OBJECT_FILE || kind == OBJECT_VDSO;
}

uint32_t *places_number(struct profile_builder *builder, const struct process_profile *file)
{
    SCOPED uint64_t *objects = new_array(file->header.objects, sizeof *objects);
    SCOPED uint64_t *functions = new_array(file->header.functions, sizeof *functions);
    uint32_t *places = new_array(file->header.places, sizeof *places);
    for (uint32_t o = 0; o < file->header.objects; o++)
        objects[o] = object_number(builder, file, &file->objects[o]);
    for (uint32_t f = 0; f < file->header.functions; f++) {
        const struct profile_function *function = &file->functions[f];
        const uint64_t start = has_addresses(file, f) ? function->start : 0;
        const uint32_t symbol =
            keyset_add(&builder->file_symbols, start, file->strings + function->name)->id;
        const uint64_t object = objects[function->object] << 1 | (function->end != 0);
        functions[f] = numberset_add(&builder->file_functions, object << 32 | symbol);
    }
    for (uint32_t p = 0; p < file->header.places; p++) {
        const struct profile_place *place = &file->places[p];
        const uint32_t offset = has_addresses(file, place->function) ? place->offset : 0;
        places[p] = numberset_add(&builder->file_places, functions[place->function] << 32 | offset);
    }
    return places;
}

const struct place_frames *place_frames_find(struct profile *profile,
                                             const struct process_profile *file,
                                             const uint32_t numbers[], uint32_t place,
                                             bool with_source)
{
    struct profile_builder *builder = profile->builder;
    struct known_place *known = ELEMENT(builder->places, builder->place_count, numbers[place]);
    if (!known->frames[with_source]) {
        struct place_frames *frames = new_array(1, sizeof *frames);
        *frames = look_into(profile, file, place, with_source);
        known->frames[with_source] = frames;
    }
    return known->frames[with_source];
}
