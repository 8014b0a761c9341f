/* `perfrt bench`: decides which figures to measure, and has them measured and printed. */
#include "tools/perfrt/bench/bench.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"
#include "tools/lib/chosen_cpus.h"
#include "tools/perfrt/bench/options.h"
#include "tools/perfrt/bench/print.h"
#include "tools/perfrt/bench/sizes.h"
#include "tools/perfrt/bench/team.h"
#include "tools/perfrt/bench/work.h"
#include "tools/perfrt/commands.h"

static bool choose_set(const char *isa, struct bench *bench, struct problem *problem)
{
    char offered[64] = "";

    for (const struct kernel_set *set = kernel_sets; set->name; set++) {
        if (set->runs_here && !set->runs_here())
            continue;
        bench->set = set;
        if (!isa || span_is(span_trim(span_of(isa)), set->name))
            return true;
        text_append(offered, sizeof offered, "%s%s", *offered ? ", " : "", set->name);
    }
    if (!*offered)
        return problem_set(problem, "there are kernels only for x86-64 and arm64");
    return problem_set(problem, "--isa is '%s'; this machine runs %s", isa, offered);
}

static bool choose_cpus(const char *expression, struct bench *bench, struct problem *problem)
{
    struct cpuset usable, seen = {0};

    affinity_reachable(&usable);
    if (!chosen_cpus(expression, &usable, &bench->cpus, problem))
        return false;
    for (uint32_t i = 0; i < bench->cpus.count; i++) {
        const uint32_t cpu = bench->cpus.cpus[i];
        if (cpuset_has(&seen, cpu))
            return problem_set(problem, "-c names CPU %u twice; each thread needs its own", cpu);
        cpuset_add(&seen, cpu);
    }
    return true;
}

/* A size of perfrt's own choice that will not do costs one figure; the user's stops the command. */
static bool add_figure(struct bench *bench, struct figure figure, struct problem *problem)
{
    const uint64_t total = figure.bytes * figure.threads, room = free_memory();
    const bool given = figure.level == LEVEL_GIVEN;

    figure.bytes = work_fit(bench, figure.kernel, figure.bytes);
    if (!figure.reason && total > room) {
        if (given)
            return problem_set(problem, "--size is %s, but only %s of memory is free",
                               size_text(total).text, size_text(room).text);
        figure.reason = "too little memory is free";
    } else if (!figure.reason && !figure.bytes) {
        if (given)
            return problem_set(problem, "--size is too small for %s, which needs %s",
                               kernel_names[figure.kernel],
                               figure.kernel == KERNEL_LATENCY ? "at least the stride"
                                                               : "512 bytes an array and thread");
        figure.reason = "the level is smaller than one step of the kernel";
    }
    bench->figures[bench->figure_count++] = figure;
    return true;
}

static bool plan_kernel(enum kernel kernel, const struct bench_options *options,
                        struct bench *bench, struct problem *problem)
{
    const uint32_t threads = kernel == KERNEL_LATENCY ? 1 : bench->cpus.count;
    const struct cpu_list cpus = cpu_list_part(&bench->cpus, 0, threads);
    struct level_size sizes[LEVEL_COUNT] = {[LEVEL_GIVEN].bytes = options->bytes / threads};
    struct figure figure = {.kernel = kernel, .threads = threads};

    if (kernel_is_peak(kernel)) {
        bench->figures[bench->figure_count++] = figure;
        return true;
    }
    sizes_for_levels(&cpus, sizes);
    for (figure.level = LEVEL_L1; figure.level < LEVEL_COUNT; figure.level++) {
        const struct level_size *size = &sizes[figure.level];
        figure.bytes = size->bytes;
        figure.reason = size->reason;
        if ((options->levels ? options->levels >> figure.level & 1 : size->exists) &&
            !add_figure(bench, figure, problem))
            return false;
    }
    return true;
}

static bool plan(const struct bench_options *options, struct bench *bench, struct problem *problem)
{
    bench->seconds = options->seconds;
    bench->random_order = options->random_order;
    bench->stride = options->stride;
    if (!choose_set(options->isa, bench, problem) ||
        !choose_cpus(options->expression, bench, problem))
        return false;
    for (enum kernel kernel = KERNEL_LOAD; kernel < KERNEL_COUNT; kernel++)
        if (options->kernels >> kernel & 1 && !plan_kernel(kernel, options, bench, problem))
            return false;
    return true;
}

static bool measure(struct bench *bench, struct problem *problem)
{
    for (uint32_t i = 0; i < bench->figure_count; i++)
        if (!bench->figures[i].reason && !team_measure(bench, &bench->figures[i], problem))
            return false;
    return true;
}

static bool save(const struct bench *bench, const char *output, struct problem *problem)
{
    char path[PATH_MAX] = "";
    struct stat status;

    if (*output && output[strlen(output) - 1] == '/')
        directory_make(output, 8);
    const bool is_directory = stat(output, &status) == 0 && S_ISDIR(status.st_mode);
    text_append(path, sizeof path, "%s%s", output, is_directory ? "/ceilings.json" : "");
    FILE *file = fopen(path, "we");
    if (file) {
        bench_print_json(bench, file);
        const bool written = !ferror(file);
        if (fclose(file) == 0 && written)
            return true;
    }
    return problem_set(problem, "cannot write %s: %s", path, error_text(errno));
}

int command_bench(int argc, char **argv)
{
    struct bench_options options;
    struct bench bench = {0};
    struct problem problem;

    if (!bench_read_options(argc, argv, &options, &problem)) {
        complain("%s", problem.text);
        return EXIT_USAGE;
    }
    if (options.help) {
        fputs(bench_usage, stdout);
        return EXIT_SUCCESS;
    }
    settings_load();
    if (plan(&options, &bench, &problem) && measure(&bench, &problem)) {
        (options.json ? bench_print_json : bench_print_table)(&bench, stdout);
        if (!options.output || save(&bench, options.output, &problem))
            return EXIT_SUCCESS;
    }
    complain("%s", problem.text);
    return EXIT_FAILURE;
}
