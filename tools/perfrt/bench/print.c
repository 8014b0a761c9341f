/* The figures of `perfrt bench`, for people and for programs. */
#include <sys/utsname.h>

#include "tools/lib/json.h"
#include "tools/perfrt/bench/bench.h"

enum { CACHE_LINE = 64 };

const char *const kernel_names[KERNEL_COUNT] = {"load",    "copy",    "triad",
                                                "latency", "peak-dp", "peak-sp"};
const char *const level_names[LEVEL_COUNT] = {"L1", "L2", "L3", "L4", "memory", "given"};

struct quantity size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct quantity size;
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

static void put_figure(struct json *json, const struct bench *bench, const struct figure *figure)
{
    const bool peak = kernel_is_peak(figure->kernel), latency = figure->kernel == KERNEL_LATENCY;

    json_put_text(json, "kernel", kernel_names[figure->kernel]);
    json_put_integer(json, "threads", figure->threads);
    if (!peak)
        json_put_text(json, "level", level_names[figure->level]);
    if (figure->bytes)
        json_put_integer(json, "bytes", figure->bytes * figure->threads);
    if (latency) {
        json_put_text(json, "order", bench->random_order ? "random" : "stride");
        json_put_integer(json, "stride", bench->stride);
    }
    json_put_text(json, "unit", peak ? "FLOP/s" : latency ? "s" : "B/s");
    if (figure->reason) {
        json_put_null(json, "value");
        json_put_text(json, "reason", figure->reason);
    } else {
        json_put_real(json, "value", figure->value);
        json_put_flag(json, "disturbed", figure->disturbed);
    }
}

void bench_print_json(const struct bench *bench, FILE *out)
{
    struct json *json = &(struct json){.out = out, .digits = 6};
    struct utsname system = {0};

    uname(&system);
    IN_OBJECT(json, NULL) {
        json_put_integer(json, "schema", 1);
        json_put_text(json, "host", system.nodename);
        json_put_text(json, "isa", bench->set->name);
        IN_ARRAY(json, "cpus")
            for (uint32_t i = 0; i < bench->cpus.count; i++)
                json_put_integer(json, NULL, bench->cpus.cpus[i]);
        IN_LINES(json, "ceilings")
            for (uint32_t i = 0; i < bench->figure_count; i++)
                IN_OBJECT(json, NULL)
                    put_figure(json, bench, &bench->figures[i]);
    }
}
