# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; jq has variables too
# Finished records have a checksum, and calls that never finished have their time so far.

OURS='first(.processes[] | select(.command[0] | endswith("marked_sealed")))'

# Changes the last byte of the region's name, wherever the file has it.
expect_damage_is_noticed() {
    local record
    record=$(grep -l marked_sealed perfrt.out/*/*.perfrt | xargs grep -l nap)
    LC_ALL=C sed -i 's/nap/naq/g' "$record"
    expect_status 1 report_json
    expect_contains "$stderr" "its checksum does not match"
}

# check_sealed CMD...
check_sealed() {
    rm -rf perfrt.out
    expect_status 0 "$@"
    "$PERFRT" collect perfrt.out >/dev/null
    expect_status 0 report_json
    expect_json "$OURS"' | .threads[0] | .time as $life | .regions as [$all, $nap]
        | [$all.open, $all.calls, $all.max, $nap.time > 0.099, $all.time >= $nap.time,
           $all.time <= $life, ($all.time - $all.self_time - $nap.time | fabs) < 1e-9]' \
        '[true,0,null,true,true,true,true]' stdout
    expect_damage_is_noticed
}

test_at_exit() {
    check_sealed "$PROGRAMS/marked_sealed" exit
    check_sealed preloaded "$PROGRAMS/marked_sealed" exit
    check_sealed "$PERFRT" run -q "$PROGRAMS/marked_sealed" exit
}

test_at_exec() {
    check_sealed preloaded "$PROGRAMS/marked_sealed" exec
    check_sealed preloaded "$PROGRAMS/marked_sealed" exec alone
}

test_in_the_spool() {
    export PERFRT_SPOOL=$PWD/spool
    check_sealed preloaded "$PROGRAMS/marked_sealed" exit
    check_sealed preloaded "$PROGRAMS/marked_sealed" exec
}

check_failed_exec() {
    rm -rf perfrt.out
    expect_status 137 preloaded "$PROGRAMS/marked_sealed" fail "$@"
    local calls=$stdout
    "$PERFRT" collect perfrt.out >/dev/null
    expect_json "$OURS"' | [.state, .loss, ([.threads[].regions[] | select(.name == "busy").calls] | add),
        .threads[0].regions[0].unavailable.time.at_least > 0.099]' "[\"killed\",null,$calls,true]"
}

test_a_failed_exec_loses_no_call() {
    check_failed_exec
    check_failed_exec alone
    export PERFRT_SPOOL=$PWD/spool
    check_failed_exec
    check_failed_exec alone
}

test_a_reader_never_finds_a_sound_record_damaged() {
    mkdir perfrt.out
    preloaded "$PROGRAMS/marked_sealed" fail >/dev/null 2>&1 &
    local writer=$!
    while kill -0 "$writer" 2>/dev/null; do
        capture report_json
        expect_lacks "$stderr" skipped
    done
    expect_status 0 report_json
}

test_threads_that_end_within_a_region() {
    local threads
    for threads in 4 4110; do # the last of these are folded
        rm -rf perfrt.out
        expect_status 0 preloaded "$PROGRAMS/marked_sealed" abandon "$threads"
        expect_json '[.processes[0].threads[1:][-4:][] | .regions[0] + {life: .time}]
            | [all(.open and .calls == 0 and .time <= .life + 0.05), (map(.time) | add > 0.09)]' '[true,true]'
    done
}
