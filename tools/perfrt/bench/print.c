#include "tools/perfrt/bench/print.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "tools/lib/json_text.h"

enum { CACHE_LINE = 64 };

const char *const kernel_names[KERNEL_COUNT] = {"load",    "copy",    "triad",
                                                "latency", "peak-dp", "peak-sp"};
const char *const level_names[LEVEL_COUNT] = {"L1", "L2", "L3", "L4", "memory", "given"};

struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct size_text size;
    double value = (double)bytes;
    size_t unit = 0;

    for (; bytes >= 1024; bytes /= 1024, unit++)
        value /= 1024;
    snprintf(size.text, sizeof size.text, "%.4g %s", value, units[unit]);
    return size;
}

static void print_row(const struct figure *figure, FILE *out)
{
    const bool peak = kernel_is_peak(figure->kernel), latency = figure->kernel == KERNEL_LATENCY;

    fprintf(out, "%-8s %-7s %7u %11s ", kernel_names[figure->kernel],
            peak ? "-" : level_names[figure->level], figure->threads,
            figure->bytes ? size_text(figure->bytes * figure->threads).text : "-");
    if (figure->reason)
        fprintf(out, "unavailable: %s\n", figure->reason);
    else
        fprintf(out, "%10.2f %s%s\n", figure->value * (latency ? 1e9 : 1e-9),
                peak      ? "GFLOP/s"
                : latency ? "ns"
                          : "GB/s",
                figure->disturbed ? " *" : "");
}

void bench_print_table(const struct bench *bench, FILE *out)
{
    struct cpuset cpus;
    char list[1024];
    bool disturbed = false, latency = false;

    cpu_list_to_set(&bench->cpus, &cpus);
    cpuset_format(&cpus, list, sizeof list);
    fprintf(out, "Ceilings of CPU%s %s, with %s\n\n%-8s %-7s %7s %11s %10s\n",
            bench->cpus.count > 1 ? "s" : "", list, bench->set->name, "Kernel", "Level", "Threads",
            "Data", "Best");
    for (uint32_t i = 0; i < bench->figure_count; i++) {
        print_row(&bench->figures[i], out);
        disturbed |= bench->figures[i].disturbed;
        latency |= bench->figures[i].kernel == KERNEL_LATENCY;
    }
    if (latency || disturbed)
        fputc('\n', out);
    if (latency)
        fprintf(out, "Latency is in %s order, over pointers that lie %s apart.\n",
                bench->random_order ? "random" : "stride", size_text(bench->stride).text);
    if (latency && bench->stride > CACHE_LINE)
        fputs("That touches only part of the data, which may fit a nearer level than the one "
              "named.\n",
              out);
    if (disturbed)
        fputs("* Other work shared these CPUs; on an idle machine they may do better.\n", out);
}

static void print_json_figure(const struct bench *bench, const struct figure *figure, FILE *out)
{
    const bool peak = kernel_is_peak(figure->kernel), latency = figure->kernel == KERNEL_LATENCY;

    fprintf(out, "  {\"kernel\": \"%s\", \"threads\": %u, ", kernel_names[figure->kernel],
            figure->threads);
    if (!peak)
        fprintf(out, "\"level\": \"%s\", ", level_names[figure->level]);
    if (figure->bytes)
        fprintf(out, "\"bytes\": %" PRIu64 ", ", figure->bytes * figure->threads);
    if (latency)
        fprintf(out, "\"order\": \"%s\", \"stride\": %" PRIu64 ", ",
                bench->random_order ? "random" : "stride", bench->stride);
    fprintf(out, "\"unit\": \"%s\", ", peak ? "FLOP/s" : latency ? "s" : "B/s");
    if (figure->reason)
        fprintf(out, "\"value\": null, \"reason\": \"%s\"}", figure->reason);
    else
        fprintf(out, "\"value\": %.6g, \"disturbed\": %s}", figure->value,
                figure->disturbed ? "true" : "false");
}

void bench_print_json(const struct bench *bench, FILE *out)
{
    struct utsname system = {0};

    uname(&system);
    fputs("{\"schema\": 1, \"host\": ", out);
    json_print_text(span_of(system.nodename), out);
    fprintf(out, ", \"isa\": \"%s\", \"cpus\": [", bench->set->name);
    for (uint32_t i = 0; i < bench->cpus.count; i++)
        fprintf(out, "%s%u", i ? ", " : "", bench->cpus.cpus[i]);
    fputs("],\n \"ceilings\": [", out);
    for (uint32_t i = 0; i < bench->figure_count; i++) {
        fputs(i ? ",\n" : "\n", out);
        print_json_figure(bench, &bench->figures[i], out);
    }
    fputs("]}\n", out);
}
