# A program that installs a seccomp filter lives, and what could not be measured is null.
# shellcheck disable=SC2154 # the harness sets $stdout and $status

SUBJECT=$PROGRAMS/marked_sandbox
ASLEEP='[.processes[].threads[].regions[] | select(.name == "asleep")]'

# expect_alive RUNNER... CASE [NUMBER]
expect_alive() {
    need_plain_build
    rm -rf perfrt.out
    capture "$@"
    ((status != 77)) || skip "no seccomp filter can be installed here"
    expect_matches "$status $stdout" '^0 (buffered )?result$' "status and output of $*"
}

expect_strict_filter_is_survived() {
    local marks_before
    for marks_before in 0 1; do
        expect_alive "$@" "$SUBJECT" strict $marks_before
        expect_json '.processes[0] | [.complete, (.threads[0] | .counts["task-clock"], .regions[-1].calls)]' \
            '[true,null,10]'
        expect_contains "$("$PERFRT" report)" "seccomp filter that forbids clock_gettime"
    done
}

test_only_read_write_and_exit() { expect_strict_filter_is_survived preloaded; }
test_only_read_write_and_exit_without_the_preload() { expect_strict_filter_is_survived env; }

test_a_static_program() {
    need_plain_build
    compile -static -D_GNU_SOURCE -I"$STAGE/include" "$ROOT/tests/programs/marked_sandbox.c" \
        "$STAGE/lib/libperfrt-markers.a" -pthread -ldl -o static 2>/dev/null || skip "no static C library"
    expect_alive ./static strict
}

test_strict_mode() {
    expect_alive preloaded "$SUBJECT" strict-mode
    expect_json '.processes[0] | [.complete, .threads[0].regions[].name]' '[false,"before"]'
}

test_a_filter_for_all_threads_meets_them_anywhere() {
    slow_test
    local ms
    for ms in 0 1 2 3 5 8; do
        expect_alive preloaded "$SUBJECT" all-threads $ms
    done
}

test_any_calls_may_be_forbidden() {
    slow_test
    need_cpus 1
    local seed
    for seed in {0..24}; do
        expect_alive preloaded PERFRT_PIN="${CPUS[0]}" PERFRT_STACKS=on \
            PERFRT_EVENTS=task-clock,context-switches,page-faults,software/config=1,name=clock/u "$SUBJECT" some "$seed"
        expect_json "$ASLEEP"' | all(.time >= 0.003 and (.counts | (.["task-clock"], .clock) // 0 < 2000000
            and (.["context-switches"] // 1 | . >= 1 and . < 100)))' true
    done
}

test_the_next_program_knows_the_filter() {
    local seed
    for seed in {0..12}; do
        expect_alive preloaded PERFRT_PIN=N:0 "$SUBJECT" then-exec "$seed"
    done
}

test_a_filter_that_no_hook_has_seen() {
    need_cpus 2
    expect_alive preloaded PERFRT_PIN="${CPUS[0]},${CPUS[1]}" "$SUBJECT" unseen
}

test_an_inherited_filter_costs_only_the_calls_that_it_forbids() {
    need_cpus 2
    expect_alive env LATER_PRELOAD="$RUNTIME" PERFRT_PIN="${CPUS[0]},${CPUS[1]}" "$SUBJECT" inherited
    expect_json "$ASLEEP"' | map(.counts["task-clock"] > 0)' '[true,true]'
}

test_a_harmless_or_refused_filter_costs_no_number() {
    local name
    for name in harmless refused; do
        expect_alive preloaded PERFRT_EVENTS=task-clock,context-switches "$SUBJECT" $name
        expect_json "[.processes[0].threads[:2][].counts[] != null] + ($ASLEEP | map(.counts[] != null)) | [length, all]" \
            '[8,true]'
    done
}
