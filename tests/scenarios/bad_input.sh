# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout
# A bad setting or marker call gets exactly one message, and the program runs on.

# expect_one_message PART...
expect_one_message() {
    local message part
    message=$(grep -v '^perfrt: results go to ' stderr) || fail "no message"
    expect_matches "$message" $'^perfrt: [^\n]+$' "the only message"
    for part; do expect_contains "$message" "$part" "the message"; done
}

# runs_on CASE [VAR=value...]
runs_on() {
    rm -rf perfrt.out
    expect_status 0 preloaded "${@:2}" "$PROGRAMS/marked_regions" "$1"
    expect_equal "$stdout" "done"
}

expect_measured() {
    expect_json '[.processes[0].threads[0].regions[] | [.path, .calls, .open]]' '[[["work"],3,false]]'
}

# check_pins_nothing VAR=value...; the last is the bad one
check_pins_nothing() {
    local bad=${*: -1}
    rm -rf perfrt.out
    expect_status 0 preloaded "$@" "$PROGRAMS/placement" together
    expect_one_message "${bad%%=*}" "${bad#*=}"
    expect_equal "$stdout" "$("$PROGRAMS/placement" together)" "what the threads saw"
    expect_json '[.processes[0].threads[].placement]' '["none","none","none","none"]'
}

test_malformed_list() {
    local list
    for list in 0,,1 0- -1 0-x banana 0.5 99999999999999999999; do
        check_pins_nothing PERFRT_PIN="$list"
    done
}

test_list_with_an_absent_cpu() { check_pins_nothing PERFRT_PIN=60000; }

test_malformed_mask() {
    local mask
    need_cpus 1
    for mask in 0x0x1 0x 0xg -1; do
        runs_on simple PERFRT_PIN="${CPUS[0]}" PERFRT_SKIP="$mask"
        expect_one_message PERFRT_SKIP "$mask"
        expect_measured
        expect_status 0 preloaded PERFRT_PIN="${CPUS[0]}" PERFRT_SKIP="$mask" \
            "$PROGRAMS/placement" together
        expect_json '[.processes[0].threads[] | select(.placement == "skipped")]' '[]'
    done
}

test_unknown_event() {
    runs_on simple PERFRT_EVENTS=task-clock,cylces
    expect_one_message cylces
    expect_measured
    expect_json '.processes[0].threads[0].counts | [.["task-clock"] > 0, .cylces]' '[true,null]'
}

test_unknown_group() {
    runs_on simple PERFRT_GROUP=NO_SUCH_GROUP
    expect_one_message NO_SUCH_GROUP
    expect_measured
}

test_unknown_variable() {
    runs_on simple PERFRT_EVENT=cycles
    expect_one_message "PERFRT_EVENT " PERFRT_EVENTS
    expect_measured
}

test_bad_keywords() {
    local name
    for name in PERFRT_LOG PERFRT_DISABLE; do
        runs_on simple "$name=perhaps"
        expect_one_message "$name" perhaps
        expect_measured
    done
}

test_settings_as_people_type_them() {
    runs_on simple PERFRT_EVENTS=$' Task-Clock , PAGE-FAULTS\r' PERFRT_PIN= PERFRT_LOG=" WARN "
    expect_equal "$(grep -vc '^perfrt: results go to ' stderr)" 0 "warnings ($stderr)"
    expect_json '[.processes[0].events[] | [.name, .available]]' \
        '[["task-clock",true],["page-faults",true]]'
}

test_a_script_gets_the_message_once() {
    expect_status 0 preloaded PERFRT_PIN=banana sh -c '"$1" simple; "$1" simple; env true' sh \
        "$PROGRAMS/marked_regions"
    expect_one_message banana
}

test_unwritable_directory() {
    mkdir -m 555 locked
    expect_status 0 as_user preloaded PERFRT_OUT=locked/out "$PROGRAMS/marked_regions" simple
    expect_equal "$stdout" "done"
    expect_one_message locked/out "permission denied" PERFRT_OUT
    expect_lacks "$stderr" "results go to"
}

test_directory_that_is_a_file() {
    echo precious >file
    runs_on simple PERFRT_OUT=file
    expect_one_message file PERFRT_OUT
    expect_equal "$(<file)" precious
}

# check_bad_call CASE PART
check_bad_call() {
    runs_on "$1"
    expect_one_message "$2"
    expect_measured
}

test_null_name() { check_bad_call null-name name; }
test_empty_name() { check_bad_call empty-name name; }
test_long_name() { check_bad_call long-name name; }
test_bad_handle() {
    check_bad_call bad-handle handle
    PERFRT_GROUP=TIME check_bad_call bad-handle handle
    PERFRT_EVENTS=page-faults check_bad_call bad-handle handle
}
test_unmatched_end() { check_bad_call unmatched-end wrok; }

test_quiet_gives_no_message() {
    runs_on unmatched-end PERFRT_LOG=quiet PERFRT_PIN=banana
    expect_equal "$stderr" ""
}
