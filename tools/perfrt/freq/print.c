#include "tools/perfrt/freq/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/sysroot.h"
#include "tools/lib/json_text.h"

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
    printf("\nCPUs %s, driver %s\n", list, policy->driver);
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
    printf("  Governors  %s\n", policy->governors);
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
        printf(row, list, policy->settings.governor, freq_text(policy->settings.min).text,
               freq_text(policy->settings.max).text, freq_text(policy->current).text);
    }
    for (uint32_t i = 0; i < policies->count; i++)
        print_offer(policies, i);
    if (boost != BOOST_UNKNOWN)
        printf("\nBoost is %s.\n", boost == BOOST_ON ? "on" : "off");
}

static void print_hertz(const char *key, uint64_t khz)
{
    if (khz)
        printf(", \"%s\": %" PRIu64, key, khz * 1000);
    else
        printf(", \"%s\": null", key);
}

static void print_json_policy(const struct freq_policy *policy)
{
    uint32_t count = 0;
    uint64_t step;

    fputs("  {\"cpus\": [", stdout);
    for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
        if (cpuset_has(&policy->cpus, cpu))
            printf("%s%u", count++ ? ", " : "", cpu);
    fputs("], \"driver\": ", stdout);
    json_print_text(span_of(policy->driver), stdout);
    fputs(", \"governor\": ", stdout);
    json_print_text(span_of(policy->settings.governor), stdout);
    print_hertz("min", policy->settings.min);
    print_hertz("max", policy->settings.max);
    print_hertz("current", policy->current);
    print_hertz("lowest", policy->lowest);
    print_hertz("highest", policy->highest);
    print_hertz("base", policy->base);

    fputs(", \"steps\": [", stdout);
    count = 0;
    for (struct span rest = span_of(policy->steps), word; span_next(&rest, ' ', &word);)
        if (span_to_number(word, 10, &step))
            printf("%s%" PRIu64, count++ ? ", " : "", step * 1000);
    fputs("], \"governors\": [", stdout);
    count = 0;
    for (struct span rest = span_of(policy->governors), word; span_next(&rest, ' ', &word);)
        if (word.length) {
            fputs(count++ ? ", " : "", stdout);
            json_print_text(word, stdout);
        }
    fputs("]}", stdout);
}

void freq_print_json(const struct freq_policies *policies)
{
    static const char *const boosts[] = {"null", "false", "true"};

    printf("{\"schema\": 1, \"boost\": %s, \"policies\": [", boosts[read_boost()]);
    for (uint32_t i = 0; i < policies->count; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        print_json_policy(&policies->each[i]);
    }
    puts("]}");
}
