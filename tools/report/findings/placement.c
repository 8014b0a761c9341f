/* Findings about CPUs that threads shared, waited for or left idle. */
#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

/* The share is low because each of many threads on one CPU gets little of it. */
static const double BUSY_SECONDS = 0.02, BUSY_SHARE = 0.02;
static const double LEAST_AWAY_SECONDS = 0.1, LEAST_AWAY_SHARE = 0.25;

static void add_listed_cpus(const struct process *process, struct cpuset *cpus)
{
    struct span rest = span_of(process->cpu_list), item;
    uint64_t cpu;
    while (span_next(&rest, ',', &item))
        if (span_to_number(item, 10, &cpu) && cpu < CPUSET_MAX_CPUS)
            cpuset_add(cpus, (uint32_t)cpu);
}

static void add_use(struct host_load *host, uint32_t cpu, double seconds)
{
    *ELEMENT(host->most_used, host->cpu_count, cpu) += seconds;
}

static bool has_cpus_of(const struct host_load *host, const struct cpu_crowd *crowd,
                        const struct thread *thread)
{
    bool is_same = crowd->cpu_count == thread->cpu_count;
    for (uint32_t i = 0; is_same && i < crowd->cpu_count; i++)
        is_same = host->crowd_cpus[crowd->first_cpu + i] == thread->cpus[i];
    return is_same;
}

static struct cpu_crowd *crowd_of(struct host_load *host, const struct thread *thread)
{
    /* An index would take more memory than all else that the report keeps of a rank. */
    for (uint32_t c = 0; c < host->crowd_count; c++)
        if (has_cpus_of(host, &host->crowds[c], thread))
            return &host->crowds[c];
    struct cpu_crowd *crowd = APPEND(host->crowds, host->crowd_count);
    crowd->first_cpu = host->crowd_cpu_count;
    while (crowd->cpu_count < thread->cpu_count)
        *APPEND(host->crowd_cpus, host->crowd_cpu_count) = thread->cpus[crowd->cpu_count++];
    return crowd;
}

static void add_if_preempted(struct host_load *host, const struct thread *thread)
{
    /* A folded row is no thread, and each of its many waits a little for its start. */
    if (thread->folded || !(thread->waited.number >= LEAST_AWAY_SECONDS &&
                            thread->waited.number >= LEAST_AWAY_SHARE * thread->time))
        return;
    struct cpu_crowd *crowd = crowd_of(host, thread);
    if (thread->waited.number > crowd->waited) {
        crowd->preempted = thread->id;
        crowd->waited = thread->waited.number;
        crowd->waited_is_partial = thread->waited.partial;
        crowd->lived = thread->time;
    }
}

static void add_if_busy(struct host_load *host, const struct process *process,
                        const struct thread *thread, double cpu_time)
{
    if (!(cpu_time >= BUSY_SECONDS && cpu_time >= BUSY_SHARE * thread->time))
        return;
    host->busiest_thread = fmax(host->busiest_thread, cpu_time);
    if (thread->cpu_count > 1 && !process->cpu_list)
        return;
    struct cpu_crowd *crowd = crowd_of(host, thread);
    *APPEND(crowd->threads, crowd->count) =
        (struct busy_thread){life_in(process, thread->start, thread->time, 1), thread->id,
                             (float)thread->time, (float)cpu_time, (float)thread->waited.number};
}

void host_loads_add(struct host_loads *loads, const struct process *process)
{
    if (!process->host)
        return;
    const struct key *key = keyset_add(&loads->names, 0, process->host);
    struct host_load *host = ELEMENT(loads->hosts, loads->count, key->id);
    host->name = key->text;
    host->processes += !process_is_short_commands(process);

    /* Time that was spent anywhere on the list. */
    double anywhere = process_lacks_threads(process) ? NAN : 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double cpu_time = thread_cpu_time(process, thread);
        const double most = isnan(cpu_time) ? thread->time : cpu_time;
        if (!process_is_short_commands(process))
            add_if_preempted(host, thread);
        if (thread->folded || !thread->cpu_count || thread->reason == REASON_GAVE_WAY) {
            anywhere += most;
            continue;
        }
        for (uint32_t i = 0; i < thread->cpu_count; i++)
            add_use(host, thread->cpus[i], most);
        add_if_busy(host, process, thread, cpu_time);
    }

    struct cpuset listed = {0};
    add_listed_cpus(process, &listed);
    for (uint32_t cpu = 0, left = cpuset_count(&listed); left; cpu++) {
        if (cpuset_has(&listed, cpu)) {
            cpuset_add(&host->listed, cpu);
            add_use(host, cpu, anywhere);
            left--;
        }
    }
}

enum { NAMED_THREADS = 4 };

static const double LEAST_COST_SECONDS = 0.02, LEAST_COST_SHARE = 0.1;
static const double IDLE_SHARE = 0.02, LEAST_WORK_SECONDS = 0.1;

static char *name_on(const struct host_load *host, struct thread_id thread)
{
    return thread_label(thread, thread.rank >= 0 || host->processes > 1);
}

static char *names_at(const struct host_load *host, const struct cpu_crowd *crowd, double moment)
{
    SCOPED void *owner = new_owner();
    struct keyset names = {0};
    for (uint32_t t = 0; t < crowd->count; t++)
        if (life_covers(crowd->threads[t].life, moment))
            OWNED_BY(owner)
                keyset_add(&names, t, name_on(host, crowd->threads[t].id));
    return keyset_joined(&names, NAMED_THREADS);
}

static char *cpus_on_host(const struct cpuset *cpus, const struct host_load *host)
{
    SCOPED_STRING list = cpus_text(cpus);
    return new_string("CPU%s %s of %s", cpuset_count(cpus) == 1 ? "" : "s", list, host->name);
}

struct sharing_cost {
    double lost, lived; /* `lived` by the longest of the rivals */
    bool measured;
};

/* No more than a rival waited, and, as it may have waited for other load, no more than a CPU for
 * each would have saved. */
static struct sharing_cost cost_of_sharing(const struct cpu_crowd *crowd, double moment)
{
    struct total cpu_time = {0}, waited = {0};
    double lived = 0;
    for (const struct busy_thread *thread = crowd->threads;
         thread && thread < crowd->threads + crowd->count; thread++)
        if (life_covers(thread->life, moment)) {
            total_add(&cpu_time, thread->cpu_time);
            total_add(&waited, thread->waited);
            lived = fmax(lived, thread->time);
        }
    const double saved = cpu_time.sum.number / crowd->cpu_count - cpu_time.max;
    return (struct sharing_cost){fmin(saved, total_max(&waited)), lived, !waited.unknown};
}

void rule_shared_cpu(struct findings *findings, struct host_load *host)
{
    for (uint32_t c = 0; c < host->crowd_count; c++) {
        const struct cpu_crowd *crowd = &host->crowds[c];
        double moment = 0;
        const uint32_t rivals =
            (uint32_t)lives_peak(crowd->threads, crowd->count, sizeof *crowd->threads, &moment);
        const struct sharing_cost cost = cost_of_sharing(crowd, moment);
        if (rivals <= crowd->cpu_count ||
            cost.lost < fmax(LEAST_COST_SECONDS, LEAST_COST_SHARE * cost.lived))
            continue;
        struct cpuset cpus = {0};
        for (uint32_t i = 0; i < crowd->cpu_count; i++) {
            cpuset_add(&cpus, host->crowd_cpus[crowd->first_cpu + i]);
            cpuset_add(&host->shared, host->crowd_cpus[crowd->first_cpu + i]);
        }
        SCOPED_STRING where = cpus_on_host(&cpus, host);
        SCOPED_STRING names = names_at(host, crowd, moment);
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "shared-cpu",
            .host = host->name,
            .text = new_string("%u busy threads shared %s, which cost %s%s of %s: %s", rivals,
                               where, cost.measured ? "" : "up to ",
                               (cost.measured ? saving_text : quantity_time)(cost.lost).text,
                               quantity_time(cost.lived).text, names),
            .remedy = "list a CPU for each busy thread, or start fewer; check any skip mask and "
                      "the launcher's binding",
            .cpus = cpus,
            .lost = cost.measured ? cost.lost : 0,
        };
    }
}

void rule_idle_cpu(struct findings *findings, const struct host_load *host)
{
    if (host->busiest_thread < LEAST_WORK_SECONDS)
        return;
    struct cpuset idle = {0};
    for (uint32_t cpu = 0; cpu < host->cpu_count; cpu++)
        if (cpuset_has(&host->listed, cpu) &&
            host->most_used[cpu] < IDLE_SHARE * host->busiest_thread)
            cpuset_add(&idle, cpu);
    if (!cpuset_count(&idle))
        return;
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "idle-cpu",
        .host = host->name,
        .text = new_string("%s stayed idle, though listed", cpus_on_host(&idle, host)),
        .remedy = "start a thread for each listed CPU, or list fewer; with a skip mask, skip the "
                  "threads that only wait",
        .cpus = idle,
    };
}

/* A thread that had only shared CPUs waited for a reason that is already given. */
static bool is_explained(const struct host_load *host, const struct cpu_crowd *crowd)
{
    for (uint32_t i = 0; i < crowd->cpu_count; i++)
        if (!cpuset_has(&host->shared, host->crowd_cpus[crowd->first_cpu + i]))
            return false;
    return cpuset_count(&host->shared) > 0;
}

void rule_preemption(struct findings *findings, const struct host_load *host)
{
    const struct cpu_crowd *worst = NULL;
    for (uint32_t c = 0; c < host->crowd_count; c++)
        if (host->crowds[c].waited > (worst ? worst->waited : 0) &&
            !is_explained(host, &host->crowds[c]))
            worst = &host->crowds[c];
    if (!worst)
        return;
    SCOPED_STRING who = name_on(host, worst->preempted);
    const struct value waited = {worst->waited, .partial = worst->waited_is_partial};
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "preemption",
        .host = host->name,
        .text = new_string("threads on %s were preempted: %s waited for a CPU for %s of its %s",
                           host->name, who, quantity_text(waited, QUANTITY_SECONDS).text,
                           quantity_time(worst->lived).text),
        .remedy = "look for other load on the host, more threads than CPUs, or a CPU quota",
        .lost = worst->waited,
        .is_measured = true,
    };
}
