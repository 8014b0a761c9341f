/* Tells the host's observer of this process (base/records/observer.h), which then completes its
 * record if it is killed, and sums it with others if it is short. */
#include "markers/observer_link.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "backends/sockets/reader.h"
#include "base/loading/module.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "markers/feature.h"
#include "markers/handover.h"
#include "markers/life_cycle.h"
#include "markers/process.h"
#include "markers/process_io.h"
#include "markers/record_file.h"
#include "markers/thread.h"

enum {
    /* A batch system kills the observer once the ranks have gone, so each waits for it. The first
     * wait is all that a stopped one costs. */
    RANK_WAITS_FOR_SIGN_MS = 20,
    RANK_WAITS_FOR_RESULTS_MS = 2000,
    MOST_CHUNKS = 8,
    MOST_ELECTIONS = 5,
};

static bool has_greeted, is_forked;
static struct record_seen *process_seen;

struct letter {
    struct observer_message message;
    struct iovec parts[MOST_CHUNKS + 2];
    uint32_t part_count;
    const int *descriptors;
    uint32_t descriptor_count;
};

static int send_now(void *context)
{
    struct letter *letter = context;
    const int connection = observer_connect(process.observer.address);
    if (connection < 0)
        return connection;
    const int error = observer_send(connection, &letter->message, letter->parts, letter->part_count,
                                    letter->descriptors, letter->descriptor_count);
    if (!error && letter->message.type == PROCESS_HAS_ENDED && letter->message.ended.waits &&
        observer_await(connection, RANK_WAITS_FOR_SIGN_MS) == OBSERVER_IS_AT_WORK)
        observer_await(connection, RANK_WAITS_FOR_RESULTS_MS);
    file_close(connection);
    return error;
}

static int deliver(struct letter *letter)
{
    letter->message.key = process.observer.key;
    letter->message.pid = process.pid;
    const int error = with_private_table(send_now, letter);
    /* A full queue may have room again later. */
    process.observer.is_wanted = !error || error == -EAGAIN;
    return error;
}

void observer_note_library(void)
{
    if (!process_may_be_sampled() || !process_is_running() || !process_seen)
        return;
    /* The kernel tells of a sampled thread's mappings, and more exactly. */
    const struct thread *thread = thread_if_known();
    if (!thread || !thread->seen ||
        __atomic_load_n(&thread->seen->sampled_tid, __ATOMIC_RELAXED) != thread->tid)
        __atomic_store_n(&process_seen->loaded_ns, clock_ns(CLOCK_REALTIME), __ATOMIC_RELAXED);
}

/* The child has a table of descriptors to itself, and writes nothing of its parent's. */
static void tell_if_vfork_child(enum observer_message_type type, int status)
{
    const int32_t pid = process.observer.is_wanted ? process_id() : -1;
    if (pid > 0 && pid != process.pid)
        send_now(&(struct letter){
            .message = {.type = type, .pid = pid, .command.wait_status = W_EXITCODE(status, 0)}});
}

void observer_note_exit(int status)
{
    enum { CANNOT_RUN = 126, NOT_FOUND = 127 };
    if (status == CANNOT_RUN || status == NOT_FOUND)
        tell_if_vfork_child(CHILD_HAS_NOT_STARTED, status);
}

void observer_note_exec_without_runtime(void)
{
    tell_if_vfork_child(CHILD_DROPS_RUNTIME, 0);
}

static void add_record(struct letter *letter)
{
    for (const struct record_chunk *chunk = record_writer.first;
         chunk && chunk->offset < record_writer.used && letter->part_count < MOST_CHUNKS;
         chunk = chunk->next) {
        const uint32_t left = record_writer.used - chunk->offset;
        const uint32_t size = left < chunk->size ? left : chunk->size;
        letter->parts[letter->part_count++] = (struct iovec){chunk->at, size};
        letter->message.record_size += size;
    }
}

static bool record_fits_letter(void)
{
    struct letter trial = {0};
    add_record(&trial);
    return trial.message.record_size == record_writer.used &&
           sizeof trial.message + record_writer.used <= OBSERVER_MOST_BYTES;
}

static uint32_t add_path(struct letter *letter, const char *path)
{
    letter->parts[letter->part_count++] = (struct iovec){(char *)path, strlen(path) + 1};
    return (uint32_t)strlen(path) + 1;
}

/* It may be on a host without `perfrt run`, as is the first process under the bare preload. */
static bool keeps_observer(void)
{
    return process.header->flags & RECORD_IS_FIRST &&
           (process.header->rank >= 0 || !setting(SETTING_OBSERVER));
}

static struct observer_columns columns_of(const struct plan *plan)
{
    const int32_t *usage = plan->usage_columns;
    struct observer_columns columns = {usage[SOURCE_CPU_CLOCK],    usage[SOURCE_SWITCHES],
                                       usage[SOURCE_FAULTS],       usage[SOURCE_MINOR_FAULTS],
                                       usage[SOURCE_MAJOR_FAULTS], .set_count = plan->set_count};
    for (uint32_t i = 0; i < plan->set_count; i++)
        columns.sets[i] =
            (struct observer_set){(uint8_t)plan->sets[i].size, (uint8_t)plan->sets[i].pmus,
                                  (uint8_t)plan->sets[i].column};
    return columns;
}

static void greet(void)
{
    const struct handover *baseline = handover_baseline();
    const struct io_bytes foreign = process_io_foreign_bytes();
    struct letter letter = {.message = {
                                .type = PROCESS_HAS_BEGUN,
                                .parent = process.header->parent_pid,
                                .begun = {.columns = columns_of(&process.plan),
                                          .ticks = ticks_now(),
                                          .unix_ns = clock_ns(CLOCK_REALTIME),
                                          .read_from = foreign.read,
                                          .written_from = foreign.written,
                                          .cpu_from_ns = baseline->process_cpu_ns,
                                          .ticks_come_from_cpu = ticks_come_from_cpu,
                                          .period_ns = process.observer.period_ns,
                                          .keeps_observer = keeps_observer(),
                                          .is_forked = is_forked,
                                          .is_first = process.header->flags & RECORD_IS_FIRST},
                            }};
    const char *path = record_file_mapped_path();
    process.header->flags |= RECORD_IS_OBSERVED;
    if (!path)
        add_record(&letter);
    letter.message.destination_size = add_path(&letter, record_file_destination());
    if (path)
        letter.message.path_size = add_path(&letter, path);
    has_greeted = true;
    if (deliver(&letter))
        process.header->flags &= ~(uint32_t)RECORD_IS_OBSERVED;
}

static void share_counters(const struct counters *counters, uint32_t first, const int *descriptors,
                           uint32_t count)
{
    const struct thread *thread =
        (const void *)((const char *)counters - offsetof(struct thread, counters));
    struct letter letter = {
        {.type = THREAD_HAS_COUNTERS, .counters = {thread->ref, counters->tid, first}},
        .descriptors = descriptors,
        .descriptor_count = count};
    if (process.observer.is_wanted)
        deliver(&letter);
}

static int probe(void *unused)
{
    (void)unused;
    const int connection = observer_connect(process.observer.address);
    if (connection >= 0)
        file_close(connection);
    return connection;
}

static int listen_on_host(void)
{
    return observer_listen(process.observer.address);
}

/* Another rank may have the address, and be about to listen on it. */
static COLD void see_to_observer(void)
{
    char *const program = memory_take(PATH_MAX);
    if (!program || !module_find_directory(program) ||
        !text_append(program, PATH_MAX, "/../" OBSERVER_PROGRAM)) {
        memory_give(program, PATH_MAX);
        return;
    }
    const char *const words[] = {program, process.observer.address.records, "for-ranks", NULL};
    for (uint32_t i = 0; i < MOST_ELECTIONS && with_private_table(probe, NULL) == -ECONNREFUSED &&
                         command_start_detached(words, listen_on_host) == -EADDRINUSE;
         i++)
        sys(nanosleep, &(struct timespec){.tv_nsec = 100000L << i}, 0);
    memory_give(program, PATH_MAX);
}

static void configure(void)
{
    struct problem problem;
    if (!profile_choice_read(&process.observer.period_ns, &problem))
        log_warn("%s", problem.text);
    const char *where = setting(SETTING_OBSERVER)    ? setting(SETTING_OBSERVER)
                        : process.observer.period_ns ? OBSERVER_ON_HOST
                                                     : NULL;
    const size_t size = strlen(process.run.out) + strlen(process.run.id) + 2;
    char *const records = where ? memory_take(size) : NULL;
    if (!records)
        return;
    text_append(records, size, "%s/%s", process.run.out, process.run.id);
    process.observer.address = (struct observer_address){memory_keep_text(span_of(records)),
                                                         where[0] == '/' ? where : NULL};
    memory_give(records, size);
    counters_share_with(share_counters);
}

static struct record_seen *add_seen_block(record_ref thread, uint32_t columns)
{
    record_ref ref;
    struct record_seen *seen =
        record_reserve(RECORD_SEEN, sizeof *seen + columns * sizeof(uint64_t), &ref);
    if (seen)
        seen->thread = thread;
    record_commit();
    return seen;
}

static int ask_for_sockets(void *unused)
{
    (void)unused;
    observer_ask_for_sockets(process.observer.address, process.pid);
    return 0;
}

static void begin(bool forked)
{
    has_greeted = false;
    is_forked = forked;
    process.observer.is_wanted = process.observer.address.records && record_file_destination();
    if (!process.observer.is_wanted)
        return;
    process.observer.key = span_hash(span_of(record_file_destination()));
    process_seen = add_seen_block(0, SEEN_PROCESS_COLUMNS);
    if (!forked && keeps_observer() && runtime_is_preload && !process.observer.address.path)
        see_to_observer();
    if (!forked && keeps_observer() && sockets_are_wanted(&process.plan.list))
        with_private_table(ask_for_sockets, NULL);
}

static void begin_thread(struct thread *thread)
{
    if (process.observer.is_wanted && thread->block->threads == 1)
        thread->seen = add_seen_block(thread->ref, process.plan.columns);
    if (process.observer.is_wanted && !has_greeted)
        greet();
}

static void note_file(void)
{
    struct letter letter = {
        .message = {.type = RECORD_HAS_FILE, .file.unix_ns = clock_ns(CLOCK_REALTIME)}};
    const char *path = record_file_mapped_path();
    if (!process.observer.is_wanted || !has_greeted || process.header->state != RECORD_RUNNING)
        return;
    if (path)
        letter.message.path_size = add_path(&letter, path);
    deliver(&letter);
}

static bool wants_totals(void)
{
    return process.observer.is_wanted;
}

static void add_usage(struct observer_message *message, int who)
{
    struct rusage usage = {0};
    sys(getrusage, who, &usage);
    message->ended.user_ns += timeval_ns(usage.ru_utime);
    message->ended.kernel_ns += timeval_ns(usage.ru_stime);
}

static bool has_children(void)
{
    return sys(waitid, P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT, 0) == 0;
}

static void say_farewell(enum record_state state, enum process_outcome outcome)
{
    /* The observer's descriptors would keep them on the hardware beside the next program's. */
    if (state == RECORD_REPLACED && process.observer.address.records && thread_if_known())
        counters_disable(&current_thread->counters);
    if (!process.observer.is_wanted)
        return;
    struct letter letter = {
        .message = {
            .type = PROCESS_HAS_ENDED,
            .parent = (int32_t)sys(getppid, 0),
            .ended = {.own_ns = outcome == OUTCOME_CONTINUED ? handover_baseline()->process_cpu_ns
                                                             : clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                      .is_replaced = state == RECORD_REPLACED,
                      .is_saved = outcome == OUTCOME_SAVED,
                      .leaves_children = state == RECORD_EXITED && has_children(),
                      .waits = state == RECORD_EXITED && keeps_observer()},
        }};
    add_usage(&letter.message, RUSAGE_SELF);
    add_usage(&letter.message, RUSAGE_CHILDREN);
    if (outcome == OUTCOME_SHORT ||
        (outcome == OUTCOME_SAVED && record_file_is_lost() && record_fits_letter()))
        add_record(&letter);
    deliver(&letter);
}

static void resume(void)
{
    if (process.observer.address.records && thread_if_known())
        counters_enable(&current_thread->counters);
    if (process.observer.is_wanted)
        greet();
}

const struct feature observer_feature = {.configure = configure,
                                         .process_begins = begin,
                                         .record_has_file = note_file,
                                         .wants_totals = wants_totals,
                                         .process_has_ended = say_farewell,
                                         .process_resumes = resume,
                                         .thread_begins = begin_thread};
