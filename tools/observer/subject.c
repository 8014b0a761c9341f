#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/records/checksum.h"
#include "base/records/run.h"
#include "base/settings/log.h"
#include "base/system/file.h"
#include "tools/lib/memory.h"
#include "tools/lib/record_reader.h"
#include "tools/observer/sampling.h"
#include "tools/observer/timeline.h"
#include "tools/observer/watched.h"

enum { BUCKETS = 4096, STAND_IN_AFTER_NS = NS_PER_SECOND / 2, SCAN_SIZE = 1 << 16 };

static struct subject *by_key[BUCKETS];

/* Counters whose process has not greeted yet. */
static struct {
    struct letter letters[256];
    uint32_t next;
} early;

static struct subject **link_to(uint64_t key)
{
    struct subject **link = &by_key[key % BUCKETS];
    while (*link && (*link)->greeting.key != key)
        link = &(*link)->next_by_key;
    return link;
}

struct subject *subject_find(uint64_t key)
{
    return *link_to(key);
}

bool subject_read(const struct subject *subject, record_ref ref, void *bytes, size_t size)
{
    if (subject->file >= 0)
        return pread(subject->file, bytes, size, ref) == (ssize_t)size;
    if (!subject->draft.bytes || ref + size > draft_header(&subject->draft)->used)
        return false;
    memcpy(bytes, draft_block(&subject->draft, ref), size);
    return true;
}

void subject_write(struct subject *subject, record_ref ref, const void *bytes, size_t size)
{
    if (subject->file >= 0)
        file_write_at(subject->file, bytes, size, ref);
    else if (subject->draft.bytes && ref + size <= draft_header(&subject->draft)->used)
        memcpy(draft_block(&subject->draft, ref), bytes, size);
}

uint64_t subject_ticks(const struct subject *subject, uint64_t monotonic_ns)
{
    const typeof(subject->greeting.begun) *begun = &subject->greeting.begun;
    if (begun->ticks_come_from_cpu && ticks_come_from_cpu) {
        const double ago_ns = (double)(clock_ns(CLOCK_MONOTONIC) - monotonic_ns);
        return cpu_ticks() - (uint64_t)(ago_ns * ticks_per_second() / NS_PER_SECOND);
    }
    const double rate = begun->ticks_come_from_cpu ? subject->header.ticks_per_second : 1e9;
    const int64_t since_ns = (int64_t)(monotonic_ns - subject->greeted_ns);
    return begun->ticks + (since_ns > 0 ? (uint64_t)((double)since_ns * rate / NS_PER_SECOND) : 0);
}

/* The path is the sender's word, so nothing is written unless it leads to that process's record. */
static bool use_file(struct subject *subject, const char *path)
{
    struct stat status, known = {0};
    struct snapshot start = {0};
    const int fd = strcmp(path_file_name(path), path_file_name(subject->destination)) != 0
                       ? -1
                       : loop_afford_record(file_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK));
    if (subject->file >= 0)
        fstat(subject->file, &known);
    const bool is_it = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                       (status.st_ino != known.st_ino || status.st_dev != known.st_dev) &&
                       snapshot_take(&start, fd, 0, &(struct problem){0}) == SNAPSHOT_OK &&
                       start.header.version == RECORD_VERSION &&
                       start.header.pid == subject->greeting.pid;
    release(start.bytes);
    if (!is_it) {
        loop_close(fd);
        return false;
    }
    loop_close(subject->file);
    subject->file = fd;
    subject->file_is_stand_in = false;
    subject->header = start.header;
    return true;
}

void subject_take_file(struct subject *subject, const char *path)
{
    /* It would otherwise pass for the record of a killed process while that is in the spool. */
    if (subject->file_is_stand_in && strcmp(path, subject->destination) != 0)
        unlink(subject->destination);
    use_file(subject, path);
    subject->process->refreshed_ns = 0;
}

struct subject *subject_begin(struct watched *process, const struct letter *letter)
{
    struct subject *subject = new_array(1, sizeof *subject);
    const uint64_t ago_ns = clock_ns(CLOCK_REALTIME) - letter->message.begun.unix_ns;
    *subject = (struct subject){
        .process = process,
        .greeting = letter->message,
        .greeted_ns = clock_ns(CLOCK_MONOTONIC) - ago_ns,
        .destination = give_to(subject, new_string("%s", letter->destination)),
        .file = -1,
        .scanned = sizeof subject->header,
        .task_offset = process->pid - letter->message.pid,
    };
    *link_to(subject->greeting.key) = subject;
    if (letter->path) {
        use_file(subject, letter->path);
    } else {
        draft_copy(&subject->draft, letter->record.at, (uint32_t)letter->record.length);
        subject->header = *draft_header(&subject->draft);
    }
    sampling_begin(subject);
    subject_find_new_blocks(subject);
    for (uint32_t i = 0; i < early.next && i < COUNT_OF(early.letters); i++)
        if (early.letters[i].descriptor_count &&
            early.letters[i].message.key == letter->message.key)
            subject_take_counters(&early.letters[i]);
    return subject;
}

/* Blocks are only ever appended, and a thread's seen block follows soon after its own. */
struct thread *subject_thread_at(const struct subject *subject, record_ref block)
{
    uint32_t low = 0, high = subject->thread_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (subject->threads[middle]->block == block)
            return subject->threads[middle];
        if (subject->threads[middle]->block < block)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void note_block(struct subject *subject, const struct record_block *block)
{
    const struct record_seen *seen = (const void *)block;
    const uint32_t columns = seen->thread ? subject->header.columns : SEEN_PROCESS_COLUMNS;
    if (block->type == RECORD_THREAD) {
        struct thread *thread = give_to(subject, new_array(1, sizeof *thread));
        *thread = (struct thread){.block = subject->scanned, .clock = -1};
        *APPEND(subject->threads, subject->thread_count) = thread;
    } else if (block->type == RECORD_REGION || (block->type == RECORD_SAMPLE_LOG &&
                                                block->size >= sizeof(struct record_sample_log))) {
        /* Each has its thread in the same place. */
        sampling_note_block(subject, subject_thread_at(subject, seen->thread), subject->scanned,
                            block->type);
    } else if (block->type == RECORD_SEEN &&
               block->size >= sizeof *seen + columns * sizeof(uint64_t)) {
        struct thread *thread = subject_thread_at(subject, seen->thread);
        if (thread || !seen->thread)
            *(thread ? &thread->seen : &subject->seen) = subject->scanned;
    }
}

void subject_find_new_blocks(struct subject *subject)
{
    static _Alignas(RECORD_ALIGN) char bytes[SCAN_SIZE];
    uint32_t used = 0;
    subject_read(subject, offsetof(struct record_header, used), &used, sizeof used);
    while (subject->scanned < used) {
        const uint32_t first = subject->scanned;
        const uint32_t size = used - first < SCAN_SIZE ? used - first : SCAN_SIZE;
        if (size % RECORD_ALIGN || !subject_read(subject, first, bytes, size))
            return;
        while (subject->scanned - first < size) {
            const struct record_block *block = (const void *)(bytes + (subject->scanned - first));
            if (!block->size || block->size % RECORD_ALIGN || block->size > used - subject->scanned)
                return;
            note_block(subject, block);
            timeline_note_block(subject, block);
            subject->scanned += block->size;
        }
    }
}

void subject_take_counters(struct letter *letter)
{
    struct subject *subject = subject_find(letter->message.key);
    if (!subject) {
        struct letter *kept = &early.letters[early.next++ % COUNT_OF(early.letters)];
        while (kept->descriptor_count)
            close(kept->descriptors[--kept->descriptor_count]);
        *kept = *letter;
        letter->descriptor_count = 0;
        return;
    }
    subject_find_new_blocks(subject);
    struct thread *thread = subject_thread_at(subject, letter->message.counters.thread);
    if (thread)
        thread_take_counters(subject, thread, letter);
}

bool subject_count_bytes(const struct subject *subject, uint64_t *own_read, uint64_t *own_written)
{
    uint64_t read = subject->ended_read_bytes, written = subject->ended_written_bytes;
    const typeof(subject->greeting.begun) *begun = &subject->greeting.begun;
    for (uint32_t t = 0; t < subject->thread_count; t++) {
        read += subject->threads[t]->read_bytes;
        written += subject->threads[t]->written_bytes;
    }
    *own_read = read > begun->read_from ? read - begun->read_from : 0;
    /* The process may have written its record itself. */
    struct stat record = {0};
    if (subject->file >= 0 && !subject->file_is_stand_in)
        fstat(subject->file, &record);
    const uint64_t foreign = begun->written_from + (uint64_t)record.st_size;
    *own_written = written > foreign ? written - foreign : 0;
    return read;
}

static void write_process_seen(struct subject *subject, uint64_t at_ns)
{
    union {
        struct record_seen seen;
        uint64_t words[sizeof(struct record_seen) / sizeof(uint64_t) + SEEN_PROCESS_COLUMNS];
    } block = {.words = {0}};
    const bool has_bytes = subject_count_bytes(subject, &block.seen.values[SEEN_READ_BYTES],
                                               &block.seen.values[SEEN_WRITTEN_BYTES]);
    block.seen.flags = RECORD_SEEN_VALID;
    block.seen.at_ticks = subject_ticks(subject, at_ns);
    block.seen.values[SEEN_PEAK_BYTES] = subject->peak_bytes;
    block.seen.partial.bits[0] = (1U << SEEN_PROCESS_COLUMNS) - 1;
    block.seen.missing.bits[0] = (subject->peak_bytes ? 0 : 1U << SEEN_PEAK_BYTES) |
                                 (has_bytes ? 0 : 1U << SEEN_READ_BYTES | 1U << SEEN_WRITTEN_BYTES);
    const size_t own = offsetof(struct record_seen, flags);
    if (subject->seen)
        subject_write(subject, subject->seen + (record_ref)own, (char *)&block + own,
                      sizeof block - own);
}

static bool is_worth_a_file(const struct subject *subject)
{
    const struct watched *process = subject->process;
    return process->cpu_ns >= process->recorded_ns + RUN_LEAST_CPU_NS_FOR_A_FILE;
}

static void note_unwritten(int error)
{
    SCOPED_STRING warning =
        new_string("the observer could not write a process's record: %s", error_text(error));
    host_note(warning);
}

/* For a process that has no file yet, in case the observer is killed along with it. The process's
 * own takes its place. */
static void write_stand_in(struct subject *subject)
{
    draft_header(&subject->draft)->stands_in_for = subject->process->pid;
    draft_header(&subject->draft)->stands_in_since = subject->process->start_time;
    const int fd = draft_write(&subject->draft, subject->destination, false);
    subject->file = loop_afford_record(fd);
    subject->file_is_stand_in = subject->file >= 0;
    if (fd == -EEXIST)
        use_file(subject, subject->destination);
    else if (subject->file < 0)
        note_unwritten(fd < 0 ? fd : -EMFILE);
}

/* The process could not, as under a `ulimit -f` of its own. */
static void save_last_record(struct subject *subject)
{
    const int fd = draft_write(&subject->last_record, subject->destination, true);
    if (fd < 0)
        note_unwritten(fd);
    loop_close(fd);
}

bool subject_look(struct subject *subject, uint64_t deadline_ns)
{
    if (!subject->next_thread)
        subject_find_new_blocks(subject);
    while (subject->next_thread < subject->thread_count) {
        thread_look(subject, subject->threads[subject->next_thread++]);
        if (subject->next_thread < subject->thread_count && clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return false;
    }
    subject->next_thread = 0;
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    write_process_seen(subject, now);
    if (subject->file < 0 && subject->draft.bytes && is_worth_a_file(subject) &&
        now > subject->greeted_ns + STAND_IN_AFTER_NS)
        write_stand_in(subject);
    return true;
}

static void mark_as_killed(struct record_header *header, const struct subject *subject,
                           const struct death *death)
{
    if (death->at_ns) {
        header->state = RECORD_KILLED;
        header->end_ticks = subject_ticks(subject, death->at_ns);
    }
    header->stands_in_for = 0;
    if (death->is_exec)
        header->flags |= RECORD_EXEC_UNSEEN;
    if (death->has_status) {
        header->flags |= RECORD_HAS_STATUS;
        header->wait_status = death->wait_status;
    }
}

static void complete_file(struct subject *subject, const struct death *death)
{
    struct snapshot record = {0};
    if (snapshot_take(&record, subject->file, UINT32_MAX, &(struct problem){0}) == SNAPSHOT_OK &&
        record.size == record.header.used) {
        struct record_header *header = (void *)record.bytes;
        mark_as_killed(header, subject, death);
        if (death->at_ns)
            record_seal(header);
        subject_write(subject, 0, header, sizeof *header);
    }
    release(record.bytes);
}

static enum short_kind short_kind_of(const struct subject *subject)
{
    if (!subject->greeting.begun.is_forked)
        return SHORT_COMMAND;
    if (subject->replaced_ns)
        return SHORT_WAY_TO_EXEC;
    return subject->process->has_had_child ? SHORT_COMMAND : SHORT_WORKER;
}

static void sum_as_short_command(struct subject *subject, const struct death *death)
{
    struct watched *process = subject->process;
    const struct thread *thread = subject->threads[0];
    const struct record_thread *block = draft_block(&subject->draft, thread->block);
    const struct snapshot record = {.header = subject->header,
                                    .bytes = subject->draft.bytes,
                                    .size = draft_header(&subject->draft)->used};
    const struct span program = snapshot_text(&record, block->origin);
    if (program.length)
        snprintf(process->name, sizeof process->name, "%.*s", SPAN_ARGS(program));
    const uint64_t end_ns = death->at_ns ? death->at_ns : clock_ns(CLOCK_MONOTONIC);
    const uint64_t seen_ns = process->looked_ns;
    draft_header(&subject->draft)->end_ticks =
        subject_ticks(subject, process->account_is_final && death->at_ns ? end_ns : seen_ns);
    short_commands_add_killed(&subject->draft, thread->block, thread->seen, subject->seen,
                              end_ns > seen_ns ? end_ns - seen_ns : 0, short_kind_of(subject));
}

static void complete(struct subject *subject, const struct death *death)
{
    struct record_header header;
    /* A message may have been lost. */
    if (subject->file < 0 || subject->file_is_stand_in)
        use_file(subject, subject->destination);
    if (!subject_read(subject, 0, &header, sizeof header) || header.state != RECORD_RUNNING)
        return;
    subject_find_new_blocks(subject);
    struct watched *process = subject->process;
    /* After an exec the clocks have gone on, and the next program has had to guess its start. */
    uint64_t overlap_ns = death->is_exec && process->cpu_ns > death->next_from_ns
                              ? process->cpu_ns - death->next_from_ns
                              : 0;
    for (uint32_t t = 0; t < subject->thread_count; t++)
        overlap_ns = thread_cede(subject, subject->threads[t], overlap_ns);
    for (uint32_t t = 0; t < subject->thread_count && !death->is_exec; t++) {
        const uint64_t unseen_ns = thread_note_death(subject, subject->threads[t], death->at_ns);
        process->cpu_ns += unseen_ns;
        process->account.user_ns += process->account_is_final ? 0 : unseen_ns;
    }
    write_process_seen(subject, death->at_ns ? death->at_ns : process->looked_ns);
    if (subject->file < 0 && is_worth_a_file(subject))
        write_stand_in(subject);
    if (subject->file >= 0)
        complete_file(subject, death);
    else if (subject->draft.bytes && subject->thread_count == 1)
        sum_as_short_command(subject, death);
}

bool subject_end(struct subject *subject, const struct death *death)
{
    const struct draft *last = &subject->last_record;
    if (subject->has_said_farewell && last->bytes && subject->is_saved)
        save_last_record(subject);
    else if (subject->has_said_farewell && last->bytes)
        short_commands_add((struct span){last->bytes, draft_header(last)->used},
                           short_kind_of(subject));
    if (death && !subject->replaced_ns)
        complete(subject, death);
    const bool has_record = subject->file >= 0 || !subject->draft.bytes;
    if ((subject->file >= 0 || subject->is_saved) &&
        subject->process->counted_key != subject->greeting.key) {
        subject->process->counted_key = subject->greeting.key;
        host_count_record();
    }
    sampling_end(subject, death || subject->has_said_farewell);
    timeline_end(subject); /* after all that may read new blocks */
    release(last->bytes);
    for (uint32_t t = 0; t < subject->thread_count; t++)
        thread_let_go(subject, subject->threads[t]);
    loop_close(subject->file);
    *link_to(subject->greeting.key) = subject->next_by_key;
    subject->process->subject = NULL;
    release(subject->threads);
    release(subject->draft.bytes);
    release(subject);
    return has_record;
}
