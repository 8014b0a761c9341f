/* Findings about ranks whose results are absent or cut short. */
#include <inttypes.h>

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

static void extend(struct rank_ranges *ranges, int32_t rank)
{
    if (ranges->count && ranges->items[ranges->count - 1].last >= rank - 1)
        ranges->items[ranges->count - 1].last = rank;
    else
        *APPEND(ranges->items, ranges->count) = (struct rank_range){rank, rank};
}

void rank_roll_add(struct rank_roll *roll, const struct process *process)
{
    const struct record_header *header = &process->header;
    if (header->rank < 0)
        return;
    if (header->ranks > roll->size)
        roll->size = header->ranks;
    if (process->state != PROCESS_KILLED)
        return;
    extend(&roll->dead, header->rank);
    keyset_add(&roll->hosts_of_dead, 0, process->host ? process->host : "?");
}

enum { NAMED_RANGES = 16, NAMED_HOSTS = 4 };

static int64_t count_from(const struct rank_ranges *ranges, uint32_t start)
{
    int64_t count = 0;
    for (uint32_t i = start; i < ranges->count; i++)
        count += (int64_t)ranges->items[i].last - ranges->items[i].first + 1;
    return count;
}

/* Such as "ranks 1,4-7 (5 of 8)". */
static char *name_ranks(const struct rank_ranges *ranges, int32_t size)
{
    struct builder text;
    FILE *out = builder_start(&text);
    const int64_t count = count_from(ranges, 0);
    fputs(count == 1 ? "rank " : "ranks ", out);
    for (uint32_t i = 0; i < ranges->count && i < NAMED_RANGES; i++) {
        fprintf(out, "%s%d", i ? ", " : "", ranges->items[i].first);
        if (ranges->items[i].last > ranges->items[i].first)
            fprintf(out, "-%d", ranges->items[i].last);
    }
    if (ranges->count > NAMED_RANGES)
        fprintf(out, " and %" PRId64 " more", count_from(ranges, NAMED_RANGES));
    if (size > ranges->items[ranges->count - 1].last)
        fprintf(out, " (%" PRId64 " of %d)", count, size);
    return builder_finish(&text);
}

void rule_missing_ranks(struct findings *findings, struct rank_ranges missing)
{
    if (!missing.count)
        return;
    SCOPED_STRING ranks = name_ranks(&missing, findings->roll.size);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "missing-ranks",
        .text = new_string("no record of %s, which every figure therefore leaves out", ranks),
        .remedy = "a rank that is running or was killed keeps its record in its host's spool: "
                  "afterwards, start `perfrt collect` on the job's hosts, as in "
                  "`srun --ntasks-per-node=1 perfrt collect`. Otherwise check that every host sees "
                  "the result directory and perfrt's installation",
        .ranks = missing,
        .remedy_in_summary = true,
    };
}

void rule_dead_ranks(struct findings *findings, const struct ending *ending)
{
    const struct rank_roll *roll = &findings->roll;
    if (!roll->dead.count)
        return;
    SCOPED_STRING ranks = name_ranks(&roll->dead, roll->size);
    SCOPED_STRING hosts = keyset_joined(&roll->hosts_of_dead, NAMED_HOSTS);

    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "dead-ranks",
        .text = new_string("a process died in %s, on %s", ranks, hosts),
        .remedy =
            ending->first_rank.name
                ? new_string("look at the output of %s, which failed first: a launcher then ends "
                             "the others",
                             ending->first_rank.name)
                : "the launcher's output names the rank that failed first, as it ends the others; "
                  "check the job's time and memory limits",
        .ranks = roll->dead,
        .remedy_in_summary = true,
    };
}
