#include "tools/report/read/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/memory.h"
#include "tools/report/read/decoder.h"

enum { LARGEST_MIB = 256 };

static const char DAMAGED[] = "is truncated or damaged; copy it again";

/* The next array of the file, which may lie past its end. */
static uint64_t take(uint64_t *offset, uint32_t count, size_t size)
{
    const uint64_t start = *offset;
    *offset += ROUND_UP((uint64_t)count * size, 8);
    return start;
}

static bool find_arrays(struct process_profile *profile, const char *bytes, size_t size)
{
    const struct profile_header *header = &profile->header;
    uint64_t end = sizeof *header;
    const uint64_t objects = take(&end, header->objects, sizeof *profile->objects);
    const uint64_t functions = take(&end, header->functions, sizeof *profile->functions);
    const uint64_t places = take(&end, header->places, sizeof *profile->places);
    const uint64_t nodes = take(&end, header->nodes, sizeof *profile->nodes);
    const uint64_t threads = take(&end, header->threads, sizeof *profile->threads);
    const uint64_t counts = take(&end, header->counts, sizeof *profile->counts);
    const uint64_t strings = take(&end, header->string_bytes, 1);
    if (end != size)
        return false;
    profile->objects = (const void *)(bytes + objects);
    profile->functions = (const void *)(bytes + functions);
    profile->places = (const void *)(bytes + places);
    profile->nodes = (const void *)(bytes + nodes);
    profile->threads = (const void *)(bytes + threads);
    profile->counts = (const void *)(bytes + counts);
    profile->strings = bytes + strings;
    return header->string_bytes && !*profile->strings &&
           !profile->strings[header->string_bytes - 1];
}

static bool code_is_sound(const struct process_profile *profile)
{
    const struct profile_header *header = &profile->header;
    bool sound = header->problem < header->string_bytes;
    for (uint32_t i = 0; i < header->objects; i++)
        sound &= profile->objects[i].path < header->string_bytes &&
                 profile->objects[i].build_id < header->string_bytes;
    for (uint32_t i = 0; i < header->functions; i++)
        sound &= profile->functions[i].object < header->objects &&
                 profile->functions[i].name < header->string_bytes;
    for (uint32_t i = 0; i < header->places; i++)
        sound &= profile->places[i].function < header->functions;
    return sound;
}

static bool stacks_are_sound(const struct process_profile *profile)
{
    const struct profile_header *header = &profile->header;
    SCOPED uint16_t *depths = new_array(header->nodes, sizeof *depths);
    for (uint32_t i = 0; i < header->nodes; i++) {
        const struct profile_node *node = &profile->nodes[i];
        if (node->place >= header->places || (node->parent >= i && node->parent < NODE_CUT))
            return false;
        depths[i] = (uint16_t)(node->parent < NODE_CUT ? depths[node->parent] + 1 : 1);
        if (depths[i] > PROFILE_MOST_FRAMES)
            return false;
    }
    for (uint32_t i = 0; i < header->counts; i++) {
        const struct profile_count *count = &profile->counts[i];
        if (count->thread >= header->threads ||
            (count->node >= header->nodes && count->node != PROFILE_NONE))
            return false;
    }
    return true;
}

/* These two return null, or what is wrong with the file. */
static const char *decode(struct process_profile *profile, char *bytes, size_t size)
{
    struct profile_header *header = (void *)bytes;
    if (size < sizeof *header || memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) != 0)
        return DAMAGED;
    if (header->version != PROFILE_VERSION)
        return new_string("has format version %u, and this perfrt reads version %d; use a newer "
                          "perfrt-report",
                          header->version, PROFILE_VERSION);
    profile->header = *header;
    header->checksum = 0;
    if (span_hash((struct span){bytes, size}) != profile->header.checksum ||
        !find_arrays(profile, bytes, size) || !code_is_sound(profile) || !stacks_are_sound(profile))
        return DAMAGED;
    for (uint32_t i = 0; i < header->threads; i++) {
        profile->samples += profile->threads[i].samples;
        profile->lost += profile->threads[i].lost;
        profile->truncated += profile->threads[i].truncated;
    }
    profile->problem =
        profile->strings[header->problem] ? profile->strings + header->problem : NULL;
    return NULL;
}

static const char *read_file(struct process_profile *profile, int file)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return "is no regular file";
    if (status.st_size > (off_t)LARGEST_MIB << 20)
        return new_string("is larger than any profile (%d MiB)", LARGEST_MIB);
    const size_t size = (size_t)status.st_size;
    char *bytes = new_array(size, 1);
    for (size_t done = 0; done < size;) {
        const ssize_t got = read(file, bytes + done, size - done);
        if (got <= 0)
            return got ? new_string("cannot be read: %s", strerror(errno)) : DAMAGED;
        done += (size_t)got;
    }
    return decode(profile, bytes, size);
}

static bool settings_ask_for_it(const struct process *process)
{
    static const char *const refusals[] = {"", "off", "0", "no", "false"};
    for (uint32_t i = 0; i < process->settings.count; i++) {
        struct span value = span_of(process->settings.items[i]);
        if (!span_skip(&value, "PERFRT_PROFILE="))
            continue;
        for (size_t r = 0; r < COUNT_OF(refusals); r++)
            if (span_is(span_trim(value), refusals[r]))
                return false;
        return true;
    }
    return false;
}

static struct process_profile read_beside(const struct process *process)
{
    const char *record = process->path ? process->path : "", *suffix = strrchr(record, '.');
    const size_t stem =
        suffix && !strcmp(suffix, RECORD_SUFFIX) ? (size_t)(suffix - record) : strlen(record);
    SCOPED_STRING path = new_string("%.*s" PROFILE_SUFFIX, (int)stem, record);
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && (errno == ENOENT || errno == ENAMETOOLONG))
        return (struct process_profile){.was_asked_for = settings_ask_for_it(process)};

    struct process_profile profile = {.was_asked_for = true};
    const char *fault =
        file < 0 ? new_string("cannot be read: %s", strerror(errno)) : read_file(&profile, file);
    if (fault)
        profile = (struct process_profile){
            .was_asked_for = true, .is_damaged = true, .problem = new_string("%s %s", path, fault)};
    if (file >= 0)
        close(file);
    return profile;
}

/* The most CPU time that one thread has no samples of, among those that lack more than `share` of
 * theirs. Threads in a folded row count by their mean, as brief ones are never sampled. */
static double longest_unsampled(const struct process_profile *profile,
                                const struct process *process, double share)
{
    SCOPED uint32_t *positions = profile_thread_positions(profile, process);
    SCOPED double *sampled = new_array(process->thread_count, sizeof *sampled);
    for (uint32_t i = 0; i < profile->header.threads; i++) {
        const struct profile_thread *row = &profile->threads[i];
        const double kept =
            row->lost ? (double)row->samples / ((double)row->samples + (double)row->lost) : 1;
        if (positions[i] != PROFILE_NONE)
            sampled[positions[i]] += kept * (double)row->covered_ns / 1e9;
    }
    double longest = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const double all = thread_known_cpu_time(process, &process->threads[t]).number;
        if (all - sampled[t] > share * all)
            longest = fmax(longest, (all - sampled[t]) / fmax(process->threads[t].threads, 1));
    }
    return longest;
}

/* For what the observer could not tell itself. Null if nothing notable is missing. */
static const char *why_incomplete(const struct process_profile *profile,
                                  const struct process *process)
{
    static const double NOTABLE_SECONDS = 0.1, LATEST_START_SECONDS = 0.3;
    const bool has_file = profile->strings;
    if (profile->header.flags & PROFILE_IS_FINAL)
        return longest_unsampled(profile, process, 0.5) < LATEST_START_SECONDS
                   ? NULL
                   : "the observer missed most of a thread, as when it is stopped or gets no CPU; "
                     "repeat the run";
    /* If both were killed, nothing tells how much is missing. */
    if (longest_unsampled(profile, process, 0) < NOTABLE_SECONDS &&
        !(has_file && process->state == PROCESS_KILLED))
        return NULL;
    if (process->state == PROCESS_RUNNING)
        return "the profile of a running process is saved only now and then; ask again at its end";
    if (has_file)
        return "the profile ends early, as the observer ended before the process; repeat the run";
    if (!(process->header.flags & RECORD_IS_OBSERVED))
        return "no observer followed the process; start it with `perfrt run`, and heed its "
               "warnings";
    return "there is no profile, as the observer was killed, stopped, late or out of file "
           "descriptors, or the " PROFILE_SUFFIX " file was not copied with its record";
}

static void find_profile(const struct process *process, void *result)
{
    struct process_profile *profile = result;
    *profile = read_beside(process);
    if (profile->was_asked_for && !profile->problem && !process_is_short_commands(process))
        profile->problem = why_incomplete(profile, process);
}

struct process_profile profile_read(const struct process *process)
{
    return *(const struct process_profile *)process_derived(process, sizeof(struct process_profile),
                                                            find_profile);
}

static uint32_t index_of(const struct process *process, record_ref block, uint32_t type)
{
    const uint32_t at = block / RECORD_ALIGN;
    return block % RECORD_ALIGN == 0 && at < process->block_count &&
                   process->blocks[at].type == type
               ? process->blocks[at].index
               : PROFILE_NONE;
}

uint32_t *profile_thread_positions(const struct process_profile *profile,
                                   const struct process *process)
{
    SCOPED uint32_t *by_row = new_array(process->thread_count, sizeof *by_row);
    for (uint32_t t = 0; t < process->thread_count; t++)
        by_row[process->threads[t].row] = t;
    uint32_t *positions = new_array(profile->header.threads, sizeof *positions);
    for (uint32_t i = 0; i < profile->header.threads; i++) {
        const uint32_t row = index_of(process, profile->threads[i].block, RECORD_THREAD);
        positions[i] = row < process->thread_count ? by_row[row] : PROFILE_NONE;
    }
    return positions;
}

bool profile_find_region(const struct process *process, const struct thread *thread,
                         record_ref block, uint32_t *position)
{
    *position = block ? index_of(process, block, RECORD_REGION) : NO_PARENT;
    return !block || *position < thread->region_count;
}

bool profile_is_outside(const struct process *process, const struct thread *thread,
                        record_ref block, uint32_t kinds)
{
    uint32_t r = NO_PARENT;
    if (!profile_find_region(process, thread, block, &r))
        return false;
    for (; r != NO_PARENT; r = thread->regions[r].parent)
        if (kinds >> thread->regions[r].kind & 1)
            return false;
    return true;
}
