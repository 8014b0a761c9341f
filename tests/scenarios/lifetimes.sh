# A process counts from its exec to its end, and each thread's time is split four ways.
# shellcheck disable=SC2154 # the harness sets stdout

LIFETIMES=$PROGRAMS/lifetimes
export PERFRT_LOG=quiet

sum() { awk "BEGIN { printf \"%.9f\", $1 }"; }

# expect_value FILTER LOW HIGH, in ./report.json; `cpu` is a thread's CPU time. Bounds may be sums.
expect_value() {
    expect_between "$(query "def cpu: .user_time + .kernel_time; $1" report.json)" \
        "$(sum "$2")" "$(sum "$3")" "$1"
}

# measure [VAR=value...] CMD...: leaves ./report.json, and the seconds that it took in $elapsed
measure() {
    need_plain_build
    rm -rf perfrt.out
    local before=$EPOCHREALTIME
    expect_status 0 "$@"
    elapsed=$(sum "${EPOCHREALTIME/,/.} - ${before/,/.}")
    report_json >report.json
}

need_waiting_times() {
    [[ $(cut -d' ' -f3 /proc/$$/schedstat) -gt 0 ]] || skip "the kernel keeps no waiting times"
}

# Without a handover, the start is known within 10 ms.
expect_slow_ends() {
    expect_value '.processes[0].time' 0.22 "$elapsed"
    expect_value '.processes[0].threads[0].time' 0.22 "$elapsed"
    expect_value '.processes[0].threads[0] | cpu' 0.18 0.21
}

test_constructors_and_destructors_count() {
    measure env LD_PRELOAD="$RUNTIME:$PROGRAMS/libslow_ends.so" "$LIFETIMES" burn 20
    expect_slow_ends
    expect_value '.processes[0].threads[0].counts["task-clock"]' 180e6 210e6
    compile -I"$ROOT" "$ROOT/tests/programs/lifetimes.c" -pthread -Wl,--no-as-needed "$PROGRAMS/libslow_ends.so"
    measure env -u PERFRT_LOG "$PERFRT" run ./a.out burn 20
    expect_slow_ends
    need_waiting_times
    expect_value '.processes[0].threads[0].blocked_time' 0.049 "$elapsed - 0.18"
}

test_constructors_and_destructors_count_on_musl() {
    need_command musl-gcc
    musl-gcc -I"$ROOT" -shared -fPIC -o libslow.so "$ROOT/tests/programs/libslow_ends.c"
    musl-gcc -I"$ROOT" "$ROOT/tests/programs/lifetimes.c" -Wl,--no-as-needed "$PWD/libslow.so"
    measure preloaded ./a.out burn 20
    expect_slow_ends
}

test_perf_events_that_missed_the_constructors_are_lower_bounds() {
    measure preloaded PERFRT_EVENTS=alignment-faults "$LIFETIMES" burn 20
    [[ $(query '.processes[0].events[0].available' report.json) == true ]] || skip "perf_event_open is refused"
    expect_json '.processes[0].threads[0].counts["alignment-faults"]' 0 report.json
    measure env PERFRT_EVENTS=alignment-faults LD_PRELOAD="$RUNTIME:$PROGRAMS/libslow_ends.so" "$LIFETIMES" burn 20
    expect_json '.processes[0].threads[0].counts["alignment-faults"]' null report.json
    expect_contains "$("$PERFRT" report | tr -s ' \n' ' ')" "only after the loader"
}

# The thread's CPU clock goes on through the exec, and the last program has printed it.
expect_each_second_once() {
    expect_value '.processes[-1].threads[0] | cpu' 0.04 0.06
    expect_value '[.processes[-2].threads[-1], .processes[-1].threads[0] | cpu] | add' "$stdout - 0.005" "$stdout + 0.005"
    expect_value '.processes[-2].time' 0.18 "$elapsed"
    expect_value '.processes[-2].time + .processes[-1].time' 0.22 "$elapsed + 0.001"
    expect_value '.processes[-1].start - .processes[-2].start - .processes[-2].time' -0.001 0.05
}

test_a_program_counts_from_where_the_one_before_has_ended() {
    slow_test
    local way
    for way in "exec-in-main 0" "exec-in-main 1" "exec-in-thread 0" "exec-in-child 0"; do
        # shellcheck disable=SC2086 # two words
        measure preloaded "$LIFETIMES" $way
        expect_each_second_once
    done
    # shellcheck disable=SC2046 # a word each
    measure preloaded $(seq -f 'FILLER_%g=1' 1000) "$LIFETIMES" exec-in-main
    expect_each_second_once
}

test_a_spawned_child_counts_from_its_creation() {
    measure preloaded "$LIFETIMES" spawn
    expect_value '.processes[1].threads[0] | cpu' "$stdout" "$stdout + 0.005"
    expect_value '.processes[1].time' "$stdout" "$elapsed"
    expect_value '.processes[1].start - .processes[0].start' 0 "$elapsed - $stdout"
}

test_a_brief_program_is_part_of_the_next() {
    measure preloaded sh -c "nice $LIFETIMES burn-and-tell; :"
    # On a busy machine `nice` may not be brief, and then has the first millisecond.
    expect_value '.processes[-1].threads[0] | cpu' 0.04 "$stdout + 0.005"
    expect_json '[.processes[].command[0] | select(. == "nice")]' '[]' report.json
}

test_what_ran_before_without_the_runtime_is_not_the_programs() {
    measure sh -c "sleep 0.4; LD_PRELOAD=$RUNTIME exec $LIFETIMES burn 20"
    expect_value '.processes[0].time' 0.02 "$elapsed - 0.39"

    # This one passes on the environment that was meant for it.
    echo '#include "tests/programs/scenario.h"
          int main(int argc, char **argv) { burn_ms(25); return execv(argv[1], argv + 1); }' >between.c
    compile -I"$ROOT" -static -o between between.c 2>/dev/null || skip "cannot link statically"
    measure preloaded sh -c "exec ./between $LIFETIMES burn 20"
    expect_value '.processes[-1].threads[0] | cpu' 0.02 0.035
}

test_the_environment_is_the_same_each_time() {
    expect_status 0 preloaded sh -c 'exec printenv PERFRT_HANDOVER'
    expect_matches "$stdout" '^0+$'
    expect_status 0 env -u PERFRT_LOG "$PERFRT" run printenv PERFRT_HANDOVER
    expect_matches "$stdout" '^0+$'
    expect_status 0 preloaded env -i printenv
    expect_equal "$stdout" ""
}

# header FILE OFFSET TYPE: a field of the record's header
header() { od -An -j"$2" -N"${3:1}" -t"$3" "$1" | tr -d ' '; }

test_the_last_program_of_a_first_process_has_its_status_and_account() {
    need_plain_build
    local record flags with_account=()
    expect_status 3 sh -c "$LIFETIMES burn 200; LD_PRELOAD=$RUNTIME exec sh -c '$LIFETIMES burn 50;
        env -i $LIFETIMES burn 50; exec sh -c \"exit 3\"'"
    for record in perfrt.out/*/*.perfrt; do
        flags=$(header "$record" 120 u4)
        ((flags & 8)) || continue
        with_account+=("$record")
        expect_equal $((flags & 36)) 36 "first, and with a status"
        expect_equal "$(header "$record" 124 d4)" $((3 << 8)) status
        expect_between $(($(header "$record" 128 u8) + $(header "$record" 136 u8))) 100e6 150e6
    done
    expect_equal ${#with_account[@]} 1 "records with an account"
}

test_a_threads_time_is_split_with_any_events() {
    need_waiting_times
    local group
    for group in TIME ""; do
        measure preloaded PERFRT_GROUP=$group "$LIFETIMES" four-ways
        expect_value '[.processes[0].threads[] | cpu + .waited + .blocked_time - .time | fabs] | max' 0 0.0001
        expect_value '.processes[0].threads[1] | .user_time / cpu' 0.7 1
        expect_value '.processes[0].threads[2] | .kernel_time / cpu' 0.7 1
        expect_value '.processes[0].threads[1:3] | map(cpu) | min' 0.15 0.17
        expect_value '.processes[0].threads[1:3] | map(.waited) | min' 0.1 "$elapsed"
        expect_value '.processes[0].threads[3].waited' "$stdout - 0.000001" "$stdout + 0.05"
        expect_value '.processes[0].threads[3].blocked_time' 0.199 "$elapsed - $stdout"
        expect_value '.processes[0].threads[4] | cpu' 0.03 0.04
        expect_value '.processes[0].threads[4].blocked_time' 0.1 "$elapsed"
        expect_json '[.processes[0].threads[1, 4].estimated]' '[null,["user_time","kernel_time"]]' report.json
    done
    expect_value '[.processes[0].threads[] | cpu * 1e9 - .counts["task-clock"] | fabs] | max' 0 1
    expect_matches "$("$PERFRT" report)" 'User +Kernel +Waiting +Blocked'
    expect_contains "$("$PERFRT" report --format csv)" ,user_time,kernel_time,waited,blocked_time,
}

test_short_threads_count_from_their_creation() {
    measure preloaded PERFRT_GROUP=TIME "$LIFETIMES" short-threads 5000
    expect_json '[.processes[0].threads[].threads] | [add, max > 1]' '[5001,true]' report.json
    expect_value '[.processes[0].threads[] | cpu] | add' "${stdout%$'\n'*}" "${stdout#*$'\n'} + 0.05"
    expect_value 'first(.. | .unrecorded_cpu_time? | numbers)' 0 0.01
    expect_value '[.processes[0].threads[] | select(.blocked_time == 0)] | length' 2000 5000
}

test_adopted_and_found_threads_have_a_split() {
    need_waiting_times
    measure preloaded "$LIFETIMES" unseen
    expect_json '.processes[0].threads[-1] | [.time, .blocked_time, .waited >= 0]' '[null,null,true]' report.json
    expect_value '.processes[0].threads[-1] | cpu' 0.03 0.04
    measure "$PROGRAMS/marked_counters" sleep-and-burn
    expect_json '.processes[0].threads[0].adopted' true report.json
    expect_value '.processes[0].threads[0] | cpu + .waited + .blocked_time - .time | fabs' 0 0.0001
    expect_value '.processes[0].threads[0].blocked_time' 0.02 "$elapsed"
}

test_a_record_of_the_first_format_says_why_it_has_no_split() {
    mkdir perfrt.out && cp "$ROOT/tests/records/version-1.perfrt" perfrt.out
    report_json >report.json
    expect_json '.processes[0].threads[0] | [.user_time, .unavailable.user_time.reason]' \
        '[null,"an earlier perfrt wrote this record"]' report.json
}
