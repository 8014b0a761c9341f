# shellcheck shell=bash
# Single calls, and a ping-pong on shared memory, with all defaults.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=0 UCX_TLS=self,sm

# shellcheck disable=SC2154 # tests/bench/run has the rounds
ping_pongs() {
    local round
    for ((round = 0; round < rounds; round++)); do
        "mpirun.$1" --bind-to hwthread -np 2 "${@:2}" "$BENCH/mpi/ping_pong-$1" </dev/null || break
    done
}

preload=(env LD_PRELOAD="$BUILD/lib/libperfrt.so")

# call_costs LABEL CMD...
call_costs() {
    local round poll
    read -r 'best[timestamp]' 'best[message]' 'best[Test]' 'best[Testany]' 'best[Iprobe]' < <(
        for ((round = 0; round < (rounds + 3) / 4; round++)); do
            "${@:2}" "$BENCH/mpi/call_costs" </dev/null || break
        done | jq -Rrs '[split("\n")[] | select(length > 0) | split(" ") | map(tonumber)] | transpose
            | map(sort | .[length / 2 | floor]) | @tsv') || true
    baseline "A timestamp, $1" timestamp ns
    if holds "${best[timestamp]:-0} < 10"; then
        limit "  added to an MPI call with its bytes" message ns 40
    else
        at_most "  added to an MPI call with its bytes" message ns 4 timestamp
    fi
    for poll in Test Testany Iprobe; do
        at_most "  added to an empty MPI_$poll" $poll ns 2 timestamp
    done
}

call_costs "under the preload" "${preload[@]}"
call_costs "under perfrt run" "$BUILD/bin/perfrt" run -q --

# The run with the quickest bare trip is the hardest case.
for mpi in openmpi mpich; do
    read -r 'best[ping_pong_bare]' 'best[ping_pong_measured]' < <(ping_pongs $mpi "${preload[@]}" | sort -n) || true
    baseline "MPI round trip, $mpi, bare" ping_pong_bare ns
    at_most "  under the preload" ping_pong_measured ns 1.2 ping_pong_bare
done
