# However a process ends, it is counted, and called killed only if it was.
# shellcheck disable=SC2154,SC2016 # the harness sets stderr; single-quoted scripts are for the run
# shellcheck source=tests/observers.sh
source "$ROOT/tests/observers.sh"

OBSERVED=$PROGRAMS/marked_observed
STATES='[.processes[] | select(.command[0] | endswith("marked_observed")).state]'

# Until 6.16, a status is gone once the parent has waited.
need_lasting_statuses() {
    printf '6.16\n%s\n' "$(uname -r)" | sort -CV || skip "needs Linux 6.16"
}

test_a_survivor_with_one_thread_is_running_until_it_is_killed() {
    observe 0 "$PERFRT" run -q sh -c 'sh -c "i=0; while [ \$i -lt 30000 ]; do i=\$((i + 1)); done
        until [ -e go ]; do sleep 0.1; done" >/dev/null & echo $!
        until [ -e "$1" ]; do sleep 0.05; set -- perfrt.out/*/*-$!-*.perfrt; done'
    local state=".processes[] | select(.pid == ${told[0]}).state"
    local before
    before=$(query "$state" report.json)
    kill -KILL "${told[0]}"
    expect_equal "$before" running
    wait_until eval '[[ $(query "$state") == killed ]]'
}

test_a_process_that_may_write_no_file_has_its_record_written() {
    observe 0 "$PERFRT" run -q sh -c '(ulimit -f 0; exec "$0" burn 50 2>&-) | cat' "$OBSERVED"
    expect_fact "$STATES" '["exited"]'
    expect_figure '.processes[] | select(.command[1] == "burn").threads[0] | cpu' 0.05 "${told[0]} + 0.01"
}

test_an_exit_by_system_call_is_no_kill() {
    observe 0 "$PERFRT" run -q "$OBSERVED" raw-exit 30
    expect_fact "[$STATES, .run.failure, .processes[0].complete]" '[["exited"],null,false]'
}

test_an_exec_by_system_call_is_no_kill() {
    observe 0 "$PERFRT" run -q "$OBSERVED" raw-exec 100
    expect_fact "[$STATES, .run.failure]" '[["exec"],null]'
    expect_figure '.run.cpu_time' "${told[0]}" "${told[0]} + 0.02"
}

test_a_split_that_is_a_lower_bound_is_not_scaled_up() {
    need_plain_build
    "$PERFRT" run -q "$OBSERVED" in-kernel >stdout &
    local run=$! user='.processes[0].threads[0].unavailable.user_time.at_least'
    wait_until test -e ready
    wait_until eval '[[ $(query "$user > 0") == true ]]'
    kill -STOP "$(observers)"
    touch go
    wait "$run" || :
    report_json >report.json
    expect_figure "$user" 0.001 "$(<stdout) + 0.02"
}

test_an_orphan_that_is_killed_is_counted_or_makes_a_lower_bound() {
    export PERFRT OBSERVED
    echo '"$PERFRT" run -q sh -c "sleep 0.05; \"$OBSERVED\" killed-orphan 7 | cat; sleep 0.05"' >script
    observe 0 "$OBSERVED" adopt
    expect_fact 'commands("marked_observed")' 2
    expect_fact ".run.cpu_time == null or .run.cpu_time - .run.unrecorded_cpu_time > ${told[0]}" true
}

test_an_orphan_without_the_runtime_is_not_rounded_to_ticks() {
    observe 0 "$PERFRT" run -q sh -c '(env -i "$0" burn 107 &) | cat; sleep 0.05' "$PROGRAMS/lifetimes"
    expect_fact '.run.cpu_time == null or .run.unrecorded_cpu_time >= 0.107' true
    expect_figure '.run | known("cpu_time")' 0.001 0.15
}

test_a_short_command_that_is_killed_is_counted() {
    observe 0 "$PERFRT" run -q sh -c 'yes | head -c 100000 >/dev/null'
    expect_fact '[commands("yes"), commands("head"), .run.failure]' '[1,1,null]'
    expect_note "a short command was killed"
}

test_crashes_without_a_record_are_named() {
    need_lasting_statuses
    ulimit -c 0
    observe 0 "$PERFRT" run -q sh -c 'bash -c "kill -SEGV \$\$"
        env -i sh -c "sleep 0.5; kill -ABRT \$\$"; true'
    expect_matches "$(query .run.failure report.json)" 'SIGSEGV killed bash.*SIGABRT killed sh'
}

test_nothing_was_measured_has_the_real_cause() {
    need_plain_build
    local limit said
    for limit in 0 1; do
        said=$( (ulimit -f "$limit" && "$PERFRT" run "$OBSERVED" burn 20) 2>&1)
        expect_matches "$said" 'nothing was measured: [^.]*no record could be written'
        expect_lacks "$said" "statically linked"
    done
    expect_status 0 "$PERFRT" run "$PERFRT" run -q true
    expect_contains "$stderr" "perfrt does not measure itself"
}

# The user is one that has no other process.
test_a_tight_limit_on_processes_is_left_to_the_program() {
    ((EUID == 0)) || skip "needs a second user"
    need_command setpriv
    need_plain_build
    chmod a+rwx .
    local limit children user=$((3000000 + $$))
    for limit in 2 4 12; do
        children=$(seq -s ' ' $((limit < 12 ? limit - 1 : 10)))
        expect_status 0 setpriv --reuid=$user --regid=$user --clear-groups prlimit --nproc="$limit" \
            "$PERFRT" run sh -c "for i in $children; do sleep 0.1 & done; wait"
        expect_contains "$stderr" '`ulimit -u` leaves'
    done
}
