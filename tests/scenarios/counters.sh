# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; jq has variables too
# Counts, against work whose counts are known.

# Exported, for as_user.
export COUNTERS=$PROGRAMS/marked_counters
export SOFTWARE=PERFRT_EVENTS=task-clock,page-faults,context-switches

# count [VAR=value...] CMD...: runs it under the preload, and leaves the report in ./report.json.
# With REFUSED set, a seccomp filter refuses perf_event_open.
count() {
    rm -rf perfrt.out
    capture ${REFUSED:+env PERFRT_OUT=filter.out "$COUNTERS" without-perf-event} \
        env ${REFUSED:+-u PERFRT_OUT} LD_PRELOAD="${SANITIZER_LIBRARY:+$SANITIZER_LIBRARY:}$RUNTIME" "$@"
    ((status != 77)) || skip "this machine or kernel cannot run: ${*: -1}"
    expect_equal "$status" 0 "status ($stderr)"
    report_json >report.json
}

# expect_count FILTER LOW HIGH, where the filter starts at the first process's threads
expect_count() { expect_between "$(query ".processes[0].threads$1" report.json)" "$2" "$3" "$1"; }

check_thread_faults() {
    need_plain_build
    count "$SOFTWARE" "$COUNTERS" thread-faults
    expect_count '[1].counts["page-faults"]' 1000 1005
    expect_count '[2].counts["page-faults"]' 3000 3005
}

expect_region_faults() {
    expect_count '[0].regions[0].counts["page-faults"]' 500 505
    expect_count '[1].regions[0].counts["page-faults"]' 1000 1005
    expect_count '[2].regions[0].counts["page-faults"]' 3000 3005
}

check_region_faults() {
    need_plain_build
    count "$SOFTWARE" "$COUNTERS" region-faults
    expect_region_faults
}

check_forked_faults() {
    need_plain_build
    count "$SOFTWARE" "$COUNTERS" forked-faults
    report_json | jq '.processes |= sort_by(.threads | length)' >report.json
    expect_json '[.processes[].threads[0].regions[0].calls]' '[2,1]' report.json
    expect_count '[0].regions[0].counts["page-faults"]' 200 210
    report_json | jq '.processes |= sort_by(-(.threads | length))' >report.json
    expect_region_faults
}

check_kernel_faults() {
    need_plain_build
    count "$SOFTWARE" "$COUNTERS" kernel-faults
    expect_count '[0].regions[0].counts["page-faults"]' 1000 1005
}

# expect_ms FILTER LOW HIGH: its CPU time. HIGH grows by the $extra ns that the program has measured.
expect_ms() { expect_count "$1.counts[\"task-clock\"]" "$2e6" $(($3 * 1000000 + extra)); }

check_cpu_time() {
    local charged extra
    need_plain_build
    count "$@" "$COUNTERS" cpu-time
    read -r charged extra <<<"$stdout"
    expect_ms '[0].regions[0]' 38 50
    expect_ms '[1].regions[0]' 76 90
    expect_ms '[2].regions[0]' 114 130
    expect_count " | map(.counts[\"task-clock\"]) | add / $charged" 0.95 1.05
}

check_sleep() {
    local extra preemptions
    count "$COUNTERS" sleep-and-burn
    read -r extra preemptions <<<"$stdout"
    expect_json '[.processes[0].threads[0].regions[].name]' '["both","sleep","burn"]' report.json
    expect_count '[0].regions[1].time' 0.0495 30
    expect_ms '[0].regions[1]' 0 5
    expect_count '[0].regions[1].counts["context-switches"]' 5 $((15 + preemptions))
    expect_ms '[0].regions[2]' 19 26
    expect_ms '[0].regions[0]' 19 32
    expect_count '[0] | .counts["context-switches"] - .regions[0].counts["context-switches"]' 0 1000
}

check_system_calls() {
    local entered switches
    need_plain_build
    count PERFRT_EVENTS=task-clock,context-switches "$COUNTERS" system-calls
    read -r entered switches <<<"$stdout"
    expect_between "$entered" 0 $((2 * switches)) "turns that entered the kernel"
    expect_between "$switches" 0 5000 "switches"
    expect_count '[0].regions[1].calls' 100000 100000
    expect_count '[0].regions[1].counts["task-clock"]' 1e5 1e9
}

test_faults_of_threads() { check_thread_faults; }
test_faults_of_threads_as_user() { as_user check_thread_faults; }
test_faults_in_regions() { check_region_faults; }
test_faults_in_regions_as_user() { as_user check_region_faults; }
test_faults_in_a_forked_child() { check_forked_faults; }
test_faults_in_a_forked_child_as_user() { as_user check_forked_faults; }
test_faults_in_kernel_mode() { check_kernel_faults; }
test_faults_in_kernel_mode_as_user() { as_user check_kernel_faults; }
test_cpu_time_adds_up() { check_cpu_time; }
test_cpu_time_adds_up_as_user() { as_user check_cpu_time; }
test_sleep_is_no_cpu_time() { check_sleep; }
test_sleep_is_no_cpu_time_as_user() { as_user check_sleep; }
test_no_system_call_unless_switched_out() { check_system_calls; }
test_no_system_call_unless_switched_out_as_user() { as_user check_system_calls; }

test_cpu_time_of_threads_that_share_a_cpu() {
    need_cpus 1
    check_cpu_time PERFRT_PIN="${CPUS[0]}"
    expect_count '[2].regions[0].time' 0.15 60
}

test_no_system_call_for_time_alone() {
    need_plain_build
    count PERFRT_GROUP=time "$COUNTERS" system-calls
    expect_equal "${stdout% *}" 0 "turns that entered the kernel"
    expect_json '.processes[0].events' '[]' report.json
}

test_a_thread_alive_at_exit_has_its_counts() {
    count "$COUNTERS" alive-at-exit
    extra=$stdout expect_ms '[1]' 29 40
    expect_count '[1].time' 0.029 60
}

test_refused_perf_event_leaves_faults() {
    REFUSED=1 check_thread_faults
    REFUSED=1 check_region_faults
}

test_refused_perf_event_leaves_cpu_time() { REFUSED=1 check_cpu_time; }

test_refused_perf_event_leaves_switches() {
    REFUSED=1 check_sleep
    expect_unavailable cycles
}

test_the_default_events() {
    count "$COUNTERS" sleep-and-burn
    expect_json '[.processes[0].events[].name]' \
        '["instructions","cycles","task-clock","context-switches"]' report.json
}

expect_unavailable() {
    expect_json ".processes[0].events[] | select(.name == \"$1\") |
                 [.available, (.reason | length > 10), (.remedy | length > 10)]" \
        '[false,true,true]' report.json
    expect_json "[.processes[0].threads[] | (., .regions[]) | .counts | [has(\"$1\"), .[\"$1\"]]] |
                 unique" '[[true,null]]' report.json
}

test_hardware_events_without_a_pmu_are_null() {
    ! "$COUNTERS" has-pmu || skip "this machine has a PMU"
    check_sleep
    expect_unavailable instructions
    expect_unavailable cycles
    expect_json '.processes[0].threads[0].metrics.CPI' null report.json
}

check_instructions() {
    "$COUNTERS" has-pmu || skip "this machine has no PMU that this user may use"
    need_plain_build
    count "$COUNTERS" instructions
    expect_count '[0].regions[0].counts.instructions' 2e6 2.2e6
    expect_count '[0].regions[0].counts.cycles' 2e5 1e8
    expect_count '[0] | .counts.instructions - .regions[0].counts.instructions' 1 1e9
}

test_instructions() { check_instructions; }
test_instructions_as_user() { as_user check_instructions; }

test_closed_descriptors_give_null() {
    count PERFRT_EVENTS=migrations,task-clock "$COUNTERS" close-descriptors
    [[ $(query '.processes[0].events[0].available' report.json) == true ]] ||
        skip "this user may not count in kernel mode"
    expect_contains "$stderr" "closed the file descriptor"
    expect_json '[.processes[0].threads[0] | (., .regions[0]) | .counts.migrations]' \
        '[null,null]' report.json
    expect_count '[0].regions[0].counts["task-clock"]' 1 1e9
}

# Real PMUs count an instruction or so for each interrupt, and a switch takes a slower way.
test_a_region_counts_few_instructions_of_ours() {
    "$COUNTERS" has-pmu || skip "this machine has no PMU that this user may use"
    need_plain_build
    count PERFRT_EVENTS=instructions,cycles "$PROGRAMS/marked_exact"
    expect_count '[0].regions[0] | .raw_counts.instructions / .calls' 1000000 1000300
}
