#include "tools/report/read/code_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"

static struct {
    void *owner;
    struct keyset keys;
    struct code_file **files; /* by id in `keys` */
    uint32_t count;
} known;

void *code_files_owner(void)
{
    if (!known.owner)
        known.owner = give_to(NULL, new_owner());
    return known.owner;
}

static uint64_t modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

static bool is_same(Dwfl_Module *module, const struct stat *status,
                    const struct code_identity *wanted)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    const int length = dwfl_module_build_id(module, &bytes, &address);
    SCOPED_STRING found = new_string("%s", "");
    for (int i = 0; i < length; i++)
        string_append(&found, "", "%02x", bytes[i]);
    if (*wanted->build_id || *found)
        return strcmp(found, wanted->build_id) == 0;
    return wanted->ran_at_ns ? modified_ns(status) <= wanted->ran_at_ns
                             : (uint64_t)status->st_size == wanted->size &&
                                   modified_ns(status) == wanted->modified_ns;
}

/* Null with errno, which is 0 if it is some other file. */
static Dwfl_Module *open_at(const char *path, const struct code_identity *wanted)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    /* With it, libdw would ask servers for what is not on this machine. */
    unsetenv("DEBUGINFOD_URLS");

    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    errno = 0;
    /* Merely opening a device can act on it. */
    const int descriptor =
        S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return NULL;
    Dwfl *session = allocated(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_elf(session, path, path, descriptor, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (module && is_same(module, &status, wanted))
        return module;
    if (!module)
        close(descriptor);
    dwfl_end(session);
    errno = 0;
    return NULL;
}

/* A file that has moved, as out of a container, may lie in the current directory, or its debug
 * package may be installed. Only a build id can tell that it is the same. */
static Dwfl_Module *open_elsewhere(const struct code_identity *wanted)
{
    const char *id = wanted->build_id;
    if (strlen(id) < 4 || id[strspn(id, "0123456789abcdef")])
        return NULL;
    SCOPED_STRING here = new_string("./%s", path_file_name(wanted->path));
    SCOPED_STRING debug = new_string("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    Dwfl_Module *module = open_at(here, wanted);
    return module ? module : open_at(debug, wanted);
}

static struct code_file open_file(const struct code_identity *wanted)
{
    const char *path = wanted->path;
    if (!*path)
        return (struct code_file){.path = "?",
                                  .problem = "code that was generated at run time has no names"};
    struct code_file file = {.path = new_string("%s", path)};
    file.module = open_at(path, wanted);
    const int error = errno;
    if (!file.module)
        file.module = open_elsewhere(wanted);
    if (file.module)
        file.problem = new_string(
            "%s lacks debug information; compile it with -g, or install its debug package", path);
    else if (error)
        file.problem = new_string("%s: %s; %s", path, strerror(error),
                                  *wanted->build_id ? "put a copy into the current directory"
                                                    : "make the report where that file is");
    else
        file.problem =
            new_string("%s has changed since the run; put that build back, or run again", path);
    return file;
}

/* Processes that started after the file's last change share it, and so do all others. */
static struct code_identity shared_identity(struct code_identity wanted)
{
    struct stat status;
    if (wanted.ran_at_ns && !*wanted.build_id)
        wanted.ran_at_ns =
            stat(wanted.path, &status) == 0 && modified_ns(&status) <= wanted.ran_at_ns
                ? modified_ns(&status)
                : 1;
    return wanted;
}

static char *text_of(const struct code_identity *wanted)
{
    return *wanted->build_id ? new_string("%s %s", wanted->build_id, wanted->path)
                             : new_string("%" PRIu64 ",%" PRIu64 ",%" PRIu64 " %s", wanted->size,
                                          wanted->modified_ns, wanted->ran_at_ns, wanted->path);
}

char *code_identity_text(const struct code_identity *identity)
{
    const struct code_identity wanted = shared_identity(*identity);
    return text_of(&wanted);
}

struct code_file *code_file_open(const struct code_identity *identity)
{
    const struct code_identity wanted = shared_identity(*identity);
    SCOPED_STRING text = text_of(&wanted);
    const struct key *key = NULL;
    OWNED_BY(code_files_owner()) {
        key = keyset_add(&known.keys, 0, text);
        if (key->uses == 1) {
            struct code_file *file = new_array(1, sizeof *file);
            *file = open_file(&wanted);
            file->id = key->id;
            *APPEND(known.files, known.count) = file;
        }
    }
    return known.files[key->id];
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->item, b->item);
}

void code_ranges_sort(struct code_ranges *ranges)
{
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
}

const struct code_range *code_ranges_find(const struct code_ranges *ranges, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = ranges->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}

/* libdw's own search reads every symbol each time. Global ones come last, and so win. */
static void read_symbols(struct code_file *file)
{
    Dwarf_Addr bias = 0;
    const int count =
        dwfl_module_getelf(file->module, &bias) ? dwfl_module_getsymtab(file->module) : 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        if (dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL) &&
            symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
             GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC))
            *APPEND(file->symbols.items, file->symbols.count) =
                (struct code_range){address - bias, address - bias + symbol.st_size, (uint32_t)i};
    }
    code_ranges_sort(&file->symbols);
}

const char *code_file_symbol(struct code_file *file, uint64_t address, uint64_t *start)
{
    if (file->module && !file->has_symbols)
        OWNED_BY(code_files_owner())
            read_symbols(file);
    file->has_symbols = true;
    const struct code_range *range = code_ranges_find(&file->symbols, address);
    if (!range)
        return NULL;
    GElf_Sym symbol;
    GElf_Addr value = 0;
    *start = range->start;
    return dwfl_module_getsym_info(file->module, (int)range->item, &symbol, &value, NULL, NULL,
                                   NULL);
}
