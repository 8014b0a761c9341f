# Tags, --repeat, and several runs in one table.
# shellcheck disable=SC2016 # the inner shells expand these

listed() {
    "$PERFRT" report --list --format json "${@:2}" | jq -cr "$1"
}

test_tags_come_back_as_typed() {
    local value=$'a=1,b="2" \\ größe\n$x' quoted
    quoted=\"${value//\"/\"\"}\"
    PERFRT_TAGS=$' site = here \r\nsize=1' "$PERFRT" run -q --tag "v=$quoted" --tag $' size = 64\r' \
        --tag size=64 --tag none= true
    expect_json .run.tags.v "$value"
    expect_json '.run.tags | del(.v)' '{"none":"","site":"here","size":"64"}'
    expect_lacks "$(query '.processes[].settings')" TAGS
    expect_contains "$("$PERFRT" report)" "site=here  size=64"
    expect_contains "$("$PERFRT" report --list)" "site=here"
    expect_contains "$("$PERFRT" report --format html)" "site=here  size=64"

    rm -r perfrt.out
    preloaded PERFRT_TAGS='grid=4,4, flags="a=1,b=2",' /bin/true
    expect_json .run.tags '{"flags":"a=1,b=2","grid":"4,4"}'
    rm -r perfrt.out
    "$PERFRT" run -q --tag 'grid=4,4, flags="a=1,b=2",' --tag size=64,mesh=fine true
    expect_json .run.tags '{"flags":"a=1,b=2","grid":"4,4","mesh":"fine","size":"64"}'
    rm -r perfrt.out
    (eval "$("$PERFRT" env --tag "v=$quoted")" && /bin/true)
    expect_json .run.tags.v "$value"
    rm -r perfrt.out
    preloaded PERFRT_RUN=one PERFRT_TAGS=a=1,b=1 /bin/true
    preloaded PERFRT_RUN=one PERFRT_TAGS=a=1,b=2 /bin/true
    expect_json .run.tags '{"a":"1","b":"(several)"}'
}

test_bad_tags_and_counts_are_refused_before_the_start() {
    local message words
    while IFS='|' read -r message words; do
        # shellcheck disable=SC2086 # several words
        expect_status 125 "$PERFRT" run $words touch ran
        expect_contains "$stderr" "$message"
    done <<END
--tag: '=1' has no key|--tag =1
has no value|--tag size
given twice|--tag a=1 --tag a=2
differ only in case|--tag a=1 --tag A=1
'a' has no value|--tag a,b=1
may be a tag or part of the value|--tag flags=a=1,b=2
longer than 64|--tag $(printf %065d 0)=1
longer than 1024|--tag a=$(printf %01025d 0)
at most 32|$(printf -- '--tag k%d=1 ' {1..33})
from 1 to 1000|--repeat 0
from 1 to 1000|--repeat 1001
from 1 to 1000|--repeat 2x
END
    expect_status 125 env PERFRT_TAGS=a=1,a=2 "$PERFRT" run touch ran
    expect_contains "$stderr" "PERFRT_TAGS: 'a' is given twice"
    expect_status 125 env PMI_RANK=0 PMI_SIZE=2 "$PERFRT" run --repeat 2 touch ran
    expect_contains "$stderr" "put it in front"
    [[ ! -e ran ]] || fail "the command has run"
    expect_status 0 preloaded PERFRT_TAGS=a=1,=2 /bin/true
    expect_contains "$stderr" "has no key"
    expect_json .run.tags '{"a":"1"}'
}

test_repeats_are_whole_runs_with_the_same_input() {
    printf 'skipped\nline\n' >input
    { read -r && expect_status 0 "$PERFRT" run --repeat 3 sh -c 'cat; echo more >&3' 3>third; } <input
    expect_equal "$stdout" $'line\nline\nline'
    expect_equal "$(wc -l <third)" 3
    expect_matches "$stderr" "run 1 of 3.*run 3 of 3.*median of 3 runs.*Full report"
    expect_equal "$(grep -c 'Full report' stderr)" 1
    expect_equal "$(listed '[.runs[] | [.repeat, .repeats, .exit_status, .name == .series, .tags]]')" \
        '[[1,3,0,true,{}],[2,3,0,true,{}],[3,3,0,true,{}]]'
    expect_equal "$(report_json --run "$(listed '.runs[0].id')" | jq .run.repeat)" 1
}

test_a_run_within_a_repeat_is_not_of_the_series() {
    expect_status 0 "$PERFRT" run -q --repeat 2 sh -c '"$0" run --name inner true; :' "$PERFRT"
    expect_equal "$stderr" ""
    expect_equal "$(listed '[.runs[].repeat]')" '[1,null,2,null]'
}

test_a_pipe_that_was_read_stops_the_series() {
    expect_status 125 "$PERFRT" run --repeat 3 sh -c 'touch began; cat' < <(
        wait_until test -e began
        echo late
    )
    expect_contains "$stderr" "from a pipe"
    expect_equal "$(listed '.runs | length')" 1
    expect_status 0 "$PERFRT" run -o unread --repeat 2 true < <(echo unread)
    expect_status 0 "$PERFRT" run -o empty --repeat 2 cat < <(:)
}

test_a_failure_or_a_signal_stops_the_series() {
    expect_status 3 "$PERFRT" run --repeat 4 sh -c '[ ! -e once ] || exit 3; : >once'
    expect_contains "$stderr" "stopped after 2 of 4 runs"
    expect_equal "$(listed '[.runs[].exit_status]')" '[0,3]'

    local ended=0
    "$PERFRT" run -q -o told --repeat 4 sh -c 'trap "exit 0" TERM; : >ready; while :; do sleep 0.02; done' &
    wait_until test -e ready
    kill $!
    wait $! || ended=$?
    expect_equal "$ended" 143
    expect_equal "$(listed '[.runs[].exit_status]' told)" '[0]'
}

test_threads_are_those_that_work_at_once() {
    run_alone # these live for only a few time slices
    local threads words
    while read -r threads words; do
        "$PERFRT" run -q --profile off -o "out $words" sh -c "$words" "$PROGRAMS/working_omp"
        expect_equal "$(listed '.runs[] | [.ranks, .threads]' "out $words")" "[1,$threads]" "$words"
    done <<'END'
3 $0 3 0 0; $0 2 0 0
2 $0 2 3 0
3 $0 2 1 1
1 $0 1 3 0
END
}

test_sleeping_workers_are_counted_by_their_lives() {
    need_plain_build # a sanitizer computes at the start for a quarter as long as these sleep
    run_alone
    local threads tag words
    while read -r threads tag words; do
        "$PERFRT" run -q --profile off --tag "$tag" -o "out $tag $words" sh -c "$words" "$PROGRAMS/marked_sleepers"
        expect_equal "$(listed '.runs[].threads' "out $tag $words")" "$threads" "$tag $words"
    done <<'END'
4 a=1 $0 threads 4 waits
3 a=1 $0 threads 2 works
1 a=1 $0 threads 2 computes
2 a=1 $0 forks 2 waits; true
3 a=1 $0 forks 2 works
4 a=1 $0 bare-forks 4 waits
3 a=1 exec $0 bare-forks 3 waits 2
2 a=1 $0 bare-forks 2 waits 1; $0 bare-forks 2 waits
1 a=1 exec $0 bare-forks 1 waits 3
2 a=1 $0 threads 2 waits | cat
3 threads=3 $0 threads 2 waits
2 threads=64 $0 threads 2 waits
END
}

test_the_forked_workers_of_every_rank_are_counted() {
    # shellcheck disable=SC2016 # for the inner shell
    "$PERFRT" run -q --profile off bash -c 'for rank in 0 1; do
        PMI_RANK=$rank PMI_SIZE=2 "$0" bare-forks $((3 - rank)) waits & done; wait' "$PROGRAMS/marked_sleepers"
    expect_equal "$(listed '.runs[] | [.ranks, .threads]')" '[2,3]'
}

test_one_csv_holds_several_runs() {
    need_command python3
    "$PERFRT" run -q --name a --repeat 2 --tag time==1+1 -e page-faults true
    "$PERFRT" run -q --name b --tag size=2 -e context-switches true
    "$PERFRT" report --format csv --run all >all.csv
    "$PERFRT" report --format csv --list >list.csv
    python3 - <<'END'
import csv
rows = [row for row in csv.DictReader(open("all.csv")) if row["scope"] == "thread"]
seen = [(r["run"], r["run_repeat"], r["tag:time"], r["tag:size"], r["run_ranks"], r["run_threads"],
         bool(r["page-faults"]), bool(r["context-switches"])) for r in rows]
assert seen == [("a", "1", "'=1+1", "", "1", "1", True, False), ("a", "2", "'=1+1", "", "1", "1", True, False),
                ("b", "", "", "2", "1", "1", False, True)], seen
runs = list(csv.DictReader(open("list.csv")))
assert [(r["run_id"], r["tag:size"], "0") for r in rows] == [(r["run_id"], r["tag:size"], r["exit_status"]) for r in runs], runs
END
    expect_equal "$(listed '[.runs[].name]' --run 'A*')" '["a","a"]'
    expect_equal "$(listed '[.runs[].repeat]' --run b --run a)" '[2,null]'
    expect_status 0 "$PERFRT" report --format functions --run all
    expect_equal "$(grep -c ^run, stdout)" 1
    expect_status 1 "$PERFRT" report --format csv --run a --run 'c*'
    expect_status 2 "$PERFRT" report --format json --run all
}

test_csv_keeps_numbers_as_numbers_and_texts_apart() {
    "$PERFRT" run -q --profile off --tag a=-5 --tag b=-1e-3 --tag c=-O2 --tag "d='-O2" --tag e=-1-2 --tag "f='x" --tag g=- true
    expect_status 0 "$PERFRT" report --list --format csv
    expect_contains "$stdout" ",-5,-1e-3,\"'-O2\",\"''-O2\",\"'-1-2\",'x,\"'-\","
}

test_the_manuals_example_for_pandas_works() {
    /usr/bin/python3 -c 'import importlib.util as u; exit(not u.find_spec("pandas"))' || skip "pandas is not installed"
    local size
    for size in 1.1 1.10 NA; do
        "$PERFRT" run -q --tag size=$size --repeat 2 "$PROGRAMS/working_omp" 2 0 0
    done
    "$PERFRT" report --format csv --run all -o runs.csv
    sed -n '/^```python/,/^```$/{/^```/!p}' "$ROOT/docs/comparing.md" >example.py
    expect_status 0 /usr/bin/python3 example.py
    expect_matches "$stdout" "tag:size +1\.1 +1\.10 +NA.*omp .* [0-9]+\.[0-9]+ +[0-9]+\.[0-9]+"
}

test_the_list_tells_the_repeats_of_an_unnamed_series_apart() {
    "$PERFRT" run -q --repeat 2 true
    expect_status 0 "$PERFRT" report --list
    expect_equal "$(awk '/^ *[0-9]/ { print $1 }' stdout | sort)" "$(report_json --list | jq -r '.runs[].id' | sort)"
}
