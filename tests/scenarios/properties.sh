# Random programs against simple models. SEEDS="7" or SEEDS="$(seq 1000)" replaces the usual seeds.

# ThreadSanitizer has a thread of its own, which has no origin.
THREADS='.processes[0].threads | map(select(.kind == "main" or .origin or .adopted))'

# for_each_seed FUNCTION [ARG...]: each in a directory of its own, with $seed set.
for_each_seed() {
    local seed
    for seed in ${SEEDS:-1 2 3 4 5 6}; do
        echo "with SEEDS=$seed" >"$TEST_LOG"
        mkdir "$seed"
        cd "$seed" || return
        "$@"
        cd ..
    done
}

check_slots() {
    local list mask='' count
    RANDOM=$seed
    list=${CPUS[RANDOM % 2]}
    for ((count = RANDOM % 7; count > 0; count--)); do list+=,${CPUS[RANDOM % 2]}; done
    for ((count = $1 ? 1 + RANDOM % 24 : 0; count > 0; count--)); do
        printf -v mask '%s%x' "$mask" $((RANDOM % 16))
    done
    echo "list $list, mask ${mask:-none}"
    expect_status 0 preloaded PERFRT_PIN="$list" PERFRT_SKIP="$mask" "$PROGRAMS/slot_model" "$seed"
    expect_json "$THREADS | map(.slot // -1)" "$stdout"
}

test_slots_without_a_mask() {
    need_cpus 2
    for_each_seed check_slots 0
}

test_slots_with_a_mask() {
    need_cpus 2
    for_each_seed check_slots 1
}

# The runtime's clock is calibrated against ours, so the bounds get a margin.
# shellcheck disable=SC2016 # jq's variables
REGION_FAULTS='
    def exact: map({path, calls, open});
    def within($bounds): . >= $bounds[0] * 0.98 - 2e-6 and . <= $bounds[1] * 1.02 + 2e-6;
    [.[1:] | map(.regions)] + [$model] | transpose[] as [$actual, $expected]
    | if ($actual | exact) != ($expected | exact) then
        {differs: first([($actual, $expected) | exact] | transpose[] | select(.[0] != .[1]))}
      else
        ([$actual, $expected] | transpose[] as [$a, $e] | ("time", "self_time") as $key
            | select(if $a.open and $key == "self_time" then
                        ($a.self_time // $a.unavailable.self_time.at_least) < $e.self_time[0] * 0.98 - 2e-6
                     else $a.finished_time // $a[$key] | within($e[$key]) | not end)
            | {path: $a.path, ($key): $a[$key], bounds: $e[$key]}),
        ($actual | select(all(.self_time))
            | {whole: .[0].time, self_times: map(.self_time) | add}
            | select(.whole - .self_times | fabs > 1e-6))
      end'

check_regions() {
    expect_status 0 preloaded "$@" "$PROGRAMS/marked_region_model" "$seed"
    query "$THREADS" >threads.json
    jq -c --slurpfile model stdout "$REGION_FAULTS" threads.json >faults
    expect_equal "$(head -n 5 faults)" '' 'the report and the model differ'
}

test_regions_with_time_alone() {
    for_each_seed check_regions PERFRT_GROUP=TIME
}

test_regions_with_quick_readings() {
    for_each_seed check_regions PERFRT_GROUP=DEFAULT
}

test_regions_with_readings_from_the_kernel() {
    for_each_seed check_regions PERFRT_EVENTS=task-clock,page-faults,cpu-clock
}

# 1 + 3 + 9 + 27 threads, each with 200 names and a handle inside each.
expect_a_whole_family() {
    expect_json "$THREADS | [length, (map([.regions[].calls] | add) | unique)]" '[40,[401]]'
}

test_threads_that_start_threads_lose_no_call() {
    need_cpus 2
    expect_status 0 preloaded PERFRT_PIN="${CPUS[0]},${CPUS[1]}" "$PROGRAMS/marked_races" family
    expect_a_whole_family
}

test_threads_lose_no_call_without_the_preload() {
    expect_status 0 "$PROGRAMS/marked_races" family
    expect_a_whole_family
}

test_exit_while_threads_mark_and_start_others() {
    need_cpus 2
    expect_status 0 preloaded PERFRT_PIN="${CPUS[0]},${CPUS[1]}" "$PROGRAMS/marked_races" exit
    expect_json '.processes[0] | [.complete, any(.threads[].regions[]; .name == "forever" and .open)]' \
        '[true,true]'
}

# shellcheck source=tests/observers.sh
source "$ROOT/tests/observers.sh"

# A process's records end as it did, and hold no more CPU time than its clock said.
# shellcheck disable=SC2016 # jq's variables
TREE_FAULTS='. as $report
    | $told | split("\n") | map(select(. != "") | split(" ")) | group_by(.[0])[] | select(length == 1)[0]
    | (.[0] | tonumber) as $pid | .[1] as $how | (.[2] | tonumber) as $seconds
    | [$report.processes[] | select(.pid == $pid)]
    | select(length > 0 and .[-1].state != "exec")
    | {$pid, $how, $seconds, state: .[-1].state, recorded: ([.[].threads[] | cpu // 0] | add)}
    | select((.state == "killed") != ($how == "dies") or .recorded > $seconds + 0.02)'

# A process's end costs the kernel up to a few milliseconds after its last word.
check_tree() {
    local TIMEFORMAT='%3R %3U %3S' wall user kernel count told dropped unwritten
    { time capture "$PERFRT" run -q "$PROGRAMS/process_tree" "$seed"; } 2>took
    report_json >report.json
    read -r wall user kernel < <(tail -n 1 took)
    read -r count told dropped unwritten < <(awk '
        $2 == "drops" { before[$1] = $3; next }
        { count++; told += $3 }
        $1 in before { dropped += $3 - before[$1] }
        $2 == "dies" { unwritten += 0.015 }
        END { print count, told, dropped + 0, unwritten + 0 }' stdout)
    expect_figure .run.time 0 "$wall"
    expect_figure .run.cpu_time "$told" "$user + $kernel + 0.002"
    expect_figure .run.cpu_time "$told" "$told + 0.004 * $count"
    expect_figure .run.unrecorded_cpu_time "$dropped - 0.004 * $count" "$dropped + $unwritten + 0.004 * $count"
    jq -c --rawfile told stdout "$FIGURES $TREE_FAULTS" report.json >faults
    expect_equal "$(<faults)" '' 'the records and the processes differ'
}

test_process_trees_add_up() {
    slow_test
    need_plain_build
    for_each_seed check_tree
}
