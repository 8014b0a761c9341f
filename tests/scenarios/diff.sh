# perfrt diff, on the records of real programs.

test_a_slower_run_fails_the_gate() {
    "$PERFRT" run -q -o quick -- true
    "$PERFRT" run -q -o slow -- true
    # Its records become a minute longer by their own clocks: see perfrt-record(5).
    local record end rate i
    for record in slow/*/*.{perfrt,account}; do
        end=$(od -An -tu8 -j72 -N8 "$record")
        rate=$(od -An -tf8 -j80 -N8 "$record")
        end=$((end + 60 * $(printf %.0f "$rate")))
        for i in {0..7}; do
            printf '%b' "$(printf '\\x%02x' $((end >> 8 * i & 255)))"
        done | dd of="$record" bs=1 seek=72 conv=notrunc status=none
        unseal "$record"
    done
    expect_status 0 "$PERFRT" diff quick slow
    expect_matches "$stdout" 'wall time .* \+(59|60)\.[0-9] s +\+[0-9.]+%'
    expect_status 1 "$PERFRT" diff quick slow --fail-above 0%
    expect_contains "$stdout" "Regression: the run's wall time went from"
    expect_status 0 "$PERFRT" diff slow quick --fail-above 0 --format json
    expect_json '[.verdict, .limit == 0, .metric.unit]' '["passed",true,"s"]' stdout
}

test_regions_that_came_or_went() {
    "$PERFRT" run -q --name bare -- true
    "$PERFRT" run -q --name marked -- "$PROGRAMS/marked_regions" simple >/dev/null
    expect_status 0 "$PERFRT" diff bare marked --format json
    expect_json '.regions[] | [.name, .presence, .old, .new_calls]' '["work","came",null,3]' stdout
    expect_status 0 "$PERFRT" diff perfrt.out perfrt.out --old-run marked --new-run bare
    expect_matches "$stdout" 'work .* went'
    expect_status 2 "$PERFRT" diff marked bare --region work --fail-above 5
    expect_contains "$stderr" "the region 'work' is only in the old run"
    expect_status 2 "$PERFRT" diff bare marked --region work --fail-above 5
    expect_contains "$stderr" "the region 'work' is only in the new run"
}

test_a_run_may_be_named_like_its_program_or_log() {
    cp /bin/true before
    "$PERFRT" run --name before ./before
    "$PERFRT" run --name after ./before
    echo "its output" >after
    expect_status 0 "$PERFRT" diff before after --format json
    expect_json '[.old.name, .new.name]' '["before","after"]' stdout
    cp perfrt.out/before-*/*.perfrt copy
    expect_status 0 "$PERFRT" diff copy after --format json
    expect_json .old.name before stdout
}

test_a_construct_is_followed_through_a_rebuild() {
    need_plain_build
    printf 'int main(void)\n{\n#pragma omp parallel\n    __asm__ volatile("");\n}\n' >app.c
    compile -g -fopenmp -Wl,--build-id app.c -o first || skip "no OpenMP compiler"
    sed -i '1i\\n' app.c
    compile -g -fopenmp -Wl,--build-id app.c -o second
    export OMP_NUM_THREADS=2
    "$PERFRT" run -q -o old -- ./first
    "$PERFRT" run -q -o new -- ./second
    expect_status 0 "$PERFRT" diff old new --format json
    expect_json '.regions | map([.presence, .old_path[], .new_path[]])' \
        '[["both","omp main app.c:3","omp main app.c:5"]]' stdout
    cp second first
    expect_status 0 "$PERFRT" diff old new --format json
    expect_json '.regions | map([.presence, (.old_path[0] | test("first.0x"))])' '[["both",true]]' stdout
}

test_trouble_is_never_a_regression_or_a_pass() {
    "$PERFRT" run -q -o counted -e task-clock -- true
    "$PERFRT" run -q -o timed -g TIME -- true
    expect_status 2 "$PERFRT" diff counted timed --metric task-clock --fail-above 5
    expect_contains "$stderr" "task-clock was not measured in the new run"
    expect_status 2 "$PERFRT" diff counted timed --metric nonsense
    expect_contains "$stderr" "choose one of time"
    expect_status 2 "$PERFRT" diff counted missing
    expect_contains "$stderr" "no results in missing; produce some"
    expect_status 2 "$PERFRT" diff counted
    for limit in "" -1 2,5 nan five; do
        expect_status 2 "$PERFRT" diff counted timed --fail-above "$limit"
        expect_contains "$stderr" "no percentage"
    done
    echo notes >timed/bad.perfrt
    expect_status 2 "$PERFRT" diff counted timed --fail-above 1e9
    expect_status 0 "$PERFRT" diff --help
}

test_a_side_is_a_series() {
    "$PERFRT" run -q --name before -- "$PROGRAMS/marked_regions" simple >/dev/null
    "$PERFRT" run -q --name before --repeat 2 -- "$PROGRAMS/marked_regions" simple >/dev/null
    "$PERFRT" run -q --name after --repeat 3 -- "$PROGRAMS/marked_regions" simple >/dev/null
    expect_status 0 "$PERFRT" diff before after --metric calls --region work --fail-above 0 -f json
    expect_json '[.old.runs, .new.runs, .method, (.regions[0] | .new, .change_low, .change_high)]' \
        '[2,3,"Yuen-Welch t-test",3,0,0]' stdout
    local id
    id=$(jq -r .new.id stdout)
    expect_status 0 "$PERFRT" diff before perfrt.out --new-run "$id" --last 3 -f json
    expect_json '[.old.runs, .new.runs, .new.lacking_runs]' '[3,1,0]' stdout
    rm -r "perfrt.out/$id"
    expect_status 0 "$PERFRT" diff before after
    expect_contains "$stdout" "found only 2 of the 3 runs"
    expect_matches "$stdout" 'wall time .*% to '

    "$PERFRT" run -q --name after -- false || true
    expect_status 0 "$PERFRT" diff before after --last 3
    expect_contains "$stdout" "1 run is left out"
    expect_status 2 "$PERFRT" diff before after --last 3 --metric task-clock --fail-above 1e9
}
