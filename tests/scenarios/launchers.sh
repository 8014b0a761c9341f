# `perfrt run` in front of and behind MPI launchers. The ranks are ordinary programs.
# shellcheck disable=SC2016 # single-quoted scripts are for the ranks

# shellcheck source=tests/mpi_checks.sh
source "$ROOT/tests/mpi_checks.sh"

MPIRUNS=(mpirun.openmpi mpirun.mpich)

need_launchers() {
    need_command "${MPIRUNS[@]}"
    need_plain_build
    keep_input_open
}

# A launcher called $1 that shows what it was given.
make_showing_launcher() {
    printf '%s\n' '#!/bin/bash' 'printf "[%s]" "$@"; echo; export -p' >"$1"
    chmod +x "$1"
}

test_in_front_only_ranks_are_recorded_and_summed_up_once() {
    need_launchers
    need_cpus 2
    local mpirun
    for mpirun in "${MPIRUNS[@]}"; do
        ln -sf "$(command -v "$mpirun")" start
        ln -sf "$(command -v hydra_pmi_proxy)" . # Hydra looks for it beside itself
        expect_status 0 "$PERFRT" run -c "${CPUS[1]},${CPUS[0]}" ./start -np 2 true
        expect_json "$RANKS" '[0,1]'
        expect_json "$CPUS_BY_RANK" "[[${CPUS[1]}],[${CPUS[0]}]]"
        expect_equal "$stderr" "$("$STAGE/bin/perfrt-report" --summary "$PWD"/perfrt.out/* 2>&1)"
        rm -r perfrt.out
    done
}

test_behind_the_ranks_form_one_run() {
    need_launchers
    local mpirun runs=0
    for mpirun in "${MPIRUNS[@]}" mpirun.mpich; do
        expect_status 0 "$mpirun" -np 2 "$PERFRT" run --name same true
        expect_matches "$stderr" '^perfrt: results go to [^ ]*/same-[^ ]*; `perfrt report` shows them$'
        expect_json "$RANKS" '[0,1]'
        expect_equal "$(count_runs)" $((++runs)) runs
    done
    "$PERFRT" run -q mpirun.mpich -np 2 "$PERFRT" run true
    expect_json '[.processes[].rank] | unique' '[0,1]'
    expect_equal "$(count_runs)" $((++runs)) runs
}

test_behind_a_single_rank_each_call_is_a_run_with_a_summary() {
    need_launchers
    expect_status 0 mpirun.mpich -np 1 sh -c '"$0" run true; "$0" run true' "$PERFRT"
    expect_equal "$(count_runs)" 2 runs
    expect_equal "$(grep -c '^perfrt: .*; 1 thread' stderr)" 2 summaries
}

test_only_a_launchers_ssh_is_left_alone() {
    need_plain_build
    cp "$(command -v bash)" orterun
    cp /bin/true ssh
    preloaded ./orterun -c './ssh; :'
    [[ ! -e perfrt.out ]]
    preloaded ./ssh
    expect_json '.processes | length' 1
}

test_each_launch_of_a_preloaded_script_is_a_run_in_its_directory() {
    need_launchers
    mkdir elsewhere
    preloaded PERFRT_LOG=quiet bash -c 'cd elsewhere; for m; do $m -np 2 true; done; :' \
        - "${MPIRUNS[@]}"
    local run
    for run in perfrt.out/{openmpi,hydra}-*; do
        expect_equal "$(report_json "$run" | jq -c "$RANKS")" '[0,1]'
    done
    expect_equal "$(count_runs)" 3 runs
    [[ ! -e elsewhere/perfrt.out ]]
}

test_perfrt_run_covers_every_launch_below_it() {
    need_launchers
    "$PERFRT" run -q sh -c 'mpirun.mpich -np 2 true; mpirun.mpich -np 2 true'
    expect_json '[.processes[].rank | values] | sort' '[0,0,1,1]'
    expect_equal "$(count_runs)" 1 runs
}

test_a_port_that_recurs_starts_a_new_run() {
    need_launchers
    cp "$(command -v bash)" hydra_pmi_proxy
    local rank=(PMI_RANK=0 PMI_SIZE=1 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1 "LD_PRELOAD=$RUNTIME")
    for _ in 1 2; do
        ./hydra_pmi_proxy -c 'env "${@:2}" true; :' --control-port n1:4000 "${rank[@]}"
    done
    expect_equal "$(find perfrt.out -type d -name 'hydra-n1-4000-*' | wc -l)" 2 runs
}

test_the_innermost_launcher_names_the_rank() {
    need_launchers
    local step=(SLURM_{JOB_ID=7,STEP_ID=0,PROCID=5,LOCALID=0,NTASKS=8})
    env "${step[@]}" "$PERFRT" run -q mpirun.mpich -np 2 true
    expect_json "$RANKS" '[0,1]'
    mpirun.openmpi -np 1 mpirun.mpich -np 2 env LD_PRELOAD="$RUNTIME" true
    expect_json "$RANKS" '[0,1]'
}

test_settings_reach_every_part_of_a_job_on_another_host() {
    need_launchers
    make_remote_shell
    local remote=(--mca plm_rsh_agent "$PWD/remote" --mca orte_keep_fqdn_hostnames 1 --host 127.0.0.2:2)
    local show=(sh -c 'echo "${LD_PRELOAD##*/} $PERFRT_GROUP ${LOCAL-remote}"')
    local expected=$'libperfrt.so TIME remote\nlibperfrt.so TIME remote'
    export LOCAL=local
    expect_status 0 "$PERFRT" run -q -g TIME mpirun.openmpi "${remote[@]}" \
        -np 1 "${show[@]}" : -np 1 "${show[@]}"
    expect_equal "$stdout" "$expected"
    expect_json '[.processes[].rank | values] | sort' '[0,1]'
    expect_status 0 "$PERFRT" run -q -g TIME mpirun.openmpi "${remote[@]}" \
        --mca mca_base_env_list A=1 -np 2 "${show[@]}"
    expect_equal "$stdout" "$expected"
    expect_status 0 "$PERFRT" run -q -g TIME mpirun.mpich -launcher ssh -launcher-exec ./remote \
        -localhost 127.0.0.1 -hosts 127.0.0.2 -genvnone -np 1 "${show[@]}" : -np 1 "${show[@]}"
    expect_equal "$stdout" "$expected"
}

test_several_proxies_agree_on_the_run() {
    need_launchers
    mpirun.mpich -launcher fork -localhost 127.0.0.1 -hosts 127.0.0.2,127.0.0.3 -np 2 \
        env LD_PRELOAD="$RUNTIME" true
    expect_json "$RANKS" '[0,1]'
    expect_equal "$(count_runs)" 1 runs
}

test_arguments_and_the_users_preload_pass_through() {
    need_launchers
    local show=(sh -c 'printf "[%s]" "$LD_PRELOAD" "$OMP_NUM_THREADS" "$@"' - 'a b' '' '$x' -x LD_PRELOAD=y)
    local expected="[libm.so.6:$RUNTIME][2,1][a b][][\$x][-x][LD_PRELOAD=y]"
    export OMP_NUM_THREADS=2,1
    expect_status 0 "$PERFRT" run mpirun.openmpi -x LD_PRELOAD=libm.so.6 -np 1 "${show[@]}"
    expect_equal "$stdout" "$expected"
    expect_status 0 "$PERFRT" run mpirun.mpich -genv LD_PRELOAD libm.so.6 -np 1 "${show[@]}"
    expect_equal "$stdout" "$expected"
}

test_the_launchers_failure_is_perfrts() {
    need_launchers
    local mpirun
    for mpirun in "${MPIRUNS[@]}"; do
        expect_status 3 "$PERFRT" run "$mpirun" -np 1 true : -np 1 sh -c 'exit 3'
    done
    capture mpirun.mpich -np 1 sh -c 'kill -KILL $$'
    expect_status "$status" "$PERFRT" run mpirun.mpich -np 1 sh -c 'kill -KILL $$'
    ((status != 0))
}

test_in_front_only_syntax_is_checked() {
    make_showing_launcher srun
    expect_status 0 "$PERFRT" run -c 4000-4003_S7:0-3 ./srun app
    expect_contains "$stdout" 'PERFRT_PIN="4000-4003_S7:0-3"'
    expect_lacks "$stdout" PERFRT_RESOLVED
    expect_contains "$stderr" "no rank of ./srun left a record"
    expect_status 125 "$PERFRT" run -c 1-x ./srun app
}

test_the_default_binding_goes_only_when_perfrt_pins_unasked() {
    make_showing_launcher orterun
    local off='OMPI_MCA_hwloc_base_binding_policy="none"' options
    for options in "" "--map-by node" "-np 2 app --bind-to core"; do
        # shellcheck disable=SC2086 # several words
        expect_contains "$("$PERFRT" run -q -c auto ./orterun $options app)" "$off"
    done
    for options in "--bind-to core" "--map-by socket:PE=2" "-np 1 a : -rf file" \
        "--mca hwloc_base_binding_policy numa"; do
        # shellcheck disable=SC2086
        expect_lacks "$("$PERFRT" run -q -c auto ./orterun $options app)" "$off"
    done
    expect_lacks "$("$PERFRT" run -q ./orterun app)" "$off"
    expect_lacks "$(OMPI_MCA_hwloc_base_binding_policy=core "$PERFRT" run -q -s 1 ./orterun app)" "$off"
}

test_one_open_mpi_rank_gets_every_cpu_unless_bound() {
    need_launchers
    need_cpus 2
    expect_status 0 "$PERFRT" run -q -c auto mpirun.openmpi --bind-to hwthread -np 1 nproc
    expect_equal "$stdout" 1
    expect_status 0 "$PERFRT" run -q -c auto mpirun.openmpi -np 1 nproc
    expect_equal "$stdout" "$(nproc)"
}

test_domains_index_the_jobs_cpus_not_the_ranks() {
    need_launchers
    need_cpus 2
    local mpirun
    for mpirun in "${MPIRUNS[@]}"; do
        taskset -c "${CPUS[1]}" "$PERFRT" run -q -c N:0 "$mpirun" -np 1 true
        expect_json "$CPUS_BY_RANK" "[[${CPUS[1]}]]"
    done
    taskset -c "${CPUS[0]},${CPUS[1]}" mpirun.mpich -np 1 taskset -c "${CPUS[0]}" \
        "$PERFRT" run -q -c N:1 true
    expect_json "$CPUS_BY_RANK" "[[${CPUS[1]}]]"
}

test_sruns_options_stand() {
    make_showing_launcher srun
    expect_status 0 "$PERFRT" run -q -c auto ./srun --mpi=pmix -n 2 app 'a b' '' '$x' --export=NONE
    expect_equal "${stdout%%$'\n'*}" '[--mpi=pmix][-n][2][app][a b][][$x][--export=NONE]'
    expect_contains "$stdout" 'SLURM_CPU_BIND="none"'
    expect_lacks "$("$PERFRT" run -q -c auto ./srun --cpu-bind=cores app)" SLURM_CPU_BIND
    expect_contains "$("$PERFRT" run -q ./srun --export=ALL,A=1 app)" '[--export=ALL,A=1][app]'
    expect_matches "$("$PERFRT" run -q ./srun --export A=1 app)" '^\[--export]\[(ASAN_OPTIONS,)?LD_PRELOAD,PERFRT_[A-Z_,]*,A=1]'
    expect_matches "$(SLURM_EXPORT_ENV=NONE "$PERFRT" run -q ./srun app)" 'SLURM_EXPORT_ENV="(ASAN_OPTIONS,)?LD_PRELOAD,[A-Z_,]*RUN_ID,PERFRT_OBSERVER"'
}

test_slurm_tasks_share_the_list_and_the_run() {
    need_cpus 2
    need_plain_build
    cat >srun <<'SCRIPT'
#!/bin/bash
export SLURM_JOB_ID=7 SLURM_STEP_ID=3 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_TASKS_PER_NODE=2 SLURM_NODEID=0
for task in 0 1; do SLURM_PROCID=$task SLURM_LOCALID=$task "$@"; done
SCRIPT
    chmod +x srun
    preloaded PERFRT_PIN="${CPUS[0]},${CPUS[1]}" ./srun /bin/true
    expect_equal "$(ls perfrt.out)" slurm-7-3
    expect_json "$CPUS_BY_RANK" "[[${CPUS[0]}],[${CPUS[1]}]]"
}

test_open_mpi_gives_ranks_the_users_preload_and_the_runtime() {
    need_launchers
    MPIRUN=mpirun.openmpi check_open_mpi_variables --bind-to none
}

test_mpich_gives_ranks_the_users_preload_and_the_runtime() {
    need_launchers
    MPIRUN=mpirun.mpich check_hydra_variables
}

test_spawned_ranks_get_cpus_and_numbers_of_their_own() {
    slow_test
    need_launchers
    need_command mpicc.openmpi
    MPIRUN=mpirun.openmpi check_spawning "$PROGRAMS/mpi/openmpi-spawn"
}

# first_line CMD...: the arguments that a showing launcher got, without perfrt's settings.
first_line() {
    "$PERFRT" run -q "$@" | sed -En "1{s|$RUNTIME|RUNTIME|g;s/(\[-x]\[|\[--env=)PERFRT_[A-Z_]*]//g;p}"
}

test_no_variable_is_given_to_open_mpi_5_twice() {
    make_showing_launcher prterun
    local asan='[-x][ASAN_OPTIONS]' both='[-x][LD_PRELOAD=a:RUNTIME]'
    expect_equal "$(first_line ./prterun -x LD_PRELOAD=a app : app)" "$asan${both}[app][:]$both${asan}[app]"
    expect_equal "$(first_line ./prterun --mca mca_base_env_list 'A=1;LD_PRELOAD=a' app)" \
        "$both${asan}[--mca][mca_base_env_list][A=1;LD_PRELOAD=a:RUNTIME][app]"
}

test_other_launchers_options_keep_the_runtime() {
    local name
    for name in srun jsrun aprun flux mpirun_rsh; do make_showing_launcher "$name"; done
    expect_equal "$(first_line ./jsrun -E LD_PRELOAD=a --env=ASAN_OPTIONS=b=1 -D LD_PRELOAD app)" \
        '[-E][LD_PRELOAD=a:RUNTIME][--env=ASAN_OPTIONS=b=1:verify_asan_link_order=0][-E][LD_PRELOAD=RUNTIME][app]'
    expect_equal "$(first_line ./aprun -e LD_PRELOAD=a env A=1 LD_PRELOAD=b app LD_PRELOAD=c)" \
        '[-e][LD_PRELOAD=a:RUNTIME][env][A=1][LD_PRELOAD=b:RUNTIME][app][LD_PRELOAD=c]'
    expect_equal "$(first_line ./mpirun_rsh -np 2 n1 n2 LD_PRELOAD=a true LD_PRELOAD=c)" \
        '[-np][2][n1][n2][LD_PRELOAD=a:RUNTIME][true][LD_PRELOAD=c]'
    expect_equal "$(first_line ./srun "--export='A=1,2','LD_PRELOAD=a',all" app)" \
        "[--export='A=1,2','LD_PRELOAD=a:RUNTIME',all][app]"
    expect_lacks "$("$PERFRT" run -q ./srun --export=ALL,LD_PRELOAD=a app)" '-x LD_PRELOAD'
    printf '%s\n' '-*' LD_PRELOAD=b >rules
    expect_equal "$(first_line ./flux -v run --env LD_PRELOAD=a --env-file=rules -n2 app --env=-A)" \
        '[-v][run][--env][LD_PRELOAD=a:RUNTIME][--env-file=rules][--env=LD_PRELOAD=b:RUNTIME][--env=LD_PRELOAD][--env=ASAN_OPTIONS][-n2][app][--env=-A]'
}

test_flux_and_jsrun_are_launchers_but_an_application_called_flux_is_not() {
    need_plain_build
    cp /bin/true flux
    cp /bin/true jsrun
    expect_status 0 "$PERFRT" run -c 4000 ./flux run app
    expect_contains "$stderr" "no rank of ./flux left a record"
    expect_status 0 "$PERFRT" run -c 4000 ./jsrun app
    rm -r perfrt.out
    expect_status 0 "$PERFRT" run ./flux submit app
    expect_contains "$stderr" "results go to"
    [[ ! -e perfrt.out ]]
    expect_status 0 "$PERFRT" run ./flux input.dat
    expect_json '.processes | length' 1
}

test_flux_tasks_on_one_node_share_the_cpus() {
    need_cpus 2
    need_plain_build
    local pin task
    for pin in auto "${CPUS[0]},${CPUS[1]}"; do
        for task in 0 1; do
            FLUX_JOB_ID=f$pin FLUX_JOB_SIZE=2 FLUX_JOB_NNODES=1 FLUX_TASK_RANK=$task FLUX_TASK_LOCAL_ID=$task \
                expect_status 0 "$PERFRT" run -c "$pin" true
        done
        expect_json "$CPUS_BY_RANK | add | length == (unique | length)" true
    done
}

# Like the real one, this shell is bound to the job's CPUs, and starts one task after the other.
test_fluxs_shell_shows_the_tasks_and_cpus_of_an_uneven_job() {
    need_cpus 2
    need_plain_build
    cp "$(command -v bash)" flux-shell
    local shell='for task in $0; do FLUX_TASK_RANK=$task FLUX_TASK_LOCAL_ID=$task "$@" & done; wait'
    local meet=(env LD_PRELOAD="$RUNTIME" sh -c 'if [ $FLUX_TASK_RANK = 0 ]; then : <line; else : >line; fi')
    mkfifo line
    export PERFRT_PIN=${CPUS[1]},${CPUS[0]} FLUX_JOB_NNODES=4
    # An even split would give this node two tasks.
    FLUX_JOB_ID=a FLUX_JOB_SIZE=5 ./flux-shell -c "$shell" 0 env LD_PRELOAD="$RUNTIME" true
    expect_json '.processes | map(.cpu_list)' "[\"$PERFRT_PIN\"]"
    PERFRT_PIN=N:0 FLUX_JOB_ID=b FLUX_JOB_SIZE=5 taskset -c "${CPUS[1]}" ./flux-shell -c "$shell" 0 \
        env LD_PRELOAD="$RUNTIME" true
    expect_json "$CPUS_BY_RANK" "[[${CPUS[1]}]]"
    FLUX_JOB_ID=c FLUX_JOB_SIZE=2 ./flux-shell -c "$shell" '0 1' "${meet[@]}"
    expect_json "$CPUS_BY_RANK" "[[${CPUS[1]}],[${CPUS[0]}]]"
}

test_what_a_launchers_script_runs_for_itself_is_not_measured() {
    need_plain_build
    cat >mpirun <<'SCRIPT'
#!/bin/sh
whoami | grep . >/dev/null
sh -c 'uname; :' >/dev/null
env $RANK "$@"
SCRIPT
    chmod +x mpirun
    RANK='PMI_RANK=0 PMI_SIZE=1' "$PERFRT" run -q ./mpirun /bin/true
    expect_json '.processes | map(.command[0])' '["/bin/true"]'
    # A stand-in for a launcher gives no rank, and its program counts all the same.
    "$PERFRT" run -q ./mpirun /bin/true
    expect_json '.processes | map(.command[0])' '["/bin/true"]'
}

test_a_binding_in_open_mpis_parameter_file_stands() {
    make_showing_launcher orterun
    mkdir .openmpi
    echo 'hwloc_base_binding_policy = core' >.openmpi/mca-params.conf
    expect_lacks "$(HOME=$PWD "$PERFRT" run -q -c auto ./orterun app)" hwloc_base_binding_policy
}
