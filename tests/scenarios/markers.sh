# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; jq has variables too
# The marker API from C and C++, and the ways to link it.

CALLS='map("\(.path | join("/")) \(.calls)") | join(", ")'

regions() { expect_status 0 "$PROGRAMS/marked_regions" "$@"; }

# expect_calls THREAD "PATH CALLS, ..."
expect_calls() { expect_json ".processes[0].threads[$1].regions | $CALLS" "$2"; }

# expect_true FILTER, where $r is the main thread's regions
expect_true() {
    expect_json ".processes[0].threads[0].regions as \$r | if $1 then true else \$r end" true
}

expect_one_record() {
    expect_equal "$(find perfrt.out -type f | wc -l)" 1 "records"
    expect_json '.processes | length' 1
}

build_static() {
    compile -I"$STAGE/include" "$ROOT/tests/programs/marked_regions.c" \
        "$STAGE/lib/libperfrt-markers.a" -pthread -ldl -lrt -o static
}

test_regions_nest() {
    regions nest
    expect_calls 0 "step 2, step/halo 2, step/solve 6, halo 1"
    expect_true '$r | map(.name) == ["step", "halo", "solve", "halo"] and all(.open == false)'
    expect_true '$r[0].time >= 0.0148 and $r[0].time < 10 and $r[0].self_time >= 0.0039'
    expect_true '($r[0].time - $r[0].self_time - $r[1].time - $r[2].time | fabs) < 1e-6'
    expect_true '$r[1] | .min >= 0.00099 and .max >= 0.0099 and (.min + .max - .time | fabs) < 1e-6'
}

test_regions_recurse() {
    regions recurse
    expect_calls 0 "descend 1, descend/descend 1, descend/descend/descend 1"
    expect_true '$r[0].time >= $r[1].time and $r[1].time >= $r[2].time and $r[2].time >= 0.0049'
    expect_true "$stdout"' | .calls == 3 and (.time / $r[0].time - 1 | fabs) < 0.01'
}

test_regions_overlap() {
    regions overlap
    expect_calls 0 "A 1, A/B 1, C 1"
    expect_true '$r[0].time >= 0.0059 and $r[1].time >= 0.0119 and ($r | all(.open == false))'
    expect_true '$r[0] | .self_time >= 0.0019 and .time - .self_time >= 0.0039'
}

test_name_buffers_may_be_reused() {
    local long="a name that differs only at its end"
    regions reuse-buffer
    expect_calls 0 "$long 1 2, $long 2 4, $long 3 6, ab 2, abc 2, a 1"
}

test_names_stay_as_given() {
    regions odd-names
    expect_json '[.processes[0].threads[0].regions[].name]' '["a,\"b\"\n<c>","größe %s%n"]'
}

test_thousands_of_names() {
    regions many-names
    expect_json '.processes[0].threads[0].regions | map([.name, .calls]) ==
                 [range(2000) | ["region \(.)", 2]]' true
}

test_one_handle_serves_every_thread() {
    preloaded "$PROGRAMS/marked_regions" handles
    expect_json "[.processes[0].threads[].regions | $CALLS]" \
        '["shared 2","shared 10000","shared 20000","shared 30000"]'
}

test_threads_are_adopted_without_the_preload() {
    regions handles
    expect_json '[.processes[0].threads[].regions[].calls] | sort' '[2,10000,20000,30000]'
}

test_a_timer_thread_is_adopted() {
    preloaded "$PROGRAMS/marked_regions" timer-thread
    expect_json ".processes[0] | .pid as \$pid | [.threads[] | select(.regions != []) |
                 [.tid != \$pid, .kind != \"main\", (.regions | $CALLS)]]" '[[true,true,"timer 4"]]'
}

test_scope_in_c() {
    regions scope
    expect_calls 0 "function 1, function/loop 3, function/loop/rest 2"
}

test_scope_in_cxx_ends_at_an_exception() {
    need_command "${CXX%% *}"
    expect_status 0 preloaded "$PROGRAMS/marked_scope"
    expect_equal "$stdout" $'caught\ncaught\ncaught\ncaught'
    expect_calls 0 "work 1, work/throws 2, work/handler 2"
    expect_calls 1 "work 1, work/throws 2, work/handler 2"
}

test_read_and_reset() {
    regions read-and-reset
    expect_true '[$r[] | select(.name == "work") | .calls] | add == 1'
    expect_true '$r[0].counts["task-clock"] < 4e6 and $r[0].max == $r[0].time'
    expect_true '[$r[] | select(.name == "outer") | .calls] == [1]'
}

# steps STEP...: see tests/programs/marked_node.c.
steps() { expect_status 0 "$PROGRAMS/marked_node" "$@"; }

test_a_reset_keeps_inner_regions_and_says_so() {
    steps +step +halo -halo -step =step +step +halo -halo -step
    expect_calls 0 "step 1, step/halo 2"
    expect_true '$r[0].self_time > 0 and $r[0].self_time < $r[0].time'
    expect_contains "$("$PERFRT" report --all)" "was reset, such as step,"
    steps +step +halo -halo -step =halo +step +halo -halo -step
    expect_lacks "$("$PERFRT" report --all)" "was reset"
}

test_an_unfinished_call_takes_nothing_from_forgotten_ones() {
    local reset
    for reset in step halo; do
        steps +step +halo -halo -step "=$reset" +step +halo -halo
        expect_true '$r[0] | .self_time == null and (.unavailable.self_time.reason | test("reset"))'
    done
    # The inner region's forgotten 50 ms are no lower bound of the outer one.
    expect_status 137 "$PROGRAMS/marked_node" +step +halo 'sleep 0.05' -halo -step =step +step \
        'kill -9 $PPID'
    expect_true '$r[0].time == null and $r[0].unavailable.time.at_least != $r[1].time'
}

test_a_child_of_bare_fork_may_return_into_a_marker() {
    need_plain_build
    compile -I"$STAGE/include" "$ROOT/tests/programs/marked_bare_fork.c" \
        "$STAGE/lib/libperfrt-markers.a" -pthread -ldl -o static
    local program
    for program in "$PROGRAMS/marked_bare_fork" ./static; do
        capture "$program"
        ((status != 77)) || skip "the C library has no _Fork"
        expect_equal "$status" 0 "status of $program"
        expect_status 0 preloaded "$program"
    done
}

test_errno_is_kept() {
    regions keep-errno
    expect_status 0 preloaded "$PROGRAMS/marked_regions" keep-errno
    PERFRT_OUT=/dev/null/out regions keep-errno
}

test_disabled_at_compile_time() {
    compile -DPERFRT_DISABLE -I"$STAGE/include" "$ROOT/tests/programs/marked_regions.c" \
        -pthread -lrt -o disabled
    expect_status 0 ./disabled scope
    expect_status 0 ./disabled simple
    expect_equal "$stdout$stderr" "done"
    [[ ! -e perfrt.out ]] || fail "results were written"
}

test_disabled_at_run_time() {
    local launcher
    for launcher in env preloaded; do
        expect_status 0 "$launcher" PERFRT_DISABLE=1 "$PROGRAMS/marked_regions" simple
        expect_equal "$stdout$stderr" "done"
        expect_status 0 "$launcher" PERFRT_DISABLE=1 "$PROGRAMS/marked_regions" handles
        [[ ! -e perfrt.out ]] || fail "results were written"
    done
}

test_one_record_however_it_is_linked() {
    local program launcher
    build_static
    for program in "$PROGRAMS/marked_regions" ./static; do
        for launcher in env preloaded; do
            rm -rf perfrt.out
            expect_status 0 "$launcher" "$program" handles
            expect_one_record
            expect_json '[.processes[0].threads[].regions[].calls] | sort' '[2,10000,20000,30000]'
            expect_json '.processes[0].complete' true
        done
    done
}

test_the_c_example() {
    compile -O2 -fopenmp -I"$STAGE/include" "$ROOT/docs/examples/stencil.c" \
        "$STAGE/lib/libperfrt-markers.a" -ldl -o stencil
    expect_status 0 preloaded PERFRT_REGIONS=none OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive ./stencil
    expect_matches "$stdout" '^mean temperature after 200 steps: 20\.65'
    expect_calls 0 "initialise 2, step 200, step/sweep 200, step/wait 200, step/check 10"
    expect_calls 1 "initialise 2, step 200, step/sweep 200, step/wait 200"
}

test_the_cxx_example() {
    slow_test
    need_command "${CXX%% *}"
    CC=$CXX compile -O1 -pthread -I"$STAGE/include" "$ROOT/docs/examples/sort.cpp" \
        "$STAGE/lib/libperfrt-markers.a" -ldl -o sort
    expect_status 0 preloaded ./sort
    expect_equal "$stdout" sorted
    expect_calls 1 "sort 1, sort/sort 2, sort/sort/sort 4, sort/sort/merge 2, sort/merge 1"
}

test_the_static_library_links_beside_large_arrays() {
    need_plain_build
    need_command ld.gold
    [[ $(uname -m) == x86_64 ]] || skip "the medium code model is x86-64's"
    printf '%s\n' '#include <perfrt.h>' 'char large[3UL << 30];' \
        'int main(void) { return perfrt_begin(large); }' >large.c
    expect_status 0 compile -fuse-ld=gold -mcmodel=medium -I"$STAGE/include" large.c \
        "$STAGE/lib/libperfrt-markers.a" -pthread -ldl
}
