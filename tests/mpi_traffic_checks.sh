# Checks of MPI's bytes and peers that every library must pass. They start the launcher in the array
# LAUNCH, and the program in $KNOWN, which is tests/programs/mpi/traffic/.
# shellcheck shell=bash

# Makes ./libmock.so, an MPI of one rank.
build_mock() {
    compile -I"$ROOT" -shared -fPIC "$ROOT/tests/programs/mock_mpi/libmock.c" -o libmock.so
}

sum_by_key() {
    awk '{ key = $1 " " $2; keys[key]; for (i = 3; i <= 6; i++) sum[key, i] += $i }
        END { for (key in keys) printf "%s %.0f %.0f %.0f %.0f\n", key, sum[key, 3], sum[key, 4],
            sum[key, 5], sum[key, 6] }' | sort
}

# measure_traffic RANKS CMD...: leaves the records' MPI blocks in ./blocks.
measure_traffic() {
    rm -rf perfrt.out expected.*
    expect_status 0 "$PERFRT" run -q -- "${LAUNCH[@]}" -np "$@"
    "$PROGRAMS/mpi_blocks" perfrt.out/*/*.perfrt >blocks
}

# check_known_traffic RANKS [MODE...]
check_known_traffic() {
    measure_traffic "$1" "$KNOWN" "${@:2}"
    diff <(cat expected.* | sum_by_key) <(grep -vE ' (calls|empty|among|awaited):' blocks | sum_by_key) \
        >wrong || fail "expected (<) and counted (>) differ" "$(<wrong)" "$(grep -E 'partial|unknown' blocks)"
}

# values_of KEY: the first number of each rank that has the key.
values_of() {
    sum_by_key <blocks | awk -v key="$1" '$2 == key { printf "%s%s", gap, $3; gap = " " }'
}

# groups_of CALL: the ranks of each group in which it was made.
groups_of() {
    sum_by_key <blocks | awk -v key="^among:$1:" '$2 ~ key { ranks[$2] = ranks[$2] $1 }
        END { for (group in ranks) { split(group, part, ":"); print part[3] ":" ranks[group] } }' | sort | xargs
}

check_every_call() {
    check_known_traffic 3
    expect_equal "$(values_of empty:MPI_Iprobe)" "7 7 7" "empty probes"
    expect_equal "$(groups_of MPI_Allreduce)" "1:1 2:02" "groups of a split"
    expect_equal "$(groups_of MPI_Allgather)" "3:012" "the group of an inter-communicator"
    expect_equal "$(groups_of MPI_Win_fence)" "3:012" "a window's group"
    expect_equal "$(awk '$2 ~ /^awaited:MPI_Mprobe/ && $2 !~ ":" ($1 + 2) % 3 "$"' blocks)" "" \
        "probes that waited for another than the sender"
}

# After check_every_call.
check_same_answers_unmeasured() {
    local measured
    measured=$(cat told.*)
    expect_status 0 "${LAUNCH[@]}" -np 3 "$KNOWN"
    expect_equal "$measured" "$(cat told.*)" "statuses and errors"
}

# check_lower_bounds PART: of the reason that rank 1 gives.
check_lower_bounds() {
    measure_traffic 3 "$KNOWN" uncountable
    expect_matches "$(grep -E '^. (whole|partial|unknown)' blocks | sort | xargs)" \
        "^0 partial a receive was freed.* 1 partial .*$1.* 2 partial .*inside another MPI call$"
    expect_equal "$(grep '^0 unsized' blocks)" "0 unsized:MPI_Irecv 1"
}

# check_against_monitoring RANKS CMD...: Open MPI counts each pair's messages at the sender. It
# takes the messages of its linear MPI_Alltoall for the program's own, so that goes pairwise here.
check_against_monitoring() {
    export OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_alltoall_algorithm=2
    OMPI_MCA_pml=ob1,monitoring OMPI_MCA_pml_monitoring_enable=2 OMPI_MCA_pml_monitoring_enable_output=3 \
        OMPI_MCA_pml_monitoring_filename=$PWD/monitored measure_traffic "$@"
    local truth
    truth=$(awk '$1 == "E" { print $2, $3, $6, $4 }' monitored.*.prof | sort)
    [[ $truth ]] || fail "Open MPI has counted nothing"
    expect_equal "$(awk 'sub(/^peer:/, "", $2) && $3 { print $1, $2, $3, $4 }' blocks | sort)" "$truth" sent
    expect_equal "$(awk 'sub(/^peer:/, "", $2) && $5 { print $2, $1, $5, $6 }' blocks | sort)" "$truth" received
    expect_equal "$(grep -c ' whole ' blocks)" "$1" "ranks whose traffic is whole"
}

# check_truncation PROGRAM [ARGUMENT], which is tests/programs/mpi/truncated.c
check_truncation() {
    "${LAUNCH[@]}" -np 2 "$@" >plain
    expect_equal "$(wc -l <plain)" 56 cases
    expect_status 0 "$PERFRT" run -q -- "${LAUNCH[@]}" -np 2 "$@"
    expect_equal "$(<stdout)" "$(<plain)"
}
