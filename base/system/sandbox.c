#include "base/system/sandbox.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/system/environment.h"
#include "base/text/text.h"

/* Each filter follows a step that has one of these codes, and its length as the operand. */
enum { FILTER_HOLDS = 0xffff, FILTER_WAS_REFUSED = 0xfffe, STEP_DIGITS = 16 };

bool sandbox_known_absent;

/* Static, since a filter may forbid getting memory. Steps are only appended. */
static SELDOM_TOUCHED struct filter_step steps[SANDBOX_MOST_STEPS + 1];
static uint32_t used;
static bool loaded, forbidden[512];
static SELDOM_TOUCHED char variable[32 + COUNT_OF(steps) * STEP_DIGITS];

static uint32_t filter_after(uint32_t at)
{
    return at + 1 + steps[at].operand;
}

static void write_variable(void)
{
    char *end = variable + sprintf(variable, "%s=", SANDBOX_VARIABLE);
    for (uint32_t i = 0; i < used; i++) {
        uint64_t word;
        memcpy(&word, &steps[i], sizeof word);
        end += sprintf(end, "%016" PRIx64, word);
    }
}

static void set_used(uint32_t count)
{
    /* Pairs with the load in steps_in_use(). */
    __atomic_store_n(&used, count, __ATOMIC_RELEASE);
    __atomic_store_n(&sandbox_known_absent, count == 0, __ATOMIC_SEQ_CST);
}

static bool parse(const char *text, size_t length)
{
    const size_t count = length / STEP_DIGITS;
    if (length % STEP_DIGITS || count > COUNT_OF(steps))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        if (!span_to_number((struct span){text + i * STEP_DIGITS, STEP_DIGITS}, 16, &word))
            return false;
        memcpy(&steps[i], &word, sizeof word);
    }
    for (uint32_t at = 0; at < count; at = filter_after(at))
        if (steps[at].code < FILTER_WAS_REFUSED || steps[at].operand >= count - at)
            return false;
    return true;
}

void sandbox_load(const char *text)
{
    const size_t length = text ? strlen(text) : 0;
    const bool is_valid = parse(text, length);
    if (!is_valid)
        steps[0] = (struct filter_step){.code = FILTER_HOLDS};
    set_used(is_valid ? (uint32_t)(length / STEP_DIGITS) : 1);
    if (length)
        write_variable();
    __atomic_store_n(&loaded, true, __ATOMIC_RELEASE);
}

static uint32_t steps_in_use(void)
{
    if (!__atomic_load_n(&loaded, __ATOMIC_ACQUIRE))
        sandbox_load(environment_get(SANDBOX_VARIABLE));
    return __atomic_load_n(&used, __ATOMIC_ACQUIRE);
}

static bool holds(uint32_t at)
{
    return __atomic_load_n(&steps[at].code, __ATOMIC_RELAXED) == FILTER_HOLDS;
}

bool sandbox_allows(long number, const long arguments[6])
{
    if (__atomic_load_n(&forbidden[(size_t)number % COUNT_OF(forbidden)], __ATOMIC_RELAXED))
        return false;
    for (uint32_t at = 0, end = steps_in_use(); at < end; at = filter_after(at))
        if (holds(at) &&
            !filter_program_allows(steps + at + 1, steps[at].operand, number, arguments))
            return false;
    return true;
}

void sandbox_forbid(long number)
{
    steps_in_use();
    __atomic_store_n(&forbidden[(size_t)number % COUNT_OF(forbidden)], true, __ATOMIC_RELAXED);
    __atomic_store_n(&sandbox_known_absent, false, __ATOMIC_SEQ_CST);
}

uint32_t sandbox_filter_count(void)
{
    uint32_t count = 0;
    for (uint32_t at = 0, end = steps_in_use(); at < end; at = filter_after(at))
        count += holds(at);
    return count;
}

uint32_t sandbox_add(const struct filter_step *added, uint32_t count)
{
    INVARIANT(count <= SANDBOX_MOST_STEPS);
    const uint32_t at = steps_in_use();
    /* Now, while memory can be had. The environment then holds the very text. */
    write_variable();
    environment_put(variable);
    /* The last step can only be a filter that forbids everything. */
    if (at == COUNT_OF(steps)) {
        steps[at - 1].code = FILTER_HOLDS;
        write_variable();
        return at;
    }
    if (count >= SANDBOX_MOST_STEPS - at)
        count = 0;
    steps[at] = (struct filter_step){.code = FILTER_HOLDS, .operand = count};
    for (uint32_t i = 0; i < count; i++)
        steps[at + 1 + i] = added[i];
    set_used(filter_after(at));
    write_variable();
    return at;
}

void sandbox_take_back(uint32_t filter)
{
    if (filter == COUNT_OF(steps))
        return;
    __atomic_store_n(&steps[filter].code, FILTER_WAS_REFUSED, __ATOMIC_RELAXED);
    write_variable();
}

const char *sandbox_variable(void)
{
    return sandbox_filter_count() ? variable : NULL;
}
