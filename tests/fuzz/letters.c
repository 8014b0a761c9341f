/* A message to the observer, and the sums of short commands. The input is taken for a whole
 * message, and then for the record in a sound one. */
#include <string.h>

#include "tests/fuzz/support/target.h"
#include "tools/lib/memory.h"
#include "tools/lib/record_reader.h"
#include "tools/observer/watched.h"

/* What the sums need of the observer's other parts. */
const char *records = "run";

void host_note(const char *warning)
{
    REQUIRE(*warning);
}

void host_add_failure(struct span program, int status)
{
    (void)program;
    (void)status;
}

void host_count_record(void)
{
}

void host_note_run(void)
{
}

static void take(const struct observer_message *start, struct span input)
{
    const size_t head = start ? sizeof *start : 0, size = head + input.length;
    /* As in the inbox, but with no room after it. */
    char *bytes = new_array(size + !size, 1);
    struct letter letter = {0};
    if (start)
        memcpy(bytes, start, head);
    memcpy(bytes + head, input.at, input.length);
    if (letter_parse(&letter, bytes, size, records)) {
        REQUIRE(letter.record.at + letter.record.length <= bytes + size);
        REQUIRE(!letter.path || letter.path + strlen(letter.path) < bytes + size);
        REQUIRE(letter.message.type != PROCESS_HAS_BEGUN ||
                (!strncmp(letter.destination, "run/", 4) && !strstr(letter.destination, "/..")));
    }
    if (letter.record.length)
        short_commands_add(letter.record, true);
    release(bytes);
}

static void run(struct span input)
{
    struct observer_message message = {.version = OBSERVER_VERSION,
                                       .type = PROCESS_HAS_ENDED,
                                       .record_size = (uint32_t)input.length};
    take(NULL, input);
    take(&message, input);
    message.type = PROCESS_HAS_BEGUN;
    message.record_size = 0;
    message.destination_size = (uint32_t)strnlen(input.at, input.length) + 1;
    message.path_size = (uint32_t)input.length - message.destination_size;
    take(&message, input);
}

const struct fuzz_target fuzz_target = {.seed_files = "tests/records/*" RECORD_SUFFIX, .run = run};
