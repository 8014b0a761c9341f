#include "tools/report/read/locations.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/memory.h"
#include "tools/report/read/source_frames.h"

struct code_file {
    char *path;
    Dwfl_Module *module; /* null if it cannot be used */
    char *problem;       /* why not, or else what to say of a place without a line */
};

static struct {
    void *owner;
    struct keyset file_keys, places, identities;
    struct code_file *files;     /* by id in file_keys */
    struct location **locations; /* by id in places */
    uint32_t file_count, location_count;
} cache;

const char *fields_take(struct fields *fields)
{
    const char *field = fields->next;
    if (field > fields->end)
        return NULL;
    fields->next += strlen(field) + 1;
    return field;
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    const int length = dwfl_module_build_id(module, &bytes, &address);
    char *found = new_string("%s", "");
    for (int i = 0; i < length; i++)
        string_append(&found, "", "%02x", bytes[i]);
    return strcmp(found, wanted) == 0;
}

static struct code_file open_at(const char *path, const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    /* With it, libdw would ask servers for what is not on this machine. */
    unsetenv("DEBUGINFOD_URLS");

    struct code_file file = {.path = new_string("%s", *path ? path : "?")};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        file.problem = *path ? new_string("%s: %s; %s", path, strerror(errno),
                                          *build_id ? "put a copy into the current directory"
                                                    : "make the report where that file is")
                             : new_string("code that was generated at run time has no names");
        return file;
    }
    Dwfl *session = allocated(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_elf(session, path, path, descriptor, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (module && has_build_id(module, build_id)) {
        file.module = module;
        file.problem = new_string("%s lacks debug information; compile it with -g, or install its "
                                  "debug package",
                                  path);
        return file;
    }
    if (!module)
        close(descriptor);
    dwfl_end(session);
    file.problem =
        new_string("%s has changed since the run; put that build back, or run again", path);
    return file;
}

/* A file that has moved, as out of a container, may lie in the current directory. Only a build id
 * can tell that it is the same. */
static struct code_file open_file(const char *path, const char *build_id)
{
    struct code_file file = open_at(path, build_id);
    if (file.module || !*path || !*build_id)
        return file;
    SCOPED_STRING here = new_string("./%s", path_file_name(path));
    const struct code_file copy = open_at(here, build_id);
    return copy.module ? (struct code_file){file.path, copy.module, copy.problem} : file;
}

static char *symbol_and_offset(const char *symbol, uint64_t offset)
{
    SCOPED_STRING function = demangled(symbol);
    const char *suffix = strchrnul(symbol, '.');
    return new_string("%s%s+0x%" PRIx64, function, suffix == symbol ? "" : suffix, offset);
}

static struct location *resolve(const struct code_file *file, uint64_t address)
{
    struct location *location = new_array(1, sizeof *location);
    GElf_Off offset = 0;
    const char *symbol = NULL;
    Dwarf_Addr bias = 0;
    if (file->module && dwfl_module_getelf(file->module, &bias)) {
        GElf_Sym entry;
        symbol =
            dwfl_module_addrinfo(file->module, address + bias, &offset, &entry, NULL, NULL, NULL);
        /* In a stripped file, the nearest symbol is some other function's. */
        if (symbol && offset >= entry.st_size)
            symbol = NULL;
        source_frames_find(location, file->module, address + bias, symbol, symbol && !offset);
    }
    location->path = file->path;
    location->without_line = symbol
                                 ? symbol_and_offset(symbol, offset)
                                 : new_string("%s+0x%" PRIx64, path_file_name(file->path), address);
    location->problem = location->frame_count ? NULL : file->problem;
    return location;
}

static const struct location *cached(const char *path, const char *build_id, uint64_t address)
{
    SCOPED_STRING file_text = new_string("%s %s", build_id, path);
    const struct key *file = keyset_add(&cache.file_keys, 0, file_text);
    if (file->uses == 1)
        *APPEND(cache.files, cache.file_count) = open_file(path, build_id);
    const struct key *place = keyset_add(&cache.places, address, file_text);
    if (place->uses == 1) {
        struct location *location = resolve(&cache.files[file->id], address);
        location->id = keyset_add(&cache.identities, address, *build_id ? build_id : path)->id;
        *APPEND(cache.locations, cache.location_count) = location;
    }
    return cache.locations[place->id];
}

const struct location *location_take(struct fields *fields)
{
    const char *path = fields_take(fields), *build_id = fields_take(fields);
    const char *digits = fields_take(fields);
    const struct location *location = NULL;
    uint64_t address = 0;
    if (!cache.owner)
        cache.owner = give_to(NULL, new_owner());
    if (digits && span_to_number(span_of(digits), 16, &address))
        OWNED_BY(cache.owner)
            location = cached(path, build_id, address);
    return location;
}

char *location_text(const struct location *location, uint32_t frame)
{
    if (frame >= location->frame_count)
        return new_string("%s", location->without_line);
    const struct source_frame *source = &location->frames[frame];
    return new_string("%s %s:%u", source->function, path_file_name(source->file), source->line);
}
