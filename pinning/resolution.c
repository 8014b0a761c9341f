#include "pinning/request.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "pinning/gpus.h"

static uint64_t host_hash(void)
{
    struct utsname names = {0};
    sys(uname, &names);
    return span_hash(span_of(names.nodename));
}

uint64_t resolution_key(const struct rank_place *place)
{
    const char *description = topology_description_variable();
    const uint64_t parts[] = {
        span_hash(span_of(setting(SETTING_PIN))),
        span_hash(span_of(setting(SETTING_SKIP))),
        setting(SETTING_GPUS) != NULL,
        span_hash(span_of(description ? environment_get(description) : NULL)),
        (uint64_t)place->local_rank,
        (uint64_t)place->local_ranks,
        place->rank >= 0,
    };
    return span_hash((struct span){(const char *)parts, sizeof parts});
}

static uint64_t rank_key(const struct rank_place *place)
{
    const uint64_t parts[] = {host_hash(), (uint64_t)place->rank, (uint64_t)place->local_rank,
                              (uint64_t)place->local_ranks};
    return span_hash((struct span){(const char *)parts, sizeof parts});
}

bool resolution_has_gpus(const struct rank_place *place)
{
    return gpu_share_was_taken(rank_key(place));
}

void resolution_write_gpus(const struct rank_place *place, const struct gpu_list *gpus,
                           bool by_wrapper)
{
    const bool has_share = resolution_has_gpus(place);
    if (!has_share || by_wrapper)
        gpu_share_pass_on(rank_key(place), place->local_rank, gpus, !has_share);
}

static bool next_list(struct span *rest, struct cpu_list *list)
{
    struct span field;
    struct problem ignored;
    return span_next(rest, ':', &field) && cpu_list_parse(list, field, &ignored);
}

bool resolution_read(struct resolution *resolution)
{
    struct span rest = span_of(setting(SETTING_RESOLVED));
    struct cpu_list inherited = {0};
    uint64_t host, confined;
    *resolution = (struct resolution){0};
    if (!span_next_number(&rest, ':', 16, &host) || host != host_hash() ||
        !span_next_number(&rest, ':', 16, &resolution->key) ||
        !span_next_number(&rest, ':', 16, &confined) || !next_list(&rest, &inherited) ||
        !next_list(&rest, &resolution->cpus))
        return false;
    resolution->confined = confined;
    cpu_list_to_set(&inherited, &resolution->inherited);
    return true;
}

void resolution_write(const struct resolution *resolution)
{
    const char *cpus = cpu_list_text(&resolution->cpus);
    if (!cpus)
        return;
    const size_t size = 64 + cpuset_count(&resolution->inherited) * sizeof "8191" + strlen(cpus);
    char *text = memory_take(size);
    if (!text)
        return;
    text_append(text, size, "%" PRIx64 ":%" PRIx64 ":%d:", host_hash(), resolution->key,
                resolution->confined);
    const size_t used = strlen(text);
    cpuset_format(&resolution->inherited, text + used, size - used);
    text_append(text, size, ":%s", cpus);
    environment_set(setting_name(SETTING_RESOLVED), text);
    memory_give(text, size);
}
