#include "backends/sockets/source.h"

#include <stddef.h>

#include "base/records/multiplexing.h"

static const struct socket_trouble stepped_back = {
    "the counter stepped back, as after a reset or a suspend", "repeat the measurement"};
static const struct socket_trouble never_ran = {
    "other events had all the counters of its PMU",
    "count fewer socket-wide events, or stop the other program that counts them"};

static uint64_t ahead(const struct socket_probe *probe, uint64_t from, uint64_t to)
{
    return to >= from ? to - from : probe->modulus - from + to;
}

static double most_within(const struct socket_probe *probe, uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? probe->most_per_second * 1e-9 * (double)(to_ns - from_ns) : 0;
}

static bool is_stale(const struct socket_counter *counter, uint64_t now_ns)
{
    const struct socket_probe *probe = &counter->probe;
    return probe->modulus && most_within(probe, counter->last_ns, now_ns) >= (double)probe->modulus;
}

/* A lower value is a wrap, unless the way forward is the longer one and there was no time for it.
 */
static bool has_stepped_back(const struct socket_counter *counter, uint64_t raw, uint64_t now_ns)
{
    const struct socket_probe *probe = &counter->probe;
    if (raw >= counter->last.raw)
        return false;
    if (counter->last.raw > probe->modulus)
        return true;
    const uint64_t forward = ahead(probe, counter->last.raw, raw);
    return forward > probe->modulus / 2 &&
           (double)forward > most_within(probe, counter->last_ns, now_ns);
}

static void add_sample(struct socket_counter *counter, const struct socket_sample *sample)
{
    const uint64_t counted = ahead(&counter->probe, counter->last.raw, sample->raw);
    const uint64_t enabled = sample->enabled_ns - counter->last.enabled_ns;
    const uint64_t running = sample->running_ns - counter->last.running_ns;
    const double coverage = multiplexed_coverage((double)running, (double)enabled);
    if (coverage == 1)
        counter->total += counted;
    else if (running)
        counter->total += (uint64_t)((double)counted / coverage);
    else if (sample->running_ns) /* it had no turn: go on at its mean rate */
        counter->total +=
            (uint64_t)((double)sample->raw * (double)enabled / (double)sample->running_ns);
    counter->enabled_ns += enabled;
    counter->running_ns += running;
}

void socket_counter_read(struct socket_counter *counter, uint64_t now_ns)
{
    struct socket_sample sample = {0};
    if (counter->lost || (counter->trouble = counter->probe.read(&counter->probe, &sample)))
        return;
    if (counter->probe.level) {
        counter->total = sample.raw;
    } else if (counter->last_ns && has_stepped_back(counter, sample.raw, now_ns)) {
        counter->trouble = &stepped_back;
        counter->lost = true;
    } else if (counter->last_ns && sample.enabled_ns && !sample.running_ns) {
        /* The first sample stays the last, so that this time is scaled up later. */
        counter->trouble = &never_ran;
        return;
    } else if (counter->last_ns) {
        counter->gaps += is_stale(counter, now_ns);
        add_sample(counter, &sample);
    }
    counter->last = sample;
    counter->last_ns = now_ns;
}

static uint64_t key_of(const struct socket_probe *probe)
{
    return span_hash(span_of(probe->path)) + probe->address;
}

static uint64_t check_of(const struct polled_value *polled)
{
    return span_hash((struct span){(const char *)polled, offsetof(struct polled_value, check)});
}

struct polled_value socket_counter_polled_value(const struct socket_counter *counter)
{
    struct polled_value polled = {.key = key_of(&counter->probe),
                                  .raw = counter->last.raw,
                                  .total = counter->total,
                                  .ns = counter->last_ns,
                                  .gaps = counter->gaps};
    polled.check = check_of(&polled);
    return polled;
}

void socket_counter_catch_up(struct socket_counter *counter, const struct polled_value *polled,
                             bool first)
{
    const struct socket_probe *probe = &counter->probe;
    if (!probe->modulus || counter->lost || polled->key != key_of(probe) ||
        polled->check != check_of(polled))
        return;
    if (first) {
        /* The two samples are at most a poll apart, in either order. */
        const bool is_older = polled->ns <= counter->last_ns;
        counter->follows =
            most_within(probe, polled->ns, counter->last_ns) < (double)probe->modulus;
        counter->poller_offset =
            polled->total + (is_older ? ahead(probe, polled->raw, counter->last.raw)
                                      : -ahead(probe, counter->last.raw, polled->raw));
        counter->poller_gaps = (uint32_t)polled->gaps;
        return;
    }
    const uint64_t total = polled->total - counter->poller_offset;
    if (!counter->follows || polled->ns <= counter->last_ns ||
        (int64_t)(total - counter->total) < 0)
        return;
    counter->gaps += (uint32_t)polled->gaps - counter->poller_gaps;
    counter->poller_gaps = (uint32_t)polled->gaps;
    counter->total = total;
    counter->last.raw = polled->raw;
    counter->last_ns = polled->ns;
}
