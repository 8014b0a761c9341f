# The POP efficiencies of real runs.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# shellcheck disable=SC2016 # jq has variables too
test_a_hybrid_program_agrees_with_its_own_clock() {
    use_mpi openmpi
    need_program mpi/openmpi-phases
    succeeds "$PERFRT" run --regions omp,mpi -- env OMP_WAIT_POLICY=passive \
        "${MPIRUN[@]}" -np 2 sh -c "$PROGRAMS/mpi/openmpi-phases >>own.json; true"
    # A rank may lose its CPU between perfrt's clock and its own.
    expect_status 0 jq -e --slurpfile own own.json '
        ($own | map(.elapsed) | max) as $time | ($own | map(.elapsed - .mpi)) as $outside
        | .efficiency | debug | (0.02 + .cpu_waiting / 2) as $slack
        | [.parallel - ($own | map(.useful) | add) / (4 * $time),
           .load_balance - ($outside | add / 2 / max), .communication - ($outside | max) / $time]
        | all(fabs < $slack)' report.json
}
