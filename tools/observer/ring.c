#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/settings/log.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "tools/observer/sampling.h"

enum { LARGEST_RECORD = 1 << 16, BYTES_BESIDE_STACK = 400, LEAST_DEEP_SLOTS = 4 };

static struct {
    uint64_t budget, used;
    uint32_t count;
} rings;

uint32_t rings_in_use(void)
{
    return rings.count;
}

static uint64_t kernel_setting(const char *name, uint64_t usual)
{
    char path[64] = "/proc/sys/kernel/", text[32];
    text_append(path, sizeof path, "%s", name);
    file_read_text(path, text, sizeof text);
    uint64_t value = 0;
    return span_to_number(span_trim(span_of(text)), 10, &value) ? value : usual;
}

/* A user's processes share some locked memory, and past that each has its own limit. Where that is
 * small, a part of the shared stays for the pages that keep markers out of the kernel. Where it is
 * not, half stays for io_uring, which counts what is in use of the shared against it. */
static uint64_t find_budget(void)
{
    const uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), enough = 64 << 20;
    const uint64_t shared = (kernel_setting("perf_event_mlock_kb", 516) << 10) * cpus;
    const uint64_t least = cpus * (LEAST_RING_BYTES + memory_page_size());
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    const uint64_t half = locked.rlim_cur / 2;
    if (half < 1 << 19)
        return shared / 4 * 3;
    if (half >= shared)
        return shared + (locked.rlim_cur < enough && geteuid() ? locked.rlim_cur : enough);
    return half > least ? half : least;
}

/* Large while there is room for many more; 0 if there is none. */
static size_t choose_size(uint32_t wanted)
{
    if (!rings.budget)
        rings.budget = find_budget();
    const uint64_t left = rings.budget - rings.used, page = memory_page_size();
    size_t size = MOST_RING_BYTES;
    while (size > LEAST_RING_BYTES && size > page && (size + page) * (wanted + 3) > left)
        size /= 2;
    return size + page <= left ? size : 0;
}

static bool explain_refusal(int error, struct problem *problem)
{
    const bool is_denied = error == -EACCES || error == -EPERM;
    if (error == -ESRCH)
        return false;
    if (is_denied && kernel_setting("perf_event_paranoid", 2) > 2)
        return problem_set(problem, "kernel.perf_event_paranoid is above 2, which refuses every "
                                    "perf event; as root: sysctl kernel.perf_event_paranoid=2");
    if (error == -EACCES)
        return problem_set(problem,
                           "the kernel does not let this user sample the process, which is another "
                           "user's or not dumpable; run perfrt as that user, or as root");
    if (is_denied || error == -ENOSYS)
        return problem_set(problem, "perf_event_open is refused, most likely by a seccomp filter; "
                                    "allow it in the filter, or run perfrt outside the container");
    if (error == -EMFILE)
        return problem_set(problem, "the observer ran out of file descriptors; raise `ulimit -Hn`");
    return problem_set(problem, "the kernel refused the sampling event (%s); it needs Linux 4.1",
                       error_text(error));
}

static int open_event(int32_t task, uint64_t period_ns, uint64_t register_mask,
                      uint32_t stack_bytes)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER3,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = register_mask,
        .sample_stack_user = stack_bytes,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .sample_id_all = true,
        /* The one clock that reads the same in every container. */
        .use_clockid = true,
        .clockid = CLOCK_REALTIME,
    };
    return (int)sys(perf_event_open, &attributes, task, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool ring_open(struct ring *ring, int32_t task, uint64_t period_ns, uint64_t register_mask,
               uint32_t wanted, struct problem *problem)
{
    const int opened = open_event(task, period_ns, register_mask, SAMPLE_STACK_BYTES);
    const int event = loop_afford(opened);
    *ring = (struct ring){event, event, SAMPLE_STACK_BYTES, .size = choose_size(wanted)};
    if (ring->event < 0)
        return explain_refusal(opened < 0 ? opened : -EMFILE, problem);
    for (const size_t page = memory_page_size();
         ring->size >= LEAST_RING_BYTES && ring->size >= page; ring->size /= 2) {
        ring->page = sys_address(
            sys(mmap, 0, ring->size + page, PROT_READ | PROT_WRITE, MAP_SHARED, ring->event, 0));
        if (ring->page) {
            rings.used += ring->size + page;
            rings.count++;
            return true;
        }
    }
    close(ring->event);
    return problem_set(problem, "there was no locked memory left for the samples of some threads; "
                                "raise `ulimit -l`, or as root kernel.perf_event_mlock_kb");
}

bool ring_deepen(struct ring *ring, int32_t task, uint64_t period_ns, uint64_t register_mask)
{
    if (ring->event != ring->owner ||
        ring->size / (DEEP_STACK_BYTES + BYTES_BESIDE_STACK) < LEAST_DEEP_SLOTS)
        return false;
    const int deeper = loop_afford(open_event(task, period_ns, register_mask, DEEP_STACK_BYTES));
    if (deeper < 0 || sys(ioctl, deeper, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) < 0) {
        loop_close(deeper);
        return false;
    }
    /* In this order, so that no mapping goes untold. */
    sys(ioctl, deeper, PERF_EVENT_IOC_ENABLE, 0);
    sys(ioctl, ring->owner, PERF_EVENT_IOC_DISABLE, 0);
    ring->event = deeper;
    ring->stack_bytes = DEEP_STACK_BYTES;
    return true;
}

void ring_close(struct ring *ring)
{
    /* The thread's own mapping would keep it going. */
    sys(ioctl, ring->event, PERF_EVENT_IOC_DISABLE, 0);
    munmap(ring->page, ring->size + memory_page_size());
    loop_close(ring->owner);
    if (ring->event != ring->owner)
        close(ring->event);
    rings.used -= ring->size + memory_page_size();
    rings.count--;
    ring->page = NULL;
}

static uint64_t count_of(int event)
{
    uint64_t count = 0;
    return read(event, &count, sizeof count) == sizeof count ? count : 0;
}

uint64_t ring_count_ns(const struct ring *ring)
{
    return count_of(ring->event) + (ring->owner != ring->event ? count_of(ring->owner) : 0);
}

uint32_t ring_slots(const struct ring *ring)
{
    return (uint32_t)(ring->size / (ring->stack_bytes + BYTES_BESIDE_STACK));
}

static bool parse_sample(const uint64_t *words, size_t count, uint32_t registers,
                         struct ring_record *record)
{
    /* The time, the registers' ABI and values, the stack's room and bytes, and how many are valid.
     */
    if (count < 4 + registers || words[1] != PERF_SAMPLE_REGS_ABI_64)
        return false;
    const uint64_t *stack = words + 3 + registers, room = stack[-1];
    if (room > (count - 4 - registers) * sizeof *words)
        return false;
    const uint64_t valid = stack[room / sizeof *words];
    record->sample = (struct stack_sample){words[0], words + 2, (const char *)stack,
                                           valid < room ? valid : room};
    record->at_ns = words[0];
    return true;
}

static bool parse_mapping(const uint64_t *words, size_t count, struct ring_record *record)
{
    enum { START = 1, SIZE, FILE_OFFSET, DEVICE, INODE, GENERATION, PROTECTION, PATH };
    if (count <= PATH + 1 || !memchr(words + PATH, '\0', (count - 1 - PATH) * sizeof *words))
        return false;
    record->mapping = (struct code_mapping){
        words[START], words[SIZE], words[FILE_OFFSET], words[INODE], (const char *)(words + PATH),
        record->at_ns};
    return true;
}

bool ring_next(struct ring *ring, uint64_t *position, uint32_t registers, bool only_changes,
               struct ring_record *record)
{
    static uint64_t unwrapped[LARGEST_RECORD / sizeof(uint64_t)];
    const char *data = (const char *)ring->page + memory_page_size();
    const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    const size_t at = *position & (ring->size - 1);
    const struct perf_event_header *header = (const void *)(data + at);
    ring->was_full |=
        head - ring->page->data_tail + ring->stack_bytes + BYTES_BESIDE_STACK > ring->size;
    if (*position == head || header->size < 2 * sizeof *header || header->size > head - *position)
        return false;
    *position += header->size;
    record->type = RING_OTHER;
    record->at_ns = 0;
    if (only_changes && header->type == PERF_RECORD_SAMPLE)
        return true;

    const uint64_t *words = (const uint64_t *)(const void *)header + 1;
    if (at + header->size > ring->size) {
        memcpy(unwrapped, header, ring->size - at);
        memcpy((char *)unwrapped + ring->size - at, data, header->size - (ring->size - at));
        words = unwrapped + 1;
    }
    const size_t count = header->size / sizeof *words - 1;
    record->at_ns = words[header->type == PERF_RECORD_SAMPLE ? 0 : count - 1];
    record->lost = header->type == PERF_RECORD_LOST && count > 1 ? words[1] : 1;
    if (header->type == PERF_RECORD_SAMPLE)
        record->type = parse_sample(words, count, registers, record) ? RING_SAMPLE : RING_LOST;
    else if (header->type == PERF_RECORD_MMAP2 && parse_mapping(words, count, record))
        record->type = RING_MAPPING;
    else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
        record->type = RING_EXEC;
    else if (header->type == PERF_RECORD_LOST)
        record->type = RING_LOST;
    return true;
}
