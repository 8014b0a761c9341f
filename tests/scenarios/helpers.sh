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

test_short_threads_get_no_helper_and_a_long_one_still_leaves_the_kernel() {
    need_plain_build
    need_command strace
    strace -qq -o /dev/null true || skip "strace cannot trace here"
    PERFRT_EVENTS=task-clock,context-switches strace -f -qq -o trace -e trace=perf_event_open,getrusage "$SUBJECT" short-threads
    grep -q 'perf_event_open.*= [0-9]' trace || skip "no perf events"
    expect_between "$(grep -c 'perf_event_open(' trace)" 17 24 "perf pages"
    expect_between "$(grep -c 'getrusage(' trace)" 200 10000 "readings through the kernel"
    expect_json '.processes[0].threads[-1].regions | [.[0].calls, .[1].counts["task-clock"] < .[1].time * 5e8]' '[20000,true]'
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
    # It takes the C library's reuse of stacks for a race.
    export GLIBC_TUNABLES=glibc.pthread.stack_cache_size=0
    expect_status 0 valgrind -q --tool=helgrind --error-exitcode=9 "$SUBJECT" free-of-races
    expect_contains "$stderr" "nothing is measured under Helgrind"
}
