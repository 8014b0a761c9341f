# Checks that every version of an MPI must pass. They start the launcher in $MPIRUN.
# shellcheck shell=bash disable=SC2154 # the harness sets $stdout and $stderr
# shellcheck disable=SC2016 # single-quoted scripts are for the ranks

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_odls_base_sigkill_timeout=0
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

RANKS='[.processes[].rank] | sort'
CPUS_BY_RANK='.processes | sort_by(.rank) | map(.threads[0].cpus)'

# MPICH's mpirun dies of SIGPIPE if it passes on the end of its input after the ranks have ended.
keep_input_open() {
    mkfifo endless
    exec <>endless
    rm endless
}

count_runs() {
    find perfrt.out -mindepth 1 -maxdepth 1 -type d | wc -l
}

# Stands in for ssh: runs the command here, with as little environment as a login has.
make_remote_shell() {
    cat >remote <<'SCRIPT'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"
SCRIPT
    chmod +x remote
}

# expect_preloads "USERS..." ARGUMENT...: each rank runs ./show, and has these libraries of the user's,
# or "-" for none, before the runtime.
expect_preloads() {
    printf '#!/bin/sh\necho "$LD_PRELOAD $ASAN_OPTIONS $PERFRT_WRAP"\n' >show
    chmod +x show
    local users wrap='int abs(int); long labs(long)'
    expect_status 0 env -u ASAN_OPTIONS "$PERFRT" run -q --wrap "$wrap" "$MPIRUN" "${@:2}"
    expect_equal "$(sort stdout)" "$(for users in $1; do
        echo "$users:$RUNTIME verify_asan_link_order=0 $wrap"
    done | sed 's/^-://' | sort)" "the ranks' variables with ${*:2}"
}

# check_open_mpi_variables [OPTION...]
check_open_mpi_variables() {
    local m=libm.so.6
    expect_preloads "$m libdl.so.2" "$@" -x LD_PRELOAD=$m -np 1 ./show : -x LD_PRELOAD=libdl.so.2 -np 1 ./show
    expect_preloads $m "$@" --mca mca_base_env_list "A=1;LD_PRELOAD=$m" -np 1 ./show
    OMPI_MCA_mca_base_env_list=LD_PRELOAD=$m expect_preloads $m "$@" -np 1 ./show
    echo "-x A=1 -x LD_PRELOAD=$m" >tune
    expect_preloads $m "$@" --tune tune -np 1 ./show
    mkdir -p .openmpi
    echo "mca_base_env_list = LD_PRELOAD=$m" >.openmpi/mca-params.conf
    HOME=$PWD expect_preloads $m "$@" -np 1 ./show
    printf '%s\n' '-np 1 ./show' "-np 1 -x LD_PRELOAD=$m ./show" >parts
    expect_preloads "- $m" "$@" --app parts
}

check_hydra_variables() {
    local m=libm.so.6
    expect_preloads "$m libdl.so.2" -genv LD_PRELOAD $m -n 1 ./show : -env LD_PRELOAD=libdl.so.2 -n 1 ./show
    expect_preloads "$m" -genvnone -genv=LD_PRELOAD=$m -n 1 ./show
    expect_preloads "- -" -n 1 -envnone ./show : -n 1 -envlist HOME ./show
    expect_preloads "$m" -n 1 env LD_PRELOAD=$m ./show
    printf '%s\n' '# two parts' '-n 1 ./show' "-n 1 -env LD_PRELOAD $m ./show" >parts
    expect_preloads "- $m" -configfile parts
}

# check_spawning PROGRAM, which is tests/programs/mpi/spawn.c
check_spawning() {
    need_cpus 2
    local a=${CPUS[0]} b=${CPUS[1]} numbers='.processes | map([.rank, .spawned_as])'
    expect_status 0 "$PERFRT" run -c "${b}_$a" -- "$MPIRUN" -np 1 "$1" 1
    expect_json "$numbers" '[[0,null],[1,0]]'
    expect_json "$CPUS_BY_RANK" "[[$b],[$a]]"
    expect_contains "$("$PERFRT" report)" "ranks from 1 on came from MPI_Comm_spawn"
    expect_status 0 taskset -c "$a,$b" "$PERFRT" run -c auto -- "$MPIRUN" -np 1 "$1" 1
    expect_json '.processes | .[0].cpu_list == .[1].cpu_list' true
    # Without `perfrt run`, the spawned ranks must find the launch's run by themselves.
    rm -r perfrt.out
    expect_status 0 preloaded "$MPIRUN" -np 1 "$1" 2 1
    expect_json "$numbers" '[[0,null],[1,0],[2,1],[3,0]]'
    expect_json '.findings | map(select(.rule == "missing-ranks"))' '[]'
    expect_equal "$(count_runs)" 1 runs
}

# check_job PROGRAM, which is the same: in front, behind, and under a bare preload.
check_job() {
    need_cpus 2
    local a=${CPUS[0]} b=${CPUS[1]} run
    expect_status 0 "$PERFRT" run -c "$b,$a" -- "$MPIRUN" -np 2 "$1"
    expect_contains "$stderr" "in 2 processes"
    expect_json '[.processes[].threads[0].regions | map(.name) | index("MPI_Finalize") != null]' '[true,true]'
    expect_status 0 "$MPIRUN" -np 2 "$PERFRT" run -c "$b,$a" "$1"
    expect_status 0 preloaded PERFRT_PIN="$b,$a" "$MPIRUN" -np 2 "$1"
    expect_equal "$(count_runs)" 3 runs
    for run in perfrt.out/*; do
        report_json "$run" >run.json
        expect_json "$RANKS" '[0,1]' run.json
        expect_json "$CPUS_BY_RANK" "[[$b],[$a]]" run.json
    done
    # The launcher's default binding is off.
    expect_status 0 "$PERFRT" run -q -c auto -- "$MPIRUN" -np 1 nproc
    expect_equal "$stdout" "$(nproc)"
    expect_status 3 "$PERFRT" run -q -- "$MPIRUN" -np 1 sh -c 'exit 3'
}
