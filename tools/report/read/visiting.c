/* Reads a run's records side by side, and shows them in their order. */
#include "tools/lib/terminal.h"
#include "tools/report/read/catalog.h"
#include "tools/report/read/choice.h"
#include "tools/report/read/in_order.h"
#include "tools/report/read/mpi_sites.h"

struct visiting {
    struct catalog *catalog;
    process_preparer *prepare; /* may be null */
    process_visitor *visit;
    void *context;
    bool admits_all;
    uint32_t *positions; /* among the catalog's entries */
    const struct catalog_entry *previous;
    uint32_t taken;
};

struct read_record {
    struct process *process; /* may be null */
    struct problem problem;
    bool is_admitted;
};

static struct catalog_entry *entry_of(const struct visiting *visiting, uint32_t item)
{
    return &visiting->catalog->entries[visiting->positions[item]];
}

static size_t weigh_entry(const void *context, uint32_t item)
{
    return entry_of(context, item)->size;
}

static void place_in_run(struct process *process, const struct catalog_entry *entry)
{
    process->path = give_to(process, new_string("%s", entry->path));
    if (entry->flags & RECORD_OF_HOST)
        process->header.rank = -1; /* whichever rank started the observer, it saw them all */
    if (entry->spawned && entry->own_rank >= 0) {
        const int64_t last = (int64_t)entry->rank - entry->own_rank + entry->own_ranks;
        process->spawned = true;
        process->own_rank = entry->own_rank;
        process->header.rank = entry->rank;
        mpi_shift_ranks(process, entry->rank - entry->own_rank);
        process->header.ranks = entry->own_ranks > entry->own_rank ? (int32_t)last : -1;
    }
}

static void read_entry(const void *context, uint32_t item, void *result)
{
    const struct visiting *visiting = context;
    const struct catalog *catalog = visiting->catalog;
    const struct catalog_entry *entry = entry_of(visiting, item);
    struct read_record *read = result;
    read->process = process_read(entry->path, &read->problem);
    if (!read->process)
        return;
    place_in_run(read->process, entry);
    read->is_admitted =
        visiting->admits_all || !catalog->choice || choice_admit(catalog->choice, read->process);
    if (read->is_admitted && visiting->prepare)
        OWNED_BY(read->process)
            visiting->prepare(visiting->context, read->process);
}

static void visit_entry(void *context, uint32_t item, void *result)
{
    struct visiting *visiting = context;
    struct catalog *catalog = visiting->catalog;
    struct catalog_entry *entry = entry_of(visiting, item);
    struct read_record *read = result;
    terminal_progress("reading", visiting->positions[item], catalog->entry_count);
    if (*read->problem.text)
        catalog_skip(catalog, entry->path, catalog->entries_run_id, &read->problem);
    entry->skipped = !read->process;
    /* A record that was named twice, or copied, must not count twice. */
    if (!read->process || !read->is_admitted ||
        (visiting->previous && catalog_compare_processes(visiting->previous, entry) == 0))
        return;
    visiting->visit(visiting->context, adopt(read->process));
    if (!read->process->kept)
        give_to(read, read->process);
    visiting->previous = entry;
    visiting->taken++;
}

/* Reads the records that have one of the `wanted` flags, or for 0 the processes. */
static uint32_t read_run(struct visiting visiting, const struct catalog_run *run, uint32_t wanted)
{
    struct catalog *catalog = visiting.catalog;
    catalog_find_entries(catalog, run);
    SCOPED uint32_t *positions = new_array(catalog->entry_count, sizeof *positions);
    uint32_t count = 0;
    for (uint32_t i = 0; i < catalog->entry_count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        if (!entry->skipped &&
            (wanted ? entry->flags & wanted : !(entry->flags & RECORD_NO_PROCESS)))
            positions[count++] = i;
    }
    visiting.positions = positions;
    work_in_order(&(struct ordered_work){count, &visiting, weigh_entry, read_entry, visit_entry,
                                         sizeof(struct read_record)});
    terminal_clear_progress();
    return visiting.taken;
}

uint32_t catalog_read_prepared(struct catalog *catalog, const struct catalog_run *run,
                               process_preparer *prepare, process_visitor *visit, void *context)
{
    return read_run((struct visiting){catalog, prepare, visit, .context = context}, run, 0);
}

uint32_t catalog_read(struct catalog *catalog, const struct catalog_run *run,
                      process_visitor *visit, void *context)
{
    return catalog_read_prepared(catalog, run, NULL, visit, context);
}

void catalog_read_accounts(struct catalog *catalog, const struct catalog_run *run,
                           process_visitor *visit, void *context)
{
    read_run((struct visiting){catalog, NULL, visit, .context = context}, run,
             RECORD_OF_COMMAND | RECORD_OF_HOST);
}

void catalog_read_short_commands(struct catalog *catalog, const struct catalog_run *run,
                                 process_visitor *visit, void *context)
{
    read_run((struct visiting){catalog, NULL, visit, .context = context}, run,
             RECORD_SHORT_COMMANDS);
}

void catalog_read_sockets(struct catalog *catalog, const struct catalog_run *run,
                          process_visitor *visit, void *context)
{
    read_run((struct visiting){catalog, NULL, visit, context, .admits_all = true}, run,
             RECORD_HAS_SOCKET_EVENTS);
}
