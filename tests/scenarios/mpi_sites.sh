# Where MPI's calls come from, which of them cannot be seen, and polls that are timed at random.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"
# shellcheck source=tests/mpi_traffic_checks.sh
source "$ROOT/tests/mpi_traffic_checks.sh"

SOURCES=$ROOT/tests/programs/mpi
SITES='[.. | objects | select(has("site") and has("call"))] | unique_by(.call, .line)'

# build SOURCE FLAG...
build() {
    use_mpi mpich
    need_plain_build
    mpicc.mpich -O2 -g "$@" -o app
}

expect_marked_lines() {
    expect_report "$SITES"' | map("\(.line):\(.call)") | sort | join(" ")' \
        "$(grep -n 'site: ' "$SOURCES/sites.c" | sed 's/:.*site: /:/; s/ .*//' | sort | xargs)"
}

test_a_tail_call_has_its_own_line() {
    local flags
    for flags in -fplt -fno-plt; do
        build "$SOURCES/sites.c" $flags
        succeeds preloaded ./app
        expect_marked_lines
    done
}

expect_calls() {
    expect_report "[.processes[].threads[].regions[] | select(.name == \"$1\").calls]" "[$2]"
}

line_of() {
    grep -n "/\* $1 \*/" "$SOURCES/unusual_calls.c" | cut -d: -f1
}

test_pointers_stay_equal_and_their_calls_are_measured() {
    build "$SOURCES/sites.c" -DWITH_POINTER -fPIE -pie
    succeeds preloaded ./app
    expect_calls MPI_Bcast 1
}

test_calls_by_dlsym_are_measured() {
    build "$SOURCES/unusual_calls.c"
    succeeds preloaded ./app dlsym
    expect_calls MPI_Barrier 2
    rm -r perfrt.out
    compile -x c - -ldl -o by_handle <<'END'
#include <dlfcn.h>
int main(void)
{
    void *mpi = dlopen("libmpich.so", RTLD_LAZY);
    int (*start)(void *, void *) = dlsym(mpi, "MPI_Init"), (*end)(void) = dlsym(mpi, "MPI_Finalize");
    int (*barrier)(int) = dlsym(mpi, "MPI_Barrier");
    return start(0, 0) || barrier(0x44000000) || end();
}
END
    succeeds preloaded ./by_handle
    expect_calls MPI_Init 1
    expect_calls MPI_Barrier 1
    expect_report '[.. | strings | select(contains("by dlsym"))]' '[]'
}

test_a_backtrace_can_still_name_the_librarys_calls() {
    need_plain_build
    build_mock
    compile -D_GNU_SOURCE -x c - -ldl -L. -lmock -Wl,-rpath,"$PWD" -o app <<'END'
#include <dlfcn.h>
#include <stdio.h>
int MPI_Init(void *, void *);
int main(int argc, char **argv)
{
    const char *inside = dlsym(dlopen("./libmock.so", RTLD_LAZY), "PMPI_Barrier");
    Dl_info place;
    return MPI_Init(&argc, &argv) || !dladdr(inside + 1, &place) || !place.dli_sname ||
           printf("%s %s", place.dli_fname, place.dli_sname) < 0;
}
END
    succeeds preloaded ./app
    expect_matches "$stdout" 'libmock.so P?MPI_Barrier$'
}

test_a_tool_that_defines_profiling_names_finds_the_librarys() {
    need_plain_build
    build_mock
    compile -x c - -shared -fPIC -ldl -o libtool.so <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
int PMPI_Init(void *a, void *b) { return ((int (*)(void *, void *))dlsym(RTLD_NEXT, "PMPI_Init"))(a, b); }
int MPI_Barrier(int comm) { return ((int (*)(int))dlsym(RTLD_NEXT, "PMPI_Barrier"))(comm); }
END
    echo 'int MPI_Init(), MPI_Barrier(); int main(int c, char **v) { return MPI_Init(&c, &v) || MPI_Barrier(0x44000000); }' |
        compile -x c - -L. -ltool -Wl,--no-as-needed -lmock -Wl,-rpath,"$PWD" -o app
    succeeds preloaded ./app
    expect_calls MPI_Barrier 1
}

test_a_warning_tells_of_a_library_in_another_namespace() {
    need_plain_build
    need_namespace_list
    build_mock
    printf '%s\n' '#include <dlfcn.h>' 'int main(void) { return !dlmopen(LM_ID_NEWLM, "./libmock.so", RTLD_NOW); }' |
        compile -D_GNU_SOURCE -x c - -ldl -o app
    succeeds preloaded ./app
    expect_contains "$stderr" 'calls of an MPI library that dlmopen has loaded are not measured'
}

test_a_line_that_may_be_wrong_is_not_named() {
    build "$SOURCES/unusual_calls.c"
    succeeds preloaded ./app places
    expect_report '[.mpi_sites[] | select(.call == "MPI_Barrier") | [.line, .site, .calls]] | sort' \
        "[[null,null,1],[null,\"meet_either\",2],[$(line_of chained),\"meet_all unusual_calls.c:$(line_of chained)\",1]]"
    expect_report '[.mpi_sites[] | select(.call == "MPI_Allreduce") | [.line, .site]]' '[[null,"sum_energy or sum_mass"]]'
}

test_a_fortran_call_is_never_on_its_procedures_heading() {
    use_mpi mpich
    need_plain_build
    need_command mpif90.mpich gfortran
    printf '%s\n' 'program p' 'use mpi_f08' 'integer :: e' 'call MPI_Init(e)' 'call MPI_Finalize(e)' end >app.f90
    mpif90.mpich -O2 -g app.f90 -o app
    succeeds preloaded ./app
    expect_report '.mpi_sites | sort_by(.call) | [.[0].line // 5, .[1].line // 4, length]' '[5,4,2]'
}

test_a_longjmp_ends_the_call_that_it_leaves() {
    build "$SOURCES/unusual_calls.c"
    succeeds preloaded ./app longjmp
    expect_calls MPI_Send 1
    expect_calls MPI_Bcast 1
}

test_a_killed_job_names_the_call_in_which_it_hung() {
    build "$SOURCES/unusual_calls.c"
    expect_status 142 "$PERFRT" run -q ./app hang
    expect_json '[.mpi_sites[] | select(.unfinished > 0) | [.call, .line]]' "[[\"MPI_Recv\",$(line_of hangs)]]"
}

test_a_truncated_receive_ends_as_without_perfrt() {
    use_mpi openmpi
    need_plain_build
    mpicc.openmpi "$SOURCES/truncated.c" -o app
    LAUNCH=("${MPIRUN[@]}")
    check_truncation ./app
}

test_a_serial_stand_in_is_left_alone() {
    need_plain_build
    compile -w -shared -fPIC -x c - -o libmpiseq.so <<<'int MPI_Init(void) { return 0; } int MPI_Barrier(void) { return 0; }'
    compile -w -x c - -x none ./libmpiseq.so -o app <<<'int MPI_Init(void), MPI_Barrier(void); int main(void) { return MPI_Init() || MPI_Barrier(); }'
    succeeds preloaded ./app
    expect_lacks "$stderr" MPI
    expect_report '[.processes[].threads[].regions[]] | length' 0
}

test_polls_are_counted_exactly_and_estimates_are_marked() {
    use_mpi mpich
    need_program calls/mpich-polls
    succeeds preloaded "$PROGRAMS/calls/mpich-polls"
    local regions='[.processes[].threads[].regions[]]'
    expect_report "$regions"' | map(select(.path | length == 2).calls)' '[200000,1000,200010]'
    expect_report "$regions"' | map(.self_time >= 0 and .self_time <= .time) | all' true
    # The program works for these 20 ms, in the first outside its polls and in the second within one.
    expect_report "$regions"' | map(select(.name == "tight").self_time >= 0.02)' '[true]'
    expect_report "$regions"' | map(select(.name == "MPI_Test").time >= 0.02)' '[true]'
}

awkward() {
    use_mpi mpich
    need_program calls/mpich-awkward
    rm -rf perfrt.out
    succeeds preloaded "$PROGRAMS/calls/mpich-awkward" "$@"
}

CALLS='[.processes[] | [.threads[].regions[] | "\(.path | join("/") | ltrimstr("MPI_"))=\(.calls)"] | join(" ")] | sort'
SENT='[.mpi_sites[] | select(.call == "MPI_Send") | .calls, .sent_bytes]'

# Each of the three polls that fail is counted only if it happens to be timed.
test_an_error_handler_that_never_returns() {
    local way
    for way in throw jump; do
        awkward $way
        expect_report "$CALLS"' | map(sub("=(299[789]|3000)"; ""))' \
            '["Init=1 Iprobe Ssend=1 Barrier=1 Irecv=1 Send=1 Wait=1 Finalize=1"]'
        expect_report "$SENT" '[1,4]'
    done
}

test_a_fork_between_polls() {
    awkward fork 0
    expect_report "$SENT" '[2,8]'
    awkward fork 500
    expect_report "$CALLS" '["Init=1 Iprobe=2000 Irecv=2 Send=2 Wait=2 Finalize=1","Iprobe=500"]'
}

test_a_site_whose_messages_change() {
    awkward change
    expect_report "$SENT" "[60,$((10 * 8 + 10 * 12 + 10 * 8 + 5 * 10 + 5 * 5 + 10 * 4 + 10 * 5))]"
}

test_a_library_in_the_place_of_another() {
    use_mpi mpich
    need_plain_build
    local name
    for name in a b; do
        printf '%s\n' '#include <mpi.h>' 'void step(void) { for (int i = 0, found; i < 1000; i++)' \
            'MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); }' >$name.c
        mpicc.mpich -g -shared -fPIC $name.c -o $name.so
    done
    awkward load ./a.so ./b.so ./a.so
    expect_report '[.mpi_sites[] | select(.call == "MPI_Iprobe") | [.file[-3:], .calls]] | sort' \
        '[["a.c",2000],["b.c",1000]]'
}

# A wrapper passes on only as many arguments as the table gives the call.
test_the_table_has_as_many_arguments_as_the_header() {
    build -I"$ROOT" -x c - <<'END'
#include <stdio.h>
#include "base/mpi/table.h"
#define SHOW(name, shape) printf("MPI_" #name " %u\n", shape_argument_count(shape));
int main(void) { MPI_CALLS(SHOW, SHOW) }
END
    ./app >table
    mpicc.mpich -E -P -x c - <<<'#include <mpi.h>' | tr -d '\n' | tr ';' '\n' |
        sed -nE 's/^ *int (MPI_\w+)\(([^)]*)\).*/\1 \2/p' >header
    expect_equal "$(awk 'NR == FNR { ours[$1] = $2; next }
        $1 in ours { n = split($0, unused, ","); seen++; if ((n > 6 || ours[$1] > 6) && n != ours[$1]) print $1 }
        END { print (seen > 200) }' table header)" 1
}
