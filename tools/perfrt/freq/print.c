/* cpufreq policies, for people and for programs. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/machine/machine.h"
#include "tools/lib/json.h"
#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/perfrt/freq/freq.h"

enum boost { BOOST_UNKNOWN, BOOST_OFF, BOOST_ON };

static enum boost read_boost(void)
{
    char text[8];

    if (sysroot_read(text, sizeof text, "/sys/devices/system/cpu/intel_pstate/no_turbo"))
        return *text == '0' ? BOOST_ON : BOOST_OFF;
    if (sysroot_read(text, sizeof text, "/sys/devices/system/cpu/cpufreq/boost"))
        return *text == '0' ? BOOST_OFF : BOOST_ON;
    return BOOST_UNKNOWN;
}

static bool offer_the_same(const struct freq_policy *a, const struct freq_policy *b)
{
    return a->lowest == b->lowest && a->highest == b->highest && a->base == b->base &&
           !strcmp(a->driver, b->driver) && !strcmp(a->governors, b->governors) &&
           !strcmp(a->steps, b->steps);
}

/* Once for all the policies that are like the one at `first`. */
static void print_offer(const struct freq_policies *policies, uint32_t first)
{
    const struct freq_policy *policy = &policies->each[first];
    struct cpuset cpus = {0};
    char list[1024];
    uint64_t step;

    for (uint32_t i = 0; i < policies->count; i++) {
        if (!offer_the_same(policy, &policies->each[i]))
            continue;
        if (i < first)
            return;
        for (size_t word = 0; word < COUNT_OF(cpus.words); word++)
            cpus.words[word] |= policies->each[i].cpus.words[word];
    }
    cpuset_format(&cpus, list, sizeof list);
    print("\nCPUs %s, driver %s\n", list, policy->driver);
    if (policy->lowest && policy->highest)
        printf("  Range      %s to %s\n", freq_text(policy->lowest).text,
               freq_text(policy->highest).text);
    if (policy->base)
        printf("  Base       %s\n", freq_text(policy->base).text);
    if (*policy->steps) {
        fputs("  Steps     ", stdout);
        for (struct span rest = span_of(policy->steps), word; span_next(&rest, ' ', &word);)
            if (span_to_number(word, 10, &step))
                printf(" %.7g", (double)step / 1e6);
        puts(" GHz");
    }
    print("  Governors  %s\n", policy->governors);
}

void freq_print_table(const struct freq_policies *policies)
{
    static const char row[] = "%-12s %-13s %12s %12s %12s\n";
    const enum boost boost = read_boost();
    char list[1024];

    printf(row, "CPUs", "Governor", "Minimum", "Maximum", "Current");
    for (uint32_t i = 0; i < policies->count; i++) {
        const struct freq_policy *policy = &policies->each[i];
        cpuset_format(&policy->cpus, list, sizeof list);
        print(row, list, policy->settings.governor, freq_text(policy->settings.min).text,
              freq_text(policy->settings.max).text, freq_text(policy->current).text);
    }
    for (uint32_t i = 0; i < policies->count; i++)
        print_offer(policies, i);
    if (boost != BOOST_UNKNOWN)
        printf("\nBoost is %s.\n", boost == BOOST_ON ? "on" : "off");
}

static void put_hertz(struct json *json, const char *key, uint64_t khz)
{
    json_put_number(json, key, khz ? 1000 * (double)khz : NAN);
}

static void put_policy(struct json *json, const struct freq_policy *policy)
{
    uint64_t step;

    IN_ARRAY(json, "cpus")
        for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
            if (cpuset_has(&policy->cpus, cpu))
                json_put_integer(json, NULL, cpu);
    json_put_text(json, "driver", policy->driver);
    json_put_text(json, "governor", policy->settings.governor);
    put_hertz(json, "min", policy->settings.min);
    put_hertz(json, "max", policy->settings.max);
    put_hertz(json, "current", policy->current);
    put_hertz(json, "lowest", policy->lowest);
    put_hertz(json, "highest", policy->highest);
    put_hertz(json, "base", policy->base);
    IN_ARRAY(json, "steps")
        for (struct span rest = span_of(policy->steps), word; span_next(&rest, ' ', &word);)
            if (span_to_number(word, 10, &step))
                json_put_integer(json, NULL, step * 1000);
    IN_ARRAY(json, "governors")
        for (struct span rest = span_of(policy->governors), word; span_next(&rest, ' ', &word);) {
            SCOPED_STRING governor = new_string("%.*s", (int)word.length, word.at);
            if (*governor)
                json_put_text(json, NULL, governor);
        }
}

void freq_print_json(const struct freq_policies *policies)
{
    struct json *json = &(struct json){.out = stdout};
    const enum boost boost = read_boost();

    IN_OBJECT(json, NULL) {
        json_put_integer(json, "schema", 1);
        if (boost == BOOST_UNKNOWN)
            json_put_null(json, "boost");
        else
            json_put_flag(json, "boost", boost == BOOST_ON);
        IN_LINES(json, "policies")
            for (uint32_t i = 0; i < policies->count; i++)
                IN_OBJECT(json, NULL)
                    put_policy(json, &policies->each[i]);
    }
}
