/* The most memory that the process had resident. */
#include "base/system/file.h"
#include "base/system/memory.h"
#include "markers/feature.h"
#include "markers/tally.h"

/* The user's groups come first, of which there may be 65,536. */
enum { STATUS_SIZE = 1 << 20 };

static const struct measure peak = {"memory.peak_bytes", .is_peak = true};
static struct record_tally *tally;

static void expect_end(void)
{
    tally_qualify(tally, RECORD_TALLY_UNKNOWN, "the process has not ended normally");
}

static void begin(bool forked)
{
    (void)forked;
    tally = tally_find(&peak, 0, span_of(NULL));
    expect_end();
}

/* Not getrusage(), whose figure includes the program that this one has replaced. */
static void end(enum record_state state)
{
    (void)state;
    /* Once main has ended, /proc/self/status tells of no memory. */
    char *const status = memory_take(STATUS_SIZE);
    uint64_t kib = 0;
    if (status && file_read_text("/proc/thread-self/status", status, STATUS_SIZE) > 0 &&
        text_number_after(status, "\nVmHWM:", &kib)) {
        tally_add(tally, kib << 10);
        tally_qualify(tally, 0, NULL);
    } else {
        tally_qualify(tally, RECORD_TALLY_UNKNOWN, "/proc could not be read");
    }
    memory_give(status, STATUS_SIZE);
}

const struct feature peak_memory_feature = {
    .process_begins = begin, .record_ends = end, .process_resumes = expect_end};
