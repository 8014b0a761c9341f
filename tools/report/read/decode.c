/* From a record's blocks to a process. Nothing in a record is trusted. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "tools/lib/memory.h"
#include "tools/report/read/counts.h"
#include "tools/report/read/decoder.h"
#include "tools/report/read/locations.h"
#include "tools/report/read/thread_times.h"

static void list_add(struct text_list *list, const char *text)
{
    *APPEND(list->items, list->count) = text;
}

static void decode_stack(struct decoder *decoder, uint32_t key, struct fields fields)
{
    enum { HIGHEST_INDEX = 1 << 16 }; /* far above what is written; bounds the memory */
    struct process *process = decoder->process;
    const char *subject = fields_take(&fields);
    char *caller = caller_in_stack(process, fields);
    if (!caller)
        return;

    uint64_t index = 0;
    if (key == RECORD_TEXT_UNMATCHED_END_STACK) {
        *APPEND(process->ends, process->end_count) = (struct unmatched_end){subject, caller};
    } else if (span_to_number(span_of(subject), 10, &index) && index <= HIGHEST_INDEX) {
        *ELEMENT(decoder->creators, decoder->creator_count, index) = caller;
    }
}

static void take_gpus(struct process *process, const char *text)
{
    struct span rest = span_of(text), numbers, addresses;
    if (!span_next(&rest, ' ', &numbers) || !span_next(&rest, ' ', &addresses) || !rest.at)
        return;
    OWNED_BY(process) {
        process->gpus.numbers = new_string("%.*s", (int)numbers.length, numbers.at);
        process->gpus.addresses = new_string("%.*s", (int)addresses.length, addresses.at);
    }
    process->gpus.near = rest.at;
}

static bool decode_text(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_text *block = data;
    struct process *process = decoder->process;
    char *text = memcpy(decoder->spare_text, block->bytes, block->length);
    decoder->spare_text += (size_t)block->length + 1;
    *index = decoder->text_count;
    decoder->texts[decoder->text_count++].text = text;

    switch (block->key) {
    case RECORD_TEXT_HOST:
        process->host = text;
        break;
    case RECORD_TEXT_MACHINE:
        process->machine = text;
        break;
    case RECORD_TEXT_GPUS:
        take_gpus(process, text);
        break;
    case RECORD_TEXT_CPU_LIST:
        process->cpu_list = text;
        break;
    case RECORD_TEXT_SOCKETS:
        process->sockets = text;
        break;
    case RECORD_TEXT_NUMA_DOMAINS:
        process->numa_domains = text;
        break;
    case RECORD_TEXT_NOMINAL_TICKS:
        process->nominal_ticks = true;
        break;
    case RECORD_TEXT_MARKER_COST:
        decoder->marker_cost = text;
        break;
    case RECORD_TEXT_SETTING:
        list_add(&process->settings, text);
        break;
    case RECORD_TEXT_WARNING:
        list_add(&process->warnings, text);
        break;
    case RECORD_TEXT_GROUP:
        if (strlen(text) < block->length)
            list_add(&process->groups, text);
        break;
    case RECORD_TEXT_CREATION_STACK:
    case RECORD_TEXT_UNMATCHED_END_STACK:
        decode_stack(decoder, block->key, (struct fields){text, text + block->length});
        break;
    case RECORD_TEXT_COMMAND:
        for (const char *word = text; word < text + block->length; word += strlen(word) + 1)
            list_add(&process->command, word);
        break;
    default:
        break;
    }
    return true;
}

static bool columns_exist(const struct process *process, int32_t first, int32_t count)
{
    return first == RECORD_NO_COLUMN ||
           (first >= 0 && first <= (int32_t)process->header.columns - count);
}

static bool decode_event(struct decoder *decoder, const void *data, uint32_t *index)
{
    enum { MAX_EVENTS = 1024 }; /* far above what is written; bounds the memory for counts */
    const struct record_event *block = data;
    struct process *process = decoder->process;
    *index = process->event_count + process->socket_event_count;
    struct process_event *event = block->flags & RECORD_EVENT_SOCKET
                                      ? APPEND(process->socket_events, process->socket_event_count)
                                      : APPEND(process->events, process->event_count);
    event->available = block->column != RECORD_NO_COLUMN && !block->reason;
    event->cpu_time = block->flags & RECORD_EVENT_CPU_TIME;
    event->user_only = block->flags & RECORD_EVENT_USER_ONLY;
    event->position = *index;
    event->column = block->column;
    event->running_column = block->running_column;
    event->scale = block->scale;

    if (event->available && !(columns_exist(process, block->column, 1) &&
                              columns_exist(process, block->running_column, 2) &&
                              block->scale > 0 && block->scale < 1e100))
        return false;
    return *index < MAX_EVENTS && follow_text(decoder, block->name, &event->name) && event->name &&
           follow_text(decoder, block->unit, &event->unit) &&
           follow_text(decoder, block->reason, &event->reason) &&
           follow_text(decoder, block->remedy, &event->remedy);
}

static void decode_cpus(struct thread *thread, const uint64_t *words, uint32_t word_count)
{
    for (uint32_t w = 0; w < word_count; w++)
        for (uint64_t bits = words[w]; bits; bits &= bits - 1)
            *APPEND(thread->cpus, thread->cpu_count) = w * 64 + (uint32_t)__builtin_ctzll(bits);
}

/* The merged thread keeps the identity and placement of whichever was created last. */
static void fold_thread(struct thread *sum, struct thread part, uint32_t events)
{
    if (part.id.index > sum->id.index) {
        const struct thread earlier = *sum;
        *sum = part;
        part = earlier;
    }
    sum->threads += part.threads;
    sum->unread |= part.unread;
    value_add(&sum->known_time, part.known_time);
    thread_times_add(sum, &part);
    if (!sum->problem)
        sum->problem = part.problem;
    counts_add(sum->counts, part.counts, events);
}

static bool decode_thread(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_thread *block = data;
    struct process *process = decoder->process;
    struct thread thread = {
        .id = {process->header.rank, process->header.pid, block->index},
        .tid = block->tid,
        .slot = block->slot,
        .folded = block->flags & RECORD_THREAD_FOLDED,
        .adopted = block->flags & RECORD_THREAD_ADOPTED,
        .found = block->flags & RECORD_THREAD_FOUND,
        .kind = block->kind,
        .placement = block->placement,
        .reason = block->reason,
    };
    if (!follow_text(decoder, block->origin, &thread.origin) ||
        !follow_text(decoder, block->problem, &thread.problem))
        return false;
    memcpy(thread.name, block->name, sizeof block->name);
    if (!thread.folded && thread.id.index < decoder->creator_count)
        thread.creator = decoder->creators[thread.id.index];
    thread.threads = thread.folded ? block->threads : 1;
    thread.start = ticks_to_seconds(process, block->start_ticks) -
                   ticks_to_seconds(process, process->header.start_ticks);
    thread.time = (block->flags & RECORD_THREAD_READ) && !thread.found
                      ? ticks_to_seconds(process, block->ticks)
                      : NAN;
    thread.known_time = value_of(thread.time);
    thread.counts = counts_of_thread(process, block);
    thread_times_decode(&thread, process, block);
    if (!(block->flags & RECORD_THREAD_READ))
        thread_take_so_far(&decoder->reach,
                           (record_ref)((const char *)block - decoder->snapshot->bytes), block,
                           &thread);
    decode_cpus(&thread, block->values + process->header.columns, process->header.cpu_words);

    *index = process->thread_count;
    if (thread.folded) {
        struct key *key =
            keyset_add(&decoder->folded_threads, 0, thread.origin ? thread.origin : "");
        if (key->uses > 1) {
            *index = key->value;
            fold_thread(&process->threads[*index], thread, process->event_count);
            return true;
        }
        key->value = *index;
    }
    *APPEND(process->threads, process->thread_count) = thread;
    return true;
}

static void fold_region(struct region *sum, const struct region *part, uint32_t events)
{
    if (!sum->calls || part->min < sum->min)
        sum->min = part->min;
    if (!sum->calls || part->max > sum->max)
        sum->max = part->max;
    sum->open |= part->open;
    sum->is_placeholder &= part->is_placeholder;
    sum->calls += part->calls;
    sum->time_beside += fmin(sum->time - sum->time_beside, part->time);
    sum->time += part->time;
    sum->self_time += part->self_time;
    sum->open_time += part->open_time;
    sum->cut = sum->cut ? sum->cut : part->cut;
    counts_add(sum->counts, part->counts, events);
}

static bool decode_region(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_region *block = data;
    struct process *process = decoder->process;
    const char *bytes = decoder->snapshot->bytes;
    const struct decoded *owner = follow(decoder, block->thread, RECORD_THREAD);
    if (!owner)
        return false;
    struct thread *thread = &process->threads[owner->index];
    struct region *region = &thread->regions[thread->region_count];
    if (!follow_name(decoder, block->name, region) || !region->name)
        return false;
    thread->region_kinds |= 1U << region->kind;
    region->parent = NO_PARENT;
    region->open = block->open != 0;
    region->calls = block->calls;
    region->time = ticks_to_seconds(process, block->ticks);
    region->self_time = ticks_to_seconds(process, block->self_ticks);
    region->min = block->calls ? ticks_to_seconds(process, block->min_ticks) : NAN;
    region->max = block->calls ? ticks_to_seconds(process, block->max_ticks) : NAN;
    if (block->parent) {
        const struct decoded *parent = follow(decoder, block->parent, RECORD_REGION);
        const struct record_region *above = parent ? (const void *)(bytes + block->parent) : NULL;
        if (!above || above->thread != block->thread)
            return false;
        region->parent = parent->index;
        region->depth = thread->regions[parent->index].depth + 1;
    }
    region->counts = decoder->spare_counts;
    decoder->spare_counts += process->event_count;
    counts_of_region(region->counts, process, (const void *)(bytes + block->thread), block);
    for (uint32_t e = 0; region_kind_is_detached(region->kind) && e < process->event_count; e++)
        region->counts[e] = value_unavailable(
            (struct excuse){"a range from a start to an end belongs to no thread", NULL});
    region_take_so_far(&decoder->reach, (const void *)(bytes + block->thread), block, region);
    region->is_placeholder =
        process->header.version > 1 && !region->calls && !region->open && !block->begun_ticks;
    if (process->header.version > 1 && block->begun_ticks && !region->open &&
        ((region_kind_is_marked(region->kind) && region->kind != REGION_PROCESS_WIDE) ||
         region->kind == REGION_CALL)) {
        const double latest = ticks_to_seconds(process, block->begun_ticks) -
                              ticks_to_seconds(process, process->header.start_ticks);
        region->latest_begin = latest;
        region->not_before = region->calls == 1 ? latest : 0;
        region->not_after = latest + region->max;
    }

    *index = thread->region_count;
    if (thread->folded) {
        const uint64_t scope = (uint64_t)owner->index << 32 | region->parent;
        SCOPED_STRING identity = new_string("%s %s", region_kind_name(region->kind), region->name);
        struct key *key = keyset_add(&decoder->folded_regions, scope, identity);
        if (key->uses > 1) {
            *index = key->value;
            fold_region(&thread->regions[*index], region, process->event_count);
            *region = (struct region){0};
            return true;
        }
        key->value = *index;
    }
    thread->region_count++;
    return true;
}

/* Until a block is decoded, its `index` is the offset of the next one of its type, or 0. */
static uint32_t next_of_type(const struct decoder *decoder, uint32_t offset)
{
    return decoder->blocks[offset / RECORD_ALIGN].index;
}

/* A large job has millions of both, which are so neither allocated one by one nor copied. */
static void make_room_for_texts(struct decoder *decoder, uint32_t first)
{
    size_t count = 0, size = 0;
    for (uint32_t offset = first; offset; offset = next_of_type(decoder, offset), count++)
        size +=
            ((const struct record_text *)(decoder->snapshot->bytes + offset))->length + (size_t)1;
    decoder->texts = scratch_array(decoder->process, count, sizeof *decoder->texts);
    decoder->spare_text = new_array(size, 1);
}

static void make_room_for_regions(struct decoder *decoder, uint32_t first)
{
    const struct process *process = decoder->process;
    SCOPED uint32_t *of_thread = new_array(process->thread_count, sizeof *of_thread);
    size_t count = 0;
    for (uint32_t offset = first; offset; offset = next_of_type(decoder, offset), count++) {
        const struct record_region *block = (const void *)(decoder->snapshot->bytes + offset);
        const struct decoded *owner = follow(decoder, block->thread, RECORD_THREAD);
        if (owner)
            of_thread[owner->index]++;
    }
    for (uint32_t t = 0; t < process->thread_count; t++)
        if (of_thread[t])
            process->threads[t].regions =
                scratch_array(process, of_thread[t], sizeof(struct region));
    decoder->spare_counts =
        scratch_array(process, count, process->event_count * sizeof *decoder->spare_counts);
}

/* One walk a type, since each needs all blocks of the types before it. */
static const struct walk {
    uint32_t type;
    bool (*decode)(struct decoder *decoder, const void *block, uint32_t *index);
    bool is_scratch;
} walks[] = {
    {RECORD_TEXT, decode_text, false},          {RECORD_EVENT, decode_event, false},
    {RECORD_THREAD, decode_thread, false},      {RECORD_REGION, decode_region, true},
    {RECORD_SOCKETS, decode_sockets, false},    {RECORD_TALLY, decode_tally, false},
    {RECORD_MPI_SITE, decode_mpi_site, true},   {RECORD_MPI_TIMES, decode_mpi_times, true},
    {RECORD_MPI_SIZES, decode_mpi_sizes, true}, {RECORD_MPI_AWAITED, decode_mpi_awaited, true},
    {RECORD_MPI_PEERS, decode_mpi_peers, true},
};

/* These two return the offset of a damaged block, or 0. */
static uint32_t link_blocks(struct decoder *decoder, uint32_t firsts[COUNT_OF(walks)])
{
    const struct snapshot *snapshot = decoder->snapshot;
    uint32_t *links[COUNT_OF(walks)];
    for (size_t w = 0; w < COUNT_OF(walks); w++)
        links[w] = &firsts[w];
    for (uint32_t offset = sizeof snapshot->header; offset < snapshot->header.used;) {
        const struct record_block *block = snapshot_block(snapshot, offset);
        if (!block)
            return offset;
        size_t w = 0;
        while (w < COUNT_OF(walks) && walks[w].type != block->type)
            w++;
        if (w < COUNT_OF(walks)) {
            *links[w] = offset;
            links[w] = &decoder->blocks[offset / RECORD_ALIGN].index;
        }
        offset += block->size;
    }
    return 0;
}

static uint32_t walk_blocks(struct decoder *decoder, const struct walk *walk, uint32_t offset)
{
    if (walk->type == RECORD_TEXT)
        make_room_for_texts(decoder, offset);
    if (walk->type == RECORD_REGION)
        make_room_for_regions(decoder, offset);
    while (offset) {
        const uint32_t next = next_of_type(decoder, offset);
        struct decoded *decoded = &decoder->blocks[offset / RECORD_ALIGN];
        if (!walk->decode(decoder, decoder->snapshot->bytes + offset, &decoded->index))
            break;
        decoded->type = walk->type;
        offset = next;
    }
    return offset;
}

static bool decode_blocks(struct decoder *decoder, struct problem *problem)
{
    uint32_t firsts[COUNT_OF(walks)] = {0};
    uint32_t damaged = link_blocks(decoder, firsts);
    for (size_t w = 0; !damaged && w < COUNT_OF(walks); w++)
        OWNED_BY(walks[w].is_scratch ? decoder->process->scratch : decoder->process)
            damaged = walk_blocks(decoder, &walks[w], firsts[w]);
    return !damaged || snapshot_explain(decoder->snapshot, damaged, problem);
}

static enum process_state state_of(const struct snapshot *snapshot)
{
    const struct record_header *header = &snapshot->header;
    if (header->flags & RECORD_EXEC_UNSEEN)
        return PROCESS_REPLACED;
    if (header->flags & RECORD_HAS_STATUS && WIFEXITED(header->wait_status) && !snapshot->live)
        return PROCESS_EXITED;
    if (snapshot->header.state == RECORD_RUNNING)
        return snapshot->live ? PROCESS_RUNNING : PROCESS_KILLED;
    if (snapshot->header.state == RECORD_KILLED)
        return PROCESS_KILLED;
    return snapshot->header.state == RECORD_EXITED ? PROCESS_EXITED : PROCESS_REPLACED;
}

static struct process *decode_process(const struct snapshot *snapshot, struct problem *problem)
{
    const struct record_header *header = &snapshot->header;
    struct process *process = new_array(1, sizeof *process);
    process->scratch = give_to(process, new_owner());
    process->header = *header;
    process->state = state_of(snapshot);

    struct decoder decoder = {
        .snapshot = snapshot,
        .process = process,
        .reach = reach_of(process, snapshot),
        .blocks = scratch_array(process, snapshot->size / RECORD_ALIGN + 1, sizeof *decoder.blocks),
    };
    if (!decode_blocks(&decoder, problem)) {
        release(process);
        return NULL;
    }
    OWNED_BY(process->scratch)
        marker_cost_take_off(process, decoder.marker_cost);
    reach_finish(&decoder.reach);
    merge_mpi_peers(process);
    OWNED_BY(process->scratch)
        find_open_mpi_sites(process);
    process->blocks = decoder.blocks;
    process->block_count = snapshot->size / RECORD_ALIGN;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        process->threads[t].row = t;
        process->has_openmp_threads |= process->threads[t].kind == THREAD_OPENMP;
    }
    if (process->thread_count)
        qsort(process->threads, process->thread_count, sizeof *process->threads, threads_by_index);
    return process;
}

struct process *process_read(const char *path, struct problem *problem)
{
    struct snapshot snapshot = {0};
    const enum snapshot_result result = snapshot_read(&snapshot, path, UINT32_MAX, problem);
    struct process *process = result == SNAPSHOT_OK ? decode_process(&snapshot, problem) : NULL;
    if (process || result == SNAPSHOT_ABSENT)
        *problem->text = '\0';
    release(snapshot.bytes);
    return process;
}
