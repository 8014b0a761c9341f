# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; jq has variables too
# Each limit of docs/limits.md, and what happens past it, under a cap on memory and CPU time.

# capped MIB CASE [NUMBER]
capped() {
    need_plain_build
    capture prlimit --as=$(($1 << 20)) --cpu=30 \
        env MALLOC_ARENA_MAX=1 LD_PRELOAD="$RUNTIME" "$PROGRAMS/marked_limits" "${@:2}"
    ((status != 77)) || skip "cannot start that many threads"
    expect_equal "$status" 0 "status, with $stderr"
    report_json >it.json
}

expect_process() { expect_json ".processes[0] | $1" "$2" it.json; }
expect_no_warning() { expect_equal "$(grep -v 'results go to' stderr)" "" warnings; }

# expect_refusal WARNING DROPPED
expect_refusal() {
    expect_matches "$(grep -v 'results go to' stderr)" $'^perfrt: [^\n]*'"$1"$'[^\n]*$' warnings
    expect_matches "$("$PERFRT" report)" "Dropped +$2" report
}

record_bytes() { find perfrt.out -type f -printf '%s\n' | sort -n | tail -1; }

test_names() {
    capped 32 names
    expect_refusal "at most 16384 bytes" "1,002 region calls"
    expect_process '[.threads[0].regions[] | [(.name | length), .calls, .open]]' '[[16384,2,false]]'
}

check_depth() {
    capped 32 deep "$1"
    expect_process '.threads[0].regions | [length, .[1023].calls, (.[1023].path | length), .[1024].path,
                 (.[:1024] | all(.calls == 2 and (.open | not)))]' '[1025,2,1024,["after"],true]'
    expect_process '[.dropped_calls, .unmatched_ends]' "[$2,0]"
}

test_depth_at_the_limit() {
    check_depth 1024 0
    expect_no_warning
}

test_depth_past_the_limit() {
    check_depth 501023 1000000
    expect_refusal "more than 1024 deep" "1,000,000 region calls"
}

test_paths() {
    slow_test
    capped 96 paths 1000000
    expect_refusal "too many call paths" "900,000 region calls"
    expect_process '.threads[0].regions | [length, .[0].calls, .[-1].name, (map(.calls) | add)]' \
        '[100000,2,"r99999",100001]'
}

test_handles() {
    slow_test
    capped 160 handles
    expect_refusal "or names" "1 region call"
    expect_process '[.threads[0].regions[] | [.name, .calls]]' '[["r7",1]]'
}

test_live_threads() {
    slow_test
    capped 768 live 4196
    expect_refusal "more than 4096 threads" "100 threads"
    expect_process '[(.threads | length), ([.threads[].regions[].calls] | add), .dropped_calls]' \
        '[4097,4097,100]'
}

CLOCK=software/config=0,name=clock/u

need_clock_counts() {
    expect_process '.events[0].name' clock
    [[ $(query '.processes[0].events[0].available' it.json) == true ]] || skip "no perf events"
}

test_many_threads_under_a_low_descriptor_limit() {
    slow_test
    need_plain_build
    expect_status 0 preloaded PERFRT_EVENTS=$CLOCK,task-clock prlimit --nofile=128 \
        "$PROGRAMS/marked_limits" share 1200
    report_json | jq '.processes |= map(select(.command[1] == "share"))' >it.json
    need_clock_counts
    expect_between "${stdout% *}" 85 125 "files that the program could open"
    expect_equal "$(grep -c 'ulimit -n' stderr)" 1 warnings
    expect_process '[.threads[] | select(.regions[0].calls == 1 and .counts["task-clock"] > 0)] | length' 1200
    expect_process '[.threads[].counts.clock | select(. != null) | . > 0] | [length, all]' '[32,true]'
}

test_perf_pages_leave_most_mappings_to_the_program() {
    slow_test
    need_plain_build
    ((EUID == 0)) || skip "needs root, for whom perf pages are not limited"
    expect_status 0 preloaded PERFRT_EVENTS="{$CLOCK$(printf ',software/config=9,name=e%d/u' {1..30})}" \
        "$PROGRAMS/marked_limits" share 560
    report_json >it.json
    need_clock_counts
    expect_between "${stdout#* }" 1 16384 "perf pages"
}

test_finished_threads_fold() {
    slow_test
    time_limit 180
    capped 64 finished 41000
    expect_no_warning
    expect_between "$stdout" 0 4096 "resident KiB"
    expect_between "$(record_bytes)" 0 $((3 << 20)) "record size"
    expect_process '[([.threads[].threads] | add), ([.threads[].regions[].calls] | add), .dropped_threads]' \
        '[41001,123000,0]'
    expect_process '.threads | length < 4150 and all(.[].regions[]; .calls % 3 == 0)' true
    expect_process '.threads | map(select(.threads > 1) | [.origin, .regions[0].calls / .threads,
                 .time > .regions[0].time, .counts["task-clock"] > 1000 * .threads])' \
        '[["marked_limits",3,true,true]]'
}

test_folded_threads_with_names_of_their_own() {
    capped 96 named 10000
    expect_process '[.threads[].regions[]] | [length, all(.calls == 1), (map(.name) | unique | length)]' \
        '[10000,true,10000]'
}

test_a_folded_thread_reads_and_resets_only_its_own() {
    capped 64 folded-totals
    expect_process '[.threads[].regions[] | select(.name == "mixed") | [.calls, .max > 0.019, .min < .max]]' \
        '[[3,true,true]]'
}

test_a_pipeline_has_one_path_a_stage() {
    local stages
    for stages in 2 3 5; do
        capped 32 pipeline $stages
        expect_no_warning
        expect_process '.threads[0].regions | [length, (map([.calls, .open]) | unique)]' \
            "[$stages,[[$((60000 / stages)),false]]]"
    done
}
