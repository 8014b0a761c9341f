# The observer in containers, over two hosts, and under Slurm.
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; quoted scripts are for the run
# shellcheck source=tests/containers/images.sh
source "$ROOT/tests/containers/images.sh"
# shellcheck source=tests/containers/cluster.sh
source "$ROOT/tests/containers/cluster.sh"
# shellcheck source=tests/observers.sh
source "$ROOT/tests/observers.sh"

# For `sh -c`, with the app as $0: three short commands, and then a process that is killed.
JOB='for i in 1 2 3; do /bin/env >/dev/null; done; "$0" busy kill; exit 0'

# expect_account COPIES: of JOB, by the clocks that the apps have printed. An engine's or launcher's
# own time comes on top, and is unrecorded.
expect_account() {
    local told
    told=$(awk '$1 == "cpu" { sum += $2 } END { print sum }' stdout)
    report_json >report.json
    expect_fact 'killed | length' "$1"
    expect_figure '[killed[].threads[] | cpu] | add' "$told - 0.005 * $1" "$told * 1.3"
    expect_fact 'commands("env")' $((3 * $1))
    expect_figure '.run | known("cpu_time")' "$told" "$told + 5"
    wait_until has_observers 0
    expect_equal "$(find perfrt.out -type s)" "" "sockets"
}

# BusyBox may be linked statically.
add_shell() {
    rm image/bin/{sh,env}
    add_program image /bin/sh
    add_program image /bin/env
}

in_container() {
    add_shell
    expect_status 0 "$PERFRT" run -q "$@" /bin/sh -c "$JOB" /bin/app
    expect_account 1
    # Podman's conmon and its clean-up are detached, and on a busy machine end well after the command.
    [[ $1 == podman && $(query .run.unavailable.cpu_time.reason report.json) == 'a process outlived the run'* ]] ||
        expect_fact .run.unavailable.cpu_time null

    rm -r perfrt.out
    mkdir spool
    expect_status 0 env PERFRT_SPOOL="$PWD/spool" "$PERFRT" run -q "$@" /bin/sh -c \
        '[ -S "$PERFRT_OBSERVER" ] && echo "socket $PERFRT_OBSERVER"; '"$JOB" /bin/app
    expect_contains "$stdout" "socket $PWD/spool/"
    expect_account 1
    expect_equal "$(find spool ! -type d)" "" "files in the spool"
}

test_in_apptainer() {
    use_apptainer host
    in_container "${APPTAINER[@]}" image
}

test_in_apptainer_with_namespaces() {
    use_apptainer host
    in_container "${APPTAINER[@]}" --containall image
}

test_in_podman() {
    use_podman host
    in_container podman run --rm "${LIMITS[@]}" --rootfs "$PWD/image"
}

observed_hosts() {
    local pid
    for pid in $(observers); do nsenter -t "$pid" --uts hostname; done | sort | xargs
}

# over_two_hosts WORD...: these start four ranks, which wait until their observers are counted.
over_two_hosts() {
    rm -rf perfrt.out go ready.*
    [[ -x app ]] || make_app app "$CC"
    on node1 "$@" /bin/sh -c ': >ready.$$; until [ -e go ]; do sleep 0.2; done; '"$JOB" "$PWD/app" >stdout &
    local job=$!
    wait_until eval '(($(find . -name "ready.*" | wc -l) == 4))'
    expect_equal "$(observed_hosts)" "node1 node2" "the observers' hosts"
    touch go
    wait "$job"
    expect_account 4
    expect_fact '[killed[].host] | sort' '["node1","node1","node2","node2"]'
}

test_over_two_hosts_with_open_mpi() {
    use_hosts openmpi
    over_two_hosts "$PERFRT" run -q "${MPIRUN[@]}" -np 4
    over_two_hosts "${MPIRUN[@]}" -np 4 "$PERFRT" run -q
}

test_over_two_hosts_with_mpich() {
    use_hosts mpich
    over_two_hosts "$PERFRT" run -q "${MPIRUN[@]}" -np 4
}

# expect_timelines PROCESSES HOSTS
expect_timelines() {
    report_json >report.json
    expect_json '[.processes[] | select(.state == "killed") | select(.sample_problems == [] and
        any(.samples[:-1][]; .cpu_time > 0) and any(.resource_samples[]; .resident_bytes > 0))] | length' \
        "$1" report.json
    expect_json '[.host_samples[] | select(.resident_bytes > 0).host] | unique | length' "$2" report.json
}

test_the_timeline_covers_two_hosts() {
    use_hosts mpich
    over_two_hosts "$PERFRT" run -q --timeline 10ms "${MPIRUN[@]}" -np 4
    expect_timelines 4 2
}

test_the_timeline_reaches_into_podman() {
    use_podman host
    add_shell
    expect_status 0 "$PERFRT" run -q --timeline 10ms podman run --rm "${LIMITS[@]}" --rootfs "$PWD/image" \
        /bin/sh -c "$JOB" /bin/app
    expect_timelines 1 1
}

# expect_profiles PROCESSES: of JOB's app, whose file the report may not have.
expect_profiles() {
    report_json >report.json
    expect_fact '[killed[].profile | select(.samples > 0 and .problem == null)] | length' "$1"
    expect_matches "$("$PERFRT" report --format folded)" ';main;[^ ]*clock_gettime'
}

test_the_profile_covers_two_hosts() {
    use_hosts mpich
    over_two_hosts "$PERFRT" run -q --profile 2kHz "${MPIRUN[@]}" -np 4
    expect_profiles 4
}

test_the_profile_reaches_into_podman() {
    use_podman host
    add_shell
    expect_status 0 "$PERFRT" run -q --profile 2kHz podman run --rm "${LIMITS[@]}" --rootfs "$PWD/image" \
        /bin/sh -c "$JOB" /bin/app
    expect_profiles 1
}

test_the_profile_reaches_into_apptainer() {
    use_apptainer host
    add_shell
    expect_status 0 "$PERFRT" run -q --profile 2kHz "${APPTAINER[@]}" --containall image /bin/sh -c "$JOB" /bin/app
    expect_profiles 1
}

test_under_slurm() {
    time_limit 120
    start_slurm
    local srun=(srun --exclusive -N2 --ntasks-per-node=2)
    # Unlike ./rsh's, these ranks are no descendants of the launcher, so each is in one account.
    over_two_hosts "$PERFRT" run -q --profile 2kHz "${srun[@]}"
    expect_profiles 4
    expect_figure .run.unrecorded_cpu_time 0 0.15
    over_two_hosts "${srun[@]}" "$PERFRT" run -q
    expect_figure .run.unrecorded_cpu_time 0 0.15
}

ranks_have_worked() {
    [[ $(query '[.processes[].threads[0].unavailable["task-clock"].at_least | select(. > 2e8)] | length') == 2 ]]
}

# Slurm looks at time limits every 30 seconds, and then signals all of a step's processes.
test_a_job_that_hits_its_time_limit_keeps_its_totals() {
    time_limit 180
    start_slurm
    make_app app "$CC"
    on node1 "$PERFRT" run srun -N2 --time=5 "$PWD/app" spin >stdout 2>stderr &
    local job=$!
    wait_until ranks_have_worked
    on node1 scontrol update JobId="$(on node1 squeue -h -o %i)" EndTime=now+1
    wait "$job" && fail "the job did not fail"
    expect_contains "$(<stderr)" "TIME LIMIT"
    report_json >report.json
    expect_fact '[killed[] | [.rank, .host]]' '[[0,"node1"],[1,"node2"]]'
    expect_figure '[killed[].threads[0] | cpu] | min' 0.2 100
    expect_figure '[killed[].time] | min' 0.2 100
    expect_figure '(.run | known("cpu_time")) - ([killed[].threads[] | cpu] | add)' -0.01 1
    wait_until has_observers 0
}
