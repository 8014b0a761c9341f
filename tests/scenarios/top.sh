# perfrt top.

# Runs until the test ends.
start_job() {
    "$PERFRT" run -q "$PROGRAMS/marked_paced" 0 "$@" &
    job=$!
    trap 'touch stop; wait' EXIT
    wait_until test -e ready
}

test_it_prints_plain_frames_of_a_running_job() {
    start_job $'so\e[2Jlve'
    expect_status 0 "$PERFRT" top --interval '100 ms' --count 2
    expect_equal "$(grep -c 'marked_paced on .*: 1 process' stdout)" 2
    expect_lacks "$stdout" $'\e'
    expect_matches "$stdout" 'marked_paced +running +[0-9]+ +[0-9.]+ +[0-9]+ +so\\x1b\[2Jlve'
    expect_between "$(awk '$4 == "running" {use = $6} END {print use}' stdout)" 0.1 100
    expect_between "$(awk '$1 ~ /step$/ {rate = $4} END {print rate}' stdout | tr -d ,)" 1 1050
    kill -0 "$job"
}

test_rates_are_since_the_last_refresh() {
    start_job
    local program
    program=$(query '.processes[0].pid')
    kill -STOP "$program"
    wait_until grep -q '^State:.T' "/proc/$program/status"
    capture "$PERFRT" top -i 0.02 -n 2
    kill -CONT "$program"
    expect_matches "$stdout" 'stopped +[0-9]+ +0.0 +0 '
    expect_matches "$stdout" 'solve/step +1 +[01] +0.0 +n/a +[1-9]'
}

start_sampled_job() {
    need_sampling
    OMP_NUM_THREADS=1 "$PERFRT" run -q --profile 999Hz "$@" >/dev/null &
    job=$!
    trap 'kill $job; wait' EXIT
}

shows() { "$PERFRT" top "${@:2}" -i 0.1 -n 1 >frame 2>&1 && grep -Eq "$1" frame; }

test_it_shows_the_functions_that_run_now() {
    mkdir results
    ln -s results link
    start_sampled_job -o ./link//out "$PROGRAMS/wasteful_omp" alone 60000
    wait_until shows '^  add_alone +(9[0-9]|100)\.[0-9] +[01]\.[0-9]+ +1 +[0-9]+ +wasteful_omp' results/out
    COLUMNS=160 wait_until shows 'running .* add_alone (9[0-9]|100)%' results/out
    local program
    program=$("$PERFRT" report -f json results/out | jq '.processes[0].pid')
    kill -STOP "$program"
    wait_until grep -q '^State:.T' "/proc/$program/status"
    capture "$PERFRT" top results/out -i 0.05 -n 2
    kill -CONT "$program"
    expect_contains "$stdout" stopped
    expect_lacks "$stdout" add_alone
}

test_a_stopped_observer_holds_nothing_up() {
    start_sampled_job "$PROGRAMS/wasteful_omp" alone 60000
    wait_until shows add_alone
    local observer
    observer=$(pgrep -f "perfrt-observer $PWD/")
    kill -STOP "$observer"
    capture "$PERFRT" top -i 0.01 -n 3
    kill -CONT "$observer"
    expect_equal "$(grep -c 'observer does not answer' stdout)" 3
    expect_lacks "$stdout" add_alone
    wait_until shows add_alone
}

test_it_says_why_there_are_no_functions() {
    PERFRT_PROFILE=off start_job
    expect_status 0 "$PERFRT" top -i 0.02 -n 1
    expect_contains "$stdout" "functions are not shown: the job is not sampled"
}

test_it_finds_spooled_records_and_ends_with_the_job() {
    export PERFRT_SPOOL=$PWD/spool
    start_job
    "$PERFRT" top perfrt.out -i 10ms >frames 2>messages &
    wait_until grep -q solve/step frames
    touch stop
    wait $!
    expect_contains "$(<messages)" "the job has ended"
}

test_it_says_when_nothing_runs() {
    expect_status 1 "$PERFRT" top
    expect_contains "$stderr" "nothing runs on this host with its results in perfrt.out"
    "$PERFRT" run -q true
    expect_status 1 "$PERFRT" top
}

test_bad_usage_names_the_cause() {
    expect_status 2 "$PERFRT" top --count 0
    expect_contains "$stderr" "--count"
    expect_status 2 "$PERFRT" top --interval soon
    expect_contains "$stderr" "no interval"
    expect_status 2 "$PERFRT" top a b
}

# Runs top on a terminal, and once it has drawn, types $1 or else sends it the signal $2.
end_on_a_terminal() {
    rm -f screen
    {
        wait_until grep -qs 'q quits' screen
        if [[ $1 ]]; then printf %s "$1"; else kill "-$2" "$(<pid)"; fi
        wait_until grep -q '^status' screen
    } | TERM=xterm SHELL=/bin/bash script -qfc "trap : INT; stty -g >before
        sh -c 'echo \$\$ >pid; exec \"\$0\" top -i 20ms' '$PERFRT'
        status=\$?; stty -g >after; echo; echo status \$status" screen >/dev/null
    expect_equal "$(<after)" "$(<before)" "the terminal's modes"
    expect_matches "$(<screen)" $'\e\\[\\?1049h.*\e\\[\\?25h\e\\[\\?1049l.*status '"$3"
}

test_it_restores_the_terminal() {
    need_command script
    start_job
    end_on_a_terminal q '' 0
    end_on_a_terminal '' TERM 143
    end_on_a_terminal $'\3' '' 130
}
