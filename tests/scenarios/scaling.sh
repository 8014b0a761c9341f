# perfrt scaling: rows, groups, refusals and causes.

# amdahl THREADS [OPTION...] [-- ARGUMENT...]: by default a quick run.
amdahl() {
    local threads=$1 options=()
    for ((; $# > 1; )); do
        shift
        [[ $1 == -- ]] && break
        options+=("$1")
    done
    shift
    (($#)) || set -- sleep 1 4
    OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive PERFRT_LOG=quiet \
        "$PERFRT" run "${options[@]}" -- "$PROGRAMS/marked_amdahl_omp" "$@" 2>/dev/null
}

study() {
    "$PERFRT" scaling --format json "$@" >study.json
}

expect_study() {
    expect_json "$1" "$2" study.json
}

test_repeats_give_medians_and_each_group_has_its_baseline() {
    amdahl 4 --tag size=32 --tag np=4 --name t4
    amdahl 2 --tag size=32 --tag np=2 --name t2 --repeat 3
    amdahl 1 --tag size=64 --tag np=1
    amdahl 1 --tag size=64 --tag np=1
    amdahl 3 --tag size=64 --tag np=3
    study
    expect_study '[.rows[] | [.name, .tags.size, .ranks, .threads, .runs, .ideal_speedup]]' \
        '[[null,"64",1,1,2,1],["t2","32",1,2,3,1],[null,"64",1,3,1,3],["t4","32",1,4,1,2]]'
    expect_study '[.scaling, .groups[].tags]' '["strong",{"size":"32"},{"size":"64"}]'
    expect_study '(.rows[3].speedup * .rows[3].time / .rows[1].time * 1e6 | round),
        (.rows[3].speedup / .rows[3].efficiency * 1e6 | round)' $'1000000\n2000000'
    local id
    for id in $(query '.rows[1].ids[]' study.json); do report_json --run "$id"; done >runs.json
    expect_study '.rows[1] | [.min_time, .time, .max_time]' "$(jq -cs 'map(.run.time) | sort' runs.json)"
    expect_study '.rows[0] | [.energy, .unavailable.energy.reason]' '[null,"it was not counted"]'
    study t2 T4
    expect_study '[.rows[].runs]' '[3,1]'
    study --group-by none
    expect_study '[.rows[].ideal_speedup]' '[1,2,3,4]'
    expect_equal "$("$PERFRT" scaling --format csv 2>/dev/null | cut -d, -f2,5,7 | xargs | tr -d '\r')" \
        'name,threads,runs ,1,2 t2,2,3 ,3,1 t4,4,1'
    expect_status 2 "$PERFRT" scaling --group-by mesh
    expect_contains "$stderr" "no run has the tag 'mesh'"
}

test_ranks_and_threads_are_told_apart() {
    local layout ranks rank
    for layout in 1x4 2x2 4x1; do
        ranks=${layout%x*}
        for ((rank = 0; rank < ranks; rank++)); do
            preloaded PERFRT_LOG=quiet PERFRT_RUN="$layout" OMP_NUM_THREADS="${layout#*x}" \
                OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE="$ranks" "$PROGRAMS/marked_amdahl_omp" sleep 1 1 "part$rank"
        done
    done
    study
    expect_study '[.rows[] | [.ranks, .threads, .cpus, .speedup > 0]]' '[[1,4,4,true],[2,2,4,true],[4,1,4,true]]'
}

test_weak_scaling_is_never_guessed() {
    amdahl 1 --tag size=10 -- sleep 1 10
    amdahl 2 --tag size=20 -- sleep 1 20
    expect_status 2 "$PERFRT" scaling
    expect_contains "$stderr" "add --weak"
    study --weak
    expect_study '[.scaling, (.rows[1].efficiency * .rows[1].time / .rows[0].time * 1e6 | round)]' '["weak",1000000]'
    study --group-by none
    expect_study '.rows[1].speedup' null
    expect_contains "$(query .rows[1].unavailable.speedup.reason study.json)" "the arguments differ"
    study --group-by none --same-work
    expect_study '.rows[1].speedup > 0' true
    amdahl 2 --tag size=10 -- sleep 1 10
    amdahl 1 --tag size=20 -- sleep 1 20
    study --weak
    expect_contains "$(query '.warnings[]' study.json)" "leave out --weak"
}

test_each_build_is_a_series_but_labels_are_not() {
    local threads name
    for threads in 1 2; do
        for name in v40 v20 "t$threads"; do amdahl "$threads" --name "$name"; done
    done
    study
    # shellcheck disable=SC2016 # jq's variables
    expect_study '[.rows[] as $row | .groups[$row.group] as $group | [$row.name, .rows[$group.baseline].name]]' \
        '[["v40","v40"],["v20","v20"],["t1","t1"],["v40","v40"],["v20","v20"],["t2","t1"]]'
    amdahl 2 --name u2
    expect_status 2 "$PERFRT" scaling
    expect_contains "$stderr" "'t2' and 'u2' are both on 2 threads"
}

test_a_tag_that_equals_a_count_by_chance_makes_a_group() {
    local threads
    for threads in 1 2; do
        amdahl $threads --tag small=1 -- sleep 1 2
        amdahl $threads --tag big=1 -- sleep 1 4
        amdahl $threads -o partly --tag np=$threads
    done
    study
    expect_study '[.groups[].label]' '["big=1","small=1"]'
    expect_study '[.rows[.groups[] | .baseline, .largest] | [.tags[], .threads]]' '[["1",1],["1",2],["1",1],["1",2]]'
    amdahl 4 -o partly
    study partly
    expect_study '[.groups[].label]' '[""]'
    amdahl 2 -o partly
    study partly
    expect_study '[.groups[].label]' '["","np=1","np=2"]'
}

test_each_weak_series_has_its_baseline() {
    local each threads
    for each in 1 4; do
        for threads in 1 2; do amdahl $threads --tag n=$((each * threads)) -- sleep 1 $((each * threads)); done
    done
    study --weak
    expect_study '[.rows[.groups[] | .baseline, .largest].tags.n]' '["1","2","4","8"]'
    amdahl 2 --tag n=9 -- sleep 1 9
    expect_status 2 "$PERFRT" scaling --weak
    expect_contains "$stderr" "different weak series"
}

test_what_is_not_comparable_is_refused_or_named() {
    amdahl 1 -- sleep 1 4 -t1
    expect_status 2 "$PERFRT" scaling
    expect_contains "$stderr" "only one configuration"
    amdahl 2 --profile off -- sleep 1 4 -t2
    FAIL_WITH=3 expect_status 3 amdahl 2 --name broken
    study
    expect_study '[[.rows[].runs], .rows[1].speedup > 0, [.left_out[].name]]' '[[1,1],true,["broken"]]'
    expect_status 0 "$PERFRT" scaling
    expect_contains "$stdout" "Left out     run broken"
    expect_contains "$stdout" "the arguments differ by the number"
    expect_contains "$stdout" "measured with other settings"

    PERFRT_OUT=other amdahl 2 -- sleep 2 4 -t2
    expect_status 2 "$PERFRT" scaling perfrt.out other
    expect_contains "$stderr" "have different arguments"
    PERFRT_OUT=third "$PERFRT" run -- "$PROGRAMS/marked_named_omp" a 2>/dev/null
    expect_status 2 "$PERFRT" scaling perfrt.out third
    expect_contains "$stderr" "different programs"
}

test_oversubscribed_cpus_are_pointed_out() {
    need_cpus 1
    taskset -pc "${CPUS[0]}" $BASHPID >/dev/null
    amdahl 1 -- spin 0 80
    amdahl 4 -- spin 0 80
    study
    expect_contains "$(query '.warnings[]' study.json)" oversubscribed
    expect_study '.rows[1].estimated | index("speedup") != null' true
}

test_the_serial_region_is_named_and_the_parts_add_up() {
    run_alone
    amdahl 1 -- sleep 200 200
    amdahl 4 -- sleep 200 200
    study
    expect_study '.groups[0] | [.regions[0].name, .causes[0].kind]' '["setup","serial"]'
    expect_study '.groups[0] | [(.regions, .causes | map(.lost_time) | add) / .lost_time * 1e6 | round]' '[1000000,1000000]'
    expect_study '[.rows[] | (.useful_time + .mpi_time + .openmp_waiting_time + .openmp_idle_time +
        .start_and_end_time) / .time * 100 | round]' '[100,100]'
}

test_a_region_is_not_blamed_for_a_reset_one_within_it() {
    need_plain_build # a sanitizer's start passes for the work beside these sleepers
    local team
    for team in "" team; do
        "$PERFRT" run -- "$PROGRAMS/marked_node" +step +halo $team 'sleep 0.1' -halo -step =halo
    done
    study --same-work
    expect_study '[.groups[].regions[]? | select(.name == "step")]' '[]'
}

test_a_serial_function_is_charged_with_the_idle_workers() {
    need_sampling
    amdahl 1 --profile 999Hz -- spin 150 100
    amdahl 4 --profile 999Hz -- spin 150 100
    study
    expect_study '[.groups[0].causes[] | select(.kind == "function") | .name]' '["read_input"]'
}

test_records_of_version_1_give_their_times() {
    cp -r "$ROOT/tests/records/job-version-1" old
    amdahl 1
    study --same-work old perfrt.out
    expect_study '.rows[1] | [.time, .parallel, .unavailable.parallel != null]' \
        "[$(report_json old | jq .run.time),null,true]"
}

test_the_page_can_be_read_by_keyboard_and_touch() {
    slow_test
    need_command chromium node
    amdahl 1 --repeat 2 --tag 'size=</script>'
    amdahl 2 --tag 'size=</script>'
    "$PERFRT" scaling --format html --output page.html
    local chosen='texts(".study .details")[0].split("\n")[0]'
    local contrast='faintTexts("body").length === 0'
    node "$ROOT/tests/html/browser.mjs" page.html 'texts("#group-0 h2")' 'column("study", "Threads")' \
        'all(".rank-rows button")[1].focus() ?? 0' 'press ArrowUp' "$chosen" "$contrast" \
        'view 360 800 dark' 'tap all(".speedups .reach")[0]' "$chosen" "$contrast" \
        'document.documentElement.scrollWidth' 'texts("#study th span").join()' >seen.json
    expect_contains "$(query '.results[-1]' seen.json)" Time,Speed-up,Efficiency,Runs,Spread
    jq 'del(.results[-1])' seen.json >rest.json && mv rest.json seen.json
    expect_json '[.errors, .requests, .results]' \
        '[[],[],[["size=</script>"],["1","2"],0,"1 CPU, 2 runs",true,"1 CPU, 2 runs",true,360]]' seen.json
}

test_the_arguments_of_a_pools_workers_are_not_compared() {
    local threads
    for threads in 1 2; do
        # shellcheck disable=SC2016 # that shell expands them
        OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive "$PERFRT" run -q -- bash -c \
            '"$0" spin 5 40 "spawn_main(pipe_handle=1$OMP_NUM_THREADS)"; true' "$PROGRAMS/marked_amdahl_omp"
    done
    study
    expect_study '.rows[1].speedup > 0' true
}
