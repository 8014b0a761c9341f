# For scenarios about pinning: joins what threads saw (programs/seen.h) with what the report says.
#
# A place is LABEL=SLOT:CPUS, as in "t1=1:b". SLOT is a number, or else the thread's placement, or
# "absent" without a record. After `two_cpus`, a and b stand for the first two CPUs.
#
#   two_cpus                                 confines the test to a and b
#   cpus TEXT                                prints TEXT with numbers for a and b
#   pinned LIST [VAR=value...] CMD...        captures a successful, preloaded run with PERFRT_PIN
#   succeeds CMD...                          captures a successful run, and reads its report
#   expect_places PLACE...                   of the last run, sorted by label
#   expect_report FILTER EXPECTED            of the last run; `threads` gives all threads
#   need_program NAME                        skips unless $PROGRAMS/NAME was built
#   need_namespace_list                      skips unless the loader lists what dlmopen has loaded
#   need_python MODULE                       sets PYTHON to an interpreter that has the module
#   use_mpi openmpi|mpich                    sets the array MPIRUN, for a launch without binding
# shellcheck disable=SC2154,SC2034 # variables come from the harness, and go to the scenarios

CPU_NAMES='{}'

two_cpus() {
    need_command taskset
    need_cpus 2
    taskset -cp "${CPUS[0]},${CPUS[1]}" $$ >/dev/null
    CPU_NAMES="{\"${CPUS[0]}\": \"a\", \"${CPUS[1]}\": \"b\"}"
    # Teams are larger than the machine, so waiting threads must not spin.
    export OMP_WAIT_POLICY=passive
}

cpus() {
    if [[ $1 == auto || $CPU_NAMES == '{}' ]]; then
        echo "$1"
    else
        local text=${1//a/${CPUS[0]}}
        echo "${text//b/${CPUS[1]}}"
    fi
}

succeeds() {
    rm -rf perfrt.out
    LAST_RUN=$*
    expect_status 0 "$@"
    report_json >report.json
}

pinned() {
    succeeds preloaded PERFRT_PIN="$(cpus "$1")" "${@:2}"
}

expect_places() {
    local actual
    actual=$(jq -r --rawfile seen stdout --argjson names "$CPU_NAMES" '
        (.processes | sort_by(.start) | [.[].threads[] | {key: "\(.tid)", value: .}] | from_entries)
            as $threads
        | [$seen | split("\n")[] | split(" ") | select(length == 3) | $threads[.[1]] as $thread
           | (.[2] | split(",") | map($names[.] // .) | join(",")) as $cpus
           | "\(.[0])=\($thread.slot // $thread.placement // "absent"):\($cpus)"]
        | sort | join(" ")' report.json)
    expect_equal "$actual" "$*" "places after: $LAST_RUN"$'\n'"$stderr"
}

expect_report() {
    expect_equal "$(query "def threads: [.processes[].threads[]]; $1" report.json)" "$2" \
        "$1, after: $LAST_RUN"
}

need_program() {
    [[ -e $PROGRAMS/$1 ]] || skip "$1 was not built: a package is missing, or the build is sanitized"
}

need_namespace_list() {
    grep -qa GLIBC_2.35 "$(gcc -print-file-name=libc.so.6)" || skip "glibc is older than 2.35"
}

need_python() {
    need_plain_build
    for PYTHON in /usr/bin/python3 python3; do
        "$PYTHON" -c "import importlib.util as u; exit(not u.find_spec('$1'))" && return
    done
    skip "Python lacks $1"
}

use_mpi() {
    need_command "mpirun.$1"
    need_program "mpi/$1-libgomp-c"
    MPIRUN=("mpirun.$1" --bind-to none)
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    # Shared memory alone starts fastest, and session directories must not be shared between tests.
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader UCX_TLS=self,sm OMPI_MCA_orte_tmpdir_base=$PWD
}
