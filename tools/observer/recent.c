/* The latest samples' functions, for `perfrt top`. They are noted only while one asks, and go to it
 * through memory: a file for each rank at each refresh would load the job's file system. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/records/recent_format.h"
#include "base/system/file.h"
#include "tools/lib/keyset.h"
#include "tools/lib/program.h"
#include "tools/observer/sampling.h"

enum { MOST_SAMPLES = 1 << 15, MOST_STRING_BYTES = 4 << 20, LONGEST_TEXT = 4096 };

static struct {
    struct recent_sample *samples; /* a ring, which owns the rest; null while nobody asks */
    uint64_t count;
    uint64_t whole_from_ns, wanted_until_ns;
    struct keyset texts; /* each with its offset */
    char *strings;
    uint32_t string_bytes;
} recent;

static uint32_t add_text(const char *text)
{
    const struct key *known = keyset_find(&recent.texts, 0, text);
    const size_t length = strlen(text);
    if (known || length > LONGEST_TEXT || recent.string_bytes > MOST_STRING_BYTES)
        return known ? known->value : 0;
    const uint32_t offset = recent.string_bytes;
    OWNED_BY(recent.samples) {
        keyset_add(&recent.texts, 0, text)->value = offset;
        for (size_t i = 0; i <= length; i++)
            *APPEND(recent.strings, recent.string_bytes) = text[i];
    }
    return offset;
}

/* As in the report, a Python function stands for the interpreter that runs it. */
static struct code_frame telling_frame(const struct code_frame frames[], uint32_t count)
{
    struct span file = span_of(path_file_name(frames->object->path));
    span_skip(&file, "lib");
    for (uint32_t i = span_skip(&file, "python") ? 0 : count; i < count; i++)
        if (frames[i].object->kind == OBJECT_GENERATED)
            return frames[i];
    return *frames;
}

void recent_note(const struct sampled *process, const struct sampler *sampler, uint64_t at_ns,
                 const struct code_frame frames[], uint32_t count)
{
    if (recent.samples && at_ns > recent.wanted_until_ns) {
        release(recent.samples);
        memset(&recent, 0, sizeof recent);
    }
    if (!recent.samples)
        return;
    const struct code_frame frame = telling_frame(frames, count);
    const struct code_function function =
        process->profile.module->function_at(process->profile.space, frame);
    struct recent_sample *sample = &recent.samples[recent.count++ % MOST_SAMPLES];
    if (sample->at_ns > recent.whole_from_ns)
        recent.whole_from_ns = sample->at_ns;
    *sample = (struct recent_sample){.at_ns = at_ns,
                                     .weight_ns = sampler->period_ns,
                                     .start = function.start,
                                     .task = sampler->thread->task,
                                     .tid = sampler->tid,
                                     .kind = frame.object->kind,
                                     .file = add_text(path_file_name(frame.object->path)),
                                     .name = add_text(function.name ? function.name : "")};
}

void recent_answer(int connection, const struct observer_message *question, uint64_t drained_ns,
                   const char *problem)
{
    if (!recent.samples) {
        recent.samples = new_array(MOST_SAMPLES, sizeof *recent.samples);
        recent.whole_from_ns = drained_ns;
        add_text("");
    }
    if (question->functions.wanted_until_ns > recent.wanted_until_ns)
        recent.wanted_until_ns = question->functions.wanted_until_ns;
    const uint64_t from_ns = question->functions.from_ns;
    struct recent_header header = {.from_ns = from_ns > recent.whole_from_ns ? from_ns
                                                                             : recent.whole_from_ns,
                                   .until_ns = drained_ns,
                                   .problem = add_text(problem)};
    SCOPED struct recent_sample *chosen = NULL;
    for (uint64_t i = 0; i < recent.count && i < MOST_SAMPLES; i++)
        if (recent.samples[i].at_ns > header.from_ns && recent.samples[i].at_ns <= header.until_ns)
            *APPEND(chosen, header.samples) = recent.samples[i];
    const size_t size = header.samples * sizeof *chosen;
    const int file = memfd_create("perfrt-recent", MFD_CLOEXEC);
    if (file < 0)
        return;
    if (!file_write_at(file, &header, sizeof header, 0) &&
        (!size || !file_write_at(file, chosen, size, sizeof header)) &&
        !file_write_at(file, recent.strings, recent.string_bytes, sizeof header + size))
        observer_answer_with(connection, (uint32_t)(sizeof header + size + recent.string_bytes),
                             file);
    close(file);
}
