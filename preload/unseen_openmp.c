/* Constructs that pass no hook show by their threads. The object that holds a start routine is
 * judged once, by its symbols and, for a static runtime, its messages. */
#include "preload/unseen_openmp.h"

#include <string.h>

#include "base/elf/symbols.h"
#include "base/records/openmp_format.h"
#include "base/system/lock.h"
#include "markers/process.h"
#include "markers/tally.h"
#include "preload/ompt.h"
#include "preload/openmp_site.h"

static int imports(object *loaded, size_t size, void *name)
{
    (void)size;
    return symbols_imports(loaded, name);
}

/* Not memmem(): a program's AddressSanitizer would check that, and end it for reading the padding
 * between its constants. */
static __attribute__((no_sanitize("address"))) bool holds_text(const char *bytes, size_t size,
                                                               const char *text)
{
    const size_t length = strlen(text);
    for (size_t start = 0; start + length <= size; start++) {
        size_t same = 0;
        while (same < length && bytes[start + same] == text[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

/* A runtime's messages outlast stripping. Few others have its import, so few are searched. */
static bool has_linked_in(object *loaded, const char *import, const char *message)
{
    if (!symbols_imports(loaded, import))
        return false;
    /* Backwards, as constants follow the code. */
    for (uint32_t i = loaded->dlpi_phnum; i-- > 0;) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            holds_text((const char *)(loaded->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                       message))
            return true;
    }
    return false;
}

static const char *why_unseen(object *loaded, const void *routine)
{
    const char *file = path_file_name(loaded->dlpi_name ? loaded->dlpi_name : "");
    if (!strncmp(file, "libnvomp", strlen("libnvomp")))
        return "NVIDIA's OpenMP runtime does not tell of its constructs";
    const bool is_library = file[0] && (symbols_entry_in(loaded, "GOMP_parallel_end") ||
                                        symbols_entry_in(loaded, "__kmpc_fork_call"));
    if (is_library && dl_iterate_phdr(imports, "GOMP_parallel_end"))
        return "some code starts OpenMP teams as GCC did before 4.9; rebuild it with a newer one";
    if (ompt_runtime_holds(routine))
        return NULL;
    if (is_library)
        return symbols_entry_in(loaded, "__kmpc_fork_call") &&
                       dl_iterate_phdr(imports, "__kmpc_fork_call")
                   ? "the OpenMP runtime has not taken perfrt as its tool; unload any other OMPT "
                     "tool, and unset OMP_TOOL"
                   : NULL;
    return has_linked_in(loaded, "pthread_attr_setaffinity_np", "\nlibgomp: ") ||
                   has_linked_in(loaded, "pthread_setcanceltype", " OMP library type: ")
               ? "the OpenMP runtime is linked statically; link it as a shared library"
               : NULL;
}

/* For a start routine. */
struct verdict {
    const void *routine;
    const char *reason;
};

static int judge_holder(object *loaded, size_t size, void *context)
{
    (void)size;
    struct verdict *verdict = context;
    if (!object_holds(loaded, verdict->routine))
        return 0;
    verdict->reason = why_unseen(loaded, verdict->routine);
    return 1;
}

/* By object. Those that come when it is full are not judged. */
static struct {
    uint64_t fingerprint;
    const char *reason;
} judged[64];
static uint32_t judged_count;

/* False if the object is new, and is to be judged by the caller. */
static bool recall(uint64_t fingerprint, uint32_t *position, const char **reason)
{
    LOCKED;
    for (*position = 0; *position < judged_count; ++*position)
        if (judged[*position].fingerprint == fingerprint) {
            *reason = judged[*position].reason;
            return true;
        }
    /* A forked child may have inherited the loader's lock held. */
    if (judged_count == COUNT_OF(judged) || process.forks)
        return true;
    judged[judged_count++].fingerprint = fingerprint;
    return false;
}

void unseen_openmp_note(const char *reason)
{
    static const struct measure unseen = {.name = TALLY_OPENMP_UNSEEN};
    KEEP_ERRNO;
    if (openmp_regions_wanted)
        tally_qualify(tally_find(&unseen, 0, span_of(NULL)), RECORD_TALLY_UNKNOWN, reason);
}

/* An entry that points into its own object has not been bound yet. */
static void check_binding(const char *name, void **entry, void *importer)
{
    static const char forks[] = "GOMP_parallel";
    if (strncmp(name, forks, strlen(forks)) != 0 || !strcmp(name, "GOMP_parallel_end") ||
        strstr(name, "_start") || !*entry || object_holds(importer, *entry))
        return;
    /* LLVM's runtime tells of its constructs itself. */
    if (symbols_find_within("omp_get_thread_num", *entry) &&
        !symbols_find_within("__kmpc_fork_call", *entry))
        unseen_openmp_note("a library calls the OpenMP runtime directly, as with RTLD_DEEPBIND; "
                           "open it without that");
}

static int check_bindings_of(object *loaded, size_t size, void *code)
{
    (void)size;
    if (!code || object_holds(loaded, code))
        symbols_each_import(loaded, check_binding, (void *)loaded);
    return 0;
}

void unseen_openmp_check_bindings(const void *code)
{
    KEEP_ERRNO;
    dl_iterate_phdr(check_bindings_of, (void *)code);
}

void unseen_openmp_check(const void *start_routine)
{
    struct verdict verdict = {start_routine, NULL};
    uint32_t position = 0;
    if (!openmp_regions_wanted)
        return;
    if (!recall(objects_fingerprint_of(start_routine), &position, &verdict.reason)) {
        dl_iterate_phdr(judge_holder, &verdict);
        LOCKED;
        judged[position].reason = verdict.reason;
    }
    if (verdict.reason)
        unseen_openmp_note(verdict.reason);
}
