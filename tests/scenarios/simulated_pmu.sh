# The x86 counter path, on the simulated PMU of tests/simulator.
#
# A sweep tries a disturbance after every SWEEP_STRIDE-th instruction of the markers. All of them
# take minutes, so only .ci/run asks for that.

MARKED=$PROGRAMS/marked_simulated
WITHOUT_RSEQ=GLIBC_TUNABLES=glibc.pthread.rseq=0
export PERFRT_SYSROOT=machine PERFRT_EVENTS=instructions,work11,work12,work13

# describe_pmu NAME TYPE
describe_pmu() {
    local folder=machine/sys/bus/event_source/devices/$1 code
    mkdir -p "$folder"/{format,events}
    echo "$2" >"$folder/type"
    echo config:0-7 >"$folder/format/event"
    for code in {11..19}; do echo "event=0x$code" >"$folder/events/work$code"; done
}

# simulate MACHINE [VAR=value...] CMD...
simulate() {
    [[ -x $PROGRAMS/simulator ]] || skip "the simulator needs a plain build for x86-64"
    grep -qsw tsc /sys/devices/system/clocksource/clocksource0/available_clocksource ||
        skip "markers do not use the time-stamp counter here"
    rm -rf machine perfrt.out
    if [[ $1 == hybrid ]]; then
        describe_pmu cpu_core 4
        describe_pmu cpu_atom 10
    else
        describe_pmu cpu 4
    fi
    capture "$PROGRAMS/simulator" "$1" env "${@:2}"
    ((status != 125)) || skip "ptrace is refused here, or rdpmc does not fault"
    ((status == 0)) || fail "status $status from: $*" "$stderr"
}

need_rseq() {
    [[ $(readelf -W --dyn-syms /lib64/ld-linux-x86-64.so.2) == *__rseq_size* ]] ||
        skip "the C library has no restartable sequences"
}

# sweep MACHINE CASE [VAR=value...]: the program checks each call's counts itself, and prints how
# far it came in a pair that reads in user space, and in a begin and an end that ask the kernel.
sweep() {
    local length
    simulate "$1" "${@:3}" "$MARKED" "$2" "${SWEEP_STRIDE:-241}"
    expect_equal "$(wc -l <stdout)" 3 parts
    for length in $stdout; do expect_between "$length" 100 10000 instructions; done
}

test_sweep_of_context_switches() { time_limit 600; sweep intel switches; }
test_sweep_of_switches_without_rseq() { time_limit 600; sweep amd switches $WITHOUT_RSEQ; }
test_sweep_of_events_that_change_counters() { time_limit 600; sweep amd reassignments; }
test_sweep_of_late_overflow_interrupts() { time_limit 600; sweep intel overflows; }
test_sweep_of_moves_to_a_core_with_fewer_counters() { time_limit 600; sweep hybrid migrations; }
test_sweep_of_moves_to_a_core_with_more_counters() { time_limit 600; sweep hybrid migrations-back; }
test_sweep_of_jumps_out_of_a_marker() { time_limit 600; sweep intel jumps; }

test_sweep_of_forks_in_a_signal_handler() {
    time_limit 600
    simulate intel "$MARKED" forks "${SWEEP_STRIDE:-61}"
    expect_between "$stdout" 50 1000 "instructions of a begin"
}

test_a_bad_handle_ends_no_region() {
    simulate intel "$PROGRAMS/marked_regions" bad-handle
    expect_json '[.processes[0].threads[0].regions[] | [.name, .calls]]' '[["work",3]]'
}

test_a_disturbance_after_every_instruction_at_once() {
    simulate hybrid "$MARKED" everywhere
    expect_json '[.processes[].threads[0].regions[].name]' '["pair","next"]'
}

# expect_family READS MACHINE [VAR=value...]: main, two threads and a child make 20 markers each,
# and so many of their counters' reads are in user space.
expect_family() {
    simulate "${@:2}" "$MARKED" family
    expect_equal "$(xargs <stdout)" "$1 $1 $1 $1" "reads in user space"
    expect_json '[.processes[].threads[].regions[] | select(.name == "work") |
        [.calls, .counts.work11, .counts.work13]] | [length, unique]' '[4,[[10,17000000,19000000]]]'
}

test_counters_that_a_helper_process_has_opened() { expect_family 80 intel; }
test_counters_under_the_preload() { expect_family 80 amd LD_PRELOAD="$RUNTIME"; }
test_without_rdpmc_the_kernel_reads() { expect_family 0 no-rdpmc; }
test_one_kind_of_core_needs_no_rseq() { expect_family 80 intel $WITHOUT_RSEQ; }
test_a_hybrid_cpu_reads_in_user_space() { need_rseq; expect_family 80 hybrid; }
test_a_hybrid_cpu_without_rseq_asks_the_kernel() { expect_family 0 hybrid $WITHOUT_RSEQ; }

test_a_program_that_disables_its_events_is_still_counted() {
    local preload
    for preload in "" "$RUNTIME"; do
        simulate intel LD_PRELOAD="$preload" "$MARKED" disabled
        expect_equal "$stdout" 80 "reads in user space"
        expect_json '.processes[-1].threads[0].regions[1].counts.work11' 17000000
    done
}

test_counts_are_exact_through_wraps_of_48_bits() {
    local machine work=$((1 << 46))
    for machine in intel no-rdpmc; do
        simulate $machine "$MARKED" long $work
        expect_json ".processes[-1].threads[0].regions[0].counts | [.work11, .work13] | map(. / $work)" '[17,19]'
    done
}

test_sets_that_take_turns_are_scaled() {
    local machine
    for machine in intel hybrid; do
        simulate $machine PERFRT_EVENTS="$(echo work{11..19} | tr ' ' ,)" "$MARKED" long 600000000
        expect_json '[.processes[-1].threads[0].regions[0].counts[] / 600000 | round]' \
            '[17000,18000,19000,20000,21000,22000,23000,24000,25000]'
        expect_contains "$("$PERFRT" report)" "~"
    done
}

test_sweep_by_single_steps_shows_an_empty_region_as_empty() {
    time_limit 600
    [[ -n ${SWEEP_STRIDE:-} ]] || skip "steps through the first marker; set SWEEP_STRIDE"
    simulate intel PERFRT_EVENTS=instructions,cycles "$MARKED" stepped
    expect_between "$stdout" 100 300 "instructions of a pair"
    local region='.processes[-1].threads[0].regions[0]'
    expect_between "$(query "$region | .raw_counts.instructions / .calls")" 20 100 "raw over-count"
    expect_between "$(query "$region | .counts.instructions / .calls")" 0 10 "as reported"
}

test_every_mpi_poll_has_its_counts() {
    [[ -x $PROGRAMS/calls/mpich-awkward ]] || skip "needs MPICH and a C++ compiler"
    simulate intel UCX_TLS=self LD_PRELOAD="$RUNTIME" "$PROGRAMS/calls/mpich-awkward" poll 300
    expect_json '[.processes[].threads[].regions[] | select(.name == "MPI_Iprobe") |
        .calls, .counts.work11 != null]' '[300,true]'
    expect_json '[.mpi_sites[] | select(.call == "MPI_Iprobe") | .empty_polls]' '[300]'
}
