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
