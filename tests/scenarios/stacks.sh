# PERFRT_STACKS: the application's frame behind each thread and each unmatched end.
# shellcheck disable=SC2154 # the harness sets $stdout and $stderr

export OMP_WAIT_POLICY=passive
STACKS=$PROGRAMS/marked_stacks_omp
SOURCE=$ROOT/tests/programs/marked_stacks_omp.cpp

need_cxx() {
    [[ -x $STACKS ]] || skip "no C++ compiler"
}

# at FUNCTION COMMENT: how the report names the line with that comment
at() {
    echo "app::$1 ${SOURCE##*/}:$(grep -n "// $2\$" "$SOURCE" | cut -d: -f1)"
}

expect_callers() {
    expect_status 0 "$PERFRT" run --stacks "$1"
    expect_equal "$stdout" $'destroyed\ndestroyed\ncaught'
    report_json >report.json
    expect_json '.processes[0].threads[:4][].created_by' \
        "$(printf '%s\n' null "$(at start_thread thread)" "$(at start_async async)" \
            "$(at 'start_team<int>' team)")" report.json
    expect_json '.parallel_regions[].name' "omp $(at 'start_team<int>' team)" report.json
    expect_json '.processes[0] | [.unmatched_ends, .unmatched_end_callers[][]]' \
        "[2000,\"never begun\",\"$(at end_too_often end)\"]" report.json
    expect_status 0 env COLUMNS=200 "$PERFRT" report
    expect_contains "$stdout" "$(at start_thread thread)"
    expect_contains "$stdout" "'never begun' in $(at end_too_often end)"
}

test_callers_are_named_and_destructors_still_run() {
    need_cxx
    need_plain_build
    expect_callers "$STACKS"
}

test_callers_without_optimisation() {
    need_cxx
    need_plain_build
    "$CXX" -O0 -g -fopenmp -pthread -I"$STAGE/include" "$SOURCE" -L"$STAGE/lib" \
        -Wl,-rpath,"$STAGE/lib" -lperfrt-markers -o plain
    expect_callers ./plain
}

test_the_unwinder_is_loaded_only_on_request() {
    need_plain_build
    expect_status 0 preloaded PERFRT_STACKS=' On ' cat /proc/self/maps
    expect_contains "$stdout" /unwind.so
    expect_status 0 preloaded cat /proc/self/maps
    expect_lacks "$stdout" unwind.so
    expect_status 0 preloaded PERFRT_STACKS=deep cat /proc/self/maps
    expect_lacks "$stdout" unwind.so
    expect_contains "$stderr" PERFRT_STACKS
}

test_stacks_need_no_descriptor() {
    need_cxx
    echo content >data
    expect_status 0 preloaded PERFRT_STACKS=1 "$STACKS" reuse
    expect_equal "$(<data)" content
    expect_contains "$(report_json)" app::start_thread
}
