# Markers and signal handlers that do not return, or come at the worst moment.

SUBJECT=$PROGRAMS/marked_jumps

# Every later marker works, no call is left open, and none has a time that it cannot have had.
expect_jumps_are_survived() {
    need_plain_build
    local events
    for events in task-clock,context-switches software/config=1/u,page-faults ""; do
        rm -rf perfrt.out
        expect_status 0 env PERFRT_GROUP=TIME PERFRT_EVENTS="$events" "$SUBJECT" "$1"
        # shellcheck disable=SC2016 # jq's variable
        expect_json '.processes[0].threads[0].regions | .[0] as $all |
            [(map(select(.name == "solve").calls) | add), $all.calls, any(.open), any(.time > $all.time)]' \
            '[200,1,false,false]'
    done
}

test_siglongjmp_out_of_a_marker() { expect_jumps_are_survived usual; }
test_a_jump_that_leaves_the_signal_blocked() { expect_jumps_are_survived mask-stays; }
test_a_jump_from_an_alternate_stack() { expect_jumps_are_survived other-stack; }

test_a_first_marker_in_a_handler_loads_no_library() {
    need_plain_build
    export LIBPFM_FORCE_PMU=skx PERFRT_EVENTS=task-clock,INST_RETIRED:ANY_P,MEM_LOAD_RETIRED_L1_HIT
    for _ in 1 2 3 4; do
        rm -rf perfrt.out
        expect_status 0 timeout 10 "$SUBJECT" first-in-malloc
        expect_json '.processes[0] | [.threads[0].regions[0].calls, .events[].name]' \
            '[1,"task-clock","INST_RETIRED:ANY_P","MEM_LOAD_RETIRED_L1_HIT"]'
    done
}
