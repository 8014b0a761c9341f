/* sampler [-b] [-t] COMMAND...: samples a command's threads through the stacks module, and prints
 * each stack, the outermost function first. One whose callers are missing begins with "cut".
 * With -b it unwinds only after the command has ended; -t prints the time that unwinding took. */
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/stacks/printing.h"

enum { RING_BYTES = 1 << 19, STACK_BYTES = 32768, MOST_CPUS = 256, NO_EVENTS = 77 };

struct record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t words[];
};

static struct perf_event_mmap_page *rings[MOST_CPUS];
static struct record **records;
static size_t record_count;
static struct {
    uint32_t pid;
    struct code_space *space;
} processes[64];

static bool open_rings(pid_t child)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000,
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = stacks->register_mask,
        .sample_stack_user = STACK_BYTES,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = 1,
        .mmap = 1,
        .mmap2 = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    size_t count = 0;
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF) && count < MOST_CPUS; cpu++) {
        const int fd = syscall(SYS_perf_event_open, &attributes, child, cpu, -1, 0);
        void *ring =
            mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring != MAP_FAILED)
            rings[count++] = ring;
    }
    return count > 0;
}

static void copy_out(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
    const char *data = (const char *)ring + getpagesize();
    const size_t at = ring->data_tail % RING_BYTES, first = MIN(size, RING_BYTES - at);
    memcpy(mempcpy(to, data + at, first), data, size - first);
}

static struct code_space *space_of(uint32_t pid)
{
    size_t i = 0;
    while (i < COUNT_OF(processes) - 1 && processes[i].pid && processes[i].pid != pid)
        i++;
    if (processes[i].pid != pid) {
        stacks->space_close(processes[i].space);
        processes[i].pid = pid;
        processes[i].space = stacks->space_open(pid, 0);
    }
    return processes[i].space;
}

static uint64_t time_of(const struct record *record)
{
    static uint64_t shift;
    if (!shift)
        shift = ns_now(CLOCK_REALTIME) - ns_now(CLOCK_MONOTONIC);
    const size_t last = (record->header.size - sizeof *record) / 8 - 1;
    return shift + record->words[record->header.type == PERF_RECORD_SAMPLE ? 0 : last];
}

static void drain(struct perf_event_mmap_page *ring)
{
    while (ring->data_tail != __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        struct perf_event_header header;
        copy_out(ring, &header, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE || header.type == PERF_RECORD_MMAP2) {
            struct record *record = malloc(header.size);
            records = reallocarray(records, record_count + 1, sizeof(struct record *));
            if (!record || !records)
                abort();
            copy_out(ring, record, header.size);
            records[record_count++] = record;
            if (header.type == PERF_RECORD_SAMPLE)
                space_of(record->pid);
        }
        __atomic_store_n(&ring->data_tail, ring->data_tail + header.size, __ATOMIC_RELEASE);
    }
}

static uint64_t first_ns, again_ns, frame_count, sample_count;

static void take_sample(const struct record *record)
{
    struct code_space *space = space_of(record->pid);
    if (!space || record->words[1] == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    const uint64_t *stack = record->words + 2 + __builtin_popcountll(stacks->register_mask);
    const struct stack_sample sample = {time_of(record), record->words + 2,
                                        (const char *)(stack + 1),
                                        *stack ? stack[1 + *stack / 8] : 0};
    struct code_frame frames[PROFILE_MOST_FRAMES];
    bool is_cut;
    const uint64_t start = ns_now(CLOCK_THREAD_CPUTIME_ID);
    frame_count += stacks->unwind(space, &sample, frames, &is_cut);
    const uint64_t middle = ns_now(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 20; i++)
        stacks->unwind(space, &sample, frames, &is_cut);
    again_ns += (ns_now(CLOCK_THREAD_CPUTIME_ID) - middle) / 20;
    first_ns += middle - start;
    sample_count++;
    print_stack(space, &sample);
}

static void take_records(void)
{
    for (size_t i = 0; i < record_count; i++) {
        const uint64_t *words = records[i]->words;
        struct code_space *space =
            records[i]->header.type == PERF_RECORD_MMAP2 ? space_of(records[i]->pid) : NULL;
        if (space)
            stacks->space_add(space,
                              &(struct code_mapping){words[0], words[1], words[2], words[4],
                                                     (const char *)&words[7], time_of(records[i])});
    }
    for (size_t i = 0; i < record_count; i++) {
        if (records[i]->header.type == PERF_RECORD_SAMPLE)
            take_sample(records[i]);
        free(records[i]);
    }
    record_count = 0;
}

int main(int count, char **words)
{
    bool is_late = false, is_timed = false;
    for (int option; (option = getopt(count, words, "+bt")) != -1;)
        *(option == 'b' ? &is_late : &is_timed) = true;
    int status;
    const pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        execvp(words[optind], words + optind);
        _exit(127);
    }
    waitpid(child, &status, WUNTRACED);
    const bool is_open = stacks->register_mask && open_rings(child);
    kill(child, is_open ? SIGCONT : SIGKILL);
    for (bool has_ended = false; !has_ended; usleep(2000)) {
        has_ended = waitpid(child, &status, WNOHANG) == child;
        for (size_t i = 0; i < MOST_CPUS && rings[i]; i++)
            drain(rings[i]);
        if (has_ended || !is_late)
            take_records();
    }
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        stacks->space_close(processes[i].space);
    if (is_timed && sample_count)
        fprintf(stderr, "%.1f frames a sample: %.0f ns, and %.0f ns when cached\n",
                (double)frame_count / sample_count, (double)first_ns / sample_count,
                (double)again_ns / sample_count);
    return !is_open ? NO_EVENTS : WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
