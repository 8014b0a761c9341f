# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; scripts are quoted
# Which runs the gate refuses, and what it takes for a region's time.

JOBS=$PROGRAMS/marked_jobs

measure() { "$PERFRT" run -q -o "$1" -- "${@:2}"; }

# expect_refusal RUN CAUSE [OPTION...], on either side
expect_refusal() {
    [[ -d good ]] || measure good "$JOBS" 1 1 0
    expect_status 2 "$PERFRT" diff good "$1" --fail-above 1e9 "${@:3}"
    expect_matches "$stderr" "new run.*$2"
    expect_status 2 "$PERFRT" diff "$1" good --fail-above 1e9 "${@:3}"
    expect_matches "$stderr" "old run.*$2"
}

# A run is refused against itself only if nothing else is wrong with it.
expect_judged() {
    expect_status 2 "$PERFRT" diff "$1" "$1" --fail-above 1e9 "${@:2}"
    expect_matches "$stderr" "are the same run"
}

# expect_job_time RUN FILTER: the filter makes it of the threads' times, in their order.
expect_job_time() {
    local expected
    expected=$("$PERFRT" report "$1" -f json | jq "[.processes[].threads[].regions[].time] | $2")
    expect_status 0 "$PERFRT" diff "$1" "$1" --region job -f json "${@:3}"
    expect_json ".regions[0].new / $expected | . > 0.999 and . < 1.001" true stdout
}

test_a_failed_run_is_refused() {
    expect_status 3 measure exited sh -c 'exit 3'
    expect_refusal exited "exit status 3"
    expect_status 3 preloaded PERFRT_OUT=bare bash -c 'exit 3'
    expect_refusal bare "exit status 3"
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_segv=0 measure crashed bash -c 'ulimit -c 0; sh -c "kill -SEGV \$\$"; true'
    expect_refusal crashed "SIGSEGV killed"
    measure killed "$JOBS" 1 1 0 kill
    expect_refusal killed "SIGKILL killed"
    measure terminated "$JOBS" 1 1 0 term
    expect_refusal terminated "SIGTERM killed"
    measure late bash -c 'timeout 0.5 sh -c "while :; do :; done"; true'
    expect_refusal late "(SIGTERM killed|timeout has cut)"
    preloaded PERFRT_OUT=bare-script bash -c '"$0" kill; true' "$PROGRAMS/marked_endings"
    expect_refusal bare-script "crashed or was killed"
    preloaded PERFRT_OUT=bare-child "$JOBS" 1 1 0 kill
    expect_refusal bare-child "killed"
}

test_a_sleeper_that_timeout_cuts_off_is_refused() {
    local options
    for options in '' --preserve-status '--foreground -s KILL'; do
        measure late bash -c "timeout $options 0.05 sleep 30 | cat"
        expect_status 2 "$PERFRT" diff late late --fail-above 1e9
        expect_contains "$stderr" "old run failed"
    done
    measure punctual bash -c 'timeout 30 true | cat'
    expect_judged punctual
}

test_a_killed_sleeper_is_a_monitor_unless_it_did_the_work() {
    slow_test
    need_plain_build
    mkfifo ready never
    local work='i=0; while [ $((i += 1)) -lt 200000 ]; do :; done'
    measure killed bash -c 'sh -c "$0; : >ready; read x <>never" & : <ready; sleep 1; kill $!; wait' "$work"
    expect_refusal killed "SIGTERM killed sh"
    measure watched bash -c 'sleep 30 & sh -c "$0"; kill $!; wait' "$work"
    expect_judged watched
}

test_a_run_that_lost_something_is_refused() {
    (ulimit -f 8 && measure limited "$JOBS" 200 1 0)
    expect_refusal limited "ulimit -f"
    preloaded PERFRT_OUT=one-rank PMI_RANK=0 PMI_SIZE=2 PMI_JOBID=7 "$JOBS" 1 1 0
    expect_refusal one-rank "no record of rank 1"
    export PERFRT_SPOOL=$PWD/spool
    preloaded PERFRT_OUT=spooled "$JOBS" 1 1 0 kill
    expect_refusal spooled "1 record still in this host's spool"
}

test_a_run_that_goes_on_is_refused() {
    mkfifo input
    preloaded PERFRT_OUT=running "$PROGRAMS/marked_spooled" wait <input >said &
    exec 7>input
    wait_until grep -q waiting said
    expect_refusal running "still runs"
    exec 7>&-
    wait
}

test_broken_regions_are_refused_where_they_are_judged() {
    measure open "$JOBS" 1 1 0 open
    expect_refusal open "left 'job' open" --region job
    expect_judged open
    measure unmatched "$JOBS" 1 1 0 unmatched
    expect_refusal unmatched "without a matching begin" --region job
    expect_judged unmatched
}

test_a_static_program_has_no_counts() {
    need_plain_build
    printf '#include <time.h>\nint main(void) { while (clock() < 200000); }\n' >spin.c
    compile -static spin.c -o spin || skip "cannot link statically"
    measure alone ./spin
    expect_refusal alone "measured nothing"
    measure child bash -c './spin; true'
    expect_refusal child "has no row" --metric task-clock
    expect_judged child
}

test_everyday_runs_are_judged() {
    measure script bash -c 'yes | head -1; /bin/false; grep -q x /dev/null; true' >/dev/null
    expect_judged script
    measure relayed bash -c '(set -o pipefail; yes | head -1); /bin/false; grep -q x /dev/null; true' >/dev/null
    expect_status 0 "$PERFRT" diff script relayed --fail-above 1e9
    measure pool "$JOBS" 1 1 0 idle
    expect_judged pool --region job
    preloaded PERFRT_OUT=bare-pool "$JOBS" 1 1 0 idle
    expect_judged bare-pool --region job
}

test_threads_that_follow_one_another_add_up() {
    measure joined "$JOBS" 10 1 2000
    expect_job_time joined add
    expect_job_time joined add --flat --metric self
    measure lingering "$JOBS" 10 1 2000 linger
    expect_job_time lingering add
    measure waves "$JOBS" 3 4 20000
    expect_job_time waves '[.[:4], .[4:8], .[8:] | max] | add'
    measure together "$JOBS" 1 8 20000
    expect_job_time together max
    expect_judged waves --metric task-clock
    measure folded "$JOBS" 4500 1 0
    expect_job_time folded add

    expect_status 0 "$PERFRT" report joined
    expect_matches "$stdout" 'Region +Elapsed'
    expect_status 0 "$PERFRT" run -- "$JOBS" 10 1 0
    expect_matches "$stderr" 'job .* 10 threads in turn'
}

test_processes_add_up_but_ranks_do_not() {
    measure script bash -c 'for i in 1 2 3 4 5; do "$0" 1 1 2000; done' "$JOBS"
    expect_job_time script add
    local rank
    for rank in 0 1; do
        preloaded PERFRT_OUT=ranks PMI_RANK=$rank PMI_SIZE=2 PMI_JOBID=7 "$JOBS" 1 1 2000
    done
    expect_job_time ranks max
}

test_launches_of_unequal_length_are_no_imbalance() {
    local length rank
    for length in 0 200000; do
        for rank in 0 1; do
            preloaded PMI_RANK=$rank PMI_SIZE=2 PMI_JOBID=7 "$JOBS" 1 1 $length
        done
    done
    expect_json '.processes | length' 4
    # A delay may make one rank uneven with the other, but never with itself.
    expect_json '[.findings[].text | select(test("rank (.) took .* rank \\1 only"))]' '[]'
}

test_every_command_of_a_script_is_in_its_time() {
    measure script bash -c 'sleep 0.2; /bin/true'
    expect_status 0 "$PERFRT" diff script script -f json
    expect_json '.metric.new >= 0.2' true stdout
}

test_every_region_that_is_named_counts() {
    measure old "$JOBS" 1 1 0
    measure new "$JOBS" 2 1 0
    expect_status 1 "$PERFRT" diff old new -m calls --fail-above 5 --region job --region 'j*'
    expect_status 2 "$PERFRT" diff old new --region slove --region job
    expect_matches "$stderr" "region named 'slove'"
    expect_status 2 "$PERFRT" diff old new --region job,slove
    expect_status 2 "$PERFRT" diff old new -m calls -m time
    expect_matches "$stderr" "--event is given twice|--metric is given twice"
    expect_status 0 "$PERFRT" report old --region job --region slove --host '*' --host none
    expect_matches "$stdout" job
    expect_matches "$stderr" "no region is named 'slove'"
}

test_what_fails_on_one_side_only_is_refused() {
    local script=(sh -c '/bin/false; . ./step; true')
    echo "$JOBS 1 1 50000" >step
    measure good "${script[@]}"
    measure again "${script[@]}"
    expect_status 0 "$PERFRT" diff good again --fail-above 1e9
    echo "$JOBS 1 0 0" >step
    measure failed "${script[@]}"
    expect_refusal failed "marked_jobs exited with status 2"
    echo "./nope | cat" >step
    measure piped "${script[@]}"
    expect_refusal piped "status 127"
    echo nope >step
    measure missing "${script[@]}"
    expect_refusal missing "marked_jobs did not run"
    echo "./nope; $JOBS 1 1 50000" >step
    measure beside "${script[@]}"
    expect_refusal beside "status 127"
    measure alone sh -c './nope; true'
    measure found sh -c '"$0" 1 1 50000; true' "$JOBS"
    expect_status 2 "$PERFRT" diff found alone --fail-above 5
    expect_matches "$stderr" "new run.*status 127"
    echo "timeout 0.05 sleep 9 | cat" >step
    measure late "${script[@]}"
    expect_refusal late "(SIGTERM killed sleep|timeout has cut)"
}

test_a_lesser_program_that_dash_does_not_find_is_refused() {
    need_command dash
    ln -s "$JOBS" lesser
    local script=(env PATH="$PWD:$PATH" dash -c 'lesser 1 1 100000; "$0" 1 1 300000; true' "$JOBS")
    measure good "${script[@]}"
    rm lesser
    measure missing "${script[@]}"
    expect_refusal missing "lesser did not run or was not found"
    measure again "${script[@]}"
    expect_status 0 "$PERFRT" diff missing again --fail-above 1e9
}

# leave RUN COMMAND...: it lives on after the run, and is asleep by then. Its id is in RUN.pid.
leave() {
    measure "$1" bash -c '"$@" & echo $! >$0.pid; sleep 0.1
        until [[ $(</proc/$!/stat) == *") S "* ]]; do sleep 0.01; done' "$@"
}

has_ended() { [[ ! -e /proc/$(<"$1.pid") || $(<"/proc/$(<"$1.pid")/stat") == *") Z "* ]]; }

test_work_that_outlives_its_command_is_in_the_time() {
    leave late "$JOBS" 1 1 1000000
    wait_until has_ended late
    expect_status 0 "$PERFRT" report late -f json
    expect_json '.run.time >= 1' true stdout
    expect_judged late

    measure busy bash -c 'sh -c "while :; do :; done" & echo $! >busy.pid; sleep 0.2'
    trap 'kill "$(<busy.pid)"' EXIT
    expect_refusal busy "has not ended"
}

test_daemons_pass_only_if_both_runs_leave_them() {
    trap 'cat ./*.pid | xargs kill 2>/dev/null || true' EXIT
    ln -s "$(command -v sleep)" server
    leave first setsid ./server 30
    leave second setsid ./server 30
    expect_refusal first "server ran on after the command"
    expect_status 0 "$PERFRT" diff first second --fail-above 1e9
    expect_matches "$stdout" "Passed.*idle.*server"

    local run
    for run in third fourth; do leave $run setsid "$PROGRAMS/idle_daemon"; done
    expect_status 0 "$PERFRT" diff third fourth --fail-above 1e9
    kill "$(<third.pid)"
    wait_until has_ended third
    expect_status 0 "$PERFRT" diff third fourth --fail-above 1e9
    expect_refusal third "idle_daemon ran on after the command"
}

test_a_sleeping_job_that_both_runs_leave_is_refused() {
    trap 'cat ./*.pid | xargs kill 2>/dev/null || true' EXIT
    ln -s "$(command -v sleep)" job
    leave plain ./job 30
    leave bare env -i ./job 30
    expect_status 2 "$PERFRT" diff bare plain --fail-above 1e9
    expect_contains "$stderr" "new run left job running"
    expect_status 2 "$PERFRT" diff plain bare --fail-above 1e9
    expect_contains "$stderr" "new run left job running"
}

test_a_sleep_is_a_job_only_if_a_shell_waits_for_it() {
    trap 'cat ./*.pid | xargs kill 2>/dev/null || true' EXIT
    measure plain bash -c 'sleep 0.1; true'
    leave lone sleep 30
    expect_status 0 "$PERFRT" diff plain lone --fail-above 1e9
    expect_status 0 "$PERFRT" diff lone plain --fail-above 1e9
    leave awaited bash -c 'sleep 30 & echo $! >inner.pid; wait; true'
    expect_status 2 "$PERFRT" diff lone awaited --fail-above 1e9
    expect_contains "$stderr" "bash ran on after the command"
}

test_a_helper_that_waits_on_a_pipe_is_no_job() {
    trap 'cat ./*.pid | xargs kill 2>/dev/null || true' EXIT
    [[ -r /proc/kallsyms ]] || skip "the kernel names no wait channels"
    mkfifo pipe
    local run
    for run in first second; do leave $run bash -c 'read -r <>pipe'; done
    expect_status 0 "$PERFRT" diff first second --fail-above 1e9
}

test_a_process_without_its_record_is_noticed() {
    local script=(bash -c '"$0" 1 1 0; $1 "$0" 1 1 0 & echo $! >pid; wait' "$JOBS")
    measure good "${script[@]}" ''
    measure lost "${script[@]}" ''
    expect_judged lost --region job
    rm lost/*/*-"$(<pid)"-*.perfrt
    expect_refusal lost "a process's record is missing" --region job
    measure dropped "${script[@]}" 'env -i'
    expect_refusal dropped "ran without the runtime" --region job
    expect_status 0 "$PERFRT" diff good dropped --fail-above 1e9
    measure again "${script[@]}" 'env -i'
    expect_status 0 "$PERFRT" diff dropped again --fail-above 1e9 --region job
    measure good sh -c '"$0" 1 1 0; "$0" 1 1 0; true' "$JOBS"
    measure by-sh sh -c '"$0" 1 1 0; LD_PRELOAD= PERFRT_DISABLE=1 "$0" 1 1 0; true' "$JOBS"
    expect_refusal by-sh "ran without the runtime" --region job
}

test_a_command_that_cannot_start_leaves_no_stale_result() {
    measure stale "$JOBS" 1 1 0
    expect_status 127 measure stale ./nope
    expect_refusal stale "exit status 127"
    "$PERFRT" run -q --name named "$JOBS" 1 1 0
    expect_status 127 "$PERFRT" run --name named --repeat 3 ./nope
    expect_refusal named "exit status 127"
}

test_threads_that_come_to_take_turns_are_slower() {
    measure together "$JOBS" 1 4 100000
    measure turns "$JOBS" 1 4 100000 turns
    # A delay may leave that undecided, but never turns it round.
    local status=0
    "$PERFRT" diff together turns --region job --fail-above 100 >said 2>&1 || status=$?
    expect_matches "$status $(<said)" '^([12] .*take turns|2 .*it may rise by 100%.*Waiting for a CPU)'
}

test_data_formats_have_the_elapsed_time() {
    measure joined "$JOBS" 4 1 2000
    expect_status 0 "$PERFRT" report joined -f json
    expect_json '[.processes[].threads[].regions[]] | (map(.time) | add) / .[0].elapsed | . > 0.999 and . < 1.001' true stdout
}
