# Neither a program nor the tools that check it notice the runtime's helper processes or its lock.
# shellcheck disable=SC2154 # the harness sets $status and $stderr

SUBJECT=$PROGRAMS/marked_helpers

test_no_helper_outlives_an_exit() {
    need_plain_build
    expect_status 0 preloaded "$SUBJECT" reap 0
    expect_status 0 "$SUBJECT" reap 0
}

test_no_helper_outlives_an_exec() {
    need_plain_build
    expect_status 0 preloaded "$SUBJECT" reap 1
}

test_helpers_are_not_among_the_childrens_resources() {
    need_plain_build
    expect_status 0 preloaded "$SUBJECT" children-usage
}

test_no_helper_becomes_the_first_process_of_a_namespace() {
    need_plain_build
    capture "$SUBJECT" new-namespace
    ((status != 77)) || skip "no user namespaces"
    expect_equal "$status" 0 "status after: $stderr"
}

test_thread_sanitizer_finds_no_race_of_ours() {
    need_plain_build
    gcc -fsanitize=thread -I"$STAGE/include" "$ROOT/tests/programs/marked_helpers.c" -L"$STAGE/lib" \
        -Wl,-rpath,"$STAGE/lib" -lperfrt-markers -pthread -o checked 2>/dev/null || skip "no ThreadSanitizer"
    PERFRT_DISABLE=1 setarch -R ./checked free-of-races || skip "ThreadSanitizer does not run here"
    expect_status 0 setarch -R ./checked free-of-races
    expect_status 0 preloaded setarch -R ./checked free-of-races
    expect_json '[.processes[].threads[].regions[].calls] | add' 16
}

test_helgrind_finds_no_race_of_ours() {
    need_plain_build
    need_command valgrind
    expect_status 0 valgrind -q --tool=helgrind --error-exitcode=9 "$SUBJECT" free-of-races
    expect_contains "$stderr" "nothing is measured under Helgrind"
}
