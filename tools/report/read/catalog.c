#include "tools/report/read/catalog.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/record_reader.h"
#include "tools/lib/terminal.h"
#include "tools/report/read/in_order.h"

void catalog_skip(struct catalog *catalog, const char *path, const char *run_id,
                  const struct problem *problem)
{
    catalog->failed = true;
    if (keyset_find(&catalog->damaged_paths, 0, path))
        return;
    complain("skipped %s: %s", path, problem->text);
    OWNED_BY(catalog->owner) {
        const char *kept = keyset_add(&catalog->damaged_paths, 0, path)->text;
        *APPEND(catalog->damages, catalog->damage_count) =
            (struct catalog_damage){kept, new_string("%s", problem->text), run_id};
    }
}

bool catalog_damage_is_of(const struct catalog_damage *damage, const struct catalog_run *run)
{
    if (damage->run_id)
        return damage->run_id == run->id;
    SCOPED_STRING folder = new_string("/%s/", run->id);
    const size_t length = (size_t)(path_file_name(damage->path) - damage->path);
    bool found = strstr(damage->path, folder);
    for (uint32_t i = 0; !found && i < run->sources.count; i++) {
        const char *path = run->sources.keys[i]->text;
        found = path_file_name(path) == path + length && !strncmp(path, damage->path, length);
    }
    return found;
}

struct run_texts {
    const struct record_text *id, *name, *spawned, *tags, *series;
    uint32_t end;  /* where the search stopped */
    bool finished; /* no later block can add anything */
};

static struct run_texts find_run_texts(const struct snapshot *snapshot)
{
    struct run_texts found = {.end = sizeof snapshot->header};
    for (const struct record_block *block;
         !found.finished && (block = snapshot_block(snapshot, found.end));
         found.end += block->size) {
        const struct record_text *text = (const void *)block;
        if (block->type == RECORD_TEXT && text->key == RECORD_TEXT_RUN_ID)
            found.id = text;
        if (block->type == RECORD_TEXT && text->key == RECORD_TEXT_RUN_NAME)
            found.name = text;
        if (block->type == RECORD_TEXT && text->key == RECORD_TEXT_SPAWNED)
            found.spawned = text;
        if (block->type == RECORD_TEXT && text->key == RECORD_TEXT_TAGS)
            found.tags = text;
        if (block->type == RECORD_TEXT && text->key == RECORD_TEXT_SERIES)
            found.series = text;
        found.finished = found.id && (found.name || block->type == RECORD_THREAD);
    }
    return found;
}

static char *copy_text(const struct record_text *text)
{
    return new_string("%.*s", (int)text->length, text->bytes);
}

static void forget_entries(struct catalog *catalog, const char *next_run_id)
{
    release(catalog->entry_owner);
    catalog->entry_owner = give_to(catalog->owner, new_owner());
    catalog->entries = NULL;
    catalog->entry_count = 0;
    catalog->entries_run_id = next_run_id;
}

/* What a search has come across. */
struct found_file {
    char *path;
    bool was_named;
    int error; /* why it could not be looked into, or 0 */
};

static void add_to_run(struct catalog *catalog, const struct found_file *file,
                       const struct record_header *header, const struct run_texts *texts)
{
    SCOPED_STRING id = copy_text(texts->id);
    const struct key *key = keyset_add(&catalog->run_ids, 0, id);
    if (key->uses == 1)
        *APPEND(catalog->runs, catalog->run_count) =
            (struct catalog_run){.id = key->text,
                                 .name = copy_text(texts->name ? texts->name : texts->id),
                                 .start_unix_ns = header->start_unix_ns};
    struct catalog_run *run = &catalog->runs[key->id];
    if (header->start_unix_ns < run->start_unix_ns)
        run->start_unix_ns = header->start_unix_ns;
    if (texts->tags)
        catalog_run_add_tags(run, (struct span){texts->tags->bytes, texts->tags->length});
    if (texts->series)
        catalog_run_join_series(run, (struct span){texts->series->bytes, texts->series->length});
    const char *path = file->path;
    const char *end = file->was_named ? strchr(path, '\0') : path_file_name(path);
    keyset_add_text(&run->sources, "%.*s", (int)(end - path), path);
    if (key->uses == 1) /* a lone run's records need not be found again */
        forget_entries(catalog, catalog->run_count == 1 ? run->id : NULL);
    catalog->records_found++;
}

static void add_entry(struct catalog *catalog, const char *path, const struct record_header *header,
                      const struct run_texts *texts)
{
    SCOPED_STRING id = copy_text(texts->id);
    if (!catalog->entries_run_id || strcmp(id, catalog->entries_run_id) != 0)
        return;
    catalog->entries_are_sorted = false;
    OWNED_BY(catalog->entry_owner)
        *APPEND(catalog->entries, catalog->entry_count) = (struct catalog_entry){
            .path = new_string("%s", path),
            .rank = header->rank,
            .pid = header->pid,
            .own_rank = header->rank,
            .own_ranks = header->ranks,
            .spawned = texts->spawned ? copy_text(texts->spawned) : NULL,
            .flags = header->flags,
            .size = header->used,
            .start_unix_ns = header->start_unix_ns,
        };
}

/* Damage to these would hide a record from its run, and so from its checksum. */
static bool needs_checking(const struct catalog *catalog, const struct snapshot *snapshot,
                           const struct run_texts *texts)
{
    if (!texts->id || !snapshot->header.checksum)
        return false;
    SCOPED_STRING id = copy_text(texts->id);
    return snapshot->header.flags & RECORD_NO_PROCESS || !keyset_find(&catalog->run_ids, 0, id);
}

/* The first `limit` bytes of a file. */
struct beginning {
    struct snapshot snapshot;
    uint32_t limit;
    enum snapshot_result result;
    struct problem problem;
};

struct search {
    struct catalog *catalog;
    bool again; /* in one of a run's sources, and only to add entries */
    struct found_file *files;
    uint32_t count;
};

/* Returns false if its beginning does not tell the run. */
static bool add_record(const struct search *search, const struct found_file *file,
                       struct beginning *read)
{
    struct catalog *catalog = search->catalog;
    const struct snapshot *snapshot = &read->snapshot;
    if (read->result == SNAPSHOT_BAD)
        catalog_skip(catalog, file->path, NULL, &read->problem);
    if (read->result != SNAPSHOT_OK)
        return true;

    const struct run_texts texts = find_run_texts(snapshot);
    const bool settled = snapshot->size < read->limit ||
                         (texts.finished && !needs_checking(catalog, snapshot, &texts));
    if (settled && texts.id) {
        if (!search->again)
            add_to_run(catalog, file, &snapshot->header, &texts);
        add_entry(catalog, file->path, &snapshot->header, &texts);
    } else if (settled && !snapshot->live) {
        snapshot_explain(snapshot, texts.end, &read->problem);
        catalog_skip(catalog, file->path, NULL, &read->problem);
    }
    return settled;
}

bool is_named_like_a_record(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && (!strcmp(suffix, RECORD_SUFFIX) || !strcmp(suffix, ACCOUNT_SUFFIX));
}

enum { USUAL_START = 8192 };

static void read_beginning(struct beginning *read, const char *path, uint32_t limit)
{
    read->limit = limit;
    OWNED_BY(read)
        read->result = snapshot_read(&read->snapshot, path, limit, &read->problem);
}

static size_t weigh_file(const void *context, uint32_t item)
{
    (void)context;
    (void)item;
    return USUAL_START;
}

static void read_file(const void *context, uint32_t item, void *result)
{
    const struct found_file *file = &((const struct search *)context)->files[item];
    if (!file->error)
        read_beginning(result, file->path, USUAL_START);
}

static void add_file(void *context, uint32_t item, void *result)
{
    const struct search *search = context;
    const struct found_file *file = &search->files[item];
    struct catalog *catalog = search->catalog;
    if (file->error) {
        complain("cannot read %s: %s", file->path, strerror(file->error));
        catalog->failed = true;
        catalog->has_unread |= file->error != ENOENT;
    } else if (!add_record(search, file, result)) {
        read_beginning(result, file->path, UINT32_MAX);
        add_record(search, file, result);
        release(((struct beginning *)result)->snapshot.bytes);
    }
    terminal_progress("finding", search->again ? catalog->entry_count : catalog->records_found, 0);
}

static void note_file(struct search *search, const FTSENT *file)
{
    const bool named = file->fts_level == FTS_ROOTLEVEL;
    const int kind = file->fts_info;
    const bool failed = kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS;
    if (failed ? named || (!search->again && file->fts_errno != ENOENT)
               : kind != FTS_D && kind != FTS_DP && kind != FTS_DC &&
                     (named || is_named_like_a_record(file->fts_name)))
        *APPEND(search->files, search->count) = (struct found_file){
            new_string("%s", file->fts_path), named, failed ? file->fts_errno : 0};
}

/* A walk that stops for lack of memory must not pass for one that has seen everything. */
static FTSENT *next_file(FTS *walk)
{
    errno = 0;
    FTSENT *file = fts_read(walk);
    const bool failed = file && (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR);
    if (file ? failed && file->fts_errno == ENOMEM : errno == ENOMEM)
        return allocated(NULL);
    return file;
}

static void search(struct catalog *catalog, const char *path, bool again)
{
    enum { FILES_AT_ONCE = 2048 };
    SCOPED_STRING root = new_string("%s", *path ? path : ".");
    char *const roots[] = {root, NULL};
    FTS *walk =
        allocated(fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL));
    for (FTSENT *file = next_file(walk); file;) {
        struct search found = {.catalog = catalog, .again = again};
        SCOPED void *owner = new_owner();
        for (; file && found.count < FILES_AT_ONCE; file = next_file(walk)) {
            if (again && file->fts_info == FTS_D && file->fts_level > FTS_ROOTLEVEL)
                fts_set(walk, file, FTS_SKIP);
            OWNED_BY(owner)
                note_file(&found, file);
        }
        work_in_order(&(struct ordered_work){found.count, &found, weigh_file, read_file, add_file,
                                             sizeof(struct beginning)});
    }
    terminal_clear_progress();
    fts_close(walk);
}

void catalog_add(struct catalog *catalog, const char *path)
{
    if (!catalog->owner)
        catalog->owner = new_owner();
    search(catalog, path, false);
}

int catalog_compare_processes(const struct catalog_entry *a, const struct catalog_entry *b)
{
    const uint32_t kinds = RECORD_SHORT_COMMANDS | RECORD_OF_COMMAND | RECORD_OF_HOST;
    if ((a->flags & kinds) != (b->flags & kinds))
        return ORDER(a->flags & kinds, b->flags & kinds);
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    if (a->start_unix_ns != b->start_unix_ns)
        return ORDER(a->start_unix_ns, b->start_unix_ns);
    return ORDER(a->pid, b->pid);
}

static int compare_entries(const void *left, const void *right)
{
    const struct catalog_entry *a = left, *b = right;
    const int order = catalog_compare_processes(a, b);
    return order ? order : strcmp(a->path, b->path);
}

void catalog_find_entries(struct catalog *catalog, const struct catalog_run *run)
{
    if (catalog->entries_run_id != run->id) {
        forget_entries(catalog, run->id);
        for (uint32_t i = 0; i < run->sources.count; i++)
            search(catalog, run->sources.keys[i]->text, true);
    }
    if (!catalog->entry_count || catalog->entries_are_sorted)
        return;
    spawned_renumber(catalog);
    qsort(catalog->entries, catalog->entry_count, sizeof *catalog->entries, compare_entries);
    catalog->entries_are_sorted = true;
}

const struct catalog_run *catalog_choose(const struct catalog *catalog, const char *wanted)
{
    /* Names ignore letter case, unless that is all that tells two runs apart. */
    const struct catalog_run *best = NULL;
    bool best_exact = false;
    for (uint32_t i = 0; i < catalog->run_count; i++) {
        const struct catalog_run *run = &catalog->runs[i];
        const bool exact = !wanted || !strcmp(wanted, run->id) || !strcmp(wanted, run->name);
        const struct span typed = span_trim(span_of(wanted));
        if (!exact && !span_is(typed, run->id) && !span_is(typed, run->name))
            continue;
        if (!best || (exact == best_exact ? run->start_unix_ns > best->start_unix_ns : exact)) {
            best = run;
            best_exact = exact;
        }
    }
    return best;
}

static int latest_first(const void *left, const void *right)
{
    const struct catalog_run *a = left, *b = right;
    return ORDER(b->start_unix_ns, a->start_unix_ns);
}

char *catalog_list_runs(const struct catalog *catalog, const struct catalog_run *except)
{
    const uint32_t most = except ? 3 : 10;
    struct catalog_run *runs = new_array(catalog->run_count, sizeof *runs);
    uint32_t count = 0;
    for (uint32_t i = 0; i < catalog->run_count; i++)
        if (&catalog->runs[i] != except)
            runs[count++] = catalog->runs[i];
    qsort(runs, count, sizeof *runs, latest_first);

    char *list = NULL;
    for (uint32_t i = 0; i < count && i < most; i++) {
        /* A name that a later run has taken over would choose that run. */
        const bool by_name = catalog_choose(catalog, runs[i].name)->id == runs[i].id;
        const char *word = by_name ? runs[i].name : runs[i].id;
        string_append(&list, ", ", "%s", display_shell_words(&word, 1));
    }
    if (count > most)
        string_append(&list, " ", "and %u more (perfrt report --list)", count - most);
    return list;
}
