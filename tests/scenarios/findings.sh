# Findings, on the records of real programs.

# On a busy machine, any run may truly have been preempted.
OTHER_RULES='[.findings[].rule] - ["preemption"]'

test_a_healthy_run_has_none() {
    "$PERFRT" run -q -- "$PROGRAMS/marked_regions" simple >/dev/null
    expect_json "$OTHER_RULES" '[]'
    [[ $(query .findings) != '[]' ]] || expect_lacks "$("$PERFRT" report)" Findings
}

test_an_event_that_was_asked_for_is_missed() {
    "$PERFRT" run -q -e cycles -- true
    [[ $(query '.processes[0].events[0].available') == false ]] || skip "this machine counts cycles"
    expect_json "$OTHER_RULES" '["missing-counts"]'
    expect_matches "$("$PERFRT" report)" 'Findings.*cycles could not be counted.*Placement'
}

test_colour_needs_a_terminal_and_no_NO_COLOR() {
    need_command script
    "$PERFRT" run -q -- true
    export TERM=xterm
    unset NO_COLOR
    expect_lacks "$("$PERFRT" report)" $'\e'
    expect_contains "$(script -qec "$PERFRT report" /dev/null </dev/null)" $'\e[1mPlacement'
    expect_lacks "$(NO_COLOR=1 script -qec "$PERFRT report" /dev/null </dev/null)" $'\e'
}

test_threads_that_wait_for_one_cpu_are_preempted() {
    slow_test
    need_cpus 1
    [[ $(cut -d' ' -f1 /proc/$$/schedstat) -gt 0 ]] || skip "the kernel keeps no waiting times"
    head -c 3000000 /dev/urandom >noise
    need_command xz
    taskset -c "${CPUS[0]}" "$PERFRT" run -q -g TIME xz -T3 --block-size=1000000 -k noise
    expect_json '[.findings[].rule] | any(. == "preemption" or . == "shared-cpu")' true
    expect_json '[.processes[0].threads[1:][] | .waited > .time / 3] | any' true
}

test_the_cost_of_a_pair_is_measured() {
    "$PERFRT" run -q -g TIME "$PROGRAMS/marked_budget" name 2000000
    expect_json '[.findings[] | select(.rule == "short-region").region]' '["exchange_halo"]'
}

test_how_a_run_failed_heads_each_format() {
    [[ -z $SANITIZE ]] || export ASAN_OPTIONS+=:handle_segv=0 # or it turns the signal into a status
    expect_status 139 "$PERFRT" run sh -c 'kill -SEGV $$'
    expect_matches "$stderr" '^perfrt: failed: killed by SIGSEGV'
    expect_json '.run | [.exit_status, .signal]' '[null,"SIGSEGV"]'
    expect_matches "$("$PERFRT" report)" '^Failed +killed by SIGSEGV'
    expect_contains "$("$PERFRT" report --format html)" '"failure":"killed by SIGSEGV"'
    expect_status 3 "$PERFRT" run -q sh -c 'exit 3'
    expect_matches "$("$PERFRT" report --list)" " SIGSEGV  sh .* 3  sh -c 'exit 3'"
}

test_a_worker_that_its_parent_terminates_is_no_alarm() {
    # shellcheck disable=SC2016 # the shell expands it
    expect_status 0 "$PERFRT" run sh -c 'sh -c "touch ready; exec sleep 20" &
        until test -e ready; do sleep 0.01; done; kill $!; wait; true'
    expect_lacks "$stderr" failed
    expect_json '.run | [.exit_status, .failure]' '[0,null]'
}

test_the_runs_bytes_include_a_program_without_the_runtime() {
    capture "$PERFRT" run sh -c 'env -i dd if=/dev/zero of=/dev/null bs=1000000 count=200; true'
    expect_contains "$stderr" "200 MB read, 200 MB written"
    expect_between "$(query .run.written_bytes)" 200e6 201e6
}

test_the_status_of_each_process_is_kept() {
    # shellcheck disable=SC2016 # the shell expands it
    expect_status 3 "$PERFRT" run sh -c 'sh -c "i=0; while [ \$i -lt 30000 ]; do i=\$((i + 1)); done; exit 3"; exit $?'
    expect_matches "$stderr" "exit status 3; sh [0-9]+ exited with status 3"
    expect_json '[.processes[] | select(.pid) | [.exit_status, .signal]]' '[[3,null],[3,null]]'
}

test_a_static_program_is_all_unrecorded() {
    need_plain_build
    cat >static.c <<'END'
#include <time.h>
int main(void) { while (clock() < CLOCKS_PER_SEC / 5); return 4; }
END
    compile -static static.c -o static 2>/dev/null || skip "there is no static C library"
    expect_status 4 "$PERFRT" run ./static
    expect_matches "$stderr" 'failed: exit status 4.*CPU time; no recorded process'
    expect_json '[.processes, .findings[].rule, .run.cpu_time == .run.unrecorded_cpu_time]' '[[],"unrecorded",true]'
    expect_between "$(query .run.cpu_time)" 0.2 0.3
}
