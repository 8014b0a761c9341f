# `perfrt env`, and what `perfrt run` tells a container engine. tests/containers has real engines.

# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# make_engine NAME: prints its arguments, a line each, and writes its environment to ./seen.
make_engine() {
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\n[ "$1" != image ] || exit 1\nenv >seen\nprintf "%%s\\n" "$@"\n' >"$1"
    chmod +x "$1"
}

test_each_command_after_eval_is_a_run_of_its_own() {
    two_cpus
    need_plain_build
    local out=$'it\'s a "b", $c:`d`\ne' lines
    lines=$(PERFRT_RUN_ID=outer "$PERFRT" env -c "$(cpus b)" -o "$out")
    # shellcheck disable=SC2016 # for the inner shell
    expect_status 0 env PERFRT_RUN_ID=outer sh -c 'eval "$1"; cd /; /bin/true
        grep Cpus_allowed_list /proc/self/status >&2; "$2" report --format json' sh "$lines" "$PERFRT"
    expect_json '[.processes[].command[0]]' '["grep"]' stdout
    expect_contains "$stderr" $'Cpus_allowed_list:\t'"${CPUS[1]}"$'\n'
    expect_equal "$(find "$out" -mindepth 1 -maxdepth 1 -type d -printf x)" xx runs
}

test_a_name_is_said_to_join_runs() {
    expect_status 0 "$PERFRT" env --name trial
    expect_contains "$stderr" "forms the one run 'trial'"
}

test_evaluating_again_replaces_and_keeps_the_users_values() {
    need_cpus 1
    export SINGULARITY_BIND=/a:/b SINGULARITYENV_LD_PRELOAD=/b/mine.so
    eval "$("$PERFRT" env --for Apptainer -c "${CPUS[0]}")"
    local binds=$APPTAINER_BIND
    expect_matches "$binds" "^/a:/b,$RUNTIME:/.perfrt/lib/libperfrt.so:ro,.*,$PWD/perfrt.out:$PWD/perfrt.out\$"
    eval "$("$PERFRT" env --for apptainer)"
    expect_equal "$APPTAINER_BIND" "$binds"
    expect_equal "$APPTAINERENV_LD_PRELOAD" /b/mine.so:/.perfrt/lib/libperfrt.so
    expect_equal "${APPTAINERENV_PERFRT_PIN-unset}" unset
    expect_contains "$("$PERFRT" env --for singularity)" "export SINGULARITY_BIND=/a:/b,"
}

test_expressions_are_resolved_outside_part_by_part() {
    need_cpus 1
    local first
    first=$("$PERFRT" topology --resolve N:0)
    expect_contains "$("$PERFRT" env --for docker -c N:0,0_N:0)" " -e PERFRT_PIN=$first,${first}_$first "
}

test_bad_usage_and_impossible_values_print_nothing() {
    local words
    for words in "--for lxc" "--exec" "--for apptainer --env-file f" app; do
        # shellcheck disable=SC2086 # several words
        expect_status 2 "$PERFRT" env $words
        expect_equal "$stdout" ""
    done
    expect_status 1 "$PERFRT" env -c 1-x
    expect_status 1 "$PERFRT" env --for apptainer -o a,b
    expect_contains "$stderr" "cannot hold the comma"
    expect_status 1 "$PERFRT" env --for docker -o $'a\nb'
    expect_contains "$stderr" "line break"
    expect_equal "$stdout" ""
}

test_any_user_opens_the_result_directory() {
    "$PERFRT" env --for docker -o closed >/dev/null
    "$PERFRT" env --for docker -o open --any-user >/dev/null
    expect_equal "$(stat -c %a closed open)" $'755\n1777'
}

test_the_engine_is_not_preloaded_and_the_programs_arguments_stay() {
    need_plain_build
    make_engine docker
    expect_status 0 preloaded "$PERFRT" run ./docker container run -it --name run -eLD_PRELOAD=/a.so \
        -h mine image app -e LD_PRELOAD=/b.so
    expect_lacks "$(<seen)" LD_PRELOAD
    expect_lacks "$stdout" --hostname
    expect_matches "${stdout//$'\n'/ }" \
        '^container run -v .* -it --name run -eLD_PRELOAD=/a.so:/.perfrt/lib/libperfrt.so -h mine image app -e LD_PRELOAD=/b.so$'
    expect_contains "$stderr" "no program in the container left a record"
    expect_json '[.run.exit_status, .processes]' '[0,[]]'
}

test_options_without_a_value_leave_the_next_word_alone() {
    local option
    make_engine apptainer
    make_engine podman
    for option in --underlay --compat32 --sharens -ec; do
        expect_status 0 "$PERFRT" run -q ./apptainer exec "$option" image app --env LD_PRELOAD=a
        expect_equal "$(xargs <stdout)" "exec $option image app --env LD_PRELOAD=a"
        expect_status 0 "$PERFRT" run -q ./apptainer run "$option" image
    done
    expect_status 0 "$PERFRT" run -q ./podman --trace run image
    need_plain_build # ASan cannot start if libm is loaded before it
    LD_PRELOAD=libm.so.6 "$PERFRT" run -q ./apptainer run --no-env A,LD_PRELOAD image
    grep -qx APPTAINERENV_LD_PRELOAD=/.perfrt/lib/libperfrt.so seen
}

test_what_cannot_work_stops_the_run() {
    two_cpus
    make_engine docker
    make_engine apptainer
    expect_status 125 "$PERFRT" run ./docker exec name app
    expect_contains "$stderr" "running container"
    expect_status 125 "$PERFRT" run ./apptainer exec instance://name app
    expect_status 125 "$PERFRT" run ./docker ps
    expect_status 125 "$PERFRT" run -c "${CPUS[0]}" ./docker run --cpuset-cpus "${CPUS[1]}" image
    expect_contains "$stderr" "--cpuset-cpus gives the container only ${CPUS[1]}"
    [[ ! -e seen ]] || fail "an engine was started"
}

test_docker_gets_counters_only_through_a_profile() {
    make_engine docker
    expect_status 125 "$PERFRT" run -q --allow-counters ./docker run image
    expect_contains "$stderr" "give --allow-counters=FILE"
    [[ ! -e seen ]] || fail "the engine was started"
    expect_status 1 "$PERFRT" env --for docker --allow-counters
    expect_equal "$stdout" ""
    echo '{"defaultAction": "SCMP_ACT_ERRNO", "syscalls" : [ ]}' >mine.json
    expect_status 0 "$PERFRT" run -q --allow-counters ./docker run --security-opt seccomp=mine.json image
    expect_json .syscalls '[{"names":["perf_event_open"],"action":"SCMP_ACT_ALLOW"}]' \
        "$(sed -n 's/^seccomp=//p' stdout)"
}

# extended PROFILE: the copy that --allow-counters makes of this text.
extended() {
    printf '%s\n' "$1" >mine.json
    expect_status 0 "$PERFRT" env --for docker --allow-counters=mine.json
    cat "${stdout##*seccomp=}"
}

test_any_valid_seccomp_profile_is_extended() {
    local deny='"defaultAction":"SCMP_ACT_ERRNO"' rule='{"names":["perf_event_open"],"action":"SCMP_ACT_ALLOW"}'
    local profile expected
    while read -r profile expected; do
        expect_equal "$(extended "$profile" | jq -c .)" "$expected" "$profile"
    done <<CASES
{$deny} {$deny,"syscalls":[$rule]}
{$deny,"syscalls":null} {$deny,"syscalls":[$rule]}
{"comment":"syscalls",$deny,"syscalls":[]} {"comment":"syscalls",$deny,"syscalls":[$rule]}
{"comment":"\u0000",$deny} {"comment":"\u0000",$deny,"syscalls":[$rule]}
{"x":{"syscalls":[]},$deny,"syscalls":[]} {"x":{"syscalls":[]},$deny,"syscalls":[$rule]}
{$deny,"Syscalls":[{"Name":"perf\u005fevent_open"}]} {$deny,"Syscalls":[$rule,{"Name":"perf_event_open_moved"}]}
{"defaultAction":"SCMP_ACT_ALLOW","syscalls":[${rule/ALLOW/KILL}]} {"defaultAction":"SCMP_ACT_ALLOW","syscalls":[${rule/_open*/_open_moved}"],"action":"SCMP_ACT_KILL"}]}
CASES
    # jq would round these.
    profile='{"args":[{"value":18446744073709551615,"valueTwo":9223372036854775809}]}'
    expect_equal "$(extended "{$deny,"$'\r\n'"\"syscalls\":[$profile]}" | tr -d ' \n')" \
        "{$deny,\"syscalls\":[$rule,$profile]}"

    for profile in '' '[]' '{"syscalls": []}' "{$deny,\"syscalls\":1}" $'{\n"syscalls": [}'; do
        printf %s "$profile" >mine.json
        expect_status 1 "$PERFRT" env --for docker --allow-counters=mine.json
        expect_contains "$stderr" "mine.json is no seccomp profile"
    done
    expect_contains "$stderr" "line 2"
}

test_perfrt_run_goes_between_launcher_and_engine() {
    make_engine srun
    expect_status 0 "$PERFRT" run -q ./srun -n 2 --exclusive singularity exec a.sif app : -n 1 echo podman
    expect_equal "${stdout//$'\n'/ }" \
        "-n 2 --exclusive $PERFRT run --no-summary singularity exec a.sif app : -n 1 echo podman"
}
