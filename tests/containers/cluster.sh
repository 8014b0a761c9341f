# shellcheck shell=bash disable=SC2034 # the scenarios use MPIRUN
# Two test hosts, node1 (10.0.0.1) and node2 (10.0.0.2). Each has its own network, host name, /dev/shm
# and /etc/hosts, and they share only one link and the files. Nothing changes outside them.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_orte_tmpdir_base=/dev/shm OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0
# Over UCX's TCP, MPICH 4.0 now and then hangs in MPI_Finalize. Its launcher still uses the link.
export UCX_TLS=self,sysv

# Ends the processes of the two hosts, which are those in their network namespaces.
stop_hosts() {
    local host process
    for host in node1 node2; do
        [[ -s $host.up ]] || continue
        for process in /proc/[0-9]*; do
            [[ $process/ns/net -ef /proc/$(<"$host.pid")/ns/net ]] || continue
            [[ ${process#/proc/} == "$(<"$host.pid")" ]] || kill -KILL "${process#/proc/}" || :
        done
        kill "$(<"$host.pid")" || :
    done 2>/dev/null
}

# Also makes `./rsh [OPTION...] HOST WORD...`, which gives a command as little as ssh does.
start_hosts() {
    local host
    need_plain_build
    need_command unshare nsenter ip
    unshare --net --uts --mount sh -ec 'mount -t sysfs none /sys
        ip link add eth0 type veth peer name eth1' 2>/dev/null ||
        skip "cannot make network namespaces with a link here"
    printf '%s\n' '127.0.0.1 localhost' '10.0.0.1 node1' '10.0.0.2 node2' >hosts
    trap stop_hosts EXIT
    for host in node1 node2; do
        # shellcheck disable=SC2016
        unshare --net --uts --mount sh -ec 'hostname "$0"; mount --bind hosts /etc/hosts
            mount -t tmpfs none /dev/shm; mount -t sysfs none /sys; ip link set lo up
            echo up >"$0.up"; exec sleep 300' "$host" &
        echo $! >"$host.pid"
        wait_until test -s "$host.up"
    done
    on node1 ip link add eth0 type veth peer name eth0 netns "$(<node2.pid)"
    for host in 1 2; do
        on "node$host" ip address add "10.0.0.$host/24" dev eth0
        on "node$host" ip link set eth0 up
    done
    for host in node1 node2; do wait_until on "$host" grep -qx up /sys/class/net/eth0/operstate; done

    cat >rsh <<'SCRIPT'
#!/bin/bash
while [[ $1 == -* ]]; do shift; done
here=${0%/*} host=$1
shift
# A host may have a login profile of its own.
exec nsenter -t "$(<"$here/$host.pid")" --net --uts --mount env -i PATH="$PATH" HOME="$here" \
    sh -c "[ ! -e ~/$host.profile ] || . ~/$host.profile; $*"
SCRIPT
    chmod +x rsh
}

# on HOST CMD...: with this environment and directory.
on() {
    nsenter -t "$(<"$1.pid")" --net --uts --mount env -C "$PWD" "${@:2}"
}

count_spooled() {
    on "$1" find /dev/shm -name '*.perfrt' | wc -l
}

# Sets MPIRUN to a launcher with one rank a host, and APP.
use_hosts() {
    need_cpus 2
    need_command "mpirun.$1"
    APP=$PROGRAMS/mpi/$1-libgomp-c
    [[ -x $APP ]] || skip "no program was built for $1"
    start_hosts
    if [[ $1 == openmpi ]]; then
        MPIRUN=(mpirun.openmpi --mca plm_rsh_agent "$PWD/rsh" --host 'node1:2,node2:2' --map-by node)
    else
        MPIRUN=(mpirun.mpich -launcher rsh -launcher-exec "$PWD/rsh" -hosts 'node1,node2')
    fi
    export OMP_NUM_THREADS=1
}

both_nodes_are_idle() {
    [[ $(on node1 timeout 2 sinfo -h -t idle -o %D 2>/dev/null) == 2 ]]
}

start_slurm() {
    local deadline=$((SECONDS + 20))
    need_command slurmctld slurmd srun sinfo
    need_cpus 2
    start_hosts
    export SLURM_CONF=$PWD/slurm.conf OMP_NUM_THREADS=1
    mkdir state node1 node2
    echo CgroupPlugin=cgroup/v1 >cgroup.conf # unused; the hosts see no cgroup to detect
    # No authentication: nothing but the two hosts can reach the daemons.
    cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
MpiDefault=none
MailProg=/bin/true
KillWait=1
StateSaveLocation=$PWD/state
SlurmctldPidFile=$PWD/state/pid
SlurmdSpoolDir=/dev/shm/slurmd
SlurmdPidFile=$PWD/%n/pid
$(slurmd -C | sed -n 's/^NodeName=[^ ]*/NodeName=node[1-2]/p')
PartitionName=all Nodes=ALL Default=YES
CONF
    on node1 slurmctld -D &>slurmctld.log &
    on node1 slurmd -D &>node1/log &
    on node2 slurmd -D &>node2/log &
    until both_nodes_are_idle; do
        ((SECONDS < deadline)) || skip "Slurm does not start here: $(tail -qn1 slurmctld.log node1/log | xargs)"
        sleep 0.1
    done
}
