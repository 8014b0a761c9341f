# Sampled call stacks, against programs whose profile is known. Work is measured in CPU time, and
# the bounds leave room for a start that the observer misses on a loaded machine.

# So that the observer trips over memory that it has freed.
export MALLOC_PERTURB_=165
export SAMPLED=$PROGRAMS/marked_sampled

# sample RATE CASE MILLISECONDS [OPTION...]
sample() {
    need_sampling
    "$PERFRT" run -q --profile "$1" "${@:4}" "$SAMPLED" "$2" "$3"
    read_results
}

read_results() {
    "$PERFRT" report --format=folded >folded
    report_json >report.json
}

# The milliseconds of the folded lines that match.
ms() { PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum / 1000 }' folded; }
share() { awk -v part="$(ms "$1")" -v whole="$(ms "$2")" 'BEGIN { print part / whole }'; }

expect_it_adds_up() {
    local threads
    threads=$(query '[.processes[].threads[] | .user_time + .kernel_time] | add * 1000' report.json)
    expect_between "$(awk -v a="$(ms .)" -v b="$threads" 'BEGIN { print a - b }')" -2 2 "folded less threads' ms"
}

check_shares() {
    sample 999Hz shares 800
    expect_between "$(share ';main;.*work_b;spin_b ' 'spin_[ab] ')" 0.2 0.34
    expect_matches "$(grep -m 1 'spin_a ' folded)" '^_start;.*main;.*shares;work_a;spin_a [0-9]+$'
    expect_json '.processes[0].profile | [.samples > 200, .truncated, .problem]' '[true,0,null]' report.json
    expect_it_adds_up
}
test_functions_get_their_shares() { check_shares; }
test_functions_get_their_shares_as_user() { as_user check_shares; }

expect_right_regions() {
    expect_between "$(ms '^\[a\].*spin_a ')" 100 2000
    expect_between "$(ms '^\[b\].*spin_b ')" 100 2000
    # Calibration runs one of them outside any region.
    expect_between "$(share '^\[a\].*spin_b |^\[b\].*spin_a |^[^[].*take_turns;spin_' 'spin_[ab] ')" 0 0.001
    expect_it_adds_up
}

test_samples_lie_in_regions_of_two_microseconds() {
    sample 2kHz turns 600
    expect_right_regions
}

test_so_they_do_with_time_alone() {
    slow_test
    sample 2kHz turns 600 -g TIME
    expect_right_regions
}

test_so_they_do_where_markers_ask_the_kernel() {
    slow_test
    sample 2kHz turns 600 -e page-faults
    expect_right_regions
}

# As in a container, whose processes may open no perf event.
test_so_they_do_under_a_seccomp_filter() {
    slow_test
    need_sampling
    "$PERFRT" run -q --profile 2kHz "$PROGRAMS/refusing" events "$SAMPLED" turns 600
    read_results
    expect_right_regions
}

test_a_process_that_has_no_record_yet_is_sampled() {
    need_sampling
    "$PERFRT" run -q --profile 999Hz sh -c "'$SAMPLED' late-regions 400; true"
    read_results
    expect_between "$(ms '^\[outer\];\[inner\];.*spin_a ')" 100 300
    expect_between "$(ms '^[^[].*spin_b ')" 120 400
    expect_equal "$(ms '^\[.*spin_b |^[^[].*work_a;spin_a ')" 0
}

test_markers_make_no_system_call_for_a_sample() {
    need_sampling
    need_command strace
    "$PERFRT" run -q -g TIME --profile 999Hz strace -f -o calls "$SAMPLED" turns 400
    read_results
    expect_between "$(ms '^\[a\].*spin_a ')" 50 2000
    expect_between "$(grep -vc 'clock_gettime' calls)" 1 600 "system calls"
}

test_a_process_that_has_slept_is_sampled_again() {
    slow_test
    sample on after-sleep 600
    expect_between "$(ms 'work_a;spin_a ')" 400 700
}

# Its CPU time comes from a perf event, which also counts what a hypervisor takes.
test_a_killed_process_keeps_its_profile() {
    need_sampling
    expect_status 137 "$PERFRT" run -q --profile 999Hz "$SAMPLED" killed 400
    read_results
    expect_between "$(ms '^\[open\];.*work_a;spin_a ')" 200 600
}

# The observer is late, so the region is there when it first reads the record.
test_a_region_from_before_the_observers_first_look() {
    need_sampling
    # shellcheck disable=SC2016 # the script is for the run
    expect_status 137 "$PERFRT" run -q --profile 999Hz bash -c 'source "$ROOT/tests/observers.sh"
        until [[ $(observers) ]]; do sleep 0.01; done
        kill -STOP "$(observers)"
        { sleep 0.15; kill -CONT "$(observers)"; } &
        exec "$0" killed 700' "$SAMPLED"
    read_results
    expect_between "$(ms '^\[open\];.*work_a;spin_a ')" 100 1000
    expect_equal "$(ms '^[^[].*work_a')" 0
}

test_a_large_frame_cuts_the_stack_but_not_its_leaf_or_region() {
    sample 999Hz large-frame 400
    expect_between "$(ms '^\[large\];\(callers unknown\);.*spin_a ')" 200 420
    expect_equal "$(ms 'main.*work_a')" 0
    expect_json '.processes[0].profile | .truncated > 0.9 * .samples' true report.json
    expect_it_adds_up
}

test_more_is_copied_of_a_stack_that_needs_it() {
    sample 999Hz middling-frame 600
    expect_between "$(share 'main;.*with_middling_frame;work_a;spin_a ' 'spin_a ')" 0.6 1
    expect_it_adds_up
}

test_deep_recursion_counts_once() {
    sample 999Hz recursion 600
    expect_between "$(ms '^_start;.*main;.*(recurse;)+work_a;spin_a ')" 100 320
    expect_between "$(ms '^\[deep\];.*recurse;work_a;spin_a ')" 200 320
    expect_between "$(query '.functions[] | select(.name == "recurse").time' report.json)" 0.3 0.62
    expect_it_adds_up
}

test_threads_shorter_than_a_period_are_not_sampled() {
    sample on short-threads 200
    expect_between "$(ms '\(not sampled\)')" 80 400
    expect_it_adds_up
}

test_a_loop_in_step_with_the_period_gets_its_shares() {
    slow_test
    sample 1000Hz in-step 1000
    expect_between "$(share 'spin_a ' 'spin_[ab] ')" 0.4 0.6
}

test_beside_a_timeline_with_a_region_at_the_very_end() {
    need_sampling
    # shellcheck disable=SC2016 # the script is for the run
    "$PERFRT" run -q --profile 999Hz --timeline 1s sh -c 'for _ in 1 2 3 4; do "$0" last-region 80; done' "$SAMPLED"
    read_results
    expect_lacks "$("$PERFRT" report)" crashed
    expect_json '[.processes[] | select(.profile.samples > 0)] | length > 2' true report.json
}

test_a_forked_child_has_its_own_profile() {
    sample 999Hz fork 300
    expect_between "$(ms '^\[parent\].*spin_a ')" 120 320
    expect_between "$(ms '^[^[].*child_work;.*spin_b |^[^[].*work_b;spin_b ')" 120 320
    expect_it_adds_up
}

test_each_program_of_an_exec_has_its_own() {
    sample 999Hz exec 300
    expect_between "$(ms 'execs;work_a;spin_a ')" 120 320
    expect_between "$(ms 'work_b;spin_b ')" 120 320
    expect_json '[.processes[].profile.samples > 50]' '[true,true]' report.json
    expect_it_adds_up
}

build_plug_ins() {
    compile -O2 -shared -fPIC "$ROOT/tests/programs/libsampled.c" -o libfirst.so
    compile -O2 -shared -fPIC -DWORK=other_work "$ROOT/tests/programs/libsampled.c" -o libsecond.so
}

test_libraries_that_come_and_go_keep_their_names() {
    build_plug_ins
    sample 999Hz brief-libraries 500
    expect_between "$(share '^\[first\].*first_work |^\[second\].*other_work ' '^\[')" 0.85 1
    expect_equal "$(ms '^\[first\].*other_work|^\[second\].*first_work')" 0
}

test_a_library_in_the_place_of_another_has_its_own_names() {
    build_plug_ins
    sample 999Hz replaced 300
    expect_between "$(ms '^\[first\].*first_work ')" 100 320
    expect_between "$(ms '^\[second\].*other_work ')" 150 320
    expect_equal "$(ms '^\[first\].*other_work|^\[second\].*first_work')" 0
}

test_a_stripped_file_has_functions_without_names() {
    need_sampling
    need_command strip
    strip "$SAMPLED" -o stripped
    LD_LIBRARY_PATH=$STAGE/lib "$PERFRT" run -q --profile 999Hz ./stripped shares 600
    read_results
    expect_json '[.functions[] | select(.object == "stripped" and .self_time > 0.05)] | length' 2 report.json
    expect_lacks "$(<folded)" spin_
}

test_time_in_the_kernel_has_its_own_line() {
    sample 999Hz kernel 800
    expect_between "$(ms '\(kernel\)')" 250 550
    expect_between "$(ms 'spin_a ')" 180 550
    expect_it_adds_up
}

test_the_profile_stays_small_whatever_the_stacks() {
    slow_test
    sample 5kHz many-stacks 1500
    expect_between "$(stat -c %s perfrt.out/*/*.profile)" 1000 800000
    expect_json '.processes[0].profile.samples > 1000' true report.json
    expect_between "$(share 'spin_a ' '^[^(]')" 0.8 1
    expect_it_adds_up
}

test_samples_that_a_stopped_observer_misses_are_lost() {
    slow_test
    need_sampling
    # shellcheck source=tests/observers.sh
    source "$ROOT/tests/observers.sh"
    "$PERFRT" run -q --profile 999Hz "$SAMPLED" shares 1500 &
    wait_until has_observers 1
    wait_until grep -qs perf_event "/proc/$(observers)/maps"
    kill -STOP "$(observers)"
    wait $!
    read_results
    expect_json '.processes[0].profile | .lost > .samples' true report.json
    expect_between "$(ms '\(not sampled\)')" 700 1550
    expect_it_adds_up
}

test_a_killed_observer_is_the_profiles_problem() {
    need_sampling
    # shellcheck source=tests/observers.sh
    source "$ROOT/tests/observers.sh"
    "$PERFRT" run -q "$SAMPLED" shares 700 2>/dev/null &
    wait_until has_observers 1
    wait_until grep -qs perf_event "/proc/$(observers)/maps"
    kill -KILL "$(observers)"
    wait $!
    read_results
    expect_matches "$(query '.processes[0].profile.problem' report.json)" 'observer'
    expect_equal "$("$PERFRT" report | grep -c 'Not sampled')" 1
}

test_a_region_that_was_reset_says_what_its_samples_hold() {
    sample 999Hz warm-up 150
    expect_matches "$("$PERFRT" report --region step)" 'Reset +the samples of step include'
    expect_status 0 "$PERFRT" report --region step -f folded
    expect_contains "$stderr" perfrt_reset
    expect_equal "$("$PERFRT" report --region other | grep -c perfrt_reset || :)" 0
}

test_a_refusal_has_its_reason_and_remedy() {
    need_sampling
    expect_status 0 "$PROGRAMS/refusing" events "$PERFRT" run "$SAMPLED" shares 200
    expect_contains "$stderr" "seccomp"
    read_results
    expect_matches "$(query '.processes[0].profile.problem' report.json)" 'seccomp filter; allow'
    expect_between "$(query '.processes[0].threads[0].counts["task-clock"]' report.json)" 2e8 3e8
    expect_it_adds_up
}

test_the_setting() {
    need_sampling
    local value
    for value in off ' OFF ' no; do
        "$PERFRT" run -q --profile "$value" "$SAMPLED" shares 60
    done
    preloaded "$SAMPLED" shares 60
    expect_equal "$(find perfrt.out -name '*.profile')" ""
    expect_lacks "$("$PERFRT" env)" PERFRT_PROFILE
    expect_equal "$("$PERFRT" run -q printenv PERFRT_PROFILE)" on
    for value in 999hz '1.5 kHz' 500; do
        "$PERFRT" run -q --profile "$value" true
    done
    expect_status 125 "$PERFRT" run --profile 10ms true
    expect_contains "$stderr" "--profile is '10ms'; use on, off, or a rate"
    expect_status 125 "$PERFRT" run --profile 1MHz true
    expect_status 125 "$PERFRT" run --profile 20kHz true
    expect_contains "$stderr" "from 1Hz to 10000Hz"
}

test_the_bare_preload_samples_when_asked() {
    need_sampling
    preloaded PERFRT_PROFILE=999Hz "$SAMPLED" shares 400
    wait_until compgen -G 'perfrt.out/*/*.profile'
    read_results
    expect_between "$(ms 'spin_[ab] ')" 150 420
}
