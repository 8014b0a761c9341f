# perfrt run --timeline, and the samples in each format.
# shellcheck disable=SC2016 # jq's variables

# shellcheck source=tests/observers.sh
source "$ROOT/tests/observers.sh"

PACED=$PROGRAMS/marked_paced

# What holds for every thread that ended, in ./report.json.
expect_sound_samples() {
    report_json >report.json
    local threads='[.processes[] | . as $p | .threads[] | . as $t |
        {p: $p, t: $t, s: [$p.samples[] | select(.thread == $t.index)]} |'
    # A count that began late is a lower bound, which leaves its last sample unknown.
    expect_json "$threads"' . as $x | .t.counts | to_entries[] | ([$x.s[].counts[.key]] | add) as $sum |
        $x.t.unavailable[.key].at_least as $bound |
        if $bound then $sum <= $bound else .value == $sum end] | all' true report.json
    expect_json "$threads"' . as $x | .t.regions | to_entries[] | . as $r |
        [$x.s[].regions[] | select(.region == $r.key)] | (map(.calls) | add) == $r.value.calls and
        (map(.time) | add - $r.value.time | fabs) < 1e-9] | all' true report.json
    expect_json "$threads"' .s | [.[1:][].start] == [.[:-1][].end]] | all' true report.json
    expect_json "$threads"' (.s[-1].end - .s[0].start - .t.time | fabs) < 1e-4] | all' true report.json
    expect_possible_rates
}

expect_possible_rates() {
    expect_json '[.processes[].samples[] | .cpu_time >= 0 and .cpu_time <= .end - .start + 1e-12] |
        all' true report.json
}

has_samples() {
    (($(report_json 2>/dev/null | jq '[.processes[].samples[]] | length') + 0 >= 5))
}

test_samples_add_up_and_no_thread_exceeds_one_cpu() {
    expect_status 0 as_user "$PERFRT" run -q --timeline 2ms -e task-clock,context-switches,page-faults \
        "$PACED" 200
    expect_equal "$stdout$stderr" ""
    expect_sound_samples
    expect_json '.processes[0].sample_problems' '[]' report.json
    expect_json '[.processes[0].samples[].thread] | unique' '[0,1,2]' report.json
    local main='[.processes[0].samples[] | select(.thread == 0)]'
    expect_between "$(query "$main | map(select(.cpu_time > 0)) | length" report.json)" 5 5000
    expect_json "$main"' | .[:-1] | map(.cpu >= 0) | all' true report.json
    expect_json "$main"' | map(.regions[] | select(.name == "solve") | .open) | [any, last]' \
        '[true,false]' report.json
}

is_blocked() { [[ -s $1 && $(cut -d' ' -f3 "/proc/$(<"$1")/stat") == S ]]; }

# Once the process whose id is in the file $1 sleeps: prints its switches and faults, and wakes it.
kernels_counts() {
    wait_until is_blocked "$1"
    sleep 0.2
    awk '/ctxt_switches/ { sum += $2 } END { printf "[%d,", sum }' "/proc/$(<"$1")/status"
    awk '{ print $10 + $12 "]" }' "/proc/$(<"$1")/stat"
    echo >&3
}

test_samples_at_two_pauses_differ_as_the_kernels_counts_do() {
    need_plain_build
    need_cpus 2
    local events first second
    mkfifo input
    exec 3<>input
    for events in context-switches context-switches,page-faults; do
        rm -rf perfrt.out first second
        "$PERFRT" run -q --timeline 1ms -e "$events" taskset -c "${CPUS[0]}" bash -c '
            echo $$ >first; read -r
            taskset -pc "$0" $$ >/dev/null
            for _ in {1..20}; do printf -v big "%200000s" ""; read -rt 0.001; done
            echo $$ >second; read -r; exit 0' "${CPUS[1]}" <input &
        first=$(kernels_counts first) second=$(kernels_counts second)
        wait $!
        expect_json '[.processes[] | select(.command[0] == "bash") |
            foreach .samples[] as $s ([0, 0]; [.[0] + $s.counts["context-switches"],
                .[1] + $s.counts["page-faults"], $s.cpu])] | unique as $sums |
            '"$first as \$a | $second as \$b | [$(IFS=,; echo "${CPUS[*]}")] as \$cpus"' |
            any($sums[] as $p | $sums[] | [$p[2], .[2]] == $cpus and .[0] - $p[0] == $b[0] - $a[0] and
                (.[1] == 0 or .[1] - $p[1] == $b[1] - $a[1]); .)' true
    done
}

holds_files_of() {
    [[ $(find "/proc/$(observers)/fd" -lname '*/schedstat' | wc -l) == "$1" ]]
}

test_a_threads_files_stay_open_only_while_it_lives() {
    "$PERFRT" run -q --timeline 1ms "$PACED" 0 &
    wait_until test -e ready
    wait_until holds_files_of 1
    touch stop
    wait $!
}

test_an_event_is_sampled_or_null_with_a_reason() {
    "$PERFRT" run -q --timeline 5ms -e task-clock,cycles,software/config=0/ "$PACED" 150
    expect_sound_samples
    expect_json '.processes[0] | . as $p | [.events[] | . as $e |
        [$p.samples[].counts[$e.name] | values] | (length > 4) == $e.available] | all' true report.json
    [[ $(query '.processes[0].events[2].available') == true ]] || skip "no perf events"
    expect_json '.processes[0].samples | map(select(.thread == 0)) |
        [.[0].coverage["software/config=0/"], (map(select(.counts["software/config=0/"] > 0)) | length > 4)]' \
        '[null,true]' report.json
}

test_without_counters_cpu_time_is_sampled_but_not_closed() {
    "$PERFRT" run -q --timeline 5ms -g TIME "$PACED" 150
    expect_json '.processes[0].samples | map(select(.thread == 0).cpu_time) |
        [first, last, add > 0]' '[null,null,true]'
}

test_work_before_an_exec_is_not_in_the_next_programs_samples() {
    mkfifo silent
    export NAPS='for ((i = 0; i < 100; i++)); do read -rt 0.001 <>silent; done'
    "$PERFRT" run -q --timeline 5ms -e task-clock,context-switches bash -c \
        'eval "$NAPS"; exec bash -c "$NAPS; exit 0"'
    expect_sound_samples
    # The first shell's switches would use up the second's total in its first sample.
    expect_json '.processes[-1] | [.samples[].counts["context-switches"] | select(. > 0)] |
        length > 4' true report.json
}

test_an_interrupt_leaves_whole_rows() {
    slow_test
    set -m
    "$PERFRT" run -q --timeline 10ms "$PACED" 0 &
    wait_until has_samples 2>/dev/null
    kill -INT -- -$!
    expect_status 130 wait $!
    report_json >report.json
    expect_json '.processes[0] | [.complete, .sample_problems]' '[false,[]]' report.json
    expect_json '.processes[0] | [.samples[] | select(.thread == 0)] as $s | .threads[0] |
        ($s[-1].end - $s[0].start - .time | fabs) < 1e-3 and
        (.counts["task-clock"] | . == null or . == ([$s[].counts["task-clock"]] | add))' true report.json
    expect_possible_rates
    expect_equal "$(report_json -f samples | awk -F, '{print NF}' | sort -u | wc -l)" 1
}

test_no_pipe_stays_open_when_perfrt_is_killed() {
    "$PERFRT" run -q --timeline 10ms "$PACED" 0 2> >(cat; touch closed) &
    wait_until test -e ready
    kill -KILL $!
    wait_until test -e closed
}

test_the_application_gets_no_thread_descriptor_or_signal_mask() {
    local look='ls /proc/$$/fd /proc/$$/task >listing; wc -l <listing; grep "^Sig[BI]" /proc/self/status'
    expect_equal "$("$PERFRT" run -q -g TIME --timeline 1ms bash -c "$look")" \
        "$("$PERFRT" run -q -g TIME bash -c "$look")"
}

test_spooled_records_are_sampled() {
    PERFRT_SPOOL=$PWD/spool "$PERFRT" run -q --timeline 5ms "$PACED" 150
    expect_sound_samples
    has_samples
}

test_a_process_in_a_pid_namespace_is_found() {
    unshare -rpf true 2>/dev/null || skip "no PID namespaces"
    "$PERFRT" run -q --timeline 5ms unshare -rpf "$PACED" 150
    expect_json '.processes[] | select(.pid == 1 and (.threads | length) == 3) |
        [.sample_problems, ([.samples[] | select(.thread == 0 and .cpu_time > 0)] | length > 4)]' \
        '[[],true]'
}

test_a_process_that_proc_hides_has_a_reason_and_no_zeros() {
    unshare -rm mount -t tmpfs none /proc 2>/dev/null || skip "no mount namespaces"
    need_plain_build
    # perfrt finds its installation through the link, which would mislead the program.
    unshare -rm sh -c 'mount -t tmpfs none /proc && mkdir /proc/self && ln -s "$0" /proc/self/exe &&
        LD_LIBRARY_PATH=$2 exec "$0" run -q --timeline 5ms sh -c "rm /proc/self/exe; exec $1 150"' \
        "$PERFRT" "$PACED" "$STAGE/lib"
    expect_contains "$(query '.processes[0].sample_problems[0]')" "no observer saw it"
    expect_json '[.processes[0].samples[] | select(.thread == 0).cpu_time > 0]' '[true]'
}

test_ranks_sample_themselves_and_the_report_merges_them() {
    need_command mpirun.mpich
    expect_status 0 mpirun.mpich -n 2 "$PERFRT" run -q --timeline 5ms "$PACED" 150
    expect_sound_samples
    expect_json '[.processes[] | [.rank, (.samples | length > 6), ([.samples[].rank] | unique)]]' \
        '[[0,true,[0]],[1,true,[1]]]' report.json
    expect_equal "$(report_json -f samples | cut -d, -f2,4 | sort -u | grep -c "^$(uname -n),.")" 2
}

test_in_front_of_a_launcher_every_rank_is_sampled() {
    need_command mpirun.mpich
    expect_status 0 "$PERFRT" run --timeline 5ms mpirun.mpich -n 2 "$PACED" 150
    expect_sound_samples
    expect_json '[.processes[] | .samples | length > 6]' '[true,true]'
}

test_short_commands_are_summed_and_leave_no_samples() {
    need_plain_build # a sanitizer's start makes no command short
    "$PERFRT" run -q --timeline 5ms sh -c 'for i in 1 2 3; do sleep 0.03; done; exit 0'
    expect_equal "$(find perfrt.out -name '*-short.perfrt' | wc -l)" 1
    local file
    for file in perfrt.out/*/*.timeline; do
        [[ -e ${file%.*}.perfrt || -e ${file%.*}.account ]] || fail "$file is beside nothing"
    done
}

test_memory_and_bytes_show_when_they_came_and_add_up() {
    need_plain_build
    mkfifo silent
    # The child's bytes, which the kernel adds to its parent's, come first.
    "$PERFRT" run -q --timeline 10ms bash -c 'nap() { read -rt 0.2 <>silent; }
        head -c 9000000 /dev/zero >/dev/null; nap
        printf -v big "%8000000s" ""; printf "%3000000s" "" >/dev/null; nap; exit 0'
    report_json >report.json
    local bash='.processes[] | select(.command[0] == "bash" and (.resource_samples | length) > 9)'
    expect_json "$bash"' | [.io.read_bytes, .io.written_bytes] ==
        [(.resource_samples | map(.read_bytes), map(.written_bytes) | add)]' true report.json
    expect_json "$bash"' | .resource_samples | [(map(select(.end < 0.2).written_bytes) | add),
        (.[:-1] | map(.written_bytes) | add > 2900000), .[-2].resident_bytes - .[0].resident_bytes > 7e6]' \
        '[0,true,true]' report.json
    expect_json '.host_samples | max_by(.resident_bytes) |
        8e6 < .resident_bytes and .resident_bytes < .limit_bytes' true report.json
    expect_equal "$(report_json -f samples | cut -d, -f8 | sort -u | paste -sd' ')" "host process scope thread"
    report_json -f trace >trace.json
    expect_json '[.traceEvents[] | select(.ph == "C").name | select(test("^thread") | not)] | unique' \
        '["memory limit","read","resident memory","resident memory of the run","used memory","written"]' trace.json
}

test_intervals_are_read_as_users_type_them() {
    local text
    for text in 100ms ' 100 MS ' .1s 0.1sec 100000us 2min 1h; do
        expect_status 0 "$PERFRT" run -q --timeline "$text" true
    done
    expect_contains "$(query '.processes[0].sample_problems[0]')" "before a sample was due"
    expect_status 125 "$PERFRT" run --timeline 100 true
    expect_contains "$stderr" "write 100ms or 100s"
    for text in 0s 10us 25h -1s 0,5s 1.2.3s ms ./app; do
        expect_status 125 "$PERFRT" run --timeline "$text" true
        expect_contains "$stderr" "perfrt: --timeline"
        expect_status 125 env PERFRT_TIMELINE="$text" "$PERFRT" run true
        expect_contains "$stderr" "perfrt: PERFRT_TIMELINE"
    done
}

test_csv_adds_up_and_keeps_text_as_text() {
    "$PERFRT" run -q --timeline 5ms -e task-clock "$PACED" 80 '=1+1'
    expect_status 0 "$PERFRT" report --format samples
    expect_contains "$stdout" ",region,\"'=1+1\",\"'=1+1\","
    expect_equal "$(awk -F, '$5 == 0 && $8 == "thread" {s += $16} END {printf "%.0f", s}' stdout)" \
        "$(query '.processes[0].threads[0].counts["task-clock"]')"
}

test_the_trace_has_names_and_counters_and_no_invented_slices() {
    "$PERFRT" run -q --timeline 5ms "$PACED" 100 $'a"\xff\e'
    "$PERFRT" report --format trace --output trace.json
    expect_json '[.traceEvents[] | select(.ph == "M") | .args.name | split(" (")[0]]' \
        '["marked_paced","thread 0","thread 1","thread 2","host"]' trace.json
    expect_json '[.traceEvents[] | select(.ph != "M" and .ph != "C") | [.ph, .name]] | [length, unique]' \
        '[3,[["X","thread"]]]' trace.json
    # The area under a rate is its total, and it ends at 0.
    expect_json '[.traceEvents[] | select(.ph == "C") | .ts as $ts | .args | to_entries[] |
        select(.key | endswith("/step [calls/s]")) | [$ts, .value]] |
        [([range(1; length) as $i | (.[$i][0] - .[$i - 1][0]) * .[$i - 1][1]] | add / 1e6 | round),
         last[1]]' '[100,0]' trace.json
}

test_a_run_without_samples_says_how_to_take_them() {
    "$PERFRT" run -q true
    expect_status 0 "$PERFRT" report --format trace
    expect_contains "$stderr" "perfrt run --timeline"
    expect_json '.processes[0] | has("samples")' false
}

test_cut_damaged_and_newer_samples_still_add_up() {
    "$PERFRT" run -q --timeline 5ms "$PACED" 100
    local file
    file=$(echo perfrt.out/*/*.perfrt)
    file=${file%.*}.timeline
    truncate -s -7 "$file"
    expect_sound_samples
    printf '\1\0\1\0' | dd of="$file" bs=1 seek=32 conv=notrunc status=none
    expect_sound_samples
    expect_contains "$(query '.processes[0].sample_problems' report.json)" damaged
    printf '\2' | dd of="$file" bs=1 seek=8 conv=notrunc status=none
    expect_contains "$(query '.processes[0].sample_problems')" "format version 2"
}
