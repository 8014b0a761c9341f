#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/machine/memory_state.h"
#include "tools/lib/cpu_ticks.h"
#include "tools/lib/keyset.h"
#include "tools/lib/memory.h"
#include "tools/observer/watched.h"

enum { MOST_PROGRAMS = 256, MOST_WARNINGS = 32, MEMORY_INTERVAL_NS = 100 * NS_PER_MS };

static struct {
    struct cpu_ticks first_ticks;
    struct draft start; /* what never changes */
    char *path;
    int file; /* held for its lock */
    bool has_run, is_partial;
    struct cpu_account account;
    uint64_t doubtful_ns, cpu_ns;
    struct keyset warnings, programs, deaths, exits, barriers, unmeasured, leftovers;
    uint64_t records;
    uint64_t *unrecorded_ns; /* by id in `programs` */
    uint32_t program_count;
    int64_t resident_bytes, swapped_bytes, most_resident_bytes, most_swapped_bytes;
    struct memory_limit limit;
    bool has_limit, has_state;
    struct memory_state first, last;
    uint64_t most_used_bytes, looked_ns;
} host;

static struct cpu_ticks read_host_ticks(void)
{
    struct cpu_ticks ticks;
    FILE *file = cpu_ticks_open();
    const bool is_read = file && cpu_ticks_next(file, &ticks);
    if (file)
        fclose(file);
    return is_read ? ticks : (struct cpu_ticks){0};
}

void host_begin(void)
{
    host.first_ticks = read_host_ticks();
    draft_start(&host.start, RECORD_OF_HOST | RECORD_HAS_ACCOUNT, records);
    host.path = draft_path(records, ACCOUNT_SUFFIX);
    host.file = -1;
}

struct host_view host_view(void)
{
    return (struct host_view){host.path,
                              draft_header(&host.start),
                              host.has_run,
                              (uint64_t)host.resident_bytes,
                              host.has_state ? host.last.used_bytes : 0,
                              host.has_limit ? host.limit.bytes : 0};
}

void host_note_run(void)
{
    host.has_run = true;
}

void host_note(const char *warning)
{
    if (host.warnings.count < MOST_WARNINGS)
        keyset_add(&host.warnings, 0, warning);
}

void host_add_account(struct cpu_account account, bool is_whole)
{
    host.account.user_ns += account.user_ns;
    host.account.kernel_ns += account.kernel_ns;
    host.is_partial |= !is_whole;
}

void host_add_doubt(uint64_t most_ns)
{
    host.doubtful_ns += most_ns;
}

void host_note_cpu_time(uint64_t cpu_ns)
{
    host.cpu_ns += cpu_ns;
}

static void add_use(struct keyset *keys, const char *key)
{
    if (keys->count < MOST_PROGRAMS || keyset_find(keys, 0, key))
        keyset_add(keys, 0, key);
}

static void add_ending(struct keyset *endings, struct span program, int number)
{
    SCOPED_STRING key = new_string("%d %.*s", number, SPAN_ARGS(program));
    add_use(endings, key);
}

void host_add_unmeasured(const char *program)
{
    add_use(&host.unmeasured, program);
}

void host_add_leftover(int32_t pid, const char *state, const char *program)
{
    SCOPED_STRING key = new_string("%d %s %s", pid, state, program);
    add_use(&host.leftovers, key);
}

void host_count_record(void)
{
    host.records++;
}

void host_add_death(const char *program, int signal)
{
    add_ending(&host.deaths, span_of(program), signal);
}

void host_add_failure(struct span program, int status)
{
    add_ending(&host.exits, program, status);
}

void host_add_unrecorded(const char *program, uint64_t cpu_ns, bool is_start)
{
    if (host.programs.count == MOST_PROGRAMS && !keyset_find(&host.programs, is_start, program))
        return;
    struct key *key = keyset_add(&host.programs, is_start, program);
    key->value = is_start;
    *ELEMENT(host.unrecorded_ns, host.program_count, key->id) += cpu_ns;
}

void host_note_barrier(const char *barrier)
{
    keyset_add(&host.barriers, 0, barrier);
}

void host_change_memory(int64_t resident_bytes, int64_t swapped_bytes)
{
    host.resident_bytes += resident_bytes;
    host.swapped_bytes += swapped_bytes;
    if (host.resident_bytes > host.most_resident_bytes)
        host.most_resident_bytes = host.resident_bytes;
    if (host.swapped_bytes > host.most_swapped_bytes)
        host.most_swapped_bytes = host.swapped_bytes;
}

static void read_memory_state(void)
{
    if (!host.has_limit || !memory_state_read(&host.limit, &host.last))
        return;
    if (!host.has_state)
        host.first = host.last;
    host.has_state = true;
    if (host.last.used_bytes > host.most_used_bytes)
        host.most_used_bytes = host.last.used_bytes;
}

/* A launcher or an engine may lie outside the cgroup of the processes that it starts. */
void host_find_limit(int32_t pid)
{
    struct memory_limit limit;
    if (!memory_limit_find(pid, &limit) || (host.has_limit && limit.bytes >= host.limit.bytes))
        return;
    host.limit = limit;
    host.has_limit = true;
    host.has_state = false;
    host.most_used_bytes = 0;
    read_memory_state();
}

void host_look(void)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < host.looked_ns + MEMORY_INTERVAL_NS)
        return;
    host.looked_ns = now;
    read_memory_state();
}

static void add_memory(struct draft *draft)
{
    if (host.has_limit)
        draft_add_tally(draft, "host.limit_bytes", host.limit.is_cgroup ? "cgroup" : "memory",
                        host.limit.bytes, RECORD_TALLY_PEAK);
    if (host.has_state)
        draft_add_tally(draft, "host.used_bytes", NULL, host.most_used_bytes, RECORD_TALLY_PEAK);
    if (host.has_state && host.last.has_oom_kills)
        draft_add_tally(draft, "host.oom_kills", NULL, host.last.oom_kills - host.first.oom_kills,
                        0);
    if (!host.most_resident_bytes)
        return;
    draft_add_tally(draft, "host.resident_bytes", NULL, (uint64_t)host.most_resident_bytes,
                    RECORD_TALLY_PEAK);
    draft_add_tally(draft, "host.swapped_bytes", NULL, (uint64_t)host.most_swapped_bytes,
                    RECORD_TALLY_PEAK);
}

static void add_uses(struct draft *draft, const char *name, const struct keyset *keys)
{
    for (uint32_t i = 0; i < keys->count; i++)
        draft_add_tally(draft, name, keys->keys[i]->text, keys->keys[i]->uses, 0);
}

/* One tick may have been stolen before the run, all but a moment of it. */
static void add_stolen_time(struct draft *draft)
{
    const struct cpu_ticks now = read_host_ticks(), *first = &host.first_ticks;
    if (first->busy && now.stolen > first->stolen + 1 && now.busy >= first->busy) {
        const uint64_t stolen = now.stolen - first->stolen - 1;
        draft_add_tally(draft, "host.stolen_ppm", NULL,
                        1000000 * stolen / (stolen + now.busy - first->busy), RECORD_TALLY_PEAK);
    }
}

void host_write(bool is_final)
{
    struct draft draft = {0};
    if (!host.has_run)
        return;
    read_memory_state();
    draft_copy(&draft, host.start.bytes, draft_header(&host.start)->used);
    for (uint32_t i = 0; i < host.warnings.count; i++)
        draft_add_text(&draft, RECORD_TEXT_WARNING, span_of(host.warnings.keys[i]->text));
    for (uint32_t i = 0; i < host.program_count; i++)
        draft_add_tally(&draft,
                        host.programs.keys[i]->value ? "unrecorded.start_ns" : "unrecorded.cpu_ns",
                        host.programs.keys[i]->text, host.unrecorded_ns[i], 0);
    for (uint32_t i = 0; i < host.barriers.count; i++)
        draft_add_tally(&draft, "host.cut_off", host.barriers.keys[i]->text, 1, 0);
    add_uses(&draft, "host.deaths", &host.deaths);
    add_uses(&draft, "host.exits", &host.exits);
    add_uses(&draft, "host.unmeasured", &host.unmeasured);
    add_uses(&draft, "host.left", &host.leftovers);
    draft_add_tally(&draft, "host.records", NULL, host.records, 0);
    add_stolen_time(&draft);
    add_memory(&draft);
    struct record_header *header = draft_header(&draft);
    header->user_ns = host.account.user_ns;
    header->kernel_ns = host.account.kernel_ns;
    if (host.is_partial || host.doubtful_ns > host.cpu_ns / 50)
        header->flags |= RECORD_ACCOUNT_IS_PARTIAL;
    if (is_final)
        draft_end(&draft);
    const int fd = draft_write(&draft, host.path, true);
    if (fd >= 0) {
        loop_close(host.file);
        host.file = fd;
    }
    release(draft.bytes);
}
