# What users already have must go on working: their records, and their binaries.

RECORDS=$ROOT/tests/records

test_every_format_version_has_a_record() {
    local current version
    current=$(sed -n 's/.*RECORD_VERSION = \([0-9]*\).*/\1/p' "$ROOT/base/records/format.h")
    expect_between "$current" 1 1000 RECORD_VERSION
    for ((version = 1; version <= current; version++)); do
        [[ -f $RECORDS/version-$version.perfrt ]] ||
            fail "format version $version has no record; run tests/records/make-sample"
        expect_equal "$(($(od -An -tu4 -j8 -N4 "$RECORDS/version-$version.perfrt")))" "$version"
        declare -F "test_a_record_of_version_$version" || fail "no test reads version $version"
    done
}

test_a_record_of_version_1() {
    local format
    mkdir perfrt.out
    cp "$RECORDS/version-1.perfrt" perfrt.out
    report_json | jq '.processes[0]' >process.json
    expect_json '[.host, .pid, .rank, .command, .complete, .cpu_list, .unmatched_ends]' \
        '["node01",11555,null,["./sample","--size","3"],true,"1,0,0",1]' process.json
    expect_json '[(.start | floor), (.time * 1e6 | round), .settings[1]]' \
        '[1798231543,50015,"PERFRT_SKIP=0x2"]' process.json
    expect_json '.events | map([.name, .available, .unit])' \
        '[["instructions",false,null],["cycles",false,null],["task-clock",true,"ns"],["page-faults",true,null]]' process.json
    expect_json '.events[1].reason' 'this machine has no PMU' process.json
    expect_json '.groups | map([.name, .problem])' '[["CPI",null],["SHARE",null]]' process.json
    expect_json '.threads | map([.kind, .origin, .placement, .slot, .cpus])' \
        '[["main","sample","pinned",0,[1]],["app","sample","pinned",1,[0]],["app","sample","skipped",null,[0,1]]]' process.json
    expect_json '.threads | map([(.time * 1e6 | round), .counts["cycles", "task-clock", "page-faults"]])' \
        '[[49597,null,509410,7],[18885,null,6259438,0],[24020,null,10247954,0]]' process.json
    expect_json '.threads[0].regions | map([.path, .calls, .open,
        .counts["page-faults"] // .unavailable["page-faults"].at_least])' \
        '[[["solve"],1,false,2],[["solve","größe"],1,false,0],[["unfinished"],0,true,0]]' process.json
    expect_json '.threads[2].regions | map([.name, .calls, (.time, .self_time, .min, .max | . * 1e6 | round)])' \
        '[["step",5,23952,18284,3111,7182],["halo, \"east\"",5,5668,5668,1071,1311]]' process.json
    expect_json '.threads[2].regions[0] | [.counts["task-clock"], .metrics.CPI, (.metrics.Busy * 100 | round)]' \
        '[10182134,null,4251]' process.json

    for format in table csv; do
        expect_status 0 "$PERFRT" report --format "$format"
        expect_contains "$stdout" größe
    done
}

test_a_record_of_version_2() {
    mkdir perfrt.out
    cp "$RECORDS/version-2.perfrt" perfrt.out
    report_json >sample.json
    expect_json '.processes[0] | [.host, .complete, .rank, (.threads | map(.kind))]' \
        '["node01",true,0,["main","app","app","mpi","openmp"]]' sample.json
    expect_json '[.processes[0].threads[0, 2].regions[] | select(.kind == "marker") | [.path, .calls]]' \
        '[[["solve"],1],[["solve","größe"],1],[["team"],1],[["exchange"],1],[["unfinished"],0],[["step"],5],[["step","halo, \"east\""],5]]' sample.json
    # The worker stands under a placeholder for its master's region.
    expect_json '.processes[0].threads[-1].regions | map([.path, .calls, (.time * 1e6 | round)])' \
        '[[["team","omp sample+0x1787"],1,306228]]' sample.json
    expect_json '.parallel_regions[0] | [.work_time, .wait_time, .waits["end", "barrier", "critical"] | . * 1e6 | round]' \
        '[318701,306816,10654,290744,5418]' sample.json
    expect_json '.mpi_sites | map([.call, .calls, .empty_polls, (.time * 1e6 | round)])' \
        '[["MPI_Init",1,0,103893],["MPI_Finalize",1,0,10695],["MPI_Sendrecv",3,0,45],["MPI_Allreduce",1,0,24],["MPI_Iprobe",3,3,22]]' sample.json
    expect_json '[.mpi_sites[] | select(.call == "MPI_Sendrecv").sizes[] | [.from_bytes, .sent_messages, .received_bytes]]' \
        '[[8,1,10],[64,1,100],[512,1,1000]]' sample.json
    expect_json '.efficiency | [.time, .parallel, .communication, .openmp_serial | . * 1e3 | round]' \
        '[313,509,1000,998]' sample.json
    expect_json '.processes[0].mpi | [.sent_bytes, .received_bytes, (.peers[] | .rank, .messages, .bytes)]' \
        '[1110,1110,0,3,1110]' sample.json
}

# report.json is what the perfrt that wrote these records made of them; see tests/records/make-job.
test_a_job_of_version_1() {
    local job=$RECORDS/job-version-1 format
    "$PERFRT" report "$job" --format json >new.json
    expect_equal "$(jq -c --slurpfile new new.json '[paths(type != "object" and type != "array") as $path |
        select(getpath($path) != ($new[0] | getpath($path))) | $path]' "$job/report.json")" \
        '[["parallel_regions",0,"imbalance"]]' "changed members"
    # That was the spread of the threads' times. It is now their share of waiting, which these lack.
    expect_json '.parallel_regions[0] | [.imbalance, .unavailable.imbalance.reason]' \
        '[null,"the record is of an older perfrt, which knew no waits"]' new.json
    expect_json '[.processes[].threads[].regions[].kind] | unique' '["call","marker","mpi","openmp"]' new.json
    expect_json '[.processes[] | .rank, .memory.peak_bytes, .io.read_bytes]' '[0,null,null,1,null,null]' new.json
    expect_json '[.processes[] | .sample_problems, (.samples | length > 20),
        ([.samples[].counts."page-faults"] | add) == ([.threads[].counts."page-faults"] | add)]' \
        '[[],true,true,[],true,true]' new.json
    expect_json '.node[0] | [., (.regions[] | select(.name == "solve"))] | map(.counts."energy-pkg")' '[7,7]' new.json

    for format in table csv html samples trace; do
        expect_status 0 "$PERFRT" report "$job" --format "$format"
        expect_contains "$stdout" MPI_Allreduce
        expect_lacks "$stdout" "Peak memory"
    done
}

test_a_run_of_version_2_with_its_accounts_and_profile() {
    local run=$RECORDS/run-version-2
    "$PERFRT" report "$run" --format json >run.json
    expect_json '.run | [.time, .cpu_time, .exit_status]' '[1.600711941,0.494823,3]' run.json
    expect_json '.processes[] | select(.signal) | [.signal, .profile.samples, .threads[0].counts["task-clock"], (.samples | length)]' \
        '["SIGKILL",47,302453990,9]' run.json
    expect_json '.processes[] | select(.short_commands) | .threads[0].threads' '2' run.json
    # shellcheck disable=SC2016 # jq's variable
    expect_json '[.processes[] | .rank as $from | .mpi.peers[]? | [$from, .rank, .messages, .bytes]]' \
        '[[0,1,3,1110],[1,0,3,1110]]' run.json
    expect_json '.mpi_sites | map(select(.late_ranks[0]) | [.call, .site, .late_ranks, (.wait_time * 1e6 | round), .sent_bytes])' \
        '[["MPI_Sendrecv","sample+0x1640",[1],71340,2220],["MPI_Allreduce","sample+0x16a7",[0],8379,8]]' run.json
    expect_json '.efficiency | [.time, .parallel, .load_balance, .communication | . * 1e3 | round]' \
        '[393,440,923,966]' run.json
    expect_json '.parallel_regions[0] | [.threads, .calls, (.imbalance * 1e3 | round)]' '[4,4,508]' run.json
    expect_matches "$("$PERFRT" report "$run" --format folded)" '\[open\];_start.*;killed;work_a;spin_a 287214'
}

expect_the_old_programs_regions() {
    expect_json '.processes | map(.threads[0].regions | map(select(.calls > 0) | [.path, .calls]))' \
        '[[[["outer"],2],[["outer","inner"],1]]]'
}

test_an_old_binary_works_with_this_library() {
    expect_matches "$(readelf -d "$PROGRAMS/marked_first_abi")" 'NEEDED.*libperfrt-markers\.so\.0]'
    expect_status 0 "$PROGRAMS/marked_first_abi" symbols
    expect_the_old_programs_regions
}

test_an_old_binary_works_with_this_preload() {
    expect_status 0 preloaded "$PROGRAMS/marked_first_abi" symbols
    expect_the_old_programs_regions
}

test_an_old_static_copy_can_forward_to_this_preload() {
    expect_status 0 preloaded "$PROGRAMS/marked_first_abi" table
    expect_the_old_programs_regions
}
