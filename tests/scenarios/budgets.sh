# Costs that repeat exactly, and so can gate a change where a timing cannot. Each bound is today's
# count with a little slack; lower it when the code gets cheaper.

BUDGET=$PROGRAMS/marked_budget
export PERFRT_LOG=quiet

need_optimised_build() {
    need_plain_build
    [[ $(uname -m) == x86_64 ]] || skip "the bounds are for x86-64"
    [[ $(readelf --debug-dump=info --dwarf-depth=1 "$RUNTIME" | grep -m 1 -a DW_AT_producer) == *GNU*" -O2 "* ]] ||
        skip "the bounds are for gcc -O2 -g"
}

instructions() {
    valgrind -q --tool=callgrind --callgrind-out-file=calls "$BUDGET" "$@"
    sed -n 's/^totals: //p' calls
}

# expect_instructions CASE MOST: for a pair, with the calls and the loop
expect_instructions() {
    need_command valgrind
    need_optimised_build
    expect_between $((($(instructions "$1" 120000) - $(instructions "$1" 20000)) / 100000)) 20 "$2"
}

test_instructions_of_a_timed_pair_by_handle() { PERFRT_GROUP=TIME expect_instructions handle 64; }
test_instructions_of_a_timed_pair_by_name() { PERFRT_GROUP=TIME expect_instructions name 64; }
test_instructions_of_timed_pairs_that_take_turns() { PERFRT_GROUP=TIME expect_instructions turns 64; }
test_instructions_of_timed_pairs_in_changing_order() { PERFRT_GROUP=TIME expect_instructions changing 77; }
# With more slack: it includes the C library's strcmp, which differs between CPUs.
test_instructions_of_a_timed_pair_in_a_reused_buffer() { PERFRT_GROUP=TIME expect_instructions buffer 250; }
test_instructions_of_a_pair_with_cpu_time() {
    "$BUDGET" name 1
    [[ $(query '.processes[0].events[0].reason') != *refuse* ]] || skip "perf_event_open is refused"
    PERFRT_EVENTS=task-clock,context-switches expect_instructions name 103
}

# system_calls [VAR=value...] CMD...: but for futex, which depends on who comes first
system_calls() {
    local options=()
    for (( ; $# > 0; )); do
        [[ $1 == *=* ]] || break
        options+=(-E "$1")
        shift
    done
    strace -f -qq -o trace -e trace='!futex' "${options[@]}" "$@"
    grep -cv 'resumed>' trace
}

need_strace() {
    need_plain_build
    need_command strace
    strace -qq -o /dev/null true || skip "strace cannot trace here"
}

test_system_calls_of_a_start() {
    need_strace
    mkdir perfrt.out
    local bare preloaded
    bare=$(system_calls /bin/true)
    preloaded=$(system_calls LD_PRELOAD="$RUNTIME" PERFRT_GROUP=TIME /bin/true)
    expect_between $((preloaded - bare)) 10 111
}

# page_faults [VAR=value...]: the fewest of some starts, since they vary with the addresses
page_faults() {
    local before after
    for _ in {1..9}; do
        read -ra before </proc/$BASHPID/stat
        env "$@" /bin/true
        read -ra after </proc/$BASHPID/stat
        echo $((after[10] - before[10]))
    done | sort -n | sed -n 1p
}

test_page_faults_of_a_start() {
    need_optimised_build
    expect_between $(($(page_faults LD_PRELOAD="$RUNTIME" PERFRT_GROUP=TIME) - $(page_faults))) 10 58
}

# calls_of_a_thread [VAR=value...]: the mean from one thread's start to the next one's. One that a busy
# machine has kept alive for 50 ms reads its schedstat, and is no short thread.
calls_of_a_thread() {
    system_calls "$@" "$BUDGET" threads 120 >/dev/null
    awk '/resumed>/ { next }
        /CLONE_THREAD/ { if (started++ > 20 && !was_slow) { sum += calls; short++ } calls = was_slow = 0 }
        { calls++ } /schedstat/ { was_slow = 1 }
        END { print (short >= 20 ? int(sum / short) : "") }' trace
}

test_system_calls_of_a_thread() {
    need_strace
    need_cpus 1
    local bare ours
    bare=$(calls_of_a_thread)
    ours=$(calls_of_a_thread LD_PRELOAD="$RUNTIME" PERFRT_PIN="${CPUS[0]}" PERFRT_GROUP=TIME)
    expect_between $((ours - bare)) 1 18
}

test_a_pair_makes_no_system_call() {
    need_strace
    local many one
    many=$(rm -rf perfrt.out && system_calls PERFRT_GROUP=TIME "$BUDGET" name 1000000)
    one=$(rm -rf perfrt.out && system_calls PERFRT_GROUP=TIME "$BUDGET" name 1)
    # A thread that has lived for 50 ms reads its schedstat when it ends, with four calls.
    expect_between $((many - one)) -4 4
}
