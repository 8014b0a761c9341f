#include "base/records/handover.h"

#include <string.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { WORDS = sizeof(struct handover) / sizeof(uint64_t), WORD_DIGITS = 16 };
enum { MOST_CPU_NS_OF_NEW_CHILD = 10000000 };

bool handover_is_expected(char *const environment[])
{
    for (; environment && *environment; environment++)
        if (!strncmp(*environment, "LD_PRELOAD=", strlen("LD_PRELOAD=")) &&
            strstr(*environment, "libperfrt"))
            return true;
    return false;
}

bool handover_from_creation(struct handover *handover)
{
    const uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    *handover =
        (struct handover){.flags = HANDOVER_ALL_KNOWN, .at_ns = clock_ns(CLOCK_MONOTONIC) - cpu_ns};
    return cpu_ns && cpu_ns < MOST_CPU_NS_OF_NEW_CHILD;
}

/* Without the directory, which execvp() has yet to find. */
static uint64_t hash_of_file(const char *path)
{
    return span_hash(span_of(path ? path_file_name(path) : NULL));
}

void handover_write(struct handover handover, const char *path, struct handover_entry *entry)
{
    handover.pid = (uint64_t)process_id();
    handover.file_hash = hash_of_file(path);
    uint64_t words[WORDS];
    memcpy(words, &handover, sizeof words);
    memcpy(entry->text, HANDOVER_PREFIX, sizeof HANDOVER_PREFIX);
    char *digit = entry->text + strlen(HANDOVER_PREFIX);
    for (size_t word = 0; word < WORDS; word++)
        for (int shift = 60; shift >= 0; shift -= 4)
            *digit++ = "0123456789abcdef"[words[word] >> shift & 15];
    *digit = '\0';
}

bool handover_read(const char *digits, struct handover *handover)
{
    uint64_t words[WORDS];
    if (!digits || strlen(digits) != HANDOVER_DIGITS)
        return false;
    for (size_t word = 0; word < WORDS; word++)
        if (!span_to_number((struct span){digits + word * WORD_DIGITS, WORD_DIGITS}, 16,
                            &words[word]))
            return false;
    memcpy(handover, words, sizeof words);
    return true;
}

bool handover_is_for_file(const struct handover *handover, const char *path)
{
    return handover->file_hash == hash_of_file(path);
}

void handover_offer(const char *path)
{
    static struct handover_entry entry;
    struct handover handover;
    if (!handover_is_expected(environ) || !handover_from_creation(&handover))
        return;
    /* It was created earlier by as long as it has waited for a CPU. */
    char text[96];
    uint64_t waited_ns = 0;
    if (file_read_text("/proc/self/schedstat", text, sizeof text) > 0 &&
        text_number_after(text, " ", &waited_ns))
        handover.at_ns -= waited_ns;
    handover_write(handover, path, &entry);
    environment_put(entry.text);
}
