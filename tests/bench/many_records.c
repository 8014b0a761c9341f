/* Usage: many_records DIRECTORY RANKS plain|full|RUN
 * Writes the sealed records of a job with 8 threads a rank, 50 regions a thread and 16 ranks a
 * host. In a full job each rank also has a profile, calls MPI from 30 sites, and has 6 peers.
 * With RUN, a number, it is a small run of a study: one thread and 10
 * regions. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/records/checksum.h"
#include "base/records/mpi_format.h"
#include "base/records/profile_format.h"
#include "base/text/text.h"

enum { THREADS = 8, REGIONS = 50, PHASE_REGIONS = 10, RANKS_A_HOST = 16, CPU_WORDS = 2 };
enum { SITES = 30, SIZES_A_SITE = 3, PEERS = 6, GROUP_SIZE = 100 };
enum { FUNCTIONS = 120, PLACES = 4 * FUNCTIONS, CALLERS = 100, STACKS_A_REGION = 3 };
enum { NODES = CALLERS + PLACES, COUNTS = THREADS * REGIONS * STACKS_A_REGION };
enum { AWAY_COLUMN, FIRST_EVENT_COLUMN, COLUMNS = FIRST_EVENT_COLUMN + 4 };

static const uint64_t SECOND = 1000000000;

static struct record_header *header;
static int32_t run_of_study = -1;
static bool is_full;

static struct {
    struct profile_header header;
    struct profile_object object;
    struct profile_function functions[FUNCTIONS];
    struct profile_place places[PLACES];
    struct profile_node nodes[NODES];
    struct profile_thread threads[THREADS];
    struct profile_count counts[COUNTS];
    char strings[32 * (FUNCTIONS + 1)];
} profile;

static uint32_t region_count(void)
{
    return run_of_study < 0 ? REGIONS : PHASE_REGIONS;
}

static record_ref ref_of(const void *block)
{
    return (record_ref)((const char *)block - (const char *)header);
}

static void *add_block(uint32_t type, size_t size)
{
    size = ROUND_UP(size, RECORD_ALIGN);
    struct record_block *block = memset((char *)header + header->used, 0, size);
    *block = (struct record_block){type, (uint32_t)size};
    header->used += block->size;
    return block;
}

static record_ref add_text(uint32_t key, const char *prefix, int32_t number)
{
    enum { LONGEST = 40 };
    struct record_text *text = add_block(RECORD_TEXT, sizeof *text + LONGEST);
    text->key = key;
    text->length = (uint32_t)(number < 0 ? snprintf(text->bytes, LONGEST, "%s", prefix)
                                         : snprintf(text->bytes, LONGEST, "%s%d", prefix, number));
    return ref_of(text);
}

static void add_events(void)
{
    static const char *const names[] = {"task-clock", "instructions", "cycles", "context-switches"};
    for (int32_t e = 0; e < (int32_t)COUNT_OF(names); e++) {
        const record_ref name = add_text(RECORD_TEXT_STRING, names[e], -1);
        struct record_event *event = add_block(RECORD_EVENT, sizeof *event);
        event->name = name;
        event->flags = e == 0 ? RECORD_EVENT_CPU_TIME : 0;
        event->column = FIRST_EVENT_COLUMN + e;
        event->running_column = RECORD_NO_COLUMN;
        event->scale = 1;
    }
}

static void fill_counts(uint64_t values[], uint64_t ticks)
{
    const uint64_t counts[] = {ticks, 3 * ticks, 2 * ticks, ticks / SECOND};
    memcpy(values + FIRST_EVENT_COLUMN, counts, sizeof counts);
}

static record_ref add_bytes(uint32_t key, const char *bytes, size_t length)
{
    struct record_text *text = add_block(RECORD_TEXT, sizeof *text + length);
    text->key = key;
    text->length = (uint32_t)length;
    memcpy(text->bytes, bytes, length);
    return ref_of(text);
}

static int32_t peer_of(uint32_t which)
{
    static const int32_t distances[PEERS] = {1, -1, 10, -10, 100, -100};
    return (header->rank + 100 * header->ranks + distances[which]) % header->ranks;
}

/* Every third is a collective call among a hundred ranks; the others exchange with a peer. */
static void add_site(uint32_t number, record_ref thread, record_ref parent)
{
    const bool is_collective = number % 3 == 0;
    char text[40];
    int length = snprintf(text, sizeof text, "%c%s", RECORD_KIND_MPI,
                          is_collective ? "MPI_Allreduce" : "MPI_Sendrecv");
    const record_ref name = add_bytes(RECORD_TEXT_REGION_NAME, text, (size_t)length);
    length = snprintf(text, sizeof text, "/nowhere/app%cabcd%c%x", 0, 0, 4096 + 16 * number);
    const record_ref place = add_bytes(RECORD_TEXT_STRING, text, (size_t)length);
    struct record_region *region =
        add_block(RECORD_REGION, sizeof *region + COLUMNS * sizeof(uint64_t));
    *region = (struct record_region){region->block, thread, parent, .name = name};
    struct record_mpi_site *site = add_block(RECORD_MPI_SITE, sizeof *site);
    *site = (struct record_mpi_site){site->block, ref_of(region), .place = place};
    const uint32_t group = (uint32_t)header->rank / GROUP_SIZE;
    site->group_size = is_collective ? GROUP_SIZE : 0;
    site->group_id = is_collective ? group + 1 : 0;
    for (uint32_t s = 0; s < SIZES_A_SITE; s++) {
        const uint64_t calls = 100, bytes = UINT64_C(8) << 6 * s;
        const uint64_t ticks =
            SECOND / 1000 + ((uint64_t)header->pid * 2654435761U) % (SECOND / 50);
        struct record_mpi_times *times = add_block(RECORD_MPI_TIMES, sizeof *times);
        *times = (struct record_mpi_times){times->block,
                                           ref_of(site),
                                           (uint16_t)mpi_size_class(bytes),
                                           0,
                                           calls,
                                           ticks,
                                           calls * bytes,
                                           1000 + bytes,
                                           bytes};
        struct record_mpi_sizes *sizes = add_block(RECORD_MPI_SIZES, sizeof *sizes);
        *sizes =
            (struct record_mpi_sizes){sizes->block,  ref_of(site), mpi_size_class(bytes), calls,
                                      calls * bytes, calls,        calls * bytes};
        site->calls_by_duration[5] += calls;
        region->calls += calls;
        region->self_ticks = region->ticks += ticks;
    }
    if (is_collective)
        return;
    struct record_mpi_awaited *awaited = add_block(RECORD_MPI_AWAITED, sizeof *awaited);
    *awaited = (struct record_mpi_awaited){awaited->block, ref_of(site), peer_of(number % PEERS),
                                           region->calls, .ticks = region->ticks};
}

static void add_traffic(record_ref thread, record_ref parent)
{
    static const char *const tallies[] = {TALLY_MPI_CALLS, TALLY_MPI_TRAFFIC};
    for (size_t t = 0; t < COUNT_OF(tallies); t++) {
        const record_ref name = add_text(RECORD_TEXT_STRING, tallies[t], -1);
        ((struct record_tally *)add_block(RECORD_TALLY, sizeof(struct record_tally)))->name = name;
    }
    for (uint32_t s = 0; s < SITES; s++)
        add_site(s, thread, parent);
    struct record_mpi_peers *block =
        add_block(RECORD_MPI_PEERS, sizeof *block + PEERS * sizeof *block->peers);
    for (uint32_t p = 0; p < PEERS; p++)
        block->peers[p] =
            (struct record_mpi_peer){peer_of(p), 0, 1000, 1000000 >> p / 2, 1000, 1000000 >> p / 2};
}

/* The callers are a tree, five deep. Each place is the leaf of one stack. */
static void build_stacks(void)
{
    enum { PATH_AT = 1, BUILD_ID_AT = 16, NAME_SIZE = 32 };
    profile.header = (struct profile_header){
        PROFILE_MAGIC, PROFILE_VERSION, PROFILE_IS_FINAL,       0, 1, FUNCTIONS, PLACES, NODES,
        THREADS,       COUNTS,          sizeof profile.strings, 0};
    profile.object = (struct profile_object){OBJECT_FILE, PATH_AT, .build_id = BUILD_ID_AT};
    snprintf(profile.strings + PATH_AT, BUILD_ID_AT - PATH_AT, "/nowhere/app");
    snprintf(profile.strings + BUILD_ID_AT, NAME_SIZE - BUILD_ID_AT, "abcd");
    for (uint32_t f = 0; f < FUNCTIONS; f++) {
        const uint32_t name = NAME_SIZE * (f + 1);
        const uint64_t start = UINT64_C(4096) * (f + 2);
        snprintf(profile.strings + name, NAME_SIZE, "_ZN6Solver8step_%03uEPdi", f);
        profile.functions[f] = (struct profile_function){0, name, start, start + 4096};
    }
    for (uint32_t p = 0; p < PLACES; p++)
        profile.places[p] = (struct profile_place){p % FUNCTIONS, 16 * (p / FUNCTIONS)};
    for (uint32_t n = 0; n < NODES; n++)
        profile.nodes[n] = n < CALLERS ? (struct profile_node){n ? (n - 1) / 3 : NODE_OUTERMOST, n}
                                       : (struct profile_node){n % CALLERS, n - CALLERS};
}

/* A region has nine stacks, of which each thread happens to be seen in three. */
static void add_samples(uint32_t thread, uint32_t region, record_ref block)
{
    const uint32_t chance = ((uint32_t)header->pid + thread) * 2654435761U + region * 40503U;
    for (uint32_t s = 0; s < STACKS_A_REGION; s++) {
        const uint32_t stack = 9 * region + 3 * s + (chance >> (8 + 4 * s)) % 3;
        const uint32_t samples = 1 + (chance >> (20 + s)) % 64;
        profile.counts[(thread * REGIONS + region) * STACKS_A_REGION + s] =
            (struct profile_count){thread, block, CALLERS + stack, samples, samples * SECOND / 100};
        profile.threads[thread].samples += samples;
    }
}

static void add_thread(uint32_t index, const record_ref names[])
{
    const uint32_t cpu = (uint32_t)header->local_rank * THREADS + index;
    struct record_thread *thread =
        add_block(RECORD_THREAD, sizeof *thread + (COLUMNS + CPU_WORDS) * sizeof(uint64_t));
    thread->index = index;
    thread->slot = (int32_t)index;
    thread->tid = header->pid + (int32_t)index;
    thread->flags = RECORD_THREAD_READ;
    thread->threads = 1;
    thread->kind = index ? THREAD_OPENMP : THREAD_MAIN;
    thread->placement = PLACEMENT_PINNED;
    thread->reason = index ? REASON_OPENMP_NUMBER : REASON_MAIN;
    thread->ticks = header->end_ticks;
    fill_counts(thread->values, thread->ticks);
    thread->values[COLUMNS + cpu / 64] = UINT64_C(1) << cpu % 64;
    profile.threads[index] = (struct profile_thread){ref_of(thread), .covered_ns = thread->ticks};

    record_ref phase = 0;
    for (uint32_t r = 0; r < region_count(); r++) {
        struct record_region *region =
            add_block(RECORD_REGION, sizeof *region + COLUMNS * sizeof(uint64_t));
        const uint64_t noise = ((uint64_t)thread->tid * 2654435761U + r * 40503U) % (SECOND / 10);
        region->thread = ref_of(thread);
        region->parent = r % PHASE_REGIONS ? phase : 0;
        region->name = names[r];
        region->calls = 100;
        region->self_ticks = SECOND + noise;
        region->ticks = region->self_ticks * (region->parent ? 1 : PHASE_REGIONS);
        region->min_ticks = region->ticks / 200;
        region->max_ticks = region->ticks / 50;
        fill_counts(region->values, region->ticks);
        add_samples(index, r, ref_of(region));
        phase = region->parent ? phase : ref_of(region);
    }
    if (!index && is_full)
        add_traffic(ref_of(thread), phase);
}

static void build_rank(int32_t rank, int32_t ranks)
{
    *header = (struct record_header){
        .magic = RECORD_MAGIC,
        .version = RECORD_VERSION,
        .used = sizeof *header,
        .state = RECORD_EXITED,
        .pid = 1000 + THREADS * rank,
        .rank = rank,
        .ranks = ranks,
        .local_rank = rank % RANKS_A_HOST,
        .local_ranks = RANKS_A_HOST,
        .columns = COLUMNS,
        .cpu_words = CPU_WORDS,
        .away_column = AWAY_COLUMN,
        .end_ticks = 60 * SECOND,
        .ticks_per_second = (double)SECOND,
    };
    add_text(RECORD_TEXT_RUN_ID, "scale-", run_of_study < 0 ? ranks : run_of_study);
    if (run_of_study >= 0)
        add_text(RECORD_TEXT_TAGS, "size=", run_of_study % 10);
    add_text(RECORD_TEXT_HOST, "node", rank / RANKS_A_HOST);
    add_text(RECORD_TEXT_COMMAND, "./app", -1);
    add_events();
    record_ref names[REGIONS];
    for (int32_t r = 0; r < (int32_t)region_count(); r++)
        names[r] = add_text(RECORD_TEXT_STRING, r % PHASE_REGIONS ? "kernel_" : "phase_", r);
    for (uint32_t t = 0; t < (run_of_study < 0 ? THREADS : 1); t++)
        add_thread(t, names);
    record_seal(header);
    profile.header.checksum = 0;
    profile.header.checksum = span_hash((struct span){(const char *)&profile, sizeof profile});
}

static void save(const char *directory, const char *suffix, const void *bytes, size_t size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d%s", directory, header->rank, suffix);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, size, 1, file) != 1 || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
}

int main(int argc, char *argv[])
{
    static uint64_t memory[1 << 14];
    if (argc != 4)
        return 2;
    is_full = strcmp(argv[3], "full") == 0;
    if (!is_full && strcmp(argv[3], "plain") != 0)
        run_of_study = (int32_t)strtol(argv[3], NULL, 10);
    header = (struct record_header *)memory;
    build_stacks();
    const int32_t ranks = (int32_t)strtol(argv[2], NULL, 10);
    for (int32_t rank = 0; rank < ranks; rank++) {
        build_rank(rank, ranks);
        save(argv[1], RECORD_SUFFIX, header, header->used);
        if (is_full)
            save(argv[1], PROFILE_SUFFIX, &profile, sizeof profile);
    }
    return 0;
}
