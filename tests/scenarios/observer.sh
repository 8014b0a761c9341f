# A run adds up, killed processes keep their totals, and the observer does no harm.
# shellcheck disable=SC2154,SC2016 # the harness sets stdout; single-quoted scripts are for the run
# shellcheck source=tests/observers.sh
source "$ROOT/tests/observers.sh"

STOLEN_BEFORE=$(stolen)
OBSERVED=$PROGRAMS/marked_observed
SPIN='while :; do :; done'

# timed STATUS CMD...: under `perfrt run`, inside which a shell asks the kernel for CMD's seconds.
timed() {
    observe "$1" "$PERFRT" run -q bash -c 'TIMEFORMAT="%3R %3U %3S"; { time "$@"; } 2>took' bash "${@:2}"
    local user kernel
    read -r wall user kernel < <(tail -n 1 took)
    cpu=$(sum "$user + $kernel")
    expect_figure .run.time "$wall" "$wall + 5"
    expect_figure .run.cpu_time "$cpu - 0.002" "$cpu * 1.02 + 0.015"
}

ROWS='[.processes[].threads[] | cpu] | add'

# A run in the background, up to where it waits for ./go; sets $run and $observer.
start() {
    need_plain_build
    "$PERFRT" run -q "$OBSERVED" wait >stdout &
    run=$!
    wait_until test -e ready
    wait_until has_observers 1
    observer=$(observers)
    mapfile -t told <stdout
}

finish() {
    touch go
    wait "$run"
    report_json >report.json
}

as_rank() { env OMPI_COMM_WORLD_RANK="$1" OMPI_COMM_WORLD_SIZE="$2" "${@:3}"; }

# The variables with which a launcher starts a rank on another host, where there is no observer yet.
enter_other_host() {
    need_plain_build
    expect_status 0 "$PERFRT" run -q sh -c 'export -p | grep -E " (PERFRT_[A-Z_]*|LD_PRELOAD)=" | grep -v -e HANDOVER -e LINEAGE >variables'
    rm perfrt.out/*/*
    REMOTE=(sh -c '. ./variables; exec "$@"' sh)
}

# expect_killed_thread INDEX SECONDS: it has what its clock last said, and the cost of its end.
expect_killed_thread() {
    expect_figure "killed[0].threads[$1] | cpu" "$2 - 0.004" "$2 + 0.02 + $(stolen) - $STOLEN_BEFORE"
}

# ---- The run's account

test_the_last_command_of_a_shell_counts() {
    observe 0 "$PERFRT" run -q bash -c 'sleep 0.1; sleep 0.2'
    expect_figure .run.time 0.3 30
    expect_figure '[.processes[].threads[] | select(.origin == "sleep").time] | add' 0.3 30
}

test_workers_that_a_pool_terminates_count() {
    slow_test
    need_command python3
    cat >pool.py <<'PYTHON'
import multiprocessing, time
def work(_):
    start = time.process_time()
    while time.process_time() - start < 0.15:
        pass
    time.sleep(0.1)
if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(work, range(2), 1)
PYTHON
    timed 0 python3 pool.py
    expect_figure "$ROWS" "$cpu * 0.9 - 0.01" "$cpu * 1.02 + 0.015"
    expect_figure .run.cpu_time 0.3 30
    expect_fact .run.failure null
}

test_a_command_that_timeout_kills_counts() {
    timed 124 timeout 0.5 sh -c "$SPIN"
    expect_killed_thread 0 "$cpu - 0.015"
}

test_short_pipelines_are_summed() {
    timed 0 sh -c 'for i in $(seq 100); do /bin/echo $i | cat; done'
    expect_fact '[commands("echo"), commands("cat")]' '[100,100]'
    expect_figure "($ROWS) + .run.unrecorded_cpu_time - .run.cpu_time" -0.002 0.002
    expect_figure "$ROWS" "$cpu / 2" "$cpu + 0.015"
    expect_between "$(find perfrt.out -type f | wc -l)" 3 10 files
}

test_constructors_and_destructors_are_in_the_account() {
    timed 0 env LD_PRELOAD="$RUNTIME:$PROGRAMS/libslow_ends.so" "$OBSERVED" burn 20
    expect_figure "$ROWS" 0.18 "$cpu + 0.015"
}

test_a_program_without_the_runtime_is_unrecorded_and_named() {
    timed 0 sh -c 'env -i "$0" burn 300; true' "$PROGRAMS/lifetimes"
    expect_figure .run.unrecorded_cpu_time 0.295 0.33
    expect_contains "$(query '.findings[] | select(.rule == "unrecorded").text' report.json)" lifetimes
}

test_another_network_namespace_is_named_and_nothing_counts_twice() {
    unshare -Urn true 2>/dev/null || skip "there are no network namespaces"
    observe 0 "$PERFRT" run -q sh -c 'unshare -Urn sh -c "$1" "$0"; true' "$OBSERVED" \
        '"$0" burn 100; for i in $(seq 100); do "$0" burn 3; done'
    local text
    text=$(query '.findings[] | select(.rule == "unrecorded").text' report.json)
    expect_contains "$text" "processes in another network namespace cannot reach the observer"
    expect_lacks "$text" "without the runtime"
    expect_fact '[.processes[].state] | any(. == "killed")' false
}

test_a_program_with_a_row_did_not_run_without_the_runtime() {
    slow_test
    need_command valgrind
    observe 0 "$PERFRT" run -q valgrind -q ls
    expect_lacks "$(query '.findings[].text' report.json)" "without the runtime"
}

test_a_killed_short_command_leaves_the_sums_of_much_else_whole() {
    observe 0 "$PERFRT" run -q sh -c 'sh -c "sleep 0.05; kill -KILL \$\$"; "$0" burn 300' "$OBSERVED"
    expect_fact 'commands("sh") > 0' true
    expect_lacks "$("$PERFRT" report --summary)" ">"
}

test_a_slow_end_does_not_pass_for_a_program_without_the_runtime() {
    timed 0 sh -c '"$0" end-slowly | env -i sh -c "$1 burn 400; sleep 0.2; cat" >/dev/null' "$OBSERVED" "$PROGRAMS/lifetimes"
    expect_lacks "$(query '.findings[] | select(.rule == "unrecorded").text' report.json)" marked_observed
}

test_a_run_without_the_runtime_has_its_times_and_status() {
    need_plain_build
    echo 'int main(void) { return 3; }' | compile -static -xc - || skip "no static C library"
    observe 3 "$PERFRT" run ./a.out
    expect_matches "$stderr" 'statically linked.*failed: exit status 3.*wall time.*CPU time'
    expect_fact '[.run.exit_status, .run.cpu_time > 0, .processes]' '[3,true,[]]'
}

test_an_orphan_counts_once_with_its_children() {
    observe 0 "$PERFRT" run -q sh -c '"$0" orphan 100 | cat' "$OBSERVED"
    expect_figure '.run | known("cpu_time")' "${told[0]} + ${told[1]}" "${told[0]} + ${told[1]} + 0.03"
}

test_children_that_nobody_waits_for_count() {
    observe 0 "$PERFRT" run -q sh -c '"$0" neglect 60; env -i "$1" burn 100' "$OBSERVED" "$PROGRAMS/lifetimes"
    expect_figure .run.cpu_time "${told[0]} + ${told[1]} + 0.1" "${told[0]} + ${told[1]} + 0.13"
}

test_a_daemon_without_the_runtime_makes_a_lower_bound() {
    mkfifo input
    exec 7<>input
    observe 0 "$PERFRT" run -q sh -c 'env -i sh -c ": >up; exec cat input" 7>&- &
        until [ -e up ]; do sleep 0.01; done'
    expect_fact .run.cpu_time null
}

test_a_failed_exec_is_no_end() {
    observe 137 "$PERFRT" run -q "$OBSERVED" failed-exec 30
    expect_fact '[.processes[].state]' '["killed"]'
    expect_killed_thread 0 "${told[0]}"
    observe 0 "$PERFRT" run -q sh -c '"$0" failed-exec 0; true' "$OBSERVED"
    expect_fact '(commands("marked_observed") // 0) + ([.processes[] | select(.command[1] == "failed-exec")] | length)' 1
}

test_a_nested_run_is_one_of_its_own_and_counts_in_the_outer_one() {
    timed 0 "$PERFRT" run -q -o inner "$OBSERVED" burn 100
    report_json inner >report.json
    expect_figure .run.cpu_time "${told[0]}" "${told[0]} + 0.01"
    has_observers 0
}

# ---- Killed processes

expect_totals() {
    local worker=${told[0]} main=${told[1]} open=${told[2]}
    expect_killed_thread 0 "$main"
    expect_killed_thread 1 "$worker"
    expect_figure 'killed[0].threads[0].regions[0].time' "$open * 0.98" "$(query .run.time report.json) + 2"
    expect_figure 'killed[0].time' "$open" "$(query .run.time report.json) + 2"
    expect_fact '[killed[0].threads[].regions[] | [.name, .open]]' '[["all",true],["worker",true]]'
}

dies_of() {
    local number
    number=$(kill -l "$1")
    observe $((128 + number)) "$PERFRT" run -q "$OBSERVED" signal "$number"
    expect_fact .run.signal "SIG$1"
    expect_totals
}

test_totals_after_sigterm() { dies_of TERM; }
test_totals_after_sigkill() { dies_of KILL; }
test_totals_after_a_crash() { dies_of SEGV; }

test_perf_events_outlast_their_threads() {
    observe 137 "$PERFRT" run -q -e task-clock,cpu-clock "$OBSERVED" signal 9
    [[ $(query '.processes[0].events[1].available' report.json) == true ]] || skip "perf_event_open is refused"
    expect_figure 'killed[0].threads[1].counts["cpu-clock"] / 1e9' "${told[0]} - 0.005" "${told[0]} + 0.02 + $(stolen) - $STOLEN_BEFORE"
}

test_without_perf_events_a_killed_thread_has_a_lower_bound() {
    "$PROGRAMS/refusing" events true || skip "no seccomp"
    observe 137 "$PROGRAMS/refusing" events "$PERFRT" run -q "$OBSERVED" signal 9
    expect_fact 'killed[0].threads[1] | cpu' null
    expect_figure 'killed[0].threads[1].unavailable["task-clock"].at_least / 1e9' 0.001 "${told[0]} + 0.002"
    expect_figure .run.cpu_time "${told[0]} + ${told[1]}" "${told[0]} + ${told[1]} + 0.02"
}

test_totals_on_a_kernel_without_pidfd() {
    "$PROGRAMS/refusing" pidfd true || skip "no seccomp"
    observe 137 "$PROGRAMS/refusing" pidfd "$PERFRT" run -q "$OBSERVED" signal 9
    expect_totals
    has_observers 0
}

test_a_rank_killed_inside_mpi_keeps_its_share() {
    local app=$PROGRAMS/mpi/openmpi-libgomp-c
    need_command mpirun.openmpi
    [[ -x $app ]] || skip "no program was built for Open MPI"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1
    export OMPI_MCA_odls_base_sigkill_timeout=0
    observe 137 "$PERFRT" run -q --regions mpi mpirun.openmpi --oversubscribe -np 2 "$app" kill-late
    expect_fact '[killed[].rank]' '[0,1]'
    expect_figure 'killed[0].threads[0].regions[] | select(.name == "MPI_Allreduce" and .open).time' 0.1 30
    expect_figure 'killed[0] | .mpi.time / .time' 0.1 1
}

has_readings() {
    [[ $(query '.processes[0].threads[1].unavailable["task-clock"].at_least > 5e7') == true ]]
}

test_an_observer_that_is_killed_with_the_job_leaves_lower_bounds() {
    start
    wait_until has_readings
    kill -KILL "$observer" "$run"
    wait_until eval '[[ $(query ".processes[0].state") == killed ]]'
    report_json >report.json
    expect_fact '[.run.cpu_time, killed[0].time, (killed[0].threads[] | cpu)]' '[null,null,null,null]'
    expect_figure 'killed[0].threads[1].unavailable["task-clock"].at_least / 1e9' 0.05 "${told[0]} + 0.002"
}

test_a_killed_perfrt_run_leaves_totals_and_no_observer() {
    start
    kill -KILL "$run"
    wait_until has_observers 0
    report_json >report.json
    expect_killed_thread 1 "${told[0]}"
    expect_figure '.run | known("cpu_time")' "${told[0]} + ${told[1]} - 0.01" "${told[0]} + ${told[1]} + 0.1"
}

# ---- No harm

test_the_program_sees_no_child() {
    observe 0 "$PERFRT" run -q "$OBSERVED" children
    expect_equal "$stdout" 0 "microseconds of children"
    enter_other_host
    expect_status 0 as_rank 1 2 "${REMOTE[@]}" "$OBSERVED" children
    expect_equal "$(find perfrt.out -name '*.account' | wc -l)" 1 "accounts of the rank's observer"
    wait_until has_observers 0
}

# The command goes on until the reader has seen the end of both pipes.
expect_no_open_pipe() {
    mkfifo other
    cat other >/dev/null &
    local reader=$!
    "$@" bash -c 'exec >&- 7>&-; until [[ -e go ]]; do sleep 0.02; done' 7>other | {
        cat
        wait_until test ! -e "/proc/$reader/fd/0"
        wait_until has_observers 1
        touch go
    }
}

test_no_pipe_stays_open() {
    expect_no_open_pipe exec "$PERFRT" run -q
}

test_no_pipe_stays_open_on_another_host() {
    enter_other_host
    expect_no_open_pipe exec env OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 "${REMOTE[@]}"
}

test_results_are_whole_and_nothing_is_left_on_return() {
    start
    finish
    [[ ! -e /proc/$observer ]] || fail "the observer is still there, perhaps as a zombie"
    expect_fact '[.run.cpu_time > 0, .run.exit_status, .processes[].state]' '[true,0,"exited"]'
    expect_equal "$(find perfrt.out ! -type d ! -name '*.profile' | sed 's/.*\.//' | sort | xargs)" "account account perfrt"
}

test_a_daemon_keeps_neither_the_run_nor_the_observer() {
    observe 0 "$PERFRT" run -q sh -c '"$0" wait >/dev/null & until [ -e ready ]; do sleep 0.02; done' "$OBSERVED"
    has_observers 0
    expect_fact '[.run.cpu_time, ([.processes[].state] | index("running") != null)]' '[null,true]'
    touch go
    wait_until eval '[[ $(query "all(.processes[]; .complete)") == true ]]'
}

test_a_killed_observer_harms_nothing() {
    start
    kill -KILL "$observer"
    finish
    expect_note "the observer was killed"
    expect_figure '.processes[0].threads[1] | cpu' "${told[0]} - 0.004" "${told[0]} + 0.015"
}

# The queue holds a quarter of the limit on descriptors, and each command sends several messages.
test_a_stopped_observer_with_a_full_queue_delays_nothing() {
    need_plain_build
    ulimit -Sn 64
    "$PERFRT" run -q sh -c 'until [ -e go ]; do sleep 0.02; done
        for i in $(seq 40); do /bin/true; done; "$0" burn 30; : >ended' "$OBSERVED" >stdout &
    run=$!
    wait_until has_observers 1
    observer=$(observers)
    wait_until eval '[[ $(readlink /proc/$observer/fd/*) == *eventpoll* ]]'
    kill -STOP "$observer"
    finish
    has_observers 0
    expect_note "the observer was stopped"
    expect_figure '.processes[] | select(.command[1] == "burn").threads[0] | cpu' 0.03 0.045
    expect_fact '[.processes[] | select(.state == "killed").command]' '[]'
    expect_figure .run.cpu_time "$(<stdout)" 30
}

test_a_missing_observer_is_named() {
    mkdir copy
    cp -a "$STAGE"/{bin,lib,libexec} copy
    rm copy/libexec/perfrt/perfrt-observer
    observe 137 copy/bin/perfrt run "$OBSERVED" signal 9
    expect_contains "$stderr" "the observer could not start"
    expect_fact '[.run.signal, (killed[0].threads[] | cpu)]' '["SIGKILL",null,null]'
    expect_figure '.run | known("cpu_time")' "${told[0]} + ${told[1]}" "${told[0]} + ${told[1]} + 0.02"
}

test_a_low_limit_on_descriptors_leaves_the_totals() {
    ulimit -n 64
    dies_of KILL
}

test_an_observer_without_descriptors_says_so() {
    ulimit -n 20
    observe 0 "$PERFRT" run -q sh -c 'for i in $(seq 30); do sleep 0.3 & done; wait'
    expect_note "ran out of file descriptors"
    expect_figure 'commands("sleep")' 1 30 # the queue is short too
}

# The second run has the first one's socket for its container, as if by mistake.
test_another_runs_processes_are_refused() {
    need_plain_build
    mkdir path
    printf '#!/bin/sh\n[ "$1" = run ] || exit 1\nuntil [ -e go ]; do sleep 0.02; done\n' >path/docker
    chmod +x path/docker
    PATH=$PWD/path:$PATH "$PERFRT" run -q docker run image app &
    run=$!
    wait_until has_observers 1
    local socket=("$PWD"/perfrt.out/*/.observer-*)
    [[ -S ${socket[0]} ]] || fail "no socket for the container"
    preloaded PERFRT_OUT=other PERFRT_OBSERVER="${socket[0]}" sh -c '/bin/true; /bin/true; :'
    finish
    expect_fact .processes '[]'
}

test_another_users_processes_are_refused() {
    ((EUID == 0)) || skip "needs a second user"
    need_command setpriv
    umask 0
    chmod a+rwx .
    observe 0 "$PERFRT" run -q sh -c 'setpriv --reuid=65534 --regid=65534 --clear-groups sh -c "/bin/echo; :"; /bin/true; :'
    expect_fact '[commands("echo"), commands("true")]' '[null,1]'
}

test_runs_behind_a_launcher_share_one_observer() {
    need_plain_build
    local rank ranks=()
    export PERFRT_RUN=job
    for rank in 0 1 2; do
        as_rank "$rank" 3 "$PERFRT" run -q sh -c '"$0" burn 100; : >ready$1; until [ -e go ]; do sleep 0.1; done; times' \
            "$OBSERVED" "$rank" >"out$rank" &
        ranks+=($!)
    done
    wait_until test -e ready0 -a -e ready1 -a -e ready2
    expect_equal "$(observers | wc -l)" 1 observers
    touch go
    wait "${ranks[@]}"
    report_json >report.json
    local least most
    least=$(awk 'FNR == 1 { sum += $1 } END { print sum }' out?)
    most=$(tr ms '  ' < <(tail -qn 2 out?) | awk '{ sum += $2 + $4 + 0.02 } END { print sum }')
    expect_figure .run.cpu_time "$least" "$most"
    wait_until has_observers 0
}
