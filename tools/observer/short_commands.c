#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/settings/log.h"
#include "tools/lib/keyset.h"
#include "tools/lib/record_reader.h"
#include "tools/observer/overlap.h"
#include "tools/observer/watched.h"

enum { MOST_PROGRAMS = 256, MOST_SUMS = 4096 };

/* The commands of one rank that counted the same events. */
struct sums {
    struct draft draft;
    char *path;
    struct keyset rows, tallies;           /* each key's value is its block */
    uint64_t unseen_ns[MOST_PROGRAMS + 1]; /* by row: the most CPU time that killed ones hide */
    struct overlap *workers;               /* by row, in ticks */
    uint32_t worker_rows;
    bool has_changed;
};

static struct keyset kinds;
static struct sums *all_sums;
static uint32_t sums_count;

/* The first if `block` is null. */
static const struct record_block *next_block(const struct snapshot *record,
                                             const struct record_block *block)
{
    return snapshot_block(record,
                          block ? (uint32_t)((const char *)block - record->bytes) + block->size
                                : sizeof record->header);
}

/* A new string that is the same for records whose rows can be summed. */
static char *kind_of(const struct snapshot *record)
{
    const struct record_header *header = &record->header;
    struct builder kind;
    FILE *out = builder_start(&kind);
    fprintf(out, "%d %u %u %d", header->rank, header->columns, header->cpu_words,
            header->ticks_per_second == 1e9);
    for (const struct record_block *block = NULL; (block = next_block(record, block));) {
        const struct record_event *event = (const void *)block;
        const struct record_text *text = (const void *)block;
        if (block->type == RECORD_EVENT)
            fprintf(out, "\n%d %.*s", event->column, SPAN_ARGS(snapshot_text(record, event->name)));
        else if (block->type == RECORD_TEXT && text->key == RECORD_TEXT_SPAWNED)
            fprintf(out, "\n%.*s", (int)text->length, text->bytes);
    }
    return builder_finish(&kind);
}

/* It keeps the first command's host, run, settings and events. */
static void start_sums(struct sums *sums, const struct snapshot *record)
{
    static const char command[] = "(short commands)";
    draft_copy(&sums->draft, record->bytes, record->size);
    for (const struct record_block *block = NULL; (block = next_block(record, block));) {
        const uint32_t key = ((const struct record_text *)block)->key;
        struct record_block *copy =
            draft_block(&sums->draft, (record_ref)((const char *)block - record->bytes));
        if (block->type == RECORD_TEXT ? key == RECORD_TEXT_COMMAND || key == RECORD_TEXT_WARNING
                                       : block->type != RECORD_EVENT) {
            memset(copy + 1, 0, block->size - sizeof *copy);
            copy->type = RECORD_PADDING;
        }
    }
    draft_add_text(&sums->draft, RECORD_TEXT_COMMAND, (struct span){command, sizeof command});
    struct record_header *header = draft_header(&sums->draft);
    header->flags =
        RECORD_SHORT_COMMANDS | RECORD_IS_OBSERVED | (header->flags & RECORD_HAS_SOCKET_EVENTS);
    header->state = RECORD_EXITED;
    header->pid = header->parent_pid = 0;
    sums->path = draft_path(records, "-short" RECORD_SUFFIX);
}

static struct record_thread *row_for(struct sums *sums, const struct snapshot *record,
                                     const struct record_thread *thread)
{
    SCOPED_STRING program = new_string("%.*s", SPAN_ARGS(snapshot_text(record, thread->origin)));
    const bool has_room = sums->rows.count < MOST_PROGRAMS || keyset_find(&sums->rows, 0, program);
    struct key *key = keyset_add(&sums->rows, 0, has_room ? program : "(others)");
    if (key->uses > 1)
        return draft_block(&sums->draft, key->value);
    const record_ref origin = draft_add_text(&sums->draft, RECORD_TEXT_STRING, span_of(key->text));
    key->value = draft_add(&sums->draft, RECORD_THREAD, thread->block.size);
    struct record_thread *row = draft_block(&sums->draft, key->value);
    row->index = key->id;
    row->flags =
        RECORD_THREAD_READ | RECORD_THREAD_FOLDED | RECORD_THREAD_WAITED | RECORD_THREAD_SPLIT;
    row->kind = THREAD_MAIN;
    row->slot = -1;
    row->origin = origin;
    row->start_ticks = thread->start_ticks;
    memcpy(row->name, key->text, strnlen(key->text, sizeof row->name));
    return row;
}

static void add_thread(struct sums *sums, const struct snapshot *record,
                       const struct record_thread *thread, uint64_t unseen_ns, enum short_kind kind)
{
    const uint32_t columns = record->header.columns, times = columns + record->header.cpu_words;
    const uint32_t words = times + sizeof(struct record_times) / sizeof(uint64_t);
    const int32_t status = record->header.wait_status;
    if (record->header.flags & RECORD_HAS_STATUS && WIFEXITED(status) && WEXITSTATUS(status))
        host_add_failure(snapshot_text(record, thread->origin), WEXITSTATUS(status));
    if (!(thread->flags & RECORD_THREAD_READ) ||
        thread->block.size < sizeof *thread + words * sizeof(uint64_t))
        return;
    struct record_thread *row = row_for(sums, record, thread);
    sums->unseen_ns[row->index] += unseen_ns;
    if (kind == SHORT_WORKER)
        overlap_add(ELEMENT(sums->workers, sums->worker_rows, row->index), thread->start_ticks,
                    thread->start_ticks + thread->ticks);
    row->threads += kind != SHORT_WAY_TO_EXEC;
    row->ticks += thread->ticks;
    row->flags &= thread->flags | RECORD_THREAD_FOLDED;
    for (size_t i = 0; i < COUNT_OF(row->missing_in_totals.bits); i++)
        row->missing_in_totals.bits[i] |= thread->missing_in_totals.bits[i];
    for (uint32_t i = 0; i < words; i++)
        row->values[i] = i >= columns && i < times ? row->values[i] | thread->values[i]
                                                   : row->values[i] + thread->values[i];
}

static void add_tally(struct sums *sums, const struct snapshot *record,
                      const struct record_tally *tally)
{
    const uint32_t doubts = RECORD_TALLY_UNKNOWN | RECORD_TALLY_PARTIAL;
    SCOPED_STRING name = new_string("%.*s", SPAN_ARGS(snapshot_text(record, tally->name)));
    if (sums->tallies.count == MOST_PROGRAMS && !keyset_find(&sums->tallies, 0, name))
        return;
    struct key *key = keyset_add(&sums->tallies, 0, name);
    const record_ref known = key->value;
    const uint32_t flags =
        known ? ((struct record_tally *)draft_block(&sums->draft, known))->flags : 0;
    /* A block may refer only to earlier ones, so one that needs a reason is made anew. */
    if (!known || (tally->flags & doubts && !(flags & doubts))) {
        const record_ref reason = tally->flags & doubts
                                      ? draft_add_text(&sums->draft, RECORD_TEXT_STRING,
                                                       snapshot_text(record, tally->reason))
                                      : 0;
        key->value = draft_add_tally(&sums->draft, name, NULL, 0, tally->flags);
        struct record_tally *made = draft_block(&sums->draft, key->value);
        made->reason = reason;
        if (known) {
            struct record_tally *old = draft_block(&sums->draft, known);
            made->value = old->value;
            old->block.type = RECORD_PADDING;
        }
    }
    struct record_tally *sum = draft_block(&sums->draft, key->value);
    const uint64_t value = tally->flags & RECORD_TALLY_UNKNOWN ? 0 : tally->value;
    sum->value = !(sum->flags & RECORD_TALLY_PEAK) ? sum->value + value
                 : value > sum->value              ? value
                                                   : sum->value;
    if (sum->flags & RECORD_TALLY_UNKNOWN && sum->value)
        sum->flags ^= doubts;
}

static void add(struct span bytes, uint64_t unseen_ns, enum short_kind kind)
{
    struct snapshot record;
    if (!snapshot_of_bytes(&record, bytes))
        return;
    SCOPED_STRING text = kind_of(&record);
    if (kinds.count == MOST_SUMS && !keyset_find(&kinds, 0, text))
        return;
    const struct key *key = keyset_add(&kinds, 0, text);
    struct sums *sums = ELEMENT(all_sums, sums_count, key->id);
    if (key->uses == 1) {
        start_sums(sums, &record);
        host_count_record();
    }
    struct record_header *header = draft_header(&sums->draft);
    if (record.header.end_ticks > header->end_ticks)
        header->end_ticks = record.header.end_ticks;
    /* A command's own rate was measured over microseconds. */
    if (ticks_come_from_cpu && header->ticks_per_second != 1e9)
        header->ticks_per_second = ticks_per_second();
    for (const struct record_block *block = NULL; (block = next_block(&record, block));) {
        const struct record_tally *tally = (const void *)block;
        if (block->type == RECORD_THREAD)
            add_thread(sums, &record, (const void *)block, unseen_ns, kind);
        else if (block->type == RECORD_TALLY && !tally->owner && !tally->key)
            add_tally(sums, &record, tally);
    }
    sums->has_changed = true;
    host_note_run();
}

void short_commands_add(struct span bytes, enum short_kind kind)
{
    add(bytes, 0, kind);
}

/* Returns whether that is all of it. */
static bool fill_thread(struct draft *draft, record_ref ref, const struct record_seen *seen)
{
    const struct record_header *header = draft_header(draft);
    struct record_thread *thread = draft_block(draft, ref);
    const size_t words = (size_t)header->columns + header->cpu_words;
    if (thread->block.size < sizeof *thread + words * sizeof(uint64_t) + sizeof seen->times)
        return false;
    const bool is_seen = seen && seen->flags & RECORD_SEEN_VALID;
    thread->flags = RECORD_THREAD_READ | RECORD_THREAD_WAITED | RECORD_THREAD_SPLIT;
    thread->ticks =
        header->end_ticks > thread->start_ticks ? header->end_ticks - thread->start_ticks : 0;
    for (uint32_t i = 0; i < header->columns; i++)
        thread->values[i] = is_seen ? seen->values[i] : 0;
    const struct record_times times = is_seen ? seen->times : (struct record_times){0};
    memcpy(thread->values + words, &times, sizeof times);
    return is_seen && seen->flags & RECORD_SEEN_TO_END;
}

/* A moment is enough to move many bytes, so these are lower bounds. Its other tallies are left out:
 * a command so short can add little to them. */
static void fill_tallies(struct draft *draft, const struct record_seen *seen)
{
    static const char *const names[] = {"io.read_bytes", "io.written_bytes"};
    const uint64_t bytes[] = {seen ? seen->values[SEEN_READ_BYTES] : 0,
                              seen ? seen->values[SEEN_WRITTEN_BYTES] : 0};
    const struct snapshot record = {
        .header = *draft_header(draft), .bytes = draft->bytes, .size = draft_header(draft)->used};
    for (const struct record_block *block = NULL; (block = next_block(&record, block));)
        if (block->type == RECORD_TALLY)
            ((struct record_block *)block)->type = RECORD_PADDING;
    const record_ref reason = draft_add_text(draft, RECORD_TEXT_STRING,
                                             span_of("a short command was killed, as by SIGPIPE"));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const record_ref ref =
            draft_add_tally(draft, names[i], NULL, bytes[i], RECORD_TALLY_PARTIAL);
        ((struct record_tally *)draft_block(draft, ref))->reason = reason;
    }
}

void short_commands_add_killed(struct draft *draft, record_ref thread, record_ref thread_seen,
                               record_ref process_seen, uint64_t unseen_ns, enum short_kind kind)
{
    const bool is_whole =
        fill_thread(draft, thread, thread_seen ? draft_block(draft, thread_seen) : NULL);
    fill_tallies(draft, process_seen ? draft_block(draft, process_seen) : NULL);
    add((struct span){draft->bytes, draft_header(draft)->used}, is_whole ? 0 : unseen_ns, kind);
}

/* A row that was not read is a lower bound, and so is each sum over it. One `yes | head` should not
 * do that to an hour's run, which has the rest as unrecorded time. */
static void mark_lower_bounds(struct sums *sums)
{
    const uint64_t run_ns = clock_ns(CLOCK_MONOTONIC) - host_view().header->start_ticks;
    for (uint32_t i = 0; i < sums->rows.count; i++) {
        struct record_thread *row = draft_block(&sums->draft, sums->rows.keys[i]->value);
        row->flags &= ~(uint32_t)RECORD_THREAD_READ;
        row->flags |= sums->unseen_ns[i] > run_ns / 50 ? 0 : RECORD_THREAD_READ;
    }
}

static void add_row_tally(struct draft *draft, record_ref row, const char *name, uint64_t value)
{
    const record_ref ref = draft_add_tally(draft, name, NULL, value, RECORD_TALLY_PEAK);
    ((struct record_tally *)draft_block(draft, ref))->owner = row;
}

/* With what the rows' sums cannot tell: how many workers lived together, and when. */
static int write_sums(const struct sums *sums)
{
    struct draft draft = {0};
    draft_copy(&draft, sums->draft.bytes, draft_header(&sums->draft)->used);
    for (uint32_t i = 0; i < sums->worker_rows; i++) {
        struct overlap_level level = {0};
        const uint32_t peak = overlap_peak(&sums->workers[i], &level);
        if (!peak)
            continue;
        const record_ref row = sums->rows.keys[i]->value;
        add_row_tally(&draft, row, "workers.at_once", peak);
        add_row_tally(&draft, row, "workers.total_ticks", level.total);
        add_row_tally(&draft, row, "workers.from_ticks", level.from);
        add_row_tally(&draft, row, "workers.longest_ticks", level.longest);
    }
    const int fd = draft_write(&draft, sums->path, true);
    release(draft.bytes);
    return fd;
}

void short_commands_write(void)
{
    for (uint32_t i = 0; i < sums_count; i++) {
        struct sums *sums = &all_sums[i];
        if (!sums->has_changed)
            continue;
        mark_lower_bounds(sums);
        const int fd = write_sums(sums);
        sums->has_changed = fd < 0;
        if (fd >= 0) {
            close(fd);
            continue;
        }
        SCOPED_STRING warning = new_string(
            "the observer could not write the sums of short commands: %s", error_text(fd));
        host_note(warning);
    }
}
