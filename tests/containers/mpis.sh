# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# The MPIs that Debian 12 lacks: Open MPI 5, MPICH 5 and Intel MPI.
# shellcheck source=tests/mpi_checks.sh
source "$ROOT/tests/mpi_checks.sh"
# shellcheck source=tests/mpi_traffic_checks.sh
source "$ROOT/tests/mpi_traffic_checks.sh"

# use_mpi NAME: also builds ./spawn. Intel MPI comes without mpi.h, and has MPICH's interface.
use_mpi() {
    local prefix=$CONDA_TOOLS-$1 include=$CONDA_TOOLS-${1/intel/mpich}/include
    need_plain_build
    [[ -x $prefix/bin/mpirun && -f $include/mpi.h ]] || skip "$1 is not installed; it comes through micromamba"
    keep_input_open
    MPIRUN=$prefix/bin/mpirun
    [[ $1 != intel ]] || export I_MPI_ROOT=$prefix PATH=$prefix/bin:$PATH
    local library=("$prefix"/lib/libmpi.so.[0-9][0-9])
    compile -I "$include" "$ROOT/tests/programs/mpi/spawn.c" "${library[0]}" -Wl,-rpath,"$prefix/lib" -o spawn
}

test_open_mpi_5_job() {
    use_mpi openmpi
    check_job ./spawn
}

test_open_mpi_5_variables() {
    use_mpi openmpi
    check_open_mpi_variables --bind-to none
    expect_preloads "libm.so.6 libm.so.6" -x LD_PRELOAD=libm.so.6 -np 1 ./show : -np 1 ./show
    expect_preloads libm.so.6 --prepend-env 'LD_PRELOAD[:]' libm.so.6 -np 1 ./show
    expect_preloads - --unset-env LD_PRELOAD -np 1 ./show
}

test_open_mpi_5_variables_on_another_host() {
    use_mpi openmpi
    make_remote_shell
    check_open_mpi_variables --prtemca plm_ssh_agent "$PWD/remote" --prtemca prte_keep_fqdn_hostnames 1 \
        --host 127.0.0.2:2
}

test_open_mpi_5_spawning() {
    use_mpi openmpi
    OMPI_MCA_btl_tcp_if_include=lo check_spawning ./spawn
}

test_mpich_5_job() {
    use_mpi mpich
    check_job ./spawn
}

test_mpich_5_variables() {
    use_mpi mpich
    check_hydra_variables
}

test_mpich_5_spawning() {
    use_mpi mpich
    check_spawning ./spawn
}

test_intel_mpi_job() {
    use_mpi intel
    check_job ./spawn
    # Its script runs whoami too, and mpiexec.hydra a shell.
    expect_status 0 "$PERFRT" run -q mpirun -n 1 whoami : -n 1 sh -c true
    expect_json "$RANKS" '[0,1]'
    expect_status 0 "$PERFRT" run -q mpirun -n 1 mpirun -n 1 "$PROGRAMS/family"
    expect_json '.processes | map(select(.command[0] | endswith("family"))) | length > 0' true
}

test_intel_mpi_variables() {
    use_mpi intel
    check_hydra_variables
}

test_intel_mpi_spawning() {
    use_mpi intel
    check_spawning ./spawn
}

# check_traffic NAME LIBRARY [FLAG...]
check_traffic() {
    use_mpi "$1"
    local prefix=$CONDA_TOOLS-$1
    compile -pthread -w -I "$CONDA_TOOLS-${1/intel/mpich}/include" "${@:3}" "$ROOT"/tests/programs/mpi/traffic/*.c \
        "$prefix/lib/$2" -Wl,-rpath,"$prefix/lib" -o known
    LAUNCH=("$MPIRUN") KNOWN=$PWD/known
    export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl_tcp_if_include=lo
    compile -w -I "$CONDA_TOOLS-${1/intel/mpich}/include" "${@:3}" "$ROOT/tests/programs/mpi/truncated.c" \
        "$prefix/lib/$2" -Wl,-rpath,"$prefix/lib" -o truncated
    check_truncation ./truncated
    check_truncation ./truncated threads
    rm -r perfrt.out
    check_every_call
    check_known_traffic 1 threads 100000
    check_known_traffic 3 session
    check_known_traffic 1 spawn
}

test_open_mpi_5_traffic() {
    check_traffic openmpi libmpi.so
    check_lower_bounds MPI_Finalize
}

test_mpich_5_traffic() {
    check_traffic mpich libmpi.so
}

test_traffic_through_the_standard_abi() {
    check_traffic mpich libmpi_abi.so -DMPI_ABI
    check_lower_bounds MPI_Isendrecv
}

test_intel_mpi_traffic() {
    check_traffic intel libmpi.so
}

test_hpcc_agrees_with_open_mpis_monitoring() {
    need_plain_build
    need_command hpcc mpirun.openmpi
    local example=/usr/share/doc/hpcc/examples/_hpccinf.txt
    [[ -f $example ]] || skip "hpcc's example input is not installed"
    sed -E 's/^[0-9]+( +Ns)/200\1/' $example >hpccinf.txt
    LAUNCH=(mpirun.openmpi --bind-to none)
    OMPI_MCA_mpi_yield_when_idle=1 check_against_monitoring 4 hpcc
}
