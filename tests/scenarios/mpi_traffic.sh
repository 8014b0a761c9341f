# What MPI calls move, and to whom.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"
# shellcheck source=tests/mpi_traffic_checks.sh
source "$ROOT/tests/mpi_traffic_checks.sh"

use() {
    use_mpi "$1"
    need_program "mpi/traffic/$1"
    LAUNCH=("${MPIRUN[@]}")
    KNOWN=$PROGRAMS/mpi/traffic/$1
}

test_every_call_of_openmpi() {
    use openmpi
    check_every_call
    check_same_answers_unmeasured
}

test_every_call_of_mpich() {
    use mpich
    check_every_call
}

test_threads_that_reuse_handles() {
    use openmpi
    check_known_traffic 1 threads 20000
    use mpich
    check_known_traffic 1 threads
}

# The second thread's request moves a message only in the first case.
test_a_wait_never_takes_another_threads_request_for_its_own() {
    need_plain_build
    build_mock
    local case
    compile -I"$ROOT" "$ROOT/tests/programs/mock_mpi/reused_handle.c" -pthread -L. -lmock -Wl,-rpath,"$PWD" -o app
    for case in 'send 2 12' {send_to_nobody,idup{,_with_info},{,comm_,session_}iflush,generalized}' 1 8'; do
        succeeds preloaded ./app "${case%% *}"
        "$PROGRAMS/mpi_blocks" perfrt.out/*/*.perfrt >blocks
        expect_equal "$(sed -n 's/.* peer:0 //p' blocks)" "${case#* } 1 24" "messages and bytes, out and in, of $case"
    done
}

test_a_session() {
    use mpich
    check_known_traffic 3 session
}

test_a_spawned_process_is_outside_the_world() {
    use openmpi
    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo check_known_traffic 1 spawn
}

test_what_cannot_be_counted_makes_a_lower_bound() {
    use mpich
    check_lower_bounds MPI_Isendrecv
}

test_fortran() {
    slow_test
    local form
    for form in {openmpi,mpich}-{mpif,module,f08}; do
        use "${form%-*}"
        need_program "calls/$form"
        measure_traffic 2 "$PROGRAMS/calls/$form"
        expect_equal "$(grep -E ' (peer:|MPI_|whole)' blocks | sum_by_key | grep ^0 | xargs)" \
            "0 MPI_Allreduce 3 12 3 12 0 MPI_Irecv 0 0 1 4 0 MPI_Send 1 4 0 0 0 peer:1 1 4 1 4 0 whole 1 0 0 0"
    done
}

test_mpi4py() {
    use openmpi
    need_python mpi4py
    measure_traffic 1 "$PYTHON" -c '
from mpi4py import MPI
import pickle
world = MPI.COMM_WORLD
request = world.isend("text", 0)
world.recv()
request.wait()
print(len(pickle.dumps("text", MPI.pickle.PROTOCOL)))'
    expect_equal "$(grep -E ' (peer:|whole)' blocks | xargs)" "0 whole 1 0 peer:0 1 $stdout 1 $stdout"
}

test_lammps_agrees_with_open_mpis_monitoring() {
    use openmpi
    need_command lmp
    printf '%s\n' 'lattice fcc 0.8442' 'region box block 0 6 0 6 0 6' 'create_box 1 box' 'create_atoms 1 box' \
        'mass 1 1.0' 'velocity all create 3.0 87287' 'pair_style lj/cut 2.5' 'pair_coeff 1 1 1.0 1.0' \
        'fix 1 all nve' 'run 30' >input
    check_against_monitoring 3 lmp -in input
}

test_an_unknown_library_is_only_timed() {
    need_plain_build
    compile -w -shared -fPIC -x c - -o libmpi.so <<'END'
int PMPI_Comm_rank(void) { return 0; }
int MPI_Init(void) { return 0; }
int MPI_Recv(long buffer, long count, long type, long source, long tag, long comm, long status) { return status; }
int MPI_Waitall(void) { return 0; }
END
    compile -w -x c - -x none ./libmpi.so -o stubbed <<'END'
int MPI_Init(), MPI_Recv(), MPI_Waitall();
int main(void) { return MPI_Init(0L, 0L) || MPI_Recv(8L, 8L, 8L, 8L, 8L, 8L, 0L) || MPI_Waitall(8L, 8L, 8L); }
END
    expect_status 0 "$PERFRT" run -q ./stubbed
    "$PROGRAMS/mpi_blocks" perfrt.out/*/*.perfrt >blocks
    expect_equal "$(values_of calls:MPI_Recv) $(values_of unsized:MPI_Recv)" "1 1"
    expect_contains "$(<blocks)" "unknown perfrt does not know this MPI library"
    expect_json '.processes[0].mpi.sent_bytes' null
}

# The stub takes handles that the real library would crash on.
test_a_stub_beside_a_real_library_is_not_decoded() {
    use openmpi
    need_python mpi4py
    compile -w -shared -fPIC -x c - -o libstub.so <<<'int MPI_Comm_rank() { return 0; } int MPI_Send_c() { return 0; }'
    compile -w -shared -fPIC -x c - -x none ./libstub.so -o libserial.so \
        <<<'int MPI_Send_c(); int work(void) { return MPI_Send_c(8L, 8L, 8L, 0L, 0L, 8L); }'
    measure_traffic 1 "$PYTHON" -c 'from mpi4py import MPI; import ctypes; ctypes.CDLL("./libserial.so").work()'
    expect_equal "$(values_of unsized:MPI_Send)" 1
    expect_contains "$(<blocks)" "unknown two MPI libraries"
}
