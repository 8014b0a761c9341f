/* The kernel's cpufreq policies: sets of CPUs that have one governor and one pair of limits. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/machine/machine.h"
#include "base/settings/log.h"
#include "base/system/file.h"
#include "tools/lib/memory.h"
#include "tools/perfrt/freq/freq.h"

#define READ_TEXT(buffer, cpu, name)                                                               \
    sysroot_read(buffer, sizeof(buffer), POLICY_DIRECTORY "/%s", cpu, name)

static uint64_t read_number(uint32_t cpu, const char *name)
{
    uint64_t number;
    return sysroot_number(&number, POLICY_DIRECTORY "/%s", cpu, name) ? number : 0;
}

void freq_read_settings(uint32_t cpu, struct freq_settings *settings)
{
    READ_TEXT(settings->governor, cpu, "scaling_governor");
    settings->min = read_number(cpu, "scaling_min_freq");
    settings->max = read_number(cpu, "scaling_max_freq");
    settings->speed = read_number(cpu, "scaling_setspeed");
}

/* False for an offline CPU too: its policy refuses to be read, or lives on for others. */
static bool read_policy(uint32_t cpu, struct freq_policy *policy)
{
    char text[4096];
    uint64_t other;

    *policy = (struct freq_policy){.cpu = cpu};
    if (!READ_TEXT(policy->driver, cpu, "scaling_driver"))
        return false;
    if (!READ_TEXT(text, cpu, "affected_cpus"))
        READ_TEXT(text, cpu, "related_cpus");
    for (struct span rest = span_of(text), word; span_next(&rest, ' ', &word);)
        if (span_to_number(word, 10, &other))
            cpuset_add(&policy->cpus, (uint32_t)other);
    if (!cpuset_count(&policy->cpus))
        cpuset_add(&policy->cpus, cpu);

    READ_TEXT(policy->governors, cpu, "scaling_available_governors");
    READ_TEXT(policy->steps, cpu, "scaling_available_frequencies");
    policy->lowest = read_number(cpu, "cpuinfo_min_freq");
    policy->highest = read_number(cpu, "cpuinfo_max_freq");
    policy->base = read_number(cpu, "base_frequency");
    policy->current = read_number(cpu, "scaling_cur_freq");
    freq_read_settings(cpu, &policy->settings);
    return cpuset_has(&policy->cpus, cpu);
}

void freq_read_policies(const struct cpuset *cpus, struct freq_policies *policies)
{
    *policies =
        (struct freq_policies){.each = new_array(cpuset_count(cpus), sizeof *policies->each)};
    for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++) {
        struct freq_policy *policy = &policies->each[policies->count];
        if (!cpuset_has(cpus, cpu) || cpuset_has(&policies->covered, cpu) ||
            !read_policy(cpu, policy))
            continue;
        for (size_t i = 0; i < COUNT_OF(policy->cpus.words); i++)
            policies->covered.words[i] |= policy->cpus.words[i];
        policies->count++;
    }
}

struct writer {
    uint32_t cpu;
    bool failed;
    struct problem *problem;
};

static void write_text(struct writer *writer, const char *name, const char *value)
{
    char path[SYSROOT_PATH_SIZE], now[32];

    if (!*value)
        return;
    sysroot_path(path, POLICY_DIRECTORY "/%s", writer->cpu, name);
    const int fd = file_open(path, O_WRONLY | O_TRUNC);
    const int error = fd < 0 ? -fd : dprintf(fd, "%s\n", value) < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    /* A refusal does not matter where nothing had to change. */
    if (!error || writer->failed || (READ_TEXT(now, writer->cpu, name) && !strcmp(now, value)))
        return;
    writer->failed = true;
    problem_set(writer->problem, "cannot write %s to %s: %s%s", value, path, error_text(error),
                error == EACCES || error == EPERM || error == EROFS
                    ? "; that takes root, or write access from the administrator (Slurm has "
                      "srun --cpu-freq)"
                    : "");
}

static void write_number(struct writer *writer, const char *name, uint64_t khz)
{
    char text[24] = "";
    if (khz)
        snprintf(text, sizeof text, "%" PRIu64, khz);
    write_text(writer, name, text);
}

bool freq_write_settings(uint32_t cpu, const struct freq_settings *change, struct problem *problem)
{
    struct writer writer = {.cpu = cpu, .problem = problem};
    /* Older kernels refuse a minimum above the maximum, even between two writes. */
    const bool max_first = change->min > read_number(cpu, "scaling_max_freq");

    write_text(&writer, "scaling_governor", change->governor);
    if (max_first)
        write_number(&writer, "scaling_max_freq", change->max);
    write_number(&writer, "scaling_min_freq", change->min);
    if (!max_first)
        write_number(&writer, "scaling_max_freq", change->max);
    write_number(&writer, "scaling_setspeed", change->speed);
    return !writer.failed;
}

struct quantity freq_text(uint64_t khz)
{
    struct quantity shown = {"-"};
    if (khz)
        snprintf(shown.text, sizeof shown.text, "%.7g GHz", (double)khz / 1e6);
    return shown;
}
