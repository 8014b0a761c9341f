# perfrt report, on the records of real programs.

record_run() {
    "$PERFRT" run -q "$@" -- "$PROGRAMS/marked_regions" simple >/dev/null
}

test_every_format_shows_the_region() {
    record_run
    expect_status 0 "$PERFRT" report
    expect_matches "$stdout" 'work +3 +[0-9.]+ [num]?s'
    expect_equal "$stderr" ""
    expect_status 0 "$PERFRT" report --summary
    expect_matches "$stdout" 'work .* 3 calls.*perfrt report perfrt.out'
    expect_status 0 "$PERFRT" report --format CSV --output out.csv
    expect_equal "$stdout" ""
    expect_contains "$(<out.csv)" ",region,work,marker,work,3,false,"
    expect_equal "$(awk -F, '{ print NF }' out.csv | sort -u | wc -l)" 1 "row lengths"
    expect_json '[.schema, .node, .processes[0].threads[0].regions[0].calls]' '[1,[],3]'
}

test_no_results_says_how_to_get_some() {
    mkdir empty
    for where in empty missing; do
        expect_status 1 "$PERFRT" report "$where"
        expect_contains "$stderr" "no results in $where; produce some with 'perfrt run"
    done
}

test_bad_usage() {
    expect_status 2 "$PERFRT" report --format xml
    expect_contains "$stderr" "table, json, csv"
    expect_status 2 "$PERFRT" report --fromat json
    expect_contains "$stderr" "unknown option --fromat"
    expect_status 2 "$PERFRT" report --run
    expect_contains "$stderr" "--run needs a value"
    expect_status 2 "$PERFRT" report --output a.perfrt
    expect_status 0 "$PERFRT" report --help
    expect_contains "$stdout" "--format"
}

test_choosing_a_run() {
    record_run -o results --name before
    record_run -o results --name after
    export PERFRT_OUT=results
    expect_status 0 "$PERFRT" report --format json
    expect_json .run.name after stdout
    expect_contains "$stderr" "latest of 2 runs; --run chooses another: before"
    expect_status 0 "$PERFRT" report --format json --run Before
    expect_json .run.name before stdout
    expect_status 1 "$PERFRT" report --run never
    expect_contains "$stderr" "choose one of after, before"
    expect_status 1 "$PERFRT" report before
    expect_contains "$stderr" "write --run before"
}

test_a_long_list_of_runs_points_to_the_rest() {
    local name
    for name in a b c d e; do "$PERFRT" run -q --name "$name" true; done
    expect_status 0 "$PERFRT" report
    expect_contains "$stderr" "d, c, b and 1 more (perfrt report --list)"
}

test_pasted_settings_and_a_lone_main_are_shown_plainly() {
    PERFRT_WRAP=$'int close(\r\n    int)' "$PERFRT" run -q -c auto true
    expect_status 0 "$PERFRT" report
    expect_contains "$stdout" "PERFRT_WRAP=int close( int)"
    expect_contains "$stdout" "confined: main had no worker"
}

test_bad_records_are_named_and_the_rest_reported() {
    record_run
    local records=(perfrt.out/*/*.perfrt)
    head -c 300 "${records[0]}" >perfrt.out/cut.perfrt
    echo "some notes" >perfrt.out/text.perfrt
    cp "${records[0]}" perfrt.out/newer.perfrt
    printf '\x63' | dd of=perfrt.out/newer.perfrt bs=1 seek=8 conv=notrunc status=none
    expect_status 1 "$PERFRT" report --format json
    expect_json '.processes | length' 1 stdout
    expect_contains "$stderr" "cut.perfrt: it is truncated"
    expect_contains "$stderr" "text.perfrt: it is not a perfrt record"
    expect_contains "$stderr" "newer.perfrt: it has format version 99"
}

test_a_failed_write_is_an_error() {
    record_run
    expect_status 1 "$PERFRT" report --output /dev/full
    expect_contains "$stderr" "No space left"
    expect_status 1 "$PERFRT" report --output missing/report.txt
    expect_contains "$stderr" "cannot write missing/report.txt"
}

test_listing_runs() {
    record_run --name before
    record_run --name after
    expect_status 0 "$PERFRT" report --list
    expect_matches "$stdout" 'before .* 1 .*after '
    expect_equal "$stderr" ""
    expect_status 1 "$PERFRT" report --list missing
}

test_views_and_their_mistakes() {
    record_run
    expect_status 0 "$PERFRT" report --flat --by Thread --sort calls --region 'W*' --top 5
    expect_matches "$stdout" 'work +pid [0-9]+ thread 0 +3 '
    expect_status 1 "$PERFRT" report --sort colour
    expect_contains "$stderr" "choose one of name, time, self, calls"
    expect_status 1 "$PERFRT" report --region idle
    expect_contains "$stderr" "no region is named 'idle'"
    for bad in "--by socket" "--top 0" "--rank 3-1" "--rank 1,,2" "--flat --format json" "-g NONE"; do
        # shellcheck disable=SC2086 # an option and its value
        expect_status 2 "$PERFRT" report $bad
    done
}

test_ranks_that_were_left_out_are_not_missing() {
    for rank in 0 1 2; do
        OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=3 preloaded PERFRT_RUN=job true
    done
    expect_status 0 "$PERFRT" report --rank "0, 2-9" --host '*' --format json
    expect_json '[[.processes[].rank], [.findings[].rule] - ["preemption"]]' '[[0,2],[]]' stdout
    expect_status 1 "$PERFRT" report --host elsewhere
    expect_contains "$stderr" "has no such process"
}

test_a_part_knows_which_of_its_ranks_are_missing() {
    local rank missing='[.findings[] | select(.rule == "missing-ranks").ranks[]]'
    for rank in 0 1 4; do
        OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=7 preloaded PERFRT_RUN=job PERFRT_REGIONS=none \
            OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive "$PROGRAMS/marked_named_omp" a
    done
    report_json --rank 6-9,3-4,2-3 >part.json
    expect_json "[$missing, .run.exit_status, .run.time]" '[[[2,3],[6,6]],null,null]' part.json
    report_json --rank 0-1 >part.json
    expect_json "[$missing, .run.exit_status]" '[[],0]' part.json
    expect_status 0 "$PERFRT" report --rank 1-2 --format html
    expect_contains "$stdout" '"outcome":"unknown"'
    expect_matches "$stdout" '"max":\[[0-9.e-]+,2,[0-9]+\],"elapsed":\[[0-9.e-]+,2,'
    expect_status 0 "$PERFRT" report --region a
    expect_matches "$(grep -m1 '^ *a ' stdout)" 'a +>6 +>6 +n/a +n/a +>[0-9.]+ .?s +n/a +>' "threads, calls and the most time"
}

test_every_format_says_that_a_rank_is_missing() {
    need_sampling
    "$PERFRT" run -q --profile on --timeline 10ms -- env PMI_RANK=0 PMI_SIZE=2 PMI_JOBID=7 \
        OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive "$PROGRAMS/marked_named_omp" a
    local format
    for format in folded 'folded --region a' 'folded --rank 0-1' pprof functions samples trace; do
        # shellcheck disable=SC2086 # it holds options
        capture "$PERFRT" report --format $format
        expect_contains "$stderr" "a part of the run, as some ranks left no record" "$format"
        expect_lacks "$stderr" "this lacks" "$format"
    done
    expect_json .otherData.incomplete "some ranks left no record" stdout
    expect_json '[.functions[] | .time, .self_time] | unique' '[null]'
    expect_status 0 "$PERFRT" report
    expect_matches "$(grep -A4 '^Parallel regions' stdout)" 'omp .*s +n/a +>' "the imbalance"
    expect_status 0 "$PERFRT" report --list
    expect_matches "$stdout" ' >[12] .*some ranks left no record'
}

test_a_choice_that_leaves_nothing_out_is_the_whole_run() {
    "$PERFRT" run -q sh -c 'sleep 0.01; true'
    expect_equal "$(report_json --host '*')" "$(report_json)"
}

test_every_format_says_that_it_has_a_part() {
    local rank format part='ranks 0,2-9 on hosts *'
    for rank in 0 1 2; do
        OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=3 preloaded PERFRT_RUN=job true
    done
    of_part() { expect_status 0 "$PERFRT" report --rank "0, 2-9" --host '*' "$@"; }
    for format in --format=table --by=rank --summary --list; do
        of_part $format
        expect_contains "$stdout" "$part" $format
        expect_lacks "$stdout" "whole run" $format
    done
    of_part --format json
    expect_json .run.part "$part" stdout
    of_part --list --format json
    expect_json '.runs[0].part' "$part" stdout
    for format in --format={csv,samples,functions} '--list --format=csv'; do
        # shellcheck disable=SC2086 # two options
        of_part $format
        expect_contains "$stdout" ,run_part, "$format"
    done
    expect_contains "$stdout" ",\"$part\","
    for format in folded pprof trace; do
        of_part --format $format --output $format
        expect_contains "$stderr" "a part of the run: only $part" $format
    done
    expect_json .otherData.part "$part" trace
    expect_contains "$(gunzip <pprof | tr -d '\0')" "only $part"
    expect_equal "$(report_json --rank 1 | jq -r .run.part) $(query .run.part)" 'rank 1 null'
}

test_saved_counts_take_another_group() {
    record_run -e task-clock
    printf 'EVENTSET\nCPU task-clock\nF page-faults\nMETRICS\nTwice 2*CPU\nFaults F\n' >mine.txt
    expect_status 0 "$PERFRT" report --group mine.txt --format json
    expect_json '.processes[0].threads[0] | [.metrics.Twice == 2 * .counts["task-clock"], .metrics.Faults]' \
        '[true,null]' stdout
}

test_peak_memory_is_in_every_format() {
    slow_test
    "$PERFRT" run -q -- dd if=/dev/zero of=/dev/null bs=100000000 count=1 iflag=fullblock status=none
    local bytes
    bytes=$(query '.processes[0].memory.peak_bytes')
    expect_between "$bytes" 100e6 999e6
    expect_status 0 "$PERFRT" report
    expect_matches "$stdout" "Peak memory.* dd [0-9]+ +$(((bytes + 500000) / 1000000)) MB"
    expect_status 0 "$PERFRT" report --format csv
    expect_matches "$stdout" ",peak_bytes,.*,$bytes,"
    "$PERFRT" report --format html --output page.html
    need_command chromium node
    node "$ROOT/tests/html/browser.mjs" page.html 'column("memory", "Peak memory")' >seen.json
    expect_json '[.errors, .results[0]]' "[[],[\"$(((bytes + 500000) / 1000000)) MB\"]]" seen.json
}
