#include "tools/report/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

static void prepare_process(const void *context, struct process *process)
{
    (void)context;
    if (!process_is_short_commands(process))
        unevenness_prepare(process);
}

static void add_process(void *context, struct process *process)
{
    struct findings *findings = context;
    host_loads_add(&findings->loads, process);
    if (process_is_short_commands(process))
        return;
    gpu_uses_add(&findings->gpu_uses, process);
    rank_roll_add(&findings->roll, process);
    unevenness_add(&findings->unevenness, process);
    team_losses_add(&findings->team_losses, process);
    short_regions_add(&findings->short_regions, process);
    io_calls_add(&findings->io_calls, process);
    notes_add(&findings->notes, process);
}

static int most_lost_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->lost != b->lost ? ORDER(b->lost, a->lost) : strcmp(a->text, b->text);
}

/* Orders the findings from `first` on by the time lost, and keeps each rule's together. */
static void rank_by_loss(struct findings *findings, uint32_t first)
{
    const uint32_t count = findings->count - first;
    if (!count)
        return;
    struct finding *sorted = new_array(count, sizeof *sorted);
    memcpy(sorted, findings->items + first, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, most_lost_first);
    for (uint32_t i = 0; i < count; i++) {
        const char *rule = sorted[i].rule;
        for (uint32_t j = i; rule && j < count; j++) {
            if (sorted[j].rule && strcmp(sorted[j].rule, rule) == 0) {
                findings->items[first++] = sorted[j];
                sorted[j].rule = NULL;
            }
        }
    }
}

double percent_of_run(const struct findings *findings, double seconds, double at_least)
{
    return 100 * seconds / fmax(findings->wall_time, at_least);
}

struct quantity saving_text(double seconds)
{
    return quantity_text((struct value){seconds, .estimated = true}, QUANTITY_SECONDS);
}

static void apply_rules(struct findings *findings, const struct overview *overview)
{
    const struct host_loads *loads = &findings->loads;
    findings->wall_time = overview->account.time.number;
    rule_missing_ranks(findings, overview->missing_ranks);
    if (!ending_is_good(&overview->ending))
        rule_dead_ranks(findings, &overview->ending);
    rule_unrecorded(findings, overview);
    for (uint32_t h = 0; h < overview->account.host_count; h++)
        rule_memory_limit(findings, &overview->account.hosts[h]);
    for (uint32_t h = 0; h < loads->count; h++)
        rule_shared_cpu(findings, &loads->hosts[h]);
    for (uint32_t h = 0; h < loads->count; h++)
        rule_idle_cpu(findings, &loads->hosts[h]);
    rule_far_gpu(findings);
    const uint32_t first_with_loss = findings->count;
    for (uint32_t h = 0; h < loads->count; h++)
        rule_preemption(findings, &loads->hosts[h]);
    rule_system_time(findings, overview);
    if (!overview->missing_ranks.count) /* the slowest may be among them */
        rule_rank_imbalance(findings, &overview->mpi);
    rule_mpi_wait(findings, &overview->mpi);
    rule_tiny_messages(findings, &overview->mpi);
    rule_thread_imbalance(findings);
    rule_team_waits(findings);
    rule_serial_part(findings, overview);
    rule_short_regions(findings);
    if (!overview->profile.is_of_regions)
        rule_profile(findings, &overview->profile);
    rank_by_loss(findings, first_with_loss);
    rule_missing_counts(findings);
    rule_estimated_counts(findings);
}

void results_read(struct results *results, const struct report *report)
{
    *results = (struct results){.report = *report};
    overview_read(&results->overview, report,
                  &(struct onlooker){prepare_process, add_process, &results->findings});
    unevenness_finish(&results->findings.unevenness);
    apply_rules(&results->findings, &results->overview);
}
