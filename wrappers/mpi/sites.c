#include "wrappers/mpi/sites.h"

#include "base/loading/code_place.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/process.h"
#include "wrappers/mpi/callers.h"

/* Everything here is kept across a fork, which may return into a call. */

struct mpi_awaited {
    struct record_mpi_awaited *block;
    struct mpi_awaited *next;
};

uint32_t mpi_sites_loads;

static struct mpi_size_class no_class = {.class = UINT32_MAX};
static const struct measure all_calls = {.name = TALLY_MPI_CALLS};
static const char *why_missing;
static bool has_begun;

static void qualify(void)
{
    if (has_begun)
        tally_qualify(tally_find(&all_calls, 0, span_of(NULL)),
                      why_missing ? RECORD_TALLY_PARTIAL : 0, why_missing);
}

void mpi_sites_begin(void)
{
    LOCKED;
    has_begun = true;
    mpi_polls_start();
    mpi_pauses_start();
    qualify();
}

void mpi_sites_miss_calls(const char *reason)
{
    if (__atomic_load_n(&why_missing, __ATOMIC_RELAXED))
        return;
    KEEP_ERRNO;
    LOCKED;
    __atomic_store_n(&why_missing, reason, __ATOMIC_RELAXED);
    qualify();
}

static COLD void *lacking_memory(void)
{
    mpi_sites_miss_calls("perfrt ran out of memory");
    return NULL;
}

/* With the lock: whether the record is still the one that the site's blocks lie in. */
static bool is_in_this_record(const struct mpi_site *site)
{
    return site->forks == process.forks && thread_if_known();
}

static COLD void *add_block(const struct mpi_site *site, enum record_block_type type,
                            const void *contents, size_t size, record_ref *ref)
{
    KEEP_ERRNO;
    LOCKED;
    record_ref unused;
    if (!is_in_this_record(site))
        return NULL;
    struct record_block *block = record_reserve(type, size, ref ? ref : &unused);
    if (!block)
        return lacking_memory();
    __builtin_memcpy(block + 1, (const struct record_block *)contents + 1, size - sizeof *block);
    record_commit();
    return block;
}

static struct mpi_site *add_site(struct mpi_site fresh, struct record_mpi_site contents)
{
    struct mpi_site *site = memory_keep(sizeof *site);
    if (!site)
        return lacking_memory();
    *site = fresh;
    site->owner = current_thread;
    site->recent = &no_class;
    if (contents.region)
        site->block = add_block(site, RECORD_MPI_SITE, &contents, sizeof contents, &site->ref);
    return contents.region && !site->block ? NULL : site;
}

static struct mpi_sites *sites_of(struct thread *thread)
{
    if (!thread->mpi_sites && !(thread->mpi_sites = memory_keep(sizeof *thread->mpi_sites)))
        return lacking_memory();
    return thread->mpi_sites;
}

static struct mpi_site **link_to(struct mpi_sites *sites, const struct path *parent,
                                 const struct mpi_function *function, const void *code)
{
    struct mpi_site **link = mpi_sites_bucket(sites, parent, code);
    while (*link &&
           ((*link)->code != code || (*link)->parent != parent || (*link)->function != function))
        link = &(*link)->same_bucket;
    return link;
}

static COLD struct mpi_site *find_or_add(struct thread *thread, const struct path *parent,
                                         struct path *path, const struct mpi_function *function,
                                         const void *code)
{
    KEEP_ERRNO;
    struct mpi_sites *sites = sites_of(thread);
    if (!sites)
        return NULL;
    if (sites->count >= MPI_MOST_SITES && !*link_to(sites, parent, function, code)) {
        log_warn_once("a thread has more than %d call sites of MPI; further ones have no place",
                      MPI_MOST_SITES);
        struct mpi_site *rest = mpi_site_known(sites, parent, function, code = NULL);
        if (rest)
            return rest;
    }
    /* Before our lock, since this takes the loader's. */
    const uint32_t loads = __atomic_load_n(&mpi_sites_loads, __ATOMIC_RELAXED);
    const void *call = code ? mpi_calling_instruction(code, function) : NULL;
    char *text = call ? memory_take(CODE_PLACE_SIZE) : NULL;
    const struct span place = {text, text ? code_place_describe(call, text) : 0};

    LOCKED;
    if (thread != thread_if_known())
        return NULL;
    struct mpi_site **link = link_to(sites, parent, function, code), *site = *link;
    if (!site || site->place_hash != span_hash(place)) {
        const struct record_mpi_site contents = {
            .region = path_ref(path),
            .place = text ? record_add_text(RECORD_TEXT_STRING, place) : 0};
        site = add_site((struct mpi_site){.code = code,
                                          .parent = parent,
                                          .function = function,
                                          .path = path,
                                          .same_bucket = site ? site->same_bucket : NULL,
                                          .place_hash = span_hash(place),
                                          .forks = process.forks},
                        contents);
        sites->count++;
    }
    memory_give(text, CODE_PLACE_SIZE);
    if (site) {
        site->checked_at = loads;
        *link = site;
    }
    return site;
}

struct mpi_site *mpi_site_of_open_call(struct thread *thread, const struct mpi_function *function,
                                       const void *code)
{
    struct path *path = thread->top->path;
    struct mpi_site *site =
        thread->mpi_sites ? mpi_site_known(thread->mpi_sites, path->parent, function, code) : NULL;
    return likely(site) ? site : find_or_add(thread, path->parent, path, function, code);
}

static COLD struct mpi_site *add_twin(struct mpi_site *site, uint32_t group_size, uint32_t group_id)
{
    struct mpi_sites *sites = current_thread->mpi_sites;
    if (site->owner != current_thread || !sites || sites->count >= MPI_MOST_SITES)
        return site;
    KEEP_ERRNO;
    LOCKED;
    struct mpi_site *twin =
        add_site((struct mpi_site){.path = site->path, .twins = site->twins, .forks = site->forks},
                 (struct record_mpi_site){.region = site->block->region,
                                          .place = site->block->place,
                                          .group_size = group_size,
                                          .group_id = group_id});
    sites->count++;
    return twin ? site->recent_twin = site->twins = twin : site;
}

static bool is_among(const struct mpi_site *site, uint32_t group_size, uint32_t group_id)
{
    return site->block->group_id == group_id && site->block->group_size == group_size;
}

struct mpi_site *mpi_site_among(struct mpi_site *site, uint32_t group_size, uint32_t group_id)
{
    if (unlikely(!site || !group_size))
        return site;
    if (likely(site->recent_twin && is_among(site->recent_twin, group_size, group_id)))
        return site->recent_twin;
    for (struct mpi_site *twin = site->twins; twin; twin = twin->twins)
        if (is_among(twin, group_size, group_id))
            return site->recent_twin = twin;
    return add_twin(site, group_size, group_id);
}

static NOINLINE struct mpi_size_class *find_class(struct mpi_site *site, uint32_t class)
{
    struct mpi_size_class *found = site->classes;
    while (found && found->class != class)
        found = found->next;
    if (!found) {
        KEEP_ERRNO;
        if (!(found = memory_keep(sizeof *found)))
            return lacking_memory();
        *found = (struct mpi_size_class){.class = class, .next = site->classes};
        site->classes = found;
    }
    return site->recent = found;
}

ALWAYS_INLINE struct mpi_size_class *class_for(struct mpi_site *site, uint64_t bytes)
{
    struct mpi_size_class *const recent = site->recent;
    const uint32_t class = mpi_size_class(bytes);
    return likely(recent->class == class) ? recent : find_class(site, class);
}

/* A block has one writer, so a thread adds to another's site through a stand-in of its own. */
static NOINLINE struct mpi_site *stand_in_for(const struct mpi_site *site)
{
    KEEP_ERRNO;
    struct thread *thread = thread_if_known();
    struct mpi_sites *sites = thread && site->forks == process.forks ? sites_of(thread) : NULL;
    if (!sites)
        return NULL;
    struct mpi_site **link = link_to(sites, &no_path, NULL, site);
    if (!*link)
        *link = add_site(
            (struct mpi_site){
                .code = site, .parent = &no_path, .ref = site->ref, .forks = site->forks},
            (struct record_mpi_site){0});
    return *link;
}

static COLD struct record_mpi_sizes *add_sizes(struct mpi_site *site, struct mpi_size_class *class)
{
    const struct record_mpi_sizes fresh = {.site = site->ref, .size_class = class->class};
    return class->sizes = add_block(site, RECORD_MPI_SIZES, &fresh, sizeof fresh, NULL);
}

ALWAYS_INLINE struct record_mpi_sizes *sizes_for(struct mpi_site *site, uint64_t bytes)
{
    if (unlikely(!site || (site->owner != current_thread && !(site = stand_in_for(site)))))
        return NULL;
    struct mpi_size_class *class = class_for(site, bytes);
    if (unlikely(!class))
        return NULL;
    return likely(class->sizes) ? class->sizes : add_sizes(site, class);
}

void mpi_site_sent(struct mpi_site *site, uint64_t bytes)
{
    struct record_mpi_sizes *sizes = sizes_for(site, bytes);
    if (likely(sizes)) {
        sizes->sent_bytes += bytes;
        sizes->sent_messages++;
    }
}

void mpi_site_received(struct mpi_site *site, uint64_t bytes)
{
    struct record_mpi_sizes *sizes = sizes_for(site, bytes);
    if (likely(sizes)) {
        sizes->received_bytes += bytes;
        sizes->received_messages++;
    }
}

void mpi_site_packs(struct mpi_site *site)
{
    if (site && site->owner == current_thread && site->forks == process.forks)
        site->block->flags |= RECORD_MPI_PACKS;
}

void mpi_site_lacks_bytes(struct mpi_site *site, const char *reason)
{
    if (!site || site->forks != process.forks ||
        __atomic_load_n(&site->block->unsized, __ATOMIC_RELAXED))
        return;
    KEEP_ERRNO;
    LOCKED;
    __atomic_store_n(&site->block->unsized, record_shared_string(reason), __ATOMIC_RELAXED);
}

static COLD struct record_mpi_times *add_times(const struct mpi_site *site, uint32_t class,
                                               uint16_t flags)
{
    const struct record_mpi_times fresh = {
        .site = site->ref, .size_class = (uint16_t) class, .flags = flags};
    return add_block(site, RECORD_MPI_TIMES, &fresh, sizeof fresh, NULL);
}

static struct record_mpi_awaited *awaited_for(struct mpi_site *site, int32_t rank)
{
    uint32_t count = 0;
    for (const struct mpi_awaited *known = site->awaited; known; known = known->next, count++)
        if (known->block->rank == rank)
            return known->block;
    if (count >= MPI_MOST_AWAITED && rank != -1)
        return awaited_for(site, -1);
    KEEP_ERRNO;
    const struct record_mpi_awaited fresh = {.site = site->ref, .rank = rank};
    struct mpi_awaited *added = memory_keep(sizeof *added);
    if (!added || !(added->block = add_block(site, RECORD_MPI_AWAITED, &fresh, sizeof fresh, NULL)))
        return NULL;
    added->next = site->awaited;
    site->awaited = added;
    return added->block;
}

static NOINLINE void count_awaited(struct mpi_site *site, const struct mpi_call *call,
                                   uint64_t ticks)
{
    struct record_mpi_awaited *awaited = awaited_for(site, call->awaited);
    if (!awaited)
        return;
    awaited->ticks += ticks;
    awaited->bytes += call->bytes;
    awaited->calls++;
}

void mpi_site_count(struct mpi_site *site, const struct mpi_call *call, uint64_t ticks)
{
    if (unlikely(!site))
        return;
    if (call->found_nothing) {
        if (site->empty_polls || (site->empty_polls = add_times(site, 0, RECORD_MPI_EMPTY_POLLS)))
            mpi_times_add(site->empty_polls, ticks, 0);
        return;
    }
    struct mpi_size_class *class = class_for(site, call->bytes);
    if (unlikely(!class || (!class->times && !(class->times = add_times(site, class->class, 0)))))
        return;
    mpi_site_add_call(site, class->times, ticks, call->bytes);
    if (unlikely(ticks >= MPI_LONG_CALL_TICKS) && call->awaited != MPI_NO_PEER)
        count_awaited(site, call, ticks);
}
