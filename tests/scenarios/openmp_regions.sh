# Parallel regions without markers: in libgomp, in libomp, and in libomp under GCC's code.
# shellcheck disable=SC2154 # the harness sets $stderr
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

export OMP_WAIT_POLICY=passive

# For each thread, its regions of the kind `openmp`.
OPENMP='[.processes[0].threads[] | [.regions[] | select(.kind == "openmp")]]'

# in_each_runtime FUNCTION CASE: runs the case, then the function on ./report.json
in_each_runtime() {
    local program
    for program in marked_regions_omp llvm/regions-clang llvm/regions-gcc; do
        need_program "$program"
        echo "with $program"
        succeeds preloaded "$PROGRAMS/$program" "$2"
        "$1"
    done
}

# expect_ms FILTER LOW HIGH: the sum of the CPU times of the regions that FILTER gives. HIGH grows by
# the extra nanoseconds that the program has measured and printed.
expect_ms() {
    expect_between "$(query "[$1 | .counts[\"task-clock\"]] | add / 1e6" report.json)" \
        "$2" "$(($3 + (stdout + 500000) / 1000000))" "$1"
}

check_uneven() {
    local line
    line=$(grep -n '/\* uneven \*/' "$ROOT/tests/programs/marked_regions_omp.c" | cut -d: -f1)
    expect_json "$OPENMP | map(map(.calls))" '[[2],[2]]' report.json
    expect_matches "$(query "[${OPENMP}[][].name] | unique[]" report.json)" \
        "^omp uneven marked_regions_omp.c:$line\$"
    expect_ms "${OPENMP}[0][]" 19 24
    expect_ms "${OPENMP}[1][]" 59 66
    # The worker's 300 ms between the regions are no part of them.
    expect_between "$(query "${OPENMP}[1][0].time" report.json)" 0.059 \
        "$(query '.processes[0].time - 0.3' report.json)"
    expect_json '[.processes[0].threads[].regions[] | select(.name == "inside") | .path | length]' \
        '[2,2]' report.json
}

test_each_member_has_the_region_once_and_markers_nest_inside() {
    slow_test
    in_each_runtime check_uneven uneven
}

check_inner_barriers() {
    expect_json "$OPENMP | map(map(.calls))" '[[1],[1]]' report.json
    expect_ms "${OPENMP}[][]" 30.5 40
}

test_barriers_inside_do_not_end_it() {
    in_each_runtime check_inner_barriers inner-barriers
}

check_nested() {
    expect_json "[${OPENMP}[][]] | group_by(.name) | map(map(.calls) | add) | sort" '[2,4]' report.json
    expect_json "${OPENMP}[0] | map(.path | length)" '[1,2]' report.json
}

test_nested_teams() {
    in_each_runtime check_nested nested
}

check_alone() {
    expect_json '.processes[0].threads[0].regions | map([.calls, (.path | length), .open])' \
        '[[3,1,false],[1,1,false]]' report.json
}

test_a_team_of_one() {
    in_each_runtime check_alone alone
}

check_tasks() {
    expect_ms '.processes[0].threads[].regions[]' 39.5 50
}

test_tasks_at_the_end_are_counted() {
    in_each_runtime check_tasks tasks
}

test_every_entry_point_of_libgomp() {
    local scenario
    for scenario in teams_reg parallel_{sections,reductions,loop_maybe_nonmonotonic_runtime} \
        parallel_loop_{static,{,nonmonotonic_}{dynamic,guided,runtime}}; do
        succeeds preloaded OMP_NUM_THREADS=2 "$PROGRAMS/teams_omp" "$scenario"
        expect_json "$OPENMP | map(length > 0) | [length > 1, all]" '[true,true]' report.json
    done
}

test_regions_can_be_turned_off() {
    succeeds preloaded PERFRT_REGIONS=' None ' "$PROGRAMS/marked_regions_omp" alone
    expect_json '[.processes[0].threads[].regions[].name]' '["after"]' report.json
    succeeds preloaded PERFRT_REGIONS=omp,opm "$PROGRAMS/marked_regions_omp" alone
    expect_contains "$stderr" "PERFRT_REGIONS has 'opm'; use omp, mpi"
    expect_json "${OPENMP}[0] | length" 1 report.json
}

expect_process_wide() {
    local region='first(.processes[0].threads[0].regions[] | select(.name == "library"))'
    expect_json "$region | [.kind, .calls]" '["process-wide",1]' report.json
    expect_between "$(query "$region | .counts[\"page-faults\"]" report.json)" 6000 6040
    expect_ms "$region" 30 90
}

test_a_process_wide_region_counts_every_thread() {
    need_plain_build
    succeeds preloaded PERFRT_EVENTS=page-faults,task-clock "$PROGRAMS/marked_regions_omp" process-wide
    expect_process_wide
    succeeds env PERFRT_EVENTS=page-faults,task-clock "$PROGRAMS/marked_regions_omp" process-wide
    expect_process_wide
}

test_a_process_wide_region_from_fortran() {
    need_fortran
    succeeds preloaded "$PROGRAMS/marked_fortran_omp" process-wide
    expect_json '[.processes[0].threads[].regions[] | select(.kind == "process-wide") | [.name, .calls]]' \
        '[["library",2]]' report.json
}

test_imbalance_merges_the_call_paths() {
    succeeds preloaded "$PROGRAMS/marked_regions_omp" uneven
    expect_json '.parallel_regions | map([.threads, .calls, (.imbalance - .wait_time / (.wait_time + .work_time) | fabs < 1e-9)])' \
        '[[2,4,true]]' report.json
    expect_contains "$("$PERFRT" report)" Imbalance
}

# Builds ./twins, whose two constructs share a line, and runs it.
run_twins() {
    need_plain_build
    printf '%s\n' '#define TEAM(n) _Pragma("omp parallel num_threads(2)") last = n;' \
        'volatile int last;' 'int main(void) { TEAM(1) TEAM(2) }' >twins.c
    compile -g -fopenmp -Wl,--build-id twins.c -o twins
    succeeds preloaded ./twins
}

expect_names() {
    expect_matches "$(query '[.parallel_regions[].name] | sort | join(",")')" "^$1\$"
    expect_contains "$(query '.processes[0].naming_problems')" "$2"
}

test_names_fall_back_and_never_merge() {
    local by_line='omp main twins.c:3,omp main twins.c:3 #2'
    local by_offset='omp twins\+0x[0-9a-f]+,omp twins\+0x[0-9a-f]+'
    run_twins
    expect_names "$by_line" '[]'
    objcopy --only-keep-debug twins lines.dbg
    objcopy --strip-debug twins
    expect_names 'omp main._omp_fn.0\+0x0,omp main._omp_fn.1\+0x0' 'lacks debug information'
    objcopy --strip-all twins
    expect_names "$by_offset" 'lacks debug information'
    objcopy --add-gnu-debuglink=lines.dbg twins
    expect_names "$by_line" '[]'
    compile -g -O1 -fopenmp -Wl,--build-id twins.c -o twins
    expect_names "$by_offset" 'has changed since the run'
    rm twins
    expect_names "$by_offset" 'No such file'
    expect_contains "$("$PERFRT" report)" 'No lines'
}

test_a_moved_program_is_found_in_the_current_directory() {
    local results=$PWD/perfrt.out
    run_twins
    mkdir moved
    mv twins twins.c moved
    expect_names 'omp twins\+.*' 'put a copy into the current directory'
    cd moved || return
    ln -s "$results" perfrt.out
    expect_names 'omp main twins.c:3,omp main twins.c:3 #2' '[]'
    compile -g -O1 -fopenmp -Wl,--build-id twins.c -o twins
    expect_names 'omp twins\+.*' 'No such file'
}

test_no_server_is_asked_for_debug_information() {
    run_twins
    objcopy --strip-debug twins
    DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache report_json >report.json
    expect_status 1 test -e cache
}

test_a_fortran_construct_is_named_after_its_procedure() {
    need_fortran
    need_plain_build
    # shellcheck disable=SC2016 # a directive, not a variable
    printf '%s\n' 'module grid' contains 'subroutine relax' '!$omp parallel num_threads(2)' \
        'call flush(6)' '!$omp end parallel' 'end subroutine' 'end module' \
        'use grid' 'call relax' end >grid.f90
    "$FC" -g -fopenmp grid.f90 -o grid
    succeeds preloaded ./grid
    expect_json '.parallel_regions[].name' 'omp relax grid.f90:4' report.json
}
