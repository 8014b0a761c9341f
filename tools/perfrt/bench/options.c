#include "tools/perfrt/bench/options.h"

#include <getopt.h>

#include "tools/lib/amount.h"

const char bench_usage[] =
    "Usage: perfrt bench [OPTION...]\n"
    "\n"
    "Measures the ceilings of this machine on pinned threads: bandwidth and latency of each cache\n"
    "level and of memory, and peak FLOP/s.\n"
    "\n"
    "  -c, --cpus EXPR    one thread on each of these CPUs; all that it may use by default\n"
    "  -k, --kernel LIST  load, copy, triad, latency or peak; also peak-dp and peak-sp\n"
    "  -l, --level LIST   L1, L2, L3, L4 and memory; all that exist by default\n"
    "  -s, --size SIZE    this much data over all threads, such as 8GiB, in place of the levels\n"
    "  --order ORDER      of the latency kernel's pointers: random (the default) or stride\n"
    "  --stride SIZE      how far apart they lie, 64 by default; alone, it implies --order stride\n"
    "  --isa ISA          avx512, avx2, sse2 or neon; the widest by default\n"
    "  -t, --time TIME    for each figure, 0.2s by default\n"
    "  --format FORMAT    table (the default) or json\n"
    "  --json             the same as --format json\n"
    "  -o, --output FILE  also write JSON there; in a directory, as ceilings.json\n"
    "  -h, --help         show this text\n"
    "\n"
    "For a roofline: perfrt bench -o perfrt.out/ && perfrt report --format html\n";

static bool read_size(const char *option, uint64_t *bytes, struct problem *problem)
{
    static const struct unit units[] = {
        {"", 1},         {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
        {"TB", 1e12},    {"K", 0x1p10},   {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40},
        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0}};
    double amount;

    if (!amount_parse(span_of(optarg), units, &amount) || amount < 1 || amount > 0x1p60)
        return problem_set(problem, "%s is '%s'; use a size such as 4096, 32kB or 1.5GiB", option,
                           optarg);
    *bytes = (uint64_t)(amount + 0.5);
    return true;
}

static bool read_time(double *seconds, struct problem *problem)
{
    static const struct unit units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"min", 60}, {0}};
    return amount_parse(span_of(optarg), units, seconds) ||
           problem_set(problem, "--time is '%s'; use a time such as 2s or 50ms", optarg);
}

static uint32_t bit_of(struct span word, const char *const names[], uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (span_is(word, names[i]))
            return 1U << i;
    return 0;
}

static bool read_kernels(uint32_t *kernels, struct problem *problem)
{
    for (struct span rest = span_of(optarg), word; span_next(&rest, ',', &word);) {
        const uint32_t bits = span_is(word, "peak") ? 1U << KERNEL_PEAK_DP | 1U << KERNEL_PEAK_SP
                                                    : bit_of(word, kernel_names, KERNEL_COUNT);
        if (!bits)
            return problem_set(problem,
                               "'%.*s' is no kernel; use load, copy, triad, latency, peak, peak-dp "
                               "or peak-sp",
                               SPAN_ARGS(word));
        *kernels |= bits;
    }
    return true;
}

static bool read_levels(uint32_t *levels, struct problem *problem)
{
    for (struct span rest = span_of(optarg), word; span_next(&rest, ',', &word);) {
        const uint32_t bit =
            span_is(word, "mem") ? 1U << LEVEL_MEMORY : bit_of(word, level_names, LEVEL_GIVEN);
        if (!bit)
            return problem_set(problem, "'%.*s' is no level; use L1, L2, L3, L4 or memory",
                               SPAN_ARGS(word));
        *levels |= bit;
    }
    return true;
}

static bool read_either(const char *option, const char *no, const char *yes, bool *choice,
                        struct problem *problem)
{
    const struct span value = span_trim(span_of(optarg));
    *choice = span_is(value, yes);
    return *choice || span_is(value, no) ||
           problem_set(problem, "%s is '%s'; use %s or %s", option, optarg, no, yes);
}

static bool read_option(int key, const char *word, struct bench_options *options,
                        struct problem *problem)
{
    switch (key) {
    case 'c':
        options->expression = optarg;
        return true;
    case 'k':
        return read_kernels(&options->kernels, problem);
    case 'l':
        return read_levels(&options->levels, problem);
    case 's':
        options->levels |= 1U << LEVEL_GIVEN;
        return read_size("--size", &options->bytes, problem);
    case 'O':
        return read_either("--order", "stride", "random", &options->random_order, problem);
    case 'S':
        return read_size("--stride", &options->stride, problem) &&
               (options->stride % sizeof(void *) == 0 ||
                problem_set(problem, "--stride is '%s'; use a multiple of %zu bytes", optarg,
                            sizeof(void *)));
    case 'i':
        options->isa = optarg;
        return true;
    case 't':
        return read_time(&options->seconds, problem);
    case 'f':
        return read_either("--format", "table", "json", &options->json, problem);
    case 'j':
        options->json = true;
        return true;
    case 'o':
        options->output = optarg;
        return true;
    case 'h':
        options->help = true;
        return true;
    case ':':
        return problem_set(problem, "%s needs a value", word);
    default:
        return problem_set(problem, "unknown option %s; see `perfrt bench --help`", word);
    }
}

bool bench_read_options(int argc, char **argv, struct bench_options *options,
                        struct problem *problem)
{
    static const struct option known[] = {
        {"cpus", required_argument, NULL, 'c'},
        {"kernel", required_argument, NULL, 'k'},
        {"level", required_argument, NULL, 'l'},
        {"size", required_argument, NULL, 's'},
        {"order", required_argument, NULL, 'O'},
        {"stride", required_argument, NULL, 'S'},
        {"isa", required_argument, NULL, 'i'},
        {"time", required_argument, NULL, 't'},
        {"format", required_argument, NULL, 'f'},
        {"json", no_argument, NULL, 'j'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bool order_given = false;

    *options = (struct bench_options){.expression = "auto", .seconds = 0.2};
    for (;;) {
        const char *word = argv[optind];
        const int key = getopt_long(argc, argv, "+:c:k:l:s:t:o:h", known, NULL);
        if (key == -1)
            break;
        if (!read_option(key, word, options, problem))
            return false;
        order_given |= key == 'O';
    }
    if (!order_given)
        options->random_order = !options->stride;
    if (!options->stride)
        options->stride = 64;
    if (!options->kernels)
        options->kernels = (1U << KERNEL_COUNT) - 1;
    return optind == argc ||
           problem_set(problem, "unexpected '%s'; a kernel follows --kernel", argv[optind]);
}
