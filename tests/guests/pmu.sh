# Hardware counters on a real PMU driver. This processor has six counters and one for cycles, knows
# only instructions (event 0x8) and cycles (0x11), and runs one instruction a cycle and nanosecond.
# shellcheck disable=SC2154 # the harness sets $stdout and $stderr

# These tests change kernel settings.
[[ ${IN_GUEST:-} == pmu ]] || exit 2

EXACT=$PROGRAMS/marked_exact
THREADS=$PROGRAMS/marked_counting_threads

# kernel PARANOID USER_ACCESS
kernel() {
    echo "$1" >/proc/sys/kernel/perf_event_paranoid
    echo "$2" >/proc/sys/kernel/perf_user_access
}

# measured [as_user] [VAR=value...] CMD...: leaves the report in ./report.json
measured() {
    local who=()
    [[ $1 != as_user ]] || { who=(as_user) && shift; }
    rm -rf perfrt.out
    expect_status 0 "${who[@]}" preloaded "$@"
    report_json >report.json
}

# per_call REGION EVENT [raw_counts]
per_call() {
    query "first(.. | objects | select(.name == \"$1\" and .calls)) | .${3:-counts}[\"$2\"] / .calls" report.json
}

reason() {
    query ".processes[0].events[] | select(.name == \"$1\") | .reason, .remedy" report.json
}

instruction_events() {
    local i list=()
    for ((i = 1; i <= $1; i++)); do list+=("cpu/event=0x8,name=i$i/"); done
    (IFS=, && echo "${list[*]}")
}

expect_exact_loops() {
    # A kernel thread that preempts a region sends its end through the kernel, which counts more.
    chrt --fifo --pid 1 $BASHPID
    measured PERFRT_EVENTS=instructions,cycles "$EXACT" "$@"
    expect_between "$(per_call loop instructions raw_counts)" 1000000 1000100 "by handle"
    expect_between "$(per_call once instructions raw_counts)" 1000000 1000100 "by name"
    expect_between "$(per_call loop cycles raw_counts)" 1000000 1000100 cycles
    expect_between "$(per_call loop instructions)" 999990 1000010 "without the markers"
    expect_between "$(per_call empty instructions)" 0 10 "an empty region"
    expect_between "$(per_call empty-by-name instructions)" 0 10 "an empty region by name"
    expect_between "$(per_call sleep instructions raw_counts)" 1000000 1002000 "across a switch"
}

test_user_space_reads_are_exact_also_across_the_wrap() {
    run_alone
    kernel 2 1
    expect_exact_loops long
    expect_between "$(per_call long instructions)" 4999999990 5000001000
}

test_the_fallback_gives_the_same_counts() {
    run_alone
    kernel 2 0
    expect_exact_loops long
    expect_between "$(per_call long instructions)" 4999999990 5000001000
}

test_a_pair_takes_few_instructions_kernel_included() {
    run_alone
    kernel 2 1
    measured PERFRT_EVENTS=instructions:uk,cycles:uk "$EXACT"
    # 1,000 pairs; a timer tick or the first call's set-up may fall among them.
    expect_between "$(per_call pairs instructions:uk)" 114000 201000
}

# The kernel could take a counter away between a marker's check and its read.
test_without_restartable_sequences_the_kernel_reads() {
    run_alone
    kernel 2 1
    export GLIBC_TUNABLES=glibc.pthread.rseq=0
    measured PERFRT_EVENTS=instructions:uk "$EXACT"
    expect_between "$(per_call loop instructions:uk)" 999000 1100000
    expect_between "$(per_call pairs instructions:uk)" 2000000 20000000 "1,000 pairs"
    capture "$PERFRT" doctor
    expect_contains "$stdout" "glibc 2.35"
}

test_jumps_out_of_markers_that_read_in_user_space() {
    run_alone
    kernel 2 1
    measured PERFRT_EVENTS=instructions,cycles "$PROGRAMS/marked_jumps" usual
    # shellcheck disable=SC2016 # jq's variable
    expect_json '.processes[0].threads[0].regions | .[0] as $all | [(map(select(.name == "solve").calls) | add),
        $all.calls, any(.counts.instructions > $all.counts.instructions)]' '[200,1,false]' report.json
}

test_twelve_events_take_turns_and_scale() {
    run_alone
    kernel 2 1
    measured PERFRT_EVENTS="$(instruction_events 12)" "$THREADS" 0 1000000000
    local i
    for i in {1..12}; do
        expect_between "$(per_call work "i$i")" 1980000000 2020000000 "event $i"
    done
    expect_contains "$("$PERFRT" report)" "~"
}

# Six events fill the hardware, so further counters would have to take turns with them.
# shellcheck disable=SC2016 # jq's variables
test_a_timeline_takes_no_counter_and_adds_up() {
    run_alone
    kernel 2 1
    expect_status 0 "$PERFRT" run -q --timeline 50ms -e "task-clock,$(instruction_events 6)" "$THREADS" 0 500000000
    report_json >report.json
    expect_json '[.. | .coverage? // {} | keys[]]' '[]' report.json
    expect_between "$(per_call work i1)" 999999000 1000100000
    expect_json '.processes[0] | [.threads[0].counts.i6 == ([.samples[].counts.i6] | add), (.samples | length > 9)]' \
        '[true,true]' report.json
    expect_between "$(query '.processes[0].samples[4:-2] | (map(.counts.i6) | add) / (map(.cpu_time) | add)' \
        report.json)" 850000000 1050000000 "instructions a second"
}

test_a_set_that_never_had_its_turn_is_not_zero() {
    run_alone
    kernel 2 1
    measured PERFRT_EVENTS="$(instruction_events 12)" "$THREADS" 0 1000
    expect_json '[.processes[0].threads[0].regions[0].counts[] | select(. == null)] | length' 6 report.json
    expect_json '[.processes[0].threads[0].regions[0].counts[] | select(. == 0)] | length' 0 report.json
}

test_events_that_belong_together_are_not_split_silently() {
    run_alone
    kernel 2 1
    measured PERFRT_EVENTS="{$(instruction_events 8)}" "$THREADS" 0 1000
    expect_contains "$stderr" "i1, i2, i3, i4, i5, i6, i7, i8 belong together"
    measured PERFRT_EVENTS="{$(instruction_events 6)}" "$THREADS" 0 1000
    expect_lacks "$stderr" "belong together"
}

test_each_thread_and_a_forked_child_count_for_themselves() {
    run_alone
    kernel 2 1
    measured as_user "$THREADS" 3 500000 fork
    expect_json '[.processes[].threads[].regions[].counts.instructions / 1e6 | round] | sort' \
        '[1,1,1,1,2]' report.json
    expect_json '[.processes[].threads[].regions[].metrics.CPI * 100 | round] | unique' '[100]' report.json
}

test_a_process_wide_region_counts_every_threads_instructions() {
    run_alone
    local access
    for access in 1 0; do
        kernel 2 "$access"
        measured as_user "$THREADS" 3 5000000 all
        expect_between "$(per_call all instructions)" 40000000 40400000 "four threads"
        expect_between "$(per_call alone instructions)" 10000000 10010000 "after the others have ended"
    done
    # Without the preload, threads that met no marker have no counters.
    rm -r perfrt.out
    expect_status 0 "$THREADS" 3 5000000 all
    expect_contains "$stderr" "process-wide regions have no hardware counts"
    expect_json '.processes[0].threads[0].regions[0] | [.name, .counts.instructions]' '["all",null]'
}

test_paranoid_levels_for_an_ordinary_user() {
    run_alone
    local level
    for level in 0 1 2 3; do
        kernel "$level" 1
        measured as_user PERFRT_EVENTS=instructions,cycles:k,task-clock "$THREADS" 1 500000
        expect_between "$(per_call work task-clock)" 990000 1100000 "CPU time at level $level"
        capture as_user "$PERFRT" doctor
        if ((level < 3)); then
            expect_between "$(per_call work instructions)" 999990 1000200 "level $level"
        else
            expect_contains "$(reason instructions)" "sysctl kernel.perf_event_paranoid=2"
            expect_contains "$stdout" "sysctl kernel.perf_event_paranoid=2"
        fi
        case $level in
        0 | 1) expect_equal "$(reason cycles:k)" $'null\nnull' ;;
        2) expect_contains "$(reason cycles:k)" "sysctl kernel.perf_event_paranoid=1" ;;
        esac
    done
}

test_doctor_tells_whether_user_space_reads_are_on() {
    run_alone
    kernel 2 0
    capture "$PERFRT" doctor
    expect_contains "$stdout" "kernel.perf_user_access=1"
    kernel 2 1
    capture "$PERFRT" doctor
    expect_lacks "$stdout" "kernel.perf_user_access=1"
}

test_an_event_that_the_cpu_lacks_leaves_the_others() {
    run_alone
    kernel 2 1
    measured PERFRT_EVENTS=instructions,branch-misses,cycles "$THREADS" 0 500000
    expect_contains "$(reason branch-misses)" "does not offer"
    expect_between "$(per_call work cycles)" 999990 1000200
}

test_threads_past_the_descriptor_share_say_why() {
    run_alone
    kernel 2 1
    measured as_user prlimit --nofile=40 "$THREADS" 15 500000
    expect_json '[.processes[].threads[].regions[].counts.instructions | select(. != null) / 1e6 | round]
        | [length, unique]' '[10,[1]]' report.json
    expect_equal "$(grep -c 'ulimit -n' stderr)" 1
}

test_without_locked_memory_the_kernel_reads() {
    run_alone
    kernel 2 1
    trap 'echo 516 >/proc/sys/kernel/perf_event_mlock_kb' EXIT
    echo 0 >/proc/sys/kernel/perf_event_mlock_kb
    measured as_user prlimit --memlock=0 "$THREADS" 2 500000
    expect_json '[.processes[].threads[].regions[].counts.instructions / 1e3 | round]' \
        '[1000,1000,1000]' report.json
}

test_counters_that_the_program_closes_are_missing_not_wrong() {
    run_alone
    kernel 2 0
    measured "$THREADS" 1 500000 close
    expect_json '[.processes[0].threads[].regions[0].counts.instructions | if . then . / 1e6 | round else . end]' \
        '[null,1]' report.json
    expect_contains "$stderr" "closed the file descriptor"
}

test_a_group_gives_metrics_and_its_kernel_option_counts() {
    run_alone
    kernel 2 1
    printf '%s\n' EVENTSET 'U instructions' 'K:KERNEL instructions' METRICS 'With kernel K:KERNEL/U' >mine.txt
    expect_status 0 "$PERFRT" run -g clock,mine.txt "$THREADS" 0 50000000
    report_json >report.json
    local metrics='.processes[0].threads[0].regions[0].metrics'
    expect_between "$(query "${metrics}[\"With kernel\"]" report.json)" 1.000001 1.05
    expect_between "$(query "$metrics.CPI" report.json)" 0.999 1.001
}

# monitor_loop EVENTS [OPTION...]: watches a thread that starts later and runs 10 million
# instructions on CPU 0; without an option, its process. Leaves ./rows.
monitor_loop() {
    local events=$1 pid
    shift
    rm -f to from rows
    mkfifo to from
    taskset -c 0 "$PROGRAMS/monitor_agent" loop <to >from &
    pid=$!
    exec 3>to 4<from
    read -r _ <&4
    (($#)) || set -- -p "$pid"
    "$PERFRT" monitor "$@" -e "$events" --per total --format json -o rows \
        -- sh -c 'echo >&3; read -r _ <&4'
    echo >&3
    wait "$pid"
    exec 3>&- 4<&-
}

test_the_monitor_counts_a_process_and_a_cpu() {
    run_alone
    kernel 2 1
    as_user monitor_loop instructions,cycles
    expect_between "$(query .counts.instructions rows)" 10000000 10100000 "of the process"
    expect_json .notes '{}' rows
    monitor_loop instructions -c 0
    expect_between "$(query .counts.instructions rows)" 10000000 30000000 "of the CPU"
    as_user monitor_loop instructions -c 0
    expect_json '[.counts.instructions, .notes.instructions.remedy]' \
        '[null,"as root: sysctl kernel.perf_event_paranoid=0"]' rows
}

test_the_monitor_gives_estimates_their_coverage() {
    run_alone
    monitor_loop "$(instruction_events 12)" -c 0
    expect_json '[.notes[].quality] | unique' '["estimated"]' rows
    expect_between "$(query .notes.i1.coverage rows)" 0.1 0.9
}

test_awkward_programs_are_unchanged_by_hardware_counters() {
    run_alone
    kernel 2 1
    local name bare
    for name in min-stack close-fds-raw dup-over events-disabled seccomp-later fork-in-handler; do
        expect_status 0 env PERFRT_DISABLE=1 "$PROGRAMS/marked_awkward" "$name"
        bare=$stdout
        expect_status 0 preloaded PERFRT_PIN=0 "$PROGRAMS/marked_awkward" "$name"
        expect_equal "$stdout" "$bare" "$name"
        expect_lacks "$stdout" FAIL "$name"
    done
}

test_stacks_are_unwound_at_every_instruction_and_in_samples() {
    # shellcheck source=tests/stacks.sh
    source "$ROOT/tests/stacks.sh"
    stacks stepper "$PROGRAMS/stacks/chains" steps
    expect_right_steps
    expect_contains "$stacks" "main;steps;getppid@plt"
    stacks sampler "$PROGRAMS/stacks/chains" thread 2
    expect_equal "$(grep 'leaf$' <<<"$stacks" | sort -u)" "thread;spin;recurse;recurse;leaf"
}

test_samples_lie_in_their_regions_beside_live_counters() {
    run_alone
    kernel 2 1
    as_user "$PERFRT" run -q -e instructions,task-clock "$PROGRAMS/marked_sampled" turns 1500
    "$PERFRT" report --format folded >stacks.txt
    expect_matches "$(<stacks.txt)" '\[a\];_start;[^ ]*main;[^ ]*take_turns;spin_a [0-9]+'
    expect_matches "$(<stacks.txt)" '\[b\];[^ ]*take_turns;spin_b [0-9]+'
    expect_equal "$(grep -E '^\[a\].*spin_b |^\[b\].*spin_a ' stacks.txt || :)" ""
}

# expect_unsampled REMEDY WORD...: the words go in front of `perfrt run`.
expect_unsampled() {
    rm -rf perfrt.out
    expect_status 0 as_user "${@:2}" "$PERFRT" run -q "$PROGRAMS/marked_sampled" shares 600
    expect_contains "$(query '.processes[0].profile.problem')" "$1"
    expect_between "$(query '.processes[0].threads[0].counts["task-clock"]')" 6e8 2e9
}

test_refused_sampling_says_why_and_leaves_the_rest() {
    run_alone
    kernel 3 1
    expect_unsampled "sysctl kernel.perf_event_paranoid=2" env
    kernel 2 1
    local usual
    usual=$(</proc/sys/kernel/perf_event_mlock_kb)
    echo 0 >/proc/sys/kernel/perf_event_mlock_kb
    expect_unsampled "ulimit -l" prlimit --memlock=0
    echo "$usual" >/proc/sys/kernel/perf_event_mlock_kb
}

test_mpi_calls_pass_the_stubs_and_have_their_sites() {
    local variant
    for variant in plain bti no-plt; do
        measured PERFRT_GROUP=TIME "$PROGRAMS/mock_mpi/app-$variant"
        expect_equal "$(query '.mpi_sites | map("\(.function):\(.line) \(.call) \(.calls) \(.received_bytes // 0)")
            | sort[]' report.json)" "exchange_in_c:26 MPI_Sendrecv 1000 12000
exchange_in_fortran:34 MPI_Sendrecv 1000 20000
last_in_c:14 MPI_Barrier 1000 0
last_in_fortran:19 MPI_Barrier 1000 0
main:48 MPI_Init 1 0
main:54 MPI_Finalize 1 0
probe:43 MPI_Iprobe 1000 0" "the sites of app-$variant"
        expect_json '.processes[0].mpi.peers | map([.rank, .messages, .bytes])' '[[0,2000,32000]]' report.json
    done
}

test_clangs_constructs_are_named_after_tail_calls() {
    [[ -x $PROGRAMS/llvm/tails-arm64 ]] || skip "clang's OpenMP is not installed"
    measured PERFRT_GROUP=TIME OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive "$PROGRAMS/llvm/tails-arm64"
    expect_json '.parallel_regions | map([.name, .calls, .wait_time > 0]) | sort' \
        '[["omp cheap tails.c:10",4,true],["omp costly tails.c:16",4,true]]' report.json
}

test_doacross_waits_pass_their_stubs() {
    measured PERFRT_GROUP=TIME OMP_WAIT_POLICY=passive "$PROGRAMS/doacross_omp"
    expect_json '.parallel_regions[0].waits.ordered > 0.01' true report.json
}
