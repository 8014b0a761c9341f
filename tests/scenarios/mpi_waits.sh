# The report's MPI sites, bytes and waits, against what a random program has written down itself.
# shellcheck disable=SC2016 # single-quoted filters are jq's
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# run_phases SEED PHASE...: leaves both.json, with the report and the program's own account.
run_phases() {
    use_mpi openmpi
    need_program mpi/openmpi-random_waits
    echo "seed $1"
    rm -rf perfrt.out truth.*
    succeeds "${MPIRUN[@]}" -np 3 env LD_PRELOAD="$RUNTIME" \
        OMPI_MCA_mpi_yield_when_idle=1 \
        "$PROGRAMS/mpi/openmpi-random_waits" "$@"
    report_json >report.json
    jq -s '.[0] + {truth: .[1:]}' report.json truth.* >both.json
}

expect_same() { expect_json "$1" "$(query "$2" both.json)" both.json; }

expect_traffic() {
    local messages='[.truth[] | select(.bytes)]' random='[.truth[] | select(.bytes and (.timed | not))]'
    local class='if .bytes > 0 then pow(2; .bytes | log2 | floor) else 0 end'
    local histogram="$random | group_by($class) | map([(.[0] | $class), length, (map(.bytes) | add)])"
    local site='.mpi_sites[] | select(.function == "traffic")'
    expect_same '[.processes[] | .rank as $from | .mpi.peers[] | [$from, .rank, .messages, .bytes]]' \
        "$messages | group_by([.from, .to]) | map([.[0].from, .[0].to, length, (map(.bytes) | add)])"
    expect_same '[.processes[].mpi.received_bytes]' "$messages | group_by(.to) | map(map(.bytes) | add)"
    expect_same "[$site | select(.call == \"MPI_Send\").sizes[] | [.from_bytes, .sent_messages, .sent_bytes]]" \
        "$histogram"
    expect_same "[$site | select(.call == \"MPI_Recv\").sizes[]
        | [.from_bytes, .received_messages, .received_bytes]]" "$histogram"
    expect_same '[.processes[].threads[0].regions[] | select(.name == "traffic").sent_bytes]' \
        "$random | group_by(.from) | map(map(.bytes) | add)"
    expect_json "$site | select(.call == \"MPI_Recv\") | [(.file | endswith(\"random_waits.c\")), .line]" \
        "[true,$(grep -n 'MPI_Recv.*ANY_SOURCE' "$ROOT/tests/programs/mpi/random_waits.c" | cut -d: -f1)]" both.json
}

# The rest of a call, after the last rank has come, is transfer or time without a CPU, and only the
# quickest of it is sure to be transfer. Whom is only certain where that rest is small.
expect_waits() {
    local function wait rest least late estimate whom
    for function in "$@"; do
        read -r wait rest least late < <(query "[.truth[] | select(.function == \"$function\")]
            | [(map(.wait) | add), (map(.rest) | add), (map(.rest) | min * length), .[0].late] | @tsv" both.json)
        read -r estimate whom < <(query ".mpi_sites[] | select(.function == \"$function\" and .call != \"MPI_Send\")
            | \"\(.wait_time) \(.waited_for) \(.late_ranks)\"" both.json)
        echo "$function: waited $wait s and took $rest s more; estimated $estimate s, for $whom"
        expect_between "$estimate" "$(jq -n "0.98 * $wait - $least")" \
            "$(jq -n "1.02 * $wait + $rest - 0.5 * $least")" "the waiting in $function"
        if [[ $(jq -n "$rest < $wait / 10") == true ]]; then
            expect_equal "$whom" "$( ((late < 0)) && echo 'each in turn []' || echo "ranks [$late]")" \
                "whom $function has waited for"
        fi
    done
}

test_random_traffic_and_delays() {
    local seed
    for seed in ${SEEDS:-1}; do
        run_phases "$seed" traffic late_sender large slow_rank in_turn
        expect_traffic
        expect_waits late_sender large slow_rank in_turn
    done
}

test_a_chain_is_followed_to_its_head() {
    local seed
    for seed in ${SEEDS:-1}; do
        run_phases "$seed" chain
        expect_waits chain
    done
}

# run_odd_waits MODE: leaves report.json.
run_odd_waits() {
    use_mpi openmpi
    need_program mpi/openmpi-odd_waits
    rm -rf perfrt.out
    succeeds "${MPIRUN[@]}" -np 2 env LD_PRELOAD="$RUNTIME" OMPI_MCA_mpi_yield_when_idle=1 \
        "$PROGRAMS/mpi/openmpi-odd_waits" "$1"
    report_json >report.json
}

# Of rank 1's time between MPI's start and end.
MPI_SHARE='(.processes[1].mpi | .time - .init_and_finalize) / .efficiency.time'

test_sleep_between_empty_polls_is_waiting_and_work_is_not() {
    slow_test
    local polls='.mpi_sites[] | select(.call == "MPI_Iprobe")'
    run_odd_waits sleep
    expect_between "$(query "$MPI_SHARE" report.json)" 0.6 1.05 "the share of sleepy polls"
    expect_json "$polls | [.late_ranks, any(.estimated[]; . == \"time\")]" '[[0],true]' report.json
    run_odd_waits work
    expect_json "$polls | any(.estimated[]; . == \"time\")" false report.json
}

test_short_threads_wait_for_their_rank() {
    run_odd_waits threads
    expect_between "$(query "$MPI_SHARE" report.json)" 0.6 1.05 "the share of the threads' calls"
    expect_json '.processes[1].mpi.init_and_finalize > 0' true report.json
}

test_a_listener_and_messages_to_oneself_wait_for_no_rank() {
    run_odd_waits alone
    expect_json '.mpi_sites[] | select(.call == "MPI_Sendrecv") | [.wait_time < .time / 100, .waited_for]' \
        '[true,null]' report.json
    expect_json '[.findings[] | select(.rule == "mpi-wait")]' '[]' report.json
    expect_json '[.processes[].mpi | .init_and_finalize > 0 and .computing > 0.4]' '[true,true]' report.json
}
