/* `perfrt bench`: decides which figures to measure, and has them measured and printed. */
#include "tools/perfrt/bench/bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/settings/log.h"
#include "base/system/file.h"
#include "tools/lib/option_values.h"
#include "tools/lib/options.h"
#include "tools/lib/output_file.h"

enum pointer_order { ORDER_NOT_GIVEN, ORDER_STRIDE, ORDER_RANDOM };

static struct bench bench = {.seconds = 0.2};
static struct {
    const char *cpus, *isa, *output;
    uint32_t kernels, levels; /* a bit for each; none means all that exist */
    uint64_t bytes;
    enum pointer_order order;
    enum output_format format;
} given = {.cpus = "auto"};

static uint64_t read_size(const char *name, const char *value)
{
    static const struct unit units[] = {
        {"", 1},         {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
        {"TB", 1e12},    {"K", 0x1p10},   {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40},
        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0}};
    double amount;

    if (!amount_parse(span_of(value), units, &amount) || amount < 1 || amount > 0x1p60)
        bad_usage("%s is '%s'; use a size such as 4096, 32kB or 1.5GiB", name, value);
    return (uint64_t)(amount + 0.5);
}

static void take_size(const struct option_use *use)
{
    given.bytes = read_size(use->name, use->value);
    given.levels |= 1U << LEVEL_GIVEN;
}

static void take_stride(const struct option_use *use)
{
    bench.stride = read_size(use->name, use->value);
    if (bench.stride % sizeof(void *))
        bad_usage("--stride is '%s'; use a multiple of %zu bytes", use->value, sizeof(void *));
}

static void take_time(const struct option_use *use)
{
    static const struct unit units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"min", 60}, {0}};
    if (!amount_parse(span_of(use->value), units, &bench.seconds))
        bad_usage("--time is '%s'; use a time such as 2s or 50ms", use->value);
}

static uint32_t bit_of(struct span word, const char *const names[], uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (span_is(word, names[i]))
            return 1U << i;
    return 0;
}

static void take_kernels(const struct option_use *use)
{
    for (struct span rest = span_of(use->value), word; span_next(&rest, ',', &word);) {
        const uint32_t bits = span_is(word, "peak") ? 1U << KERNEL_PEAK_DP | 1U << KERNEL_PEAK_SP
                                                    : bit_of(word, kernel_names, KERNEL_COUNT);
        if (!bits)
            bad_usage("'%.*s' is no kernel; use %s", SPAN_ARGS(word), option_choices(use->option));
        given.kernels |= bits;
    }
}

static void take_levels(const struct option_use *use)
{
    for (struct span rest = span_of(use->value), word; span_next(&rest, ',', &word);) {
        const uint32_t bit =
            span_is(word, "mem") ? 1U << LEVEL_MEMORY : bit_of(word, level_names, LEVEL_GIVEN);
        if (!bit)
            bad_usage("'%.*s' is no level; use %s", SPAN_ARGS(word), option_choices(use->option));
        given.levels |= bit;
    }
}

static const struct kernel_set *choose_set(void)
{
    char offered[64] = "";

    for (const struct kernel_set *set = kernel_sets; set->name; set++) {
        if (set->runs_here && !set->runs_here())
            continue;
        if (!given.isa || span_is(span_trim(span_of(given.isa)), set->name))
            return set;
        text_append(offered, sizeof offered, "%s%s", *offered ? ", " : "", set->name);
    }
    if (!*offered)
        give_up("there are kernels only for x86-64 and arm64");
    give_up("--isa is '%s'; this machine runs %s", given.isa, offered);
}

static void choose_cpus(void)
{
    struct cpuset usable, seen = {0};

    affinity_reachable(&usable);
    bench.cpus = chosen_cpus(given.cpus, &usable);
    for (uint32_t i = 0; i < bench.cpus.count; i++) {
        const uint32_t cpu = bench.cpus.cpus[i];
        if (cpuset_has(&seen, cpu))
            give_up("-c names CPU %u twice; each thread needs its own", cpu);
        cpuset_add(&seen, cpu);
    }
}

/* A size of perfrt's own choice that will not do costs one figure; the user's stops the command. */
static void add_figure(struct figure figure)
{
    const uint64_t total = figure.bytes * figure.threads, room = free_memory();

    figure.bytes = work_fit(&bench, figure.kernel, figure.bytes);
    if (!figure.reason && total > room) {
        if (figure.level == LEVEL_GIVEN)
            give_up("--size is %s, but only %s of memory is free", size_text(total).text,
                    size_text(room).text);
        figure.reason = "too little memory is free";
    } else if (!figure.reason && !figure.bytes) {
        if (figure.level == LEVEL_GIVEN)
            give_up("--size is too small for %s, which needs %s", kernel_names[figure.kernel],
                    figure.kernel == KERNEL_LATENCY ? "at least the stride"
                                                    : "512 bytes an array and thread");
        figure.reason = "the level is smaller than one step of the kernel";
    }
    bench.figures[bench.figure_count++] = figure;
}

static void plan_kernel(enum kernel kernel)
{
    const uint32_t threads = kernel == KERNEL_LATENCY ? 1 : bench.cpus.count;
    const struct cpu_list cpus = cpu_list_part(&bench.cpus, 0, threads);
    struct level_size sizes[LEVEL_COUNT] = {[LEVEL_GIVEN].bytes = given.bytes / threads};
    struct figure figure = {.kernel = kernel, .threads = threads};

    if (kernel_is_peak(kernel)) {
        bench.figures[bench.figure_count++] = figure;
        return;
    }
    sizes_for_levels(&cpus, sizes);
    for (figure.level = LEVEL_L1; figure.level < LEVEL_COUNT; figure.level++) {
        const struct level_size *size = &sizes[figure.level];
        figure.bytes = size->bytes;
        figure.reason = size->reason;
        if (given.levels ? given.levels >> figure.level & 1 : size->exists)
            add_figure(figure);
    }
}

static void save(const char *output)
{
    struct stat status;

    if (*output && output[strlen(output) - 1] == '/')
        directory_make(output, 8);
    const bool is_directory = stat(output, &status) == 0 && S_ISDIR(status.st_mode);
    SCOPED_STRING path = new_string("%s%s", output, is_directory ? "/ceilings.json" : "");
    struct output_file file;
    if (output_file_open(&file, path))
        bench_print_json(&bench, file.stream);
    if (!file.stream || !output_file_finish(&file))
        give_up("cannot write %s: %s", path, error_text(errno));
}

static int run(char **operands)
{
    struct problem problem;

    (void)operands;
    bench.random_order = given.order ? given.order == ORDER_RANDOM : !bench.stride;
    if (!bench.stride)
        bench.stride = 64;
    bench.set = choose_set();
    choose_cpus();
    for (enum kernel kernel = KERNEL_LOAD; kernel < KERNEL_COUNT; kernel++)
        if (!given.kernels || given.kernels >> kernel & 1)
            plan_kernel(kernel);
    for (uint32_t i = 0; i < bench.figure_count; i++)
        if (!bench.figures[i].reason && !team_measure(&bench, &bench.figures[i], &problem))
            give_up("%s", problem.text);
    (given.format == JSON_FORMAT ? bench_print_json : bench_print_table)(&bench, stdout);
    if (given.output)
        save(given.output);
    return EXIT_SUCCESS;
}

static const struct option options[] = {
    {"-c, --cpus", "EXPR", "one thread on each of these CPUs; by default on all that it may use",
     .text = &given.cpus, .once = true},
    {"-k, --kernel", "load|copy|triad|latency|peak|peak-dp|peak-sp",
     "these kernels, comma-separated; all by default", .take = take_kernels},
    {"-l, --level", "L1|L2|L3|L4|memory",
     "these levels, comma-separated; by default all that exist", .take = take_levels},
    {"-s, --size", "SIZE", "this much data over all threads, such as 8GiB, in place of the levels",
     .take = take_size},
    {"--order", "stride|random", "the order of the latency kernel's pointers; random by default",
     .choice = &given.order, .number = ORDER_STRIDE},
    {"--stride", "SIZE", "how far apart they lie, 64 by default; alone, it implies that order",
     .take = take_stride},
    {"--isa", "avx512|avx2|sse2|neon", "by default the widest", .text = &given.isa},
    {"-t, --time", "TIME", "for each figure; 0.2s by default", .take = take_time},
    FORMAT_OPTIONS(&given.format),
    {"-o, --output", "FILE", "also write JSON there; in a directory, as ceilings.json",
     .text = &given.output},
    {0},
};

const struct command bench_command = {
    .name = "perfrt bench",
    .usage = "[OPTION...]\n\n"
             "Measures the ceilings of this machine on pinned threads: bandwidth and latency of\n"
             "each cache level and of memory, and peak FLOP/s.\n",
    .notes = "For a roofline: perfrt bench -o perfrt.out/ && perfrt report --format html\n",
    .options = options,
    .run = run,
    .if_too_many = "a kernel follows --kernel",
};
