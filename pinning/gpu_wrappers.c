/* A wrapper script that gives each rank its GPUs may run before perfrt or after it. Its choice
 * holds either way, and means what it would without perfrt. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/launchers/launcher.h"
#include "base/machine/proc.h"
#include "base/settings/settings.h"
#include "base/system/clock.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "pinning/gpus.h"

enum { ROCR, HIP, CUDA, ORDINAL, ZE_MASK, ZE_HIERARCHY, VARIABLES };

static const char *const names[VARIABLES] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                             "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                             "ZE_AFFINITY_MASK",     "ZE_FLAT_DEVICE_HIERARCHY"};

#define UNSET ((struct span){NULL, 0})

struct values {
    struct span of[VARIABLES];
};

/* PERFRT_RESOLVED_GPUS is KEY:LOCAL_RANK:VENDOR:GPUS: and then HASH:SIZE:BEFORE: for each variable.
 */
struct note {
    uint64_t key, local_rank, vendor, gpus;
    uint64_t hashes[VARIABLES]; /* of what perfrt has left in them */
    struct values before;
};

static uint64_t hash_of(struct span value)
{
    return value.at ? (uint32_t)span_hash(value) | 1 : 0;
}

static uint64_t hash_of_all(const struct values *values)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < VARIABLES; i++)
        hash = hash * 31 + hash_of(values->of[i]);
    return hash;
}

static struct span own_value(size_t variable)
{
    const char *text = environment_get(names[variable]);
    return text ? span_of(text) : UNSET;
}

static struct values own_values(void)
{
    struct values values;
    for (size_t i = 0; i < VARIABLES; i++)
        values.of[i] = own_value(i);
    return values;
}

static uint64_t mask_of(const struct gpu_list *gpus)
{
    uint64_t mask = 0;
    for (uint32_t i = 0; i < gpus->count; i++)
        mask |= UINT64_C(1) << gpus->items[i].number;
    return mask;
}

static bool read_note(struct span rest, struct note *note)
{
    uint64_t *const numbers[] = {&note->key, &note->local_rank, &note->vendor, &note->gpus};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!span_next_number(&rest, ':', 16, numbers[i]))
            return false;
    for (size_t i = 0; i < VARIABLES; i++) {
        uint64_t size;
        if (!span_next_number(&rest, ':', 16, &note->hashes[i]) ||
            !span_next_number(&rest, ':', 16, &size) || size > rest.length)
            return false;
        note->before.of[i] = size ? (struct span){rest.at, size - 1} : UNSET;
        rest = (struct span){rest.at + size, rest.length - size};
    }
    return true;
}

bool gpu_share_was_taken(uint64_t key)
{
    struct note note;
    return read_note(span_of(setting(SETTING_RESOLVED_GPUS)), &note) && note.key == key;
}

static void set_variable(const char *name, const char *value, void *context)
{
    (void)context;
    environment_set(name, value);
}

void gpu_share_pass_on(uint64_t key, int32_t local_rank, const struct gpu_list *gpus, bool exports)
{
    const struct values before = own_values();
    size_t size = 80;
    for (size_t i = 0; i < VARIABLES; i++)
        size += 32 + before.of[i].length;
    char *text = memory_take(size);
    if (!text)
        return;
    if (exports)
        gpus_export(gpus, false, set_variable, NULL);
    text_append(text, size, "%" PRIx64 ":%x:%x:%" PRIx64 ":", key, (uint32_t)local_rank,
                gpus->vendor, mask_of(gpus));
    for (size_t i = 0; i < VARIABLES; i++) {
        const char *value = before.of[i].at;
        text_append(text, size, "%" PRIx64 ":%zx:%s%s", hash_of(own_value(i)),
                    value ? before.of[i].length + 1 : 0, value ? value : "", value ? ":" : "");
    }
    environment_set(setting_name(SETTING_RESOLVED_GPUS), text);
    memory_give(text, size);
}

/* A wrapper may have written the very value that perfrt had. What else it has written tells. */
static bool is_wrappers_too(const struct note *note, const struct values *now, size_t variable)
{
    const struct span mask = now->of[ZE_MASK];
    uint64_t number;
    if (variable == ZE_HIERARCHY)
        return mask.length && memchr(mask.at, '.', mask.length);
    return variable == ROCR && !note->before.of[ROCR].at &&
           span_to_number(now->of[ROCR], 10, &number) && number == note->local_rank &&
           span_is(now->of[now->of[HIP].at    ? HIP
                           : now->of[CUDA].at ? CUDA
                                              : ORDINAL],
                   "0");
}

/* False if the GPUs are still those of the note. Otherwise takes perfrt's part out of `values`. */
static bool undo_share(const struct note *note, struct values *values)
{
    const struct values now = *values;
    bool is_changed[VARIABLES];
    for (size_t i = 0; i < VARIABLES; i++)
        is_changed[i] = hash_of(now.of[i]) != note->hashes[i];
    if (note->vendor == VENDOR_NVIDIA ? !is_changed[CUDA]
        : note->vendor == VENDOR_INTEL
            ? !is_changed[ZE_MASK]
            : !(is_changed[ROCR] || is_changed[HIP] || is_changed[CUDA] || is_changed[ORDINAL]))
        return false;
    for (size_t i = 0; i < VARIABLES; i++)
        if (!is_changed[i] && !is_wrappers_too(note, &now, i))
            values->of[i] = note->before.of[i];
    return true;
}

bool gpu_share_yield_to_wrapper(void)
{
    struct note note;
    struct values values = own_values();
    if (!read_note(span_of(setting(SETTING_RESOLVED_GPUS)), &note) || !undo_share(&note, &values))
        return false;
    for (size_t i = 0; i < VARIABLES; i++) {
        const char *text = values.of[i].at ? memory_keep_text(values.of[i]) : NULL;
        if (text)
            environment_set(names[i], text);
        else if (!values.of[i].at)
            environment_unset(names[i]);
    }
    return true;
}

/* ---- What the other ranks on this host have, from the environments that they started with. */

enum { ENVIRONMENT_SIZE = 1 << 20, MOST_GENERATIONS = 4, CALM_LOOKS = 20 };
enum { PAUSE_NS = 10000000, PATIENCE_NS = 2000000000, NS_A_TICK = 10000000 };

struct survey {
    char *environment;
    size_t size;
    struct launcher_process daemon, rank;
    uint64_t daemons_values, own_values, own_gpus;
    struct findings {
        uint32_t ranks, undecided, alike, unlike;
        struct gpu_ownership ownership;
    } found;
};

static struct span value_in(const struct survey *survey, const char *name)
{
    const size_t length = strlen(name);
    for (const char *entry = survey->environment; entry < survey->environment + survey->size;
         entry += strlen(entry) + 1)
        if (!strncmp(entry, name, length) && entry[length] == '=')
            return span_of(entry + length + 1);
    return UNSET;
}

static bool read_values(struct survey *survey, int32_t pid, struct values *values)
{
    char path[40] = "";
    text_append(path, sizeof path, "/proc/%d/environ", pid);
    const long size = file_read_text(path, survey->environment, ENVIRONMENT_SIZE);
    survey->size = size > 0 ? (size_t)size : 0;
    for (size_t i = 0; i < VARIABLES; i++)
        values->of[i] = value_in(survey, names[i]);
    return size > 0;
}

static bool read_children(int32_t pid, const char *thread, char *text, size_t size)
{
    char path[64] = "";
    text_append(path, sizeof path, "/proc/%d/task/%s/children", pid, thread);
    return file_read_text(path, text, size) > 0;
}

/* Those of its youngest descendant that has other values than the daemon. */
static bool read_latest_values(struct survey *survey, int32_t pid, int generations,
                               struct values *values)
{
    char thread[12] = "", text[256];
    uint64_t child = 0;
    text_append(thread, sizeof thread, "%d", pid);
    if (generations && read_children(pid, thread, text, sizeof text))
        for (struct span rest = span_trim(span_of(text)); span_next_number(&rest, ' ', 10, &child);)
            continue;
    return (child && read_latest_values(survey, (int32_t)child, generations - 1, values)) ||
           (read_values(survey, pid, values) && hash_of_all(values) != survey->daemons_values);
}

/* The list is the last field of PERFRT_RESOLVED. */
static void add_its_cpus(const struct survey *survey, struct cpuset *taken)
{
    const char *text = value_in(survey, setting_name(SETTING_RESOLVED)).at;
    const char *field = text ? strrchr(text, ':') : NULL;
    struct cpu_list list = {0};
    struct problem ignored;
    if (field && cpu_list_parse(&list, span_of(field + 1), &ignored))
        for (uint32_t i = 0; i < list.count; i++)
            cpuset_add(taken, list.cpus[i]);
}

static void add_rank(struct survey *survey, int32_t pid)
{
    struct findings *found = &survey->found;
    struct process_stat stat;
    struct values values;
    struct note note;
    found->ranks++;
    if (pid == survey->rank.pid || proc_read_stat(pid, &stat) || stat.state == 'Z')
        return;
    if (!read_latest_values(survey, pid, MOST_GENERATIONS, &values)) {
        found->undecided++;
        return;
    }
    const bool is_placed =
        read_note(value_in(survey, setting_name(SETTING_RESOLVED_GPUS)), &note) &&
        !undo_share(&note, &values) && note.local_rank != UINT32_MAX;
    const bool is_alike = hash_of_all(is_placed ? &note.before : &values) == survey->own_values;
    ++*(is_alike ? &found->alike : &found->unlike);
    if (is_placed && note.gpus == survey->own_gpus) {
        add_its_cpus(survey, &found->ownership.taken);
    } else if (!is_placed && is_alike) {
        found->ownership.among.index += pid < survey->rank.pid;
        found->ownership.among.count++;
    }
}

static void add_ranks_of_thread(const char *thread, void *context)
{
    struct survey *survey = context;
    char text[4096];
    uint64_t pid;
    if (read_children(survey->daemon.pid, thread, text, sizeof text))
        for (struct span rest = span_trim(span_of(text)); span_next_number(&rest, ' ', 10, &pid);)
            add_rank(survey, (int32_t)pid);
}

/* False if some rank's wrapper has still not chosen by then. */
static bool await_choices(struct survey *survey, uint32_t ranks, uint64_t deadline_ns)
{
    const struct timespec pause = {0, PAUSE_NS};
    char threads[32] = "";
    text_append(threads, sizeof threads, "/proc/%d/task", survey->daemon.pid);
    for (uint32_t seen = 0, calm = 0;; sys(nanosleep, &pause, NULL)) {
        const bool was_asleep = survey->daemon.asleep;
        survey->found = (struct findings){.ownership = {GPUS_OF_RANK_ALONE, {0, 1}, {{0}}}};
        directory_each(threads, add_ranks_of_thread, survey);
        if (!survey->found.ranks || !launcher_inspect(survey->daemon.pid, &survey->daemon))
            return false;
        /* Some may have ended, after which a daemon may spin; and not every child is a rank. */
        calm = survey->found.ranks > seen ? 0 : calm + 1;
        const bool has_all = calm >= (was_asleep && survey->daemon.asleep ? 1 : CALM_LOOKS);
        if (survey->found.ranks - survey->found.undecided >= ranks ||
            (has_all && !survey->found.undecided))
            return true;
        if (clock_ns(CLOCK_BOOTTIME) > deadline_ns)
            return false;
        seen = survey->found.ranks;
    }
}

static void survey_ranks(struct survey *survey, uint32_t ranks, bool has_one_gpu,
                         struct gpu_ownership *ownership)
{
    const bool may_be_jobs = ownership->owner == GPUS_OF_JOB;
    struct values values;
    if (!launcher_find_rank(&survey->daemon, &survey->rank) ||
        !read_values(survey, survey->daemon.pid, &values))
        return;
    survey->daemons_values = hash_of_all(&values);
    if (survey->daemons_values == survey->own_values)
        return;
    /* No other rank need follow where a program gives its child other GPUs, long after the start.
     */
    const uint64_t since = may_be_jobs || survey->rank.pid == process_id()
                               ? clock_ns(CLOCK_BOOTTIME)
                               : survey->rank.start_ticks * NS_A_TICK;
    if (await_choices(survey, ranks, since + PATIENCE_NS) &&
        (!may_be_jobs || survey->found.unlike || (has_one_gpu && !survey->found.alike)))
        *ownership = survey->found.ownership;
}

void gpu_ownership_ask_ranks(const struct gpu_list *gpus, uint32_t ranks,
                             struct gpu_ownership *ownership)
{
    const struct values values = own_values();
    if (!hash_of_all(&values))
        return;
    struct survey survey = {.environment = memory_take(ENVIRONMENT_SIZE),
                            .own_values = hash_of_all(&values),
                            .own_gpus = mask_of(gpus)};
    if (!survey.environment)
        return;
    survey_ranks(&survey, ranks, gpus->count == 1, ownership);
    memory_give(survey.environment, ENVIRONMENT_SIZE);
}
