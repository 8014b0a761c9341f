# Work and waiting in OpenMP's constructs, against programs that time themselves.
# shellcheck disable=SC2154 # the harness sets $stdout
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

export OMP_WAIT_POLICY=passive OMP_MAX_TASK_PRIORITY=1

# The cases of ./truth.json whose figures differ from the report's. Each must have waited in its own
# kind, and the threads' figures must add up to the construct's.
# shellcheck disable=SC2016 # jq's variables
MISMATCHES='def near($a; $b): ($a - $b | fabs) <= 0.003 + 0.03 * $b;
    . as $report | [$truth[] | . as $case
    | [$report.parallel_regions[] | select(.name | startswith("omp \($case.name) "))] as [$shown]
    | [$report.processes[0].threads[].openmp.parallel_regions[]? | select(.name == $shown.name)] as $own
    | select($shown.imbalance == null or ([near($shown.work_time; .work), near($shown.wait_time; .wait),
        near($own | map(.work_time) | add; .work), near($shown.waits | add; .wait),
        near($shown.imbalance * (.work + .wait); .wait),
        .kind == "" or $shown.waits[.kind] > 0.1 * .wait] | all | not))
    | {truth: ., $shown}]'

# expect_truth [SETTING...] PROGRAM [ARGUMENT]: a thread that loses its CPU between the program's
# clock and perfrt's spoils a run, so a case must be right in one of three.
expect_truth() {
    local attempt wrong=null
    for attempt in 1 2 3; do
        succeeds preloaded "$@"
        echo "$stdout" >truth.json
        expect_contains "$stdout" '"work"'
        jq --slurpfile truth truth.json "$MISMATCHES" report.json >"wrong-$attempt.json"
        wrong=$(jq -c --argjson before "$wrong" 'map(.truth.name) | . - (. - ($before // .))' "wrong-$attempt.json")
        [[ $wrong != '[]' ]] || return 0
    done
    fail "$wrong differ with $*: $(jq -c '.[]' wrong-3.json)"
}

test_libgomp() {
    expect_truth "$PROGRAMS/waits_omp" 1
    expect_json '[.processes[0].threads[].regions[] | select(.kind == "openmp-tasks") | .name | split(" ")[1]]
        | unique - ["at_random"]' '["tree_of_tasks"]' report.json
}

test_libgomp_with_cancellation_and_bound_imports() {
    expect_truth OMP_CANCELLATION=true LD_BIND_NOW=1 "$PROGRAMS/waits_omp" 2
}

test_llvms_runtime() {
    need_program llvm/waits-clang
    expect_truth "$PROGRAMS/llvm/waits-clang" 3
}

test_gccs_code_on_llvms_runtime() {
    need_program llvm/waits-gcc
    expect_truth NO_DETACH=1 "$PROGRAMS/llvm/waits-gcc" 4
}

# The waits of one construct lie in a library that was loaded later, with a libgomp of its own.
test_orphaned_waits_in_each_copy_of_libgomp() {
    need_plain_build
    local rename='s/libgomp\.so\.1/libgomp-2.so/g' copy
    printf '%s\n' '#include <omp.h>' '#include <unistd.h>' 'void meet(void) {' \
        'usleep(omp_get_thread_num() * 100000);' '#pragma omp barrier' '}' >meet.c
    printf '%s\n' 'void meet(void);' 'void run_team(void) {' '#pragma omp parallel num_threads(2)' 'meet(); }' >team.c
    compile -fopenmp -shared -fPIC meet.c -o libmeet1.so
    compile -fopenmp -shared -fPIC team.c -L. -lmeet1 -o libteam1.so
    LC_ALL=C sed "$rename" "$(gcc -print-file-name=libgomp.so.1)" >libgomp-2.so
    for copy in meet team; do
        LC_ALL=C sed "$rename; s/libmeet1/libmeet2/" "lib${copy}1.so" >"lib${copy}2.so"
    done
    succeeds preloaded LD_BIND_NOW=1 LD_LIBRARY_PATH="$PWD" "$PROGRAMS/team_loader" libteam1.so libteam2.so
    expect_json '[.processes[0].threads[].openmp.parallel_regions[]? | select(.work_time >= 0.1)] | length' 2 report.json
    expect_json '[.parallel_regions[].waits.barrier] | add > 0.1' true report.json
}

test_no_call_is_missing_of_nested_teams_or_of_masters_that_have_ended() {
    need_plain_build
    printf '%s\n' '#include <pthread.h>' 'volatile int last;' 'void *lead(void *p) { for (int i = 0; i < 21; i++) {' \
        '#pragma omp parallel num_threads(1 + i % 3)' '#pragma omp parallel num_threads(2)' 'last = i; } return p; }' \
        'int main(void) { pthread_t t; pthread_create(&t, 0, lead, 0); lead(0); pthread_join(t, 0); }' >masters.c
    compile -g -fopenmp masters.c -o masters
    succeeds preloaded OMP_MAX_ACTIVE_LEVELS=2 ./masters
    # shellcheck disable=SC2016 # jq's variables
    expect_json '[.processes[0].threads[].openmp.parallel_regions[]?] as $own | .parallel_regions | sort_by(.calls)
        | map(. as $c | [.calls, (($own | map(select(.name == $c.name).work_time) | add) - .work_time | fabs < 1e-7)])' \
        '[[84,true],[168,true]]' report.json
}

test_a_fortran_lock() {
    need_fortran
    need_plain_build
    # shellcheck disable=SC2016 # directives, not variables
    printf '%s\n' 'use omp_lib' 'integer(omp_lock_kind) :: l' 'call omp_init_lock(l)' '!$omp parallel num_threads(2)' \
        'if (omp_get_thread_num() == 0) call omp_set_lock(l)' '!$omp barrier' \
        'if (omp_get_thread_num() == 0) call execute_command_line("sleep 0.2")' \
        'if (omp_get_thread_num() == 1) call omp_set_lock(l)' 'call omp_unset_lock(l)' '!$omp end parallel' end >lock.f90
    "$FC" -fopenmp lock.f90 -o lock
    succeeds preloaded ./lock
    expect_json '.parallel_regions[0].waits.lock > 0.1' true report.json
}
