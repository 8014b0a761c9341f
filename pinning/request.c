#include "pinning/request.h"

#include <string.h>

#include "base/launchers/launcher.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/memory.h"
#include "pinning/gpus.h"

static bool blame_setting(enum setting which, struct problem *problem)
{
    if (which == SETTING_PIN && !setting(which))
        return problem_set(problem, "%s alone means PERFRT_PIN=auto: %s",
                           setting_name(setting(SETTING_SKIP) ? SETTING_SKIP : SETTING_GPUS),
                           problem->text);
    return problem_set(problem, "%s is '%.*s': %s", setting_name(which),
                       SPAN_ARGS(span_of(setting(which))), problem->text);
}

static bool read_mask(struct skip_mask *mask, struct problem *problem)
{
    return !setting(SETTING_SKIP) ||
           skip_mask_parse(mask, span_of(setting(SETTING_SKIP)), problem) ||
           blame_setting(SETTING_SKIP, problem);
}

static bool read_memory(enum memory_policy *policy, struct problem *problem)
{
    static const char *const words[] = {"bind", "interleave", NULL};
    uint32_t choice = UINT32_MAX;
    const bool valid = setting_choice(SETTING_MEM, words, &choice, problem);
    *policy = choice == UINT32_MAX ? MEMORY_DEFAULT : choice ? MEMORY_INTERLEAVE : MEMORY_BIND;
    return valid;
}

static bool check_gpus_word(struct problem *problem)
{
    return setting_choice(SETTING_GPUS, (const char *const[]){"near", NULL}, &(uint32_t){0},
                          problem);
}

bool pin_request_is_made(void)
{
    return setting(SETTING_PIN) || setting(SETTING_SKIP) || setting(SETTING_GPUS);
}

/* Slurm can be asked to give each task GPUs of its own. */
static enum gpu_owner owner_of_gpus(const struct rank_place *place)
{
    const char *each = environment_get("SLURM_TRES_PER_TASK");
    const char *binding = environment_get("SLURM_TRES_BIND");
    if (!binding || !strstr(binding, "gpu"))
        binding = environment_get("SLURM_GPU_BIND");
    const bool is_dealt =
        binding ? !strstr(binding, "none")
                : environment_get("SLURM_GPUS_PER_TASK") || (each && strstr(each, "gpu"));
    if (is_dealt && launcher_of_rank() == LAUNCHER_SLURM)
        return !binding || strstr(binding, "per_task") ? GPUS_OF_RANK_ALONE : GPUS_OF_RANK;
    return resolution_has_gpus(place) ? GPUS_OF_RANK : GPUS_OF_JOB;
}

/* Sets `gpus` only if all went well. */
static bool resolve_with_gpus(struct pin_request *request, struct span text,
                              const struct resolve_context *context, enum gpu_owner owner,
                              struct problem *problem)
{
    struct gpu_ownership ownership = {.owner = owner, .among = {0, 1}};
    struct gpu_list *gpus = memory_keep(sizeof *gpus);
    if (!gpus)
        return problem_set(problem, "there is no memory for the GPUs");
    if (!check_gpus_word(problem))
        return false;
    const struct topology *topology = topology_get_with_devices(problem);
    if (!topology || !gpus_visible(topology, gpus, problem)) {
        if (request->wrapper_chose_gpus)
            problem_set(problem,
                        "%s. It was changed after perfrt had given this rank its share; a "
                        "wrapper that needs the job's whole list belongs before `perfrt run`",
                        problem->text);
        return blame_setting(SETTING_GPUS, problem);
    }
    if (context->place.local_ranks > 1 && (owner == GPUS_OF_JOB || request->wrapper_chose_gpus))
        gpu_ownership_ask_ranks(gpus, (uint32_t)context->place.local_ranks, &ownership);
    if (!resolve_near_gpus(text, context, &ownership, gpus, &request->cpus, problem))
        return blame_setting(SETTING_GPUS, problem);
    request->gpus = gpus;
    return true;
}

static bool read_choices(struct pin_request *request, struct problem *problem)
{
    static const char *const moments[] = {"late", "early", "marker", NULL};
    uint32_t moment = 0;
    const bool valid = setting_choice(SETTING_PIN_MAIN, moments, &moment, problem);
    request->main_moves = moment;
    return read_memory(&request->memory, problem) && valid;
}

static bool check_reachable(const struct cpu_list *list, struct problem *problem)
{
    struct cpuset usable;
    struct problem ignored;
    affinity_get(0, &usable);
    if (resolve_check_usable(list, &usable, &ignored))
        return true;
    affinity_reachable(&usable);
    return resolve_check_usable(list, &usable, problem);
}

static bool is_still_confined(const struct resolution *ancestor)
{
    struct cpuset list, now;
    cpu_list_to_set(&ancestor->cpus, &list);
    affinity_get(0, &now);
    return ancestor->confined && cpuset_equal(&list, &now);
}

/* Which part is next follows from a count, which is too low once an earlier rank has ended. */
static bool check_part_is_free(const struct cpu_list *part, struct problem *problem)
{
    struct cpuset cpus;
    cpu_list_to_set(part, &cpus);
    return !launcher_find_neighbours(&cpus).cpus_taken ||
           problem_set(problem, "another rank has the part that falls to this spawned one; give "
                                "all one list, or auto");
}

static bool resolve_here(struct pin_request *request, const struct rank_place *place,
                         struct problem *gpu_problem, struct problem *problem)
{
    const char *text = setting(SETTING_PIN) ? setting(SETTING_PIN) : "auto";
    struct resolve_context context = {topology_get, *place, request->inherited, request->inherited};
    topology_want_sharing();
    if (place->rank >= 0 || place->local_rank >= 0) {
        launcher_job_cpus(&context.job);
        /* Where the job's CPUs were read from an ancestor that perfrt confined, they are too few.
         */
        cpuset_unite(&context.job, &request->inherited);
    }
    if (launcher_bound_this_unasked())
        context.binding = context.job;
    launcher_count_local_ranks(&context.place);
    /* Spawned ranks count from 0 again, but take the parts after those of the others. */
    const bool takes_later_part =
        strchr(text, '_') && place->local_rank >= 0 && launcher_spawned_this();
    if (takes_later_part)
        context.place.local_rank += launcher_earlier_ranks(place);
    if (setting(SETTING_GPUS) &&
        resolve_with_gpus(request, span_of(text), &context, owner_of_gpus(place), gpu_problem))
        gpu_problem->text[0] = '\0';
    if (!request->gpus && !setting(SETTING_PIN) && !setting(SETTING_SKIP)) {
        request->cpus.count = 0;
        return true;
    }
    if (((request->gpus && request->cpus.count) ||
         resolve(span_of(text), &context, &request->cpus, problem)) &&
        (!takes_later_part || check_part_is_free(&request->cpus, problem)) &&
        check_reachable(&request->cpus, problem))
        return true;
    resolve_explain(&context, problem);
    return false;
}

/* A fault with the GPUs goes into `gpu_problem`, and leaves what the other settings ask for. */
static bool read_cpus(struct pin_request *request, struct problem *gpu_problem,
                      struct problem *problem)
{
    struct resolution ancestor;
    const bool has_ancestor = resolution_read(&ancestor);
    const bool still_confined = has_ancestor && is_still_confined(&ancestor);
    if (still_confined)
        request->inherited = ancestor.inherited;
    if (!pin_request_is_made())
        return true;
    request->is_auto = !setting(SETTING_PIN) || resolve_is_auto(span_of(setting(SETTING_PIN)));

    struct rank_place place;
    launcher_read_place(&place);
    request->wrapper_chose_gpus = setting(SETTING_GPUS) && gpu_share_yield_to_wrapper();
    if (!has_ancestor || ancestor.key != resolution_key(&place) ||
        (setting(SETTING_GPUS) && !resolution_has_gpus(&place)))
        return resolve_here(request, &place, gpu_problem, problem);
    request->inherited = ancestor.inherited;
    request->application_chose = ancestor.confined && !still_confined;
    if (request->wrapper_chose_gpus && resolve_here(request, &place, gpu_problem, problem) &&
        request->gpus && !request->application_chose)
        return true;
    request->cpus = ancestor.cpus;
    return request->application_chose || check_reachable(&request->cpus, problem);
}

bool pin_request_read(struct pin_request *request, struct problem *problem)
{
    *request = (struct pin_request){0};
    affinity_get(0, &request->inherited);
    const bool choices_valid = read_choices(request, problem);
    const struct problem choices_problem = choices_valid ? (struct problem){0} : *problem;
    if (!read_mask(&request->mask, problem))
        return false;
    struct problem gpu_problem = {0};
    if (!read_cpus(request, &gpu_problem, problem)) {
        request->cpus.count = 0;
        return blame_setting(SETTING_PIN, problem);
    }
    *problem = gpu_problem.text[0] ? gpu_problem : choices_problem;
    return choices_valid && !gpu_problem.text[0];
}

bool pin_request_check_syntax(struct problem *problem)
{
    struct pin_request request;
    if (!read_choices(&request, problem) || !read_mask(&request.mask, problem) ||
        !check_gpus_word(problem))
        return false;
    if (!setting(SETTING_PIN) || resolve_check_syntax(span_of(setting(SETTING_PIN)), problem))
        return true;
    struct resolve_context context = {.topology = topology_get};
    affinity_get(0, &context.job);
    resolve_explain(&context, problem);
    return blame_setting(SETTING_PIN, problem);
}

void pin_request_pass_on(const struct pin_request *request, bool confined)
{
    if (!request->cpus.count && !request->gpus)
        return;
    struct rank_place place;
    launcher_read_place(&place);
    if (request->gpus)
        resolution_write_gpus(&place, request->gpus, request->wrapper_chose_gpus);
    /* What the ancestor wrote lets descendants, too, see that the application has chosen. */
    if (!request->cpus.count || request->application_chose)
        return;
    resolution_write(
        &(struct resolution){resolution_key(&place), confined, request->inherited, request->cpus});
}

/* The policy that an ancestor set for its list does not suit another list. */
static void undo_ancestors_memory(const struct resolution *ancestor, enum memory_policy policy)
{
    struct cpuset cpus;
    cpu_list_to_set(&ancestor->cpus, &cpus);
    if (ancestor->confined && policy != MEMORY_DEFAULT)
        memory_policy_undo(policy, &cpus);
}

void pin_request_undo_confinement(void)
{
    struct resolution ancestor;
    struct problem ignored;
    enum memory_policy policy;
    if (!resolution_read(&ancestor))
        return;
    read_memory(&policy, &ignored);
    undo_ancestors_memory(&ancestor, policy);
    if (!is_still_confined(&ancestor) || affinity_set(0, &ancestor.inherited) < 0)
        return;
    ancestor.confined = false;
    resolution_write(&ancestor);
}

bool pin_request_apply_memory(const struct pin_request *request, struct problem *problem)
{
    if (request->memory == MEMORY_DEFAULT)
        return true;
    struct resolution ancestor;
    if (resolution_read(&ancestor))
        undo_ancestors_memory(&ancestor, request->memory);

    struct cpuset cpus = request->inherited;
    if (request->application_chose)
        affinity_get(0, &cpus);
    else if (request->cpus.count)
        cpu_list_to_set(&request->cpus, &cpus);
    return memory_policy_apply(request->memory, &cpus, problem) ||
           blame_setting(SETTING_MEM, problem);
}
