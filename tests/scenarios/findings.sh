# Findings, on the records of real programs.

test_a_healthy_run_has_none() {
    "$PERFRT" run -q -- "$PROGRAMS/marked_regions" simple >/dev/null
    expect_json .findings '[]'
    expect_lacks "$("$PERFRT" report)" Findings
}

test_an_event_that_was_asked_for_is_missed() {
    "$PERFRT" run -q -e cycles -- true
    [[ $(query '.processes[0].events[0].available') == false ]] || skip "this machine counts cycles"
    expect_json '.findings | map(.rule)' '["missing-counts"]'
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
