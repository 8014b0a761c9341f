# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# One job over two hosts, under Open MPI and MPICH.
# shellcheck source=tests/containers/cluster.sh
source "$ROOT/tests/containers/cluster.sh"

PLACES='[.processes[] | select(.state != "exec") | [.rank, .host, .threads[0].cpus[]]]'

expect_runs() {
    expect_equal "$(find perfrt.out -mindepth 1 -maxdepth 1 | wc -l)" "$1" runs
}

one_run_with_local_lists() {
    use_hosts "$1"
    local a=${CPUS[0]} b=${CPUS[1]}
    expect_status 0 on node1 "$PERFRT" run -c "$b,$a" -- "${MPIRUN[@]}" -np 4 "$APP"
    expect_json "$PLACES" "[[0,\"node1\",$b],[1,\"node2\",$b],[2,\"node1\",$a],[3,\"node2\",$a]]"
    expect_runs 1

    # The job has only its second CPU on node2, so the same expression means another one there.
    echo "taskset -pc $b \$\$ >/dev/null" >node2.profile
    expect_status 0 on node1 "$PERFRT" run -c N:0 -- "${MPIRUN[@]}" -np 2 "$APP"
    expect_json "$PLACES" "[[0,\"node1\",$a],[1,\"node2\",$b]]"
    expect_status 0 on node1 "${MPIRUN[@]}" --bind-to none -np 2 \
        env LD_PRELOAD="$RUNTIME" PERFRT_PIN=N:0 "$APP"
    expect_json "$PLACES" "[[0,\"node1\",$a],[1,\"node2\",$b]]"
    expect_json '[.findings[].rule | select(endswith("ranks"))]' '[]'
    expect_runs 3
}

killed_rank_is_collected() {
    use_hosts "$1"
    export PERFRT_SPOOL=/dev/shm
    capture on node1 "$PERFRT" run -- "${MPIRUN[@]}" -np 2 "$APP" kill-late
    ((status != 0)) || fail "the launcher did not notice"
    expect_equal "$(count_spooled node1) $(count_spooled node2)" "0 0" "records in the spools"
    expect_json '.processes[-1] | [.rank, .host, .state, .time > 0.4]' '[1,"node2","killed",true]'

    # The bare preload has no observer to do it.
    rm -r perfrt.out
    capture on node1 "${MPIRUN[@]}" -np 2 env PERFRT_SPOOL=/dev/shm PERFRT_OUT="$PWD/perfrt.out" \
        LD_PRELOAD="$RUNTIME" "$APP" kill
    expect_equal "$(count_spooled node2)" 1 "records in node2's spool"
    expect_status 0 on node1 "$PERFRT" collect
    expect_json '.findings | map(select(.rule == "missing-ranks").ranks)' '[[[1,1]]]'

    expect_status 0 on node1 "${MPIRUN[@]}" -np 4 env PERFRT_SPOOL=/dev/shm "$PERFRT" collect
    expect_contains "$stdout" "node2: collected 1 record"
    expect_equal "$(count_spooled node1) $(count_spooled node2)" "0 0" "records in the spools"
    expect_json '.processes[-1] | [.rank, .host, .state]' '[1,"node2","killed"]'
    expect_json '[.findings[].rule | select(endswith("ranks"))]' '["dead-ranks"]'
}

test_open_mpi_makes_one_run_with_local_lists() { one_run_with_local_lists openmpi; }
test_mpich_makes_one_run_with_local_lists() { one_run_with_local_lists mpich; }
test_open_mpi_killed_rank_is_collected() { killed_rank_is_collected openmpi; }
test_mpich_killed_rank_is_collected() { killed_rank_is_collected mpich; }
