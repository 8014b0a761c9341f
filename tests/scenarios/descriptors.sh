# The runtime keeps out of the program's table of descriptors.
# shellcheck disable=SC2154 # the harness sets $stdout

SUBJECT=$PROGRAMS/marked_descriptors
# None of them is read by descriptor, with or without a PMU.
export PERFRT_EVENTS=task-clock,context-switches

# expect_undisturbed SEED [RUNNER...]
expect_undisturbed() {
    rm -rf perfrt.out data
    expect_status 0 "${@:2}" "$SUBJECT" stress "$1"
    expect_equal "$stdout" "0 failed" "seed $1"
    expect_json '.processes[0] | [.complete, ([.threads[].regions[].calls] | add)]' '[true,2400]'
}

test_low_numbers_change_hands_while_threads_start_end_and_mark() {
    expect_undisturbed 1 preloaded
    expect_undisturbed 2 as_user preloaded PERFRT_SPOOL="$PWD/spool" PERFRT_STACKS=on
}

test_low_numbers_change_hands_without_the_preload() {
    expect_undisturbed 3 env
}

test_counters_that_need_a_descriptor_change_no_byte() {
    expect_status 0 preloaded PERFRT_EVENTS='{software/config=0/u,software/config=1/u}' "$SUBJECT" stress 4
    expect_json '.processes[0].complete' true
}

test_a_record_never_becomes_standard_output() {
    "$PERFRT" run -q "$SUBJECT" logging >&-
    expect_json '.processes[0] | [.complete, (.threads | length)]' '[true,65]'
}

# calls_of_the_program [VAR=value...]: those of its own threads that take or give a descriptor, once
# it has two. Helpers are the processes that end with exit_group while it goes on.
calls_of_the_program() {
    local options=("${@/#/-E}")
    strace -f -qq -o trace "${options[@]}" "$SUBJECT" quiet 2>messages
    awk 'NR == FNR { if (FNR == 1) main = $1; if ($2 ~ /^exit_group/ && $1 != main) helper[$1]; next }
        $2 ~ /^getsid/ { threaded = 1 }
        threaded && !($1 in helper) { print $2 }' trace trace | sed 's/(.*//' |
        grep -xE 'open.*|close.*|dup.*|fcntl|flock|fstat|ioctl|p?read.*64|read|p?write.*|ppoll|getdents64|perf_event_open|pipe2' |
        sort -u || true
}

test_no_thread_of_the_program_touches_a_descriptor() {
    need_plain_build
    need_command strace
    strace -qq -o /dev/null true || skip "strace cannot trace here"
    expect_equal "$(calls_of_the_program LD_PRELOAD="$RUNTIME" PERFRT_SPOOL="$PWD/spool" PERFRT_STACKS=on)" ""
    expect_contains "$(<messages)" "never begun"
    expect_json '.processes[0].threads[1] | [.name, .counts["context-switches"] > 0, .waited >= 0]' \
        '["marked_descript",true,true]'
    expect_equal "$(calls_of_the_program LIBPFM_FORCE_PMU=skx PERFRT_EVENTS=task-clock,INST_RETIRED:ANY_P)" ""
}

test_waiting_for_a_helper_is_no_switch_of_the_program() {
    expect_status 0 preloaded "$SUBJECT" switches
    local waits=${stdout% *} forced=${stdout#* }
    expect_between "$waits" 5 1000 "the kernel's voluntary switches"
    expect_between "$(query '.processes[0].threads[0].regions[0].counts["context-switches"]')" \
        0 $((forced + waits - 5))
}

test_a_threaded_program_runs_under_valgrind() {
    need_plain_build
    need_command valgrind
    expect_status 0 valgrind -q --tool=none "$SUBJECT" quiet
    expect_json '[.processes[0].threads[].regions[].calls] | add' 320
}
