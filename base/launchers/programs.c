#include "base/launchers/launcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/machine/proc.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { MOST_ANCESTORS = 64, LINK_SIZE = 512 };

static const struct {
    char name[20];
    enum launcher_kind kind;
} programs[] = {
    {"orterun", LAUNCHER_OPEN_MPI},
    {"orted", LAUNCHER_OPEN_MPI},
    {"prterun", LAUNCHER_OPEN_MPI},
    {"prte", LAUNCHER_OPEN_MPI},
    {"prted", LAUNCHER_OPEN_MPI},
    {"prun", LAUNCHER_OTHER}, /* PRRTE's, or OpenHPC's wrapper */
    {"mpirun.openmpi", LAUNCHER_OPEN_MPI},
    {"mpiexec.openmpi", LAUNCHER_OPEN_MPI},
    {"mpiexec.hydra", LAUNCHER_HYDRA},
    {"hydra_pmi_proxy", LAUNCHER_HYDRA},
    {"hydra_bstrap_proxy", LAUNCHER_HYDRA},
    {"mpirun.mpich", LAUNCHER_HYDRA},
    {"mpiexec.mpich", LAUNCHER_HYDRA},
    {"mpiexec.gforker", LAUNCHER_OTHER},
    {"mpirun_rsh", LAUNCHER_MVAPICH},
    {"mpispawn", LAUNCHER_MVAPICH},
    {"palsd", LAUNCHER_PALS},
    {"flux-job", LAUNCHER_FLUX},
    {"flux-start", LAUNCHER_FLUX},
    {"flux-broker", LAUNCHER_FLUX},
    {"flux-imp", LAUNCHER_FLUX},
    {"flux-shell", LAUNCHER_FLUX},
    {"jsrun", LAUNCHER_JSM},
    {"jsmd", LAUNCHER_JSM},
    {"srun", LAUNCHER_SLURM},
    {"slurmstepd", LAUNCHER_SLURM},
    {"mpirun", LAUNCHER_OTHER},
    {"mpiexec", LAUNCHER_OTHER},
    {"oshrun", LAUNCHER_OTHER},
    {"aprun", LAUNCHER_OTHER},
    {"ibrun", LAUNCHER_OTHER},
};

enum launcher_kind launcher_kind_of_program(const char *path)
{
    const char *name = path_file_name(path);
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (name[0] == programs[i].name[0] && !strcmp(name, programs[i].name))
            return programs[i].kind;
    return LAUNCHER_NONE;
}

static bool has_neighbour(const char *path, const char *name)
{
    char other[LINK_SIZE] = "";
    return text_append(other, sizeof other, "%.*s%s", (int)(path_file_name(path) - path), path,
                       name) &&
           sys(faccessat, AT_FDCWD, other, X_OK) == 0;
}

/* Open MPI 5's mpirun is a program of its own, and Intel MPI's a script. */
enum launcher_kind launcher_kind_of_file(const char *path)
{
    const enum launcher_kind kind = launcher_kind_of_program(path);
    if (kind != LAUNCHER_OTHER || (strcmp(path_file_name(path), "mpirun") != 0 &&
                                   strcmp(path_file_name(path), "mpiexec") != 0))
        return kind;
    return has_neighbour(path, "ompi_info")       ? LAUNCHER_OPEN_MPI
           : has_neighbour(path, "mpiexec.hydra") ? LAUNCHER_HYDRA
                                                  : kind;
}

const char *launcher_own_program_name(void)
{
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    return started_as ? path_file_name(started_as) : "";
}

/* Gives an empty path for a link that cannot be read. */
static const char *read_link(const char *link, char path[LINK_SIZE])
{
    const long length = sys(readlinkat, AT_FDCWD, link, path, LINK_SIZE);
    path[length > 0 && length < LINK_SIZE ? length : 0] = '\0';
    return path;
}

bool launcher_inspect(int32_t pid, struct launcher_process *process)
{
    char path[32], program[LINK_SIZE];
    struct process_stat stat;
    const int error = proc_read_stat(pid, &stat);
    *process = (struct launcher_process){LAUNCHER_NONE, pid, (int32_t)stat.fields[STAT_PARENT],
                                         stat.fields[STAT_START_TIME], stat.state == 'S'};
    if (error)
        return false;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    process->kind = launcher_kind_of_program(read_link(path, program));
    /* The link of root's slurmstepd is closed to us, and a script's leads to its shell. */
    if (process->kind == LAUNCHER_NONE)
        process->kind = launcher_kind_of_program(stat.name);
    return true;
}

bool launcher_find_rank(struct launcher_process *daemon, struct launcher_process *rank)
{
    if (!launcher_inspect(process_id(), rank))
        return false;
    for (uint32_t depth = 0; depth < MOST_ANCESTORS && launcher_inspect(rank->parent, daemon);
         depth++) {
        if (daemon->kind != LAUNCHER_NONE && daemon->kind != LAUNCHER_OTHER)
            return true;
        *rank = *daemon;
    }
    return false;
}

bool launcher_find_ancestor(struct launcher_process *found)
{
    struct launcher_process rank;
    return launcher_find_rank(found, &rank);
}

bool launcher_is_above(int32_t pid)
{
    struct launcher_process process = {.parent = process_id()};
    for (uint32_t depth = 0; depth < MOST_ANCESTORS && process.parent != pid; depth++)
        if (!launcher_inspect(process.parent, &process))
            return false;
    return process.parent == pid;
}

/* A launcher reaches other hosts through one of these. */
static bool is_launchers_remote_shell(const char *name)
{
    struct launcher_process parent;
    if (strcmp(name, "ssh") != 0 && strcmp(name, "rsh") != 0)
        return false;
    launcher_inspect((int32_t)sys(getppid, 0), &parent);
    return parent.kind != LAUNCHER_NONE;
}

static bool is_among(const char *name, const char *names)
{
    const size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* "starter" alone could be anybody's program. */
static bool is_container_engine(const char *path)
{
    return is_among(path_file_name(path),
                    "apptainer singularity docker dockerd docker-init docker-proxy containerd "
                    "containerd-shim containerd-shim-runc-v2 podman podman-remote conmon conmonrs "
                    "runc crun catatonit rootlessport rootlesskit slirp4netns netavark "
                    "aardvark-dns fuse-overlayfs squashfuse squashfuse_ll") ||
           strstr(path, "/apptainer/bin/") || strstr(path, "/singularity/bin/") ||
           strstr(path, "/libexec/podman/") || strstr(path, "/apptainer/cni/");
}

/* Programs that have other uses too. */
static bool is_engines_helper(const char *name)
{
    char link[32], parent[LINK_SIZE];
    if (!is_among(name, "unsquashfs mksquashfs fuse2fs gocryptfs pasta iptables ip6tables nft "
                        "ldconfig nvidia-container-cli dpkg-query"))
        return false;
    snprintf(link, sizeof link, "/proc/%d/exe", (int32_t)sys(getppid, 0));
    return is_container_engine(read_link(link, parent));
}

/* The first argument that is no option; empty if there is none. */
static const char *own_subcommand(char words[LINK_SIZE])
{
    const long length = file_read_text("/proc/self/cmdline", words, LINK_SIZE);
    for (long at = 0; at < length; at += (long)strlen(words + at) + 1)
        if (at && words[at] != '-')
            return words + at;
    return "";
}

/* Under an exported LD_PRELOAD, `perfrt report` would otherwise be the latest run. */
static bool is_own_tool(const char *name)
{
    char words[LINK_SIZE];
    if (strcmp(name, "perfrt") != 0)
        return !strcmp(name, "perfrt-report");
    return !span_is(span_of(own_subcommand(words)), "bench");
}

bool launcher_is_flux_subcommand(const char *word)
{
    return is_among(word, "run submit bulksubmit batch alloc start mini");
}

static bool is_flux_launching(const char *name)
{
    char words[LINK_SIZE];
    return !strcmp(name, "flux") && launcher_is_flux_subcommand(own_subcommand(words));
}

static bool is_engine_or_own_tool(const char *path)
{
    return is_container_engine(path) || is_own_tool(path_file_name(path));
}

bool launcher_is_this_process(void)
{
    KEEP_ERRNO;
    char program[LINK_SIZE];
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    const char *name = launcher_own_program_name();
    read_link("/proc/self/exe", program);
    const bool is_binary = launcher_kind_of_program(program) != LAUNCHER_NONE ||
                           is_flux_launching(path_file_name(program));
    if (is_binary || launcher_kind_of_program(name) != LAUNCHER_NONE || is_flux_launching(name)) {
        launcher_mark_descendants(is_binary ? program : started_as, !is_binary);
        return true;
    }
    return (started_as && is_engine_or_own_tool(started_as)) || is_engine_or_own_tool(program) ||
           is_launchers_remote_shell(name) || is_engines_helper(name) ||
           launcher_started_this_for_itself();
}
