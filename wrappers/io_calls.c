#include "wrappers/io_calls.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/system/memory.h"
#include "wrappers/io_measure.h"

bool io_regions_wanted;

#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef long wrapper(PARAMETERS);

struct entry {
    struct io_call call;
    const char *symbol;
    wrapper *wrapper;
};

static struct entry *entries;

#define LARGE(name, role) FORM(name, name, role) FORM(name##64, name, role)

/* glibc's streams reach the kernel through tables of these, so no character or line costs more. */
#define STREAM_CALLS                                                                               \
    FORM(_IO_file_read, stdio read, IO_READS)                                                      \
    FORM(_IO_file_write, stdio write, IO_WRITES)                                                   \
    FORM(_IO_file_close, stdio close, IO_CLOSES)

#define FORM(symbol, name, role) ENTRY_##symbol,
enum { IO_CALLS(FORM, LARGE) STREAM_CALLS ENTRY_COUNT, FIRST_OF_STREAMS = ENTRY__IO_file_read };
#undef FORM

static NOINLINE long measure(PARAMETERS, uint32_t number)
{
    const uintptr_t words[IO_WORDS] = {a, b, c, d, e, f};
    return io_measure(&entries[number].call, words);
}

#define FORM(symbol, name, role)                                                                   \
    static long wrap_##symbol(PARAMETERS)                                                          \
    {                                                                                              \
        return measure(a, b, c, d, e, f, ENTRY_##symbol);                                          \
    }
IO_CALLS(FORM, LARGE)
STREAM_CALLS
#undef FORM

static NOINLINE void describe(uint32_t number, wrapper *code, const char *symbol, const char *name,
                              enum io_role role)
{
    entries[number] = (struct entry){
        {.name = name, .role = role, .takes_stream = number >= FIRST_OF_STREAMS}, symbol, code};
}

/* A table with these addresses would be relocated in every process that is preloaded. */
static void describe_all(void)
{
#define FORM(symbol, name, role) describe(ENTRY_##symbol, wrap_##symbol, #symbol, #name, role);
    IO_CALLS(FORM, LARGE)
    STREAM_CALLS
#undef FORM
}

static void *find_call(const char *name)
{
    for (struct entry *entry = entries; entry < entries + FIRST_OF_STREAMS; entry++)
        if (entry->symbol[0] == name[0] && !strcmp(entry->symbol, name))
            return entry;
    return NULL;
}

static bool is_in_c_library(const void *function)
{
    struct span name = span_of(objects_name_of(function));
    return span_skip(&name, "libc.so") || span_skip(&name, "libpthread.so") ||
           span_skip(&name, "ld-musl");
}

static void *wrapper_for(void *function, void *target, const object *importer,
                         const struct import *import)
{
    (void)import;
    (void)importer;
    struct entry *const entry = function;
    if (!entry->call.target || !objects_path_of(entry->call.target)) {
        entry->call.target = target;
        if (!is_in_c_library(target))
            io_expect_calls_in_calls();
    }
    /* The bytes of another definition's calls show as those of no measured call. */
    return entry->call.target == target ? entry->wrapper : NULL;
}

/* A table has the functions to read, write, seek and close next to each other. */
static uint32_t redirect_tables(const object *loaded, void **word, void **end)
{
    static const uint32_t places[] = {0, 1, 3};
    const struct entry *const streams = entries + FIRST_OF_STREAMS;
    uint32_t tables = 0;
    for (; word + 3 < end; word++) {
        if (word[0] != streams[0].call.target || word[1] != streams[1].call.target)
            continue;
        for (uint32_t i = 0; i < COUNT_OF(places); i++)
            if (word[places[i]] == streams[i].call.target)
                tables += imports_write(loaded, word + places[i], streams[i].wrapper) && i == 0;
    }
    return tables;
}

static int redirect_streams_of(object *loaded, size_t size, void *context)
{
    (void)size;
    uint32_t *const tables = context;
    for (struct entry *entry = entries + FIRST_OF_STREAMS; entry < entries + ENTRY_COUNT; entry++)
        if (!(entry->call.target = symbols_function_in(loaded, entry->symbol, NULL)))
            return 0;
    for (const Elf64_Phdr *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum;
         part++) {
        void **const start = (void **)((loaded->dlpi_addr + part->p_vaddr) & -sizeof(void *));
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            *tables += redirect_tables(loaded, start, start + part->p_filesz / sizeof(void *));
    }
    return *tables > 0;
}

const struct redirection *io_calls_start(void)
{
    static const struct redirection family = {.find = find_call, .wrapper = wrapper_for};
    entries = memory_keep(ENTRY_COUNT * sizeof *entries);
    if (!entries) {
        log_warn("out of memory; calls of I/O are not measured");
        return NULL;
    }
    describe_all();
    uint32_t tables = 0;
    dl_iterate_phdr(redirect_streams_of, &tables);
    if (!tables)
        log_warn("with this C library, stdio's bytes belong to no measured call or file");
    io_regions_wanted = true;
    return &family;
}
