/* The most memory that the process had resident, and what it had in swap at its end. */
#include "base/records/reasons.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "markers/feature.h"
#include "markers/tally.h"

/* The user's groups come first, of which there may be 65,536. */
enum { USUAL_STATUS_SIZE = 4096, MOST_STATUS_SIZE = 1 << 20 };

static const struct measure peak = {"memory.peak_bytes", .is_peak = true},
                            swapped = {.name = "memory.swapped_bytes"};
static struct record_tally *peak_tally, *swapped_tally;

static void expect_end(void)
{
    tally_qualify(peak_tally, RECORD_TALLY_UNKNOWN, TALLY_AWAITS_END);
    tally_qualify(swapped_tally, RECORD_TALLY_UNKNOWN, TALLY_AWAITS_END);
}

static void begin(bool forked)
{
    (void)forked;
    peak_tally = tally_find(&peak, 0, span_of(NULL));
    swapped_tally = tally_find(&swapped, 0, span_of(NULL));
    expect_end();
}

static void take(struct record_tally *tally, const char *status, const char *label)
{
    uint64_t kib = 0;
    if (status && text_number_after(status, label, &kib)) {
        tally_set(tally, kib << 10);
        tally_qualify(tally, 0, NULL);
    } else {
        tally_qualify(tally, RECORD_TALLY_UNKNOWN, "/proc could not be read");
    }
}

/* Not getrusage(), whose figure includes the program that this one has replaced. */
static void end(enum record_state state)
{
    (void)state;
    /* Once main has ended, /proc/self/status tells of no memory. */
    size_t size = USUAL_STATUS_SIZE;
    char *status = memory_take(size);
    while (status && file_read_text("/proc/thread-self/status", status, size) == (long)size - 1 &&
           size < MOST_STATUS_SIZE) {
        memory_give(status, size);
        status = memory_take(size *= 16);
    }
    take(peak_tally, status, "\nVmHWM:");
    take(swapped_tally, status, "\nVmSwap:");
    memory_give(status, size);
}

const struct feature peak_memory_feature = {
    .process_begins = begin, .record_ends = end, .process_resumes = expect_end};
