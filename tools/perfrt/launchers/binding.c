/* A launcher's own binding of ranks to CPUs. */
#include <string.h>
#include <unistd.h>

#include "base/text/text.h"
#include "tools/lib/launcher_line.h"
#include "tools/lib/program.h"
#include "tools/perfrt/launchers/launch.h"

struct binding {
    const char *options;   /* any of these asks for a binding, */
    const char *variables; /* and so does a variable whose name holds one of these */
    struct {
        const char *name, *value;
    } off[2];
};

/* Variables, since the launchers let an option override them but refuse some repeated options. */
static const struct binding open_mpi = {
    "bind-to bind-to-core bind-to-socket cpu-set cpu-list slot-list rankfile rf cpus-per-proc "
    "cpus-per-rank",
    "hwloc_base_binding_policy hwloc_default_binding_policy hwloc_base_bind_to_ hwloc_base_cpu_ "
    "hwloc_default_cpu_list rmaps_base_cpus_per_ rankfile rmaps_rank_file_path",
    {{"OMPI_MCA_hwloc_base_binding_policy", "none"},
     {"PRTE_MCA_hwloc_default_binding_policy", "none"}},
};

/* MPICH binds nothing unasked, but Intel MPI and MVAPICH do, under the same launcher. */
static const struct binding hydra = {
    "bind-to binding map-by",
    "HYDRA_BINDING I_MPI_PIN MV2_ENABLE_AFFINITY MV2_CPU_",
    {{"I_MPI_PIN", "off"}, {"MV2_ENABLE_AFFINITY", "0"}},
};

static const struct binding slurm = {
    "cpu-bind cpu_bind hint B extra-node-info",
    "SLURM_CPU_BIND SLURM_HINT",
    {{"SLURM_CPU_BIND", "none"}},
};

/* Open MPI also binds for a mapping such as "socket:PE=4". */
static bool is_mapping_that_binds(const char *mapping)
{
    return strcasestr(mapping, ":pe=") || strcasestr(mapping, ",pe=") ||
           strcasestr(mapping, "pe-list=") || strcasestr(mapping, "rankfile");
}

static bool setting_asks(const struct binding *binding, const char *name, const char *value)
{
    const size_t length = strcspn(name, "=");

    for (struct span rest = span_of(binding->variables), part; span_next(&rest, ' ', &part);)
        if (memmem(name, length, part.at, part.length))
            return true;
    return strstr(name, "_mapping_policy") && is_mapping_that_binds(value);
}

static bool user_asks(const struct binding *binding, char *const words[])
{
    for (char **entry = environ; *entry; entry++)
        if (setting_asks(binding, *entry, *entry))
            return true;
    for (size_t i = 0; (i = launch_next_option(words, i));) {
        const char *value;
        const size_t at = launch_option_value(words, i, &value);

        if (launch_option_is(words[i], binding->options) ||
            (launch_option_is(words[i], "map-by") && is_mapping_that_binds(value)))
            return true;
        if (at && launch_option_is(words[i], "mca gmca omca prtemca genv env") &&
            setting_asks(binding, value, words[at + 1] ? words[at + 1] : ""))
            return true;
    }
    /* A variable would override a parameter file. */
    return binding == &open_mpi && open_mpi_parameter(words, "hwloc_base_binding_policy");
}

void launch_unbind(enum launcher_kind kind, char *const words[])
{
    const struct binding *binding = kind == LAUNCHER_OPEN_MPI ? &open_mpi
                                    : kind == LAUNCHER_SLURM  ? &slurm
                                                              : &hydra;

    if (user_asks(binding, words))
        return;
    for (size_t i = 0; i < COUNT_OF(binding->off) && binding->off[i].name; i++)
        set_variable(binding->off[i].name, binding->off[i].value);
}
