#include "preload/openmp_site.h"

#include <string.h>

#include "base/elf/symbols.h"
#include "base/loading/code_place.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/names.h"
#include "markers/process.h"
#include "preload/fork_calls.h"
#include "preload/openmp_waits.h"

enum { BUCKETS = 256, MOST_SITES = (1 << OPENMP_SITE_BITS) - 1 };

bool openmp_regions_wanted;

/* Sites are never freed. The store that adds one pairs with the acquiring load in find(). */
static struct openmp_site *buckets[BUCKETS];
static uint32_t count;

static struct openmp_site **bucket_of(const void *code)
{
    return &buckets[((uintptr_t)code >> 4 ^ (uintptr_t)code >> 12) % BUCKETS];
}

static const char *path_unless_in_program(const void *code)
{
    const bool in_program = (uintptr_t)code - process.constants.start < process.constants.size;
    return in_program ? NULL : objects_path_of(code);
}

ALWAYS_INLINE struct openmp_site *find(const void *code, const void *body, const char *path)
{
    struct openmp_site *site = __atomic_load_n(bucket_of(code), __ATOMIC_ACQUIRE);
    while (site && !(site->code == code && site->body == body &&
                     (path && site->path ? !strcmp(path, site->path) : path == site->path)))
        site = site->same_bucket;
    return site;
}

static int check_imports(object *loaded, size_t size, void *code)
{
    (void)size;
    if (!object_holds(loaded, code))
        return 0;
    openmp_waits_check(loaded);
    return 1;
}

static perfrt_region_t region_at(enum record_region_kind kind, const void *code)
{
    char *place = memory_take(CODE_PLACE_SIZE);
    const perfrt_region_t region =
        place ? names_handle(kind, (struct span){place, code_place_describe(code, place)})
              : -ENOMEM;
    memory_give(place, CODE_PLACE_SIZE);
    return region;
}

static COLD struct openmp_site *add(const void *code, const void *body, const char *path)
{
    KEEP_ERRNO;
    if (__atomic_load_n(&count, __ATOMIC_RELAXED) == MOST_SITES) {
        log_warn_once("more than %d OpenMP constructs; further ones get no region", MOST_SITES);
        process_count(&process.header->dropped_calls);
        return NULL;
    }
    /* Before our lock, since these may take the loader's. */
    struct openmp_site fresh = {.code = code,
                                .body = body,
                                .region = region_at(RECORD_KIND_OPENMP, body),
                                .tasks_region = region_at(RECORD_KIND_OPENMP_TASKS, body)};
    objects_visit_holder(body, check_imports, (void *)body);

    LOCKED;
    struct openmp_site *site = find(code, body, path);
    if (site || count == MOST_SITES || fresh.region < 0 || fresh.tasks_region < 0)
        return site;
    fresh.path = path ? memory_keep_text(span_of(path)) : NULL;
    if ((path && !fresh.path) || !(site = memory_keep(sizeof *site)))
        return NULL;
    __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    fresh.same_bucket = *bucket_of(code);
    *site = fresh;
    __atomic_store_n(bucket_of(code), site, __ATOMIC_RELEASE);
    return site;
}

ALWAYS_INLINE struct openmp_site *site_of(const void *code, const void *body)
{
    if (!openmp_regions_wanted)
        return NULL;
    const char *path = path_unless_in_program(body);
    struct openmp_site *site = find(code, body, path);
    return likely(site) ? site : add(code, body, path);
}

struct openmp_site *openmp_site_at(const void *code)
{
    return site_of(code, code);
}

struct openmp_site *openmp_site_forked_at(const void *code)
{
    const void *body = fork_calls_take_body();
    return site_of(code, body ? body : code);
}
