# Every way to leave a program without running destructors.

EXEC_FORMS=(execl execlp execle execv execvp execve execvpe fexecve execveat)

# leaves_alike ARGUMENT...: the output and status are as without the runtime.
leaves_alike() {
    capture "$PROGRAMS/ways_out" "$@"
    local bare=$stdout
    [[ $bare != 'Function not implemented' ]] || skip "this C library has no $1"
    rm -rf perfrt.out
    expect_status "$status" preloaded "$PROGRAMS/ways_out" "$@"
    expect_equal "$stdout" "$bare" "$1"
}

test_each_exec_passes_its_arguments_and_completes_the_record() {
    local way
    for way in "${EXEC_FORMS[@]}"; do
        leaves_alike "$way" /bin/sh
        expect_matches "$stdout" '^argument (given|inherited)$'
        expect_json '.processes[0] | [.command[1], .complete]' "[\"$way\",true]"
    done
}

test_a_failed_exec_keeps_its_error_and_the_record_open() {
    local way
    : >plain
    for way in "${EXEC_FORMS[@]}"; do
        leaves_alike "$way" ./plain
        expect_equal "$stdout" "Permission denied"
        expect_json '[.processes[].complete]' '[false]'
    done
}

test_exits_without_destructors_complete_the_record() {
    local way
    for way in quick_exit _Exit; do
        leaves_alike "$way"
        expect_equal "$status" 3
        expect_json '[.processes[].complete]' '[true]'
    done
}

test_a_thread_that_was_found_at_a_failed_exec_is_listed_once() {
    need_plain_build
    preloaded "$PROGRAMS/marked_late_thread" failed-exec
    expect_json '[.processes[0].threads[].tid] | [length, (unique | length)]' '[3,3]'
    expect_json '[.processes[0].threads[].regions[].calls]' '[1]'
    expect_between "$(query '.processes[0].threads[] | select(.regions != []) | .counts["task-clock"]')" 2e7 1e9
}

test_a_thread_that_starts_as_the_process_ends_is_listed_once() {
    need_cpus 1
    for _ in {1..5}; do
        preloaded taskset -c "${CPUS[0]}" chrt --batch 0 "$PROGRAMS/marked_late_thread" quick-end
        expect_json '[.processes[-1].threads[] | [.kind, .counts["task-clock"] >= 0]]' \
            '[["main",true],["app",true]]'
    done
}
