#include "base/launchers/launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/machine/proc.h"
#include "base/system/environment.h"
#include "base/text/text.h"

/* A launcher's variables. Null where it has none. */
static const struct variables {
    const char *rank, *ranks, *local_rank, *local_ranks;
    const char *job[3]; /* those that are set name the launch together */
    const char *label;
} launchers[LAUNCHER_OTHER] = {
    /* Open MPI 4's namespace is a 16-bit hash; the transports' key is random. */
    [LAUNCHER_OPEN_MPI] = {"OMPI_COMM_WORLD_RANK",
                           "OMPI_COMM_WORLD_SIZE",
                           "OMPI_COMM_WORLD_LOCAL_RANK",
                           "OMPI_COMM_WORLD_LOCAL_SIZE",
                           {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
                           "openmpi"},
    [LAUNCHER_HYDRA] = {"PMI_RANK",
                        "PMI_SIZE",
                        "MPI_LOCALRANKID",
                        "MPI_LOCALNRANKS",
                        {"I_MPI_HYDRA_UUID"},
                        "hydra"},
    [LAUNCHER_MVAPICH] = {"MV2_COMM_WORLD_RANK",
                          "MV2_COMM_WORLD_SIZE",
                          "MV2_COMM_WORLD_LOCAL_RANK",
                          "MV2_COMM_WORLD_LOCAL_SIZE",
                          {"MPIRUN_ID", "MPIRUN_HOST"},
                          "mvapich"},
    [LAUNCHER_PALS] =
        {"PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", {"PALS_APID"}, "pals"},
    [LAUNCHER_FLUX] =
        {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", NULL, {"FLUX_JOB_ID"}, "flux"},
    [LAUNCHER_JSM] = {"JSM_NAMESPACE_RANK",
                      "JSM_NAMESPACE_SIZE",
                      "JSM_NAMESPACE_LOCAL_RANK",
                      "JSM_NAMESPACE_LOCAL_SIZE",
                      {"LSB_JOBID", "PMIX_NAMESPACE"},
                      "jsm"},
    [LAUNCHER_SLURM] = {"SLURM_PROCID",
                        "SLURM_STEP_NUM_TASKS",
                        "SLURM_LOCALID",
                        NULL,
                        {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
                        "slurm"},
    [LAUNCHER_PMIX] = {"PMIX_RANK", NULL, NULL, NULL, {"PMIX_NAMESPACE"}, "pmix"},
    [LAUNCHER_PMI] = {"PMI_RANK", "PMI_SIZE", NULL, NULL, {"PMI_JOBID"}, "pmi"},
};

static struct span text_in(const char *name)
{
    return span_trim(span_of(name ? environment_get(name) : NULL));
}

static int32_t number_of(struct span text)
{
    uint64_t number = 0;
    return span_to_number(text, 10, &number) && number <= INT32_MAX ? (int32_t)number : -1;
}

static int32_t number_in(const char *name)
{
    return number_of(text_in(name));
}

/* One pass over the environment, which is all that a process outside a launcher pays. */
static bool may_be_rank(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        for (enum launcher_kind kind = LAUNCHER_NONE + 1; kind < LAUNCHER_OTHER; kind++) {
            /* Hydra's rank has two names. */
            const char *name =
                kind == LAUNCHER_HYDRA ? launchers[kind].local_rank : launchers[kind].rank;
            if ((*entry)[0] == name[0] && !strncmp(*entry, name, strlen(name)))
                return true;
        }
    return false;
}

static int32_t slurm_ranks(void)
{
    const int32_t ranks = number_in(launchers[LAUNCHER_SLURM].ranks);
    return ranks > 0 ? ranks : number_in("SLURM_NTASKS");
}

/* A batch script has no step, and salloc's shell one with a number near 2^32. The shell of
 * `srun --pty` has a real step, but what the user starts there is not one run. */
static bool is_slurm_task(void)
{
    return number_in("SLURM_STEP_ID") >= 0 &&
           !(environment_get("SLURM_PTY_PORT") && slurm_ranks() == 1);
}

/* The list has a count for each node, and "2(x3),1" stands for 2,2,2,1. */
static int32_t slurm_local_ranks(void)
{
    struct span rest = text_in("SLURM_STEP_TASKS_PER_NODE"), item, count;
    if (!rest.length)
        rest = text_in("SLURM_TASKS_PER_NODE");
    for (int32_t node = number_in("SLURM_NODEID"); node >= 0 && span_next(&rest, ',', &item);) {
        struct span digits = span_of("1");
        if (!span_next(&item, '(', &count) ||
            (span_skip(&item, "x") && !span_next(&item, ')', &digits)))
            break;
        const int32_t nodes = number_of(digits);
        if (nodes < 1)
            break;
        if (node < nodes)
            return number_of(count);
        node -= nodes;
    }
    return -1;
}

/* Flux does not say, but on one node it is plain. */
static int32_t local_ranks_from(enum launcher_kind kind)
{
    const int32_t ranks = number_in(launchers[kind].ranks);
    if (kind == LAUNCHER_SLURM)
        return slurm_local_ranks();
    if (kind != LAUNCHER_FLUX)
        return number_in(launchers[kind].local_ranks);
    const int32_t nodes = number_in("FLUX_JOB_NNODES");
    return nodes == 1 ? ranks : nodes > 1 && nodes == ranks ? 1 : -1;
}

/* With -pmi-port, Hydra gives the rank another name. */
static int32_t rank_from(enum launcher_kind kind)
{
    const int32_t rank = number_in(launchers[kind].rank);
    return rank < 0 && kind == LAUNCHER_HYDRA ? number_in("PMI_ID") : rank;
}

static bool is_present(enum launcher_kind kind)
{
    return rank_from(kind) >= 0 && (kind != LAUNCHER_HYDRA || text_in("MPI_LOCALRANKID").length) &&
           (kind != LAUNCHER_SLURM || is_slurm_task());
}

/* A launcher that runs under another passes the outer one's variables on. */
enum launcher_kind launcher_of_rank(void)
{
    enum launcher_kind first = LAUNCHER_NONE;
    struct launcher_process ancestor;
    if (!may_be_rank())
        return LAUNCHER_NONE;
    for (enum launcher_kind kind = LAUNCHER_NONE + 1; kind < LAUNCHER_OTHER; kind++) {
        if (first && kind >= LAUNCHER_PMIX)
            break;
        if (!is_present(kind))
            continue;
        if (first)
            return launcher_find_ancestor(&ancestor) && is_present(ancestor.kind) ? ancestor.kind
                                                                                  : first;
        first = kind;
    }
    return first;
}

static void read_place(enum launcher_kind kind, struct rank_place *place)
{
    const struct variables *names = &launchers[kind];
    *place = (struct rank_place){
        .rank = rank_from(kind),
        .ranks = kind == LAUNCHER_SLURM ? slurm_ranks() : number_in(names->ranks),
        .local_rank = number_in(names->local_rank),
        .local_ranks = local_ranks_from(kind),
    };
    /* Callers divide by the sizes and index with the ranks. */
    if (place->ranks < 1 || place->ranks <= place->rank)
        place->ranks = -1;
    if (place->local_ranks < 1 || place->local_ranks <= place->local_rank)
        place->local_ranks = -1;
}

void launcher_read_place(struct rank_place *place)
{
    read_place(launcher_of_rank(), place);
}

void launcher_each_rank_variable(void (*visit)(const char *name, void *context), void *context)
{
    static const char others[][26] = {"PMI_ID", "FLUX_JOB_NNODES", "SLURM_NODEID", "SLURM_STEP_ID",
                                      "SLURM_STEP_TASKS_PER_NODE"};
    for (const struct variables *of = launchers; of < launchers + COUNT_OF(launchers); of++) {
        const char *const names[] = {of->rank, of->ranks, of->local_rank, of->local_ranks};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (names[i])
                visit(names[i], context);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        visit(others[i], context);
}

/* Given the number of nodes, Flux deals out blocks of tasks, the larger ones first. Returns -1 if
 * this task's own numbers show that it has not. */
static int32_t flux_block_size(const struct rank_place *place)
{
    const int32_t nodes = number_in("FLUX_JOB_NNODES"), first = place->rank - place->local_rank;
    if (nodes < 1 || place->ranks < nodes || first < 0)
        return -1;
    const int32_t least = place->ranks / nodes;
    const int32_t in_larger = place->ranks % nodes * least + place->ranks % nodes;
    const int32_t size = least + (first < in_larger);
    return (first < in_larger ? first : first - in_larger) % size ? -1 : size;
}

void launcher_count_local_ranks(struct rank_place *place)
{
    if (place->local_ranks > 0 || place->local_rank < 0 || launcher_of_rank() != LAUNCHER_FLUX)
        return;
    struct launcher_process shell;
    const int32_t count = launcher_find_ancestor(&shell) && shell.kind == LAUNCHER_FLUX
                              ? launcher_count_neighbours()
                              : flux_block_size(place);
    if (count > place->local_rank)
        place->local_ranks = count;
}

bool launcher_spawned_this(void)
{
    const bool by_open_mpi = text_in("OMPI_PARENT_PORT").length > 0;
    if (!by_open_mpi && number_in("PMI_SPAWNED") < 1)
        return false;
    /* A launcher that a spawned rank starts passes these variables on. */
    const enum launcher_kind kind = launcher_of_rank();
    return kind != LAUNCHER_NONE && by_open_mpi == (kind == LAUNCHER_OPEN_MPI);
}

bool launcher_bound_this_unasked(void)
{
    return span_is(text_in("OMPI_MCA_hwloc_base_binding_policy"), "none") &&
           launcher_spawned_this();
}

int32_t launcher_earlier_ranks(const struct rank_place *place)
{
    const int32_t on_node = launcher_of_rank() == LAUNCHER_OPEN_MPI
                                ? number_in("OMPI_COMM_WORLD_NODE_RANK")
                                : launcher_find_neighbours(NULL).earlier;
    return on_node > place->local_rank ? on_node - place->local_rank : 0;
}

/* A spawn has a namespace of its own, and belongs to the launch that has the first. That is a
 * number whose lower 16 bits are 1 in Open MPI 4, and ends with "@1" in later versions. */
static struct span first_namespace(struct span own, char *buffer, size_t size)
{
    const char *last = memrchr(own.at, '@', own.length);
    uint64_t number = 0;
    if (span_to_number(own, 10, &number))
        snprintf(buffer, size, "%" PRIu64, (number & ~UINT64_C(0xffff)) | 1);
    else if (last)
        snprintf(buffer, size, "%.*s@1", (int)(last - own.at), own.at);
    else
        return own;
    return span_of(buffer);
}

/* Appends mpiexec's host and port, which each proxy has among its first arguments. */
static bool append_hydra_address(char *buffer, size_t size, int32_t proxy)
{
    char words[768];
    bool found = false;
    const long length = proc_read(proxy, "cmdline", words, sizeof words);
    const char *previous = "";
    for (long at = 0; at < length; at += (long)strlen(previous) + 1) {
        if (!strcmp(previous, "--control-port") || !strcmp(previous, "--upstream-host") ||
            !strcmp(previous, "--upstream-port"))
            found = text_append(buffer, size, "-%s", words + at);
        previous = words + at;
    }
    for (char *colon; (colon = strchr(buffer, ':'));)
        *colon = '-';
    return found;
}

/* MPICH exports no id, and ports recur. When one proxy starts every rank, its start tells launches
 * apart; several proxies share nothing further but the batch job. */
static bool append_hydra_job(char *buffer, size_t size)
{
    struct launcher_process proxy;
    struct rank_place place;
    if (!launcher_find_ancestor(&proxy) || proxy.kind != LAUNCHER_HYDRA)
        return false;
    const bool has_address = append_hydra_address(buffer, size, proxy.pid);
    read_place(LAUNCHER_HYDRA, &place);
    if (place.ranks == place.local_ranks) {
        text_append(buffer, size, "-%d-%" PRIx64, proxy.pid, proxy.start_ticks);
        return true;
    }
    if (number_in("SLURM_JOB_ID") >= 0)
        text_append(buffer, size, "-%d", number_in("SLURM_JOB_ID"));
    return has_address;
}

bool launcher_job_id(char *buffer, size_t size)
{
    const enum launcher_kind kind = launcher_of_rank();
    const struct variables *names = &launchers[kind];
    bool found = false;
    if (kind == LAUNCHER_NONE)
        return false;
    snprintf(buffer, size, "%s", names->label);
    for (size_t i = 0; i < COUNT_OF(names->job); i++) {
        struct span part = text_in(names->job[i]);
        char first[256];
        if (i == 0 && part.length && kind == LAUNCHER_OPEN_MPI && launcher_spawned_this())
            part = first_namespace(part, first, sizeof first);
        if (part.length > 24)
            text_append(buffer, size, "-%016" PRIx64, span_hash(part));
        else if (part.length)
            text_append(buffer, size, "-%.*s", SPAN_ARGS(part));
        found |= part.length > 0;
    }
    return found || (kind == LAUNCHER_HYDRA && append_hydra_job(buffer, size));
}

/* When Slurm binds, it lists the masks of all the node's tasks, as in "0x03,0x0C". */
static bool read_slurm_masks(struct cpuset *cpus)
{
    struct span type = text_in("SLURM_CPU_BIND_TYPE"), rest = text_in("SLURM_CPU_BIND_LIST"), mask;
    if (!span_skip(&type, "mask_cpu"))
        return false;
    memset(cpus, 0, sizeof *cpus);
    while (span_next(&rest, ',', &mask)) {
        span_skip(&mask, "0x");
        for (uint32_t i = 0; i < mask.length; i++) {
            uint64_t digit = 0;
            if (!span_to_number((struct span){mask.at + mask.length - 1 - i, 1}, 16, &digit))
                return false;
            for (uint32_t bit = 0; bit < 4; bit++)
                if (digit >> bit & 1)
                    cpuset_add(cpus, 4 * i + bit);
        }
    }
    return true;
}

/* An MPI's daemon keeps the affinity that it was started with, and binds only its children, and
 * Flux's shell binds itself to the job's cores. Another resource manager's daemon is not part of
 * the job, so its affinity says nothing. */
static bool read_launchers_cpus(enum launcher_kind kind, struct cpuset *cpus)
{
    struct launcher_process daemon;
    if (kind == LAUNCHER_SLURM)
        return read_slurm_masks(cpus);
    return launcher_find_ancestor(&daemon) && daemon.kind <= LAUNCHER_FLUX &&
           affinity_get(daemon.pid, cpus) > 0;
}

void launcher_job_cpus(struct cpuset *cpus)
{
    const enum launcher_kind kind = launcher_of_rank();
    struct cpuset given;
    if (kind == LAUNCHER_NONE) {
        affinity_get(0, cpus);
        return;
    }
    affinity_reachable(cpus);
    if (!read_launchers_cpus(kind, &given))
        return;
    for (size_t i = 0; i < COUNT_OF(given.words); i++)
        given.words[i] &= cpus->words[i];
    if (cpuset_count(&given))
        *cpus = given;
}
