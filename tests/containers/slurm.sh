# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# Slurm, with its controller on node1 and a node daemon on each test host.
# shellcheck source=tests/containers/cluster.sh
source "$ROOT/tests/containers/cluster.sh"

PLACES='[.processes[] | select(.state != "exec") | [.rank, .host, .threads[0].cpus[]]]'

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

test_srun_in_front_and_behind() {
    time_limit 120
    start_slurm
    local a=${CPUS[0]} b=${CPUS[1]} app=("$PROGRAMS/marked_regions" simple)
    local places="[[0,\"node1\",$b],[1,\"node1\",$a],[2,\"node2\",$b],[3,\"node2\",$a]]"
    local srun=(srun --exclusive -N2 --ntasks-per-node=2)

    expect_status 0 on node1 "$PERFRT" run -c "$b,$a" -- "${srun[@]}" --export=NONE "${app[@]}"
    expect_json "$PLACES" "$places"
    expect_status 0 on node1 "${srun[@]}" env LD_PRELOAD="$RUNTIME" PERFRT_PIN="$b,$a" "${app[@]}"
    expect_json "$PLACES" "$places"
    expect_status 0 on node1 "${srun[@]}" "$PERFRT" run -c N:1,0 "${app[@]}"
    expect_json "$PLACES" "$places"
    expect_equal "$(find perfrt.out -mindepth 1 -maxdepth 1 | wc -l)" 3 runs

    local list
    for list in LD_PRELOAD=libm.so.6 ALL,LD_PRELOAD=libm.so.6 LD_PRELOAD=libm.so.6,ALL; do
        expect_status 0 on node1 "$PERFRT" run -q -o other -- srun --export="$list" /usr/bin/printenv LD_PRELOAD
        expect_equal "$stdout" "libm.so.6:$RUNTIME" "with $list"
    done

    export PERFRT_SPOOL=/dev/shm
    expect_status 137 on node1 "$PERFRT" run -- "${srun[@]}" "$PROGRAMS/marked_endings" kill
    expect_contains "$stderr" "no record of ranks 2-3 (2 of 4)"
    expect_status 0 on node1 "${srun[@]}" "$PERFRT" collect
    expect_json '.findings | map(select(.rule | endswith("ranks")) | [.rule, .ranks])' '[["dead-ranks",[[0,3]]]]'
    expect_equal "$(count_spooled node1) $(count_spooled node2)" "0 0" "records in the spools"
}

test_a_signal_to_the_step_arrives_once() {
    time_limit 120
    start_slurm
    on node1 srun "$PERFRT" run --no-summary --timeline 1s "$PROGRAMS/signal_count" >counts &
    wait_until test -s counts
    local step
    step=$(on node1 squeue -h -o %i).0
    on node1 scancel --signal=USR1 "$step"
    on node1 scancel --signal="$(kill -l RTMIN)" "$step"
    sleep 0.5 # for a second copy, if there is one
    on node1 scancel --signal="$(kill -l RTMIN+2)" "$step"
    wait_until awk 'END { exit NR < 2 }' counts
    expect_equal "$(sed -n 2p counts)" 2
}
