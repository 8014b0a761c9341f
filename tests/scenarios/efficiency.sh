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

test_workers_that_work_outside_the_constructs_give_none() {
    need_sampling
    cat >hidden.c <<'END'
#include <dlfcn.h>
#include <time.h>
static void burn(void *unused) {
    for (struct timespec used = {0}; used.tv_nsec < 120000000; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        for (volatile int i = 0; i < 100000; i++);
}
int main(int argc, char **argv) {
    void (*fork_team)(void (*)(void *), void *, unsigned, unsigned) =
        dlsym(dlopen("libgomp.so.1", RTLD_NOW), "GOMP_parallel");
#pragma omp parallel num_threads(2)
    for (volatile int i = 0; i < 1; i++);
    argc > 1 ? burn(0) : fork_team(burn, 0, 2, 0);
}
END
    compile -fopenmp hidden.c -ldl -o hidden
    "$PERFRT" run -q --profile 2kHz ./hidden
    expect_contains "$("$PERFRT" report)" 'workers ran code outside the constructs'
    OMP_WAIT_POLICY=active "$PERFRT" run -q --profile 2kHz ./hidden while-they-spin
    expect_contains "$("$PERFRT" report)" 'Parallel efficiency'
}
