# The HTML report for one who has it passed on: its first screen, paper, keys, touch and dark mode.
# shellcheck disable=SC2016 # jq and inner shells have variables too

source "$ROOT/tests/html/page.sh"

NUMBER='def number: [.] | flatten[0];'

# piece KIND NAME-OR-FILL: its seconds in that bar of the first screen.
piece() {
    data timeBars | jq --arg kind "$1" --arg name "$2" "$NUMBER"'
        .[] | select(.kind == $kind).pieces[] | select((.name // .fill) == $name).time | number'
}

expect_bars_add_up() {
    expect_equal "$(data timeBars | jq -c "$NUMBER"'
        map(select(([.pieces[].time | number] | add) / (.whole | number) | . > 0.9999 and . < 1.0001).kind)')" "$1"
}

ratio() {
    jq -n "$1 / $2"
}

test_the_first_screen_covers_what_lies_outside_regions() {
    preloaded PERFRT_LOG=quiet "$PROGRAMS/marked_mostly_outside" >own.json
    write_page
    expect_bars_add_up '["region","state"]'
    expect_between "$(ratio "$(piece region 'Outside regions')" "$(query .outside own.json)")" 1 1e9
    expect_between "$(ratio "$(piece region inner)" "$(query .inner own.json)")" 1 1e9
    # The sleeping thread does not count.
    expect_equal "$(data regions | jq .idleThreads)" 1
    expect_between "$(ratio "$(data timeBars | jq '.[0].whole')" "$(query '.processes[0].threads[0].time')")" 0.9999 1.0001
}

test_the_page_is_named_after_the_program_that_works() {
    "$PERFRT" run -q --profile off sh -c "$PROGRAMS/marked_mostly_outside >/dev/null; true"
    write_page
    expect_equal "$(data run | jq -c '[.program, .isNamed, .outcome, .status]')" '["marked_mostly_outside",false,"finished",0]'
}

test_the_first_screen_of_a_team_adds_up_to_the_wall_time() {
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive "$PERFRT" run -q --profile off --name first \
        "$PROGRAMS/marked_amdahl_omp" sleep 40 20
    write_page
    expect_bars_add_up '["activity","region","state"]'
    expect_between "$(ratio "$(data timeBars | jq '.[0].whole')" "$(query .run.time)")" 0.9999 1.0001
    # One of two threads is idle while the other sets up.
    expect_between "$(ratio "$(piece activity idle)" "$(piece region setup)")" 0.49 1e9
    expect_equal "$(data run | jq -c '[.name, .isNamed]')" '["first",true]'
}

test_a_reason_is_the_same_on_the_page_and_in_json() {
    expect_status 137 rank 0 1 bash -c 'kill -KILL $$'
    write_page
    expect_equal "$(data reasons | jq -r ".[$(data run | jq '.time[2]')]")" "$(query '.run.unavailable.time.reason')"
}

test_a_killed_process_lacks_everything_for_one_reason() {
    expect_status 137 rank 0 1 bash -c 'kill -KILL $$'
    expect_json '[.processes[0] | .. | .unavailable? // empty | .[].reason | select(test("killed|end"))] | unique' \
        '["the process was killed, and nothing read this at its end"]'
}

test_the_page_says_what_its_charts_lack() {
    need_plain_build # a sanitizer's start makes no command short
    printf '#include <time.h>\nint main(void) { while (clock() < CLOCKS_PER_SEC / 6) continue; }\n' >busy.c
    "$CC" -static busy.c -o busy || skip "no static C library"
    "$PERFRT" run -q --timeline 10ms sh -c "$PROGRAMS/marked_mostly_outside >/dev/null; ./busy; sleep 0"
    write_page
    expect_equal "$(data run | jq -c '[.program, .shortCommands > 0, (.whyNoProfile | test("runtime"))]')" '["busy",true,true]'
    expect_equal "$(data lanes | jq -c 'last | [.name, (.series[0] | unique)]')" '["unrecorded programs",[null]]'
    "$PERFRT" run -q --profile off "$PROGRAMS/marked_mostly_outside" >/dev/null
    write_page
    expect_contains "$(data run | jq .whyNoProfile)" "sampling was off"
}

test_what_to_do_follows_the_wall_time() {
    slow_test
    need_sampling
    printf '#include <stdlib.h>\n#include <time.h>\nint main(int c, char **v) { while (clock() < atoi(v[1]) * 1000) for (volatile int i = 0; i < 99999; i++) continue; }\n' >busy.c
    "$CC" busy.c -o busy
    "$PERFRT" run -q -o short --profile 999Hz sh -c 'for i in $(seq 100); do ./busy 6; done; ./busy 150'
    expect_contains "$("$PERFRT" report short | tr -s ' \n' ' ')" "(not sampled) is the time of short commands"
    write_page short && mv page.html short.html
    "$PERFRT" run -q sh -c 'sleep 1.5; ./busy 150'
    write_page
    local advice='texts("#findings")[0]' marks='[[0.001, 1], [0.001, 3], [0.4, 3]].map((cell) => cellText(cell, formatShare))'
    browse "[/blocked for about/.test($advice), /No fault|hottest|faster|\`/.test($advice)]" \
        'texts("#findings code").includes("strace -f -T")' 'texts(".figures > span").at(-1).includes("short command")' \
        "$marks" 'heatRange([0.001, 0.002], CPU_USE.leastSpan).high > 0.05' \
        'open short.html' 'view 1200 800 light' "[/not sampled, as it went to short commands/.test($advice), /No fault|The hottest/.test($advice)]"
    expect_seen '[true,false]'
    expect_seen true
    expect_seen true
    expect_seen '["<1%",">0%","≳40%"]'
    expect_seen true
    expect_seen '[true,false]'
}

test_the_first_screen_says_what_ran_and_how_it_ended() {
    slow_test
    "$PERFRT" run -q -o good --profile off "$PROGRAMS/marked_mostly_outside" >/dev/null
    write_page good && mv page.html good.html
    FAIL_WITH=3 expect_status 3 "$PERFRT" run -q -o bad "$PROGRAMS/marked_amdahl_omp" sleep 1 1
    write_page bad && mv page.html bad.html
    rank 0 3 "$PROGRAMS/marked_named_omp" a
    rank 1 3 "$PROGRAMS/marked_named_omp" a
    expect_status 137 rank 2 3 bash -c 'kill -KILL $$'
    write_page --rank 1 && mv page.html part.html
    write_page
    local reasons='all(".na").map((cell) => (cell.focus(), shownTip()))'
    browse '[texts("#time b").join(""), texts(".icicle button")[0].includes("%")]' \
        "$reasons.filter((reason) => !reason || reason.includes('not in the record'))" \
        'all("#threads .na").every((cell) => (cell.focus(), texts("#threads .caption").join().includes(shownTip())))' \
        'new Set(["#threads tr:last-child .na", "#heat tr:last-child .na"].map((cell) => tipOf(cell).replace(/^.*n.a: /s, ""))).size' \
        'open good.html' 'view 1200 800 light' '[document.title, texts("h1")[0].trim(), texts(".ending")[0]]' \
        'all("#time, #findings").map((section) => section.getBoundingClientRect().bottom < innerHeight)' \
        'all(".time-bar").map((bar) => [...bar.querySelectorAll("b")].reduce((sum, b) => sum + parseInt(b.textContent.replace(/<1|~/g, "0")), 0))
            .map((sum) => Math.abs(sum - 100) <= 3)' \
        'all(".icicle button").map((bar) => bar.ariaLabel.replace(/ [\d.]+%.*/, ""))' \
        'open bad.html' 'view 1200 800 light' 'texts(".ending")[0]' \
        'open part.html' 'view 1200 800 light' \
        '[document.title, texts("nav strong, .part b"), /whole run/i.test(document.body.innerText)]'
    expect_seen '["",false]' # there is no share of a lower bound
    expect_seen '[]'
    expect_seen true
    expect_seen 1
    expect_seen '["marked_mostly_outside · perfrt","marked_mostly_outside","Finished: exit status 0"]'
    expect_seen '[true,true]'
    expect_seen '[true,true]'
    expect_seen '["All threads","inner","(outside regions)"]'
    expect_seen 'Failed: exit status 3'
    expect_seen '["marked_named_omp · only rank 1 · perfrt",["Only rank 1","Only rank 1. "],false]'
}

# 66 ranks of two threads on two hosts. Each thread lived for 1 s, but rank 5's first for 1.04 s.
page_of_a_large_run() {
    rank 0 1 "$PROGRAMS/marked_named_omp" a
    write_page
    local hosts
    hosts=$(data layout | jq '.texts | length')
    replace_data layout '.texts += ["node1", "node12"]'
    replace_data run '.hosts = 2 | .processes = 66'
    replace_data processes '[.[0] as $rows | range(66) as $rank | $rows |
        .[0][0] = $rank | .[0][2] = '"$hosts"' + (if $rank < 60 then 0 else 1 end) |
        .[1:][][5] = 1 | .[1][5] = (if $rank == 5 then 1.04 else 1 end) | .[2][8] = null]'
}

test_one_of_many_ranks_is_found_and_stands_out() {
    slow_test
    page_of_a_large_run
    local found='column("threads", "Process").map((name, row) => name + "." + column("threads", "Thread")[row]).join()'
    local queries=('rank 52 thread 1' 'Rank 52, thread 1 (openmp)' $'r52\xc2\xa0t1' 'rank 5' 'rank 66' 'node12 t0') query steps=()
    for query in "${queries[@]}"; do steps+=("choose('#threads input', '$query'), $found"); done
    local steps_of_heat='all("#heat .warm").map((cell) => cell.style.getPropertyValue("--step")).join("").replace(/0/g, "")'
    local focused='document.activeElement.textContent'
    browse 'column("threads", "Process").length' "${steps[@]}" \
        'choose("#threads input", "host node1"), texts("#threads .controls span")[0]' \
        'choose("#threads input", ""), sort("threads", "Process"), sort("threads", "Process"), column("threads", "Process")[0]' \
        "choose('#heat select', 'Wall time'), [$steps_of_heat, texts('#heat .key')]" \
        'all("#heat [tabindex=\"0\"]").map((stop) => (stop.focus(), stop.textContent))' 'press ArrowDown' 'press Enter' \
        'texts("#heat tbody th")' 'press ArrowDown' 'press ArrowDown' 'shownTip()' 'press Escape' "$focused" \
        'all("#threads .controls button")[0].focus() ?? 0' 'press Enter' "[$focused, column('threads', 'Process').length]" \
        'all("#threads tbody [tabindex=\"0\"]").length' \
        'view 360 700 dark' 'tap all("#heat tbody button")[1]' 'tap all("#heat td")[4]' 'shownTip().split("\n")[0]' \
        'tap all("#threads .na")[0]' 'shownTip()?.length > 0' 'tap all(".chip")[0]' 'shownTip().split("\n")[0].slice(0, 5)'
    expect_seen 25
    expect_seen 'rank 52.1'
    expect_seen 'rank 52.1'
    expect_seen 'rank 52.1'
    expect_seen 'rank 5.0,rank 5.1'
    expect_seen ''
    expect_seen 'rank 60.0,rank 61.0,rank 62.0,rank 63.0,rank 64.0,rank 65.0'
    expect_seen '25 of 120 rows'
    expect_seen 'rank 65'
    expect_seen '["8",["1.00 s1.05 s"]]'
    expect_seen '["rank 0 – 2"]'
    expect_seen '["rank 3","rank 4","rank 5"]'
    expect_seen $'rank 5 thread 0 (main)\nWall time: 1.04 s'
    expect_seen 'rank 3 – 5'
    expect_seen 0
    expect_seen '["Show more",132]'
    expect_seen 1
    expect_seen 'rank 5 thread 0 (main)'
    expect_seen true
    expect_seen 'rank '
}

test_charts_can_be_read_in_the_dark_by_keys_and_when_narrowed() {
    slow_test
    local long=a_region_whose_name_goes_on_for_much_longer_than_any_column_is_wide_and_has_its_point_at_the
    OMP_NUM_THREADS=2 "$PERFRT" run -q --timeline 10ms "$PROGRAMS/marked_named_omp" "${long}_end" b c d e
    write_page
    replace_data flame '. + {frames: [range(12) | {name: "f\(.)", kind: "code", library: "lib\(.)"}], nodes: [range(12) | [0, ., 1, 9]]}'
    local every_step='all("#heat tbody")[0].append(element("tr", "", ...Array.from({length: 11}, (_, step) => {
        const cell = element("td", "", "8"); heat(cell, step / 10); return cell; })))'
    local faint="$every_step, faintTexts('body').concat((choose('#flame input', 'f1'), faintTexts('#flame')))"
    local timeline='texts("#timeline .details")[0]' bar='document.activeElement.ariaLabel.split(" ")[0]'
    local late_tick='all("#timeline .axis")[0].replaceWith(drawTimeAxis(0.0651))'
    browse "$late_tick, $faint" 'resize 700 700' 'cutFigures()' 'resize 380 700' '[cutFigures(), document.documentElement.scrollWidth]' \
        'texts("#regions th span").slice(0, 3)' \
        'sort("regions", "Region"), all("#regions td.text:first-child").map(legible).filter((text) => text.endsWith("the_end"))
            .map((text) => text.length < 40)' \
        'all("#regions td.stop").find((cell) => cell.textContent.endsWith("the_end")).focus(), shownTip().length > 100' \
        'view 1200 900 dark' "$faint" \
        'all(".icicle [tabindex=\"0\"]")[0].focus() ?? 0' 'press End' 'press Enter' \
        "[$bar, document.activeElement.style.width, texts('#icicle .details')[0].includes('Calls (sum) 10')]" 'press Escape' "$bar" \
        'all(".lanes")[0].focus() ?? 0' 'press ArrowDown' 'press Home' "$timeline.replace(/^.* t/, 't')" \
        'texts("#timeline .key").slice(0, 2)' \
        'contrast(...[all("#timeline")[0], all("#heat .warm").at(-11)].map((one) => groundsOf(one)[0])) > 1.5' \
        'tap all("#timeline .lane")[0]' "$timeline.includes(' t0 main, at ')"
    expect_seen '[]'
    expect_seen '[]'
    expect_seen '[[],380]'
    expect_seen '["Region","Time","Self"]'
    expect_seen '[true]'
    expect_seen true
    expect_seen '[]'
    expect_seen 0
    expect_seen '["e","100%",true]'
    expect_seen All
    expect_seen 0
    expect_seen $'t1 openmp, at 0 s\nCPU use: not running'
    expect_seen '["idle100%","not running"]'
    expect_seen true
    expect_seen true
}

test_paper_has_whole_numbers_headings_and_charts() {
    slow_test
    need_command pdftotext pdftoppm
    rank 0 1 "$PROGRAMS/marked_named_omp" a
    write_page
    replace_data tables '[{id: "wide", title: "Wide", keys: 1, notes: [],
        columns: ([{name: "Key", detail: "", kind: "text"}] + [range(30) | {name: "C\(.)", detail: "", kind: "id"}]),
        rows: [range(100) as $row | [false, "row\($row)"] + [range(30) | 18800000 + 100 * $row + .]]}]'
    browse 'all("#wide .controls button")[0].click() ?? 0' 'pdf page.pdf' 'all(".on-paper").length'
    expect_json '.results[1]' 0 seen.json
    pdftotext -layout page.pdf
    expect_equal "$(grep -oE '\b188[0-9]{5}\b' page.txt | sort -u | wc -l)" 3000 "whole numbers"
    expect_equal "$(awk -v RS='\f' '/row[0-9]/ { pages++; if (!match($0, /Key +C[0-9]/) || substr($0, 1, RSTART) ~ / 188[0-9][0-9][0-9][0-9][0-9]/) bare++ }
        END { print (pages > 3), bare + 0 }' page.txt)" '1 0' "pages that go on without headings"
    # The colour of marked regions is in the icicle and the key to it.
    expect_between "$(pdftoppm -r 30 -l 2 page.pdf | od -An -v -tu1 -w1 | tr -d ' ' | paste -sd, | grep -o ',189,210,239,' | wc -l)" 50 1e9
}
