
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/likwid/commands.h"
#include "tools/likwid/cpus.h"

static uint32_t count_in(const char *flag, struct span text)
{
    return option_count(flag, new_string("%.*s", SPAN_ARGS(text)));
}

/* From the first CPU of one rank to that of the next. */
static uint32_t read_distance(const char *text, uint32_t threads)
{
    struct span order = span_of(text), number;

    if (!text || !span_next(&order, ':', &number))
        return threads;
    if (order.at && !span_is(span_trim(order), "close"))
        give_up("likwid-mpirun --dist %s is not supported: the only order is close; give each rank "
                "its CPUs with -pin",
                text);
    const uint32_t distance = count_in("--dist", number);
    return distance > threads ? distance : threads;
}

static void add_ranks(struct rank_layout *layout, struct domain domain, uint32_t ranks,
                      uint32_t distance, uint32_t size)
{
    for (uint32_t r = 0; r < ranks; r++) {
        const uint32_t first = (uint32_t)((uint64_t)r * distance % size);
        SCOPED_STRING earlier = (char *)layout->expression;

        layout->expression =
            new_string("%s%s%s:%u-%u", earlier ? earlier : "", earlier ? "_" : "",
                       domain_name(domain).text, first, first + layout->threads - 1);
    }
}

static void lay_out_by_pin(struct rank_layout *layout, const char *pin)
{
    for (struct span rest = span_of(pin), part; span_next(&rest, '_', &part);) {
        const char *expression = cpus_translate(part, false);
        const uint32_t threads = cpus_resolve(expression, false).count;

        layout->threads = !layout->per_node++ || threads == layout->threads ? threads : 0;
        layout->expression = text_join(layout->expression, "_", expression);
    }
}

static void lay_out_by_domain(struct rank_layout *layout, const struct rank_flags *flags)
{
    const struct machine *machine = cpus_machine();
    struct span rest = span_of(flags->per_domain), type, number;
    struct cpuset cpus;

    span_next(&rest, ':', &type);
    const char *letter = type.length == 1 ? strchr(DOMAIN_LETTERS, toupper(type.at[0])) : NULL;
    if (!letter || !span_next(&rest, ':', &number))
        give_up("-nperdomain has '%s'; write TYPE:RANKS[:THREADS], where TYPE is N, S, D, C or M",
                flags->per_domain);
    if (rest.at)
        layout->threads = count_in("-nperdomain", rest);

    const uint32_t ranks = count_in("-nperdomain", number);
    const uint32_t distance = read_distance(flags->distance, layout->threads);
    struct domain domain = {.kind = 0};
    while (DOMAIN_LETTERS[domain.kind] != *letter)
        domain.kind++;
    for (; domain.index < machine->topology->domain_count[domain.kind]; domain.index++) {
        const uint32_t size = domain_cpus(machine, domain, &cpus);

        if (!size)
            continue;
        if ((uint64_t)(ranks - 1) * distance + layout->threads > size)
            give_up("-nperdomain %s needs more than the %u CPUs of %s; ask for fewer ranks or "
                    "threads",
                    flags->per_domain, size, domain_name(domain).text);
        add_ranks(layout, domain, ranks, distance, size);
        layout->per_node += ranks;
    }
}

static void lay_out_in_order(struct rank_layout *layout, const struct rank_flags *flags)
{
    struct cpuset cpus;
    const uint32_t size = domain_cpus(cpus_machine(), WHOLE_NODE, &cpus);
    const uint32_t distance = read_distance(flags->distance, layout->threads);

    if (layout->threads > size)
        give_up("-t %u is more than this node's %u CPUs; ask for fewer", layout->threads, size);
    /* The launcher alone would put a rank on every core. */
    const uint32_t fit = (size - layout->threads) / distance + 1;
    if (distance > 1 && layout->ranks > fit)
        layout->per_node = fit;
    /* Spare parts serve a launcher that oversubscribes, or has larger nodes. */
    add_ranks(layout, WHOLE_NODE, layout->ranks < 1024 ? layout->ranks : 1024, distance,
              layout->per_node ? size : CPUSET_MAX_CPUS - layout->threads);
}

struct rank_layout rank_layout_of(const struct rank_flags *flags)
{
    struct rank_layout layout = {.ranks = flags->ranks ? option_count("-np", flags->ranks) : 0,
                                 .threads =
                                     flags->threads ? option_count("-t", flags->threads) : 1};

    if (flags->pin && (flags->per_domain || flags->threads || flags->distance))
        give_up("-pin says all about a node's ranks; leave out -nperdomain, -t and --dist");
    if (flags->pin)
        lay_out_by_pin(&layout, flags->pin);
    else if (flags->per_domain)
        lay_out_by_domain(&layout, flags);
    else if (flags->ranks)
        lay_out_in_order(&layout, flags);
    else
        give_up("the number of ranks is missing; give -np, -nperdomain or -pin");
    return layout;
}
