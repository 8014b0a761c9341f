/* The blocks of MPI's call sites and peers. */
#include <stdlib.h>
#include <string.h>

#include "tools/report/read/decoder.h"
#include "tools/report/read/locations.h"
#include "tools/report/read/mpi_sites.h"

static bool decode_place(struct decoder *decoder, record_ref ref, struct call_site *site)
{
    const char *text;
    if (!follow_text(decoder, ref, &text))
        return false;
    if (!text)
        return true;
    const struct record_text *block = (const void *)(decoder->snapshot->bytes + ref);
    site->place = location_take(decoder->process, &(struct fields){text, text + block->length});
    if (site->place)
        process_note_naming_problem(decoder->process, site->place->problem);
    return site->place;
}

bool decode_mpi_site(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_mpi_site *block = data;
    struct process *process = decoder->process;
    const struct decoded *region = follow(decoder, block->region, RECORD_REGION);
    if (block->block.size < sizeof *block || !region)
        return false;
    const struct record_region *of_region =
        (const void *)(decoder->snapshot->bytes + block->region);
    const uint32_t row = follow(decoder, of_region->thread, RECORD_THREAD)->index;
    struct call_site site = {.regions = process->threads[row].regions,
                             .region = region->index,
                             .thread_row = row,
                             .is_open = of_region->open && !block->group_size &&
                                        block->latest_call == (uint16_t)(of_region->calls + 1),
                             .packs = block->flags & RECORD_MPI_PACKS,
                             .group_size = block->group_size,
                             .group_id = block->group_id};
    memcpy(site.calls_by_duration, block->calls_by_duration, sizeof site.calls_by_duration);
    if (site.regions[site.region].kind != REGION_MPI ||
        !follow_text(decoder, block->unsized, &site.unsized) ||
        !decode_place(decoder, block->place, &site))
        return false;
    if (block->unsized && !site.unsized)
        site.unsized = "the record lacks the reason";
    if (block->paused_ticks) {
        const double paused = ticks_to_seconds(process, block->paused_ticks);
        process->threads[row].regions[site.region].paused += paused;
        *APPEND(site.times, site.times_count) =
            (struct site_times){.empty_polls = true, .estimated = true, .time = paused};
    }
    *index = process->site_count;
    *APPEND(process->sites, process->site_count) = site;
    return true;
}

static struct call_site *follow_site(const struct decoder *decoder, record_ref ref)
{
    const struct decoded *site = follow(decoder, ref, RECORD_MPI_SITE);
    return site ? &decoder->process->sites[site->index] : NULL;
}

/* What the polls get, the region around them loses. */
static void mark_as_estimated(const struct process *process, const struct call_site *site)
{
    struct region *regions = process->threads[site->thread_row].regions;
    struct region *polls = &regions[site->region];
    polls->time_is_estimated = polls->self_is_estimated = true;
    if (polls->parent != NO_PARENT)
        regions[polls->parent].self_is_estimated = true;
}

bool decode_mpi_times(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_mpi_times *block = data;
    struct call_site *site = follow_site(decoder, block->site);
    if (!site || block->size_class >= MPI_SIZE_CLASSES)
        return false;
    *index = site->times_count;
    if (block->flags & RECORD_MPI_ESTIMATED)
        mark_as_estimated(decoder->process, site);
    if (block->calls)
        *APPEND(site->times, site->times_count) = (struct site_times){
            .size_class = block->size_class,
            .empty_polls = block->flags & RECORD_MPI_EMPTY_POLLS,
            .estimated = block->flags & RECORD_MPI_ESTIMATED,
            .calls = (double)block->calls,
            .time = ticks_to_seconds(decoder->process, block->ticks),
            .bytes = (double)block->bytes,
            .quickest_time = ticks_to_seconds(decoder->process, block->quickest_ticks),
            .quickest_bytes = (double)block->quickest_bytes,
        };
    return true;
}

bool decode_mpi_sizes(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_mpi_sizes *block = data;
    struct call_site *site = follow_site(decoder, block->site);
    if (!site || block->size_class >= MPI_SIZE_CLASSES)
        return false;
    *index = site->sizes_count;
    if (block->sent_messages || block->received_messages)
        *APPEND(site->sizes, site->sizes_count) = (struct site_sizes){
            block->size_class, (double)block->sent_messages, (double)block->sent_bytes,
            (double)block->received_messages, (double)block->received_bytes};
    return true;
}

bool decode_mpi_awaited(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_mpi_awaited *block = data;
    struct call_site *site = follow_site(decoder, block->site);
    if (!site || block->rank < -1)
        return false;
    *index = site->awaited_count;
    if (block->calls)
        *APPEND(site->awaited, site->awaited_count) = (struct site_awaited){
            block->rank, (double)block->calls, ticks_to_seconds(decoder->process, block->ticks),
            (double)block->bytes};
    return true;
}

bool decode_mpi_peers(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_mpi_peers *block = data;
    struct process *process = decoder->process;
    const size_t entries = (block->block.size - sizeof *block) / sizeof *block->peers;
    *index = process->peer_count;
    for (const struct record_mpi_peer *peer = block->peers; peer < block->peers + entries; peer++) {
        if (!peer->sent_messages && !peer->received_messages)
            continue;
        if (peer->rank < -1)
            return false;
        *APPEND(process->peers, process->peer_count) =
            (struct mpi_peer){peer->rank, peer->sent_messages, peer->sent_bytes,
                              peer->received_messages, peer->received_bytes};
    }
    return true;
}

static int by_rank(const void *left, const void *right)
{
    const struct mpi_peer *a = left, *b = right;
    return ORDER(a->rank, b->rank);
}

void merge_mpi_peers(struct process *process)
{
    if (!process->peer_count)
        return;
    qsort(process->peers, process->peer_count, sizeof *process->peers, by_rank);
    struct mpi_peer *sum = process->peers;
    for (const struct mpi_peer *peer = sum + 1; peer < process->peers + process->peer_count;
         peer++) {
        if (peer->rank != sum->rank) {
            *++sum = *peer;
            continue;
        }
        sum->sent_messages += peer->sent_messages;
        sum->sent_bytes += peer->sent_bytes;
        sum->received_messages += peer->received_messages;
        sum->received_bytes += peer->received_bytes;
    }
    process->peer_count = (uint32_t)(sum - process->peers) + 1;
}

/* Unless exactly one site claims the open call, it gets one without a place. */
static void find_open_site(struct process *process, uint32_t thread_row, uint32_t region)
{
    struct call_site *open = NULL;
    uint32_t claims = 0;
    for (struct call_site *site = process->sites; site < process->sites + process->site_count;
         site++)
        if (site->is_open && site->thread_row == thread_row && site->region == region) {
            site->is_open = false;
            open = site;
            claims++;
        }
    if (claims == 1)
        open->is_open = true;
    else
        *APPEND(process->sites, process->site_count) = (struct call_site){
            process->threads[thread_row].regions, region, thread_row, .is_open = true};
}

void find_open_mpi_sites(struct process *process)
{
    for (uint32_t t = 0; process->site_count && t < process->thread_count; t++)
        for (uint32_t r = 0; r < process->threads[t].region_count; r++)
            if (process->threads[t].regions[r].kind == REGION_MPI &&
                process->threads[t].regions[r].open)
                find_open_site(process, t, r);
}
