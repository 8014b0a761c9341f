# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# Slurm, with its controller on node1 and a node daemon on each test host.
# shellcheck source=tests/containers/cluster.sh
source "$ROOT/tests/containers/cluster.sh"

PLACES='[.processes[] | select(.state != "exec") | [.rank, .host, .threads[0].cpus[]]]'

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
